"""Patterns of facts, written in English with capitals for the parts that vary: "S works at X".

A pattern is read like any sentence. A fact fits it if it has the pattern's verb, subject and phrases, in any
tense and among any other phrases. S is the subject or its owner, and X, Y and Z are any words. Any other
variable is one of `SORTS`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from veritool.answers.reading.clauses import read_clauses
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import RATES, TIMES, Phrase
from veritool.answers.reading.senses import JOBS, KIN, NATIONALITIES, RIVALS, UNDROPPABLE
from veritool.answers.reading.statements import as_object, as_subject, as_worded
from veritool.answers.reading.subjects import Antecedents, Subject
from veritool.answers.reading.tokens import Token, tokenize
from veritool.answers.reading.verbs import is_plain_word
from veritool.answers.sentences import Sentence

T = TypeVar("T")
Terms = tuple[Token, ...]


def _figure(*kinds: str) -> Callable[[Terms], bool]:
    return lambda terms: (
        not terms[1:] and any(t.value and {t.value.kind, t.value.unit} & {*kinds} for t in terms)
    )


SORTS: dict[str, Callable[[Terms], bool]] = {
    **{kind.upper(): _figure(kind) for kind in ("number", "money", "percent", "duration", "length", "mass")},
    "AMOUNT": _figure("number", "money", "percent", "quantity"),
    "MEASURE": _figure("money", "percent", "quantity"),
    "DATE": lambda terms: (
        terms[-1].stem in TIMES or any(t.value and (t.value.calendar or t.value.parts) for t in terms)
    ),
    "RATE": lambda terms: len(terms) == 1 and terms[0].key in RATES,
    "CODE": lambda terms: any(not term.word.isalpha() for term in terms),
    "COLOR": lambda terms: terms[-1].key in RIVALS["red"] | {"red", "blond", "hazel", "auburn", "ginger"},
    "NAME": lambda terms: terms[0].is_name and terms[-1].is_name and terms[-1].key not in NATIONALITIES,
    "THING": lambda terms: (
        not (terms[0].value and terms[0].value.kind != "number") and terms[-1].stem not in TIMES
    ),
    "WORD": lambda terms: len(terms) == 1 and is_plain_word(terms[0]) and terms[0].key not in UNDROPPABLE,
    "NOUN": lambda terms: not any(term.tag for term in terms),
    "KIN": lambda terms: terms[-1].key in KIN,
    "JOB": lambda terms: terms[-1].key in JOBS,
}


class Match(NamedTuple):
    """What each variable stands for, and the phrases of the fact that the pattern does not mention."""

    fact: Fact
    owner: Subject
    values: dict[str, Phrase]
    others: tuple[Phrase, ...]


@cache
def pattern_of(text: str) -> Fact:
    tokens = tokenize(text)
    for token in tokens:
        if (written := text[token.start : token.end]).isupper():
            token.word = token.stem = token.key = written
    (clause,) = read_clauses(tokens)
    return as_worded(clause, Sentence(text, 0, len(text)), Antecedents())


class Patterns(Generic[T]):
    """Patterns, each with what it leads to."""

    def __init__(self, table: Iterable[tuple[str, T]]) -> None:
        self._by_verb: dict[str, list[tuple[Fact, set[str], T]]] = {}
        for text, result in table:
            pattern = pattern_of(text)
            words = {term.key for term in pattern.terms if not term.key.isupper()}
            words |= {phrase.role for phrase in pattern.phrases} - {"", "at"}
            self._by_verb.setdefault(pattern.relation, []).append((pattern, words, result))

    def fitting(self, fact: Fact) -> Iterator[tuple[Match, T]]:
        keys = {term.key for term in fact.terms} | {phrase.role for phrase in fact.phrases}
        for pattern, words, result in self._by_verb.get(fact.relation, ()):
            if words <= keys and (found := _match(pattern, fact)):
                yield found, result


def _match(pattern: Fact, fact: Fact) -> Match | None:
    if len(pattern.phrases) > len(fact.phrases):
        return None
    subject, wanted_terms = as_object(fact.topic, fact.span[0]), pattern.topic.terms
    # The user has no terms as an owner, and one as any other value.
    is_owner = all(term.key == "S" for term in wanted_terms[:1])
    values = next(_bindings(wanted_terms, fact.topic.terms if is_owner else subject.terms, subject), None)
    if values is None:
        return None
    others = list(fact.phrases)
    for wanted in pattern.phrases:
        fitting = ((phrase, found) for phrase in others for found in _fits(wanted, phrase))
        phrase, found = next(fitting, (None, {}))
        if phrase is None:
            return None
        others.remove(phrase)
        values |= found
    owner = Subject()
    if "S" in values:
        owner = fact.topic.cut(len(values["S"].terms)) if is_owner else as_subject(values["S"])
    return Match(fact, owner, values, tuple(others))


def _fits(wanted: Phrase, phrase: Phrase) -> Iterator[dict[str, Phrase]]:
    """A time needs no preposition, and only a variable for times takes one."""
    if phrase.role == "when":
        is_apt = wanted.preposition in (phrase.preposition, "on", "") and wanted.key in (
            "DATE",
            "RATE",
            phrase.key,
        )
    else:
        # To work at, in and on a thing are three things.
        is_apt = wanted.role == phrase.role and (
            wanted.role != "at" or wanted.preposition == phrase.preposition
        )
    return _bindings(wanted.terms, phrase.terms, phrase) if is_apt else iter(())


def _bindings(wanted: Sequence[Token], terms: Terms, source: Phrase) -> Iterator[dict[str, Phrase]]:
    """The ways to share `terms` out among the variables, the first taking as many as it can."""
    if not wanted:
        yield from [{}] * (not terms)
    elif not (name := wanted[0].key).isupper():
        if terms and terms[0].key == name:
            yield from _bindings(wanted[1:], terms[1:], source)
    else:
        for size in range(len(terms) - len(wanted) + 1, -(name == "S"), -1):
            for rest in _bindings(wanted[1:], terms[size:], source):
                opener = None if rest or any(term.value for term in terms[:1]) else source.opener
                is_kind = name == "NAME" and opener and source.is_indefinite  # "a Labrador"
                if name not in SORTS or (SORTS[name](terms[:size]) and not is_kind):
                    yield {name: Phrase("", terms[:size], "", opener, source.whole), **rest}


def filled(pattern: Fact, found: Match, others: Sequence[Phrase]) -> Fact:
    """The fact that `pattern` makes of a match. It adds its own "not" and mood to those of the fact."""
    fact, at = found.fact, found.fact.span[1]
    values = found.values | {"S": as_object(found.owner, at)}

    def phrase_of(wanted: Phrase) -> Phrase:
        if wanted.key in values:
            value = values[wanted.key]
            role = "when" if wanted.role == "at" and value.is_time else wanted.role
            return value._replace(role=role, preposition=wanted.preposition)
        parts = (values[t.key].terms if t.key in values else [t.moved(at)] for t in wanted.terms)
        return wanted._replace(terms=tuple(term for part in parts for term in part), opener=None)

    terms = pattern.topic.terms
    if terms and terms[0].key == "S":
        topic = found.owner.part(phrase_of(Phrase("", terms[1:])).terms)
    elif terms and terms[0].key in values:
        topic = as_subject(values[terms[0].key]).part(phrase_of(Phrase("", terms[1:])).terms)
    else:
        topic = pattern.topic._replace(terms=phrase_of(Phrase("", terms)).terms)
    return fact._replace(
        topic=topic,
        relation=pattern.relation,
        slot=pattern.relation,
        phrases=(*map(phrase_of, pattern.phrases), *others),
        negated=fact.negated != pattern.negated,
        mood=fact.mood + pattern.mood,
        exclusive=False,
    )
