"""A weighted graph with numbered entities, which can be walked along each relation in both directions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from veritool.claims.names import WeightedFact

Edge = tuple[int, int, int]
NOWHERE: Mapping[int, float] = {}


def reverse(step: int) -> int:
    return step ^ 1


class Network:
    """Step 2k follows relation k, and step 2k + 1 goes against it."""

    def __init__(self, facts: Iterable[WeightedFact]) -> None:
        self.entities: dict[str, int] = {}
        self.steps: dict[str, int] = {}
        # For each step: start -> end -> weight.
        self.along: list[dict[int, dict[int, float]]] = []
        # For each entity: neighbour -> the steps that lead there.
        self.around: list[dict[int, list[int]]] = []
        # Sorted, so that the order of the facts does not change what is sampled.
        for subject, relation, object, weight in sorted(facts):
            if relation not in self.steps:
                self.steps[relation] = len(self.along)
                self.along += [{}, {}]
            start, step, end = self._number(subject), self.steps[relation], self._number(object)
            for here, way, there in ((start, step, end), (end, reverse(step), start)):
                self.along[way].setdefault(here, {})[there] = weight
                self.around[here].setdefault(there, []).append(way)
        self.names = list(self.entities)
        self.relations = list(self.steps)

    def _number(self, entity: str) -> int:
        if entity not in self.entities:
            self.entities[entity] = len(self.around)
            self.around.append({})
        return self.entities[entity]

    def ends(self, start: int, step: int) -> Mapping[int, float]:
        return self.along[step].get(start, NOWHERE)

    def weight(self, start: int, step: int, end: int) -> float:
        return self.ends(start, step).get(end, 0.0)

    def pairs(self, step: int) -> list[tuple[int, int]]:
        return [(start, end) for start, ends in self.along[step].items() for end in ends]
