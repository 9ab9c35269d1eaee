"""A slot's cells as rows, read when a transaction first needs one and written back by `save`.

- A cell is stored under the digest of its key, and holds stubs of its calls. An empty cell has no row.
- Of the calls in a quota's window only the last few are in the cell. The others' amounts are rows of their
  own, and the engine sees them as one folded call, at position 0, so a check costs the same however many the
  window holds. The cell's total is the sum of both.
- Calls that are owed something are such rows too, by the position of their finish, and the engine sees none.
- A row's `expiry` is a time from which it cannot change a verdict, or NULL if there is none.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from veritool.actions.engine.summary import (
    RECENT_CALLS,
    SEALED,
    Cell,
    Entry,
    Held,
    Largest,
    Latest,
    Owed,
    Summary,
    Total,
)
from veritool.actions.language.calls import Call
from veritool.actions.language.capture import Omitted
from veritool.actions.language.values import Key, Number, normal_text
from veritool.store.durable.log.calls import StoredCall, settlement_of, stub_of
from veritool.store.durable.log.codec import dumps, loads, pack, read_amount, unpack
from veritool.store.durable.log.ledger import LATEST_TIME, Ledger, LogTransaction
from veritool.store.durable.state.masks import MASKED, masked, unmasked
from veritool.store.sql.database import Statement

_DROPPED_AT_ONCE = 200
_WITHHELD = "confidential "
_ROW = "owner = ? AND slot = ? AND key = ?"
_NEXT = "SELECT key, data FROM veritool_cells WHERE owner = ? AND slot = ? AND key > ? ORDER BY key LIMIT 200"
_WRITE = (
    "INSERT INTO veritool_cells VALUES (?, ?, ?, ?, ?) "
    "ON CONFLICT (owner, slot, key) DO UPDATE SET expiry = excluded.expiry, data = excluded.data"
)


def key_digest(ledger: Ledger, key: Key | bytes) -> bytes:
    """Keys are stored only as digests, which have one length and give no argument away."""
    return key if isinstance(key, bytes) else ledger.digest(ascii(key))


def sealed(ledger: Ledger, key: Key) -> str:
    """A text that stands for the key in comparisons."""
    return key if isinstance(key, str) and key.startswith(SEALED) else SEALED + key_digest(ledger, key).hex()


def field_digest(ledger: Ledger, field: Any) -> Omitted:
    return Omitted(_WITHHELD + ledger.digest(dumps(pack(field))).hex())


def field_mask(ledger: Ledger, field: Any) -> Omitted:
    return Omitted(_WITHHELD + masked(ledger, dumps(pack(field))))


def _is_withheld(field: Any, how: str = "") -> bool:
    return type(field) is Omitted and field.what.startswith(_WITHHELD + how)


class WithheldFields(list[Any]):
    """The fields of `latest` as rules read them. `stored` has a digest or a mask for each with a secret."""

    stored: list[Any]


def cell_query(owner: bytes, slot: int, key: bytes) -> Statement:
    return Statement(f"SELECT data FROM veritool_cells WHERE {_ROW}", (owner, slot, key))


def pack_datum(ledger: Ledger, summary: Summary, datum: Any) -> Any:
    """An amount or a resource. A summary of another kind never reads what it is given."""
    if isinstance(summary, Total | Largest):
        if summary.beside_secrets:
            return masked(ledger, str(datum))
        return datum if type(datum) is int else str(datum)
    return datum if isinstance(summary, Held) else None


def unpack_datum(ledger: Ledger, summary: Summary, data: Any) -> Any:
    return stored_amount(ledger, data) if isinstance(summary, Total | Largest) else _as_key(data)


def stored_amount(ledger: Ledger, data: str | int) -> Number:
    return read_amount(unmasked(ledger, data) if type(data) is str and data.startswith(MASKED) else data)


def _as_key(data: Any) -> Any:
    if type(data) is list:
        return tuple(map(_as_key, data))
    return normal_text(data) if type(data) is str else data  # format 1 kept text as it was typed


class StoredCells:
    """With `writes` off, nothing in the database is touched."""

    def __init__(
        self, ledger: Ledger, txn: LogTransaction, owner: bytes, slot: int, summary: Summary, writes: bool
    ) -> None:
        self._ledger, self._txn, self._sql, self._writes = ledger, txn, txn.sql, writes
        self._owner, self._slot, self._summary = owner, slot, summary
        self._window = summary.selector.window if isinstance(summary, Total) else None
        self._cells: dict[bytes, Cell | None] = {}
        # The cells that have been read and do not age, by their plain keys.
        self._by_key: dict[Key | bytes, Cell] = {}
        self._digests: dict[Key | bytes, bytes] = {}
        self._changed: set[bytes] = set()

    def digest(self, key: Key | bytes) -> bytes:
        if key not in self._digests:
            self._digests[key] = key_digest(self._ledger, key)
        return self._digests[key]

    def seal(self, key: Key) -> str:
        return sealed(self._ledger, key)

    def get(self, key: Key | bytes) -> Cell | None:
        if (cell := self._by_key.get(key)) is not None:
            return cell
        digest = self.digest(key)
        if self._window is not None and self._has_aged(self._cells.get(digest), self._window):
            self.save()
        if digest not in self._cells:
            rows = self._sql.rows(*cell_query(self._owner, self._slot, digest))
            self._cells[digest] = self._decode(digest, rows[0][0]) if rows else None
        cell = self._cells[digest]
        if cell is not None and self._window is None:
            self._by_key[key] = cell
        return cell

    def _has_aged(self, cell: Cell | None, window: int) -> bool:
        """A cell from an earlier transaction has folded calls that may have left the window since."""
        if cell is None or not cell.queue or cell.queue[0].call.start:
            return False
        return min(call.start_time for call, _, _ in islice(cell.queue, 2)) <= self._txn.now - window

    def create(self, key: Key | bytes, now: int) -> Cell:
        cell = self._cells[self.digest(key)] = Cell()
        return cell

    def items(self) -> Iterator[tuple[bytes, Cell]]:
        """Reads the table only as far as it is consumed."""
        known = dict(self._cells)
        yield from ((digest, cell) for digest, cell in known.items() if cell is not None)
        after = b""
        while rows := self._sql.rows(_NEXT, (self._owner, self._slot, after)):
            for digest, text in rows:
                if digest not in known:
                    cell = self._cells[digest] = self._cells.get(digest) or self._decode(digest, text)
                    yield digest, cell
            after = rows[-1][0]

    def amounts(self, key: Key | bytes) -> list[tuple[int, int, Number]]:
        """The time, position and amount of each call behind a window's folded entry, for looking ahead."""
        query = (
            f"SELECT time, position, amount FROM veritool_amounts WHERE {_ROW} AND time > ? ORDER BY position"
        )
        bounds = (self._owner, self._slot, self.digest(key), self._txn.now - (self._window or 0))
        return [
            (time, position, stored_amount(self._ledger, amount))
            for time, position, amount in self._sql.rows(query, bounds)
        ]

    def values(self) -> list[Cell]:
        return [cell for _, cell in self.items()]

    def set_aside(self, key: Key | bytes | None = None) -> list[Call]:
        query = (
            f"SELECT amount FROM veritool_amounts WHERE {'owner = ? AND slot = ?' if key is None else _ROW}"
        )
        place = (self._owner, self._slot, *(() if key is None else (self.digest(key),)))
        return [StoredCall(loads(stub), self._sql) for (stub,) in self._sql.rows(query, place)]

    def changed(self, key: Key | bytes | None = None) -> None:
        """Have this cell written back, or with no key, every one that has been read."""
        self._changed.update(self._cells if key is None else (self.digest(key),))

    def save(self) -> None:
        for digest in self._changed:
            self._txn.wrote = True
            cell, row = self._cells.get(digest), (self._owner, self._slot, digest)
            if cell is None:
                continue
            if data := self._encode(digest, cell):
                expiry = self._summary.expiry(cell)
                if expiry is not None and self._window is not None and data.get("oldest") is not None:
                    expiry = self._txn.now + self._window  # the cell does not say how new its rows are
                self._sql.run(_WRITE, (*row, expiry and min(expiry, LATEST_TIME), dumps(data)))
            else:
                self._sql.run(f"DELETE FROM veritool_cells WHERE {_ROW}", row)
        self._changed.clear()
        self._cells.clear()
        self._by_key.clear()

    def _pack(self, entry: Entry) -> list[Any]:
        call, roles, datum = entry
        fields = call.finish and isinstance(self._summary, Latest)
        datum = datum.stored if type(datum) is WithheldFields else datum
        return [
            stub_of(call),
            roles,
            pack(datum) if fields else pack_datum(self._ledger, self._summary, datum),
        ]

    def _unpack(self, data: list[Any]) -> Entry:
        call = StoredCall(data[0], self._sql)
        if not (call.finish and isinstance(self._summary, Latest)):
            return Entry(call, tuple(data[1]), unpack_datum(self._ledger, self._summary, data[2]))
        fields = unpack(data[2])
        if fields and any(map(_is_withheld, fields)):
            fields = self._from_log(self._summary, StoredCall(data[0], self._sql), fields)
        return Entry(call, tuple(data[1]), fields)

    def _from_log(self, summary: Latest, call: StoredCall, stored: list[Any]) -> WithheldFields:
        """A withheld field has no value unless the log still gives the very one that it had."""
        if settlement := settlement_of(self._sql, call.start):
            call.result = unpack(settlement["result"])
        fields = WithheldFields(stored)
        fields.stored = stored
        for index, (kept, logged) in enumerate(zip(stored, summary.reread(call), strict=True)):
            if _is_withheld(kept, MASKED):
                fields[index] = unpack(loads(unmasked(self._ledger, kept.what.removeprefix(_WITHHELD))))
            elif _is_withheld(kept):
                is_same = field_digest(self._ledger, logged).what == kept.what
                fields[index] = logged if is_same else Omitted("confidential")
        return fields

    def _encode(self, digest: bytes, cell: Cell) -> dict[str, Any]:
        data: dict[str, Any] = {}
        if cell.running:
            data["running"] = [self._pack(entry) for entry in cell.running.values()]
        if isinstance(self._summary, Owed):
            self._set_owed_aside(digest, cell)
            return data
        if cell.kept:
            data["kept"] = [self._pack(entry) for entry in cell.kept.values()]
        if cell.cut is not None:
            data["cut"] = stub_of(cell.cut)
        if cell.lost is not None:
            data["lost"] = [call and stub_of(call) for call in cell.lost]
        if cell.queue:
            recent = list(cell.queue)
            if self._window is not None:
                recent, data["oldest"] = self._spill(digest, recent)
            data["recent"] = [self._pack(entry) for entry in recent]
            data["total"] = pack_datum(self._ledger, self._summary, cell.total)
        return data

    def _set_owed_aside(self, digest: bytes, cell: Cell) -> None:
        row = (self._owner, self._slot, digest)
        if cell.cut is not None:
            self._sql.run(
                f"DELETE FROM veritool_amounts WHERE {_ROW} AND position < ?", (*row, cell.cut.start)
            )
        if owed := [(*row, 0, call.finish, dumps(stub_of(call))) for call, _, _ in cell.kept.values()]:
            self._sql.insert("veritool_amounts", owed)

    def _spill(self, digest: bytes, queue: list[Entry]) -> tuple[list[Entry], int | None]:
        """Move all but the last few calls to rows. Gives those few, and the time of the oldest row."""
        times = [queue.pop(0).call.start_time] if queue[0].call.start == 0 else []
        rows = [
            (
                self._owner,
                self._slot,
                digest,
                call.start_time,
                call.start,
                str(pack_datum(self._ledger, self._summary, amount)),
            )
            for call, _, amount in queue[:-RECENT_CALLS]
        ]
        if rows:
            self._sql.insert("veritool_amounts", rows)
            times.append(queue[0].call.start_time)
        return queue[-RECENT_CALLS:], min(times, default=None)

    def _decode(self, digest: bytes, text: str) -> Cell:
        data, cell = loads(text), Cell()
        for entry in map(self._unpack, data.get("running", ())):
            cell.running[entry.call.start] = entry
        for entry in map(self._unpack, data.get("kept", ())):
            self._summary.keep(cell, entry)
        if "cut" in data:
            cell.cut = StoredCall(data["cut"], self._sql)
        if "lost" in data:
            call, cause = (stub and StoredCall(stub, self._sql) for stub in data["lost"])
            cell.lost = (call, cell.cut if cause and cell.cut and cause.start == cell.cut.start else cause)
        if "total" in data:
            cell.total = stored_amount(self._ledger, data["total"])
            recent = list(map(self._unpack, data["recent"]))
            if self._window is None:
                cell.queue = deque(recent, RECENT_CALLS)
            else:
                self._restore_window(digest, cell, recent, data["oldest"], self._txn.now - self._window)
        return cell

    def _restore_window(
        self, digest: bytes, cell: Cell, recent: list[Entry], oldest: int | None, cutoff: int
    ) -> None:
        cell.queue = deque(entry for entry in recent if entry.call.start_time > cutoff)
        spilled = cell.total - sum(amount for _, _, amount in recent)
        if oldest is not None and oldest <= cutoff:
            expired, oldest = self._expire(digest, cutoff)
            spilled -= expired
        cell.total = spilled + sum(amount for _, _, amount in cell.queue)
        if oldest is not None:
            folded = Call("", {}, "", "")
            folded.outcome, folded.start_time, folded.finish_time = "ok", oldest, oldest
            cell.queue.appendleft(Entry(folded, (True,), spilled))

    def _expire(self, digest: bytes, cutoff: int) -> tuple[Number, int | None]:
        """The sum of the rows that have left the window, and the time of the oldest that has not."""
        bounds = (self._owner, self._slot, digest, cutoff)
        rows = f"FROM veritool_amounts WHERE {_ROW} AND time"
        groups = self._sql.rows(f"SELECT amount, count(*) {rows} <= ? GROUP BY amount", bounds)
        live = self._sql.rows(f"SELECT time {rows} > ? ORDER BY time LIMIT 1", bounds)
        if self._writes:
            self._sql.run(f"DELETE {rows} <= ?", bounds)
            self._changed.add(digest)
            self._txn.wrote = True
        return sum(stored_amount(self._ledger, amount) * count for amount, count in groups), live[0][
            0
        ] if live else None

    def merge(self, former: bytes, key: bytes) -> None:
        """Make one cell of two, as if their calls had all had the key `key`."""
        if (old := self.get(former)) is None:
            return
        cell = self.get(key) or self.create(key, self._txn.now)
        cell.running = dict(sorted((cell.running | old.running).items()))
        cell.cut = max(filter(None, (cell.cut, old.cut)), key=lambda call: call.finish, default=None)
        kept = sorted((*cell.kept.values(), *old.kept.values()), key=lambda entry: entry.call.finish)
        cell.kept = {}
        for entry in kept:
            if cell.cut is None or cell.cut.finish <= entry.call.start:
                self._summary.keep(cell, entry)
        queue = sorted((*cell.queue, *old.queue), key=lambda entry: (entry.call.start, entry.call.start_time))
        if len(queue) > 1 and queue[1].call.start == 0:
            del queue[1]  # one folded call stands for all the rows
        cell.queue = deque(queue, RECENT_CALLS if self._window is None else None)
        cell.total += old.total
        self._sql.run(
            f"UPDATE veritool_amounts SET key = ? WHERE {_ROW}", (key, self._owner, self._slot, former)
        )
        self._cells[former] = Cell()
        self._changed |= {former, key}
        self.save()

    def refund(self, key: bytes, call: Call, amount: Number) -> None:
        """Take a finished call's amount out of the total, unless it has left the window already."""
        cell = self.get(key)
        if cell is None or isinstance(cell.queue, tuple):
            return
        self.changed(key)
        row = (self._owner, self._slot, key, call.start_time, call.start)
        index = next((i for i, entry in enumerate(cell.queue) if entry.call.start == call.start), None)
        if self._window is None:
            # The engine carries the total on the last call, so that one stays.
            if index is not None and len(cell.queue) > 1:
                del cell.queue[index]
        elif index is not None:
            del cell.queue[index]
        elif not self._sql.rows(
            f"DELETE FROM veritool_amounts WHERE {_ROW} AND time = ? AND position = ? RETURNING 1", row
        ):
            return
        cell.total -= amount


def tables_of(
    ledger: Ledger, txn: LogTransaction, slot: int, summary: Summary, *, writes: bool
) -> Iterator[StoredCells]:
    """A slot's table for each owner that has one. It reads all cells, so is for rare tasks only."""
    for (owner,) in txn.sql.rows("SELECT DISTINCT owner FROM veritool_cells WHERE slot = ?", (slot,)):
        yield StoredCells(ledger, txn, owner, slot, summary, writes)


def drop_expired(txn: LogTransaction, before: int) -> int:
    """Drop a batch of the cells that could no longer matter at that time. Gives how many.

    `txn` holds the lock on everything. While the clock is behind, what has expired may yet count again.
    """
    if txn.shift or txn.stepped is not None:
        return 0
    query = f"SELECT owner, slot, key FROM veritool_cells WHERE expiry <= ? LIMIT {_DROPPED_AT_ONCE}"
    cells = txn.sql.rows(query, (min(before, txn.now),))
    for cell in cells:
        for table in ("veritool_amounts", "veritool_cells"):
            txn.sql.run(f"DELETE FROM {table} WHERE {_ROW}", cell)
    return len(cells)
