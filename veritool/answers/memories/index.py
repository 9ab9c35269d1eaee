"""Find the few facts that may bear on a claim, among many.

A fact is filed under several keys. A query is a set of keys, and finds the facts filed under all of them.
An index may also hand back the other facts of their memories.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.memories.particulars import given_up, mentions
from veritool.answers.reading.clashes import figures_of
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.senses import KINDS, RIVALS, filing_key, key_of

Query = tuple[str, ...]


class FactIndex(ABC):
    @abstractmethod
    def find(self, queries: Iterable[Query], limit: int | None = None) -> Sequence[MemoryFact]:
        """What any of the queries finds. Past `limit` finds of one query, it may stop."""

    @abstractmethod
    def memories(self) -> Sequence[Memory]: ...


class MemoryIndex(FactIndex):
    """An index in this process."""

    def __init__(self, memories: Iterable[Memory] = ()) -> None:
        self._memories: list[Memory] = []
        self._entries: list[MemoryFact] = []
        self._filed: dict[str, set[int]] = {}
        self.extend(memories)

    def extend(self, memories: Iterable[Memory]) -> None:
        for memory in memories:
            self._memories.append(memory)
            self.file(entries_of(memory))

    def file(self, entries: Iterable[MemoryFact]) -> None:
        for entry in entries:
            for key in keys_of(entry.fact):
                self._filed.setdefault(key, set()).add(len(self._entries))
            self._entries.append(entry)

    def memories(self) -> Sequence[Memory]:
        return self._memories

    def find(self, queries: Iterable[Query], limit: int | None = None) -> Sequence[MemoryFact]:
        found: set[int] = set()
        for query in queries:
            if all(map(self._filed.__contains__, query)):
                rarest, *others = sorted(map(self._filed.__getitem__, query), key=len)
                found.update(islice(rarest.intersection(*others) if others else rarest, limit))
        return [self._entries[position] for position in sorted(found)]


def keys_of(fact: Fact) -> set[str]:
    about = f"{fact.topic.key}|{fact.relation}"
    keys = {about, *_offered(fact), *mentions(fact), *given_up(fact)}
    if fact.is_denial:
        keys.add(f"!{about}|{''.join(_words(fact)[:1])}")
    if fact.slot == "name":
        keys |= {f"={fact.topic.key}", f"={fact.normalized}"}
    return keys | ({f"#{about}"} if _has_figure(fact) else set())


def queries_for(claim: Fact) -> Iterator[Query]:
    """Queries that find every fact that entails the claim or clashes with it."""
    about, words = f"{claim.topic.key}|{claim.relation}", _words(claim)
    numbers = (term.key for phrase in claim.phrases for term in phrase.terms if term.word.isdigit())
    yield about, *words, *numbers
    yield from ((about, joined) for joined in _joined(claim))
    yield from ((f"{claim.topic.key}|{rival}", *words) for rival in RIVALS.get(claim.relation, ()))
    # A denial bears on it if it has the words of the denial.
    yield from ((f"!{about}|{word}",) for word in ("", *_offered(claim)))
    is_label = claim.relation == "be" and any(p.key in RIVALS or p.head.is_name for p in claim.phrases[:1])
    if claim.exclusive or is_label or claim.relation == "choose":
        yield (about,)
    elif _has_figure(claim):
        yield f"#{about}", *words[:1]


def _words(fact: Fact) -> list[str]:
    terms = (term for phrase in fact.phrases for term in phrase.terms)
    return [filing_key(term.key) for term in terms if not (term.value or term.tag)]


def _joined(fact: Fact) -> list[str]:
    """Two words here may be one word there."""
    pairs = (a.word + b.word for phrase in fact.phrases for a, b in pairwise(phrase.terms))
    return [filing_key(key_of(pair)) for pair in pairs if pair.isalpha()]


def _offered(fact: Fact) -> set[str]:
    terms = [term for phrase in fact.phrases for term in phrase.terms]
    kinds = (filing_key(kind) for term in terms for kind in KINDS.get(term.key, ()))
    return {*_words(fact), *_joined(fact), *kinds, *(term.key for term in terms if term.value)}


def _has_figure(fact: Fact) -> bool:
    return any(figures_of(fact, phrase) for phrase in fact.phrases)
