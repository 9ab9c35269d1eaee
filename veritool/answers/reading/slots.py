"""Put a fact in a named slot of lexicon/slots.toml, or else in a slot of its own, and say what it implies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from veritool.answers import lexicon
from veritool.answers.reading.clauses import read_clauses
from veritool.answers.reading.fact import OVER, THE_USER, UNREAD, Fact
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import KIN, RIVALS, WORDS, keys_of, participle_key
from veritool.answers.reading.tokens import USER, said, tokenize
from veritool.answers.reading.verbs import Tense
from veritool.answers.word_forms import is_plural

_HOLE = "xyz"
_OF_CHANGES = ("when", "from", "to", "for", "as", "because")
_CHANGES: dict[str, Tense] = {"begins": "present", "ends": "former"}


@dataclass(frozen=True, slots=True)
class FactSlot:
    """A kind of fact about a subject. The head of lexicon/slots.toml explains the fields."""

    name: str
    relation: str
    members: frozenset[str] = frozenset()
    exclusive: bool = False
    holds: str = ""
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
SLOT_OF_NOUN = {
    "_".join(token.key for token in tokenize(noun)): slot
    for slot in SLOTS.values()
    for noun in lexicon.entries(slot.nouns)
}
_SLOT_OF_MEMBER = {(slot.relation, member): slot for slot in SLOTS.values() for member in slot.members}


def named_slots(fact: Fact) -> list[Fact]:
    """A fact for each slot that it fills: "works at Acme as a nurse" fills two, unless it is denied."""
    is_said_of = fact.relation == "be" and fact.topic.terms and fact.phrases
    if is_said_of and fact.phrases[0].role in ("", "when") and (named := _by_noun(fact)):
        return [named]
    found: dict[tuple[Phrase, ...], tuple[FactSlot, Phrase]] = {}
    for slot, value, others in islice(_matches("says", fact), 1 if fact.is_denial else None):
        found.setdefault(others, (slot, value))
    rest = fact._replace(phrases=tuple(p for p in fact.phrases if all(p in others for others in found)))
    return [_in_slot(rest, slot, value) for slot, value in found.values()]


def own_slot(fact: Fact) -> Fact:
    # Who named the dog has not given their own name.
    fact = fact._replace(relation="naming") if fact.relation == "name" else fact
    if not fact.phrases:
        return fact._replace(slot=fact.relation)
    first, topic = fact.phrases[0], fact.topic
    if not first.role and (slot := _SLOT_OF_MEMBER.get((fact.relation, first.head.key))):
        return fact._replace(slot=slot.name, exclusive=slot.exclusive and not fact.mood)
    if fact.relation != "be":
        is_counted = fact.relation == "have" and first.terms[0].value and first.terms[1:]
        return fact._replace(slot=first.head.word if is_counted else fact.relation)
    if not topic.terms or topic.head.key in KIN:
        is_age = not first.role and _holds("number", first)
        return fact._replace(slot="age" if is_age else "description", exclusive=is_age and not fact.mood)
    # "The capital is Paris" leaves no room for Lyon; "the sky is wide" leaves room for "blue".
    is_label = not (first.is_indefinite or fact.mood) and (first.head.is_name or _holds("code", first))
    is_one = topic.opener is not None and not (topic.is_indefinite or is_plural(topic.head.word))
    return fact._replace(slot=fact.subject.replace(" ", "_"), exclusive=is_label and is_one)


def implied(fact: Fact) -> Iterator[Fact]:
    """What a memory says besides: who moved to Rome lives there, and what Ann approved was approved."""
    if fact.is_denial or fact.hedged or fact.relation == UNREAD:
        return
    is_deed, loose = fact.tense in OVER and not fact.mood, fact._replace(inferred=True, exclusive=False)
    for field, tense in _CHANGES.items() if is_deed else ():
        for slot, value, others in _matches(field, fact):
            is_named = slot.holds != "name" or not value.opener  # not "joined the meeting"
            if is_named and all(phrase.role in _OF_CHANGES for phrase in others):
                yield _in_slot(fact._replace(phrases=(), tense=tense), slot, value)
    if verb := SLOTS[fact.slot].implies if fact.slot in SLOTS else "like" * fact.slot.startswith("favorite"):
        yield loose._replace(relation=verb, slot=verb)
    is_own = fact.topic.opener and fact.topic.opener.key == USER and not fact.topic.terms[1:]
    if is_own and fact.topic.head.key in KIN and fact.tense == "present":
        yield Fact(*fact[:3], THE_USER, "have", "have", (fact.topic,), inferred=True)
    has_object = fact.phrases and not fact.phrases[0].role and fact.relation not in ("be", "have", *SLOTS)
    if is_deed and has_object and WORDS["nobody"].isdisjoint(term.key for term in fact.terms):
        done = Phrase("", (replace(said("done", fact.span[0])[0], key=participle_key(fact.relation)),))
        yield loose._replace(topic=fact.phrases[0], relation="be", phrases=(done, *fact.phrases[1:]))


@cache
def _patterns(field: str) -> dict[str, list[tuple[FactSlot, list[Phrase]]]]:
    """By verb, and those with most words first. The reader itself reads them."""
    texts = [(text, slot) for slot in SLOTS.values() for text in lexicon.entries(getattr(slot, field))]
    patterns: dict[str, list[tuple[FactSlot, list[Phrase]]]] = {}
    for text, slot in sorted(texts, key=lambda row: -row[0].count(" ")):
        (clause,) = read_clauses(tokenize(f"you will {text.replace('_', _HOLE)}"))
        patterns.setdefault(clause.verb.key, []).append((slot, clause.phrases))
    return patterns


def _matches(field: str, fact: Fact) -> Iterator[tuple[FactSlot, Phrase, tuple[Phrase, ...]]]:
    """The slot, the value and the other phrases, for each pattern that fits with no object left over."""
    for slot, pattern in _patterns(field).get(fact.relation, ()):
        fits = [next((p for p in fact.phrases if _filling(one, p, slot)), None) for one in pattern]
        others = tuple(phrase for phrase in fact.phrases if phrase not in fits)
        if all(fits) and all(phrase.role not in ("", "of") for phrase in others):
            holes = ((a, b) for a, b in zip(pattern, fits, strict=True) if _HOLE in a.key)
            yield from ((slot, value, others) for a, b in holes if b and (value := _filling(a, b, slot)))


def _filling(wanted: Phrase, phrase: Phrase, slot: FactSlot) -> Phrase | None:
    """If the phrase fits, what stands in the pattern's hole, or all of it if there is no hole."""
    keys, words = [term.key for term in phrase.terms], [term.key for term in wanted.terms]
    is_time = phrase.role == "when" and slot.holds == "date" and wanted.role in ("at", "on", "in")
    if _HOLE not in words or not (phrase.role == wanted.role or is_time):
        return phrase if (phrase.role, keys) == (wanted.role, words) else None
    start, end = words.index(_HOLE), len(keys) - len(words) + words.index(_HOLE) + 1
    value = Phrase(phrase.role, phrase.terms[start:end], None if words[1:] else phrase.opener)
    is_fit = start < end and [*keys[:start], _HOLE, *keys[end:]] == words and _holds(slot.holds, value)
    return value if is_fit else None


