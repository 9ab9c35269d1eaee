import pytest
from scipy.stats import binomtest

from veritool import GroundedReasoner, InputError, clopper_pearson, transitivity_bounds


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (3, 10), (10, 10), (1, 1)])
def test_bounds_equal_the_exact_binomial_interval(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(0.9)
    assert clopper_pearson(successes, trials, confidence=0.9)[:2] == pytest.approx(expected)


def test_stated_shortcuts_are_counted_and_return_trips_are_not():
    reasoner = GroundedReasoner()
    reasoner.add_facts((start, "r", end) for start, end in ["ab", "bc", "ac", "cd", "xy", "yx"])
    assert transitivity_bounds(reasoner, "r")[2:] == (1, 3)
    with pytest.raises(InputError, match="did you mean 'r'"):
        transitivity_bounds(reasoner, "rr")


def test_a_hub_is_sampled():
    reasoner = GroundedReasoner()
    reasoner.add_facts(fact for n in range(1000) for fact in ((n, "r", "hub"), ("hub", "r", f"out{n}")))
    bounds = transitivity_bounds(reasoner, "r", is_true=lambda start, _: int(start) < 700, samples=500)
    assert bounds.trials == 500 and bounds.low < 0.7 < bounds.high
