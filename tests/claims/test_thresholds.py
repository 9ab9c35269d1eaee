import math
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veritool import CalibrationWarning, InputError, conformal_threshold, false_accept_threshold


@pytest.mark.parametrize("alpha", [0.29, "0.29", Decimal("0.29"), Fraction(29, 100), np.float32(0.29)])
def test_alpha_is_taken_as_typed(alpha):
    assert conformal_threshold(range(99, 0, -1), alpha) == 29
    assert false_accept_threshold(np.arange(1, 100), alpha) == 71


@given(
    st.lists(st.integers(0, 6), min_size=1, max_size=20), st.fractions("1/50", "49/50", max_denominator=50)
)
def test_at_most_alpha_of_the_scores_are_on_the_wrong_side_of_the_others(scores, alpha):
    held_out = [(score, scores[:place] + scores[place + 1 :]) for place, score in enumerate(scores)]
    with warnings.catch_warnings(action="ignore"):
        missed = sum(score < conformal_threshold(others, alpha) for score, others in held_out)
        let_in = sum(score > false_accept_threshold(others, alpha) for score, others in held_out)
    assert max(missed, let_in) <= alpha * len(scores)


def test_too_few_scores_say_how_many_are_needed():
    with pytest.warns(CalibrationWarning, match="at least 9 scores of true claims, not 8"):
        assert conformal_threshold(range(8), 0.1) == -math.inf
    with pytest.warns(CalibrationWarning, match="at least 9 scores of false claims, not 8"):
        assert false_accept_threshold(range(8), 0.1) == math.inf
    with warnings.catch_warnings(action="error"):
        assert (conformal_threshold(range(9), 0.1), false_accept_threshold(range(9), 0.1)) == (0, 8)


@pytest.mark.parametrize("alpha", [0, 1, -0.1, 10, math.nan, None, True, "1/0", "1e-999999999"])
def test_alpha_out_of_range(alpha):
    with pytest.raises(InputError, match="between 0 and 1"):
        conformal_threshold([1], alpha)


@pytest.mark.parametrize("score", [math.nan, None, "1"])
def test_a_score_that_is_no_number(score):
    with pytest.raises(InputError, match="score 2"):
        conformal_threshold([1, score], 0.5)
