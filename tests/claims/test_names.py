import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veritool import InputError
from veritool.claims.names import as_fact, as_facts

names = st.sampled_from(["a", "b", " c"]) | st.sampled_from(["a", "", "\u2003", 7, True, None, b"a"])
weights = st.sampled_from([1.0, 0.5, 1, True, 0.0, 1.5, math.nan, "1"])
rows = st.tuples(names, names, names) | st.tuples(names, names, names, weights)


@given(st.lists(rows | rows.map(list) | st.sampled_from(["abc", ("a", "b")]), max_size=3), st.booleans())
def test_a_batch_is_read_as_its_facts_are_one_by_one(facts, lazily):
    batch = iter(facts) if lazily else facts
    try:
        expected = [as_fact(fact) for fact in facts]
    except InputError:
        with pytest.raises(InputError, match=r"fact \d"):
            as_facts(batch)
    else:
        assert as_facts(batch) == expected


@pytest.mark.parametrize("weight", [0.0, 1.5, math.nan, True, "1"])
def test_one_bad_weight_among_good_ones_is_found(weight):
    with pytest.raises(InputError, match="fact 2: a weight"):
        as_facts([("a", "r", "b", 1.0), ("a", "r", "c", weight)])


def test_a_generator_may_refill_one_list():
    def refilled():
        row = ["a", "r", None]
        for row[2] in "bc":
            yield row

    assert as_facts(refilled()) == [("a", "r", "b", 1.0), ("a", "r", "c", 1.0)]
