"""`veritool audit`: check recorded logs against a policy."""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from veritool.actions.policy_file import load_policy
from veritool.cli.arguments import EngineChoice, EngineOption, PolicyArgument
from veritool.cli.output import JsonOption, console, plain, print_json, print_table
from veritool.errors import InputError
from veritool.logs.audit import Auditor
from veritool.logs.formats import read_log


def command(
    policy: PolicyArgument,
    logs: Annotated[list[Path], typer.Argument(help="Log files, plain or gzip; - is standard input.")],
    engine: EngineOption = EngineChoice.fast,
    as_json: JsonOption = False,
) -> None:
    """Report every call in the logs that breaks a rule, and exit 1 if there is one."""
    auditor, out = Auditor(load_policy(policy), engine.value), console()
    counts: Counter[str] = Counter()
    for log in map(str, logs):
        before = auditor.calls
        for finding in auditor.audit(log, read_log(log)):
            counts[finding.violation.rule] += 1
            if as_json:
                print_json(finding.as_dict())
            else:
                place = plain(f"{finding.file}:{finding.line}:", "bold")
                out.print(
                    place, plain(finding.decision.tool, "red"), plain(finding.violation), soft_wrap=True
                )
        if auditor.calls == before:
            raise InputError("there is no tool call in this file, so nothing was checked", log)
    if auditor.untimed_calls and any(getattr(rule, "within", None) for rule in auditor.engine.policy.rules):
        print(
            f"veritool: {auditor.untimed_calls} calls have no time, so no window ended for them",
            file=sys.stderr,
        )
    if not as_json:
        if counts:
            out.print()
            print_table(("rule", "findings"), counts.most_common())
        out.print(f"{counts.total()} findings in {auditor.calls} calls")
    raise typer.Exit(1 if counts else 0)
