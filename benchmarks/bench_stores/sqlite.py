"""A guarded call on SQLite, beside the two bare transactions that it needs and beside the OPA server."""

from __future__ import annotations

import itertools
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.bench_actions import opa
from benchmarks.bench_actions.workload import Call, System, allowed_calls
from benchmarks.bench_actions.wrapped import Veritool
from benchmarks.report import race, table
from veritool import open_store

ROUNDS, CALLS, HISTORY = 7, 1_020, 120
OURS, SHARED, BARE = "veritool", "veritool, two writers by turns", "Two bare transactions"


class Bare:
    """Each transaction reads one row of state, changes it, and adds a row to a log."""

    def __init__(self, path: Path, sync: str) -> None:
        self.execute = sqlite3.connect(path, isolation_level=None).execute
        self.execute("PRAGMA journal_mode = WAL")
        self.execute(f"PRAGMA synchronous = {sync}")
        self.execute("CREATE TABLE state (key TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID")
        self.execute("CREATE TABLE log (position INTEGER PRIMARY KEY, body TEXT)")

    def load(self, history: Sequence[Call]) -> None:
        self.batch(history)()

    def batch(self, calls: Sequence[Call]) -> Callable[[], None]:
        execute, steps = self.execute, [(call.resource, repr(call)) for call in calls for _ in range(2)]

        def run() -> None:
            for key, body in steps:
                execute("BEGIN IMMEDIATE")
                found = execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
                execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, found[0] + 1 if found else 1))
                execute("INSERT INTO log (body) VALUES (?)", (body,))
                execute("COMMIT")

        return run


class ByTurns:
    """Two connections that alternate, so that neither can keep the rule state in memory."""

    def __init__(self, path: Path, sync: str) -> None:
        self.writers = [Veritool(store=open_store(path, sync=sync)) for _ in range(2)]

    def load(self, history: Sequence[Call]) -> None:
        self.writers[0].load(history)
        self.writers[1].load(())

    def batch(self, calls: Sequence[Call]) -> Callable[[], None]:
        turns = [writer.batch([call]) for writer, call in zip(itertools.cycle(self.writers), calls)]

        def run() -> None:
            for turn in turns:
                turn()

        return run


def _rounds(system: System) -> Callable[[], object]:
    system.load(allowed_calls(0, HISTORY))
    batches = [system.batch(allowed_calls(HISTORY + number * CALLS, CALLS)) for number in range(ROUNDS)]
    return lambda: batches.pop(0)()


def section(folder: Path) -> str:
    with opa.serve() as server:
        systems = {"OPA": opa.OnSummary(server)}
        for sync in ("normal", "full"):
            systems[f"{BARE} {sync}"] = Bare(folder / f"bare-{sync}.db", sync)
            systems[f"{OURS} {sync}"] = Veritool(store=open_store(folder / f"ours-{sync}.db", sync=sync))
            systems[f"{SHARED} {sync}"] = ByTurns(folder / f"shared-{sync}.db", sync)
        times = race({name: _rounds(system) for name, system in systems.items()}, rounds=ROUNDS, per=CALLS)

    def cells(name: str, sync: str) -> tuple[str, str]:
        timing = times[f"{name} {sync}"]
        return timing.show(), f"{timing.median / times[f'{BARE} {sync}'].median:.1f}x"

    rows = [(name, *cells(name, "normal"), *cells(name, "full")) for name in (BARE, OURS, SHARED)]
    against = {sync: times[f"{OURS} {sync}"].median / times["OPA"].median for sync in ("normal", "full")}
    return f"""\
The rules and calls are those of [Guarding a call](#guarding-a-call). A wrapped call is two transactions: one
checks and reserves, and one records the outcome. A bare transaction reads a row, changes it, and adds a
row to a log. With `full` both bare commits wait for the disk, and of a sole writer's
[only the first does](stores.md).
Times are in µs a call, on SQLite {sqlite3.sqlite_version} in the temporary folder.

{table(("System", "`sync=normal`", "Of bare", "`sync=full`", "Of bare"), rows)}

In the same run the OPA server, on summary state and storing nothing, took {times["OPA"].show()} µs. veritool
takes {against["normal"]:.2f}x as long as that with `normal`, and {against["full"]:.2f}x with `full`.
"""
