"""The default store: one process, one lock, and a bounded log."""

from __future__ import annotations

import contextlib
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from veritool.actions.engine.engine import Engine
from veritool.actions.engine.prepared import PreparedCall, give_parts
from veritool.actions.engine.replay import Past, Release, SessionEnd
from veritool.actions.engine.requests import Answer, Request, consent_within
from veritool.actions.engine.violations import Violation, verdict_of
from veritool.actions.language.calls import NANOSECONDS, CallRecord, Outcome, this_process
from veritool.actions.language.capture import SCALARS, capture
from veritool.actions.policy.policy import Policy
from veritool.errors import InputError, PolicyError, StoreError
from veritool.store import repeats
from veritool.store.base import Clock, Snapshot, in_nanoseconds
from veritool.store.clock import advance
from veritool.store.memory.clock import MemoryClock
from veritool.store.memory.log import LoggedText, position_of
from veritool.store.memory.replay import replay
from veritool.store.memory.requests import Requests
from veritool.store.memory.tables import FIRST_SWEEP, MemoryScope, Scopes
from veritool.store.memory.tickets import Ids, Leases
from veritool.store.repeats import Reservation

LOG_LIMIT = 10_000
# Of keys, ids and sessions that rules may still need.
MAX_ENTRIES = 2_000_000
_TEND_EVERY, _EVENTS_BETWEEN_COUNTS = NANOSECONDS, 1024
_SWEEP_WHEN_FULL, _SHARE = 10 * NANOSECONDS, 8
_LEAP, _EVENTS_OF_ONE_CALL, _READINGS_OF_ONE_CALL = 60 * NANOSECONDS, 2, 4
_NO_SCOPE: Mapping[str, Any] = {}
_FULL = (
    f"the memory store holds over {MAX_ENTRIES:,} keys, ids and sessions that rules may still need; "
    "reset the sessions that have ended, give rules a `within`, or use a durable store"
)
_INHERITED = (
    "this process was forked from the one that made the verifier, and a history in memory cannot be shared, "
    "so each child would spend the same budget; give the verifier a store, as in store='state.db', "
    "or make it after the fork"
)


