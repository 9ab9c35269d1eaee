"""Triples, as one graph for each relation and merged graphs for the questions that span several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from veritool.claims.declarations import Declarations
from veritool.claims.graph.digraph import Digraph
from veritool.claims.names import WeightedFact

Triple = tuple[str, str, str]


class FactGraph:
    """`view(via)` has the facts of `via` (of any relation for None) and their declared mirror images."""

    def __init__(self, declarations: Declarations) -> None:
        self.stated: dict[str, Digraph] = {}
        self.weights: dict[Triple, float] = {}
        self.views: dict[str | None, Digraph] = {}
        self._merged: dict[str | None, Digraph] = {}
        self._declarations = declarations

    def __iter__(self) -> Iterator[Triple]:
        return ((start, name, end) for name, graph in self.stated.items() for start, end in graph.edges())

    def has(self, subject: str, relation: str, object: str) -> bool:
        return relation in self.stated and self.stated[relation].has(subject, object)

    def mentions(self, entity: str) -> bool:
        return any(graph.mentions(entity) for graph in self.stated.values())

    def entities(self) -> list[str]:
        sides = (side for graph in self.stated.values() for side in (graph.successors, graph.predecessors))
        return list({entity: None for side in sides for entity in side})

    def add(self, facts: Iterable[WeightedFact]) -> None:
        # Equal names become one object, which saves memory and makes looking them up quicker.
        shared: dict[str, str] = {}
        for subject, relation, object, weight in facts:
            subject, object = shared.setdefault(subject, subject), shared.setdefault(object, object)
            graph = self.stated.get(relation)
            if graph is None:
                graph = self.stated[relation] = Digraph()
                self.views.clear()
            graph.add(subject, object)
            if weight != 1:
                self.weights[subject, relation, object] = weight
            elif self.weights:
                self.weights.pop((subject, relation, object), None)
            if self._merged:
                for _, view, start, end in self._images(subject, relation, object):
                    view.add(start, end)

    def remove(self, subject: str, relation: str, object: str) -> None:
        self.stated[relation].remove(subject, object)
        self.weights.pop((subject, relation, object), None)
        for via, view, start, end in self._images(subject, relation, object):
            if not self.behind(start, via, end):
                view.remove(start, end)

    def forget_views(self) -> None:
        """To be called when the declarations change."""
        self.views.clear()
        self._merged.clear()

    def view(self, via: str | None) -> Digraph:
        if via in self.views:
            return self.views[via]
        sources = self._sources(via)
        if not sources:
            return Digraph()
        if via in self._merged:
            graph = self._merged[via]
        elif len(sources) == 1 and not sources[0][1]:
            graph = self.stated[sources[0][0]]
        else:
            graph = self._merged[via] = Digraph(self.pairs(via))
        self.views[via] = graph
        return graph

    def pairs(self, via: str | None) -> Iterator[tuple[str, str]]:
        """The edges of `view(via)`, read afresh from the stated facts."""
        for relation, flipped in self._sources(via):
            for start, end in self.stated[relation].edges():
                yield (end, start) if flipped else (start, end)

    def behind(self, start: str, via: str | None, end: str) -> list[Triple]:
        """The stated facts that give `view(via)` this edge."""
        candidates = [
            (end, name, start) if flipped else (start, name, end) for name, flipped in self._sources(via)
        ]
        return [triple for triple in candidates if self.has(*triple)]

    def weight(self, start: str, via: str | None, end: str) -> float:
        """The weight of an edge of `view(via)`: that of the strongest fact behind it."""
        if not self.weights:
            return 1.0
        return max(self.weights.get(triple, 1.0) for triple in self.behind(start, via, end))

    def _sources(self, via: str | None) -> list[tuple[str, bool]]:
        """The stated relations that feed a view, and whether each is read backwards."""
        if via is not None:
            return [source for source in self._declarations.equivalents(via) if source[0] in self.stated]
        return [(name, flipped) for name in self.stated for flipped in self._directions(name, None)]

    def _directions(self, relation: str, via: str | None) -> list[bool]:
        equivalents = self._declarations.equivalents(relation)
        return sorted({flipped for name, flipped in equivalents if via in (None, name)})

    def _images(
        self, subject: str, relation: str, object: str
    ) -> Iterator[tuple[str | None, Digraph, str, str]]:
        for via, view in self._merged.items():
            for flipped in self._directions(relation, via):
                yield (via, view, object, subject) if flipped else (via, view, subject, object)
