"""Read the logical form of claims: "if", "or", and "all"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.facts import read_facts
from veritool.answers.reading.phrases import Phrase
from veritool.answers.sentences import split_sentences
from veritool.answers.word_forms import singular

_CONDITIONAL = re.compile(
    r"if (?P<premise>[^,]+?)(?:,? then|,) (?P<result>.+)"
    r"|(?P<then>.+?),?(?<! only)(?<! even) if (?P<given>.+)",
    re.IGNORECASE,
)
_OR = re.compile(r"\bor\b")
# With one of these, "or" no longer lists all the cases.
_LOOSE = re.compile(r"\b(?:and|may|might|could|maybe|perhaps|possibly|probably|think)\b", re.IGNORECASE)
_LONGEST_RULE = 1000


class Implication(NamedTuple):
    """If all the premises hold, so do all the facts and one of the options."""

    premises: list[Fact]
    facts: list[Fact]
    options: list[Fact]

    @property
    def parts(self) -> list[Fact]:
        return [*self.premises, *self.facts, *self.options]


def read_rules(texts: Sequence[str]) -> list[list[Implication]]:
    """The rules that each claim amounts to. "All birds fly" is a rule for each thing said to be something."""
    rules = [_read(text) for text in texts]
    kinds = (fact for rule in rules for fact in rule.parts if fact.relation == "be" and fact.phrases)
    things = {fact.topic.key: fact.topic for fact in kinds if fact.phrases[0].is_indefinite}
    return [[rule, *_instances(rule, list(things.values()))] for rule in rules]


def _read(text: str) -> Implication:
    is_one_sentence = len(text) <= _LONGEST_RULE and len(split_sentences(text)) == 1
    if is_one_sentence and (found := _CONDITIONAL.fullmatch(text.strip())):
        premises = read_facts(found["premise"] or found["given"])
        results = read_facts(found["result"] or found["then"])
        if premises and not any(fact.hedged or fact.relation == UNREAD for fact in premises + results):
            return Implication(premises, results, [])
    facts = read_facts(text)
    options: list[Fact] = []
    if is_one_sentence and _OR.search(text) and not _LOOSE.search(text):
        options = [fact._replace(hedged=False) for fact in facts if fact.hedged]
    return Implication([], [fact for fact in facts if not fact.hedged], options if len(options) > 1 else [])


def _instances(rule: Implication, things: list[Phrase]) -> Iterator[Implication]:
    for fact in (f for f in rule.facts if f.topic.terms[1:] and f.topic.terms[0].key in ("all", "every")):
        _, *words, noun = fact.topic.terms
        kind = Phrase("", (*words, replace(noun, word=singular(noun.word))))
        for thing in things:
            is_one = Fact(*fact[:3], thing, "be", "description", (kind,))
            yield Implication([*rule.premises, is_one], [fact._replace(topic=thing)], [])
