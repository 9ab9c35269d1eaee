"""Evaluating Horn rules, beside clingo."""

import gc
import random
import time
from functools import partial

import clingo

from benchmarks.report import figure, race, table
from veritool import GroundedReasoner, TooManyFacts
from veritool.claims.horn import MAX_DERIVED, HornProgram

CLOSURE = "path(X, Y) :- edge(X, Y). path(X, Z) :- edge(X, Y), path(Y, Z)."
GENERATION = "same(X, Y) :- edge(X, P), edge(Y, P). same(X, Y) :- edge(X, P), same(P, Q), edge(Y, Q)."
GROUND_RULES = 100_000


def workloads():
    rng = random.Random(0)
    ring = [(node, (node + 1) % 1000) for node in range(1000)]
    return {
        "closure of a chain": (CLOSURE, [(node, node + 1) for node in range(1414)]),
        "closure of a cyclic graph": (
            CLOSURE,
            ring + [tuple(rng.sample(range(1000), 2)) for _ in range(2000)],
        ),
        "closure of a tree": (CLOSURE, [(node, rng.randrange(node)) for node in range(1, 95_000)]),
        "same generation": (GENERATION, [(node, (node - 1) // 3) for node in range(1, 1640)]),
    }


def ours(rules, edges):
    reasoner = GroundedReasoner()
    reasoner.add_facts(edges)
    reasoner.add_rules(rules)
    return len(reasoner.least_model())


def ground(text):
    """A positive program is decided by grounding alone, so clingo need not solve or list its model."""
    control = clingo.Control(["--warn=none"])
    control.add("base", [], text)
    control.ground([("base", [])])
    return len(control.symbolic_atoms)


def whole_model(name, rules, numbered):
    edges = [(str(start), "edge", str(end)) for start, end in numbered]
    text = rules + " ".join(f"edge({start},{end})." for start, end in numbered)
    sizes = set()
    systems = {"ours": lambda: sizes.add(ours(rules, edges)), "clingo": lambda: sizes.add(ground(text))}
    times = race(systems, rounds=3)
    (size,) = sizes
    gain = f"**{figure(times['clingo'].median / times['ours'].median)}x**"
    return [name, f"{size - len(set(edges)):,}", times["ours"].show(1), times["clingo"].show(1), gain]


def ground_rules():
    forward = [f"p({number + 1}) :- p({number})." for number in range(GROUND_RULES)]
    orders = {
        "forward": forward,
        "backward": forward[::-1],
        "shuffled": random.Random(0).sample(forward, GROUND_RULES),
    }

    def decide(text):
        program = HornProgram(text, ["p(0)"])
        assert program.follows(f"p({GROUND_RULES})")
        gc.collect(0)  # The pass that the paused collector owes.

    times = race({order: partial(decide, "\n".join(rules)) for order, rules in orders.items()}, rounds=3)
    return table(list(times), [[timing.show(1) for timing in times.values()]])


def seconds_to_refuse():
    program = HornProgram(
        "big(A, B, C, D) :- n(A), n(B), n(C), n(D).", [f"n({number})" for number in range(1000)]
    )
    began = time.perf_counter()
    try:
        program.least_model()
    except TooManyFacts:
        return time.perf_counter() - began
    raise AssertionError("a model of 10^12 facts was not refused")


def run(options):
    rows = [whole_model(name, *workload) for name, workload in workloads().items()]
    return (
        "## Horn rules\n\n"
        "The whole least model, in seconds, loading included. clingo gets integers and only grounds. "
        "The two agree on the number of facts, and neither lists them. `ask` derives only the part that "
        "its claim needs.\n\n"
        f"{table(['Program', 'Derived facts', 'veritool', 'clingo', 'Gain'], rows)}\n\n"
        f"A chain of {GROUND_RULES:,} ground rules in three orders, parsing included, in seconds:\n\n"
        f"{ground_rules()}\n\n"
        f"A rule with 10¹² results is refused at {MAX_DERIVED:,}, after {figure(seconds_to_refuse())} s."
    )
