"""A call's arguments as its tool will get them, since what is checked must be what runs.

The frameworks fill in defaults and convert with pydantic, to which "07" is 7 and "yes" is true.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

_TYPES: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (float, int),
    "boolean": (bool,),
    "string": (str,),
    "null": (type(None),),
    "array": (list,),
    "object": (dict,),
}
_CONVERTED = ("integer", "number", "boolean")


def as_run(args: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """`schema` is the tool's JSON Schema. A value that does not fit it is left for the tool to refuse."""
    return _object(args, schema, schema)


def _object(given: Mapping[str, Any], schema: Mapping[str, Any], root: Mapping[str, Any]) -> dict[str, Any]:
    properties, others = schema.get("properties", {}), schema.get("additionalProperties")
    defaults = {
        name: about["default"]
        for name, about in properties.items()
        if isinstance(about, Mapping) and "default" in about
    }
    return defaults | {
        name: _value(value, properties.get(name, others), root) for name, value in given.items()
    }


def _value(value: Any, schema: Any, root: Mapping[str, Any]) -> Any:
    options = list(_options(schema, root))
    fitting = [about for kind, about in options if kind not in _TYPES or type(value) in _TYPES[kind]]
    if len(fitting) == 1 and isinstance(value, dict):
        return _object(value, fitting[0], root)
    if len(fitting) == 1 and isinstance(value, list):
        leading, rest = dict(enumerate(fitting[0].get("prefixItems", ()))), fitting[0].get("items")
        return [_value(item, leading.get(place, rest), root) for place, item in enumerate(value)]
    for kind, _ in () if fitting else options:
        if kind in _CONVERTED:
            with contextlib.suppress(ValueError):
                return _converter(kind).validate_python(value)
    return value


def _options(schema: Any, root: Mapping[str, Any]) -> Iterator[tuple[Any, Mapping[str, Any]]]:
    """Each type that the schema allows, with the part that describes it."""
    if not isinstance(schema, Mapping):
        return
    if "$ref" in schema:
        target: Any = root
        for step in schema["$ref"].split("/")[1:]:
            target = target.get(step) if isinstance(target, Mapping) else None
        yield from _options(target, root)
    elif members := schema.get("anyOf") or schema.get("oneOf"):
        for member in members:
            yield from _options(member, root)
    else:
        kinds = schema.get("type")
        yield from ((kind, schema) for kind in (kinds if isinstance(kinds, list) else [kinds]))


@functools.cache
def _converter(kind: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(_TYPES[kind][0])
