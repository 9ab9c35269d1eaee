"""Turns what a store says of a call into a `Decision`, tells the listeners, and takes the call's end back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from veritool.actions.calls import Call, CallRecord
from veritool.actions.core import Outcome
from veritool.actions.decision import Blocked, Decision, Violation, failure
from veritool.actions.redaction import redacted_paths
from veritool.errors import InputError, VeritoolError
from veritool.store import Store


class Gatekeeper:
    def __init__(self, store: Store, *, observing: bool, raises: bool) -> None:
        self.listeners: list[Callable[[Decision], None]] = []
        self._store, self._observing, self._raises = store, observing, raises
        # The calls without an id that `begin` has started. The store knows those that have one.
        self._open: dict[int, Call] = {}

    def check(self, call: Call) -> Decision:
        try:
            return Decision(call, self._store.check(call))
        except Exception as error:
            return Decision(call, [failure("the store", error)])

    def admit(self, call: Call) -> Call | dict[str, Any]:
        """For a wrapped tool: the started call, or else the denial, raised or as what to return."""
        try:
            violations = self._store.begin(call, self._observing)
        except Exception as error:
            violations = (failure("the store", error),)
        if not (violations or self.listeners):
            return call
        decision = self._decided(call, violations)
        if decision.started:
            return call
        if self._raises:
            raise Blocked(decision)
        return {"status": "blocked", "reason": decision.reason, "witness": decision.witness}

    def begin(self, call: Call, lease: int | None) -> Decision:
        try:
            call, violations, earlier = self._store.reserve(call, self._observing, lease)
        except Exception as error:
            violations, earlier = (failure("the store", error),), None
        if call.start and call.id is None:
            self._open[call.start] = call
        return self._decided(call, violations, earlier)

    def claim(self, decision: Decision) -> Call:
        """The decision's call, to be finished. One without an id can be claimed only once."""
        call = decision.call
        if call.start and call.id is not None:
            return call
        if self._open.get(call.start) is not call or self._open.pop(call.start, None) is None:
            raise InputError(f"this call of {call.tool} is not running: it was denied, or has finished")
        return call

    def finish(self, call: Call, outcome: Outcome, result: Any, error: BaseException | None) -> Outcome:
        if error is not None and outcome == "ok":
            outcome = "failed" if call.plan.tool.surely_failed(error) else "unknown"
        self._store.report(call, outcome, result)
        return call.outcome  # type: ignore[return-value]

    def withdraw(self, decision: Decision) -> None:
        """Nobody is waiting for this decision any more, so its tool will not run."""
        if decision.started and not decision.repeated:
            try:
                self.finish(self.claim(decision), "failed", None, None)
            except VeritoolError:
                return  # the store keeps the report until it is back

    def _decided(
        self, call: Call, violations: Sequence[Violation], earlier: CallRecord | None = None
    ) -> Decision:
        decision = Decision(call, violations, earlier)
        if violations and self._observing and call.start:
            # A reason may show an argument, and a log may be a file.
            discreet = redacted_paths(call.plan.policy, call.plan.tool)
            reason = ", ".join(violation.rule for violation in violations) if discreet else decision.reason
            _log().warning("would have blocked %s by %s: %s", call.tool, call.agent, reason)
        for listener in self.listeners:
            try:
                listener(decision)
            except Exception:
                _log().exception("a decision listener failed")
        return decision


def _log() -> Any:
    import logging  # a hook's process is quicker without it

    return logging.getLogger("veritool")
