"""Jobs that grow with the text."""

from __future__ import annotations

import random
from pathlib import Path

import veritool
from benchmarks.bench_growth.job import job
from benchmarks.jobs import Work


def _words(count: int) -> list[str]:
    letters = random.Random(count)
    return [
        "".join(letters.choice("bdfgklmnprstvz") + letters.choice("aeiou") for _ in range(4)).title()
        for _ in range(count)
    ]


def _sentences(count: int) -> list[str]:
    return [
        f"{name} shipped {number + 2} boxes to the depot in {city}."
        for number, (name, city) in enumerate(zip(_words(count), _words(count + 1), strict=False))
    ]


@job("Sentences in both an answer and its evidence: `check_answer`", 100)
def long_answer(size: int, folder: Path) -> Work:
    text = " ".join(_sentences(size))
    return lambda: veritool.check_answer(text, [text])


@job("Records in a tool result: `check_answer`", 1_000)
def long_result(size: int, folder: Path) -> Work:
    result = [{"order": f"W{n}", "customer": name, "total": n + 0.5} for n, name in enumerate(_words(size))]
    return lambda: veritool.check_answer("Order W7 came to $7.50.", [result])


@job("Sentences in both an answer and its memories: `GroundCheck`", 100)
def memories(size: int, folder: Path) -> Work:
    sentences = _sentences(size)
    return lambda: veritool.GroundCheck().verify(" ".join(sentences), sentences)


@job("Memories written to a `PersistentMemory`, one by one", 200)
def persistent(size: int, folder: Path) -> Work:
    sentences, memory = _sentences(size), veritool.PersistentMemory(str(folder / "memory.db"))
    return lambda: [memory.add(sentence) for sentence in sentences]


@job("Orders in both a reply and its results: `check_reply`", 50)
def reply(size: int, folder: Path) -> Work:
    results = [{"order_id": f"#W{7000 + n}", "total": n + 20.5} for n in range(size)]
    text = " ".join(f"Order {each['order_id']} came to ${each['total']:.2f}." for each in results)

    def run() -> None:
        assert veritool.check_reply(text, results).passed

    return run
