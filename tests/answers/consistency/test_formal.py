from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veritool import InputError, check_consistency

# In each set, the claims marked * are the one smallest conflict.
SETS = """
*Alice works at Google | Bob works at Meta | *Alice works at Meta
Alice likes chess | Alice likes golf | Alice does not like tennis
*Alice is allergic to peanuts | *Alice is not allergic to peanuts
*The budget is at most $5,000 | The team has 4 members | *The budget is $6,000
The budget is over $5,000 | The budget is under $6,000
*The route is 5 km long | *The route is less than 4000 m long
The route is 5 km long | The route is 3.1 miles long
*The fee is $5 | *The fee is €5
*The limit is at least 5 | *The limit is at most 5 | *The limit is not 5
*Ann is older than Bob | *Bob is older than Cy | Dee is older than Cy | *Ann is younger than Cy
*Ann is 30 years old | *Bob is 40 | *Ann is older than Bob
Ann is 50 years old | Bob is 40 | Ann is older than Bob
*The hotel costs more than the flight | *The hotel costs $200 | *The flight costs $300
*The hotel is cheaper than the flight | *The hotel is more expensive than the flight
*The launch is on March 3 | *The review is on March 10 | *The review is before the launch
The launch is on March 3 | The review is on March 1 | The review is before the launch
*The launch is after 1 May 2026 | *The launch is in April 2026
The launch is in May 2026 | The launch is on 2026-05-04
*The launch is on March 3 | *The launch is on March 13
*The call is at 3 pm | *The lunch is at noon | *The call is before the lunch
*Lint ended before QA | *QA ended before the deploy | *The deploy ended before lint
*Ann was born in 1990 | *Bob was born in 1985 | *Ann was born before Bob
*Ann has more than 2 cats | *Ann has fewer than 3 cats
*Ann has more cats than Bob | *Ann has 2 cats | *Bob has 3 cats
*If the tests pass, the build is green | *The tests pass | *The build is not green
If the tests pass, the build is green | The build is not green
*If the price is over $100, the order needs approval | *The price is $500 | *The order does not need approval
If the price is over $100, the order needs approval | The price is $50 | The order does not need approval
*Ann lives in Rome or Oslo | *Ann does not live in Rome | *Ann does not live in Oslo
Ann lives in Rome or Oslo | Ann does not live in Rome
Ann might live in Rome | Ann lives in Oslo
The price was $40 | The price is $50
The timeout is 30 s in staging | The timeout is 60 s in production
User ran 5 km on Monday | User ran 10 km on Friday
*Caching is enabled | *Caching is disabled
*Ann is older than Ann | Bob is older than Ann
Ann is older than Bob | Bob is older than Cy | Cy is older than Ann | *Dee is 3 | *Dee is 4
*x > 5 | *x < 3
*All birds can fly | *Tweety is a bird | *Tweety cannot fly
*Every employee has a badge | *Ann is an employee | *Ann has no badge
*No reptiles have fur | *Rex is a reptile | *Rex has fur
All birds can fly | Rex is a dog | Rex cannot fly
*All cats are mammals | *All mammals are animals | *Tom is a cat | *Tom is not an animal
"""


@pytest.mark.parametrize("line", SETS.strip().splitlines())
def test_the_smallest_conflict_is_found(line):
    marked = line.split(" | ")
    report = check_consistency([claim.lstrip("*") for claim in marked])
    assert report.conflict == tuple(claim[1:] for claim in marked if claim[0] == "*")
    assert report.consistent is ("*" not in line)
    assert not report.unchecked


def test_a_text_is_taken_sentence_by_sentence():
    report = check_consistency("Hello! The dose is 5 mg. It is raining. The dose is 5 g.")
    assert report.positions == (1, 3)


def test_an_unread_claim_keeps_the_report_from_passing():
    report = check_consistency(["Ann is 30", "Sie arbeiten bei Amazon"])
    assert report.consistent is True
    assert report.unchecked == ("Sie arbeiten bei Amazon",)
    assert not report


def test_no_answer_in_time_is_not_consistent():
    report = check_consistency(["Ann is 30"], seconds=0)
    assert report.consistent is None
    assert not report


def test_a_claims_words_never_reach_the_solver():
    assert check_consistency(["The label is |x|) (assert false)"]).consistent is True


@pytest.mark.parametrize("claims", [5, ["fine", None], ["Ann is 30"] * 1001])
def test_bad_input_is_refused(claims):
    with pytest.raises(InputError):
        check_consistency(claims)


NAMES = ["Ann", "Bob", "Cy", "Dee", "Eve"]


def has_cycle(edges):
    while edges:
        remaining = [edge for edge in edges if any(other[1] == edge[0] for other in edges)]
        if remaining == list(edges):
            return True
        edges = remaining
    return False


@settings(max_examples=30)
@given(st.lists(st.permutations(NAMES).map(lambda names: tuple(names[:2])), max_size=8, unique=True))
def test_the_conflict_is_as_short_as_the_shortest_cycle(edges):
    report = check_consistency([f"{a} is older than {b}" for a, b in edges])
    sizes = (n for n in range(1, len(edges) + 1) if any(map(has_cycle, combinations(edges, n))))
    assert len(report.conflict) == next(sizes, 0)
    assert has_cycle([edges[place] for place in report.positions]) is not report.consistent
