"""Bounds the text that a memory store's log holds, as one call may hold a whole file."""

from __future__ import annotations

import itertools
from collections import deque
from typing import Any

from veritool.actions.engine.prepared import PreparedCall
from veritool.actions.engine.replay import Past
from veritool.actions.language.functions import leaves

MAX_CHARACTERS = 256 * 2**20


def position_of(past: Past) -> int:
    return past.start if isinstance(past, PreparedCall) else past.position


class LoggedText:
    """It measures the calls in batches, so that `begin` and `finish` have nothing more to do."""

    def __init__(self, log: deque[Past]) -> None:
        self._log, self._seen_through, self._total = log, 0, 0
        # By position, in the log's order. A call that is running counts once it has finished.
        self._sizes: dict[int, int] = {}
        self._running: list[PreparedCall] = []

    def trim(self) -> None:
        """Drop the oldest calls from the log, until the rest are within the limit."""
        if not (log := self._log):
            return
        new = [*itertools.takewhile(lambda past: position_of(past) > self._seen_through, reversed(log))]
        self._seen_through, first = position_of(log[-1]), position_of(log[0])
        for position in [*itertools.takewhile(first.__gt__, self._sizes)]:
            self._total -= self._sizes.pop(position)
        calls = [call for call in self._running if call.start >= first]
        calls += (past for past in reversed(new) if isinstance(past, PreparedCall))
        self._running = [call for call in calls if not call.finish]
        for call in calls:
            self._sizes[call.start] = size = _characters([call.args, call.result]) if call.finish else 0
            self._total += size
        while self._total > MAX_CHARACTERS:
            self._total -= self._sizes.pop(position_of(log.popleft()), 0)


def _characters(data: Any) -> int:
    return sum(len(leaf) for leaf in leaves(data) if isinstance(leaf, str))
