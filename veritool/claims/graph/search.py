"""Searches over adjacency maps. None recurses, so depth is no limit."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

Adjacency = Mapping[str, Collection[str]]
_Parents = dict[str, str | None]


def _trail(node: str | None, parents: _Parents) -> list[str]:
    nodes = []
    while node is not None:
        nodes.append(node)
        node = parents[node]
    return nodes


def shortest_path(successors: Adjacency, predecessors: Adjacency, start: str, goal: str) -> list[str] | None:
    """A shortest path of one or more edges, found breadth first from both ends."""
    if start == goal:
        if start in successors.get(start, ()):
            return [start, start]
        # A cycle is a path back from any successor.
        ahead: _Parents = dict.fromkeys(successors.get(start, ()))
        prefix = [start]
    else:
        ahead, prefix = {start: None}, []
    behind: _Parents = {goal: None}
    frontier, seen, edges = list(ahead), ahead, successors
    other_frontier, other_seen, other_edges = [goal], behind, predecessors
    while frontier:
        if len(frontier) > len(other_frontier):
            frontier, other_frontier = other_frontier, frontier
            seen, other_seen = other_seen, seen
            edges, other_edges = other_edges, edges
        level, frontier = frontier, []
        for node in level:
            for neighbour in edges.get(node, ()):
                if neighbour not in seen:
                    seen[neighbour] = node
                    if neighbour in other_seen:
                        return prefix + _trail(neighbour, ahead)[::-1] + _trail(behind[neighbour], behind)
                    frontier.append(neighbour)
    return None


def connects(successors: Adjacency, predecessors: Adjacency, start: str, goal: str) -> tuple[bool, int]:
    """Whether a path of one or more edges exists, and how many nodes it took to find out.

    It need not be the shortest, so each end keeps a plain queue, and the shorter queue moves.
    """
    queue, other_queue = list(successors.get(start, ())), [goal]
    seen, other_seen = set(queue), {goal}
    if goal in seen:
        return True, 0
    edges, other_edges = successors.get, predecessors.get
    waiting, other_waiting = iter(queue), iter(other_queue)
    done = other_done = 0
    while True:
        # The slack saves changing ends at every node.
        turn_ends = len(other_queue) - other_done + 4
        for node in waiting:
            done += 1
            for neighbour in edges(node, ()):
                if neighbour not in seen:
                    if neighbour in other_seen:
                        return True, len(seen) + len(other_seen)
                    seen.add(neighbour)
                    queue.append(neighbour)
            if len(queue) - done > turn_ends:
                break
        else:
            return False, len(seen) + len(other_seen)
        queue, other_queue, seen, other_seen = other_queue, queue, other_seen, seen
        edges, other_edges, waiting, other_waiting = other_edges, edges, other_waiting, waiting
        done, other_done = other_done, done


def path_along(steps: Sequence[Adjacency], start: str, goal: str) -> list[str] | None:
    """A path that takes one edge from each of `steps` in turn."""
    levels: list[dict[str, str]] = [{start: start}]
    for edges in steps:
        levels.append({neighbour: node for node in levels[-1] for neighbour in edges.get(node, ())})
    if goal not in levels[-1]:
        return None
    path = [goal]
    for level in reversed(levels[1:]):
        path.append(level[path[-1]])
    return path[::-1]


def components(successors: Adjacency, roots: Iterable[str]) -> Iterator[tuple[list[str], int]]:
    """Tarjan's strongly connected components of what `roots` reach, each after all that it reaches.

    With each comes the number of the first component found below it: it reaches all from there to itself.
    """
    finished = float("inf")
    low: dict[str, float] = {}
    open_nodes: list[str] = []
    count = 0
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        open_nodes.append(root)
        calls = [(root, iter(successors.get(root, ())), 0, count)]
        while calls:
            node, neighbours, place, first = calls[-1]
            for neighbour in neighbours:
                if neighbour not in low:
                    low[neighbour] = len(open_nodes)
                    calls.append((neighbour, iter(successors.get(neighbour, ())), len(open_nodes), count))
                    open_nodes.append(neighbour)
                    break
                if low[neighbour] < low[node]:
                    low[node] = low[neighbour]
            else:
                calls.pop()
                if low[node] == place:
                    members = open_nodes[place:]
                    del open_nodes[place:]
                    for member in members:
                        low[member] = finished
                    yield members, first
                    count += 1
                elif low[node] < low[calls[-1][0]]:
                    low[calls[-1][0]] = low[node]
