"""A store's summary cells as rows, so that a symbolic history can go on from the live state."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from veritool.actions import core
from veritool.actions.monitor import Monitor
from veritool.actions.summary import NO_KEY, Cell, Latest, Summary, Total
from veritool.actions.symbolic import STATUS_CODES, Row
from veritool.actions.values import Key as StoredKey
from veritool.actions.values import to_key
from veritool.analysis.symbolic.data import Datum
from veritool.analysis.symbolic.events import Event, History
from veritool.analysis.symbolic.judge import Key, Seen, blank_row
from veritool.smt.folding import all_of
from veritool.smt.terms import FALSE, TRUE, Formula, boolean, num
from veritool.store import Snapshot

_MOST_CELLS = 64
_MOST_ROWS = 64


class Live:
    """Positions and times count from the snapshot, which must be open while rows are asked for.

    complete: nothing in the state that could matter was left out
    blocked:  a row is of a call that is running or holds a resource
    """

    def __init__(self, history: History, snapshot: Snapshot) -> None:
        self._history, self._snapshot = history, snapshot
        self._keys: dict[str, dict[StoredKey, None]] = {}
        self.complete = True
        self.blocked = False

    def __call__(self, monitor: Monitor, index: int, event: Event, key: Key) -> Iterator[Seen]:
        summary = monitor.summaries[index]
        if not summary.slot:
            yield blank_row(TRUE, event)  # the sources so far, which may or may not mention a value
            return
        for matches, cell in self._cells(summary, key):
            if isinstance(summary, Total) and len(cell.queue) + len(cell.running) > _MOST_ROWS:
                self.complete &= event.start_time.isdigit()
                now = self._snapshot.now + (int(event.start_time) if event.start_time.isdigit() else 0)
                yield blank_row(matches, event, num(summary.sum(cell, now)))
                continue
            self.blocked |= bool(cell.running or (summary.selector.releasable and cell.kept))
            fields = {call.start: datum for call, _, datum in summary.finished(cell)}
            for row in summary.rows(cell):
                yield self._seen(row, matches, fields.get(row.start) if isinstance(summary, Latest) else None)

    def _cells(self, summary: Summary, key: Key) -> Iterator[tuple[Formula, Cell]]:
        data, table = self._history.data, self._snapshot.scope[summary.slot]
        parts = key.parts if summary.keyed else ()
        defined = key.defined if summary.keyed else TRUE
        known = self._keys.setdefault(summary.slot, {})
        if all(part in data.known for part in parts):
            keys: Any = tuple(to_key(data.known[part]) for part in parts)
            if None not in keys and (
                cell := table.get(stored := keys[0] if len(keys) == 1 else keys or NO_KEY)
            ):
                known[stored] = None
                yield defined, cell
            return
        first = [stored for stored, _ in itertools.islice(table.items(), _MOST_CELLS + 1)]
        self.complete &= len(first) <= _MOST_CELLS
        for stored in dict.fromkeys([*known, *(first if len(first) <= _MOST_CELLS else ())]):
            its_parts = [
                data.constant(_value_with(part)) for part in ([stored] if len(parts) == 1 else stored)
            ]
            yield all_of([defined, *map(data.same_key, its_parts, parts)]), table.get(stored)

    def _seen(self, row: core.Row, matches: Formula, fields: Any) -> Seen:
        now, end, history = self._snapshot.now, self._snapshot.position + 1, self._history
        matches, finished = history.builder.named(matches), boolean(row.finish is not None)

        def field(index: int) -> Datum:
            return history.data.constant(fields[index] if fields else None)

        symbolic = Row(
            candidate=matches if row.candidate else FALSE,
            resets=lambda index: matches if row.resets[index] else FALSE,
            agent=num(history.builder.codes[row.agent]),
            status=num(STATUS_CODES[row.status]),
            start=num(row.start - end),
            start_time=num(row.start_time - now),
            finished=finished,
            finish=num((row.finish or 0) - end),
            timed=finished,
            finish_time=num((row.finish_time or 0) - now),
            amount=num(row.amount),
            field=lambda index: field(index).value,
        )
        return Seen(symbolic, field)


def _value_with(key: Any) -> Any:
    """A value that has this key."""
    if isinstance(key, str) or not key:
        return key if isinstance(key, str) else None
    kind, *parts = key
    if kind == "map":
        return {name if isinstance(name, str) else repr(name): _value_with(item) for name, item in parts}
    return parts == ["True"] if kind == "bool" else [_value_with(part) for part in parts]
