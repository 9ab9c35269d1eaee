"""The arguments that a policy keeps off the disk, and which of its rules read them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from veritool.actions import options, rules
from veritool.actions.expressions import Expression, latest_actions, path_step
from veritool.actions.options import OptionError

if TYPE_CHECKING:
    from veritool.actions.policy import Policy
    from veritool.actions.tools import Tool
    from veritool.actions.translate import Translation

# The names that lead from a call's arguments to a value. The empty path is all of them.
Path = tuple[str, ...]


def _argument(value: Any) -> str:
    name = options.name(value).removeprefix("args.")
    if not all(name.split(".")) or any(sign in name for sign in "*[]()"):
        raise options.expected("the name of an argument, such as password or card.number", value)
    return name


read_redact = options.many(_argument)


def redacted_paths(policy: Policy, tool: Tool) -> list[Path]:
    """An undeclared tool may be a misspelling of any other, so it gets the names of them all."""
    tools = [tool] if tool.name in policy.tools else policy.tools.values()
    names = dict.fromkeys((*policy.redact, *(name for tool in tools for name in tool.redact)))
    # A dot may also be part of an argument's own name.
    return list(dict.fromkeys(path for name in names for path in (tuple(name.split(".")), (name,))))


def arguments_read(expression: Expression, tool: Tool) -> Iterator[Path]:
    """What the expression reads of a call of the tool. A Python function may read anything."""
    if expression.node is not None:
        yield from _paths(expression.node)
    elif "args" in expression.roots:
        yield ()
    if "resource" in expression.roots and tool.resource is not None:
        yield from arguments_read(tool.resource, tool)


def _paths(node: ast.AST) -> Iterator[Path]:
    root, names = node, []
    while step := path_step(root):
        root = step[0]
        names += [step[1]] if isinstance(step[1], str) else []
    if isinstance(root, ast.Name) and root.id == "args":
        yield tuple(reversed(names))
    elif latest_actions(root) is None:
        for child in ast.iter_child_nodes(root):
            yield from _paths(child)


def first_redacted(expressions: Iterable[Expression], policy: Policy, tool: Tool) -> str | None:
    """A redacted argument that one of the expressions reads, in whole or in part."""
    for secret in redacted_paths(policy, tool):
        for path in (path for expression in expressions for path in arguments_read(expression, tool)):
            if path[: len(secret)] == secret[: len(path)]:
                return ".".join(secret)
    return None


def check_redaction(policy: Policy, rule: rules.Invariant, translation: Translation) -> None:
    """A key is kept as a digest. All else that a rule remembers is kept as it is, so cannot be secret."""
    guarded = [expression for expression in rule.expressions if "latest" in expression.roots]
    if isinstance(rule, rules.QuotaInvariant | rules.MonotonicInvariant):
        guarded.append(rule.value)
    if getattr(rule, "hold", None) == "release":
        guarded.append(Expression.parse("resource"))
    kept = []
    if isinstance(rule, rules.EntailedInvariant):
        guarded += rule.claim.terms
        kept += [(tool, list(fact.terms)) for tool in policy.tools.values() for fact in tool.adds]
    kept += [(tool, guarded) for tool in policy.tools_of(rule.guards)]
    for index, fields in translation.fields.items():
        kept += [(tool, fields) for tool in policy.tools_of(translation.core.selectors[index].role.actions)]
    for tool, expressions in kept:
        written = [expression for expression in expressions if expression.node is not None]
        if secret := first_redacted(written, policy, tool):
            raise OptionError(
                f"this rule has to store the value of {secret!r} of {tool.name}, which is redacted; "
                "a redacted argument can be a key (`same`), or be tested on its own or by `provenance`",
                rule.kind,
            )
