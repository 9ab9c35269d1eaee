"""The named slots of lexicon/slots.toml, and the patterns that fill them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from veritool.answers import lexicon
from veritool.answers.reading.phrases import TIMES, Phrase, split_phrases
from veritool.answers.reading.tokens import Token, tokenize
from veritool.answers.reading.verbs import VerbGroup, read_verb_group
from veritool.answers.reading.words import COLORS, GRAMMAR, VERB_SYNONYMS, keys_of

_TABLE = lexicon.load("slots")
GROUPS = {name: keys_of(listing) for name, listing in _TABLE["groups"].items()}
KIN = GROUPS["one_of"] | GROUPS["many_of"]
_NAME_SUFFIXES = keys_of(GRAMMAR["name_suffixes"])
_BLANK = "_"
_OPTIONS = ("exclusive", "holds", "implies", "short", "timeless")


@dataclass(frozen=True, slots=True)
class FactSlot:
    """A kind of fact about a subject. The head of lexicon/slots.toml explains the fields."""

    name: str
    relation: str
    exclusive: bool = False
    holds: str = ""
    implies: str = ""
    short: bool = False
    timeless: bool = False
    members: frozenset[str] = frozenset()

    def accept(self, phrase: Phrase) -> Phrase | None:
        """The phrase as a value of this slot, or None if it is of the wrong sort."""
        terms, value = phrase.terms, phrase.terms[0].value
        if self.holds == "name":
            if phrase.role == "when" or terms[-1].stem in TIMES or (value and value.kind != "number"):
                return None
            return phrase.holding(terms[:-1] if terms[1:] and terms[-1].key in _NAME_SUFFIXES else terms)
        if self.holds == "code":
            fits = any(not term.word.isalpha() for term in terms)
        elif self.holds == "color":
            fits = terms[-1].key in COLORS
        elif self.holds == "date":
            fits = phrase.whole or bool(value and value.calendar)
        elif not self.holds:
            fits = phrase.role != "when"
        elif value is None or len(terms) > 1:
            fits = False
        elif self.holds == "age":
            return _as_age(phrase)
        else:
            fits = self.holds in ("amount", value.kind, value.unit)
        return phrase.holding(terms) if fits else None


def _as_age(phrase: Phrase) -> Phrase | None:
    """An age in years is a plain number, as in "she is 32"."""
    term = phrase.terms[0]
    if term.value is None or (term.value.kind != "number" and term.value.unit != "duration"):
        return None
    if term.value.kind == "number" or not term.word.rstrip("s").endswith(("year", "yr")):
        return phrase.holding([term])
    years = replace(
        term.value,
        kind="number",
        unit="",
        amount=term.value.figure,
        upper=term.value.upper / term.value.scale,
        scale=term.value.scale / term.value.scale,
        system="",
    )
    return phrase.holding([replace(term, value=years, key=str(years.amount))])


class SlotPattern(NamedTuple):
    """After a verb: `fixed` phrases, and one with `preposition` whose value lies between given words."""

    slot: FactSlot
    fixed: tuple[tuple[str, tuple[str, ...]], ...]
    preposition: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    words: frozenset[str]  # all that it spells out, by which most patterns are ruled out at once


class Filled(NamedTuple):
    slot: FactSlot
    value: Phrase
    others: list[Phrase]


def verb_label(verb: VerbGroup) -> str:
    lemma = VERB_SYNONYMS.get(verb.lemma, verb.lemma)
    return f"be {lemma}" if verb.passive else lemma


def _compile(slot: FactSlot, text: str) -> tuple[str, SlotPattern]:
    tokens = tokenize(text)
    verb, end = read_verb_group(tokens, 0)
    phrases = [
        (p.preposition, tuple(t.key for t in p.terms))
        for p in split_phrases(tokens[end:], verb, by_user=True)
    ]
    ((preposition, keys),) = (phrase for phrase in phrases if _BLANK in phrase[1])
    fixed = tuple(phrase for phrase in phrases if _BLANK not in phrase[1])
    blank = keys.index(_BLANK)
    words = frozenset(key for _, own in phrases for key in own) - {_BLANK}
    return verb_label(verb), SlotPattern(slot, fixed, preposition, keys[:blank], keys[blank + 1 :], words)


def _patterns(field: str) -> dict[str, list[SlotPattern]]:
    table: dict[str, list[SlotPattern]] = {}
    for name, entry in _TABLE["slots"].items():
        for text in lexicon.entries(entry.get(field, "")):
            label, pattern = _compile(SLOTS[name], text)
            table.setdefault(label, []).append(pattern)
    for patterns in table.values():
        patterns.sort(key=lambda p: -len(p.fixed) - len(p.before) - len(p.after))
    return table


def _slot(name: str, entry: dict[str, Any]) -> FactSlot:
    options = {key: entry[key] for key in _OPTIONS if key in entry}
    return FactSlot(name, entry.get("relation", name), members=keys_of(entry.get("members", "")), **options)


SLOTS = {name: _slot(name, entry) for name, entry in _TABLE["slots"].items()}
SAYS, BEGINS, ENDS = _patterns("says"), _patterns("begins"), _patterns("ends")
_BY_NOUN = {
    "".join(token.key for token in tokenize(noun)): SLOTS[name]
    for name, entry in _TABLE["slots"].items()
    for noun in lexicon.entries(entry.get("nouns", ""))
}
_BY_MEMBER = {(slot.relation, member): slot for slot in SLOTS.values() for member in slot.members}


def slot_of_noun(terms: Sequence[Token]) -> tuple[FactSlot, int] | None:
    """The slot that the last words of a subject name, and how many words those are."""
    for size in range(min(2, len(terms)), 0, -1):
        if slot := _BY_NOUN.get("".join(term.key for term in terms[-size:])):
            return slot, size
    return None


def slot_of_member(relation: str, phrase: Phrase) -> FactSlot | None:
    return _BY_MEMBER.get((relation, phrase.head.key))


def fill(patterns: Sequence[SlotPattern], phrases: list[Phrase]) -> Filled | None:
    """The first of the patterns that the phrases fit."""
    keys = {term.key for phrase in phrases for term in phrase.terms} if patterns else set()
    for pattern in patterns:
        if len(pattern.fixed) >= len(phrases) or not pattern.words <= keys:
            continue
        for phrase in phrases:
            prepositions = (phrase.preposition, "on") if phrase.role == "when" else (phrase.preposition,)
            if pattern.preposition in prepositions and (filled := _fit(pattern, phrase, phrases)):
                return filled
    return None


def _fit(pattern: SlotPattern, phrase: Phrase, phrases: list[Phrase]) -> Filled | None:
    if phrase.role in ("how", "often", "particle") or (phrase.whole and len(phrase.terms) > 2):
        return None
    if not pattern.words:
        value = pattern.slot.accept(phrase)
        return value and Filled(pattern.slot, value, [other for other in phrases if other is not phrase])
    keys = tuple([term.key for term in phrase.terms])
    start, end = 0, len(keys) - len(pattern.after)
    if keys[end:] != pattern.after or (pattern.before and pattern.before[0] not in keys):
        return None
    if pattern.before:
        start = keys.index(pattern.before[0]) + len(pattern.before)
    if start >= end or keys[start - len(pattern.before) : start] != pattern.before:
        return None
    # Words that describe a fixed word stay, as in "a severe allergy to".
    described = list(phrase.terms[: start - len(pattern.before)])
    others = [other for other in phrases if other is not phrase]
    for preposition, words in pattern.fixed:
        found = next((o for o in others if o.preposition == preposition and _ends_with(o, words)), None)
        if found is None:
            return None
        others.remove(found)
        described += found.terms[: -len(words)]
    inner = phrase._replace(terms=phrase.terms[start:end], opener=None) if end - start < len(keys) else phrase
    value = pattern.slot.accept(inner)
    manner = [Phrase("how", (term,)) for term in described]
    return None if value is None else Filled(pattern.slot, value, others + manner)


def _ends_with(phrase: Phrase, words: tuple[str, ...]) -> bool:
    return tuple(term.key for term in phrase.terms[-len(words) :]) == words
