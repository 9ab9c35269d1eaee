import pytest

from veritool import CausalGraph, InputError


@pytest.fixture
def graph():
    graph = CausalGraph()
    graph.add_event("deploy", 1)
    graph.add_event("cache flush", 2)
    graph.add_event("memory leak", 3, causes=["deploy"])
    graph.add_event("outage", 4, causes=["memory leak"])
    return graph


def test_a_cause_must_precede_and_reach_its_effect(graph):
    assert graph.check("deploy", "outage").path == ("deploy", "memory leak", "outage")
    assert graph.check("outage", "deploy").status == graph.check("deploy", "deploy").status == "contradicted"
    assert graph.check("cache flush", "outage").status == "unsupported"
    assert "did you mean 'deploy'" in graph.check("deplyo", "outage").reason
    graph.add_cause("cache flush", "outage")
    assert graph.check("cache flush", "outage")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("The deploy caused the outage.", "supported"),
        ("The outage was caused by the deploy.", "supported"),
        ("Because of the memory leak, there was an outage.", "supported"),
        ("The deploy caused a memory leak, which led to the outage.", "supported"),
        ("The outage did not cause the deploy.", "supported"),
        ("The deploy was due to the outage.", "contradicted"),
        ("The deploy didn't cause the outage.", "contradicted"),
        ("The outage was not caused by the deploy.", "contradicted"),
        ("The deploy and the cache flush caused the outage.", "unsupported"),
        ("The cache flush did not cause the outage.", "unsupported"),
        ("The second deploy caused the outage.", "unchecked"),
        ("Sunspots caused the outage.", "unchecked"),
    ],
)
def test_causal_claims_in_text(graph, text, status):
    assert [claim.status for claim in graph.verify(f"It was a long night. {text}").claims] == [status]


def test_the_graph_refuses_what_cannot_be(graph):
    with pytest.raises(InputError, match="did not come before"):
        graph.add_cause("outage", "deploy")
    with pytest.raises(InputError, match="unknown event"):
        graph.add_event("page", 5, causes=["outage", "alarm"])
    assert "unknown event" in graph.check("outage", "page").reason
    with pytest.raises(InputError, match="recorded already"):
        graph.add_event("deploy", 9)
