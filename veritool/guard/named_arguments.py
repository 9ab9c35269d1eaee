"""Refuse a policy that names an argument which its tool lacks, since such a rule guards nothing.

One rule may cover several tools, of which only some have an argument. So a name is a slip only if none of
those tools can have it, or if a tool has a name so like it that the rule was surely meant to read that.
Most rules deny a call that lacks what they read. `provenance` admits it, so each of its tools needs a value.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from veritool.actions.language.expressions import Expression
from veritool.actions.language.patterns import read_pattern
from veritool.actions.policy.policy import Policy
from veritool.actions.policy.redaction import Path, arguments_read
from veritool.actions.policy.rules import ConfidentialInvariant, Invariant, ProvenanceInvariant
from veritool.actions.policy.tools import UNDECLARED, Tool, base_of
from veritool.actions.policy.translate import translate
from veritool.errors import PolicyError, unknown_name
from veritool.guard.annotations import ATTRIBUTES
from veritool.guard.formats import FORMATS
from veritool.guard.naming import Naming
from veritool.guard.schemas import Option, Shape, is_closed, properties_of, spellings
from veritool.guard.signatures import FunctionSignature, Signature

_LIKENESS = 0.8


class Reader(NamedTuple):
    """A part of a policy, with the paths that it reads from the arguments of each of its tools.

    optional: it holds for whichever tools have such an argument, as the top-level `redact` does
    """

    place: str
    tools: Sequence[str]
    paths: Sequence[Path]
    optional: bool = False
    expressions: Sequence[Expression] = ()


class Gap(NamedTuple):
    """Where a path leaves what a tool takes. It is `certain` if the tool can take no other name there."""

    name: str
    known: Sequence[str]
    certain: bool


def check_named_arguments(
    policy: Policy,
    signatures: Mapping[str, Signature],
    tools: Collection[str],
    rules: Sequence[Invariant] | None,
    *,
    complete: bool,
) -> None:
    """Raises PolicyError for a slip in one of `tools`, in these `rules` or else in the whole policy.

    complete: no more signatures are to be waited for
    """
    readers: list[Reader] = []
    if rules is None:
        rules = policy.rules_about(declared := policy.tools_named(tools))
        readers += _tool_readers(declared)
        readers += _redact_readers(policy, policy.tools.values()) if complete else ()
    for reader in (*readers, *_rule_readers(policy, rules)):
        checked = {tool: signatures[tool] for tool in reader.tools if tool in tools and tool in signatures}
        for tool, signature in checked.items():
            if isinstance(signature, FunctionSignature) and signature.has_aliases:
                follow_naming(policy, tool, signature)
        _check_paths(policy, reader, checked, signatures)
    for rule in rules:
        if isinstance(rule, ProvenanceInvariant | ConfidentialInvariant):
            _check_values(policy, rule, signatures, tools)


def _check_paths(
    policy: Policy, reader: Reader, checked: Mapping[str, Signature], signatures: Mapping[str, Signature]
) -> None:
    read = {name for path in reader.paths for name in path}
    for path in reader.paths:
        gaps = {tool: gap for tool, signature in checked.items() if (gap := _gap(signature, path))}
        if not gaps:
            continue
        if reader.optional and not all(
            _gap(signatures[tool], path) for tool in reader.tools if tool in signatures
        ):
            continue
        hopeless = not (reader.optional and policy.unknown_tools == "allow") and all(
            tool in signatures and _surely_lacks(signatures[tool], path) for tool in reader.tools
        )
        for tool, gap in gaps.items():
            if hopeless or _has_twin(gap.name, set(gap.known) - read):
                raise _slip(reader.place, path, tool, gap)


def _surely_lacks(signature: Signature, path: Path) -> bool:
    return (gap := _gap(signature, path)) is not None and gap.certain


def _check_values(
    policy: Policy,
    rule: ProvenanceInvariant | ConfidentialInvariant,
    signatures: Mapping[str, Signature],
    tools: Collection[str],
) -> None:
    if _applications(rule.expressions, "has"):
        return
    for tool in policy.tools_of(rule.guards):
        if (name := base_of(tool.name)) in tools and (signature := signatures.get(name)) is not None:
            paths = [path for value in rule.values for path in arguments_read(value, tool)]
            gaps = [gap for path in paths if path and (gap := _gap(signature, path)) and gap.certain]
            if paths and len(gaps) == len(paths):
                hint = " Add one of its arguments to `values`, or leave it out with `when: has(...)`."
                raise _slip(f"the rule {rule.name!r}", paths[0], name, gaps[0], hint)


def _slip(place: str, path: Path, tool: str, gap: Gap, hint: str = "") -> PolicyError:
    cause = unknown_name("argument", gap.name, gap.known) if gap.known else f"nothing there has {gap.name!r}."
    return PolicyError(f"{place} names args.{'.'.join(path)}, but {tool} lacks it: {cause}{hint}")


def paths_read(policy: Policy, tool: str) -> list[Path]:
    """All that the policy reads or redacts of the tool's arguments. The empty path is the whole."""
    return _paths_of(_readers_of(policy, tool))


def follow_naming(policy: Policy, tool: str, signature: FunctionSignature) -> None:
    """Have the signature give each field that has aliases under the name which this policy uses."""
    if signature.named_for is not policy:
        signature.naming, signature.named_for = naming_of(policy, tool), policy


