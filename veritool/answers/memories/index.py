"""Find the few facts that may bear on a claim, among many.

A fact is filed under several keys. A query is a set of keys, and finds the facts filed under all of them.
An index may hand back more than was asked for, and never less.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice
from typing import Protocol

from veritool.answers.dates import DATE_WORDS
from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.reading.alignment import needed_keys, offered_keys
from veritool.answers.reading.differences import figures_of
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.senses import RIVALS, filing_key
from veritool.answers.reading.statements import as_subject
from veritool.answers.reading.subjects import Subject
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import key_of, singular

Query = tuple[str, ...]

_FEW_FACTS = 32
_DIGITS = re.compile(r"[1-9]\d*")
_CHANGES = ("migrate", "switch", "change", "move", "replace", "upgrade", "convert")


class FactIndex(Protocol):
    def find(self, queries: Iterable[Query], limit: int | None = None) -> Sequence[MemoryFact]:
        """What any of the queries finds. Past `limit` finds of one query, it may stop."""

    def memories(self) -> Sequence[Memory]:
        """Every memory."""


class Indexed(FactIndex):
    """The base of a collection of memories that is its own index."""


def _rivalry(fact: Fact) -> str | None:
    """The key under which it meets the facts that give another value for the same thing."""
    first = fact.phrases[0] if fact.phrases else None
    is_label = first and fact.relation == "be" and (first.key in RIVALS or (first.is_name and fact.is_rule))
    if fact.exclusive or is_label or fact.relation == "choose":
        return f"^{fact.about}|{fact.relation}"
    return f"#{fact.about}|{fact.relation}" if any(figures_of(fact, p) for p in fact.phrases) else None


def particulars(fact: Fact) -> set[str]:
    """Keys for its names, and its exact figures in digits. In another language, a capital tells nothing."""
    keys = set()
    for term in fact.terms:
        value, written = term.value, fact.quote((term.start, term.end))
        if value is None:
            is_name = term.is_name and written != written.lower() and "-" not in written
            if is_name and fact.relation != UNREAD and singular(term.word) not in DATE_WORDS:
                keys.add(f"&{key_of(term.key)}")
        elif value.bound == "=" and _DIGITS.search(written):
            keys.update(f"&{size}" for size in _sizes(value)[:1])
    return keys


def mentions(fact: Fact) -> set[str]:
    """Keys for what may be a claim's particular, however it is written here."""
    figures = (size for term in fact.terms if term.value for size in _sizes(term.value))
    words = (key_of(term.key) for term in fact.terms if not (term.tag or term.value))
    return {f"&{key}" for key in (*words, *figures, *_DIGITS.findall(fact.text))}


def _sizes(value: TypedValue) -> list[object]:
    """The first is what any spelling has: the 6 of "6 years old", 5 km in metres, the day of a date."""
    if value.parts:
        return [value.parts[0]] if value.kind == "time" else [p for p in value.parts[2::-1] if p]
    if value.kind == "code":
        return [value.unit]
    return [value.figure, value.amount] if value.unit == "duration" else [value.amount, value.figure]


def given_up(fact: Fact) -> set[str]:
    """Keys for the names that it tells of as left for another: "moved from X to Y", "replaced X with Y"."""
    roles = {phrase.role for phrase in fact.phrases}
    if fact.is_denial or fact.hedged or fact.mood or fact.tense == "future" or fact.relation not in _CHANGES:
        return set()
    left = (
        p for p in fact.phrases if (p.role == "from" and len(roles) > 1) or (not p.role and "with" in roles)
    )
    return {f">{key_of(term.key)}" for phrase in left for term in phrase.terms if term.is_name}


def namesakes(fact: Fact) -> set[str]:
    """Keys for what else its subject is called: a name that it gives, or its noun with no name or number."""
    terms = fact.topic.terms
    if fact.relation == "name" and fact.phrases and not (fact.is_denial or fact.hedged or fact.mood):
        return {f"={fact.about}", f"={as_subject(fact.phrases[0]).key}"}
    unnamed = (*dropwhile(lambda term: term.is_name, terms[:-1]), *terms[-1:])
    labels = [term for term in unnamed[1:] if term.value and term.value.kind in ("number", "code")]
    nouns = tuple(term for term in unnamed if term not in labels)
    return {f"~{Subject(nouns).key}"} if nouns and nouns != terms and fact.topic.owner is None else set()


def keys_of(fact: Fact) -> set[str]:
    keys = {f"@{fact.about}", *offered_keys(fact)} | mentions(fact) | given_up(fact) | namesakes(fact)
    # Two words of a claim may be one word here. That they are two here as well says little.
    keys |= {f"+{word}" for word in needed_keys(fact)[0] if len(word) > 2}
    if fact.is_denial:
        keys.add("!" + "".join(needed_keys(fact)[0][-1:]))
    if rivalry := _rivalry(fact):
        keys |= {rivalry, f"#{rivalry[1:]}"}
    return keys


def queries_for(claim: Fact) -> Iterator[Query]:
    """Queries that find every fact that entails the claim or clashes with it."""
    (needed, compounds), verb = needed_keys(claim), claim.relation.removeprefix("be ")
    yield needed or (f"@{claim.about}",)
    yield from ((f"+{compound}",) for compound in compounds)
    yield from ((filing_key(rival), *needed[1:]) for rival in RIVALS.get(verb, ()))
    # A denial bears on it if it has all the words of the denial.
    yield from ((f"!{key}",) for key in ("", *offered_keys(claim)))
    if rivalry := _rivalry(claim):
        yield from [(rivalry,)] * (rivalry[0] == "^")
        heads = (phrase.head for phrase in claim.phrases if not (phrase.is_background or phrase.whole))
        yield f"#{rivalry[1:]}", *(filing_key(head.key) for head in heads if not (head.value or head.tag))


class MemoryIndex:
    """An index in this process. While the facts are few it hands back all of them, which is quicker."""

    def __init__(self) -> None:
        self._memories: list[Memory] = []
        self._entries: list[MemoryFact] = []
        self._filed: dict[str, set[int]] = {}
        self._done = 0

    def extend(self, memories: Iterable[Memory]) -> None:
        for memory in memories:
            self._memories.append(memory)
            self.file(entries_of(memory))

    def file(self, entries: Iterable[MemoryFact]) -> None:
        self._entries += entries
        if len(self._entries) > _FEW_FACTS:
            for position in range(self._done, len(self._entries)):
                for key in keys_of(self._entries[position].fact):
                    self._filed.setdefault(key, set()).add(position)
            self._done = len(self._entries)

    def memories(self) -> Sequence[Memory]:
        return self._memories

    def find(self, queries: Iterable[Query], limit: int | None = None) -> Sequence[MemoryFact]:
        if not self._done:
            return self._entries
        found: set[int] = set()
        for query in queries:
            if not all(map(self._filed.__contains__, query)):
                continue
            rarest, *others = sorted(map(self._filed.__getitem__, query), key=len)
            matches = rarest.intersection(*others) if others else rarest
            found.update(islice(matches, None if limit is None else limit + 1))
        return [self._entries[position] for position in sorted(found)]


class JoinedIndex:
    """Several indexes as one."""

    def __init__(self, *parts: FactIndex) -> None:
        self._parts = parts

    def memories(self) -> Sequence[Memory]:
        return [memory for part in self._parts for memory in part.memories()]

    def find(self, queries: Iterable[Query], limit: int | None = None) -> Sequence[MemoryFact]:
        asked = list(queries)
        return [entry for part in self._parts for entry in part.find(asked, limit)]
