"""The default store: one process, one lock, and a bounded log."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from veritool.actions.calls import NANOSECONDS, Call, CallRecord
from veritool.actions.capture import capture
from veritool.actions.core import Outcome
from veritool.actions.decision import Violation
from veritool.actions.engine import Engine
from veritool.actions.policy import Policy
from veritool.actions.values import to_number
from veritool.errors import InputError, PolicyError
from veritool.store import Clock
from veritool.store.replay import Past, Release, SessionEnd, replay
from veritool.store.tables import Scopes

LOG_LIMIT = 10_000


def nanoseconds(seconds: object) -> int:
    number = to_number(seconds)
    if number is None:
        raise ValueError(f"a time is a number of seconds, not {seconds!r}")
    return round(number * NANOSECONDS)


class MemoryStore:
    """`log_limit` bounds the calls kept for `history` and for rules added later. No verdict needs them."""

    def __init__(self, *, clock: Clock | None = None, log_limit: int | None = LOG_LIMIT) -> None:
        self.engine = Engine(Policy())
        self.now = 0
        self._clock = time.time_ns if clock is None else lambda: nanoseconds(clock())
        # Reentrant, since the garbage collector may close an abandoned generator at any moment.
        self._lock = threading.RLock()
        self._position = 0
        self._scopes = Scopes(())
        self._log: deque[Past] = deque(maxlen=log_limit)

    def install(self, engine: Engine) -> None:
        with self._lock:
            old = {slot.name for slot in self._scopes.slots}
            added = Scopes(slot for slot in engine.slots if slot.name not in old)
            if added.slots and self._position and len(self._log) == self._log.maxlen:
                raise PolicyError(
                    f"a new rule must see the earlier calls, and only the last {len(self._log):,} are kept; "
                    "add rules before the first call, or use a durable store"
                )
            for call, twin in replay(engine, added, self._log) if added.slots else ():
                call.parts = [*call.parts, *twin.parts]
                call.scope.update(twin.scope)  # type: ignore[attr-defined]
                call.plan = twin.plan
            for session, scope in self._scopes.items():
                scope.update(added[session])
            self._scopes.shared.update(added.shared)
            self._scopes.slots = engine.slots
            self.engine = engine

    def check(self, call: Call) -> Sequence[Violation]:
        engine = self.engine
        engine.prepare(call)
        with self._lock:
            call.start_time = self.now = max(self.now, self._clock())
            call.seen = self._position
            return engine.judge(self._scopes.get(call.session) or self._scopes.blank(), call)

    def begin(self, call: Call, force: bool = False) -> Sequence[Violation]:
        engine, args = self.engine, call.args
        engine.prepare(call)
        with self._lock:
            if engine is self.engine:
                now = self._clock()
                if now > self.now:
                    self.now = now
                call.start_time = self.now
                scope = call.scope = self._scopes[call.session]
                violations = engine.judge(scope, call)
                if force or not violations:
                    call.start = self._position = self._position + 1
                    engine.start(scope, call)
                    self._log.append(call)
                else:
                    call.seen = self._position
                return violations
        call.args, call.refusal = args, None  # the policy changed meanwhile
        return self.begin(call, force)

    def finish(self, call: Call, outcome: Outcome, result: Any) -> None:
        engine = self.engine
        engine.conclude(call, outcome, result)
        with self._lock:
            if engine is self.engine:
                now = self._clock()
                if now > self.now:
                    self.now = now
                call.finish_time = self.now
                call.finish = self._position = self._position + 1
                engine.finish(call.scope, call)
                return
        self.finish(call, outcome, result)

    def release(self, agent: str, session: str, resource: Any) -> None:
        resource = capture(resource)
        with self._lock:
            self._position += 1
            self.engine.release(self._scopes[session], agent, resource)
            self._log.append(Release(self._position, agent, session, resource))

    def end_session(self, session: str) -> None:
        with self._lock:
            self._position += 1
            self.engine.end_session(self._scopes.end(session), session)
            self._log.append(SessionEnd(self._position, session))

    def past(self) -> list[Past]:
        with self._lock:
            log, began = list(self._log), self._position > 0
        first = 0 if not log else log[0].start if isinstance(log[0], Call) else log[0].position
        if began and first != 1:
            raise InputError(
                f"this needs the whole history, and only the last {len(log):,} calls are kept; "
                "use a durable store, or MemoryStore(log_limit=None)"
            )
        return log

    def history(self, session: str) -> list[CallRecord]:
        records = []
        with self._lock:
            for past in reversed(self._log):
                if past.session == session and isinstance(past, SessionEnd):
                    break
                if past.session == session and isinstance(past, Call):
                    records.append(past.record())
        return records[::-1]
