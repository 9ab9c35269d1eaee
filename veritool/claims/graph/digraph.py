"""A directed graph that answers reachability by search, and by an index once that would have been cheaper."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from veritool.claims.graph import search
from veritool.claims.graph.labels import Labels

# Most nodes have few neighbours, and a tuple of them takes a quarter of the memory of a dict.
_Neighbours = tuple[str, ...] | dict[str, None]
_TUPLE_SIZE = 8

_GLANCE_NODES = 64
_MAX_UNINDEXED_EDGES = 32
# Building the index costs about as much as visiting this many nodes for each edge.
_BUILD_COST = 12


def _with(neighbours: _Neighbours, node: str) -> _Neighbours:
    if isinstance(neighbours, tuple):
        if len(neighbours) < _TUPLE_SIZE:
            return neighbours + (node,)  # noqa: RUF005 - unpacking takes twice as long
        neighbours = dict.fromkeys(neighbours)
    neighbours[node] = None
    return neighbours


def _detach(edges: dict[str, _Neighbours], node: str, neighbour: str) -> None:
    neighbours = edges[node]
    if len(neighbours) == 1:
        del edges[node]
    elif isinstance(neighbours, dict):
        del neighbours[neighbour]
    else:
        edges[node] = tuple(other for other in neighbours if other != neighbour)


class Digraph:
    """A path has one or more edges, so a node reaches itself only on a cycle."""

    __slots__ = ("_labels", "_unindexed", "_work", "predecessors", "size", "successors")

    def __init__(self, edges: Iterable[tuple[str, str]] = ()) -> None:
        self.successors: dict[str, _Neighbours] = {}
        self.predecessors: dict[str, _Neighbours] = {}
        self.size = 0
        self._labels: Labels | None = None
        self._unindexed: list[tuple[str, str]] = []
        self._work = 0
        for start, end in edges:
            self.add(start, end)

    def has(self, start: str, end: str) -> bool:
        return end in self.successors.get(start, ())

    def mentions(self, node: str) -> bool:
        return node in self.successors or node in self.predecessors

    def edges(self) -> Iterator[tuple[str, str]]:
        return ((start, end) for start, ends in self.successors.items() for end in ends)

    def add(self, start: str, end: str) -> None:
        ends = self.successors.get(start)
        if ends is not None and end in ends:
            return
        self.successors[start] = (end,) if ends is None else _with(ends, end)
        starts = self.predecessors.get(end)
        self.predecessors[end] = (start,) if starts is None else _with(starts, start)
        self.size += 1
        if self._labels is not None and not self._labels.reaches(start, end):
            self._unindexed.append((start, end))
            if len(self._unindexed) > _MAX_UNINDEXED_EDGES:
                self._set_index(None)

    def remove(self, start: str, end: str) -> None:
        if self.has(start, end):
            _detach(self.successors, start, end)
            _detach(self.predecessors, end, start)
            self.size -= 1
            self._set_index(None)

    def build_index(self) -> None:
        self._set_index(Labels(self.successors, self.predecessors))

    def _set_index(self, labels: Labels | None) -> None:
        self._labels = labels
        self._unindexed = []
        self._work = 0

    def reaches(self, start: str, goal: str) -> bool:
        if self._labels is not None and not self._unindexed:
            return self._labels.reaches(start, goal)
        # In a hierarchy a node has few ancestors, and listing them beats setting up a search.
        successors = self.successors
        nodes = [start]
        for node in nodes:
            if node in successors:
                ends = successors[node]
                if goal in ends:
                    return True
                nodes += ends
                if len(nodes) > _GLANCE_NODES:
                    return self._search(start, goal)
        return False

    def _search(self, start: str, goal: str) -> bool:
        if self._work > _BUILD_COST * self.size:
            self.build_index()
        if self._labels is not None:
            return self._reaches_across_new_edges(self._labels, start, goal)
        found, visited = search.connects(self.successors, self.predecessors, start, goal)
        self._work += visited + _GLANCE_NODES
        return found

    def _reaches_across_new_edges(self, labels: Labels, start: str, goal: str) -> bool:
        reached, unused = [start], self._unindexed
        for node in reached:
            self._work += 4 * len(unused)
            if labels.reaches(node, goal):
                return True
            usable = {edge: edge[1] for edge in unused if node == edge[0] or labels.reaches(node, edge[0])}
            if goal in usable.values():
                return True
            reached += usable.values()
            unused = [edge for edge in unused if edge not in usable]
        return False

    def path(self, start: str, goal: str) -> list[str] | None:
        """A shortest path."""
        if self._labels is not None and not self.reaches(start, goal):
            return None
        return search.shortest_path(self.successors, self.predecessors, start, goal)

    def cycles(self) -> Iterator[list[str]]:
        """Short cycles, each ending where it starts, that between them take in every edge on a cycle."""
        for members, _ in search.components(self.successors, self.successors):
            inside = set(members)
            covered: set[tuple[str, str]] = set()
            for start in members:
                for end in self.successors.get(start, ()):
                    if end in inside and (start, end) not in covered:
                        back = [end] if end == start else self.path(end, start)
                        assert back is not None, "the two are in one component"
                        covered.update(pairwise([start, *back]))
                        yield [start, *back]
