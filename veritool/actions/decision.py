"""The verdict on a call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from veritool.actions.calls import Call, CallRecord
from veritool.actions.values import jsonable
from veritool.errors import VeritoolError


class Violation(NamedTuple):
    """A broken rule, with its counterexample: the earlier `calls` that matter and the `values`.

    kind:  the rule's kind, or `unknown_tool`, or `error` where the guard could not decide
    index: the rule's place in its policy, since rules may share a name
    """

    rule: str
    kind: str
    reason: str
    calls: tuple[CallRecord, ...] = ()
    values: Mapping[str, Any] = MappingProxyType({})
    message: str | None = None
    index: int | None = None  # type: ignore[assignment]

    def __str__(self) -> str:
        return f"{self.rule}: {self.reason}" + (f" ({self.message})" if self.message else "")

    def as_dict(self) -> dict[str, Any]:
        """Safe to show to the agent: it leaves out the results of earlier calls."""
        calls = [{**call.as_dict(), "args": jsonable(call.args)} for call in self.calls]
        for call in calls:
            del call["result"]
        record = {"rule": self.rule, "kind": self.kind, "reason": self.reason, "message": self.message}
        return {**record, "calls": calls, "values": jsonable(self.values)}


def failure(what: str, error: BaseException) -> Violation:
    """The denial for a call that could not be checked."""
    return Violation(
        "error", "error", f"{what} failed, so the call is denied: {type(error).__name__}: {error}"
    )


class Decision:
    """True if the call is allowed. `violations` lists every rule that it breaks.

    earlier: if this same call has been sent before under its id, that call as it stands
    """

    __slots__ = ("call", "earlier", "violations")

    def __init__(
        self, call: Call, violations: Sequence[Violation], earlier: CallRecord | None = None
    ) -> None:
        self.call = call
        self.earlier = earlier
        self.violations = tuple(violations)

    @property
    def allowed(self) -> bool:
        return not self.violations

    @property
    def started(self) -> bool:
        """The call is in the history: it was allowed or only observed, and this was no dry run."""
        return self.call.start != 0

    @property
    def repeated(self) -> bool:
        return self.earlier is not None

    @property
    def tool(self) -> str:
        return self.call.tool

    @property
    def args(self) -> Mapping[str, Any]:
        return self.call.args

    @property
    def agent(self) -> str:
        return self.call.agent

    @property
    def session(self) -> str:
        return self.call.session

    @property
    def reason(self) -> str:
        return "; ".join(map(str, self.violations))

    @property
    def witness(self) -> dict[str, Any]:
        """The counterexample, as plain JSON data."""
        call = {"tool": self.tool, "args": jsonable(self.args), "agent": self.agent, "session": self.session}
        return {**call, "violations": [violation.as_dict() for violation in self.violations]}

    def as_dict(self) -> dict[str, Any]:
        return {"allowed": self.allowed, "reason": self.reason, **self.witness}

    def __bool__(self) -> bool:
        return self.allowed

    def __str__(self) -> str:
        return f"{self.tool} is allowed" if self.allowed else f"{self.tool} is blocked by {self.reason}"

    def __repr__(self) -> str:
        return f"<Decision: {self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the verdict crosses to another process; the engine's closures cannot.
        violations = [violation._replace(values=dict(violation.values)) for violation in self.violations]
        return _restore, (self.tool, self.args, self.agent, self.session, violations)


def _restore(
    tool: str, args: Mapping[str, Any], agent: str, session: str, violations: list[Violation]
) -> Decision:
    return Decision(Call(tool, args, agent, session), violations)


class Blocked(VeritoolError):
    """A guarded call was denied, and did not run."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision
