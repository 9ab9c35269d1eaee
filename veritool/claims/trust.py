"""How far a relation can be trusted to be transitive."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import NamedTuple

from veritool.claims.graph.digraph import Digraph
from veritool.claims.reasoner import GroundedReasoner
from veritool.errors import InputError


class Bounds(NamedTuple):
    low: float
    high: float
    successes: int
    trials: int


def clopper_pearson(successes: int, trials: int, *, confidence: float = 0.95) -> Bounds:
    """The exact two-sided interval for a rate. Without trials it is 0 to 1."""
    from scipy.special import betaincinv

    if not 0 <= successes <= trials or successes % 1 or trials % 1:
        raise InputError(
            f"expected whole numbers with successes from 0 to trials, not {successes} of {trials}"
        )
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, not {confidence!r}")
    tail, failures = (1 - confidence) / 2, trials - successes
    low = float(betaincinv(successes, failures + 1, tail)) if successes else 0.0
    high = float(betaincinv(successes + 1, failures, 1 - tail)) if failures else 1.0
    return Bounds(low, high, successes, trials)


def transitivity_bounds(
    reasoner: GroundedReasoner,
    relation: str,
    *,
    is_true: Callable[[str, str], bool] | None = None,
    samples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Bounds:
    """Bounds on the share of chains a → b → c, with a ≠ c, for which a → c is true.

    `is_true(a, c)` is the judge. Without one a pair is true if it is stated, which understates the share
    in a graph that leaves implied facts out. Past `samples` chains, that many are drawn at random.
    """
    for name, match in reasoner.unknown_names(relations=[relation]).items():
        raise InputError(
            f"no fact has the relation {name!r}" + (f"; did you mean {match!r}?" if match else "")
        )
    graph = Digraph((start, end) for start, _, end in reasoner.edges(relation))
    junctions = [(graph.predecessors(middle), graph.successors(middle)) for middle in graph.nodes()]
    counts = [len(starts) * len(ends) for starts, ends in junctions]
    if sum(counts) <= samples:
        chains = [(start, end) for starts, ends in junctions for start in starts for end in ends]
    else:
        rng = random.Random(seed)
        chains = [
            (rng.choice(starts), rng.choice(ends))
            for starts, ends in rng.choices(junctions, counts, k=samples)
        ]
    outcomes = [bool((is_true or graph.has)(start, end)) for start, end in chains if start != end]
    return clopper_pearson(sum(outcomes), len(outcomes), confidence=confidence)