def naming_of(policy: Policy, tool: str) -> Naming:
    readers = _readers_of(policy, tool)
    searches = _applications([one for reader in readers for one in reader.expressions], "fields")
    return Naming(_paths_of(readers), [read_pattern(ast.literal_eval(one.args[1])) for one in searches])


def _readers_of(policy: Policy, tool: str) -> list[Reader]:
    own = policy.tools_named([tool])
    readers = (
        *_tool_readers(own),
        *_redact_readers(policy, own),
        *_rule_readers(policy, policy.rules_about(own)),
    )
    return [reader for reader in readers if tool in reader.tools]


def _paths_of(readers: Sequence[Reader]) -> list[Path]:
    expressions = (expression for reader in readers for expression in reader.expressions)
    read = [path for expression in expressions for path in arguments_read(expression, UNDECLARED)]
    return [*read, *(path for reader in readers for path in reader.paths)]


def _applications(expressions: Iterable[Expression], function: str) -> list[ast.Call]:
    nodes = (node for expression in expressions if expression.node for node in ast.walk(expression.node))
    return [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == function]


def _has_twin(name: str, known: Iterable[str]) -> bool:
    from difflib import get_close_matches

    return bool(get_close_matches(name.casefold(), [other.casefold() for other in known], 1, _LIKENESS))


def _gap(signature: Signature, path: Path) -> Gap | None:
    """None if the tool has the path, or may have it."""
    if ".".join(path) in signature.shapes:
        return None  # a dot may be part of a name
    for own, places in signature.alias_paths.items() if isinstance(signature, FunctionSignature) else ():
        # The parameter may also be given by position, and a rule would not find it there.
        if path[0] != own and any(path[: len(place)] == tuple(place) for place in places):
            return Gap(".".join(path), [own], True)
    is_function = isinstance(signature, FunctionSignature)
    naming = signature.naming if isinstance(signature, FunctionSignature) else Naming()
    names = signature.names if isinstance(signature, FunctionSignature) else {}
    fields = [(names.get(name, [name]), shape) for name, shape in signature.shapes.items()]
    closed, attributes = not signature.is_open, set[str]()
    for depth, name in enumerate(path):
        # A field has one name in a policy: under a second, rules would not find it.
        named = [(naming.name_for(path[:depth], field) or field[0], shape) for field, shape in fields]
        if not (shapes := [shape for own, shape in named if own == name]):
            is_alias = any(name in field for field, _ in fields)
            if not is_alias and (name in attributes or (depth and not fields and not closed)):
                return None
            return Gap(name, [own for own, _ in named], closed or is_alias)
        options = [found for shape in shapes for found in entered(shape)]
        fields = [
            (spellings(key, about) if is_function else [key], shape.child(about))
            for shape, option in options
            for key, about in properties_of(option.schema).items()
        ]
        closed = all(has_no_other_names(option) for _, option in options)
        attributes = {one for _, option in options for one in option.schema.get(ATTRIBUTES, ())}
    return None


def has_no_other_names(option: Option) -> bool:
    if option.kind in ("object", None, "array"):
        return is_closed(option.schema)
    # A date, a path or an enum may come as an object, which has attributes.
    return "enum" not in option.schema and str(option.schema.get("format")) not in FORMATS


def entered(shape: Shape, depth: int = 0) -> Iterator[tuple[Shape, Option]]:
    """What a path may step into here. A path through a list maps over it."""
    for option in shape.options:
        if option.kind == "array" and depth < 4:
            yield from entered(shape.child(option.schema.get("items")), depth + 1)
        else:
            yield shape, option


def _reader(place: str, tools: Sequence[Tool], expressions: Iterable[Expression]) -> Reader:
    # An undeclared tool has no resource to follow: a resource is checked once, with its tool.
    read = list(expressions)
    paths = [path for expression in read for path in arguments_read(expression, UNDECLARED) if path]
    return Reader(place, _bases(tools), paths, expressions=read)


def _bases(tools: Iterable[Tool]) -> list[str]:
    return list(dict.fromkeys(base_of(tool.name) for tool in tools))


def _tool_readers(tools: Iterable[Tool]) -> Iterator[Reader]:
    for tool in tools:
        own = [tool.resource, tool.succeeded, *(term for fact in tool.adds for term in fact.terms)]
        yield _reader(f"the tool {tool.name!r}", [tool], filter(None, own))
        yield Reader(f"the `redact` of {tool.name!r}", [base_of(tool.name)], _redacted(tool.redact))


def _redact_readers(policy: Policy, tools: Iterable[Tool]) -> Iterator[Reader]:
    if policy.redact:
        yield Reader("`redact`", _bases(tools), _redacted(policy.redact), optional=True)


def _rule_readers(policy: Policy, rules: Iterable[Invariant]) -> Iterator[Reader]:
    for rule in rules:
        place, translation = f"the rule {rule.name!r}", translate(rule)
        yield _reader(place, policy.tools_of(rule.guards), rule.expressions)
        for index, selector in enumerate(translation.core.selectors):
            yield _reader(place, policy.tools_of(selector.role.actions), translation.fields.get(index, ()))
            for role in () if selector.by_resource else selector.roles:
                read = (*rule.same, *([rule.where] if role.filtered and rule.where else []))
                yield _reader(place, policy.tools_of(role.actions), read)


def _redacted(names: Iterable[str]) -> list[Path]:
    arguments = (name for name in names if name != "args" and name.partition(".")[0] != "result")
    return [tuple(name.removeprefix("args.").split(".")) for name in arguments]
