from collections import Counter

import pytest
from hypothesis import given

from tests import lean
from tests.claims.encode import cases
from veritool import GroundedReasoner
from veritool.claims.encode import closure
from veritool.smt import solver
from veritool.smt.terms import render


def test_fast_engine_z3_lean_and_networkx_agree_and_the_queries_are_the_same_bytes():
    reached = Counter()

    @given(cases.graphs, cases.entities, cases.vias)
    def agree(edges, subject, via):
        fast = GroundedReasoner()
        fast.add_facts(edges)
        for object in cases.ENTITIES:
            distance = cases.networkx_distance(edges, subject, object, via)
            spec = lean.ask("closure", edges=edges, subject=subject, object=object, via=via)
            query = closure.query(edges, subject, object, via)
            verdict = fast.verify(subject, object, via)
            assert render(query.script()) == spec["query"]
            assert verdict.grounded == query.decide(60).holds == spec["holds"] == (distance is not None)
            assert fast.reaches(subject, object, via) == verdict.grounded
            assert distance is None or len(verdict.proof) == distance + 1
            reached[type(via), verdict.grounded] += 1

    agree()
    assert len(reached) == 6


def test_the_model_of_a_false_claim_is_closed_and_lacks_the_object():
    edges = [("a", "r", "b"), ("b", "r", "c"), ("d", "r", "a"), ("c", "s", "d")]
    answer = closure.decide(edges, "a", "d", "r")
    assert answer.holds is False
    assert {"b", "c"} <= answer.model
    assert "d" not in answer.model


def test_a_model_that_is_no_counterexample_is_an_error(monkeypatch):
    monkeypatch.setattr(
        solver, "check", lambda _, read, **__: solver.Answer("sat", dict.fromkeys(read, False))
    )
    with pytest.raises(solver.SolverError, match="no counterexample"):
        closure.decide([("a", "r", "b")], "a", "b")


def test_unknown_is_neither_yes_nor_no(monkeypatch):
    monkeypatch.setattr(solver, "check", lambda *_, **__: solver.Answer("unknown", {}, "out of time"))
    assert closure.decide([("a", "r", "b")], "a", "b") == (None, frozenset(), "out of time")