def _holds(sort: str, phrase: Phrase) -> bool:
    value = phrase.terms[0].value
    if sort in ("", "name", "code"):
        return not all(t.word.isalpha() for t in phrase.terms) if sort == "code" else not (sort and value)
    if sort == "date":
        return phrase.role == "when" or bool(value and (value.calendar or value.parts))
    return value is not None and not phrase.terms[1:] and sort in ("amount", value.kind, value.unit)


def _by_noun(fact: Fact) -> Fact | None:
    """As in "your employer is Acme". In "the database is down" and "your job is hard", there is no slot."""
    terms, keys, value = fact.topic.terms, tuple(term.key for term in fact.topic.terms), fact.phrases[0]
    rest, word = fact._replace(phrases=fact.phrases[1:]), value.head
    is_named = (
        word.is_name or value.is_indefinite or (fact.sentence.text.islower() and word.key not in RIVALS)
    )
    for cut in range(len(keys)):
        name = "_".join(keys[cut:])
        slot = (
            FactSlot(name, name, exclusive=True) if name.startswith("favorite_") else SLOT_OF_NOUN.get(name)
        )
        needs_name = (
            slot and (slot.members or slot.holds == "name" or slot.short) and word.key not in slot.members
        )
        if slot and _holds(slot.holds, value) and (is_named or not needs_name):
            owner = fact.topic._replace(terms=terms[:cut]) if cut else THE_USER
            named = _in_slot(rest._replace(topic=owner), slot, value)
            is_one = not is_plural(terms[-1].word) or keys[-1] in ("eye", "headquarter")
            return named._replace(exclusive=is_one and (named.exclusive or slot.relation == "use"))
    # "Your sister is Anna".
    is_name = (
        keys[-1] in KIN and word.is_name and not value.opener and ("be", word.key) not in _SLOT_OF_MEMBER
    )
    return _in_slot(rest, SLOTS["name"], value) if is_name else None


def _in_slot(fact: Fact, slot: FactSlot, value: Phrase) -> Fact:
    """`fact` has the phrases other than the value."""
    exclusive = slot.exclusive and fact.mood in ("", "must")  # one may want to live in two towns
    if slot.name == "name" and fact.topic.terms:
        exclusive &= fact.topic.head.key not in KIN - WORDS["one_of"] and not is_plural(fact.topic.head.word)
    # "At a hospital" and "at home" leave room for a named employer. "At acme" is a name in small letters.
    if slot.holds == "name" and not value.head.is_name:
        if value.opener or value.terms[0].tag or value.head.key in WORDS["common_places"]:
            exclusive = False
        else:
            value = value._replace(terms=tuple(replace(term, is_name=True) for term in value.terms))
    phrases = (value._replace(role="when" * (slot.name == "date")), *fact.phrases)
    tense = "present" if slot.timeless and fact.tense != "future" else fact.tense
    return fact._replace(
        relation=slot.relation, slot=slot.name, phrases=phrases, tense=tense, exclusive=exclusive
    )
