import copy
import itertools
import json
import pickle

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veritool import GroundedReasoner, InputError, self_ground

FAMILY = [("alice", "parent", "bob"), ("bob", "parent", "carol"), ("alice", "born_in", "Paris")]
triples = st.tuples(st.sampled_from("abcd"), st.sampled_from("rs"), st.sampled_from("abcd"))
PAIRS = list(itertools.product("abcd", repeat=2))


def reasoner_of(facts, **options):
    reasoner = GroundedReasoner(**options)
    reasoner.add_facts(facts)
    return reasoner


def closure(pairs):
    return set(nx.transitive_closure(nx.DiGraph(list(pairs)), reflexive=False).edges)


def flipped(pairs):
    return {(end, start) for start, end in pairs}


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(st.tuples(st.booleans(), triples), max_size=10), st.booleans(), st.booleans(), st.booleans())
def test_chains_and_relations_equal_networkx_after_each_write(writes, transitive, symmetric, inverse):
    reasoner, facts = GroundedReasoner(), set()
    reasoner.declare("r", transitive=transitive, symmetric=symmetric, inverse="s" if inverse else None)
    for is_removal, fact in writes:
        if is_removal and facts:
            fact = min(facts)
            facts.remove(fact)
            assert reasoner.remove_fact(*fact)
        else:
            facts.add(fact)
            reasoner.add_fact(*fact)
        r, s = ({(start, end) for start, name, end in facts if name == wanted} for wanted in "rs")
        r |= flipped(s) if inverse else set()
        r |= flipped(r) if symmetric else set()
        s = flipped(r) if inverse else s
        for via, edges in (("r", r), ("s", s), (None, r | s)):
            assert {pair for pair in PAIRS if reasoner.verify(*pair, via)} == closure(edges)
            assert {pair for pair in PAIRS if reasoner.reaches(*pair, via)} == closure(edges)
        in_turn = {(start, end) for start, left in r for right, end in s if left == right}
        assert {pair for pair in PAIRS if reasoner.verify(*pair, ["r", "s"])} == in_turn
        assert {atom.args for atom in reasoner.query("r(X, Y)")} == (closure(r) if transitive else r)


@pytest.mark.parametrize("engine", ["fast", "smt", "both"])
def test_each_engine_gives_the_same_verdicts(engine):
    reasoner = reasoner_of([*FAMILY, ("Paris", "in", "France"), ("France", "in", "Europe")], engine=engine)
    reasoner.declare("in", transitive=True, inverse="has")
    reasoner.declare("born_in", functional=True)
    assert reasoner.verify("alice", "carol", "parent").as_dict() == {
        "grounded": True,
        "proof": ["alice", "bob", "carol"],
        "confidence": 1.0,
        "relation": "parent",
        "problem": None,
    }
    assert reasoner.verify("alice", "France", ["born_in", "in"]).proof == ["alice", "Paris", "France"]
    assert reasoner.verify("Europe", "Paris").grounded
    assert not reasoner.verify("alice", "alice", "parent").grounded
    claims = ["has(Europe, Paris)", "parent(alice, carol)", "born_in(alice, Rome)", "-born_in(alice, Rome)"]
    judgements = [reasoner.ask(claim) for claim in claims]
    assert [each.status for each in judgements] == ["supported", "unknown", "contradicted", "supported"]
    assert not any(each.problem for each in judgements)


def test_depth_is_no_limit():
    reasoner = reasoner_of((number, "next", number + 1) for number in range(2000))
    reasoner.declare("next", transitive=True, acyclic=True)
    assert len(reasoner.verify(0, 2000, "next").proof) == 2001
    assert len(reasoner.ask("next(0, 2000)").proof.facts) == 2000
    assert reasoner.contradictions() == []


def test_confidence_multiplies_the_weights_on_the_proof():
    reasoner = reasoner_of([("a", "r", "b", 0.5), ("c", "s", "b", 0.5)])
    reasoner.declare("r", inverse="s")
    assert reasoner.verify("a", "c", "r").confidence == 0.25
    reasoner.add_fact("a", "r", "b")
    assert reasoner.verify("a", "c", "r").confidence == 0.5


def test_normalised_names_are_one_entity_in_facts_rules_and_claims():
    reasoner = reasoner_of([("Alice", "parent", "Bob"), ("BOB", "parent", "Zoë")], normalize=str.casefold)
    reasoner.add_rules('heir(X) :- parent("bob", X).')
    assert reasoner.verify("alice", "ZOË").proof == ["Alice", "Bob", "Zoë"]
    assert reasoner.ask("heir(zoë)").grounded
    assert reasoner.remove_fact("bob", "parent", "zoë")
    assert not reasoner.ask("heir(zoë)").grounded


def test_names_that_normalise_to_nothing_stay_apart():
    reasoner = reasoner_of(
        [("a", "r", "北京"), ("東京", "r", "b")],
        normalize=lambda name: name.encode("ascii", "ignore").decode(),
    )
    assert not reasoner.verify("a", "b")


def test_rules_and_facts_may_come_in_any_order():
    reasoner = reasoner_of(FAMILY)
    assert not reasoner.ask("grand(bob, dan)")
    reasoner.add_rules("grand(X, Z) :- parent(X, Y), parent(Y, Z). parent(carol, dan).")
    assert reasoner.ask("grand(bob, dan)") and reasoner.verify("alice", "dan", "parent")
    reasoner.declare("grand", inverse="grandchild")
    assert reasoner.ask(("dan", "grandchild", "bob"))


