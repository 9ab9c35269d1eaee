"""The paths and functions of the expression language. None stands for "no value" throughout."""

from __future__ import annotations

import functools
import posixpath
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from veritool.actions.capture import MAX_DEPTH, SCALARS, Gaps, Omitted, capture, is_whole, simplify
from veritool.actions.patterns import Pattern
from veritool.actions.values import compare, spell, to_number, to_value


def member(value: Any, name: str) -> Any:
    """A path through a list maps over it."""
    if type(value) is dict:
        return value.get(name)
    if isinstance(value, tuple) and name in getattr(value, "_fields", ()):
        return getattr(value, name)
    simple = simplify(value)
    if isinstance(simple, list):
        found: list[Any] = []
        for item in simple:
            inner = member(item, name)
            found += inner if isinstance(inner, list | tuple) else [inner]
        return Gaps(found) if any(item is None for item in found) else found
    if isinstance(simple, dict) and (name in simple or hasattr(value, "keys")):
        return simple.get(name)
    if isinstance(value, Omitted):
        return value
    if type(value) in SCALARS or name.startswith("_"):
        return None
    return getattr(value, name, None)


def element(value: Any, index: int) -> Any:
    value = simplify(value)
    return value[index] if isinstance(value, list) and -len(value) <= index < len(value) else None


@functools.cache
def _json_reader() -> Callable[[str], Any]:
    from veritool.files.jsonl import loads  # a guard whose rules read no result never needs it

    return loads


@functools.lru_cache(4)
def _parse(text: str) -> Any:
    try:
        return _json_reader()(text)
    except ValueError:
        return text


def parsed(result: Any) -> Any:
    return _parse(result) if isinstance(result, str) else result


def as_text(result: Any) -> str | None:
    result = simplify(result)
    if result is None or isinstance(result, str):
        return result or ""
    data = capture(result)
    if isinstance(data, Omitted):
        return None if isinstance(result, Omitted) else str(result)
    import json

    return json.dumps(data, ensure_ascii=False, default=str)


def reports_error(result: Any) -> bool:
    """A result in MCP's shape that says the tool failed, as a mapping or as the SDK's object."""
    if isinstance(result, dict):
        return "content" in result and (result.get("isError") is True or result.get("is_error") is True)
    fields = getattr(type(result), "model_fields", None)
    return isinstance(fields, dict) and "content" in fields and reports_error(dict(result))


def leaves(value: Any) -> Iterator[Any]:
    """Every scalar that is present in captured data, at any depth."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None:
        yield value


def contains(container: Any, item: Any) -> bool | None:
    container, wanted = simplify(container), to_value(item)
    if wanted is None:
        return None
    if isinstance(container, str):
        return wanted in container if isinstance(wanted, str) else None
    if not isinstance(container, dict | list):
        return None
    answers = {compare("==", wanted, to_value(other)) for other in container}
    return True if True in answers else None if None in answers else False


def _length(value: Any) -> int | None:
    value = None if type(value) is Gaps else simplify(value)
    return len(value) if isinstance(value, str | list | dict) else None


def _on_text(change: Callable[[str], str]) -> Callable[[Any], Any]:
    def apply(value: Any) -> Any:
        build, value = Gaps if type(value) is Gaps else list, simplify(value)
        if isinstance(value, list):
            changed = build(apply(item) for item in value)
            failed = any(new is None and old is not None for old, new in zip(value, changed, strict=True))
            return None if failed else changed
        return change(value) if isinstance(value, str) else None

    return apply


def _normal_path(text: str) -> str:
    path = posixpath.normpath(text.replace("\\", "/"))
    return path[1:] if path.startswith("//") else path


def _sum(values: Any) -> Any:
    values = simplify(values)
    if not isinstance(values, list):
        return None
    numbers = [to_number(value) for value in values]
    return None if None in numbers else sum(number for number in numbers if number is not None)


def _matches(text: Any, pattern: Pattern) -> bool | None:
    text = simplify(text)
    return pattern.is_in(text) if isinstance(text, str) else None


def _count(texts: Any, pattern: Pattern) -> int | None:
    texts = simplify(texts)
    if not isinstance(texts, list):
        return None
    answers = [_matches(text, pattern) for text in texts]
    return None if None in answers else answers.count(True)


def _fields(value: Any, pattern: Pattern) -> list[Any] | None:
    def walk(data: Any, depth: int) -> Iterator[Any]:
        if isinstance(data, dict):
            for name, item in data.items():
                yield from leaves(item) if _matches(str(name), pattern) else walk(item, depth + 1)
        elif isinstance(data, list) and depth <= MAX_DEPTH:
            for item in data:
                yield from walk(item, depth + 1)

    data = capture(value)
    return list(walk(data, 0)) if is_whole(data) else None


def scalar_text(value: Any) -> str:
    """A captured scalar as it would be written in a message."""
    number = None if isinstance(value, str) else to_number(value)
    return str(value) if number is None else spell(number)


class Function(NamedTuple):
    apply: Callable[..., Any]
    takes_pattern: bool = False


FUNCTIONS = {
    "len": Function(_length),
    "lower": Function(_on_text(str.lower)),
    "path": Function(_on_text(_normal_path)),
    "sum": Function(_sum),
    "has": Function(lambda value: None if isinstance(value, Omitted) else value is not None),
    "matches": Function(_matches, takes_pattern=True),
    "count": Function(_count, takes_pattern=True),
    "fields": Function(_fields, takes_pattern=True),
}
