"""Bring the many ways of saying a thing to one, and find what else is true when a fact is.

Most of this is the rules of lexicon/rewordings.toml.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import permutations, takewhile

from veritool.answers import lexicon
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.patterns import Patterns, filled, pattern_of
from veritool.answers.reading.phrases import RATES, Phrase
from veritool.answers.reading.senses import JOBS, KIN, RIVALS, UNDROPPABLE
from veritool.answers.reading.slots import SLOTS, in_slot, matches, slotted
from veritool.answers.reading.subjects import Subject
from veritool.answers.reading.tokens import said_at
from veritool.answers.word_forms import VERB_LISTS, listed

_TABLES = lexicon.load("rewordings")
_EITHER_VOICE = listed(VERB_LISTS["either_voice"])
_TEAM = tuple(said_at("team", 0))
_MOST_STEPS = 4


@cache
def _rules(table: str) -> Patterns[list[Fact]]:
    """A rule with {0} and {1} stands for one with each entry of the list that it names."""
    rules = []
    for line in filter(None, _TABLES[table].splitlines()):
        rule, _, name = line.partition(" for each of ")
        for words in lexicon.entries(_TABLES[name]) if name else [""]:
            sides = rule.format(*words.split()).replace(" -> ", "; ").split("; ")
            rules.append((sides[0], list(map(pattern_of, sides))))
    return Patterns(rules)


def _applied(table: str, fact: Fact) -> Iterator[list[Fact]]:
    """The results of each rule that fits. The fact's other phrases go to the first, and conditions to all."""
    for found, (pattern, first, *more) in _rules(table).fitting(fact):
        is_then = first.tense == pattern.tense or (fact.tense == "present") == (pattern.tense == "present")
        # Only a plain rewording holds of a denial too.
        if is_then and (not fact.is_denial or (table == "same" and not more)):
            limits = [phrase for phrase in found.others if phrase.is_limiting]
            yield [
                filled(one, found, found.others if one is first else limits)._replace(
                    tense=fact.tense if one.tense == pattern.tense else one.tense
                )
                for one in (first, *more)
            ]


def reworded(fact: Fact) -> list[Fact]:
    """The fact in its plainest wording, as one fact or several, each in its slot."""
    facts = _apart_from_name(fact)
    for _ in range(_MOST_STEPS):
        facts, before = [new for one in facts for new in next(_applied("same", one), [one])], facts
        if facts == before:
            break
    plain = [one for fact in facts for one in slotted(_in_either_voice(fact))]
    return [one._replace(worded=fact) if _wording(one) != _wording(fact) else one for one in plain]


def _apart_from_name(fact: Fact) -> list[Fact]:
    """In "your sister Ann lives here" and "the poet Ann lives here", Ann lives here and is one of those."""
    topic = fact.topic
    cut = next((at for at, term in enumerate(topic.terms) if term.is_name), 0)
    noun, name = topic.terms[:cut], tuple(takewhile(lambda term: term.is_name, topic.terms[cut:]))
    if not noun or not topic.is_definite or noun[-1].key not in KIN | JOBS:
        return [fact]
    said = Fact(fact.sentence, fact.span, fact.joint, Subject(name), "be", "be", (Phrase("", noun),))
    if topic.owner is not None:
        said = said._replace(topic=topic.cut(cut), relation="be name", phrases=(Phrase("", name),))
    return [said, fact._replace(topic=Subject(name).part(topic.terms[cut + len(name) :]))]


def _wording(fact: Fact) -> tuple[object, ...]:
    return fact.relation, fact.terms, fact.negated


def _in_either_voice(fact: Fact) -> Fact:
    """ "Is shipped" is "has shipped". "Is started" and "is renewed yearly" may tell of no past event."""
    verb, is_state = fact.relation.removeprefix("be "), fact.tense == "present" and not fact.mood
    is_habit = (
        verb in RIVALS or fact.is_of_all or any(phrase.terms[-1].key in RATES for phrase in fact.phrases)
    )
    if verb == fact.relation or verb not in _EITHER_VOICE or (is_state and is_habit):
        return fact
    return fact._replace(relation=verb, tense="perfect" if is_state else fact.tense)


