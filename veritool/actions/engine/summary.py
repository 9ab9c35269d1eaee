"""The summary state: for each selector and key, a cell with just the calls that can still matter.

`proofs/Engine/Actions` proves that these folds give the verdicts of a scan of the whole history.
"""

from __future__ import annotations

from bisect import insort
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from itertools import takewhile
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

from veritool.actions.core import Row, Selector
from veritool.actions.language.calls import DEFAULT_AGENT, USER, Call
from veritool.actions.language.values import Key, Number, Value, to_number, to_value

RECENT_CALLS = 5
NO_KEY: Key = ()
# How a digest starts that a store keeps in place of a held resource or a fact's constant.
SEALED = "\0digest "


class Entry(NamedTuple):
    """A call in a cell.

    roles: whether it is in the selector's role, and then in each reset's
    datum: its amount, the resource that it holds, or its fields
    """

    call: Call
    roles: tuple[bool, ...]
    datum: Any


class Cell:
    """
    running: by start position, the calls that have not finished
    kept:    finished calls that nothing has cancelled, the newest for each slot
    queue:   for sums, the finished calls whose amounts make up `total` (without a window, the last few)
    cut:     the last finished call that cancels whatever started before its finish
    lost:    for explanations only: the last call that stopped counting, and the call that caused that
    """

    __slots__ = ("cut", "kept", "lost", "queue", "running", "total")

    def __init__(self) -> None:
        self.running: dict[int, Entry] = {}
        self.kept: dict[Hashable, Entry] = {}
        self.queue: deque[Entry] | list[Entry] | tuple[()] = ()
        self.total: Number = 0
        self.cut: Call | None = None
        self.lost: tuple[Call, Call | None] | None = None

    def cancel(self, cause: Call) -> None:
        self.lost = (self.kept.popitem()[1].call, cause)
        self.kept.clear()


class Table(Protocol):
    """One slot's cells, as a store offers them. The engine changes cells in place."""

    def get(self, key: Key, /) -> Cell | None: ...

    def create(self, key: Key, now: int, /) -> Cell: ...

    def values(self) -> Iterable[Cell]:
        """Needed only for a release, the end of a session, or a list of what is owed."""

    def set_aside(self, key: Key | None = None, /) -> Iterable[Call]:
        """The owed calls that the store keeps outside their cells: all, or those under one key."""


class Summary:
    """Keeps the newest finished call, or where the selector tells agents apart, each agent's newest."""

    # The policy has confidential values, and an amount may be a copy of one.
    beside_secrets = False

    def __init__(self, selector: Selector, slot: str, *, keys_arrive_late: bool = False) -> None:
        self.selector = selector
        self.slot = slot
        self.keyed = selector.role.actions != (USER,)
        self.limits = "running" in selector.statuses
        self.per_agent = selector.others or selector.among is not None
        # The name by which callers are told apart. What limits other callers is a lock, which has a holder.
        self.name_of: Callable[[Call], str] = attrgetter(
            "holder" if selector.others and self.limits else "agent"
        )
        self.keys_arrive_late = keys_arrive_late
        self._is_untimed = selector.window is None and selector.among is None
        # Where nothing is running, whatever a cell has kept is picked.
        self.picks_all_kept = self._is_untimed and not selector.others
        self._suspending = [i + 1 for i, reset in enumerate(selector.resets) if reset.relation == "overlaps"]

    def keep(self, cell: Cell, entry: Entry) -> None:
        cell.kept[entry.call.agent if self.per_agent else None] = entry

    def finished(self, cell: Cell) -> Iterable[Entry]:
        return cell.kept.values()

    def suspender(self, cell: Cell) -> Call | None:
        """A running call that cancels every other for as long as it runs."""
        for index in self._suspending:
            for call, roles, _ in cell.running.values():
                if roles[index]:
                    return call
        return None

    def in_window(self, call: Call, now: int) -> bool:
        window = self.selector.window
        return window is None or now - (call.start_time if self.limits else call.finish_time) < window

    def accepts(self, agent: str, caller: str) -> bool:
        among = self.selector.among
        return not (self.selector.others and agent == caller) and (among is None or agent in among)

    def picked(self, cell: Cell | None, caller: Call) -> list[Entry]:
        if cell is None or (cell.running and self.suspender(cell)):
            return []
        entries = [*self.finished(cell), *cell.running.values()] if self.limits else self.finished(cell)
        return [
            entry
            for entry in entries
            if self.accepts(self.name_of(entry.call), self.name_of(caller))
            and self.in_window(entry.call, caller.start_time)
        ]

    def picks_any(self, cell: Cell, caller: Call) -> bool:
        if cell.running or not (self._is_untimed and self.selector.others):
            return bool(self.picked(cell, caller))
        for call, _, _ in cell.kept.values():
            if call.agent != caller.agent:
                return True
            if call.agent == DEFAULT_AGENT and self.name_of(call) != self.name_of(caller):
                return True
        return False

    def field(self, cell: Cell | None, caller: Call, index: int) -> Any:
        """A field of the one call that a selector of `latest` picks."""
        picked = self.picked(cell, caller)
        return picked[0].datum[index] if picked else None

    def rows(self, cell: Cell | None) -> tuple[Row, ...]:
        """The cell as the solver gets it, with nothing about the pending call decided."""
        if cell is None:
            return ()
        rows = [self._row(entry, True) for entry in self.finished(cell)]
        rows += [self._row(entry, False) for entry in cell.running.values()]
        return tuple(sorted(rows, key=lambda row: row.start))

    def _row(self, entry: Entry, finished: bool) -> Row:
        call, roles, datum = entry
        return Row(
            roles[0],
            roles[1:],
            self.name_of(call),
            call.outcome if finished else "running",
            call.start,
            call.start_time,
            call.finish if finished else None,
            call.finish_time if finished else None,
            datum if isinstance(self, Largest | Total) else 0,
            tuple(map(to_value, datum)) if finished and isinstance(self, Latest) else (),
        )

    def expiry(self, cell: Cell) -> int | None:
        """The time from which the cell can be dropped without changing a verdict; None if there is none."""
        # A running call whose key is not known yet is in no cell, and will need the cut when it finishes.
        if cell.running or (cell.cut is not None and self.keys_arrive_late):
            return None
        if self.selector.window is None:
            return None if cell.kept or cell.queue else 0
        times = [call.start_time if self.limits else call.finish_time for call, _, _ in self.finished(cell)]
        return max(times) + self.selector.window if times else 0


