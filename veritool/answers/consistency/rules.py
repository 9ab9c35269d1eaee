"""Read the logical form of claims: "if", "or", and "all"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.facts import read_facts
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.subjects import Subject
from veritool.answers.sentences import split_sentences

_CONDITIONAL = re.compile(
    r"if (?P<premise>[^,]+?)(?:,? then|,) (?P<result>.+)"
    r"|(?P<then>.+?),?(?<! only)(?<! even) if (?P<given>.+)",
    re.IGNORECASE,
)
_EITHER = re.compile(r"^either ", re.IGNORECASE)
_OR = re.compile(r"\bor\b")
# With one of these, "or" no longer lists all the cases.
_LOOSE = re.compile(r"\b(?:and|may|might|could|maybe|perhaps|possibly|probably|think)\b", re.IGNORECASE)
_LONGEST_RULE = 1000
_QUANTIFIERS = frozenset({"all", "every"})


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
    things = {fact.about: fact.topic for fact in kinds if fact.phrases[0].is_indefinite}
    return [[rule, *_instances(rule, list(things.values()))] for rule in rules]


def _read(text: str) -> Implication:
    is_one_sentence = len(text) <= _LONGEST_RULE and len(split_sentences(text)) == 1
    if is_one_sentence and (found := _CONDITIONAL.fullmatch(text.strip())):
        premises = read_facts(found["premise"] or found["given"])
        results = read_facts(found["result"] or found["then"])
        if premises and not any(fact.hedged or fact.relation == UNREAD for fact in premises + results):
            return Implication(premises, results, [])
    facts = read_facts(_EITHER.sub("", text))
    options: list[Fact] = []
    if is_one_sentence and _OR.search(text) and not _LOOSE.search(text):
        options = [fact._replace(hedged=False) for fact in facts if fact.hedged]
    return Implication([], [fact for fact in facts if not fact.hedged], options if len(options) > 1 else [])


def _instances(rule: Implication, things: list[Subject]) -> list[Implication]:
    instances = []
    for fact in rule.facts:
        quantifier, *kind = fact.topic.terms or (None,)
        if quantifier is None or quantifier.key not in _QUANTIFIERS or not kind:
            continue
        kinds = (Phrase("", tuple(kind)),)
        membership = Fact(fact.sentence, fact.span, fact.joint, fact.topic, "be", "description", kinds)
        instances += [
            Implication([*rule.premises, membership._replace(topic=thing)], [fact._replace(topic=thing)], [])
            for thing in things
        ]
    return instances
