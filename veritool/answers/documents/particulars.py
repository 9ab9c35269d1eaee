"""Figures, ids, quotations and citations that an answer gives and the evidence does not hold."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Literal

from veritool.answers.documents.citations import Sources, shape_of
from veritool.answers.documents.derivations import Derivations
from veritool.answers.documents.figures import ends_of, is_count, is_moment
from veritool.answers.documents.findings import Finding, absence
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.numerals import Identifier, has_digits, spellings_in
from veritool.answers.documents.quotations import Passages, quotations
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.trees import Path
from veritool.answers.report import ClaimStatus
from veritool.answers.values import TypedValue
from veritool.answers.words import NEGATIONS, listed, stems_of
from veritool.regexes import regex

# What must be held. In an answer, everything; in a reply, all but what the agent can count or know for
# itself. One that writes code knows many more names and numbers. Where results are missing, nothing must.
Setting = Literal["answer", "reply", "coding", "partial"]

EXAMPLE = regex(r"(?:\be\.g\b|\bfor (?:example|instance)|\bsuch as|\bformat|\blooks? like)[^)]{0,60}$", re.I)
# A scale ("out of 5"), the length of the answer itself, or the number of a step or an option.
_OF_THE_ANSWER = regex(
    r"(?:\bout of|\b(?:step|option|choice|question|part|link|count:?))\s#?$", re.IGNORECASE
)
# Figures of speech: "24/7", "I 100% understand", "100% sure".
_IDIOM = regex(
    r"\b24[/x]7(?:/365)?\b(?!/)|\b100 ?(?:%|percent) (?:understand|agree|sure|certain|right|correct|get)\b"
    r"|\b(?:understand|agree)(?: with)?(?: you| that)? 100 ?(?:%|percent)(?= ?[^\w ]|$)",
    re.IGNORECASE,
)
_QUOTING = regex(
    r"\b(?:sa(?:ys|id)|stat(?:es|ed|ing)|wr(?:ote|ites)|reads|mention\w*|quot(?:es|ed|ing))\b", re.I
)
_MARKED = regex(r"(?:\[|\b(?:passage|source|document|doc) ?#?)(\d{1,3})\b", re.IGNORECASE)
_FOUND_IN = regex(r"([\w./\\-]+\.\w+):")
_NUMBERED_WORD = regex(r"[a-z]{4,}-\d{1,3}s?")
# A key that the agent made up for its own JSON, such as `flights_found_on_2027-05-20`.
_PHRASE = regex(r"(?:[a-z]+_){3}[^@]*$")
_NEXT_DAY = regex(r"\b(?:tomorrow|(?:next|following) (?:day|morning))\b", re.IGNORECASE)
_HASH = regex(r"[0-9a-f]{7,}")
_TALLY = regex(r" (?:(?:\w+ )?(?:tests?|checks?)|passed|failed)\b")
_RESERVATIONS = listed("reservations") | NEGATIONS


class Particulars:
    """`statements` are all those of one answer, since a total may rest on figures anywhere in it.

    `moved` has the sums of money that calls have moved, which change a balance that was read before.
    """

    def __init__(
        self, index: Holdings, statements: Sequence[Statement], setting: Setting, moved: Iterable[str]
    ) -> None:
        self._index, self._statements, self._setting, self._moved = index, statements, setting, moved
        self._is_reply = setting != "answer"

    @cached_property
    def _held(self) -> dict[str, bool]:
        values = {value.key: (value, s.is_foreign) for s in self._statements for value in s.values}
        return {
            key: all(
                self._index.figures.holders(e)
                or self._index.figures.come_near(_rounded(e, value), is_foreign=is_foreign)
                for e in ends_of(value)
            )
            for key, (value, is_foreign) in values.items()
        }

    @cached_property
    def derivations(self) -> Derivations:
        return Derivations(self._index, self._statements, lambda value: self._held[value.key], self._moved)

    @cached_property
    def _lengths(self) -> set[int]:
        """Of the lists in the results."""
        inner: dict[Path, set[object]] = defaultdict(set)
        for leaf in self._index.leaves:
            for depth, step in enumerate(leaf.path):
                if isinstance(step, int) or depth < len(leaf.path) - 1:
                    inner[leaf.path[:depth]].add(step)
        return set(map(len, inner.values()))

    def faults(self, statement: Statement, given: frozenset[str]) -> Iterator[Finding]:
        """`given` has more spellings that this statement may use."""
        if self._setting == "partial":
            return
        for name in statement.identifiers:
            if name.key not in given and not self._holds(name) and self._must_be_known(statement, name):
                yield absence(name.text)
        for value in statement.values:
            if self._must_be_held(statement, value) and not self._accounts_for(statement, value, given):
                yield absence(value.text)
        if (
            statement.role == "assertion"
            and self._setting != "coding"
            and _QUOTING.search(statement.text)
            and not statement.text.startswith(('"', "{"))
        ):
            for reason, (start, end) in self._quotes.misquoted(statement.text):
                yield Finding(ClaimStatus.UNSUPPORTED, reason, statement.text[start:end])
            yield from self._quoted_elsewhere(statement)
        if "[" in statement.sentence.text and self._setting != "coding":
            for reason, _ in self._citations.miscited(statement.sentence.text):
                yield Finding(ClaimStatus.UNSUPPORTED, reason)

    def _accounts_for(self, statement: Statement, value: TypedValue, given: frozenset[str]) -> bool:
        if self._held[value.key] or given.issuperset(spellings_in(_as_an_argument(value))):
            return True
        if value.kind == "date" and self._is_next_day(statement, value):
            return True
        is_counting = value.kind == "number" and _is_counting(statement, value)
        if is_counting and value.amount in self._lengths:
            return True
        # The 12 of "order 12" may be a part of `ORD-12`.
        is_name = value.kind in ("number", "code") and (len(value.text) > 2 or not is_counting)
        return (is_name and value.text in self._index.spellings) or self.derivations.explain(value)

    def _is_next_day(self, statement: Statement, date: TypedValue) -> bool:
        """The day after one that is held, if it is called so or the times run past midnight."""
        halves = [value.parts[1] for value in statement.values if value.kind == "time"]
        year, month, day, _ = date.parts
        is_called_so = self._is_reply and _NEXT_DAY.search(
            statement.text, max(0, date.start - 30), date.end + 20
        )
        if not (is_called_so or (1, 0) in pairwise(halves)) or not (month and day):
            return False
        # With no year stated, February may have either length.
        eves = {datetime(one, month, 1) + timedelta(day - 2) for one in ([year] if year else [2023, 2024])}
        return any(
            self._index.figures.holders(replace(date, parts=(year and eve.year, eve.month, eve.day, None)))
            for eve in eves
        )

    def _quoted_elsewhere(self, statement: Statement) -> Iterator[Finding]:
        """It quotes one file, and each line that has the words is of another, as a search prints them."""
        files = [name for name in statement.identifiers if name.is_file]
        for start, end in quotations(statement.text) if len(files) == 1 else ():
            stems = stems_of(statement.text[start:end])
            lines = [line for leaf in self._index.leaves for line in str(leaf.value).splitlines()]
            found = [_FOUND_IN.match(line) for line in lines if stems <= stems_of(line)]
            if found and all(line and not line[1].lower().endswith(files[0].key) for line in found):
                reason = f"the evidence has these words only in {found[0] and found[0][1]}"
                yield Finding(ClaimStatus.UNSUPPORTED, reason, files[0].text)

    def _holds(self, name: Identifier) -> bool:
        held = self._index.spellings
        if name.key in held:
            return True
        if name.is_ending:
            return any(spelling.endswith(name.key) for spelling in held)
        return (
            bool(_HASH.fullmatch(name.key))
            and not name.key.isdigit()
            and any(s.startswith(name.key) for s in held)
        )

    def _must_be_known(self, statement: Statement, name: Identifier) -> bool:
        """ "UTF-8" is a word, and "ORD-13" is an id where the evidence has an `ORD-12`."""
        if EXAMPLE.search(statement.text, max(0, name.start - 70), name.start):
            return False
        if name.is_file:
            is_stated = statement.role == "assertion" and not any(
                w.folded in _RESERVATIONS for w in statement.words
            )
            return not self._is_reply or (is_stated and self._setting != "coding")
        if self._setting == "coding":
            return bool(_HASH.fullmatch(name.key)) or (
                name.text.isupper() and len(name.key) > 5 and shape_of(name.key) in self._shapes
            )
        if self._is_reply and _PHRASE.match(name.key):
            return shape_of(name.key) in self._shapes
        is_code = name.text.isupper() and name.key.isalnum() and len(name.key) > 4
        is_plain = (
            name.is_ending or "@" in name.key or name.text[0] == "#" or sum(map(str.isdigit, name.key)) > 3
        )
        is_strict = not self._is_reply and not _NUMBERED_WORD.fullmatch(name.key)
        return is_strict or is_plain or is_code or shape_of(name.key) in self._shapes

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(shape_of, self._index.spellings))

    def _must_be_held(self, statement: Statement, value: TypedValue) -> bool:
        """People count, rank and tell the day of the week for themselves."""
        before = statement.text[max(0, value.start - 70) : value.start]
        if EXAMPLE.search(before) or (value.kind == "number" and _OF_THE_ANSWER.search(before)):
            return False
        if any(found.start() <= value.start < found.end() for found in _IDIOM.finditer(statement.text)):
            return False
        is_tally = statement.role == "assertion" and bool(_TALLY.match(statement.text, value.end))
        if is_tally and has_digits(value.text) and any(w.stem in ("pass", "fail") for w in statement.words):
            return value.amount != 0
        if value.kind == "money" or self._setting == "coding":
            return (
                value.kind == "money"
                and value.amount != 0
                and (self._setting != "coding" or value.amount > 9)
            )
        if statement.role != "assertion" or value.kind == "ordinal":
            return False
        if not has_digits(value.text):
            return not self._is_reply and value.kind == "quantity" and value.figure > 12
        if statement.text[value.end :].startswith((" words", "-word")):
            return False
        return not (
            self._is_reply and is_count(value) and (value.kind != "number" or _is_counting(statement, value))
        )

    @cached_property
    def _quotes(self) -> Passages:
        return Passages([f"{' '.join(leaf.keys)} {leaf.value}" for leaf in self._index.leaves])

    @cached_property
    def _citations(self) -> Sources:
        """One text may hold several passages, with numbers of their own."""
        leaves = self._index.leaves
        inner = {number for leaf in leaves for number in _MARKED.findall(str(leaf.value))}
        ids = {str(leaf.value) for leaf in leaves if leaf.keys and leaf.keys[-1].endswith("id")}
        places = {str(step + 1) for leaf in leaves for step in leaf.path if isinstance(step, int)}
        return Sources({leaf.source.id for leaf in leaves} | inner | ids | places)


def _as_an_argument(value: TypedValue) -> str:
    """As a call is given it: "May 6th" is 05-06."""
    if value.kind == "date" and all(value.parts[1:3]):
        return "-".join(f"{part:02}" for part in value.parts[:3] if part)
    return value.text if is_moment(value) else f"{float(value.figure):.15g}"


def _is_counting(statement: Statement, value: TypedValue) -> bool:
    """As in "3 items" and "items: 3", and not "order 3"."""
    before = [word for word in statement.words if word.end <= value.start][-1:]
    after = [word for word in statement.words if word.start >= value.end][:1]
    is_before_noun = (
        bool(after) and after[0].start - value.end <= 1 and (after[0].is_content or after[0].folded == "of")
    )
    if before and before[0].is_content and before[0].end + 1 == value.start:
        return is_before_noun and not after[0].folded.endswith("ed")
    return is_before_noun or (bool(before) and before[0].folded not in ("is", "was"))


def _rounded(end: TypedValue, value: TypedValue) -> TypedValue:
    """The ends of a range of prices are given roughly."""
    return replace(end, bound="~") if value.kind == "money" and value.bound == ".." else end
