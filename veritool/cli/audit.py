"""`veritool audit`: check recorded logs against a policy."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from veritool.actions.policy.policy_file import load_policy
from veritool.cli.arguments import EngineChoice, EngineOption, PolicyArgument
from veritool.cli.log_options import arguments_needed, counted, read_columns, read_now
from veritool.cli.output import JsonOption, console, plain, print_json, print_table
from veritool.cli.progress import audit_progress
from veritool.errors import InputError
from veritool.logs import page
from veritool.logs.batch import Settings, Tally, audit_apart, audit_history
from veritool.logs.folders import logs_at
from veritool.logs.page_parts import visible


def command(
    policy: PolicyArgument,
    logs: Annotated[list[Path], typer.Argument(help="Log files or folders; - is standard input.")],
    engine: EngineOption = EngineChoice.fast,
    as_json: JsonOption = False,
    html: Annotated[Path | None, typer.Option(help="Also write a page with each session's timeline.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=HEADER", help="A CSV log's header for tool, session, agent, time, ..."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Audit this many files at once.")] = 1,
    together: Annotated[bool, typer.Option("--together", help="The files continue one history.")] = False,
    now: Annotated[
        str | None, typer.Option(metavar="TIME", help="The time of calls for which the log has none.")
    ] = None,
) -> None:
    """Report every call in the logs that breaks a rule, and exit 1 if there is one."""
    if together and jobs > 1:
        raise InputError("--together reads the files in order, so it cannot go with --jobs")
    logs = [file for path in logs for file in logs_at(path)]
    if html is not None and html.resolve() in {path.resolve() for path in (policy, *logs)}:
        raise InputError("--html would overwrite this input", str(html))
    loaded, files, tally, out = load_policy(policy), list(map(str, logs)), Tally(), console()
    columns, time = read_columns(column or []), None if now is None else read_now(now, loaded)
    settings = Settings(
        loaded.source or "", engine.value, columns, arguments_needed(loaded), html is not None, time
    )
    counts: Counter[str] = Counter()
    with audit_progress(tally, files):
        for found in (
            audit_history(settings, files, tally) if together else audit_apart(settings, files, tally, jobs)
        ):
            counts[found["rule"]] += 1
            print_json(found) if as_json else _print_finding(out, found)
    notes = list(tally.problems)
    if tally.untimed_calls and any(getattr(rule, "within", None) for rule in loaded.rules) and not notes:
        notes.append(f"the log has no time for {counted(tally.untimed_calls, 'call')}, so no window ended")
    notes += [
        f"no rule checked the undeclared tool {logged!r}; did you mean {meant!r}?"
        for logged, meant in dict(tally.near_misses).items()
    ]
    for note in notes:
        print(f"veritool: {plain(note)}", file=sys.stderr)
    if html is not None:
        _write_page(html, page.render(str(policy), tally.histories, tally.problems))
    if counts and not as_json:
        out.print()
        print_table(("rule", "findings"), counts.most_common())
    if not as_json and (counts or not tally.problems):
        out.print(f"{counted(counts.total(), 'finding')} in {counted(tally.calls, 'call')}")
    raise typer.Exit(2 if tally.problems else 1 if counts else 0)


def _print_finding(out: Console, found: dict[str, Any]) -> None:
    message = f" ({found['message']})" if found["message"] else ""
    place, why = f"{found['file']}:{found['line']}:", f"{found['rule']}: {found['reason']}{message}"
    # A line break in a tool's name could pose as another finding.
    out.print(plain(place, "bold"), plain(visible(found["tool"]), "red"), plain(why), soft_wrap=True)


def _write_page(path: Path, pieces: Iterator[str]) -> None:
    try:
        # It holds the logs' arguments and results.
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(pieces)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(path)) from None
