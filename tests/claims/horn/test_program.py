import itertools
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import clingo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veritool.claims.horn import HornProgram, TooManyFacts, bulk
from veritool.claims.parser import parse_claim, parse_rules
from veritool.claims.syntax import Atom, Rule, Var
from veritool.errors import InputError

ANCESTOR = "ancestor(X, Y) :- parent(X, Y). ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z)."
CONSTANTS = ["a", "b", "c"]
SIGNATURES = [
    ("on", 0, False),
    ("u", 1, False),
    ("u", 1, True),
    ("p", 2, False),
    ("q", 2, False),
    ("t", 3, False),
]
UNIVERSE = [
    Atom(name, args, negated)
    for name, arity, negated in SIGNATURES
    for args in itertools.product(CONSTANTS, repeat=arity)
]
# The engine treats these shapes specially, and chance would seldom produce them.
SPECIAL = parse_rules("""
    p(X, Z) :- p(X, Y), p(Y, Z).  q(X, Z) :- q(Y, Z), q(X, Y).  p(Y, X) :- p(X, Y).
    q(Y, X) :- p(X, Y).  p(X, Y) :- q(X, Y).  p(X, Z) :- q(X, Y), p(Y, Z).  p(X, Z) :- p(X, Y), p(Z, Y).
""")


@st.composite
def atoms(draw, terms):
    name, arity, negated = draw(st.sampled_from(SIGNATURES))
    return Atom(name, tuple(draw(st.sampled_from(terms)) for _ in range(arity)), negated)


@st.composite
def any_rule(draw):
    terms = draw(st.sampled_from([CONSTANTS, [*map(Var, "XYZXY"), "a"], [*map(Var, "XYZW")]]))
    body = tuple(draw(st.lists(atoms(terms), min_size=1, max_size=3)))
    return Rule(draw(atoms([term for atom in body for term in atom.args] + CONSTANTS[:2])), body)


rule_lists = st.lists(any_rule() | st.sampled_from(SPECIAL), min_size=1, max_size=7)
fact_lists = st.lists(atoms(CONSTANTS), min_size=4, max_size=14)


def clingo_model(rules, facts):
    control = clingo.Control(["--warn=none"])
    control.add(
        "base", [], " ".join([*map(str, rules), *(f"{fact}." for fact in facts)]).replace("-u", "no_u")
    )
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        symbols = next(iter(models)).symbols(atoms=True)
        return {parse_claim(str(symbol).replace("no_u", "-u")) for symbol in symbols}


def assert_valid(proof, claim, rules, facts):
    proved = set()
    for atom, rule, premises in proof.steps:
        if rule is None:
            assert atom in facts
        else:
            assert rule in rules
            assert proved.issuperset(premises)
            pairs = zip((rule.head, *rule.body), (atom, *premises), strict=True)
            values = {
                str(term): value
                for form, made in pairs
                for term, value in zip(form.args, made.args, strict=True)
            }
            assert [form.substitute(values) for form in (rule.head, *rule.body)] == [atom, *premises]
        proved.add(atom)
    assert proof.conclusion == claim
    assert len(proved) == len(proof.steps)
    assert proved - {claim} == {premise for step in proof.steps for premise in step.premises}


@given(rule_lists, fact_lists, st.integers(0, len(UNIVERSE)))
def test_answers_equal_clingo_and_every_proof_checks(rules, facts, first):
    expected = clingo_model(rules, facts)
    assert set(HornProgram(rules, facts).least_model()) == expected
    with (
        mock.patch("veritool.claims.horn.program._BULK_MIN_FACTS", 0),
        mock.patch.multiple(bulk, _MATCHES_AT_ONCE=3, _FLAGGED_BITS=2),
    ):
        on_arrays = HornProgram(rules, facts).least_model()
        pairs = HornProgram(rules, facts).query("p(X, Y)")
    assert isinstance(on_arrays, bulk.BulkModel)
    assert sorted(on_arrays) == sorted(atom for atom in UNIVERSE if atom in on_arrays) == sorted(expected)
    assert set(pairs) == {atom for atom in expected if atom.predicate == "p"}
    shared = HornProgram(rules, facts)
    for claim in UNIVERSE[first:] + UNIVERSE[:first]:
        proof = shared.prove(claim)
        assert (proof is not None) == (claim in expected)
        if proof is not None:
            assert_valid(proof, claim, rules, facts)
            assert HornProgram(rules, facts).follows(claim)


@given(rule_lists, fact_lists, atoms([*map(Var, "XYZ"), "a", "b"]))
def test_a_query_gives_the_instances_of_its_pattern(rules, facts, pattern):
    choices = itertools.product(CONSTANTS, repeat=3)
    instances = {pattern.substitute(dict(zip("XYZ", values, strict=True))) for values in choices}
    assert sorted(HornProgram(rules, facts).query(pattern)) == sorted(instances & clingo_model(rules, facts))


