"""What every command prints with: tables for people, JSON Lines for programs."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from rich.progress import Progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PIPE_WIDTH = 200


def console() -> Console:
    """Markup is off, so that users' text is never read as styling."""
    return Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)


def progress_bar() -> Progress:
    """Drawn on standard error, and only if that is a terminal."""
    from rich.progress import Progress

    errors = Console(stderr=True)
    return Progress(console=errors, transient=True, disable=not errors.is_terminal, redirect_stdout=False)


def plain(value: object, style: str = "") -> Text:
    """Users' text, with the characters that could steer a terminal spelt out."""
    return Text(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(value)), style=style)


def print_json(record: Mapping[str, object]) -> None:
    print(json.dumps(record, default=str))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    console().print(table)
