"""One thing that a sentence says."""

from __future__ import annotations

from typing import NamedTuple

from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import JOBS, KIN
from veritool.answers.reading.tokens import USER, Token
from veritool.answers.reading.verbs import Tense
from veritool.answers.sentences import Sentence
from veritool.answers.word_forms import VERBS

UNREAD = "?"
OVER = frozenset({"past", "perfect", "ever"})
THE_USER = Phrase("", ())


class Fact(NamedTuple):
    """`slot` is a named slot, or else a name made from the clause: "refund_window", "ship".

    `topic` is the subject with its owner in front, and has no words if it is the user. `voice` is the
    subject's first word as it was written. `relation` is the slot's, or else the verb. The first of `phrases`
    holds the value. `mood` is empty for a plain statement, and else such as "must" or "want". A sentence that
    could not be read has the relation "?" and all its words in one phrase. An `inferred` fact follows from
    what was said, loosely enough that it may support a claim and never opposes one.
    """

    sentence: Sentence
    span: tuple[int, int]
    joint: int
    topic: Phrase
    relation: str
    slot: str
    phrases: tuple[Phrase, ...]
    negated: bool = False
    tense: Tense = "present"
    mood: str = ""
    hedged: bool = False
    voice: str = ""
    exclusive: bool = False
    inferred: bool = False

    @property
    def subject(self) -> str:
        return " ".join(term.word for term in self.topic.terms) or USER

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
        return self.negated or self.tense == "former"

    @property
    def is_of_person(self) -> bool:
        """The user, a relative, a trade, or what may be a name."""
        if not self.topic.terms:
            return self.voice != "we"
        head = self.topic.terms[-1]
        is_common = self.topic.opener or self.topic.is_kind or head.value or head.word in VERBS
        return not self.topic.is_kind and (head.key in KIN | JOBS or not is_common)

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
