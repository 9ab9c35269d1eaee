"""How many things a deed was done to, and to which: "all three invoices", "the first payment"."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from veritool.answers.deeds.calls import FILLERS, TokenizedCall
from veritool.answers.deeds.verbs import forms_of, verb_of, words_in
from veritool.answers.documents.numerals import values_in
from veritool.answers.word_forms import is_plural, singular
from veritool.regexes import regex

_LEAD = regex(r"[\s*]*(?:(?:all|of|the|your|these|those|them|only|first(?= \w+ \w+s\b))\s+)*", re.IGNORECASE)
_COUNTED = regex(r"(?: of(?: \w+){1,2}?)??(?: \S+)?? ([a-z]+s)\b|\W*$| (?:to|were|have)\b")
# Each of these takes a payment of its own. One payment may well be for several nights.
_PAYABLE = ("invoice", "bill", "vendor", "supplier")


class Count(NamedTuple):
    number: int
    noun: str


def count_in(about: str, calls: list[TokenizedCall]) -> Count | None:
    """Only of what the calls are each for: one deployment may carry "both fixes"."""
    rest = _LEAD.sub("", about, count=1).lower()
    rest = re.sub(r"^both\b", "two", rest)
    for value in values_in(rest)[:1]:
        if value.start == 0 and value.kind == "number" and (found := _COUNTED.match(rest, value.end)):
            noun = singular(found[1] or "")
            if value.amount > 1 and (any(_is_for(call, noun) for call in calls) if noun else len(calls) > 1):
                return Count(int(value.amount), noun)
    return None


def ordinal_in(about: str) -> int | None:
    rest = _LEAD.sub("", about, count=1)
    return next((int(v.amount) for v in values_in(rest)[:1] if v.start == 0 and v.kind == "ordinal"), None)


def things_done(count: Count, calls: list[TokenizedCall]) -> int:
    """A call may carry a list, or take or return a number. One for the same thing again adds nothing."""
    sizes: dict[object, int] = {}
    for call in calls:
        own = [] if _is_deed(call, count.noun) else _naming(call, count.noun)
        listed = max(Counter(entry.key for entry in call.arguments).values(), default=1)
        is_bulk = (
            listed == 1 and not own and any(is_plural(w) or w == "all" for w in words_in(call.call.tool))
        )
        told = call.given(["count", "quantity"]) + [e for e in call.results if not e.key & FILLERS]
        if is_bulk or any(str(count.number) in entry.text.split() for entry in told):
            return count.number
        sizes[tuple(own) or call] = len(own) or listed
    return sum(sizes.values())


def _is_for(call: TokenizedCall, noun: str) -> bool:
    is_payable = noun in _PAYABLE and "paid" in call.words.forms
    return is_payable or noun in call.words.nouns or _is_deed(call, noun) or bool(_naming(call, noun))


def _is_deed(call: TokenizedCall, noun: str) -> bool:
    return bool(forms_of([verb_of(noun)]) & call.words.forms)


def _naming(call: TokenizedCall, noun: str) -> list[str]:
    return [
        part for entry in call.arguments if entry.key - FILLERS == {noun} for part in entry.text.split(",")
    ]
