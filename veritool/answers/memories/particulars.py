"""The names and figures of a fact. No paraphrase changes them, so a claim cannot have any of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice, product

from veritool.answers.dates import DATE_WORDS
from veritool.answers.reading.fact import OVER, UNREAD, Fact
from veritool.answers.reading.tokens import Token
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import singular

_DIGITS = re.compile(r"[1-9]\d*")
_CHANGES = ("migrate", "switch", "change", "move", "replace", "upgrade", "convert")
_MOST_FIGURES = 16
HAS_FIGURE = "&"


def particulars(fact: Fact) -> dict[str, Token]:
    """Its names, and its exact figures in digits, by key. In another language, a capital tells nothing."""
    found = {}
    for term in fact.terms:
        written = fact.quote((term.start, term.end))
        is_name = term.is_name and written != written.lower() and "-" not in written
        if term.value and term.value.bound == "=" and _DIGITS.search(written):
            found[f"&{_sizes(term.value)[0]}"] = term
        elif is_name and fact.relation != UNREAD and singular(term.word) not in DATE_WORDS:
            found[f"&{term.key}"] = term
    return found


def mentions(fact: Fact) -> set[str]:
    """Keys for what may be a claim's particular, however it is written here."""
    figures = [size for term in fact.terms if term.value for size in _sizes(term.value)]
    words = (term.key for term in fact.terms if not (term.tag or term.value))
    keys = {f"&{key}" for key in (*words, *figures, *_DIGITS.findall(fact.text))}
    return keys | {"&"} if figures else keys


def working(figure: Token, facts: Iterable[Fact]) -> str:
    """How the figure comes from two of theirs, as in "$1,450 plus $300 is $1,750.", if it does."""
    values = {term.value.key: term.value for fact in facts for term in fact.terms if term.value}
    for a, b in product(islice(values.values(), _MOST_FIGURES), repeat=2) if figure.value else ():
        results = {"plus": a.figure + b.figure, "minus": a.figure - b.figure}
        for sign, result in (results if a.kind == b.kind else {"times": a.figure * b.figure}).items():
            if figure.value and result == figure.value.figure != 0 and (a is not b or a.unit):
                return f"{a.text} {sign} {b.text} is {figure.value.text}."
    return ""


def given_up(fact: Fact) -> set[str]:
    """Keys for the names that it tells of as left for another: "moved from X to Y", "replaced X with Y"."""
    if fact.is_denial or fact.hedged or fact.mood or fact.tense not in OVER or fact.relation not in _CHANGES:
        return set()
    role = "" if any(phrase.role == "with" for phrase in fact.phrases) else "from"
    return {f">&{term.key}" for p in fact.phrases if p.role == role for term in p.terms if term.is_name}


def _sizes(value: TypedValue) -> list[object]:
    """The first is what any spelling has: the 6 of "6 years", 5 km in metres, the day of a date."""
    if value.parts:
        return (
            [value.parts[0]] if value.kind == "time" else [p for p in value.parts[2::-1] if p] or [value.key]
        )
    if value.kind == "code":
        return [value.unit]
    return [value.figure, value.amount] if value.unit == "duration" else [value.amount, value.figure]
