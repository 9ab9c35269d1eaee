"""The four plain invariants in Rego. Each rule opens with an equality on the action, which OPA indexes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

# The client keeps the state, and sends only the part that this call's action needs.
SUMMARY = """\
package summary

default allow := false

allow if input.action == "BUILD"
allow if input.action == "TEST"
allow if input.action == "APPROVE"

allow if {
	input.action == "DEPLOY"
	input.built
	input.tested
	input.approvers > input.own_approvals
}

allow if {
	input.action == "WRITE"
	input.holder == input.agent
}

allow if {
	input.action == "SPEND"
	input.value >= input.highest
}
"""


def history_policy(package: str, rules: Iterable[Mapping[str, Any]]) -> str:
    """Rules that scan `input.history`. They stop at the first call that settles them."""
    clauses = [clause for index, rule in enumerate(rules) for clause in _clauses(index, rule)]
    return "\n".join([f"package {package}", "default deny := false", "allow := deny == false", *clauses, ""])


def _clause(head: str, *body: str) -> str:
    return f"{head} if {{\n" + "".join(f"\t{line}\n" for line in body) + "}"


def _earlier(action: str) -> tuple[str, str]:
    return "some earlier in input.history", f"earlier.action == {json.dumps(action)}"


def _clauses(index: int, rule: Mapping[str, Any]) -> Iterator[str]:
    kind, action = next(iter(rule.items()))
    guarded, other = f"input.action == {json.dumps(action)}", "earlier.agent != input.agent"
    if kind == "ordering":
        for number, required in enumerate(rule["requires"]):
            yield _clause(f"done_{index}_{number}", *_earlier(required))
            yield _clause("deny", guarded, f"not done_{index}_{number}")
    elif kind == "approval":
        yield _clause(f"approved_{index}", *_earlier(rule["by"]), other)
        yield _clause("deny", guarded, f"not approved_{index}")
    elif kind == "exclusive":
        yield _clause("deny", guarded, *_earlier(action), "earlier.resource == input.resource", other)
    else:
        yield _clause(
            "deny", guarded, *_earlier(action), "earlier.agent == input.agent", "earlier.value > input.value"
        )
