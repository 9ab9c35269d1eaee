"""Claims as formulas. A figure becomes a real variable and a named value a choice; all else is a proposition.

The solver does the arithmetic, the ordering and the case splits. Which words rule out which is the reader's
knowledge, and enters as clauses over the propositions.
"""

from __future__ import annotations

import calendar
import datetime
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction

from veritool.answers import lexicon
from veritool.answers.memories.index import MemoryIndex, queries_for
from veritool.answers.memories.memory import Memory, MemoryFact
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.logic import OVER, clash, entails
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.slots import SLOTS
from veritool.answers.reading.subjects import Antecedents
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import keys_of
from veritool.smt import terms as smt
from veritool.smt.terms import Command, Formula, Term

_COMPARISONS = lexicon.load("comparisons")
_SCALE_OF = {
    key: (scale, direction == "more")
    for scale, sides in _COMPARISONS["scales"].items()
    for direction, listing in sides.items()
    for key in keys_of(listing)
}
_EVENT_VERBS = keys_of(_COMPARISONS["event_verbs"])
_AMOUNT = "amount"
_AMOUNT_SLOTS = frozenset({"be", "price", "budget", "salary", "dose", "population", "team_size", "duration"})
_HALF_DAY = 12 * 3600
_LEAP_YEAR = 2000


