"""What a tool takes, from its JSON Schema or its function: the names, and how values are converted."""

from __future__ import annotations

import contextlib
import functools
import inspect
import typing
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from veritool.actions.language.capture import Omitted
from veritool.actions.language.functions import parsed
from veritool.guard.alias_paths import AliasPath, found_at, replaced_at
from veritool.guard.annotations import annotation_of, schema_of
from veritool.guard.naming import Naming, SchemaNaming
from veritool.guard.schemas import ALIASES, TWICE, Schema, Shape

Converter = Callable[[Any], Any]
_MOVED = Omitted("found under its parameter's name")


class Signature(Protocol):
    """is_open: the tool also takes arguments that it does not name"""

    is_open: bool

    @property
    def shapes(self) -> Mapping[str, Shape]: ...

    def convert(self, args: dict[str, Any]) -> dict[str, Any]: ...


class SchemaSignature:
    def __init__(self, schema: Schema) -> None:
        self.schema, self._shape = schema, Shape(schema)
        self.shapes = {
            name: self._shape.child(about)
            for option in self._shape.options
            for name, about in (option.schema.get("properties") or {}).items()
        }
        # Schemas that are made from a function rarely say that they are closed.
        self.is_open = any(
            option.schema.get("additionalProperties", not self.shapes) is not False
            or not option.schema.keys().isdisjoint(("patternProperties", "allOf", "anyOf", "oneOf"))
            for option in self._shape.options
        )

    def convert(self, args: dict[str, Any]) -> dict[str, Any]:
        converted: dict[str, Any] = self._shape.convert(args)
        return converted


class FunctionSignature:
    """Under pydantic's `validate_call`, values are converted just as it will. Otherwise by their schemas.

    naming: how `named_for`, the policy that was last checked against it, names the fields that have aliases
    """

    def __init__(self, function: Any, parameters: Sequence[inspect.Parameter], *, is_open: bool) -> None:
        self.is_open = is_open
        self.function = function
        self._parameters = [p for p in parameters if p.kind is not p.VAR_KEYWORD]
        self._keywords = next((p for p in parameters if p.kind is p.VAR_KEYWORD), None)
        self._config = _validation_config(function)
        self._fields = {p.name: p.default for p in parameters if _is_field(p.default)}
        self.converts = bool(self._fields) or any(p.annotation is not p.empty for p in parameters)
        self.naming = Naming()
        self.named_for: object = None

    def _hint(self, parameter: inspect.Parameter) -> Any:
        return annotation_of(parameter, getattr(inspect.unwrap(self.function), "__globals__", {}))

    @functools.cached_property
    def _annotations(self) -> dict[str, Any]:
        hints = {p.name: self._hint(p) for p in self._parameters}
        if self._keywords and typing.get_origin(hint := self._hint(self._keywords)) is typing.Unpack:
            with contextlib.suppress(Exception):  # as for a type that is imported only for type checkers
                fields = typing.get_type_hints(typing.get_args(hint)[0], include_extras=True)
                for name, field in fields.items():
                    is_marked = typing.get_origin(field) in (typing.Required, typing.NotRequired)
                    hints.setdefault(name, typing.get_args(field)[0] if is_marked else field)
        return hints

    @functools.cached_property
    def _schemas(self) -> dict[str, Schema]:
        return {name: schema_of(hint) for name, hint in self._annotations.items()}

    @functools.cached_property
    def shapes(self) -> Mapping[str, Shape]:
        return {name: Shape(schema, view="annotations") for name, schema in self._schemas.items()}

    @functools.cached_property
    def names(self) -> Mapping[str, list[str]]:
        """Each parameter's own name, and then its aliases."""
        names = {name: [name] for name in self._annotations}
        for name, hint in self._annotations.items():
            if name in self._fields or any(map(_is_field, typing.get_args(hint))):
                from veritool.guard.aliases import aliases_of

                names[name] += aliases_of(hint, self._fields.get(name))
        return names

    @functools.cached_property
    def alias_paths(self) -> Mapping[str, Sequence[AliasPath]]:
        """For the parameters that may be given within another argument, where that is."""
        paths = {}
        for name, hint in self._annotations.items():
            if name in self._fields or any(map(_is_field, typing.get_args(hint))):
                from veritool.guard.aliases import alias_paths_of

                paths[name] = alias_paths_of(hint, self._fields.get(name))
        return {name: found for name, found in paths.items() if found}

    @functools.cached_property
    def has_aliases(self) -> bool:
        is_renamed = any(names[1:] for names in self.names.values())
        return is_renamed or bool(self.alias_paths) or ALIASES in str(self._schemas)

    def _converter(self, hint: Any, shape: Shape) -> Converter:
        return shape.convert if self._config is None else _validating(hint, self._config, shape.convert)

    @functools.cached_property
    def _converters(self) -> list[tuple[str, Any, Converter]]:
        """For each parameter: the type whose values need no conversion, and what converts the others."""
        changes_text = any(setting.startswith("str_") for setting in self._config or ())
        converters = []
        for name, hint in self._annotations.items():
            convert = self._converter(hint, self.shapes[name])
            if name in self._fields and self._config is not None:
                convert = _with_default(self._fields[name], convert)
            elif hint is Any or (hint is str and self._config is None):
                continue
            converters.append((name, None if hint is str and changes_text else hint, convert))
        return converters

    @functools.cached_property
    def _convert_keyword(self) -> Converter | None:
        """For the arguments in `**kwargs`."""
        hint = Any if self._keywords is None else self._hint(self._keywords)
        if hint in (Any, object) or typing.get_origin(hint) is typing.Unpack:
            return None
        return self._converter(hint, Shape(schema_of(hint), view="annotations"))

    def _rename(self, args: dict[str, Any]) -> None:
        fields = [(names, self.shapes[name]) for name, names in self.names.items()]
        if (named := self.naming.of_fields(args, fields, ())) is not args:
            args.clear()
            args.update(named)

    def _follow_alias_paths(self, args: dict[str, Any]) -> None:
        """A value moves to its parameter. It also stays, converted, if the policy may look where it stood."""
        # `validate_call` takes an alias before a default. Of another function, that is not known.
        follows = self._config is not None and self._config.get("validate_by_alias", True)
        defaults = {p.name: p.default for p in self._parameters if follows}
        given = {
            name: value for name, value in args.items() if name not in defaults or value is not defaults[name]
        }
        for name, paths in self.alias_paths.items():
            found = [(path, value) for path in paths for value in found_at(given, path)]
            for path, value in found:
                is_read = self.naming.patterns or any(
                    read[:1] in ((), (path[0],)) for read in self.naming.paths
                )
                left = self.shapes[name].convert(value) if is_read else _MOVED
                args.update(replaced_at(args, path, left))
                args[name] = value if len(found) == 1 and given.keys().isdisjoint(self.names[name]) else TWICE

    def convert(self, args: dict[str, Any], rename: bool = True) -> dict[str, Any]:
        if self.alias_paths:
            self._follow_alias_paths(args)
        for name, final, convert in self._converters:
            if name in args and type(args[name]) is not final:
                args[name] = convert(args[name])
        if self._convert_keyword is not None:
            for name in args.keys() - self._annotations.keys():
                args[name] = self._convert_keyword(args[name])
        if self.has_aliases and rename:
            self._rename(args)
        return args

    def by_alias(self, args: dict[str, Any]) -> dict[str, Any]:
        """The arguments converted, and named as an adapter names them."""
        converted = self.values_by_alias(self.convert(dict(args), rename=False))
        aliases = {name: names[1] for name, names in self.names.items() if names[1:]}
        return {aliases.get(name, name): value for name, value in converted.items()}

    def values_by_alias(self, converted: Mapping[str, Any]) -> dict[str, Any]:
        """A model knows its aliases. Those of a TypedDict are known from the annotation alone."""
        from veritool.guard.aliases import by_alias

        fields = [([name], shape) for name, shape in self.shapes.items()] if self.has_aliases else []
        named = SchemaNaming().of_fields(converted, fields, ())
        return {name: by_alias(value) for name, value in named.items()}


