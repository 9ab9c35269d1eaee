"""A call's arguments as its tool will get them, going by the tool's JSON Schema.

Frameworks and MCP servers fill in defaults and convert with pydantic, to which "07" is 7, "yes" is true, and
a UUID has many spellings. Many also parse JSON text where an object or a list is due. A value that does not
fit is left for the tool to refuse.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from veritool.actions.language.capture import MAX_DEPTH, Omitted, Secret, respelt
from veritool.actions.language.functions import parsed
from veritool.actions.language.values import to_key
from veritool.guard import formats
from veritool.guard.alias_paths import found_at, replaced_at

Schema = Mapping[str, Any]

_TYPES: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (float, int),
    "boolean": (bool,),
    "string": (str,),
    "null": (type(None),),
    "array": (list,),
    "object": (dict,),
}
# The keywords by which an object may take names beyond its `properties`.
_OPENING = ("patternProperties", "allOf", "anyOf", "oneOf", "if")
# In the schema of a function's annotation: the other names of a field, and the paths at which it may stand.
ALIASES, ALIAS_PATHS = "x-aliases", "x-alias-paths"
# How far within a value that does not fit its schema a secret is looked for.
_SEARCHED_DEPTH = 3
_MISNAMED = Omitted("perhaps given under another name")
TWICE = Omitted("given under two names")


def as_received(args: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """As rules are to see them."""
    converted: dict[str, Any] = Shape(schema).convert(dict(args))
    return converted


def as_sent(args: Mapping[str, Any], schema: Schema, *, defaults: bool = False) -> dict[str, Any]:
    """The same values as JSON, for a tool that may convert nothing: what was checked is what runs."""
    converted: dict[str, Any] = Shape(schema, view="tool", defaults=defaults).convert(dict(args))
    return converted


def properties_of(schema: Schema) -> Mapping[str, Any]:
    properties = schema.get("properties")
    return properties if isinstance(properties, Mapping) else {}


def spellings(name: str, about: Any) -> list[str]:
    return [name, *(about.get(ALIASES, ()) if isinstance(about, Mapping) else ())]


def is_closed(schema: Schema) -> bool:
    """The object has just the names that it lists. Schemas that are made from a class rarely say so."""
    others = schema.get("additionalProperties", not properties_of(schema))
    return others is False and schema.keys().isdisjoint(_OPENING)


class Option(NamedTuple):
    """One type that a schema allows, with the part of the schema that describes it."""

    kind: str | None
    schema: Schema


class Shape:
    """One place in a schema.

    view: whom values are converted for. A plain function's `annotations` only say what it means by a value,
          so there the conversions that could mislead a rule are left out.
    """

    def __init__(
        self,
        schema: Any,
        root: Schema | None = None,
        *,
        view: Literal["rules", "annotations", "tool"] = "rules",
        defaults: bool = True,
    ) -> None:
        self._root: Schema = schema if root is None else root
        self._view, self._defaults = view, defaults
        self.options = list(_options(schema, self._root, 0)) or [Option(None, {})]
        self._children: dict[int, Shape] = {}
        self._is_secret = view != "tool" and any(
            option.schema.get("writeOnly") is True for option in self.options
        )
        self._is_secret_whole = any(
            option.kind in ("object", "array", None) and option.schema.get("writeOnly") is True
            for option in self.options
        )
        is_open = any(option.kind not in _TYPES for option in self.options)
        # The types of value that are final as they stand.
        self._final = {
            kind
            for option in self.options
            for kind in _TYPES.get(option.kind or "", ())
            if kind not in (dict, list)
            and not (kind is str and self._text_type(option) not in (None, formats.SECRET))
        } | ({str, int, float, bool} if is_open else set())
        self._typed = frozenset(self._final)
        if self._is_secret:
            self._final -= {str, int, float}

    def child(self, schema: Any) -> Shape:
        if id(schema) not in self._children:
            self._children[id(schema)] = Shape(schema, self._root, view=self._view, defaults=self._defaults)
        return self._children[id(schema)]

    def convert(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in self._final or depth > MAX_DEPTH:
            return value
        if self._is_secret and kind in (dict, list) and self._is_secret_whole:
            return Secret(value)
        if kind is dict:
            return self._object(value, depth)
        if kind is list:
            return self._array(value, depth)
        if self._is_secret and kind in (str, int, float, bytes):
            value = value.decode(errors="surrogateescape") if kind is bytes else value
            typed = value if type(value) in self._typed else self._scalar(value, depth)
            return typed if type(typed) is Secret else Secret(typed)
        if kind is tuple:
            items = self._array(list(value), depth)
            return tuple(items) if type(items) is list else items
        return self._scalar(value, depth) if kind in (str, int, float, bool) else value

    def _holds_a_secret(self, seen: frozenset[int] = frozenset()) -> bool:
        if self._is_secret:
            return True
        for _, schema in self.options:
            if id(schema) not in seen and len(seen) < _SEARCHED_DEPTH:
                parts = (
                    schema.get("items"),
                    schema.get("additionalProperties"),
                    *schema.get("prefixItems", ()),
                )
                for part in filter(None, (*parts, *properties_of(schema).values())):
                    if self.child(part)._holds_a_secret(seen | {id(schema)}):
                        return True
        return False

    def objects_for(self, given: Mapping[Any, Any]) -> list[Schema]:
        """The kinds of object that it may be. If it fits none, the nearest, which may tell of its secrets."""
        schemas = [option.schema for option in self.options if option.kind == "object"]
        if len(schemas) < 2:
            return schemas
        fitting = [schema for schema in schemas if _may_describe(schema, given)] or schemas
        return sorted(fitting, key=lambda schema: len(given.keys() - _by_any_name(schema)))

    def _object(self, given: dict[Any, Any], depth: int) -> Any:
        if not (schemas := self.objects_for(given)):
            return given
        schema = schemas[0]
        listed = _by_any_name(schema) if self._view == "annotations" else properties_of(schema)
        others = schema.get("additionalProperties")
        converted = {
            name: self.child(listed.get(name, others)).convert(value, depth + 1)
            for name, value in given.items()
        }
        if self._view == "annotations":
            converted = self._with_alias_paths(converted, given, schema, depth)
        elif len(converted.keys() & listed) < len(listed):
            # A schema shows one of a field's names, so an unlisted name may stand for any field.
            in_doubt = is_closed(schema) and not given.keys() <= listed.keys()
            for name, about in listed.items():
                if name in converted or (in_doubt and self._view == "tool"):
                    continue
                if in_doubt:
                    converted[name] = _MISNAMED
                    for other in given.keys() - listed.keys():
                        converted[other] = self.child(about)._hidden(converted[other])
                elif (
                    self._defaults and len(schemas) == 1 and isinstance(about, Mapping) and "default" in about
                ):
                    converted[name] = self.child(about).convert(about["default"], depth + 1)
        if listed or not depth or self._view == "tool":
            return converted
        return respelt(converted, {self._usual_name(name, schema): item for name, item in converted.items()})

    def _with_alias_paths(self, converted: Any, given: dict[Any, Any], schema: Schema, depth: int) -> Any:
        """Each is converted where it stands, as it may be a secret, and also goes by its field's name."""
        for name, about in properties_of(schema).items():
            paths = about.get(ALIAS_PATHS, ()) if isinstance(about, Mapping) else ()
            found = [(path, value) for path in paths for value in found_at(given, path)]
            for path, value in found:
                converted = replaced_at(converted, path, value := self.child(about).convert(value, depth + 1))
                is_within = all(path[0] == name for path in paths) and not about[ALIASES]
                is_alone = len(found) == 1 and (is_within or given.keys().isdisjoint(spellings(name, about)))
                converted[name] = value if is_alone else TWICE
        return converted

    def _usual_name(self, name: Any, schema: Schema) -> Any:
        """pydantic's schema of a mapping does not say so when its keys are numbers."""
        if type(name) is not str:
            return name
        if "propertyNames" in schema:
            about = self.child(schema["propertyNames"]).options[0].schema
            target = formats.FORMATS.get(str(about.get("format")))
        else:
            target = None if name[:1].isalpha() else formats.SCALARS["integer"]
        with contextlib.suppress(ValueError):
            return name if target in (None, formats.SECRET) else to_key(formats.for_rules(name, str(target)))
        return name

    def _array(self, given: list[Any], depth: int) -> Any:
        schemas = [option.schema for option in self.options if option.kind == "array"]
        if not schemas:
            return given
        if len(schemas) > 1:
            either = self.child(self._items_of_any)
            return [either.convert(item, depth + 1) for item in given]
        leading, rest = dict(enumerate(schemas[0].get("prefixItems", ()))), schemas[0].get("items")
        items = [self.child(leading.get(place, rest)).convert(v, depth + 1) for place, v in enumerate(given)]
        if self._view == "tool" or schemas[0].get("uniqueItems") is not True:
            return items
        # It may be a set, whose order and repeats make no difference.
        distinct = {to_key(item): item for item in items}
        return items if None in distinct else respelt(items, sorted(distinct.values(), key=repr))

    @functools.cached_property
    def _items_of_any(self) -> Schema:
        return {"anyOf": [option.schema.get("items") for option in self.options if option.kind == "array"]}

    def _scalar(self, value: Any, depth: int) -> Any:
        read = formats.for_tool if self._view == "tool" else formats.for_rules
        for option in sorted(self.options, key=lambda option: option.kind != "string"):
            if option.kind in ("object", "array") and type(data := parsed(value)) in _TYPES[option.kind]:
                return self.convert(data, depth)
            target = formats.SCALARS.get(option.kind or "")
            if option.kind == "string" and (type(value) is str or option.schema.get("format") == "duration"):
                target = self._text_type(option)
            if target is not None and (self._view != "annotations" or target not in formats.UNSAFE_TO_ASSUME):
                with contextlib.suppress(ValueError):
                    return read(value, target)
        return self._hidden(value)

    def _hidden(self, misfit: Any) -> Any:
        """Text in the wrong place may be the secret that belongs here."""
        return Secret(misfit) if type(misfit) is str and self._holds_a_secret() else misfit

    def _text_type(self, option: Option) -> str | None:
        """What text becomes. pydantic describes a Decimal as a number or else text, perhaps patterned."""
        if "format" in option.schema:
            return formats.FORMATS.get(str(option.schema["format"]))
        kinds = [other.schema.get("type") for other in self.options]
        is_decimal = kinds[:2] == ["number", "string"] or ("pattern" in option.schema and "number" in kinds)
        return formats.PERHAPS_DECIMAL if is_decimal else None


