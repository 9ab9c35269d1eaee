"""The table of jobs, and what they share."""

from __future__ import annotations

import contextlib
import io
from pathlib import Path

from benchmarks.jobs import Jobs, Work
from veritool.cli.app import run as run_command

JOBS = Jobs()
job = JOBS.add


def command(*words: object, status: int = 0) -> Work:
    def run() -> None:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
            ended = run_command([*map(str, words)])
        assert ended == status, errors.getvalue()

    return run


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
