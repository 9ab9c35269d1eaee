from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veritool.answers.value_reader import read_values


def only(text):
    (value,) = read_values(text)
    assert value.text == text
    return value


SAME = """
30 = thirty | 67,000 = 67 thousand | 1.5 million = 1,500,000 | 5k = five thousand | 12 = a dozen
121 = one hundred and twenty-one | 2,300,000 = two million three hundred thousand | 0.5 = 1/2 | 0.5 = .50
$5,000 = 5000 dollars | $1.2M = USD 1,200,000 | €20 = 20 euros | $0.50 = 50 cents | $2bn = $2 billion
5 km = 5000 m | 2 minutes = 120 seconds | 0.5 g = 500mg | 90 minutes = an hour and a half | 2 L = 2000 ml
half an hour = 30 min | 1 hour and 30 minutes = 1.5 hours | 1h30min = 90 min | 2 weeks = 14 days
5'10" = 70 inches | 100 °C = 212°F | 2 GB = 2048 MB | 2 GB = 2000 MB | 15% = fifteen percent
2026-05-01 = May 1, 2026 | 1 May 2026 = 05/01/2026 | March 3rd = 3rd of March | 25/12/2026 = Dec. 25, 2026
1 year = 12 months | 30-day = 30 days
March third = March 3 | 3 pm = 15:00 | noon = 12:00 PM | 9:30 a.m. = 09:30 | 3rd = third | 21st = twenty-first
555-123-4567 = 555.123.4567 | 5-10 km = between 5 and 10 km | at least 18 = 18+ | -5 °C = −5 degrees Celsius
"""
DIFFERENT = """
30 = 300 | 5 mg = 5 g | $5,000 = $50,000 | $5 = €5 | March 3 = March 13 | 3 pm = 3 am | 1.2.3 = 1.2.4 | -5 = 5
May 1, 2026 = May 1, 2025 | over 10 = 10 | under 5 kg = 6 kg | 5 mW = 5 MW | 1001 m = 1 km | Monday = Tuesday
5 km = 5 miles | 20 °C = 20 °F | 2019 = March 2020 | 5-10 = 11 | about 100 = 150 | 0.1 = 0.10000000000000001
"""
WEAKER = """
over 4 km = 5 km | March 2026 = 2026-03-03 | March 3 = March 3, 2026 | 2026 = May 1, 2026
Friday = 2026-05-01 | about 100 = 104 | at least 5 = more than 5 | 5 to 10 days = a week | up to $50 = $20
"""


def pairs(table):
    return [pair.strip().split(" = ") for line in table.strip().splitlines() for pair in line.split("|")]


@pytest.mark.parametrize(("left", "right"), pairs(SAME))
def test_two_spellings_of_a_value_follow_from_each_other(left, right):
    assert only(left).follows_from(only(right))
    assert only(right).follows_from(only(left))
    assert not only(left).conflicts_with(only(right))


@pytest.mark.parametrize(("left", "right"), pairs(DIFFERENT))
def test_different_values_conflict(left, right):
    assert only(left).conflicts_with(only(right))
    assert only(right).conflicts_with(only(left))
    assert not only(left).follows_from(only(right))


@pytest.mark.parametrize(("weak", "strong"), pairs(WEAKER))
def test_a_weaker_value_follows_one_way(weak, strong):
    assert only(weak).follows_from(only(strong))
    assert not only(strong).follows_from(only(weak))
    assert not only(weak).conflicts_with(only(strong))


def test_only_a_conversion_between_systems_may_be_rounded():
    assert only("3.1 miles").follows_from(only("5 km"))
    assert not only("3.2 miles").follows_from(only("5 km"))
    assert not only("5 km").follows_from(only("5010 m"))


def test_values_of_different_sorts_neither_agree_nor_conflict():
    assert not only("5 kg").follows_from(only("5 km"))
    assert not only("5 kg").conflicts_with(only("5 km"))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("You may march on, and no one minds.", []),
        ("Use S3, k8s and 2FA on a second-hand PC", ["second"]),
        ("Take 5 mg twice a day for a week.", ["5 mg", "a week"]),
        ("It rose from 5 to 10 in May.", ["5", "10", "May"]),
        ("At 2026-05-01T14:30:00Z, two and three met", ["2026-05-01", "14:30:00Z", "two", "three"]),
        ("100 requests per second, $5/month", ["100", "$5"]),
    ],
)
def test_values_in_running_text(text, found):
    assert [value.text for value in read_values(text)] == found


@given(st.integers(0, 10**15), st.integers(0, 99))
def test_money_is_exact(whole, cents):
    assert only(f"${whole:,}.{cents:02}").amount == whole + Fraction(cents, 100)


PIECES = [
    *"0123456789.,-/:$% ",
    "one ",
    "hundred ",
    "and ",
    "a ",
    "May ",
    "km",
    "pm",
    "half ",
    "over ",
    "İ",
    "٣",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_spans_are_ordered_and_every_value_agrees_with_itself(text):
    done = 0
    for value in read_values(text):
        assert done <= value.start < value.end
        assert text[value.start : value.end] == value.text
        assert value.follows_from(value)
        done = value.end
