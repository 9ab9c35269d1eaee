"""Claims as formulas. A figure or a time becomes a real variable, and all else a proposition.

The solver does the arithmetic, the ordering and the case splits. Which words rule out which is the reader's
knowledge, and enters as clauses over the propositions.
"""

from __future__ import annotations

import calendar
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction

from veritool.answers import lexicon
from veritool.answers.memories.index import MemoryIndex, queries_for
from veritool.answers.memories.memory import Memory, MemoryFact
from veritool.answers.reading.clashes import clash
from veritool.answers.reading.fact import OVER, Fact
from veritool.answers.reading.logic import entails
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import key_of
from veritool.answers.reading.statements import as_topic
from veritool.answers.values import HALF_DAY, TypedValue
from veritool.smt import terms as smt
from veritool.smt.terms import Command, Formula, Term

_WORDS = lexicon.load("comparisons")
_MORE, _LESS = lexicon.by_entry(_WORDS["more"]), lexicon.by_entry(_WORDS["less"])
_SCALES, _EVENTS = lexicon.by_entry(_WORDS["scales"]), lexicon.by_entry(_WORDS["events"])
_BORN = key_of("born")
_LEAP_YEAR = 2000


class Encoder:
    """Encodes the facts of a set of claims. Only numbers reach the script, never the claims' words."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._says = {fact: smt.bool_var("says", n) for n, fact in enumerate(dict.fromkeys(facts))}
        self.commands: list[Command] = list(map(smt.declare_bool, self._says.values()))
        self._reals: dict[Hashable, Term] = {}
        dates = [term.value for fact in facts for term in fact.terms if term.value and term.value.calendar]
        years = {date.parts[0] for date in dates if date.parts} - {None}
        # Dates without a year are taken to lie in the one year that the other dates name.
        self._year = years.pop() if len(years) == 1 else None if years else _LEAP_YEAR
        # If the claims name no dates, their events are taken to share a day, and go by the clock.
        self._timeline = "day" if dates else "clock"
        # Of those whose ages are compared, "Bob is 40" gives the age.
        ages = (fact for fact in facts if fact.normalized in ("older", "younger"))
        self._aged = {as_topic([one]).key for fact in ages for one in (fact.topic, fact.phrases[-1])}
        self._usual = {self._measured(fact): value for fact in facts if (value := _figure(fact))}

    def formula(self, fact: Fact) -> Formula:
        return smt.and_([self._says[fact], *self._arithmetic(fact)])

    def truth(self, fact: Fact) -> Formula:
        """True whenever the fact is, as a premise must be: $500 makes "over $100" true without being told."""
        return smt.or_([self._says[fact], *self._arithmetic(fact)])

    def relations(self) -> Iterator[list[Command]]:
        """For each fact in turn, which others it rules out and which it follows from."""
        index, source = MemoryIndex(), Memory("claims", "")
        index.file(MemoryFact(source, fact) for fact in self._says)
        units = {
            fact: value.unit for fact in self._says if (value := _figure(fact)) and self._arithmetic(fact)
        }
        for fact, says in self._says.items():
            clauses = []
            # Two figures in one unit are the solver's to compare.
            found = (entry.fact for entry in index.find(queries_for(fact)))
            for other in (one for one in found if units.get(fact, 0) != units.get(one, 1)):
                is_one_statement = fact.sentence == other.sentence and fact.is_denial == other.is_denial
                if not is_one_statement and clash(fact, other) is not None:
                    clauses.append(smt.not_(smt.and_([says, self._says[other]])))
                elif other is not fact and entails(other, fact):
                    clauses.append(smt.implies(self._says[other], says))
            yield list(map(smt.assert_, clauses))

    def _arithmetic(self, fact: Fact) -> list[Formula]:
        is_limited = any(phrase.role in ("if", "unless", "limit") for phrase in fact.phrases)
        if fact.mood or fact.tense == "former" or is_limited:
            return []
        found = [*self._measure(fact), *self._comparison(fact), *self._timing(fact)]
        return [smt.not_(smt.and_(found)) if fact.negated else smt.and_(found)] if found else []

    def _real(self, *key: Hashable) -> Term:
        if key not in self._reals:
            self._reals[key] = smt.real_var("x", len(self._reals))
            self.commands.append(smt.declare_real(self._reals[key]))
        return self._reals[key]

    def _measured(self, fact: Fact) -> tuple[Hashable, ...]:
        """What a figure is the measure of. "The budget" is a slot of the user's, and the thing measured."""
        scale = _SCALES.get(fact.relation, fact.relation)
        counted = tuple(term.key for term in fact.phrases[0].terms[1:])
        holder = fact.topic.key or fact.relation * (scale == "amount" and fact.relation != "be")
        scale = "age" if fact.relation == "be" and holder in self._aged and not counted else scale
        setting = frozenset((phrase.role, phrase.key) for phrase in fact.phrases[1:])
        return holder, scale, fact.tense in OVER, counted, setting

    def _measure(self, fact: Fact) -> Iterator[Formula]:
        if (value := _figure(fact)) is None:
            return
        usual = self._usual[key := self._measured(fact)]
        variable = self._real(*key) if usual.unit == value.unit else self._real(*key, value.unit)
        # A figure converted from another system was rounded, and there is no count between 2 and 3.
        slack = min(value.step / 2, abs(value.amount) / 50) * (usual.system != value.system)
        (low, is_low_open), (high, is_high_open) = value.interval()
        if isinstance(low, Fraction):
            step = int(bool(is_low_open and value.kind == "number" and key[3] and low.denominator == 1))
            yield (smt.lt if is_low_open and not step else smt.le)(smt.num(low + step - slack), variable)
        if isinstance(high, Fraction):
            yield (smt.lt if is_high_open else smt.le)(variable, smt.num(high + slack))

    def _comparison(self, fact: Fact) -> Iterator[Formula]:
        """As in "Ann is older than Bob", "the hotel costs more than the flight" and "has more cats than"."""
        if [phrase.role for phrase in fact.phrases] != ["", "than"]:
            return
        (degree, *words), than = (term.key for term in fact.phrases[0].terms), fact.phrases[1]
        word = words.pop() if words and fact.relation == "be" else degree
        scale = _MORE.get(word) or _LESS.get(word) or word
        if fact.relation != "be":
            scale = _SCALES.get(fact.relation, fact.relation) + f" {scale}" * (scale != "amount")
        key: tuple[Hashable, ...] = scale, fact.tense in OVER, (*words,), frozenset()
        value, mine = than.head.value, self._real(fact.topic.key, *key)
        other = smt.num(value.amount) if value else self._real(as_topic([than]).key, *key)
        is_less = (word in _LESS) != (word != degree and degree in _LESS)
        yield smt.lt(mine, other) if is_less else smt.lt(other, mine)

    def _timing(self, fact: Fact) -> Iterator[Formula]:
        """As in "the launch is on 3 March", "is before the review" and "shipped after 1 May"."""
        timed = [p for p in fact.phrases if p.role in ("before", "after") or _moment(fact, p)]
        others = [p for p in fact.phrases if p not in timed and p.role not in ("at", "in")]
        kind = "birthday" if fact.normalized == _BORN else _EVENTS.get(fact.relation)
        event = kind or fact.relation, frozenset((p.role, p.key) for p in others if p.key != _BORN)
        # What someone does, or a thing does as a rule, may happen twice.
        is_one_event = kind == "birthday" or ((kind or fact.tense != "present") and fact.topic.terms)
        for phrase in timed if is_one_event and not (fact.is_of_person and fact.topic.opener) else ():
            value = _moment(fact, phrase)
            line = self._timeline if value is None else "clock" if value.kind == "time" else "day"
            mine = self._real(fact.topic.key, event, line)
            if value is None and not phrase.terms[0].value:
                other = self._real(as_topic([phrase]).key, event, line)
                yield smt.lt(mine, other) if phrase.role == "before" else smt.lt(other, mine)
            elif value and (span := self._span(value)):
                start, end = map(smt.num, span)
                bounds = {"before": smt.lt(mine, start), "by": smt.lt(mine, end), "after": smt.le(end, mine)}
                yield bounds.get(phrase.role, smt.and_([smt.le(start, mine), smt.lt(mine, end)]))

    def _span(self, value: TypedValue) -> tuple[int, int] | None:
        """From the first second that a date or time allows to the first that it does not."""
        if value.kind == "time":
            seconds, half = value.parts
            return None if seconds is None or half is None else (s := seconds + half * HALF_DAY, s + 1)
        year, month, day, _ = value.calendar or (None,) * 4
        if not (year := year or (month and self._year)):
            return None
        last = year, month or 12, day or calendar.monthrange(year, month or 12)[1], 24, 0, 0
        return calendar.timegm((year, month or 1, day or 1, 0, 0, 0)), calendar.timegm(last)


def _moment(fact: Fact, phrase: Phrase) -> TypedValue | None:
    value = phrase.head.value
    is_time = phrase.role in ("when", "before", "after", "by") or fact.relation in ("birthday", "deadline")
    return value if value and is_time and (value.parts or value.calendar) else None


def _figure(fact: Fact) -> TypedValue | None:
    first = fact.phrases[0] if fact.phrases and not fact.phrases[0].role else None
    value = first.terms[0].value if first and not _moment(fact, first) else None
    is_measure = fact.exclusive or fact.relation == "be" or (fact.tense, fact.relation) == ("present", "have")
    return value if value and is_measure and value.kind not in ("date", "time", "code") else None
