"""Plays steps through the fast engine, on an empty history or on a copy-on-read view of a live state.

A sandbox never changes the store that it reads, and may read it only while the snapshot is open.

A step is a mapping, as in a scenario file. Here it may also be `{wait: SECONDS}`, and `finish` may give the
position of a call that the store has running.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from veritool.actions.engine.engine import Engine
from veritool.actions.engine.monitor import Monitor, Slot
from veritool.actions.engine.prepared import PreparedCall, new_call
from veritool.actions.engine.summary import Cell, Entry
from veritool.actions.engine.violations import Violation
from veritool.actions.language.calls import (
    DEFAULT_AGENT,
    DEFAULT_SESSION,
    NO_CONTEXT,
    USER,
    Call,
    Outcome,
    Scope,
    holder_of,
    this_process,
)
from veritool.actions.language.values import Key, to_nanoseconds
from veritool.actions.policy.cases import case_of
from veritool.store.base import Snapshot
from veritool.store.memory.tables import Scopes

TraceStep = Mapping[str, Any]


class DeniedStep(NamedTuple):
    position: int
    violations: Sequence[Violation]


class _CopiedCells:
    """Copies a cell when it is first read."""

    def __init__(self, live: Any) -> None:
        self._live = live
        self.seal = getattr(live, "seal", None)
        self._made: dict[Key, Cell] = {}
        # By the live cell, since a durable store lists its cells under digests of their keys.
        self._copies: dict[Cell, Cell] = {}
        self._folded: dict[Cell, Key] = {}
        self._asked: set[Key] = set()
        self._exact = False

    def get(self, key: Key) -> Cell | None:
        self._asked.add(key)
        live = self._live.get(key)
        if live is None:
            return self._made.get(key)
        if live not in self._copies:
            cell = self._copies[live] = _copy(live)
            if cell.queue and cell.queue[0].call.start == 0:
                self._folded[cell] = key
                if self._exact:
                    self.unfold()
        return self._copies[live]

    def create(self, key: Key, now: int) -> Cell:
        cell = self._made[key] = Cell()
        return cell

    def items(self) -> Iterator[tuple[Any, Cell]]:
        yield from self._made.items()
        yield from ((key, cell) for key, _ in self._live.items() if (cell := self.get(key)))

    def values(self) -> list[Cell]:
        return [cell for _, cell in self.items()]

    def set_aside(self) -> list[Call]:
        """Without those that a step has discharged."""
        discharged = {
            call.start
            for key, cut in self._cuts()
            for call in self._live.set_aside(key)
            if call.finish < cut.start
        }
        return [call for call in self._live.set_aside() if call.start not in discharged]

    def _cuts(self) -> Iterator[tuple[Key, Call]]:
        for key in list(self._asked):
            if (cell := self.get(key)) is not None and cell.cut is not None:
                yield key, cell.cut

    def read_so_far(self) -> list[Cell]:
        return [*self._copies.values(), *self._made.values()]

    def unfold(self) -> None:
        """Replaces each folded entry by the calls that it sums up.

        A durable store gives a window's older calls as one entry, whose total is right only at the present
        time.
        """
        self._exact = True
        while self._folded:
            cell, key = self._folded.popitem()
            if not isinstance(cell.queue, deque) or not cell.queue or cell.queue[0].call.start:
                continue
            _, roles, _ = cell.queue.popleft()
            for time, position, amount in self._live.amounts(key):
                call = PreparedCall("", {}, "", "")
                call.outcome, call.start, call.finish = "ok", position, position
                call.start_time = call.finish_time = time
                cell.queue.appendleft(Entry(call, roles, amount))
            cell.queue = deque(sorted(cell.queue, key=lambda entry: entry.call.start))


def _copy(cell: Cell) -> Cell:
    copy = Cell()
    copy.running, copy.kept = dict(cell.running), dict(cell.kept)
    copy.queue = deque(cell.queue) if cell.queue else ()
    copy.total, copy.cut, copy.lost = cell.total, cell.cut, cell.lost
    return copy


class _Additions:
    """A table of sources or of facts, with what the steps add kept apart."""

    def __init__(self, live: Any) -> None:
        self._live = live
        self._added: list[Any] = []
        self.cache: Any = None
        self.seal = getattr(live, "seal", None)

    def add(self, item: Any) -> None:
        self._added.append(item)

    def candidates(self, wanted: Any) -> Iterable[Any]:
        yield from reversed(self._added)
        yield from self._live.candidates(wanted)

    def since(self, count: int) -> Sequence[Any]:
        return [*self._live.since(0), *self._added][count:]


def _overlay(slot: Slot, scope: Scope) -> Any:
    if slot.kind == "secrets":
        from veritool.store.memory.secrets import MemorySecrets

        return MemorySecrets(beneath=scope[slot.name])
    return (_CopiedCells if slot.kind == "cells" else _Additions)(scope[slot.name])


def fast_engine(engine: Engine) -> Engine:
    return engine if engine.name == "fast" else Engine(engine.policy)


def step_of(call: Call) -> dict[str, Any]:
    """The step that makes this call again."""
    return {"tool": call.tool, "args": call.args, "agent": call.agent, "context": call.context}


def nanoseconds(seconds: object) -> int:
    return to_nanoseconds(seconds) or 0


class Sandbox:
    """
    assumes_success: a step with no outcome is `ok`, whatever its result
    context:         that of each step of `agent` that has none of its own
    asked:           for the step last played, the breaches that a person is taken to have consented to
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.scopes: dict[str, Any] = Scopes(engine.slots)
        self.agent, self.session = DEFAULT_AGENT, DEFAULT_SESSION
        self.context = NO_CONTEXT
        self.now = self.position = 0
        self.assumes_success = False
        self.asked: Sequence[Violation] = ()
        self._running: dict[object, PreparedCall] = {}

    @classmethod
    def over(
        cls, snapshot: Snapshot, agent: str, session: str, context: Mapping[str, Any] = NO_CONTEXT
    ) -> Sandbox:
        """Starts from one session's live state, which it never changes."""
        sandbox = cls.__new__(cls)
        sandbox.engine, sandbox.agent, sandbox.session = snapshot.engine, agent, session
        sandbox.context, slots = context, snapshot.engine.slots
        sandbox.scopes = {session: {slot.name: _overlay(slot, snapshot.scope) for slot in slots}}
        sandbox.now, sandbox.position = snapshot.now, snapshot.position
        sandbox.assumes_success, sandbox.asked, sandbox._running = True, (), {}
        return sandbox

    @property
    def scope(self) -> Scope:
        return self.scopes[self.session]  # type: ignore[no-any-return]

    def call(self, step: TraceStep) -> PreparedCall:
        """The step's call, ready to be judged now."""
        agent, session = step.get("agent", self.agent), step.get("session", self.session)
        args = dict(step.get("args") or {})
        call = new_call(case_of(self.engine.policy, step["tool"], args, agent), args, agent, session)
        call.context = step.get("context", self.context if agent == self.agent else NO_CONTEXT)
        self.engine.prepare(call)
        call.start_time, call.scope = self.now, self.scopes[session]
        return call

    def play(self, step: TraceStep, enforcing: Collection[Monitor] | None = None) -> Sequence[Violation]:
        """The violations of the rules in `enforcing`, by default those that deny. With none, it goes on."""
        self.asked = ()
        if "wait" in step:
            self.look_ahead()
        self.now = max(self.now, nanoseconds(step.get("at"))) + nanoseconds(step.get("wait"))
        session = step.get("session", self.session)
        if "tool" in step:
            call = self.call(step)
            violations, monitors = self.engine.judge(call.scope, call), self.engine.monitors
            self.asked = [violation for violation in violations if violation.effect == "ask"]
            if enforcing is None:
                violations = [violation for violation in violations if violation.effect == "deny"]
            else:
                violations = [v for v in violations if v.index is None or monitors[v.index] in enforcing]
            if violations:
                return violations
            self._start(call)
            if step.get("outcome") == "running":
                self._running[step.get("id")] = call
            else:
                self._finish(call, step)
        elif "finish" in step:
            if running := self._running.pop(step["finish"], None) or self._adopt(step["finish"]):
                self._finish(running, step)
        elif "user" in step:
            call = PreparedCall(USER, {}, USER, session)
            self.engine.prepare(call)
            call.start_time, call.scope = self.now, self.scopes[session]
            self._start(call)
            self._finish(call, {"result": step["user"]})
        elif "release" in step:
            self.engine.release(
                self.scopes[session],
                holder_of(step.get("agent", self.agent), session, this_process()),
                step["release"],
            )
        elif "reset" in step:
            self.engine.end_session(self.scopes[step["reset"]], step["reset"])
            del self.scopes[step["reset"]]
        return ()

    def look_ahead(self) -> None:
        """Must be called before asking about a time later than that of the snapshot."""
        for table in self._live_tables():
            table.unfold()

    def _live_tables(self) -> list[_CopiedCells]:
        return [table for table in self.scope.values() if isinstance(table, _CopiedCells)]

    def first_denied(self, steps: Sequence[TraceStep]) -> DeniedStep | None:
        for index, step in enumerate(steps):
            if violations := self.play(step):
                return DeniedStep(index, violations)
        return None

    def _start(self, call: PreparedCall) -> None:
        call.start = self.position = self.position + 1
        self.engine.start(call.scope, call)

    def _finish(self, call: PreparedCall, step: TraceStep) -> None:
        outcome: Outcome = step.get("outcome", "ok")
        if self.assumes_success and "outcome" not in step:
            call.outcome, call.result = outcome, step.get("result")
            self.engine.read_result(call)
        else:
            self.engine.conclude(call, outcome, step.get("result"))
        call.finish = self.position = self.position + 1
        call.finish_time = self.now
        self.engine.finish(call.scope, call)

    def _adopt(self, position: object) -> PreparedCall | None:
        """A copy of the live call that started at this position, if a cell that has been read holds it."""
        for cell in (cell for table in self._live_tables() for cell in table.read_so_far()):
            if isinstance(position, int) and position in cell.running:
                live = cell.running[position].call
                twin = PreparedCall(live.tool, live.args, live.agent, live.session)
                twin.process, twin.context = live.process, live.context
                self.engine.prepare(twin)
                twin.start, twin.start_time, twin.scope = position, live.start_time, self.scope
                if live.session != self.session:
                    shared = {slot.name: self.scope[slot.name] for slot in self.engine.slots if slot.shared}
                    twin.scope = Scopes(self.engine.slots).blank()
                    twin.scope.update(shared)
                return twin
        return None
