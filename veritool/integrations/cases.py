"""One tool that does many things, as a shell does, seen as several: `Bash(test)` is a case of `Bash`.

A case is an ordinary tool of the policy, so rules, stores and analysis need to know nothing of this.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from veritool.actions.calls import DEFAULT_SESSION, Call
from veritool.actions.expressions import Expression
from veritool.actions.policy import Policy
from veritool.actions.rules import RequireInvariant
from veritool.errors import InputError, PolicyError

_CASE = re.compile(r"(.+?)\(.+\)")


def base_of(tool: str) -> str:
    case = _CASE.fullmatch(tool)
    return case[1] if case else tool


def definitions(policy: Policy) -> dict[str, Expression]:
    """For each case, in the order of declaration: the condition of the first `require` rule on it alone."""
    found = {}
    for name in filter(_CASE.fullmatch, policy.tools):
        rules = (rule for rule in policy.rules if isinstance(rule, RequireInvariant))
        rule = next((rule for rule in rules if rule.guards == (name,)), None)
        if rule is None or rule.when is not None or not rule.that.roots <= {"args", "agent"}:
            raise PolicyError(
                f"the case {name!r} needs a rule {{require: {name}, that: ...}} that says which calls it has, "
                "from `args` alone and with no `when`"
            )
        found[name] = rule.that
    return found


def case_of(policy: Policy, tool: str, args: Mapping[str, Any], agent: str) -> str:
    """The first case whose definition holds, or else the tool itself."""
    for name, definition in definitions(policy).items():
        if base_of(name) == tool:
            holds = definition.evaluate(Call(tool, args, agent, DEFAULT_SESSION))
            if not isinstance(holds, bool):
                raise InputError(f"its arguments do not tell whether this is a call of {name}")
            if holds:
                return name
    return tool