class Latest(Summary):
    """Its entries carry the fields that `latest(...)` reads. `reread` takes them from a call again."""

    reread: Callable[[Call], list[Any]]


class Owed(Summary):
    """Keeps every call until it is discharged. Its `cut` is the discharging call that started last."""

    def keep(self, cell: Cell, entry: Entry) -> None:
        cell.kept[entry.call.start] = entry

    def discharge(self, cell: Cell, call: Call) -> None:
        cell.kept = {start: entry for start, entry in cell.kept.items() if entry.call.finish > call.start}
        if cell.cut is None or cell.cut.start < call.start:
            cell.cut = call

    def expiry(self, cell: Cell) -> int | None:
        return None if cell.kept or cell.running else 0


class Held(Summary):
    """Keeps a call for each agent, resource and session, since those are what let go of it."""

    def keep(self, cell: Cell, entry: Entry) -> None:
        call, _, resource = entry
        cell.kept[call.holder, resource, call.session] = entry

    def drop(self, cell: Cell, released: Callable[[Entry], bool]) -> bool:
        """Whether any call was dropped."""
        before = len(cell.kept) + len(cell.running)
        cell.kept = {slot: entry for slot, entry in cell.kept.items() if not released(entry)}
        cell.running = {start: entry for start, entry in cell.running.items() if not released(entry)}
        return len(cell.kept) + len(cell.running) < before


class Largest(Summary):
    def keep(self, cell: Cell, entry: Entry) -> None:
        best = cell.kept.get(None)
        if best is None or entry.datum > best.datum:
            cell.kept[None] = entry

    def is_topped(self, cell: Cell | None, value: Value, strict: bool) -> bool | None:
        """The meaning of `core.Tops`."""
        number = to_number(value)
        if number is None:
            return None
        if cell is not None:
            for entries in cell.kept, cell.running:
                for _, _, amount in entries.values():
                    if number < amount or (strict and number == amount):
                        return False
        return True


class Total(Summary):
    """Folds the finished calls into one, which carries their total."""

    def keep(self, cell: Cell, entry: Entry) -> None:
        if not cell.queue:
            cell.queue = []  # a deque takes 760 bytes, and there may be millions of cells
        elif len(cell.queue) >= RECENT_CALLS:
            del cell.queue[0]
        cell.queue.append(entry)
        cell.total += entry.datum

    def finished(self, cell: Cell) -> Iterable[Entry]:
        return [cell.queue[-1]._replace(datum=cell.total)] if cell.queue else []

    def sum(self, cell: Cell | None, now: int) -> Number:
        if cell is None:
            return 0
        total = cell.total
        for call, _, amount in cell.running.values():
            if self.in_window(call, now):
                total += amount
        return total


class WindowTotal(Total):
    """Keeps the finished calls in the order of their start, until they leave the window."""

    def keep(self, cell: Cell, entry: Entry) -> None:
        if not cell.queue:
            cell.queue = []
        elif not isinstance(cell.queue, deque):
            cell.queue = deque(cell.queue)
        if cell.queue and cell.queue[-1].call.start > entry.call.start:
            insort(cell.queue, entry, key=lambda other: other.call.start)
        else:
            cell.queue.append(entry)
        cell.total += entry.datum

    def finished(self, cell: Cell) -> Iterable[Entry]:
        return cell.queue

    def sum(self, cell: Cell | None, now: int) -> Number:
        total = super().sum(cell, now)
        for _, _, amount in takewhile(
            lambda entry: not self.in_window(entry.call, now), cell.queue if cell else ()
        ):
            total -= amount
        return total

    def drop_expired(self, cell: Cell, now: int) -> None:
        while cell.queue and not self.in_window(cell.queue[0].call, now):
            cell.total -= cell.queue[0].datum
            del cell.queue[0]
