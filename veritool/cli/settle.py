"""`veritool settle`: say how a call with an unknown outcome really ended."""

from __future__ import annotations

import enum
from typing import Annotated

import typer

from veritool.cli.arguments import StoreOption
from veritool.cli.output import JsonOption, console, plain, print_json
from veritool.cli.stored import existing_store
from veritool.errors import InputError
from veritool.files.jsonl import loads


class OutcomeChoice(enum.Enum):
    ok = "ok"
    failed = "failed"


def command(
    position: Annotated[
        int, typer.Argument(min=1, max=2**62, help="The call, as `veritool calls` lists it.")
    ],
    outcome: Annotated[OutcomeChoice, typer.Argument(help="failed: it surely had no effect.")],
    store: StoreOption,
    result: Annotated[str | None, typer.Option(help="Its result, as JSON.")] = None,
    person: Annotated[
        str | None, typer.Option("--as", help="Who says so; by default, the login name.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Settle a call. If it failed, its budget is given back. Exit 1 if a rule could not take this in."""
    try:
        value = None if result is None else loads(result)
    except ValueError as error:
        raise InputError(f"--result: this is not JSON: {error}") from None
    unchanged = existing_store(store).settle(position, outcome.value, value, by=person)
    if as_json:
        print_json({"settled": position, "outcome": outcome.value, "unchanged": unchanged})
    else:
        console().print(f"Call {position} is settled as {outcome.value}")
        for reason in unchanged:
            console().print(plain(f"But {reason}", "yellow"))
    raise typer.Exit(1 if unchanged else 0)
