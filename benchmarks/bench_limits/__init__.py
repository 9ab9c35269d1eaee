"""What an input costs just under a limit of docs/limits.md, and how quickly one far past it is refused."""

from __future__ import annotations

import json
import signal
import subprocess
import sys

from benchmarks.bench_limits.trials import TRIALS
from benchmarks.report import Options, Unavailable, table
from tools.toolchain import ROOT

GIGABYTES, SECONDS = 3, 120


def _attempt(name: str, size: int) -> str:
    command = [sys.executable, "-m", __name__, name, str(size)]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if ended.returncode in (-signal.SIGXCPU, -signal.SIGKILL) or "MemoryError" in ended.stderr:
        return "**over the cap**"
    if ended.returncode:
        raise RuntimeError(f"{name} at {size:,}: {ended.stderr}")
    accepted, seconds, megabytes = json.loads(ended.stdout)
    return f"{'done' if accepted else 'refused'}: {seconds:.2f} s, {megabytes:,.0f} MB"


def _row(name: str) -> tuple[str, ...]:
    label, size, _ = TRIALS[name]
    return label, f"{size:,}", _attempt(name, size), _attempt(name, 10 * size)


def run(options: Options) -> str:
    if sys.platform != "linux":
        raise Unavailable("reads the peak of memory as only Linux gives it")
    return f"""\
## At the limits

Each input is just under one of the [limits](limits.md), and then ten times as large. It is tried once, in a
process that may have {GIGABYTES} GiB of data and {SECONDS} s of processor time. The figures are the
processor's time and the memory added at the peak, without the making of the input. What PostgreSQL's own
processes take is neither counted nor capped.

{table(("Input", "Size", "At that size", "At ten times the size"), map(_row, TRIALS))}
"""
