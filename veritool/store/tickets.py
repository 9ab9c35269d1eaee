"""Call ids and leases for the memory store, kept apart so that calls without them pay nothing."""

from __future__ import annotations

import copy
import heapq
from typing import TYPE_CHECKING, Any

from veritool.actions.calls import Call
from veritool.actions.core import Outcome
from veritool.store import repeats
from veritool.store.repeats import Reservation

if TYPE_CHECKING:
    from veritool.store.memory import MemoryStore


class Tickets:
    def __init__(self, store: MemoryStore) -> None:
        self._store = store
        self._by_session: dict[str, dict[str, tuple[Call, str]]] = {}
        self._expiries: dict[Call, int] = {}
        self._queue: list[tuple[int, int, Call]] = []
        self._clock = store.clock
        self._expiring = False

    def reserve(self, call: Call, force: bool, lease: int | None) -> Reservation:
        store = self._store
        if call.id is None and lease is None:
            return Reservation(call, store.begin(call, force))
        request = repeats.request_of(call)
        with store.lock:
            self.expire()
            first, asked = self._by_session.get(call.session, {}).get(call.id or "", (None, ""))
            if first is None:
                violations = list(store.begin(call, force))
                if call.start and call.id is not None:
                    self._by_session.setdefault(call.session, {})[call.id] = (call, request)
                self._grant(call, lease)
                return Reservation(call, violations)
            earlier = first.record()
            if asked == request and not first.finish:
                self._grant(first, lease if first in self._expiries else None)
                return Reservation(first, (), earlier)
            refuse = repeats.has_finished if asked == request else repeats.another_request
            violations = [refuse(call, earlier)]
            if force:
                violations += store.begin(call, True)
                self._grant(call, lease)
            else:
                store.engine.prepare(call)
                call.start_time, call.seen = store.now, store.position
            return Reservation(call, violations, earlier if asked == request and not force else None)

    def find(self, id: str, session: str) -> Call:
        with self._store.lock:
            if id not in self._by_session.get(session, {}):
                raise repeats.unknown_id(id, session)
            return self._by_session[session][id][0]

    def report(self, call: Call, outcome: Outcome, result: Any) -> None:
        if call.id is None and call not in self._expiries and not call.finish:
            return self._store.finish(call, outcome, result)
        with self._store.lock:
            self._expiries.pop(call, None)
            if not call.finish:
                self._store.finish(call, outcome, result)
        return None

    def forget(self, session: str) -> None:
        self._by_session.pop(session, None)

    def _grant(self, call: Call, lease: int | None) -> None:
        if lease is None or not call.start:
            return
        expiry = self._expiries[call] = max(self._store.now, self._clock()) + lease
        heapq.heappush(self._queue, (expiry, call.start, call))
        if self._store.clock is self._clock:
            # From now on, asking the time ends the leases that have run out.
            self._store.clock = self.expire
            self._store.engine = copy.copy(self._store.engine)  # so that the express lanes are written anew

    def expire(self) -> int:
        """Needs the store's lock. Gives the time."""
        now = max(self._store.now, self._clock())
        if self._queue and not self._expiring:
            self._expiring = True  # finishing a call asks the time too
            try:
                while self._queue and self._queue[0][0] <= now:
                    expiry, _, call = heapq.heappop(self._queue)
                    if self._expiries.get(call) == expiry:
                        del self._expiries[call]
                        self._store.finish(call, "unknown", None)
            finally:
                self._expiring = False
        return now
