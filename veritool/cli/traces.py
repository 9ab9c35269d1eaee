"""What lint, diff and prove share: their bounds, and showing and saving a trace."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from veritool.analysis.queries import replaceable_files
from veritool.analysis.saved_files import CHECKSUM, check_replaceable, write_saved
from veritool.analysis.targets import Trace
from veritool.analysis.wording import SavedCase, calls, scenario_text, trace_lines
from veritool.cli.output import console, plain
from veritool.errors import InputError

CallsOption = Annotated[int, typer.Option("--calls", "--bound", help="Search traces of up to so many calls.")]
SecondsOption = Annotated[
    float, typer.Option("--seconds", "--timeout", help="The time limit. Past it, the answer is unknown.")
]
SaveOption = Annotated[
    Path | None,
    typer.Option(
        "--save",
        metavar="FILE|DIR",
        help="Write the traces to a scenario file. A folder gets the SMT queries too.",
    ),
]
BoundedOption = Annotated[
    bool,
    typer.Option(
        "--accept-bounded/--require-proof", help="Whether an answer that holds only up to --calls exits 0."
    ),
]
BOUNDED_HINT = "a bounded answer is no proof; --accept-bounded lets it pass"


def print_trace(trace: Trace, title: str, ending: str) -> None:
    out = console()
    out.print(plain(f"  {title} ({calls(trace.calls)}{', the shortest' if trace.shortest else ''}):"))
    for line in trace_lines(trace):
        out.print(plain(f"    {line}"), soft_wrap=True)
    out.print(plain(f"    {ending} {'; '.join(map(str, trace.violations))}"), soft_wrap=True)


def _is_folder(path: Path) -> bool:
    return path.is_dir() or not (path.suffix or path.exists())


def _scenario_file(path: Path) -> Path:
    return path / "traces.yaml" if _is_folder(path) else path


def check_destination(path: Path | None, inputs: Sequence[Path]) -> None:
    if path is None:
        return
    file = _scenario_file(path)
    if file.exists() and any(given.exists() and file.samefile(given) for given in inputs):
        raise InputError("--save would overwrite this input", str(file))
    replaceable_files(path)


def save(path: Path | None, cases: Sequence[SavedCase], save_queries: Callable[[Path], None]) -> None:
    """No scenario file is written where there is no trace, so an edited one is then no hindrance."""
    if path is None:
        return
    file = _scenario_file(path)
    if cases:
        check_replaceable(file)
    if _is_folder(path):
        save_queries(path)
    if not cases:
        return
    folder = file.resolve().parent
    placed = [case._replace(policy=os.path.relpath(Path(case.policy).resolve(), folder)) for case in cases]
    try:
        write_saved(
            file, f"{scenario_text(placed)}# Once this is edited, --save leaves it alone. {CHECKSUM}\n"
        )
    except OSError as error:
        raise InputError(f"cannot write this file: {error.strerror}", str(file)) from None
