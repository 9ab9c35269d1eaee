"""Jobs that grow with the facts."""

from __future__ import annotations

from pathlib import Path

import veritool
from benchmarks.bench_growth.job import command, job, write
from benchmarks.jobs import Work


@job("Facts in a CSV file: `ask`, with a recursive rule", 50_000)
def ask(size: int, folder: Path) -> Work:
    rows = [f"p{number},parent,p{number // 2}" for number in range(1, size + 1)]
    facts = write(folder / "facts.csv", ["subject,relation,object", *rows])
    rules = ["above(X, Y) :- parent(X, Y).", "above(X, Z) :- parent(X, Y), above(Y, Z)."]
    return command("ask", f"above(p{size}, p0)", "--facts", facts, "--rules", write(folder / "r.dl", rules))


@job("Edges in a chain: load, index, and prove from end to end", 100_000)
def chain(size: int, folder: Path) -> Work:
    facts = [(f"n{number}", "next", f"n{number + 1}") for number in range(size)]

    def run() -> None:
        reasoner = veritool.GroundedReasoner()
        reasoner.add_facts(facts)
        reasoner.build_index()
        assert reasoner.verify("n0", f"n{size}").grounded

    return run


@job("Ground rules in a chain", 10_000)
def ground_rules(size: int, folder: Path) -> Work:
    text = "holds(0).\n" + "\n".join(f"holds({number + 1}) :- holds({number})." for number in range(size))

    def run() -> None:
        reasoner = veritool.GroundedReasoner()
        reasoner.add_rules(text)
        assert reasoner.ask(f"holds({size})").status == "supported"

    return run
