import pytest

from veritool.claims.encode import horn
from veritool.claims.encode.grounding import Grounder, GroundingTooLarge
from veritool.claims.parser import parse_claim, parse_rules
from veritool.claims.syntax import Atom
from veritool.errors import InputError

BASE = "ancestor(X, Y) :- parent(X, Y)."
RIGHT = parse_rules(BASE + "ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z).")
LEFT = parse_rules(BASE + "ancestor(X, Z) :- ancestor(X, Y), parent(Y, Z).")


def chain(length):
    return [Atom("parent", (str(index), str(index + 1))) for index in range(length)]


@pytest.mark.parametrize("rules", [RIGHT, LEFT])
def test_linear_recursion_grounds_to_a_linear_query(rules):
    query = horn.query(chain(2000), rules, parse_claim("ancestor(0, 2000)"))
    assert len(query.clauses) <= 2 * 2000 + 1
    assert query.decide(60).holds is True


TRANSITIVE = "ancestor(X, Z) :- ancestor(X, Y), ancestor(Y, Z)."
INVERSE = "ancestor(X, Y) :- heir(Y, X). heir(X, Y) :- ancestor(Y, X)."


@pytest.mark.parametrize(
    ("rules", "claim", "follows"),
    [
        (TRANSITIVE, "ancestor(0, 300)", True),
        (TRANSITIVE, "ancestor(200, 100)", False),
        (TRANSITIVE + "ancestor(X, Y) :- ancestor(Y, X).", "ancestor(200, 100)", True),
        (TRANSITIVE + INVERSE, "heir(300, 0)", True),
        (TRANSITIVE + INVERSE + "heir(X, Z) :- heir(X, Y), heir(Y, Z).", "heir(0, 300)", False),
        ("parent(X, Z) :- parent(Y, Z), parent(X, Y).", "parent(0, 300)", True),
    ],
)
def test_transitivity_grounds_to_a_linear_query(rules, claim, follows):
    query = horn.query(chain(300), parse_rules(BASE + rules), parse_claim(claim))
    assert len(query.clauses) <= 5 * 300
    assert query.decide(60).holds is follows


def test_facts_that_cannot_bear_on_the_claim_stay_out():
    clauses = Grounder(chain(1000), RIGHT).clauses(parse_claim("ancestor(998, 1000)"))
    assert {head.args[0] for head, _ in clauses} == {"998", "999"}


def test_the_solver_is_left_to_decide_derived_atoms():
    rules = parse_rules("refundable(O) :- order(O), approved(O). approved(O) :- signed(O).")
    query = horn.query([parse_claim("order(7)")], rules, parse_claim("refundable(7)"))
    assert query.clauses[0] == (
        parse_claim("refundable(7)"),
        (parse_claim("order(7)"), parse_claim("approved(7)")),
    )
    assert query.decide(60) == (False, {parse_claim("order(7)")}, "")


def test_the_order_of_a_body_does_not_make_a_cross_product():
    rules = parse_rules("far(A) :- parent(C, D), parent(B, C), parent(A, B).")
    assert horn.decide(chain(1000), rules, parse_claim("far(0)"), max_steps=10).holds is True


def test_past_the_limit_the_answer_is_unknown():
    rules = parse_rules("wide :- seen(A), seen(B), seen(C), seen(D). seen(X) :- parent(X, Y).")
    with pytest.raises(GroundingTooLarge):
        horn.query(chain(1000), rules, parse_claim("wide"))
    answer = horn.decide(chain(1000), rules, parse_claim("wide"))
    assert answer.holds is None
    assert "more than 500,000 steps" in answer.reason


def test_a_claim_with_a_variable_is_refused():
    with pytest.raises(InputError, match="has a variable"):
        horn.decide([], RIGHT, RIGHT[0].head)
