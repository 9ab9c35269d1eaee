"""Put a fact in a named slot of lexicon/slots.toml, or else in a slot of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from veritool.answers import lexicon
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.patterns import Match, Patterns
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import GROUPS, KIN
from veritool.answers.reading.subjects import Subject
from veritool.answers.word_forms import GRAMMAR, key_of, keys_of

_COMMON_PLACES = keys_of(GRAMMAR["common_places"])


@dataclass(frozen=True, slots=True)
class FactSlot:
    """A kind of fact about a subject. The head of lexicon/slots.toml explains the fields."""

    name: str
    relation: str
    members: frozenset[str] = frozenset()
    exclusive: bool = False
    holds: str = "X"
    says: str = ""
    nouns: str = ""
    begins: str = ""
    ends: str = ""
    implies: str = ""
    short: bool = False
    timeless: bool = False


SLOTS = {
    name: FactSlot(name, **{"relation": name, **entry, "members": keys_of(entry.get("members", ""))})
    for name, entry in lexicon.load("slots")["slots"].items()
}
SLOT_OF_NOUN = {key_of(noun): slot for slot in SLOTS.values() for noun in lexicon.entries(slot.nouns)}
_SLOT_OF_MEMBER = {(slot.relation, member): slot for slot in SLOTS.values() for member in slot.members}


@cache
def _patterns(field: str) -> Patterns[FactSlot]:
    """Those with most words come first."""
    table = [
        ((f"S's {text} is _" if field == "nouns" else f"S will {text}").replace("_", slot.holds), slot)
        for slot in SLOTS.values()
        for text in lexicon.entries(getattr(slot, field))
    ]
    return Patterns(sorted(table, key=lambda row: -row[0].count(" ")))


def matches(field: str, fact: Fact) -> Iterator[tuple[Match, FactSlot]]:
    """The slots that have a pattern under `field` which the fact fits, with no object left over."""
    fitting = _patterns(field).fitting(fact)
    return (one for one in fitting if field == "says" or all(phrase.role for phrase in one[0].others))


def slotted(fact: Fact) -> list[Fact]:
    """A fact for each slot that it fills: "works at Acme as a nurse" fills two."""
    if named := _by_noun(fact):
        return [named]
    found: list[tuple[Match, FactSlot]] = []
    rest = fact
    while not (found and fact.negated) and (next_one := next(matches("says", rest), None)):
        found.append(next_one)
        rest = rest._replace(phrases=next_one[0].others)
    if not found or (fact.relation in ("be", "have") and any(not p.role for p in rest.phrases)):
        return [_in_own_slot(fact)]
    return [in_slot(one._replace(others=rest.phrases), slot) for one, slot in found]


def _by_noun(fact: Fact) -> Fact | None:
    """As in "your employer is Acme". In "the database is down" and "your job is hard", there is no slot."""
    topic, keys = fact.topic, [term.key for term in fact.topic.terms]
    if fact.relation != "be" or not fact.phrases:
        return None
    value, others = fact.phrases[0], fact.phrases[1:]
    if "favorite" in keys[:-1] and not value.role:
        name = "_".join(keys[keys.index("favorite") :])
        slot = FactSlot(name, name, exclusive=not topic.is_plural)
        return in_slot(Match(fact, topic.cut(keys.index("favorite")), {"X": value}, others), slot)
    is_plain = not value.is_name and not value.is_indefinite and not fact.sentence.text.islower()
    for found, slot in matches("nouns", fact):
        needs_name = slot.members or (slot.name != "name" and (slot.holds == "THING" or slot.short))
        if not (is_plain and needs_name) or value.head.key in slot.members:
            named = in_slot(found, slot)
            is_single = not topic.is_plural or keys[-1] in ("eye", "headquarter")
            return named._replace(exclusive=is_single and (named.exclusive or slot.relation == "use"))
    return None


def in_slot(found: Match, slot: FactSlot) -> Fact:
    fact, topic, value = found.fact, found.owner, found.values[slot.holds]
    exclusive = slot.exclusive and fact.mood in ("", "must")  # one may want to live in two towns
    if slot.name == "name" and topic.terms:
        exclusive &= topic.terms[-1].key not in KIN - GROUPS["one_of"] and not topic.is_plural
    if slot.holds == "THING" and not value.is_name:
        # "At a hospital" and "at home" leave room for a named employer.
        if value.opener or value.head.key in _COMMON_PLACES:
            exclusive = False
        else:
            value = value._replace(terms=tuple(replace(term, is_name=True) for term in value.terms))
    return fact._replace(
        topic=Subject() if topic.is_we and slot.holds not in ("X", "THING") else topic,
        relation=slot.relation,
        slot=slot.name,
        phrases=(value, *found.others),
        tense="present" if slot.timeless and fact.tense != "future" else fact.tense,
        mood=fact.mood.removeprefix("can") if slot.name == "language" else fact.mood,
        exclusive=exclusive,
    )


def _in_own_slot(fact: Fact) -> Fact:
    topic, first = fact.topic, fact.phrases[0] if fact.phrases else Phrase("none", fact.terms)
    if not first.role and (slot := _SLOT_OF_MEMBER.get((fact.relation, first.head.key))):
        return fact._replace(slot=slot.name, exclusive=slot.exclusive and not fact.mood)
    if fact.relation != "be" or not fact.phrases:
        is_counted = fact.relation == "have" and not first.role and first.terms[0].value and first.terms[1:]
        return fact._replace(slot=first.head.word if is_counted else fact.relation.removeprefix("be "))
    if topic.is_person:
        value = first.head.value
        is_age = not first.role and value is not None and value.kind == "number"
        return fact._replace(slot="age" if is_age else "description", exclusive=is_age and not fact.mood)
    # "The capital is Paris" leaves no room for Lyon; "the sky is wide" leaves room for "blue".
    is_label = not first.is_indefinite and (first.is_name or not first.head.word.isalpha())
    return fact._replace(
        slot=topic.text.replace(" ", "_"),
        phrases=(first._replace(role="" if first.role == "when" else first.role), *fact.phrases[1:]),
        exclusive=is_label and topic.is_definite and not topic.is_plural and fact.mood in ("", "must"),
    )
