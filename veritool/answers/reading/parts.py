"""A clause as it is aligned: in one of its several wordings, and cut into parts that each have a role."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from veritool.answers import lexicon
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import (
    with_a_verb,
)
from veritool.answers.reading.subjects import Antecedents
from veritool.answers.reading.tokens import USER, Token, implied, tokenize
from veritool.answers.reading.words import GRAMMAR, NOBODY, is_plural, listed

SUBJECT, VERB, OBJECT = "subject", "verb", ""

_ROLES = lexicon.by_entry(GRAMMAR["roles"])
_DOUBTING = listed(GRAMMAR["doubting"])


class Part(NamedTuple):
    """A subject, a verb or a phrase, in the active voice. `terms` has no "of", and its head comes last."""

    role: str
    terms: tuple[Token, ...]
    phrase: Phrase
    in_subject: bool = False

    @property
    def head(self) -> Token:
        return next((term for term in reversed(self.terms) if not term.value), self.terms[0])

    @property
    def is_party(self) -> bool:
        return self.head.is_name or self.head.tag == "pronoun"


def is_general(fact: Fact) -> bool:
    """A rule, such as "tokens expire after a day" or "shipping is free"."""
    topic = fact.topic
    if fact.tense != "present" or not topic.terms or topic.is_definite or topic.terms[0].tag:
        return False
    return not any(term.value or term.word in NOBODY for term in topic.terms[:1])


def plainly(fact: Fact) -> Fact:
    """One wording for denials, permissions and needs: "no food is allowed" is "food cannot be had"."""
    terms = fact.topic.terms
    if len(terms) > 1 and terms[0].word == "no":
        fact = fact._replace(topic=fact.topic._replace(terms=terms[1:]), negated=not fact.negated)
    if fact.hedged and not (fact.negated or fact.mood) and is_general(fact) and is_plural(terms[-1].word):
        words = {token.word for token in tokenize(fact.sentence.text)}
        if "may" in words and _DOUBTING.isdisjoint(words):
            fact = fact._replace(hedged=False, mood="can")
    roles = [phrase.role for phrase in fact.phrases]
    is_yours = fact.relation == "require" and not terms and roles == ["", "for"]
    if is_yours or (fact.relation == "be require" and terms and roles == ["for"]):
        needed = fact.phrases[0] if is_yours else Phrase("", fact.topic.terms)
        topic = Antecedents().subject(fact.phrases[-1].terms)
        fact = fact._replace(topic=topic, relation="require", phrases=(needed,))
    period = fact.phrases[0].terms[-1].value if fact.relation == "have" and roles[:2] == ["", "to"] else None
    if (
        period
        and period.unit == "duration"
        and fact.phrases[1].is_infinitive
        and not (fact.mood or fact.negated)
    ):
        # "You have a week to pay it" is "you can pay it within a week".
        (verb, *thing), limit = fact.phrases[1].terms, fact.phrases[0]._replace(role="within")
        phrases = (*[Phrase("", tuple(thing))] * bool(thing), *fact.phrases[2:], limit)
        return fact._replace(relation=verb.stem, mood="can", phrases=phrases)
    if fact.relation in ("be allow", "be forbid") and not fact.mood and not fact.topic.is_person:
        return fact._replace(
            relation="be have", mood="can", negated=fact.negated != ("forbid" in fact.relation)
        )
    if (
        fact.relation == "be"
        and fact.phrases
        and fact.phrases[0].key == "available"
        and not fact.topic.is_person
    ):
        return fact._replace(relation="be offer", phrases=fact.phrases[1:])
    if fact.relation == "require" and not (fact.mood or fact.negated) and fact.phrases:
        return fact._replace(relation="have", mood="must")
    return with_a_verb(fact)


def parts_of(fact: Fact) -> list[Part]:
    is_passive = fact.relation.startswith("be ")
    at = fact.span[0]
    terms = fact.topic.terms
    if not terms or fact.topic.owner == 0:
        terms = (implied(USER, "possessive" if terms else "pronoun", at), *terms)
    cuts = [0, *(i for i, term in enumerate(terms[:-1]) if i and term.tag == "preposition"), len(terms)]
    parts = [Part(OBJECT if is_passive else SUBJECT, terms[: cuts[1]], Phrase("", terms[: cuts[1]]), True)]
    for start, end in pairwise(cuts[1:]):
        phrase = Phrase(
            _ROLES.get(terms[start].word, terms[start].word), terms[start + 1 : end] or terms[start:end]
        )
        parts.append(Part(phrase.role, phrase.terms, phrase, True))
    verb = (implied(fact.relation.removeprefix("be "), "", at),)
    parts.append(Part(VERB, verb, Phrase("", verb)))
    for phrase in fact.phrases:
        role = SUBJECT if is_passive and _is_doer(phrase, fact) else "when" if phrase.is_time else phrase.role
        if phrase.role == "how" and phrase.key == "only" and len(fact.phrases) > 1:
            # "It can only be opened by Ann": the last phrase is the one that is singled out.
            parts[-1] = parts[-1]._replace(terms=(*phrase.terms, *parts[-1].terms))
        else:
            parts.append(Part(role, _head_last(phrase), phrase))
    return parts


def _is_doer(phrase: Phrase, fact: Fact) -> bool:
    """Neither "by phone" nor "by 5%" is."""
    is_means = not (phrase.opener or phrase.is_name or phrase.head.tag or is_plural(phrase.head.word))
    return phrase.role == "by" and not phrase.terms[0].value and not (is_means and fact.tense == "present")


def _head_last(phrase: Phrase) -> tuple[Token, ...]:
    """ "A degree of biology" as "a biology degree". A clause within a clause keeps its order."""
    if phrase.whole:
        return phrase.terms
    groups: list[list[Token]] = [[]]
    for term in phrase.terms:
        if term.word == "of":
            groups.append([])
        elif term.tag != "owner":
            groups[-1].append(term)
    return tuple(term for group in reversed(groups) for term in group) or phrase.terms
