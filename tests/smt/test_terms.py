from fractions import Fraction

import pytest

from veritool.smt import terms
from veritool.smt.folding import all_of, any_of, choose_formula, choose_term, negation
from veritool.smt.terms import FALSE, TRUE


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-3, "(- 3)"),
        (Fraction(4, 2), "2"),
        (Fraction(-1, 10), "(- (/ 1 10))"),
        (10**20, "1" + "0" * 20),
    ],
)
def test_a_numeral_is_exact_and_has_no_sign_of_its_own(value, text):
    assert terms.num(value) == text


@pytest.mark.parametrize(
    ("join", "operator", "unit"),
    [(terms.and_, "and", "true"), (terms.or_, "or", "false"), (terms.add, "+", "0")],
)
def test_an_operator_is_written_only_for_two_operands_or_more(join, operator, unit):
    assert [join([]), join("a"), join("ab")] == [unit, "a", f"({operator} a b)"]


def test_literals_are_folded_away():
    assert [all_of([TRUE, "p"]), all_of(["p", FALSE]), all_of([TRUE])] == ["p", FALSE, TRUE]
    assert [any_of([FALSE, "p"]), any_of(["p", TRUE]), any_of([FALSE])] == ["p", TRUE, FALSE]
    assert [negation(TRUE), negation(FALSE), negation("p")] == [FALSE, TRUE, "(not p)"]
    for choose in (choose_term, choose_formula):
        assert [choose(test, "a", "b") for test in (TRUE, FALSE, "p")] == ["a", "b", "(ite p a b)"]