class MemoryStore:
    """
    log_limit: bounds the calls kept for `history` and for rules added later. No verdict needs them.
    tends:     it frees idle sessions, and keeps to its limits. Not for sessions with clocks of their own.
    """

    blocks = False

    def __init__(
        self, *, clock: Clock | None = None, log_limit: int | None = LOG_LIMIT, tends: bool = True
    ) -> None:
        self.engine = Engine(Policy())
        self.now = 0
        self.clock = time.time_ns if clock is None else in_nanoseconds(clock)
        # Reentrant, since the garbage collector may close an abandoned generator at any moment.
        self.lock = threading.RLock()
        self.position = 0
        self.scopes = Scopes(())
        self.log: deque[Past] = deque(maxlen=log_limit)
        self._logged_text, self._trimmed_at = None if log_limit is None else LoggedText(self.log), 0
        self._ids, self._leases, self._requests = Ids(), Leases(), Requests()
        self._time = MemoryClock(self.scopes, self.log, self._leases)
        # The running calls that are in no cell, and may add to their session's state when they finish.
        self._adding: set[PreparedCall] = set()
        # Until this time and this position, a reading of the clock is all that `tick` has to do.
        self._quiet_until = self._quiet_through = 0
        self._tends, self._swept_at, self._sweep_size = tends, 0, FIRST_SWEEP
        self._confirmed, self._unconfirmed, self._readings = 0, (0, 0), 0
        # Why calls that would change the state are denied: the store is full, or is a forked child's copy.
        self._closed: str | None = None
        _STORES.add(self)

    def tick(self) -> int:
        """Needs the lock. Moves the time on, ends the calls whose leases have run out, and gives the time."""
        return self._advance(self.clock())

    def _advance(self, reading: int) -> int:
        last, self._quiet_until = self.now, 0
        if reading >= last and not self._time.shift:
            self.now = reading
        elif (now := advance(last, self._time.shift, reading)) is not None:
            self.now = now
        else:
            self.now = self._swept_at = self._time.mend(self.engine, self.position, last, reading)
        for call in self._leases.take_lapsed(self.now):
            self.engine.conclude(call, "unknown", None)
            self._enter_finish(call)
        self._quiet_through = self.position + _EVENTS_BETWEEN_COUNTS
        if self._tends:
            self._tend()
        if not self._time.shift:
            self._quiet_until = min(self.now + _TEND_EVERY, self._leases.next_end or self.now + _TEND_EVERY)
        return self.now

    def _tend(self) -> None:
        """Sweep when the state has doubled, or a good share may have expired, so that the cost stays flat."""
        now, scopes = self._confirmed_time(), self.scopes
        size = scopes.size
        if self._logged_text is not None and abs(self.now - self._trimmed_at) >= _TEND_EVERY:
            self._logged_text.trim()
            self._trimmed_at = self.now
        self._requests.drop_lapsed(now)
        tickets = self._ids.count + len(self._requests)
        if size + tickets > MAX_ENTRIES:
            now = self.now  # or calls would be denied for what has expired
            is_due = self._closed is None or now - self._swept_at >= _SWEEP_WHEN_FULL
        else:
            is_due = size >= FIRST_SWEEP and scopes.may_have_expired(now - self._swept_at) * _SHARE >= size
        if is_due or size >= self._sweep_size:
            scopes.sweep(now, self._adding)
            size = scopes.size
            self._swept_at, self._sweep_size = now, max(FIRST_SWEEP, 2 * size)
        if self._closed != _INHERITED:
            self._closed = _FULL if size + tickets > MAX_ENTRIES else None

    def _confirmed_time(self) -> int:
        """A time that has lasted for more than one call, since one wrong reading must free nothing."""
        position, time = self._unconfirmed
        self._readings += 1
        if self.position > position + _EVENTS_OF_ONE_CALL or self._readings > _READINGS_OF_ONE_CALL:
            self._confirmed, self._unconfirmed, self._readings = time, (self.position, self.now), 0
        if self.now - self._confirmed > _LEAP:
            self._quiet_through = self.position + _EVENTS_OF_ONE_CALL + 1
        return min(self._confirmed, self.now)

    def _refuse_changes(self, call: PreparedCall) -> None:
        changes = call.compiled.asks or (call.id is not None and self._closed == _FULL)
        if self._closed and (changes or any(step.monitor.slots for step in call.compiled.steps)):
            call.refusal = call.refusal or Violation("store", "error", self._closed)

    def for_verifier(self, *, observing: bool, has_policy: bool) -> MemoryStore:
        if has_policy and self.engine.policy.tools:
            raise PolicyError("store: a memory store holds one policy, and this one has its own already")
        return self

    def install(self, engine: Engine) -> None:
        with self.lock:
            added = Scopes(slot for slot in engine.slots if slot.name not in self.scopes.slots)
            if added.slots and not self._log_is_whole():
                raise PolicyError(
                    f"a new rule must see the earlier calls, and only the last {len(self.log):,} are kept; "
                    "add rules before the first call, or use a durable store"
                )
            running = replay(engine, added, self.log) if added.slots else []
            self.scopes.adopt(added)
            for call, twin in running:
                give_parts(call, [*call.parts, *twin.parts])
                call.compiled = twin.compiled
                if twin.scope is added.get(call.session):
                    call.scope = self.scopes[call.session]
                else:  # its session has ended
                    call.scope.update(twin.scope)  # type: ignore[attr-defined]
                self._adding.add(call)
            self.engine = engine

    def _log_is_whole(self) -> bool:
        return position_of(self.log[0]) == 1 if self.log else not self.position

    def check(self, call: PreparedCall) -> Sequence[Violation]:
        engine = self.engine
        engine.prepare(call)
        with self.lock:
            call.start_time, call.seen = self.tick(), self.position
            self._refuse_changes(call)
            violations = engine.judge(self._view(call.session), call)
            return self._requests.weigh(call, violations, is_real=False) if call.compiled.asks else violations

    def _view(self, session: str) -> MemoryScope:
        return self.scopes[session] if session in self.scopes else self.scopes.blank()

    @contextlib.contextmanager
    def snapshot(self, session: str) -> Iterator[Snapshot]:
        with self.lock:
            now = self.tick()
            yield Snapshot(self.engine, self._view(session), now, self.position)

    def begin(self, call: PreparedCall, force: bool = False) -> Sequence[Violation]:
        engine, args = self.engine, call.args
        engine.prepare(call)
        try:
            self.lock.acquire()  # `with` takes twice as long. An interrupt just after this must release too.
            if engine is self.engine:
                now = self.clock()
                if self.now <= now < self._quiet_until and self.position < self._quiet_through:
                    call.start_time = self.now = now
                else:
                    call.start_time = self._advance(now)
                if self._closed is not None:
                    self._refuse_changes(call)
                scope = call.scope = self.scopes[call.session]
                violations = engine.judge(scope, call) if call.compiled.is_checked or call.refusal else ()
                if call.compiled.asks and not force:
                    violations = self._requests.weigh(call, violations, is_real=True)
                if force or not violations or verdict_of(violations) == "allow":
                    call.start = self.position = self.position + 1
                    call.stages.start(scope, call)
                    self.log.append(call)
                    if call.compiled.concludes:
                        self._adding.add(call)
                else:
                    call.seen = self.position
                return violations
        except Exception:
            call.start = 0  # or the tool would run, as a call that was only observed does
            raise
        finally:
            self.lock.release()
        call.args, call.refusal = args, None  # the policy changed meanwhile
        return self.begin(call, force)

    def finish(self, call: PreparedCall, outcome: Outcome, result: Any) -> None:
        engine = self.engine
        engine.conclude(call, outcome, result, True)
        try:
            self.lock.acquire()
            if engine is self.engine:
                now = self.clock()
                if self.now <= now < self._quiet_until:
                    self.now = now
                else:
                    self._advance(now)
                return self._enter_finish(call)
        finally:
            self.lock.release()
        return self.finish(call, outcome, result)

    def record_finish(self, call: PreparedCall) -> None:
        """The lock is held, and the call has been concluded."""
        self.tick()
        self._enter_finish(call)

    def _enter_finish(self, call: PreparedCall) -> None:
        call.finish_time = self.now
        call.finish = self.position = self.position + 1
        call.stages.finish(call.scope, call)
        # The log keeps the call. Whatever that holds on to, each full garbage collection has to visit.
        call.scope, call.history = _NO_SCOPE, None
        if call.is_rereadable and not call.faults and type(call.result) in SCALARS:
            call.parts = ()
        if self._adding:
            self._adding.discard(call)

    def reserve(self, call: PreparedCall, force: bool = False, lease: int | None = None) -> Reservation:
        request = repeats.request_of(call)
        with self.lock:
            self.tick()
            ticket = self._ids.find(call.session, call.id)
            if ticket is None:
                violations = list(self.begin(call, force))
                if call.start and call.id is not None:
                    self._ids.add(call, request)
                self._grant(call, lease)
                return Reservation(call, violations)
            first, earlier, is_same = ticket.call, ticket.call.record(), ticket.request == request
            if is_same and not first.finish:
                self._grant(first, lease if first in self._leases else None)
                return Reservation(first, (), earlier)
            violations = [(repeats.has_finished if is_same else repeats.another_request)(call, earlier)]
            if force:
                violations += self.begin(call, True)
                self._grant(call, lease)
            else:
                self.engine.prepare(call)
                call.start_time, call.seen = self.now, self.position
            return Reservation(call, violations, earlier if is_same and not force else None)

    def _grant(self, call: PreparedCall, lease: int | None) -> None:
        if lease is not None and call.start:
            self._leases.grant(call, self.now, lease)
            self._quiet_until = 0

    def find(self, id: str, session: str, args: Mapping[str, Any] | None = None) -> PreparedCall:
        with self.lock:
            if (ticket := self._ids.find(session, id)) is None:
                raise repeats.unknown_id(id, session)
            return ticket.call

    def report(self, call: PreparedCall, outcome: Outcome, result: Any) -> None:
        if call.id is None and call not in self._leases and not call.finish:
            return self.finish(call, outcome, result)
        with self.lock:
            self._leases.pop(call, None)
            return None if call.finish else self.finish(call, outcome, result)

    def requests(self, session: str | None) -> list[Request]:
        with self.lock:
            return self._requests.standing(session, self.tick())

    def answer(self, answer: Answer) -> Request:
        with self.lock:
            if self._closed == _INHERITED:
                raise StoreError(_INHERITED)
            return self._requests.answer(answer, self.tick(), consent_within(self.engine.policy))

    def close(self) -> None:
        """There is nothing to let go of."""

    def release(self, agent: str, session: str, resource: Any) -> None:
        resource = capture(resource)
        with self.lock:
            self.position += 1
            scope = self.scopes[session]
            for holder in self.engine.released_holders(scope, agent, session, this_process(), resource):
                self.engine.release(scope, holder, resource)
            self.log.append(Release(self.position, agent, session, resource, this_process()))

    def end_session(self, session: str) -> None:
        with self.lock:
            self.position += 1
            self.engine.end_session(self.scopes.end(session), session)
            self.log.append(SessionEnd(self.position, session))
            self._ids.forget(session)
            self._requests.forget(session)
            self._quiet_until = 0

    def past(self) -> list[Past]:
        with self.lock:
            log, is_whole = list(self.log), self._log_is_whole()
        if not is_whole:
            raise InputError(
                f"this needs the whole history, and only the last {len(log):,} calls are kept; "
                "use a durable store"
            )
        return log

    def history(self, session: str) -> list[CallRecord]:
        records = []
        with self.lock:
            if self._leases:
                self.tick()
            for past in reversed(self.log):
                if past.session == session and isinstance(past, SessionEnd):
                    break
                if past.session == session and isinstance(past, PreparedCall):
                    records.append(self._time.record(past))
        return records[::-1]


_STORES: weakref.WeakSet[MemoryStore] = weakref.WeakSet()


def _after_fork() -> None:
    for store in list(_STORES):
        # A thread that held the lock does not exist here.
        store._closed, store.lock = _INHERITED, threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
