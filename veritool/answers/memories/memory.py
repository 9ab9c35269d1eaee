"""A memory, and the facts that it holds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from numbers import Real
from typing import NamedTuple

from veritool.answers.reading.fact import Fact
from veritool.answers.reading.facts import read_facts
from veritool.answers.reading.senses import WORDS
from veritool.answers.reading.slots import implied
from veritool.answers.report import Evidence
from veritool.errors import InputError

MOST_CHARACTERS = 4_000_000
_LONGEST_CACHED = 1000


@dataclass(frozen=True, slots=True, init=False)
class Memory:
    """Something known. `trust` runs from 0 to 1. `timestamp` is a number or a datetime; larger is later."""

    id: str
    text: str
    trust: float
    timestamp: float | None

    def __init__(
        self, id: str, text: str, trust: float = 1.0, timestamp: float | datetime | None = None
    ) -> None:
        if not isinstance(id, str) or not id:
            raise InputError(f"a memory's id is {id!r}; expected a string that is not empty")
        require_text(text, f"the text of memory {id!r}")
        if not _is_number(trust) or not 0 <= trust <= 1:
            raise InputError(f"the trust of memory {id!r} is {trust!r}; expected a number from 0 to 1")
        seconds = None if timestamp is None else as_seconds(timestamp, f"the timestamp of memory {id!r}")
        for name, value in (("id", id), ("text", text), ("trust", float(trust)), ("timestamp", seconds)):
            object.__setattr__(self, name, value)

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.id, self.text, self.trust)

    @property
    def standing(self) -> tuple[float, float]:
        """Sorts memories by trust, then by time. One without a timestamp is the oldest."""
        return self.trust, -math.inf if self.timestamp is None else self.timestamp


class MemoryFact(NamedTuple):
    memory: Memory
    fact: Fact


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def as_seconds(time: float | datetime, what: str) -> float:
    if isinstance(time, datetime):
        return time.timestamp()
    if not _is_number(time):
        raise InputError(f"{what} is {time!r}; expected a number or a datetime")
    return time if isinstance(time, int) else float(time)


def require_text(text: object, what: str) -> None:
    if not isinstance(text, str):
        raise InputError(f"{what} is of type {type(text).__name__}; expected a string")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{what} has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}")


def entries_of(memory: Memory) -> list[MemoryFact]:
    read = known_facts if len(memory.text) <= _LONGEST_CACHED else known_facts.__wrapped__
    return [MemoryFact(memory, fact) for fact in read(memory.text)]


@lru_cache(maxsize=1 << 14)
def known_facts(text: str) -> tuple[Fact, ...]:
    """With what they imply. Who "joined Acme in 2015 and left in 2019" does not work there."""
    facts = read_facts(text)
    lasting = (fact for fact, then in pairwise([*facts, *facts[-1:]]) if not _ends(then, fact))
    return (*facts, *(one for fact in lasting for one in implied(fact)))


def _ends(then: Fact, fact: Fact) -> bool:
    is_bare = all(phrase.role for phrase in then.phrases)
    return (
        then is not fact and then.sentence == fact.sentence and then.relation in WORDS["leaving"] and is_bare
    )
