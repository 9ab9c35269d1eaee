"""A reachability index: a few numbers for each strongly connected component, which settle most questions."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from itertools import chain

from veritool.claims.graph.search import Adjacency, components

_HUBS = 512
_BLOCKS = 256


@dataclass(slots=True, eq=False)
class _Component:
    """It reaches no component with a higher `number`, and all from `first` to `number`.

    `back_number` and `back_first` say the same of the reversed graph. `below` and `above` have a bit for
    each block of numbers that it reaches or is reached from; `hubs_below` and `hubs_above` one for each hub.
    """

    number: int
    first: int
    is_cyclic: bool = False
    successors: tuple[_Component, ...] = ()
    back_number: int = 0
    back_first: int = 0
    below: int = 0
    above: int = 0
    hubs_below: int = 0
    hubs_above: int = 0


class Labels:
    """Exact answers about the graph as it was when the index was built."""

    def __init__(self, successors: Adjacency, predecessors: Adjacency) -> None:
        self._of: dict[str, _Component] = {}
        order = self._condense(successors, predecessors)
        sinks = (node for node in predecessors if node not in successors)
        for number, (members, first) in enumerate(components(predecessors, chain(sinks, predecessors))):
            component = self._of[members[0]]
            component.back_number, component.back_first = number, first
        _mark(order)

    def _condense(self, successors: Adjacency, predecessors: Adjacency) -> list[_Component]:
        component_of = self._of
        order = []
        # Starting from the sources makes the intervals wide.
        sources = (node for node in successors if node not in predecessors)
        for number, (members, first) in enumerate(components(successors, chain(sources, successors))):
            component = _Component(number, first)
            for member in members:
                component_of[member] = component
            reached = {component_of[node]: None for member in members for node in successors.get(member, ())}
            component.is_cyclic = component in reached
            reached.pop(component, None)
            component.successors = tuple(reached)
            order.append(component)
        return order

    def reaches(self, start: str, goal: str) -> bool:
        source, target = self._of.get(start), self._of.get(goal)
        if source is None or target is None:
            return False
        if source is target:
            return source.is_cyclic
        pending, seen = [source], set()
        while pending:
            here = pending.pop()
            if here.number < target.number or here.back_number > target.back_number:
                continue
            if here.first <= target.number or here.back_number >= target.back_first:
                return True
            if here.hubs_below & target.hubs_above:
                return True
            covers = here.below | target.below == here.below and here.above | target.above == target.above
            if covers and here not in seen:
                seen.add(here)
                pending += here.successors
        return False


def _mark(order: list[_Component]) -> None:
    """Set the bits. In `order`, each component comes after those that it reaches."""
    entering = [0] * len(order)
    for component in order:
        for successor in component.successors:
            entering[successor.number] += 1
    hubs = heapq.nlargest(_HUBS, order, key=lambda each: entering[each.number] * len(each.successors))
    for bit, hub in enumerate(hubs):
        hub.hubs_below = hub.hubs_above = 1 << bit
    blocks = [1 << bit for bit in range(_BLOCKS)]
    for component in order:
        component.below = component.above = blocks[component.number * _BLOCKS // len(order)]
        for successor in component.successors:
            component.below |= successor.below
            component.hubs_below |= successor.hubs_below
    for component in reversed(order):
        for successor in component.successors:
            successor.above |= component.above
            successor.hubs_above |= component.hubs_above
