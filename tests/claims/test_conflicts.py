from hypothesis import given
from hypothesis import strategies as st

from veritool import GroundedReasoner

triples = st.tuples(st.sampled_from("abcd"), st.sampled_from("rst"), st.sampled_from("abcd"))


def reasoner_of(text):
    reasoner = GroundedReasoner()
    reasoner.add_rules(text)
    return reasoner


@given(st.lists(triples, max_size=10), st.booleans(), st.booleans())
def test_a_claim_is_contradicted_just_if_adding_it_makes_a_breach(claims, functional, acyclic):
    reasoner = GroundedReasoner()
    reasoner.declare("r", inverse="s", functional=functional, acyclic=acyclic, disjoint="t")
    for claim in claims:
        status = reasoner.ask(claim).status
        reasoner.add_fact(*claim)
        assert bool(reasoner.contradictions()) == (status == "contradicted")
        if status == "contradicted":
            reasoner.remove_fact(*claim)


def test_every_kind_of_breach_is_listed_with_its_facts():
    reasoner = reasoner_of("""
        born(a, paris). born(a, rome). boss(a, b). boss(b, a). boss(b, c). boss(c, b).
        cat(tom). dog(tom). on. -on.
        bird(pingu). penguin(pingu). flies(X) :- bird(X). -flies(X) :- penguin(X).
    """)
    reasoner.declare("born", functional=True)
    reasoner.declare("boss", acyclic=True)
    reasoner.declare("cat", disjoint=["dog"])
    found = [
        (each.kind, sorted(str(fact) for proof in each.proofs for fact in proof.facts))
        for each in reasoner.contradictions()
    ]
    assert sorted(found) == [
        ("acyclic", ["boss(a, b)", "boss(b, a)"]),
        ("acyclic", ["boss(b, c)", "boss(c, b)"]),
        ("disjoint", ["cat(tom)", "dog(tom)"]),
        ("functional", ["born(a, paris)", "born(a, rome)"]),
        ("negation", ["-on", "on"]),
        ("negation", ["bird(pingu)", "penguin(pingu)"]),
    ]


def test_a_cycle_through_a_derived_relation():
    reasoner = reasoner_of("above(X, Y) :- boss(X, Y). boss(a, b). boss(b, c).")
    reasoner.declare("above", transitive=True, acyclic=True)
    judgement = reasoner.ask("above(c, a)")
    assert judgement.reason == "above is acyclic, and this closes the cycle c -> a -> b -> c"
    assert [str(fact) for fact in judgement.proof.facts] == ["boss(a, b)", "boss(b, c)"]
    reasoner.add_fact("c", "boss", "a")
    assert [each.kind for each in reasoner.contradictions()] == ["acyclic"]


def test_facts_that_conflict_support_neither_side():
    reasoner = reasoner_of("paid(order). -paid(order). paid(other).")
    assert [reasoner.ask(claim).status for claim in ("paid(order)", "-paid(order)")] == ["contradicted"] * 2
    assert "the facts conflict" in reasoner.ask("paid(order)").reason
    assert reasoner.ask("paid(other)").grounded