def refused_arguments(function: Any, error: BaseException) -> bool:
    """The function is under `validate_call`, which raised this error in place of starting it."""
    raw = getattr(function, "raw_function", None)
    # A decorator around it copies that attribute, and may have acted first.
    if raw is None or getattr(function, "__wrapped__", None) is not raw:
        return False
    import traceback

    from pydantic import ValidationError

    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own_code = getattr(raw, "__code__", None)
    if not isinstance(error, ValidationError) or own_code is None:
        return False
    if any(frame.f_code is own_code for frame in frames):
        return False
    validator = frames[-1].f_locals.get("self")
    # One that validates the result too raises from the same place after the function has run.
    return getattr(validator, "function", None) is raw and not getattr(validator, "validate_return", True)


def _layers(function: Any) -> Iterator[Any]:
    while function is not None:
        yield function
        function = getattr(function, "__wrapped__", None)


def _is_field(default: object) -> bool:
    return type(default).__module__ == "pydantic.fields"


def _validation_config(function: Any) -> Mapping[str, Any] | None:
    """None unless the function is under `validate_call`, which keeps its `config` only in a closure."""
    validated = [layer for layer in _layers(function) if hasattr(layer, "raw_function")]
    for cell in getattr(validated[-1], "__closure__", None) or () if validated else ():
        validator = getattr(cell.cell_contents, "__self__", None)
        if config := getattr(getattr(validator, "config_wrapper", None), "config_dict", None):
            return dict(config)
    return {} if validated else None


def _validating(hint: Any, config: Any, otherwise: Converter) -> Converter:
    """otherwise: for a value that is refused, which may hold a secret all the same"""
    from pydantic import TypeAdapter

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that an alias has no effect here
            # A model may not be given a config directly.
            validate = TypeAdapter(tuple[hint], config=config).validate_python
    except Exception:
        return otherwise

    def convert(value: Any) -> Any:
        # An iterator is left alone, since reading it would use it up.
        for candidate in () if isinstance(value, Iterator) else (value, parsed(value)):
            with contextlib.suppress(Exception):
                return validate((candidate,))[0]
        return otherwise(value)

    return convert


def _with_default(field: Any, convert: Converter) -> Converter:
    """For a parameter whose default is a `Field`, which stands in for the argument that was left out."""

    def convert_or_fill(value: Any) -> Any:
        if value is not field:
            return convert(value)
        if field.is_required():
            return None
        with contextlib.suppress(Exception):
            default = field.get_default(call_default_factory=True)
            # A factory may give the tool another value, as one of times or ids does.
            if default == field.get_default(call_default_factory=True):
                return convert(default)
        return Omitted("a default that is made for each call")

    return convert_or_fill
