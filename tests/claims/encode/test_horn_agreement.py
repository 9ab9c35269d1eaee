from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tests import lean
from tests.claims.encode import cases
from veritool.claims.encode import horn
from veritool.claims.encode.records import atom_record, rule_record
from veritool.claims.horn import HornProgram
from veritool.smt.terms import render


def test_fast_engine_z3_lean_and_clingo_agree_and_the_queries_are_the_same_bytes():
    reached = Counter()

    @given(cases.programs(), st.randoms(use_true_random=True))
    def agree(program, random):
        facts, rules = program
        model = cases.clingo_model(facts, rules)
        fast = HornProgram(rules, facts)
        records = {"facts": list(map(atom_record, facts)), "rules": list(map(rule_record, rules))}
        for claim in cases.claims_about(facts, model, random):
            spec = lean.ask("horn", claim=atom_record(claim), **records)
            query = horn.query(facts, rules, claim)
            assert render(query.script()) == spec["query"]
            assert fast.follows(claim) == query.decide(60).holds == spec["holds"] == (claim in model)
            assert set(map(str, spec["model"])) == {str(atom_record(atom)) for atom in model}
            reached[spec["holds"], len(query.clauses) > 2] += 1
        assert set(fast.least_model()) == model

    agree()
    assert min(reached[holds, long] for holds in (True, False) for long in (True, False)) >= 10
