"""Loading a graph and asking for chains in it, beside networkx."""

import gc
import random
import time
import tracemalloc
from functools import partial

import networkx as nx

from benchmarks.report import figure, race, table
from veritool import GroundedReasoner

EDGES = 100_000
VIA = "r"
LONG_RUN = 25


def tree(rng):
    """Each node points to its parent, about as deep as WordNet's nouns."""
    return [(node, rng.randrange(node)) for node in range(1, EDGES + 1)]


def hierarchy(rng):
    """The tree, with a second parent for one node in ten."""
    edges = tree(rng)[: EDGES * 10 // 11]
    return edges + [(node, rng.randrange(node)) for node, _ in rng.sample(edges, EDGES - len(edges))]


def dag(rng):
    return [tuple(sorted(rng.sample(range(EDGES // 4), 2))) for _ in range(EDGES)]


def chain(rng):
    return [(node, node + 1) for node in range(EDGES)]


def cyclic(rng):
    return [tuple(rng.sample(range(EDGES // 3), 2)) for _ in range(EDGES)]


# Each with the number of questions a round.
SHAPES = {
    "tree": (tree, 2000),
    "hierarchy": (hierarchy, 2000),
    "random DAG": (dag, 1000),
    "chain": (chain, 10),
    "cyclic": (cyclic, 400),
}


def named(edges):
    return [(f"n{start}", VIA, f"n{end}") for start, end in edges]


def load_ours(facts):
    reasoner = GroundedReasoner()
    reasoner.add_facts(facts)
    gc.collect(0)  # Loading pauses the collector, and the pass that it then owes belongs to the load.
    return reasoner


def load_networkx(facts):
    return nx.DiGraph((start, end) for start, _, end in facts)


def megabytes(load, facts):
    tracemalloc.start()
    loaded = load(facts)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del loaded
    return peak / 1e6


def questions(graph, count, rng):
    """Half are random pairs, and half the ends of a random walk, so that both answers are common."""
    nodes = list(graph)
    pairs = []
    while len(pairs) < count:
        start = end = rng.choice(nodes)
        if len(pairs) % 2:
            end = rng.choice(nodes)
        else:
            for _ in range(rng.randint(1, 12)):
                end = rng.choice(list(graph.succ[end]) or [end])
        if start != end:
            pairs.append((start, end))
    return pairs


def networkx_path(graph, start, end):
    try:
        return nx.bidirectional_shortest_path(graph, start, end)
    except nx.NetworkXNoPath:
        return None


def compare(facts, count, rng):
    graph, searching, indexed = load_networkx(facts), load_ours(facts), load_ours(facts)
    pairs = questions(graph, count, rng)
    began = time.perf_counter()
    indexed.build_index(VIA)
    build = time.perf_counter() - began
    for start, end in pairs:
        path = networkx_path(graph, start, end)
        assert indexed.reaches(start, end, VIA) == (path is not None)
        assert len(searching.verify(start, end, VIA).proof or ()) == len(path or ())

    def unindexed():
        # A removal drops all that earlier questions left, so each round starts as after loading.
        searching.remove_fact(*facts[0])
        searching.add_fact(*facts[0])
        return [searching.reaches(start, end, VIA) for start, end in pairs]

    gc.collect()
    times = race(
        {
            "has_path": lambda: [nx.has_path(graph, start, end) for start, end in pairs],
            "unindexed": unindexed,
            "indexed": lambda: [indexed.reaches(start, end, VIA) for start, end in pairs],
            "path": lambda: [networkx_path(graph, start, end) for start, end in pairs],
            "verify": lambda: [searching.verify(start, end, VIA) for start, end in pairs],
        },
        rounds=5,
        per=count,
    )

    def write_and_ask():
        for number, (start, end) in enumerate(pairs):
            indexed.add_fact(f"new{number}", VIA, start)
            indexed.reaches(f"new{number}", end, VIA)

    written = race({"write": write_and_ask}, rounds=1, per=count)["write"]

    def versus(name, peer):
        return f"{times[name].show()}, **{figure(times[peer].median / times[name].median)}x**"

    yes_or_no = [times["has_path"].show(), versus("unindexed", "has_path"), versus("indexed", "has_path")]
    return [*yes_or_no, figure(build), figure(written.median * 1e6)], [
        times["path"].show(),
        versus("verify", "path"),
    ]


def long_run(facts, count, rng):
    """The gain over enough questions for `reaches` to build its index, which is counted, where it pays."""
    graph, reasoner = load_networkx(facts), load_ours(facts)
    pairs = questions(graph, LONG_RUN * count, rng)
    gc.collect()
    times = race(
        {
            "has_path": lambda: [nx.has_path(graph, start, end) for start, end in pairs],
            "reaches": lambda: [reasoner.reaches(start, end, VIA) for start, end in pairs],
        },
        rounds=1,
    )
    return f"{len(pairs):,} questions, **{figure(times['has_path'].median / times['reaches'].median)}x**"


def solver_row(name, facts):
    reasoner = load_ours(facts)
    start, end = facts[0][0], facts[-1][2]
    verdicts = []
    times = race(
        {
            "forward": lambda: verdicts.append(reasoner.verify(start, end, VIA, engine="both")),
            "backward": lambda: verdicts.append(reasoner.verify(end, start, VIA, engine="both")),
        },
        rounds=3,
    )
    assert not any(verdict.problem for verdict in verdicts)
    return [name, times["forward"].show(1), times["backward"].show(1)]


def run(options):
    loading, answering, proving, solving = [], [], [], []
    for name, (shape, count) in SHAPES.items():
        rng = random.Random(0)
        facts = named(shape(rng))
        loaders = {"veritool": load_ours, "networkx": load_networkx}
        times = race({system: partial(load, facts) for system, load in loaders.items()}, rounds=3)
        sizes = [figure(megabytes(load, facts)) for load in loaders.values()]
        loading.append([name, times["veritool"].show(1), sizes[0], times["networkx"].show(1), sizes[1]])
        yes_or_no, with_proof = compare(facts, count, rng)
        answering.append([name, *yes_or_no, long_run(facts, count, rng)])
        proving.append([name, *with_proof])
        if name in ("chain", "cyclic"):
            solving.append(solver_row(name, facts[: EDGES // 2]))
    speed = ["Graph", "networkx `has_path`", "`reaches`, no index", "`reaches`, indexed"]
    return "\n\n".join(
        [
            "## Chains of relations",
            f"Generated graphs of {EDGES:,} edges. The tree and the hierarchy (a tenth of its nodes have two "
            "parents) point to their root. Half the questions are random pairs, and half the ends of a short "
            "random walk. Memory is the peak that `tracemalloc` sees while loading, without the names' text.",
            table(["Loading", "veritool, s", "MB", "networkx, s", "MB"], loading),
            "Yes or no, in µs a question, with the gain over networkx. `reaches` builds its index on "
            "`build_index`, or by itself once searching has cost as much. With no index, each round starts "
            "afresh and pays for the landmark that it picks after a few long searches. "
            "*Write, then ask* starts from the index and "
            "adds a fact before each question. *A long run* is one round from a fresh load, and "
            "counts any index that `reaches` builds on the way.",
            table([*speed, "Building the index, s", "Write, then ask", "A long run"], answering),
            "With the shortest proof and no index, in µs a question:",
            table(["Graph", "networkx `bidirectional_shortest_path`", "`verify`"], proving),
            f'Z3 on {EDGES // 2:,} edges (`engine="both"`, encoding included), in seconds:',
            table(["Graph", "First node to last", "Last to first"], solving),
        ]
    )
