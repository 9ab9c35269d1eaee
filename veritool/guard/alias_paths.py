"""Values at the paths that pydantic's `AliasPath` gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

AliasPath = Sequence[str | int]


def found_at(data: Any, path: AliasPath) -> list[Any]:
    """What is there, if anything. As in pydantic, a step never enters a text."""
    for step in path:
        if isinstance(data, str | bytes):
            return []
        try:
            data = data[step]
        except (LookupError, TypeError):
            return []
    return [data]


def replaced_at(data: Any, path: AliasPath, value: Any) -> Any:
    """A copy with that value in place of the one that is there."""
    if not path:
        return value
    if not found_at(data, path):
        return data
    copied: Any = dict(data) if isinstance(data, Mapping) else list(data)
    copied[path[0]] = replaced_at(data[path[0]], path[1:], value)
    return copied
