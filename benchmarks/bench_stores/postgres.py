"""Decisions a second on PostgreSQL, as processes are added."""

from __future__ import annotations

import multiprocessing
import time
from typing import Any

from benchmarks.report import table
from tools.postgres import running_server
from veritool import Verifier

PROCESSES, SECONDS = (1, 2, 8), 2
POLICY = {"tools": {"pay": {}}, "rules": [{"quota": "pay", "max": 10**9, "same": "args.account"}]}


def _work(url: str, account: int, start: Any, counts: Any) -> None:
    verifier = Verifier.from_policy(POLICY, store=url)
    pay = verifier.wrap(lambda account: None, "pay")
    pay(account)
    start.wait()
    began, count = time.perf_counter(), 0
    while time.perf_counter() < began + SECONDS:
        pay(account)
        count += 1
    counts.put(count / (time.perf_counter() - began))


def _rate(url: str, accounts: list[int]) -> str:
    context = multiprocessing.get_context("fork")
    start, counts = context.Barrier(len(accounts)), context.Queue()
    workers = [context.Process(target=_work, args=(url, account, start, counts)) for account in accounts]
    for worker in workers:
        worker.start()
    total = sum(counts.get(timeout=120) for _ in workers)
    for worker in workers:
        worker.join()
    return f"{total:,.0f}"


def section() -> str:
    with running_server() as server:
        rows = [
            (count, _rate(server.new_store(), list(range(count))), _rate(server.new_store(), [0] * count))
            for count in PROCESSES
        ]
    return f"""\
### PostgreSQL

Decisions a second under a quota, each with its outcome recorded too, over {SECONDS} s. The server has its
default settings and shares this machine's cores with the clients, which reach it by a Unix socket.

{table(("Processes", "Each on a key of its own", "All on one key"), rows)}
"""