def with_implied(facts: list[Fact]) -> list[Fact]:
    """The facts, the states that their events leave, and what may be inferred from all those."""
    firm = [*facts, *(state for fact in facts for state in _changes(fact))]
    firm += [f._replace(topic=Subject(terms)) for f in firm if f.topic.is_we for terms in ((), _TEAM)]
    loose = [*(fact.worded for fact in firm if fact.worded), *(one for fact in firm for one in _weaker(fact))]
    for fact in dict.fromkeys([*firm, *loose]):
        loose += _complements(fact)
        loose += (one for (result,) in _applied("implies", fact) for one in (result, *reworded(result)))
    known = {(*_wording(fact), fact.tense) for fact in firm}
    new = {(*_wording(fact), fact.tense): fact._replace(inferred=True, worded=None) for fact in loose}
    return firm + [fact for key, fact in new.items() if key not in known]


def _complements(fact: Fact) -> Iterator[Fact]:
    """What is closed is not open, and the other way round. "Not always open" and "was closed" say less."""
    for found, other in (
        _complement_patterns().fitting(fact) if fact.tense == "present" and not fact.mood else ()
    ):
        if not any(fact.negated or phrase.role == "how" for phrase in found.others):
            yield filled(other, found, found.others)._replace(negated=not fact.negated)


@cache
def _complement_patterns() -> Patterns[Fact]:
    pairs = (
        pair for entry in lexicon.entries(_TABLES["complements"]) for pair in permutations(entry.split())
    )
    return Patterns((f"S is {one}", pattern_of(f"S is {other}")) for one, other in pairs)


def _changes(fact: Fact) -> Iterator[Fact]:
    """Whoever moved from Rome to Oslo lives in Oslo, and no longer in Rome."""
    if fact.tense in ("past", "perfect") and not (fact.negated or fact.mood):
        limits = tuple(phrase for phrase in fact.phrases if phrase.is_limiting and phrase.role != "particle")
        for field in ("begins", "ends"):
            for found, slot in matches(field, fact):
                value = found.values[slot.holds]
                is_particular = slot.holds == "THING" or slot.name == "occupation"
                if value.is_name or value.head.key in slot.members or not is_particular:
                    state = in_slot(found._replace(others=limits), slot)
                    yield state._replace(tense="present" if field == "begins" else "former")


def _weaker(fact: Fact) -> Iterator[Fact]:
    """What its possessives take for granted, and what its slot implies."""
    topic, slot = fact.topic, SLOTS.get(fact.slot)
    if topic.owner is not None and fact.tense == "present" and not fact.mood:
        # Of "your sister's dog", only the sister is yours.
        owned = topic.terms[topic.owner :]
        size = next((at + 1 for at, term in enumerate(owned) if term.key in KIN), len(owned))
        if owned and UNDROPPABLE.isdisjoint(term.key for term in topic.terms):
            having = fact._replace(topic=topic.cut(topic.owner), negated=False, exclusive=False)
            yield having._replace(relation="have", slot="have", phrases=(Phrase("", owned[:size]),))
    if fact.is_denial:
        return
    weaker = slot.implies.split() if slot else ["like", "preference"] * fact.slot.startswith("favorite_")
    yield from (fact._replace(relation=relation, slot=relation) for relation in weaker)
    if slot and slot.short and any(phrase.terms[0].is_name for phrase in fact.phrases[:1]):
        first = (Phrase("", fact.phrases[0].terms[:1]),)
        yield from (fact._replace(relation=relation, phrases=first) for relation in (fact.relation, *weaker))
    for phrase in fact.phrases if topic.is_person and fact.tense == "present" and not fact.mood else ():
        # Whoever lives with her husband has one.
        if (
            phrase.terms[0].key in KIN
            and not phrase.terms[1:]
            and phrase.opener
            and phrase.opener.tag == "possessive"
        ):
            yield fact._replace(relation="have", slot="have", phrases=(Phrase("", phrase.terms),))
