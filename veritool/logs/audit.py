"""Replay a log against a policy. Every call did happen, so one that breaks a rule enters the history."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from veritool.actions.calls import Call
from veritool.actions.core import USER
from veritool.actions.decision import Decision, Violation
from veritool.actions.engine import Engine, EngineName, new_call
from veritool.actions.policy import Policy
from veritool.logs.events import Event, Finish, Message, Release, Start
from veritool.store.tables import Scopes


class Finding(NamedTuple):
    file: str
    line: int
    decision: Decision
    violation: Violation

    def as_dict(self) -> dict[str, Any]:
        call = self.decision.witness
        del call["violations"]
        return {
            "file": self.file,
            "line": self.line,
            **call,
            "id": self.decision.call.id,
            **self.violation.as_dict(),
        }


class Auditor:
    """One history for all the files that it is given. Each session has a clock that never runs backwards."""

    def __init__(self, policy: Policy, engine: EngineName = "fast") -> None:
        self.engine = Engine(policy, engine)
        self.calls = 0
        self.untimed_calls = 0
        self._position = 0
        self._scopes = Scopes(self.engine.slots)
        self._clocks: dict[str, int] = {}

    def audit(self, file: str, events: Iterable[Event]) -> Iterator[Finding]:
        engine, scopes, clocks = self.engine, self._scopes, self._clocks
        running: dict[Hashable, Call] = {}
        for event in events:
            session = event.session
            now = clocks.get(session)
            if event.time is not None and (now is None or event.time > now):
                now = clocks[session] = event.time
            if isinstance(event, Start):
                self.calls += 1
                self.untimed_calls += now is None
                call = running[event.handle] = new_call(event.tool, event.args, event.agent, session)
                call.id = event.id
                if violations := self._start(call, now or 0):
                    decision = Decision(call, violations)
                    yield from (Finding(file, event.line, decision, violation) for violation in violations)
            elif isinstance(event, Finish):
                self._finish(running.pop(event.handle), event.outcome, event.result, now or 0, event.final)
            elif isinstance(event, Message):
                call = Call(USER, {}, USER, session)
                self._start(call, now or 0)
                self._finish(call, "ok", event.text, now or 0)
            elif isinstance(event, Release):
                engine.release(scopes[session], event.agent, event.resource)
            else:
                engine.end_session(scopes.end(session), session)
                clocks.pop(session, None)
        for call in running.values():
            self._finish(call, "unknown", None, clocks.get(call.session, call.start_time))

    def _start(self, call: Call, now: int) -> Any:
        self.engine.prepare(call)
        call.scope, call.start_time = self._scopes[call.session], now
        violations = self.engine.judge(call.scope, call)
        call.start = self._position = self._position + 1
        self.engine.start(call.scope, call)
        return violations

    def _finish(self, call: Call, outcome: Any, result: Any, now: int, final: bool = False) -> None:
        self.engine.conclude(call, outcome, result)
        if final and call.outcome != outcome:
            call.outcome = outcome
            self.engine.read_result(call)
        call.finish_time = now
        call.finish = self._position = self._position + 1
        self.engine.finish(call.scope, call)
