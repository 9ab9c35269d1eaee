"""One tool that does many things, as a shell does, seen as several: `Bash(test)` is a case of `Bash`.

A call is sorted into its case where it enters. From there on the case is an ordinary tool of the policy.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from veritool.actions.calls import DEFAULT_SESSION, Call
from veritool.actions.expressions import Expression
from veritool.actions.rules import RequireInvariant
from veritool.errors import PolicyError

if TYPE_CHECKING:
    from veritool.actions.policy import Policy

# For each tool, its cases in the order of declaration. A malformed one has no definition.
Cases = Mapping[str, Mapping[str, Expression | None]]

# With a space before the bracket, as in "Check (manual)", it is just a name.
_CASE = re.compile(r"([^\s(]+)\(.+\)")
_NAMING_OPTIONS = ("guards", "stale_after", "after")


def base_of(tool: str) -> str:
    case = _CASE.fullmatch(tool)
    return case[1] if case else tool


def cases_in(policy: Policy) -> Cases:
    """A case is defined by the first `require` rule on it alone."""
    names = [name for name in policy.tools if base_of(name) != name]
    requirements = [rule for rule in policy.rules if isinstance(rule, RequireInvariant)] if names else []
    defining = {name: next((r for r in requirements if r.guards == (name,)), None) for name in names}
    bases = {*policy.tools, *(base_of(name) for name in names if defining[name])}
    cases: dict[str, dict[str, Expression | None]] = {}
    for name, rule in defining.items():
        # Where undeclared tools run, a case that lacks its rule would silently guard nothing.
        if base_of(name) in bases or policy.unknown_tools == "allow":
            fit = rule and rule.when is None and rule.that.roots <= {"args", "agent"}
            cases.setdefault(base_of(name), {})[name] = rule.that if rule and fit else None
    return cases


def check_case(policy: Policy, name: str) -> None:
    """Refuse a case that has no definition, or through which a call would slip past its tool's rules."""
    base, case = base_of(name), policy.tools[name]
    if name not in policy.cases.get(base, {}):
        return
    if policy.cases[base][name] is None:
        raise _undefined(name)
    for rule in () if base in case.actions else policy.rules:
        if any(base in (named := getattr(rule, key, ())) and not case.does(named) for key in _NAMING_OPTIONS):
            raise PolicyError(
                f"the rule {rule.name!r} names {base}, and would miss its case {name!r}; add {base} to the "
                f"case's actions, or name an action that only plain {base} has"
            )
    if base in policy.tools and policy.tools[base].redact and not case.redact:
        raise PolicyError(f"{base} redacts arguments, so its case {name!r} needs a `redact` too")


def _undefined(name: str) -> PolicyError:
    return PolicyError(
        f"the case {name!r} needs a rule {{require: {name}, that: ...}} that says which calls it has, "
        "from `args` and `agent` alone and with no `when`"
    )


def case_of(policy: Policy, tool: str, args: Mapping[str, Any], agent: str) -> str:
    """The first case whose definition is not false, or else the tool itself.

    So a call that cannot be sorted goes to the case in doubt, whose own rule then denies it and says why.
    """
    if tool not in policy.cases:
        return tool
    for name, definition in policy.cases[tool].items():
        if definition is None:
            raise _undefined(name)
        try:
            if definition.evaluate(Call(tool, args, agent, DEFAULT_SESSION)) is not False:
                return name
        except Exception:
            return name
    return tool
