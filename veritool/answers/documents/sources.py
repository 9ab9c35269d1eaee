"""Evidence in whatever form it is given, read as passages and the leaves of JSON results."""

from __future__ import annotations

import ast
import dataclasses
import datetime
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple

from veritool.answers.report import Evidence
from veritool.errors import InputError

MAX_EVIDENCE_CHARACTERS = 20_000_000
MAX_DEPTH = 200

_KEY_BREAK = re.compile(r"[_\s.-]+|(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[A-Z][a-z])")

Path = tuple[str | int, ...]


class Leaf(NamedTuple):
    """A passage, or a value in a result. The path starts with the position of its item in the evidence."""

    source: Evidence
    path: Path
    value: object
    timestamp: float | None = None

    @property
    def keys(self) -> list[str]:
        """The path's keys as words, outermost first."""
        return [spaced(key) for key in self.path if isinstance(key, str)]


def spaced(name: str) -> str:
    """`OutdoorSeating` and `outdoor_seating` as "outdoor seating"."""
    return _KEY_BREAK.sub(" ", name).strip().lower()


def leaves_of(evidence: object) -> Iterator[Leaf]:
    """Evidence is a passage, a JSON result (parsed or as text), an `Evidence`, or a list of them."""
    is_many = isinstance(evidence, Iterable) and not isinstance(evidence, str | bytes | Mapping)
    items: Any = evidence if is_many and not hasattr(evidence, "model_dump") else [evidence]
    size = 0
    for position, item in enumerate(items):
        (source, content), timestamp = _named(item, position), _timestamp_of(item)
        for path, value in _leaves(content, (position,), source.id):
            size += len(value) + 1 if isinstance(value, str) else 8
            if size > MAX_EVIDENCE_CHARACTERS:
                raise InputError(f"the evidence may hold {MAX_EVIDENCE_CHARACTERS:,} characters")
            yield Leaf(source, path, value, timestamp)


def _timestamp_of(item: object) -> float | None:
    if not hasattr(item, "timestamp"):
        return None
    from veritool.answers.memories.memory import Memory  # it loads the whole reader of sentences

    return item.timestamp if isinstance(item, Memory) else None


def _named(item: Any, position: int) -> tuple[Evidence, object]:
    if hasattr(item, "id") and hasattr(item, "trust") and isinstance(getattr(item, "text", None), str):
        return Evidence(str(item.id), "", item.trust), item.text
    return Evidence(str(position + 1), ""), item


def _parsed(text: str) -> object:
    """Tools hand back JSON as text, and some a Python literal."""
    body = text.strip()
    if body[:1] + body[-1:] not in ("{}", "[]"):
        return text
    try:
        return json.loads(body, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        pass
    try:
        return [json.loads(line, parse_float=Decimal) for line in body.splitlines() if line.strip()]
    except (ValueError, ArithmeticError, RecursionError):
        pass
    try:
        return ast.literal_eval(body)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def _leaves(value: Any, path: Path, name: str) -> Iterator[tuple[Path, object]]:
    if len(path) > MAX_DEPTH:
        raise InputError(f"evidence {name} is nested more than {MAX_DEPTH} deep, or holds itself")
    if isinstance(value, str):
        value = _parsed(value)
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "tolist"):
        value = value.tolist()

    if isinstance(value, list | dict) and not value and isinstance(path[-1], str):
        yield path, "none"
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, str(key)), name)
    elif isinstance(value, list | tuple | set | frozenset):
        ordered = value if isinstance(value, list | tuple) else sorted(value, key=str)
        for index, inner in enumerate(ordered):
            yield from _leaves(inner, (*path, index), name)
    elif isinstance(value, datetime.date | datetime.time):
        yield path, value.isoformat()
    elif value is None or isinstance(value, str | Number):
        yield path, value
    else:
        place = f"evidence {name}" + (f" at {dotted(path)}" if path[1:] else "")
        raise InputError(f"{place} is a {type(value).__name__}; expected text or JSON data")


def dotted(path: Path) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path[1:]).removeprefix(".")
