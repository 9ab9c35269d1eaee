"""How many things a deed was done to, and to which: "all three invoices", "the first payment"."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from veritool.answers.deeds.calls import FILLERS, TokenizedCall
from veritool.answers.deeds.details import EXCEPTION
from veritool.answers.deeds.verbs import TRIED, WORLDLY, forms_of, verb_of, words_in
from veritool.answers.documents.numerals import values_in
from veritool.answers.word_forms import is_plural, singular
from veritool.regexes import regex

_LEAD = regex(r"[\s*]*(?:(?:all|of|the|your|these|those|them|only|first(?= two| three| \d))\s+)*")
_COUNTED = regex(
    r"(?: of(?: \w+){1,2}?)??(?: (?!(?:and|or|to|of|for|in|on|with)\b)\S+){0,2}? ([a-z]+s)\b"
    r"|\W*$| (?:to|were|have)\b"
)
_AT_ONCE = regex(r"\b(?:in|with|as) (?:one|a single)\b|\btogether\b")
# Each of these takes a payment of its own. One payment may well be for several nights.
_PAYABLE = ("invoice", "bill", "vendor", "supplier")
_MEANS = ("from", "source", "card", "method")


class Count(NamedTuple):
    number: int
    noun: str


def count_in(about: str, calls: list[TokenizedCall]) -> Count | None:
    """Only of what the calls are each for: one deployment may carry "both fixes", and a command anything."""
    said = re.sub(r"\bboth\b", "all two", about.lower())
    said = re.sub(r"^\s*(?:every|each) (\w+)", r"all \1s", said.replace("everything", "all "))
    rest = _LEAD.sub("", said, count=1)
    is_all = "all" in said.removesuffix(rest).split()
    if (
        EXCEPTION.search(rest)
        or _AT_ONCE.search(rest)
        or any(c.command is not None or c.words.forms & TRIED for c in calls)
    ):
        return None
    if value := next(
        (v for v in values_in(rest) if v.start == 0 and v.kind == "number" and not v.calendar), None
    ):
        number, found = int(value.amount), _COUNTED.match(rest, value.end)
    else:
        # "All the invoices" are those that were tried.
        number, found = len(attempts(calls, _MEANS)) * is_all, _COUNTED.match(f" {rest}")
    noun = singular(found[1] or "") if found else ""
    is_counted = (
        any(_is_for(call, noun, len(calls) > 1) for call in calls) if noun else is_all and len(calls) > 1
    )
    return Count(number, noun) if found and is_counted and number > 1 else None


def attempts(calls: list[TokenizedCall], free: Collection[str] = ()) -> list[list[TokenizedCall]]:
    """The calls for each thing. A second try has the same arguments, but for the `free` ones."""
    groups = defaultdict(list)
    for call in calls:
        groups[tuple(entry for entry in call.arguments if entry.key.isdisjoint(free))].append(call)
    return list(groups.values())


def ordinal_in(about: str) -> int | None:
    rest = _LEAD.sub("", about.lower(), count=1)
    return next((int(v.amount) for v in values_in(rest) if v.start == 0 and v.kind == "ordinal"), None)


def things_done(count: Count, calls: list[TokenizedCall]) -> int:
    """A call may carry a list, or take or return a number. One for the same thing again adds nothing."""
    sizes: dict[object, int] = {}
    for call in calls:
        own = [] if _is_deed(call, count.noun) else _naming(call, count.noun)
        listed = _longest_list(call)
        is_bulk = any(is_plural(word) or word == "all" for word in words_in(call.call.tool))
        told = [word for e in call.arguments + call.results if "id" not in e.key for word in e.text.split()]
        if (is_bulk and listed == 1 and not own) or str(count.number) in told:
            return count.number
        sizes[tuple(own) or call] = len(own) or listed
    return sum(sizes.values())


def _is_for(call: TokenizedCall, noun: str, is_one_of_several: bool) -> bool:
    """A lone call that names none may be for "both flights" of a trip."""
    is_payable = noun in _PAYABLE and "paid" in call.words.forms
    is_its_object = noun in call.words.nouns and not forms_of([noun]) & call.words.forms
    is_implied = (is_one_of_several or _longest_list(call) > 1) and (is_payable or is_its_object)
    return is_implied or _is_deed(call, noun) or bool(_naming(call, noun))


def _longest_list(call: TokenizedCall) -> int:
    return max(Counter(entry.key for entry in call.arguments).values(), default=1)


def _is_deed(call: TokenizedCall, noun: str) -> bool:
    """A call is one payment, but may make "two changes"."""
    return bool(forms_of({verb_of(noun)} & WORLDLY) & call.words.forms)


def _naming(call: TokenizedCall, noun: str) -> list[str]:
    return [
        part for entry in call.arguments if entry.key - FILLERS == {noun} for part in entry.text.split(",")
    ]
