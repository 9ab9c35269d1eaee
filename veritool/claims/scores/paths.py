"""Path rules such as `speaks(X, Y) :- citizen(X, A), language(A, Y)`, mined by sampling.

A path never visits an entity twice, so no fact is evidence for itself.
"""

from __future__ import annotations

import random
from collections import Counter
from itertools import islice, product
from typing import NamedTuple

from veritool.claims.scores.network import Network, reverse

Body = tuple[int, ...]

_FACTS_SAMPLED = 150
_NEIGHBOURS_SAMPLED = 12
_BODIES_TRIED = {1: 20, 2: 60, 3: 60}
_WALKS = 400
_RULES_KEPT = 40
# Imagined counterexamples, which keep a rule with little support from looking certain.
PESSIMISM = 5


class PathRule(NamedTuple):
    confidence: float
    body: Body


def strength(network: Network, body: Body, start: int, end: int) -> float:
    """The largest product of weights over the paths of this shape from `start` to `end`, or 0."""
    firsts = network.ends(start, body[0])
    if len(body) == 1 or not firsts:
        return firsts.get(end, 0.0)
    lasts = network.ends(end, reverse(body[-1]))
    if len(body) == 2:
        return max(
            (firsts[z] * lasts[z] for z in firsts.keys() & lasts.keys() if z not in (start, end)), default=0.0
        )
    middle = body[1]
    if len(firsts) > len(lasts):
        firsts, lasts, middle = lasts, firsts, reverse(middle)
    best = 0.0
    for near, first_weight in firsts.items():
        if first_weight > best and near != start and near != end:
            onward = network.ends(near, middle)
            for far in onward.keys() & lasts.keys():
                if far not in (start, end, near):
                    best = max(best, first_weight * onward[far] * lasts[far])
                    if best == 1:
                        return best
    return best


def _bodies(network: Network, start: int, end: int, rng: random.Random) -> set[Body]:
    """Shapes of the paths between two entities: all of one and two steps, and some of three."""
    around = network.around

    def through(here: int) -> list[int]:
        return [node for node in around[here].keys() & around[end].keys() if node not in (start, here, end)]

    bodies: set[Body] = {(step,) for step in around[start].get(end, ())}
    for middle in through(start):
        bodies.update(product(around[start][middle], around[middle][end]))
    nears = [node for node in around[start] if node not in (start, end)]
    for near in rng.sample(nears, min(len(nears), _NEIGHBOURS_SAMPLED)):
        for far in islice(through(near), _NEIGHBOURS_SAMPLED):
            bodies.update(product(around[start][near], around[near][far], around[far][end]))
    return bodies


class _Walker:
    def __init__(self, network: Network, rng: random.Random) -> None:
        self._network = network
        self._random = rng.random
        self._choices = [{start: tuple(ends) for start, ends in edges.items()} for edges in network.along]

    def confidence(self, head: int, body: Body) -> float:
        """Of the pairs that the body joins, the weighted share that have the head.

        Only subjects with some fact of the head count, since the graph may know nothing of the others.
        """
        starts = list(self._choices[body[0]].keys() & self._choices[head].keys())
        steps = [self._choices[step] for step in body]
        pairs = set()
        for _ in range(_WALKS):
            path = [starts[int(self._random() * len(starts))]]
            for choices in steps:
                ends = choices.get(path[-1])
                if ends is None or (node := ends[int(self._random() * len(ends))]) in path:
                    break
                path.append(node)
            else:
                pairs.add((path[0], path[-1]))
        return sum(self._network.weight(start, head, end) for start, end in pairs) / (len(pairs) + PESSIMISM)


def mine_paths(network: Network, rng: random.Random) -> dict[int, list[PathRule]]:
    """For each relation's forward step, its best rules, most confident first."""
    walker = _Walker(network, rng)
    mined = {}
    for head in network.steps.values():
        pairs = network.pairs(head)
        support: Counter[Body] = Counter()
        for start, end in rng.sample(pairs, min(len(pairs), _FACTS_SAMPLED)):
            support.update(_bodies(network, start, end, rng) - {(head,)})
        rules = []
        for length, count in _BODIES_TRIED.items():
            common = (body for body, seen in support.most_common() if len(body) == length and seen > 1)
            rules += [PathRule(walker.confidence(head, body), body) for body in islice(common, count)]
        mined[head] = sorted((rule for rule in rules if rule.confidence), reverse=True)[:_RULES_KEPT]
    return mined
