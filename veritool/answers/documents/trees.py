"""The values in a tool's result, whatever its form, and the paths that lead to them."""

from __future__ import annotations

import ast
import datetime
import functools
import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Number
from typing import Any, TypeVar

from veritool.errors import InputError
from veritool.regexes import regex

MAX_DEPTH = 200
MAX_DIGITS = 4000

_TOO_LARGE = 10**MAX_DIGITS
_KEY_BREAK = regex(r"[_\s.-]+|(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[A-Z][a-z])")

T = TypeVar("T")
Path = tuple[str | int, ...]


@functools.lru_cache(maxsize=4096)
def spaced(name: str) -> str:
    """`OutdoorSeating` and `outdoor_seating` as "outdoor seating"."""
    return _KEY_BREAK.sub(" ", name).strip().lower()


def keys_of(path: Path) -> list[str]:
    """The path's keys as words, outermost first."""
    return [spaced(key) for key in path if isinstance(key, str)]


def parsed(text: str) -> object:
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


def walk(value: Any, path: Path, name: str) -> Iterator[tuple[Path, object]]:
    """Each scalar with its path, which starts as `path`. `name` is that of the evidence, for errors."""
    if len(path) > MAX_DEPTH:
        raise InputError(f"evidence {name} is nested more than {MAX_DEPTH} deep, or holds itself")
    if isinstance(value, str):
        value = parsed(value)
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    elif hasattr(type(value), "__dataclass_fields__"):
        import dataclasses  # slow to import, and loaded already if there is one

        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "tolist"):
        value = value.tolist()

    if isinstance(value, list | dict) and not value and isinstance(path[-1], str):
        yield path, "none"
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from walk(inner, (*path, str(key)), name)
    elif isinstance(value, list | tuple | set | frozenset):
        ordered = value if isinstance(value, list | tuple) else sorted(value, key=str)
        for index, inner in enumerate(ordered):
            yield from walk(inner, (*path, index), name)
    elif isinstance(value, datetime.date | datetime.time):
        yield path, value.isoformat()
    elif value is None or isinstance(value, str | Number):
        yield path, printable(value, f"evidence {name}")
    else:
        place = f"evidence {name}" + (f" at {dotted(path)}" if path[1:] else "")
        raise InputError(f"{place} is a {type(value).__name__}; expected text or JSON data")


def printable(value: T, place: str) -> T:
    """Python refuses to print a very long integer, with an error that does not say where it is."""
    if isinstance(value, int) and abs(value) >= _TOO_LARGE:
        raise InputError(f"{place} has a number of over {MAX_DIGITS:,} digits")
    return value


def dotted(path: Path) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path[1:]).removeprefix(".")


@functools.lru_cache(maxsize=2**16)
def record_of(path: Path) -> Path:
    """The path of the object that has this field."""
    last_key = max((place for place, key in enumerate(path) if isinstance(key, str)), default=1)
    return path[:last_key]