def _by_any_name(schema: Schema) -> dict[str, Any]:
    properties = properties_of(schema)
    return {**{one: it for name, it in properties.items() for one in spellings(name, it)}, **properties}


def _may_describe(schema: Schema, given: Mapping[str, Any]) -> bool:
    """Among several kinds of object: it has what is required, and the right tag."""
    tags = {
        name: about["const"]
        for name, about in (schema.get("properties") or {}).items()
        if isinstance(about, Mapping) and "const" in about
    }
    required = (spellings(name, properties_of(schema).get(name)) for name in schema.get("required", ()))
    return all(given.keys() & names for names in required) and all(
        given.get(name, tag) == tag for name, tag in tags.items()
    )


def _options(schema: Any, root: Schema, depth: int) -> Iterator[Option]:
    """A secret has either of two marks. Then all that its schema allows comes as `writeOnly`."""
    options = _alternatives(schema, root, depth)
    if isinstance(schema, Mapping) and (
        schema.get("writeOnly") is True or schema.get("format") == "password"
    ):
        return (Option(kind, {**about, "writeOnly": True}) for kind, about in options)
    return options


def _alternatives(schema: Any, root: Schema, depth: int) -> Iterator[Option]:
    if not isinstance(schema, Mapping) or depth > 8:
        yield Option(None, {})
    elif isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, Mapping) else None
        own = {"format": schema["format"]} if "format" in schema else {}
        yield from _options(
            {**target, **own} if own and isinstance(target, Mapping) else target, root, depth + 1
        )
    elif "properties" in schema:
        yield Option("object", schema)
    elif members := schema.get("anyOf") or schema.get("oneOf") or _sole(schema.get("allOf")):
        for member in members:
            yield from _options(member, root, depth + 1)
    else:
        kinds = schema.get("type")
        yield from (Option(kind, schema) for kind in (kinds if isinstance(kinds, list) else [kinds]))


def _sole(members: Any) -> Any:
    return members if isinstance(members, list) and len(members) == 1 else None
