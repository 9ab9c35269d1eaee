from fractions import Fraction

import pytest

from veritool.smt.model import read_model


def test_the_spellings_of_z3_and_cvc5_are_read():
    reply = "((a (- (/ 1.0 3.0)))\n (b (/ (- 1) 3)) (c 0.25) (d false) (e 10.0))"
    third = Fraction(-1, 3)
    assert read_model(reply, "abcde") == {"a": third, "b": third, "c": Fraction(1, 4), "d": False, "e": 10}


@pytest.mark.parametrize("reply", ["", "((b 1))", "((a))", "((a x))", "((a 1) (b 2))"])
def test_a_reply_that_is_not_the_values_asked_for_is_refused(reply):
    with pytest.raises(ValueError):
        read_model(reply, ["a"])