@settings(max_examples=settings().max_examples // 2)
@given(
    rule_lists,
    st.lists(st.tuples(st.integers(0, 5), atoms(CONSTANTS)), min_size=5, max_size=15),
    st.booleans(),
)
def test_writes_between_questions_give_the_answers_of_a_fresh_program(rules, writes, complete):
    program, facts = HornProgram(rules), []
    for choice, fact in writes:
        if choice == 0 and facts:
            assert program.remove_fact(facts.pop(0))
        elif fact not in facts:
            facts.append(fact)
            program.add_fact(fact)
        expected = set(HornProgram(rules, facts).least_model())
        if complete:
            assert set(program.least_model()) == expected
        assert {claim for claim in UNIVERSE[:28] if program.follows(claim)} == expected & set(UNIVERSE[:28])
    for claim in expected:
        assert_valid(program.prove(claim), claim, rules, facts)


def chain(predicate, length):
    return [Atom(predicate, (f"n{number}", f"n{number + 1}")) for number in range(length)]


@pytest.mark.parametrize(
    "recursion",
    ["parent(X, Y), ancestor(Y, Z)", "ancestor(X, Y), parent(Y, Z)", "ancestor(X, Y), ancestor(Y, Z)"],
)
def test_a_question_about_a_long_chain_does_not_derive_its_closure(recursion):
    rules = f"ancestor(X, Y) :- parent(X, Y). ancestor(X, Z) :- {recursion}."
    program = HornProgram(rules, chain("parent", 2000), max_derived=20_000)
    proof = program.prove("ancestor(n0, n2000)")
    assert len(proof.facts) == 2000
    assert len(proof.text().splitlines()) == len(proof.steps)
    assert not program.follows("ancestor(n1990, n0)")


@pytest.mark.parametrize("order", [1, -1])
def test_ground_rules_in_either_order(order):
    text = " ".join([f"p{number + 1} :- p{number}." for number in range(2000)][::order])
    assert len(HornProgram(text, ["p0"]).prove("p2000").steps) == 2001


def test_a_body_deeper_than_python_nests_loops():
    body = ", ".join(f"e(X{number}, X{number + 1})" for number in range(64))
    program = HornProgram(f"far(X0, X64) :- {body}.", chain("e", 65))
    assert program.follows("far(n1, n65)")
    assert len(program.least_model()) == 67


def test_programs_that_do_not_suit_arrays_still_give_their_model():
    thin = HornProgram("on(Y) :- on(X), e(X, Y). on(n0).", chain("e", 1000))
    wide = HornProgram("w(X, X, X, X, X, X, Y) :- e(X, Y).", chain("e", 1000))
    assert (len(thin.least_model()), len(wide.least_model())) == (2001, 2000)


def test_dense_rounds_join_group_by_group():
    rules = "far(X, Y) :- e(X, Y). far(X, Z) :- e(X, Y), far(Y, Z). back(X, Z) :- far(Y, Z), e(Y, X), u(X)."
    facts = [Atom("e", (f"n{n}", f"n{(n * k + 1) % 40}")) for n in range(40) for k in (2, 3, 5, 7)]
    facts += [Atom("u", (f"n{n}",)) for n in range(9)]
    assert set(HornProgram(rules, facts).least_model()) == clingo_model(parse_rules(rules), facts)


def test_names_never_become_code():
    name = '"]); raise SystemExit #'
    program = HornProgram([Rule(Atom(name, (Var("raise"), name)), (Atom("x y", (Var("raise"),)),))])
    program.add_fact(Atom("x y", ("a",)))
    assert program.follows(Atom(name, ("a", name)))


@pytest.mark.parametrize("count", [200, 600])
def test_a_runaway_rule_is_refused_and_the_program_still_works(count):
    numbers = [f"n({number})" for number in range(count)]
    program = HornProgram("big(A, B, C, D) :- n(A), n(B), n(C), n(D).", numbers, max_derived=1000)
    with pytest.raises(TooManyFacts, match=r"more than 1,000 facts.*big\(A, B, C, D\)"):
        program.least_model()
    assert program.follows("big(1, 2, 3, 4)")


def test_earlier_questions_do_not_use_up_the_limit():
    program = HornProgram("ok(X) :- paid(X).", ["paid(7)"], max_derived=1)
    assert [number for number in range(50) if program.follows(f"ok({number})")] == [7]


def test_a_model_is_a_snapshot_and_a_copy_is_separate():
    program = HornProgram(ANCESTOR, ["parent(a, b)"])
    model, twin = program.least_model(), program.copy()
    program.add_fact("parent(b, c)")
    assert program.follows("ancestor(a, c)")
    assert not twin.follows("ancestor(a, c)")
    assert parse_claim("ancestor(a, c)") not in model
    assert parse_claim("ancestor(a, b)") in model
    assert len(model) == 2


def test_a_refused_batch_adds_nothing():
    program = HornProgram()
    with pytest.raises(InputError, match="unsafe"):
        program.add_rules([Rule(Atom("p", ("a",))), Rule(Atom("p", (Var("X"),)))])
    with pytest.raises(InputError, match="strings"):
        program.add_facts(["p(a)", Atom("p", (1,))])
    assert program.facts == ()


@pytest.mark.parametrize("engine", ["fast", "smt", "both"])
def test_every_engine_decides(engine):
    program = HornProgram(ANCESTOR, chain("parent", 3))
    assert program.decide("ancestor(n0, n3)", engine=engine).proof.facts == tuple(chain("parent", 3))
    refused = program.decide("ancestor(n3, n0)", engine=engine)
    assert (refused.follows, refused.problem) == (False, None)


def test_threads_may_share_a_program():
    program = HornProgram(ANCESTOR)

    def add_and_ask(number):
        program.add_facts([f"parent(a{number}, b{number})", f"parent(b{number}, c)"])
        return program.follows(f"ancestor(a{number}, c)")

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add_and_ask, range(300)))
