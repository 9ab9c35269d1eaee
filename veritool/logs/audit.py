"""Replay a log against a policy. Every call did happen, so one that breaks a rule enters the history."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from veritool.actions.calls import Call
from veritool.actions.cases import case_of
from veritool.actions.core import USER, Outcome
from veritool.actions.decision import Decision, Violation
from veritool.actions.engine import Engine, EngineName, new_call
from veritool.actions.policy import Policy
from veritool.logs.events import Event, Finish, Message, Release, Start
from veritool.store.express import Express, Target
from veritool.store.memory import MemoryStore

# Told of each call and message as it starts, with its line and what it breaks.
Watcher = Callable[[int, Call, Iterable[Violation]], None]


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


class _NoLock(contextlib.nullcontext[None]):
    """An audit has one thread, and a real lock would take a tenth of its time."""

    acquire = release = int


class Auditor:
    """One history for all the files that it is given. Each session has a clock that never runs backwards."""

    def __init__(self, policy: Policy, engine: EngineName = "fast", watcher: Watcher | None = None) -> None:
        self.engine = Engine(policy, engine)
        self.calls = 0
        self.untimed_calls = 0
        self._watcher = watcher
        self._store = MemoryStore(log_limit=0)
        self._store.clock = int  # always 0, so the time is what `audit` sets
        self._store.lock = _NoLock()  # type: ignore[assignment]
        self._store.install(self.engine)
        self._clocks: dict[str, int] = {}
        self._running: dict[Hashable, Call] = {}
        self._denials: list[Decision] = []
        self._event: Start
        self._lanes = {} if watcher else {tool: self._lane(tool) for tool in policy.tools}

    def _lane(self, tool: str) -> Express:
        """A call that a line gives whole is like a wrapped function, which returns the logged result."""
        lane = Express(self._store, tool, lambda: (self._event.agent, self._event.session), ())
        lane.open(
            Target(_logged, "p0, p1", "p1", "p0", {}, "False", lambda _: self._start(self._event), _hand_back)
        )
        return lane

    def audit(self, file: str, events: Iterable[Event]) -> Iterator[Finding]:
        store, clocks, lanes, denials = self._store, self._clocks, self._lanes, self._denials
        for event in events:
            session, time = event.session, event.time
            now = clocks.get(session)
            if time is not None and (now is None or time > now):
                now = clocks[session] = time
            store.now = now or 0
            if type(event) is not Start:
                self._other(event)
                continue
            self.calls += 1
            if now is None:
                self.untimed_calls += 1
            if event.outcome == "ok" and event.tool in lanes:
                self._event = event
                lanes[event.tool].run(event.args, event.result)
            else:
                self._start(event)
            if denials:
                decision = denials.pop()
                yield from (
                    Finding(file, event.line, decision, violation) for violation in decision.violations
                )
        while self._running:
            _, call = self._running.popitem()
            store.now = clocks.get(call.session, call.start_time)
            self._finish(call, "unknown", None)

    def _start(self, event: Start) -> None:
        tool = case_of(self.engine.policy, event.tool, event.args, event.agent)
        call = new_call(tool, event.args, event.agent, event.session)
        call.id = event.id
        if violations := self._store.begin(call, True):
            self._denials.append(Decision(call, violations))
        if self._watcher:
            self._watcher(event.line, call, violations)
        if event.outcome == "running":
            self._running[event.handle] = call
        else:
            self._finish(call, event.outcome, event.result)

    def _other(self, event: Event) -> None:
        if isinstance(event, Finish):
            self._finish(self._running.pop(event.handle), event.outcome, event.result, event.final)
        elif isinstance(event, Message):
            self._store.begin(call := Call(USER, {}, USER, event.session), True)
            self._finish(call, "ok", event.text)
            if self._watcher:
                self._watcher(event.line, call, ())
        elif isinstance(event, Release):
            self._store.release(event.agent, event.session, event.resource)
        else:
            self._store.end_session(event.session)
            self._clocks.pop(event.session, None)

    def _finish(self, call: Call, outcome: Outcome, result: Any, final: bool = False) -> None:
        self.engine.conclude(call, outcome, result)
        if final and call.outcome != outcome:
            call.outcome = outcome
            self.engine.read_result(call)
        self._store.record_finish(call)


def _logged(result: Any) -> Any:
    return result


def _hand_back(call: Call, finish: Any, result: Any, error: BaseException | None) -> None:
    if error is not None:
        raise error
    finish(call, "ok", result)
