import itertools
import random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veritool.claims.graph import digraph, labels, landmark
from veritool.claims.graph.digraph import Digraph

NODES = "abcdefg"
edge_lists = st.lists(st.tuples(st.sampled_from(NODES), st.sampled_from(NODES)), max_size=12)


def steps_from(peer, start):
    """The length of the shortest path of one or more edges to each node."""
    firsts = list(peer.succ[start]) if start in peer else []
    return {node: depth for depth, layer in enumerate(nx.bfs_layers(peer, firsts), 1) for node in layer}


def assert_same_answers(graph, peer, starts, goals):
    for start in starts:
        steps = steps_from(peer, start)
        for goal in goals:
            assert graph.reaches(start, goal) == (goal in steps)
            path = graph.path(start, goal)
            assert (path and len(path) - 1) == steps.get(goal)
            assert path is None or (nx.is_path(peer, path) and (path[0], path[-1]) == (start, goal))


@given(edge_lists)
def test_search_and_index_equal_networkx(edges):
    graph, peer = Digraph(edges), nx.DiGraph(edges)
    assert_same_answers(graph, peer, NODES, NODES)
    graph.build_index()
    assert_same_answers(graph, peer, NODES, NODES)


@pytest.mark.parametrize("seed", range(6))
def test_writes_keep_the_answers_right_as_the_index_comes_and_goes(seed, monkeypatch):
    # So few bits and so short a glance leave most questions to the later stages.
    monkeypatch.setattr(labels, "_HUBS", 2)
    monkeypatch.setattr(labels, "_BLOCKS", 4)
    monkeypatch.setattr(digraph, "_GLANCE_NODES", 2)
    rng = random.Random(seed)
    nodes = [f"n{number:02}" for number in range(70)]
    graph, peer = Digraph(), nx.DiGraph()
    for _ in range(220):
        if peer.edges and rng.random() < 0.08:
            edge = rng.choice(list(peer.edges))
            graph.remove(*edge)
            peer.remove_edge(*edge)
        else:
            edge = [rng.choice(nodes[:2] if rng.random() < 0.2 else nodes), rng.choice(nodes)]
            edge = edge if rng.random() < seed / 10 else sorted(edge)
            graph.add(*edge)
            peer.add_edge(*edge)
        assert_same_answers(graph, peer, rng.sample(nodes, 3), rng.sample(nodes, 10))
    assert set(graph.edges()) == set(peer.edges)


def test_the_index_is_built_after_enough_searching_and_survives_an_addition(monkeypatch):
    builds = []
    monkeypatch.setattr(digraph, "Labels", lambda *sides: builds.append(1) or labels.Labels(*sides))
    graph = Digraph(itertools.pairwise(map(str, range(3000))))
    assert graph.reaches("0", "2999") and not builds
    assert all(graph.reaches("0", "2999") for _ in range(50)) and len(builds) == 1
    graph.add("2999", "end")
    assert graph.reaches("0", "end")
    graph.remove("1500", "1501")
    assert not graph.reaches("0", "end") and len(builds) == 1


@given(edge_lists)
def test_cycles_take_in_just_the_edges_that_lie_on_one(edges):
    peer = nx.DiGraph(edges)
    cycles = list(Digraph(edges).cycles())
    assert all(cycle[0] == cycle[-1] for cycle in cycles)
    covered = {edge for cycle in cycles for edge in itertools.pairwise(cycle)}
    assert covered == {(start, end) for start, end in edges if nx.has_path(peer, end, start)}


def test_nodes_that_lost_their_edges_are_forgotten():
    graph = Digraph([("a", "b")])
    for number in range(100):
        graph.add("b", f"n{number}")
        assert graph.path("a", f"n{number}") == ["a", "b", f"n{number}"]
        graph.remove("b", f"n{number}")
        assert list(graph.nodes()) == ["a", "b"] and not graph.mentions(f"n{number}")
    assert len(graph._names) < 10


def test_a_landmark_spares_searches_and_goes_with_a_removal(monkeypatch):
    answers, joins = [], landmark.Landmark.joins
    monkeypatch.setattr(landmark.Landmark, "joins", lambda *args: answers.append(joins(*args)) or answers[-1])
    monkeypatch.setattr(digraph, "_BUILD_COST", 10**6)
    rng = random.Random(0)
    # Two tangles, and one edge from the first to the second.
    sides = [[f"{side}{number}" for number in range(150)] for side in "ab"]
    edges = [tuple(rng.sample(nodes, 2)) for nodes in sides for _ in range(450)] + [("a0", "b0")]
    graph, peer, asked = Digraph(edges), nx.DiGraph(edges), sides[0][:15] + sides[1][:15]
    assert_same_answers(graph, peer, asked, asked)
    assert True in answers and False in answers
    graph.remove("a0", "b0")
    peer.remove_edge("a0", "b0")
    assert_same_answers(graph, peer, asked, asked)
