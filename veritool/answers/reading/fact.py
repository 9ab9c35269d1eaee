"""One thing that a sentence says."""

from __future__ import annotations

from typing import NamedTuple

from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.subjects import Subject
from veritool.answers.reading.tokens import Token
from veritool.answers.reading.verbs import Tense
from veritool.answers.sentences import Sentence

UNREAD = "?"


class Fact(NamedTuple):
    """`slot` is a named slot, or else a name made from the clause: "refund_window", "ship".

    `relation` is the slot's or else the verb, with "be" in front if it is passive. The first of `phrases`
    holds the value. `mood` is empty for a plain statement, and else such as "must" or "want". A sentence that
    could not be read is a fact with the relation "?" and all its words in one phrase. An `inferred` fact
    follows from what was said, loosely enough that it may support a claim and never opposes one. `worded` is
    its clause as it was put, if it has been reworded since.
    """

    sentence: Sentence
    span: tuple[int, int]
    joint: int
    topic: Subject
    relation: str
    slot: str
    phrases: tuple[Phrase, ...]
    negated: bool = False
    tense: Tense = "present"
    mood: str = ""
    hedged: bool = False
    exclusive: bool = False
    inferred: bool = False
    worded: Fact | None = None

    @property
    def subject(self) -> str:
        return self.topic.text

    @property
    def about(self) -> str:
        return self.topic.key

    @property
    def text(self) -> str:
        return self.quote(self.span)

    @property
    def value(self) -> str:
        return self.quote(self.phrases[0].span) if self.phrases else self.text

    @property
    def normalized(self) -> str:
        return self.phrases[0].key if self.phrases else ""

    @property
    def is_denial(self) -> bool:
        return self.negated != (self.tense == "former")

    @property
    def is_rule(self) -> bool:
        """It tells how a thing is or works, and not what happened or what someone is like."""
        return self.tense in ("present", "future") and not self.topic.is_person

    @property
    def is_general(self) -> bool:
        """A rule for all of a kind, such as "tokens expire after a day" or "shipping is free"."""
        return self.is_rule and not self.topic.is_definite and not self.topic.terms[0].tag

    @property
    def is_of_all(self) -> bool:
        """Surely general, where "order 12" and "Acme" only lack an article."""
        return self.is_general and self.topic.is_plural

    @property
    def terms(self) -> tuple[Token, ...]:
        return *self.topic.terms, *(term for phrase in self.phrases for term in phrase.terms)

    def quote(self, span: tuple[int, int]) -> str:
        text, start, _ = self.sentence
        return text[max(0, span[0] - start) : span[1] - start]

    def __repr__(self) -> str:
        marks = {"negated": self.negated, "hedged": self.hedged, "mood": self.mood}
        shown = "".join(f", {name}={mark!r}" for name, mark in marks.items() if mark)
        tense = "" if self.tense == "present" else f", tense={self.tense!r}"
        return f"Fact(subject={self.subject!r}, slot={self.slot!r}, value={self.value!r}{tense}{shown})"