class Encoder:
    """Encodes the facts of a set of claims. Only numbers reach the script, never the claims' words."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.commands: list[Command] = []
        self._reals: dict[Hashable, Term] = {}
        self._propositions: dict[Fact, Formula] = {}
        values = [t.value for fact in facts for phrase in fact.phrases for t in phrase.terms if t.value]
        years = {value.calendar[0] for value in values if value.kind == "date" and value.calendar} - {None}
        # Dates without a year are taken to lie in the one year that the other dates name.
        self._year = years.pop() if len(years) == 1 else None if years else _LEAP_YEAR
        self._aged = {key for fact in facts for key in _with_age(fact)}
        self._has_dates = any(value.calendar for value in values)
        self._units = {
            self._measured(fact): fact.phrases[0].terms[0].value for fact in facts if _is_measure(fact)
        }
        for fact in dict.fromkeys(facts):
            self._propositions[fact] = smt.bool_var("says", len(self._propositions))
            self.commands.append(smt.declare_bool(self._propositions[fact]))

    def formula(self, fact: Fact) -> Formula:
        return smt.and_([self._propositions[fact], *self._arithmetic(fact)])

    def truth(self, fact: Fact) -> Formula:
        """True whenever the fact is, as a premise must be: $500 makes "over $100" true without being told."""
        return smt.or_([self._propositions[fact], *self._arithmetic(fact)])

    def relations(self) -> Iterator[list[Command]]:
        """For each fact in turn, which others it rules out and which it follows from."""
        index, source = MemoryIndex(), Memory("claims", "")
        index.file(MemoryFact(source, fact) for fact in self._propositions)
        figures = {
            fact: _unit(fact) for fact in self._propositions if _is_measure(fact) and self._arithmetic(fact)
        }
        for fact, says in self._propositions.items():
            commands = []
            for _, other in index.find(queries_for(fact)):
                # Two figures in one unit are the solver's to compare.
                if other is fact or figures.get(fact, 0) == figures.get(other, 1):
                    continue
                is_one_statement = fact.sentence == other.sentence and fact.is_denial == other.is_denial
                if not is_one_statement and clash(fact, other) is not None:
                    commands.append(smt.assert_(smt.not_(smt.and_([says, self._propositions[other]]))))
                elif entails(other, fact):
                    commands.append(smt.assert_(smt.implies(self._propositions[other], says)))
            yield commands

    def _arithmetic(self, fact: Fact) -> list[Formula]:
        is_open = fact.mood or fact.tense == "former" or any(phrase.is_limiting for phrase in fact.phrases)
        if fact.relation == UNREAD or is_open:
            return []
        found = [
            formula for read in (self._measure, self._comparison, self._timing) if (formula := read(fact))
        ]
        return [smt.not_(smt.and_(found)) if fact.negated else smt.and_(found)] if found else []

    def _real(self, *key: Hashable) -> Term:
        if key not in self._reals:
            self._reals[key] = smt.real_var("x", len(self._reals))
            self.commands.append(smt.declare_real(self._reals[key]))
        return self._reals[key]

    def _measured(self, fact: Fact) -> tuple[Hashable, ...]:
        """What a figure is the measure of."""
        counted = tuple(term.key for term in fact.phrases[0].terms[1:])
        setting = frozenset((p.role, p.key) for p in fact.phrases[1:] if not p.is_background)
        scale = "age" if fact.relation == "be" and fact.about in self._aged and not counted else _scale(fact)
        return _holder(fact), scale, fact.tense in OVER, counted, setting

    def _measure(self, fact: Fact) -> Formula | None:
        value = fact.phrases[0].terms[0].value if _is_measure(fact) else None
        if value is None:
            return None
        key = self._measured(fact)
        usual = self._units[key]
        is_other_unit = usual is not None and usual.unit != value.unit
        variable = self._real(*key, *([value.unit] if is_other_unit else []))
        is_count = value.kind == "number" and bool(fact.phrases[0].terms[1:])
        # A figure converted from another system was rounded.
        slack = (
            min(value.step / 2, abs(value.amount) / 50)
            if usual and usual.system != value.system
            else Fraction(0)
        )
        return _within(variable, value, is_count, slack)

    def _comparison(self, fact: Fact) -> Formula | None:
        """As in "Ann is older than Bob" and "the hotel costs more than the flight"."""
        than = next((phrase for phrase in fact.phrases if phrase.role == "than"), None)
        if than is None or len(fact.phrases) != 2 or than is fact.phrases[0]:
            return None
        degree, *words = (term.key for term in fact.phrases[0].terms)
        scale, is_more = _SCALE_OF.get(words[-1] if words else degree, (" ".join(words) or degree, True))
        is_more = is_more != (degree in ("less", "fewer") and bool(words))
        counted: tuple[str, ...] = ()
        if fact.relation != "be":
            if degree not in ("more", "less", "fewer"):
                scale = f"{fact.relation} {scale}"
            else:
                scale, is_more, counted = _scale(fact), degree == "more", tuple(words)
        key: tuple[Hashable, ...] = scale, fact.tense in OVER, counted, frozenset()
        value = than.terms[0].value
        other = (
            smt.num(value.amount) if value and len(than.terms) == 1 else self._real(_subject_key(than), *key)
        )
        mine = self._real(_holder(fact), *key)
        return smt.lt(other, mine) if is_more else smt.lt(mine, other)

    def _timing(self, fact: Fact) -> Formula | None:
        """As in "the launch is on 3 March", "is before the review" and "shipped after 1 May"."""
        timed = [p for p in fact.phrases if p.role in ("before", "after", "by") or _moment(p) is not None]
        if not timed or (fact.tense == "present" and fact.relation not in _EVENT_VERBS):
            return None
        others = frozenset((p.role, p.key) for p in fact.phrases if p not in timed and p.role != "at")
        event = _COMPARISONS["same_events"].get(fact.relation, fact.relation), others
        if fact.topic.is_person and fact.relation not in ("birthday", "be bear", "deadline"):
            return None
        parts = [part for phrase in timed if (part := self._placed(fact.about, event, phrase))]
        return smt.and_(parts) if len(parts) == len(timed) else None

    def _placed(self, about: str, event: Hashable, phrase: Phrase) -> Formula | None:
        value = _moment(phrase)
        mine = self._real(about, event, "clock" if value and value.kind == "time" else "day")
        if value is None:
            if phrase.role == "by" or phrase.terms[0].value:
                return None
            other = self._real(_subject_key(phrase), event, "day")
            return self._earlier(about, _subject_key(phrase), event, mine, other, phrase.role == "before")
        span = self._span(value)
        if span is None:
            return None
        start, end = map(smt.num, span)
        if phrase.role in ("before", "by"):
            return smt.lt(mine, start if phrase.role == "before" else end)
        return (
            smt.le(end, mine)
            if phrase.role == "after"
            else smt.and_([smt.le(start, mine), smt.lt(mine, end)])
        )

    def _earlier(
        self, first: str, second: str, event: Hashable, mine: Term, other: Term, is_before: bool
    ) -> Formula:
        """If the claims name no dates, their events are taken to share a day, and go by the clock."""
        order: Callable[[Term, Term], Formula] = smt.lt if is_before else lambda a, b: smt.lt(b, a)
        if self._has_dates:
            return order(mine, other)
        return order(self._real(first, event, "clock"), self._real(second, event, "clock"))

    def _span(self, value: TypedValue) -> tuple[int, int] | None:
        """From the first moment that a date or time allows to the first that it does not."""
        if value.kind == "time":
            seconds, half = value.parts
            return (
                None
                if seconds is None or half is None
                else (seconds + half * _HALF_DAY, seconds + half * _HALF_DAY + 1)
            )
        year, month, day, _ = value.calendar or (None,) * 4
        year = year or (self._year if month else None)
        if year is None or (month and day and day > calendar.monthrange(year, month)[1]):
            return None
        last = datetime.date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
        return datetime.date(year, month or 1, day or 1).toordinal(), last.toordinal() + 1


def _moment(phrase: Phrase) -> TypedValue | None:
    value = phrase.terms[0].value
    if value is None or len(phrase.terms) > 1 or phrase.role not in ("", "when", "before", "after", "by"):
        return None
    return value if value.kind in ("date", "time") or (phrase.whole and value.calendar) else None


def _unit(fact: Fact) -> str:
    value = fact.phrases[0].terms[0].value
    return value.unit if value else ""


def _is_measure(fact: Fact) -> bool:
    value = fact.phrases[0].terms[0].value if fact.phrases and not fact.phrases[0].role else None
    if value is None or value.kind in ("date", "time", "code") or _moment(fact.phrases[0]):
        return False
    return fact.exclusive or fact.relation == "be" or (fact.tense == "present" and fact.relation == "have")


def _scale(fact: Fact) -> str:
    return (
        _AMOUNT
        if fact.relation in _AMOUNT_SLOTS or fact.relation == "cost"
        else _COMPARISONS["verbs"].get(fact.relation, fact.relation)
    )


def _with_age(fact: Fact) -> list[str]:
    """The subjects whose age the fact speaks of. Of those, "Bob is 40" gives an age too."""
    if fact.slot == "age":
        return [fact.about]
    is_compared = len(fact.phrases) == 2 and _SCALE_OF.get(fact.normalized, ("",))[0] == "age"
    return [fact.about, _subject_key(fact.phrases[1])] if is_compared else []


def _holder(fact: Fact) -> str:
    """In "the budget is $5" the reader's subject is the user, and the thing measured is the budget."""
    is_own_slot = not fact.topic.terms and fact.relation in _AMOUNT_SLOTS and fact.relation in SLOTS
    return fact.relation if is_own_slot else fact.about


def _subject_key(phrase: Phrase) -> str:
    return Antecedents().subject(phrase.terms).key


def _within(variable: Term, value: TypedValue, is_count: bool, slack: Fraction) -> Formula:
    (low, is_low_open), (high, is_high_open) = value.interval()
    bounds = []
    if isinstance(low, Fraction):
        # There is no count between 2 and 3.
        low, is_low_open = (
            (low + 1, 0) if is_count and is_low_open and low.denominator == 1 else (low, is_low_open)
        )
        bounds.append((smt.lt if is_low_open else smt.le)(smt.num(low - slack), variable))
    if isinstance(high, Fraction):
        bounds.append((smt.lt if is_high_open else smt.le)(variable, smt.num(high + slack)))
    return smt.and_(bounds)
