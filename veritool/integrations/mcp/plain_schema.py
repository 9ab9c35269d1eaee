"""A quick yes for the commonest schema, which only names each type. All else is left to the validator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

_NOTES = {"title", "description", "default", "examples"}
_TYPES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}


class PlainSchema(NamedTuple):
    types: dict[str, tuple[type, ...]]
    required: frozenset[str]

    @classmethod
    def of(cls, schema: Mapping[str, Any]) -> PlainSchema | None:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        is_plain = (
            schema.keys() - _NOTES <= {"type", "properties", "required", "additionalProperties"}
            and schema.get("type", "object") == "object"
            and isinstance(schema.get("additionalProperties", True), bool)
            and isinstance(properties, dict)
            and isinstance(required, list)
            and all(isinstance(name, str) for name in required)
        )
        if not is_plain:
            return None
        return cls({name: _types_of(about) for name, about in properties.items()}, frozenset(required))

    def fits(self, arguments: Mapping[str, Any]) -> bool:
        """False also when it cannot tell."""
        known = all(type(value) in self.types.get(name, ()) for name, value in arguments.items())
        return known and self.required <= arguments.keys()


def _types_of(about: object) -> tuple[type, ...]:
    if isinstance(about, dict) and about.keys() - _NOTES == {"type"}:
        return _TYPES.get(str(about["type"]), ())
    return ()
