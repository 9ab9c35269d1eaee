"""Validated values under the names that a tool's schema has for them, which are pydantic's aliases."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import AliasChoices, AliasPath, BaseModel, RootModel
from pydantic.fields import FieldInfo


def by_alias(value: Any) -> Any:
    """Models as mappings by alias. `model_dump` would run serializers and leave out excluded fields."""
    if isinstance(value, RootModel):
        return by_alias(value.root)
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {next(_aliases(fields.get(name)), name): by_alias(item) for name, item in value}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        known = getattr(value, "__pydantic_fields__", {})
        named = {
            next(iter(aliases_of(field.type, known.get(field.name, field.default))), field.name): field.name
            for field in dataclasses.fields(value)
        }
        held = {alias: getattr(value, name, None) for alias, name in named.items()}
        renamed = {alias: by_alias(item) for alias, item in held.items()}
        is_same = all(alias == name and renamed[alias] is held[alias] for alias, name in named.items())
        return value if is_same else renamed
    if type(value) in (set, frozenset):
        items = [by_alias(item) for item in sorted(value, key=repr)]
        return items if any(type(item) is dict for item in items) else value
    if type(value) is dict:
        return {name: by_alias(item) for name, item in value.items()}
    return [by_alias(item) for item in value] if type(value) in (list, tuple) else value


def aliased_fields(kind: type) -> dict[str, list[list[str | int]]]:
    """For a model or a dataclass: each field that has aliases, with the path of each."""
    if issubclass(kind, BaseModel):
        fields = {name: [field] for name, field in kind.model_fields.items()}
    else:
        known = getattr(kind, "__pydantic_fields__", {})
        listed = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        fields = {one.name: [known.get(one.name, one.default), *get_args(one.type)] for one in listed}
    paths = {name: [path for field in found for path in _paths(field)] for name, found in fields.items()}
    return {name: found for name, found in paths.items() if found}


def aliases_of(annotation: Any, default: Any) -> list[str]:
    """Those of a parameter or a dataclass's field. A `Field` stands as the default, or within `Annotated`."""
    return [alias for field in (default, *get_args(annotation)) for alias in _aliases(field)]


def alias_paths_of(annotation: Any, default: Any) -> list[list[str | int]]:
    """The same, for the aliases that lead into an argument."""
    return [path for field in (default, *get_args(annotation)) for path in _paths(field) if len(path) > 1]


def _aliases(field: object) -> Iterator[str]:
    """The first is the one that a schema shows."""
    return (path[0] for path in _paths(field) if len(path) == 1 and isinstance(path[0], str))


def _paths(field: object) -> Iterator[list[str | int]]:
    alias = field.validation_alias if isinstance(field, FieldInfo) else None
    for choice in alias.choices if isinstance(alias, AliasChoices) else filter(None, [alias]):
        yield choice.path if isinstance(choice, AliasPath) else [choice]