def test_an_unknown_name_is_pointed_out_with_the_nearest():
    reasoner = reasoner_of(FAMILY)
    judgement = reasoner.ask("parnet(Alice, qqq)")
    assert judgement.unknown_names == {"parnet": "parent", "Alice": "alice", "qqq": None}
    assert "nothing mentions 'Alice' (did you mean 'alice'?)" in judgement.reason
    assert "parent takes 2 arguments, not 1" in reasoner.ask("parent(alice)").reason
    assert json.loads(json.dumps(judgement.as_dict()))["status"] == "unknown"


@pytest.mark.parametrize(
    "fact",
    [
        "abc",
        ("a", "r"),
        ("a", "r", None),
        ("a", " ", "b"),
        ("a", "r", "b", 2),
        {"a", "r", "b"},
        (True, "r", "b"),
    ],
)
def test_a_malformed_fact_refuses_its_whole_batch(fact):
    reasoner = GroundedReasoner()
    with pytest.raises(InputError, match=r"^fact 2: "):
        reasoner.add_facts([FAMILY[0], fact])
    assert reasoner.facts() == []


def test_many_claims_and_self_grounding():
    claims = [("alice", "carol", "parent"), {"subject": "carol", "object": "alice"}, ("alice", "Paris")]
    assert [verdict.grounded for _, verdict in reasoner_of(FAMILY).filter_claims(claims)] == [
        True,
        False,
        True,
    ]
    assert self_ground(FAMILY, claims) == [claims[0], claims[2]]
    with pytest.raises(InputError, match="claim 1: 'parent' is a relation, which goes last"):
        self_ground(FAMILY, [("alice", "parent", "carol")])


@pytest.mark.parametrize(
    "options", [{"symmetric": True, "acyclic": True}, {"disjoint": "r"}, {"transitive": "no"}]
)
def test_a_senseless_declaration_is_refused(options):
    with pytest.raises(InputError):
        GroundedReasoner().declare("r", **options)


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ("parnet(X, Y)", "; a rule needs 'parnet', which no fact or rule gives (did you mean 'parent'?)"),
        ("parent(X, Y, _)", "; a rule uses parent with 3 arguments, but it takes 2"),
        ("parent(X, Y), wealthy(X)", ""),
        ("-parent(X, Y)", ""),
    ],
)
def test_a_slip_in_the_body_of_a_rule_is_pointed_out(body, hint):
    reasoner = GroundedReasoner()
    reasoner.add_fact("alice", "parent", "bob")
    reasoner.declare("above", transitive=True)
    reasoner.add_rules(f"above(X, Y) :- {body}. heir(Y) :- above(_, Y).")
    assert reasoner.ask("heir(bob)").reason == f"heir(bob) does not follow{hint}"


@pytest.mark.parametrize("claims", [None, "ab", {"subject": "a", "object": "b"}])
def test_many_claims_come_as_a_list(claims):
    with pytest.raises(InputError, match="a list of claims"):
        GroundedReasoner().filter_claims(claims)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))])
def test_a_copy_knows_the_same_and_changes_on_its_own(duplicate):
    original = GroundedReasoner(str.casefold, engine="both", max_derived=99)
    original.declare("parent", inverse="child")
    original.add_facts([("Ann", "parent", "Bob", 0.5), ("bob", "parent", "Cy")])
    original.add_rules("elder(X) :- parent(X, Y), parent(Y, Z), awake. awake. -elder(cy).")
    assert original.ask("elder(ann)")
    original.build_index("parent")

    twin = duplicate(original)
    assert twin.facts() == original.facts()
    assert twin.verify("CY", "ann", "child") == original.verify("CY", "ann", "child")
    assert twin.ask("elder(ANN)") and twin.ask("elder(cy)").status == "contradicted"
    program = duplicate(twin.program())
    assert program.follows("elder(Ann)") and program.max_derived == 99

    twin.remove_fact("ann", "parent", "bob")
    twin.declare("parent", transitive=True)
    assert not twin.ask("elder(ann)")
    assert original.ask("elder(ann)") and not original.is_transitive("parent")


@given(
    st.lists(
        st.tuples(
            st.sampled_from("aAbc"),
            st.sampled_from("rs"),
            st.sampled_from("aAbc"),
            st.sampled_from([1.0, 0.5]),
        ),
        max_size=10,
    )
)
def test_facts_added_together_equal_those_added_one_by_one(facts):
    together, singly = GroundedReasoner(str.casefold), GroundedReasoner(str.casefold)
    for reasoner in (together, singly):
        reasoner.declare("r", inverse="s")
        reasoner.add_fact("c", "r", "d")
        # From here the merged views and the Horn program must be kept up too.
        assert reasoner.reaches("d", "c") and reasoner.reaches("d", "c", "s") and reasoner.ask("s(d, c)")
    together.add_facts(facts)
    for *triple, weight in facts:
        singly.add_fact(*triple, weight=weight)
    assert sorted(together.facts()) == sorted(singly.facts())
    assert set(together.least_model()) == set(singly.least_model())
    for question in itertools.product("abcd", "abcd", ["r", "s", None]):
        assert together.reaches(*question) == singly.reaches(*question)
