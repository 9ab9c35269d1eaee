"""Find the few facts that may bear on a claim, among many.

A fact is filed under several keys. A query is a set of keys, and finds the facts filed under all of them.
An index may hand back more than was asked for, and never less.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.reading.alignment import offered_roots
from veritool.answers.reading.differences import is_figure
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.logic import rival_relations
from veritool.answers.reading.matching import joined, spelling_key
from veritool.answers.reading.subjects import path_key
from veritool.answers.reading.words import KINDS, RIVALS, key_of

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


@lru_cache(maxsize=1 << 14)
def word_key(key: str) -> str:
    return spelling_key(key_of(key))


def _words(fact: Fact) -> set[str]:
    return {word_key(term.key) for phrase in fact.phrases for term in phrase.terms if term.value is None}


def _kinds(fact: Fact) -> set[str]:
    return {word_key(kind) for phrase in fact.phrases for kind in KINDS.get(key_of(phrase.head.key), ())}


def _labels(fact: Fact, *, is_claim: bool) -> set[str]:
    """The plain numbers, as in "order 12". A bound in a claim may be met by any number."""
    values = (term.value for phrase in fact.phrases for term in phrase.terms[is_claim:])
    bounds = "=" if is_claim else "=~"
    return {
        str(value.amount) for value in values if value and value.kind == "number" and value.bound in bounds
    }


def _has_rivals(fact: Fact) -> bool:
    return (
        fact.exclusive
        or fact.relation == "choose"
        or (
            fact.relation == "be"
            and bool(fact.phrases)
            and (fact.normalized in RIVALS or (fact.phrases[0].is_name and not fact.topic.is_person))
        )
    )


def _has_figures(fact: Fact) -> bool:
    return any(
        is_figure(fact, phrase, place) for phrase in fact.phrases for place in range(len(phrase.terms))
    )


def shorter_subjects(fact: Fact) -> Iterator[str]:
    """Keys for the subject without a name before it: "the API rate limit" is also "the rate limit"."""
    terms = fact.topic.terms
    if fact.topic.owner or not terms or terms[-1].is_name:
        return
    for cut in range(1, len(terms)):
        dropped = terms[cut - 1]
        if not (dropped.is_name or dropped.value) or terms[cut].value:
            return
        yield path_key(terms[cut:])


def particulars(fact: Fact) -> set[str]:
    """Keys for the names and the digits in a fact."""
    terms = [*fact.topic.terms, *(term for phrase in fact.phrases for term in phrase.terms)]
    names = (word_key(term.key) for term in terms if term.is_name and not term.value)
    return {f"&{key}" for key in (*names, *_DIGITS.findall(fact.text.replace(",", "")))}


def mentions(fact: Fact) -> set[str]:
    """Keys for what may be a claim's particular: a name has its capital even when it opens a sentence."""
    values = (term.value for phrase in fact.phrases for term in phrase.terms if term.value)
    words = (*(word_key(term.key) for term in fact.topic.terms[:1]), *(value.figure for value in values))
    return particulars(fact) | {f"&{word}" for word in words}


def given_up(fact: Fact) -> set[str]:
    """Keys for the names that it tells of as left for another: "moved from X to Y", "replaced X with Y"."""
    roles = {phrase.role for phrase in fact.phrases}
    if fact.is_denial or fact.hedged or fact.mood or fact.tense == "future" or fact.relation not in _CHANGES:
        return set()
    left = [
        p for p in fact.phrases if (p.role == "from" and len(roles) > 1) or (not p.role and "with" in roles)
    ]
    return {f">{word_key(term.key)}" for phrase in left for term in phrase.terms if term.is_name}


def keys_of(fact: Fact) -> set[str]:
    topic = f"{fact.about}|{fact.relation}"
    words = _words(fact)
    keys = {topic, *(f"{topic}|{word}" for word in words | _kinds(fact) | _labels(fact, is_claim=False))}
    keys |= {f"{topic}|={joined(phrase.terms)}" for phrase in fact.phrases}
    keys |= {f"~{about}|{fact.relation}" for about in shorter_subjects(fact)}
    keys |= mentions(fact) | given_up(fact) | {f"%{root}" for root in offered_roots(fact)}
    if fact.is_denial:
        has_object = bool(fact.phrases) and fact.phrases[0].head.value is None and not fact.phrases[0].role
        keys.add(f"{topic}|!" if has_object else f"{topic}|!!")
    if _has_rivals(fact):
        keys.add(f"{topic}|^")
    if _has_figures(fact):
        keys.add(f"{topic}|#")
    if fact.relation == "name" and fact.phrases:
        keys.add(f"@{path_key(fact.phrases[0].terms)}")
    return keys


def queries_for(claim: Fact, about: str) -> Iterator[Query]:
    """Queries that find every fact about `about` that entails the claim or clashes with it."""
    topic, words, labels = f"{about}|{claim.relation}", _words(claim), _labels(claim, is_claim=True)
    for relation in (claim.relation, *rival_relations(claim.relation)):
        yield tuple(f"{about}|{relation}|{word}" for word in words | labels) or (f"{about}|{relation}",)
    yield from ((f"{topic}|={joined(phrase.terms)}",) for phrase in claim.phrases[:1])
    yield (f"{topic}|!!",)
    yield from ((f"{topic}|!", f"{topic}|{word}") for word in words | _kinds(claim))
    if _has_rivals(claim):
        yield (f"{topic}|^",)
    if _has_figures(claim):
        heads = (phrase.head for phrase in claim.phrases if not (phrase.is_background or phrase.whole))
        nouns = (
            key
            for head in heads
            if head.value is None and not claim.exclusive and (key := key_of(head.key)) not in KINDS
        )
        yield f"{topic}|#", *(f"{topic}|{word_key(noun)}" for noun in nouns)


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
            found.update(
                matches if limit is None else (p for p, _ in zip(matches, range(limit + 1), strict=False))
            )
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
