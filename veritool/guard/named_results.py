"""Refuse a policy that would protect a field which its tool never returns, since that protects nothing."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from veritool.actions.policy.policy import Policy
from veritool.actions.policy.redaction import Path, result_paths
from veritool.actions.policy.rules import ConfidentialInvariant, Invariant
from veritool.actions.policy.tools import base_of, names_result
from veritool.errors import PolicyError, is_slip_for, unknown_name
from veritool.guard.annotations import ATTRIBUTES, result_schema
from veritool.guard.named_arguments import Gap, entered, has_no_other_names
from veritool.guard.schemas import Schema, Shape, properties_of, spellings

# The JSON Schema of a tool's result, or the function whose annotation says what it returns.
Returns = Schema | Callable[..., Any]


def check_named_results(
    policy: Policy, results: Mapping[str, Returns], tools: Collection[str], rules: Sequence[Invariant] | None
) -> None:
    """Raises PolicyError for a slip in one of `tools`, in these `rules` or else in the whole policy."""

    @functools.cache
    def schema_of(tool: str) -> Schema:
        return result_schema(given) if callable(given := results.get(tool, {})) else given

    own = policy.tools_named(tools) if rules is None else []
    for rule in policy.rules_about(own) if rules is None else rules:
        for entry in rule.sources if isinstance(rule, ConfidentialInvariant) else ():
            sources = sorted({base_of(tool.name) for tool in policy.tools_of((entry.action,))})
            paths = [path for part in entry.parts for path in result_paths(part)]
            for path in paths if any(tool in tools for tool in sources) else ():
                # The rule looks for a path's last name at any depth.
                gaps = {
                    tool: None if _has_field(schema_of(tool), path[-1]) else _gap(schema_of(tool), path)
                    for tool in sources
                }
                hopeless = all(gap and gap.certain for gap in gaps.values())
                for tool, gap in gaps.items():
                    if tool in tools and gap and (hopeless or _is_misspelt(gap, paths)):
                        raise _slip(f"the rule {rule.name!r}", path, tool, gap)
    for declared in own:
        paths = [tuple(name.split(".")[1:]) for name in declared.redact if names_result(name)]
        tool = base_of(declared.name)
        for path in filter(None, paths):
            if (gap := _gap(schema_of(tool), path)) and (gap.certain or _is_misspelt(gap, paths)):
                raise _slip(f"the `redact` of {declared.name!r}", path, tool, gap)


def _slip(place: str, path: Path, tool: str, gap: Gap) -> PolicyError:
    cause = unknown_name("field", gap.name, gap.known) if gap.known else f"nothing there has {gap.name!r}."
    return PolicyError(f"{place} names result.{'.'.join(path)}, but {tool} does not return it: {cause}")


def _is_misspelt(gap: Gap, paths: Sequence[Path]) -> bool:
    return any(is_slip_for(gap.name, name) for name in set(gap.known).difference(*paths))


def _gap(schema: Schema, path: Path) -> Gap | None:
    """None if the result has the path, or may have it."""
    shapes = [Shape(schema)]
    if properties_of(schema).keys() == {"result"}:  # as MCP servers wrap what is not an object
        shapes.append(shapes[0].child(schema["properties"]["result"]))
    for depth, name in enumerate(path):
        options = [found for shape in shapes for found in entered(shape)]
        fields = [(shape, *field) for shape, one in options for field in properties_of(one.schema).items()]
        known = [key for _, key, _ in fields]
        if not (shapes := [shape.child(about) for shape, key, about in fields if key == name]):
            attributes = (name for _, one in options for name in one.schema.get(ATTRIBUTES, ()))
            if name in attributes or ".".join(path[depth:]) in known:
                return None
            # Text may be JSON, or have the field written out, and a tool with no result has no secret.
            kinds = {one.kind for _, one in options}
            is_closed = all(has_no_other_names(one) for _, one in options)
            return Gap(name, known, is_closed and "string" not in kinds and kinds != {"null"})
    return None


def _has_field(schema: Schema, name: str) -> bool:
    from veritool.actions.matching.secrets import squeezed

    return squeezed(name) in map(squeezed, _field_names(schema))


def _field_names(schema: Any) -> Iterator[str]:
    if isinstance(schema, Mapping):
        yield from (one for name, about in properties_of(schema).items() for one in spellings(name, about))
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _field_names(part)
