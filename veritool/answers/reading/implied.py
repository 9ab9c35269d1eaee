"""What else is true when a fact is: whoever moved to Oslo lives there."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from veritool.answers import lexicon
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.facts import facts_of, read_facts
from veritool.answers.reading.phrases import UNDROPPABLE, Phrase
from veritool.answers.reading.slots import BEGINS, ENDS, KIN, SLOTS, fill
from veritool.answers.reading.subjects import Antecedents, Subject
from veritool.answers.reading.tokens import USER, said_at
from veritool.answers.reading.words import NOBODY, VERB_LISTS, listed

_MUTUAL = listed(VERB_LISTS["mutual"])
_MEASURES = {"length": "length", "mass": "weight", "money": "price", "duration": "duration"}
_OPPOSITES = [set(pair.split()) for pair in lexicon.entries(lexicon.load("comparisons")["opposites"])]
_SPOUSES = frozenset({"wife", "husband", "spouse"})
(_TEAM,) = said_at("team", 0)


def with_implied(facts: list[Fact]) -> list[Fact]:
    """The facts, and after them those that they imply."""
    firm = [fact for fact in facts if not fact.inferred]
    firm += [state for fact in firm for state in (*_changes(fact), *_reasons(fact))]
    firm += [fact.moved_to(Subject(terms)) for fact in firm if fact.topic.is_we for terms in ((), (_TEAM,))]
    loose = [other for fact in firm if fact.relation != UNREAD for other in _loose(fact)]
    loose += [other for fact in facts for other in (*_complements(fact), *_reversed(fact))]
    loose += [fact for fact in facts if fact.inferred]
    return firm + [fact._replace(inferred=True) for fact in loose]


def _changes(fact: Fact) -> Iterator[Fact]:
    """The state that a past event leaves."""
    if fact.negated or fact.mood or fact.tense not in ("past", "perfect"):
        return
    limits = tuple(phrase for phrase in fact.phrases if phrase.is_limiting and phrase.role != "particle")
    for table in (BEGINS, ENDS):
        filled = fill(table.get(fact.relation, ()), list(fact.phrases))
        if filled is None or (filled.slot.holds == "name" and not filled.value.is_name):
            continue
        slot = filled.slot
        if any(not other.role for other in filled.others):
            continue
        if slot.name == "occupation" and filled.value.head.key not in slot.members:
            continue
        state = fact._replace(relation=slot.relation, slot=slot.name, phrases=(filled.value, *limits))
        yield state._replace(tense="present" if table is BEGINS else "former", exclusive=slot.exclusive)


def _reasons(fact: Fact) -> Iterator[Fact]:
    for phrase in fact.phrases:
        if phrase.role == "because" and not (fact.negated or fact.hedged):
            mentions = Antecedents()
            mentions.note_only(fact.topic)
            yield from facts_of(list(phrase.terms), fact.sentence, mentions)


def _loose(fact: Fact) -> Iterator[Fact]:
    topic = fact.topic
    yield from _possessions(fact)
    yield from _relatives(fact)
    if not fact.phrases or fact.phrases[0].role:
        return
    first, others = fact.phrases[0], fact.phrases[1:]
    slot = SLOTS.get(fact.slot)
    if fact.is_denial:
        return
    if implies := slot.implies if slot else "like" if fact.slot.startswith("favorite_") else "":
        yield fact._replace(relation=implies)
    if fact.slot.startswith("favorite_"):
        yield fact._replace(relation="preference")
    if fact.relation == "name" and not topic.terms:
        yield fact._replace(relation="be")
    if slot and slot.holds in ("length", "mass", "money", "duration"):
        yield fact._replace(relation="be")
    if fact.relation == "run" and first.is_name:
        yield fact._replace(relation="use")
    if fact.slot == "spouse" or (fact.relation == "have" and first.key in _SPOUSES):
        yield fact._replace(relation="be", phrases=(_object("married", fact),))
    is_identity = fact.relation == "name" or (fact.relation == "be" and first.is_indefinite)
    if is_identity and topic.terms and topic.terms[-1].key in _SPOUSES:
        yield fact.moved_to(topic.without(1))._replace(relation="spouse")
    if fact.relation in ("be", "have"):
        yield from _turned(fact)
    if fact.relation in _MUTUAL or fact.slot == "spouse":
        partner = Phrase("", topic.terms) if topic.terms else _object(USER, fact)
        yield fact.moved_to(Subject(first.terms))._replace(phrases=(partner, *others))


def _possessions(fact: Fact) -> Iterator[Fact]:
    topic = fact.topic
    owner = 0 if topic.owner is None and fact.relation == "name" and topic.is_person else topic.owner
    if owner is None or len(topic.terms) <= owner or any(term.key in UNDROPPABLE for term in topic.terms):
        return
    if fact.tense != "present" or fact.mood or (fact.negated and fact.relation == "be" and not fact.phrases):
        return
    # Of "your sister's dog", only the sister is yours.
    owned = topic.terms[owner:]
    size = next((i + 1 for i, term in enumerate(owned) if term.key in KIN), len(owned))
    having = fact.moved_to(Subject(topic.terms[:owner], first_person=topic.first_person))._replace(
        negated=False
    )
    yield having._replace(relation="have", phrases=(Phrase("", owned[:size]),))
    if owned[0].key in _SPOUSES:
        yield having._replace(relation="be", phrases=(_object("married", fact),))


def _relatives(fact: Fact) -> Iterator[Fact]:
    """Whoever lives with her husband has one."""
    if fact.topic.terms or fact.tense != "present" or fact.mood or fact.negated:
        return
    for phrase in fact.phrases:
        is_own = phrase.opener is not None and phrase.opener.tag == "possessive"
        if (is_own or (phrase.role == "with" and fact.slot == "location")) and phrase.head.key in KIN:
            yield fact._replace(relation="have", phrases=(Phrase("", phrase.terms),))


def _turned(fact: Fact) -> Iterator[Fact]:
    """Between "has a red car" and "her car is red", and from "is 5 km" to "is 5 km long"."""
    topic, first, others = fact.topic, fact.phrases[0], fact.phrases[1:]
    if fact.relation == "have":
        if len(first.terms) == 2 and first.head_at == 1 and first.terms[0].key not in UNDROPPABLE:
            described = fact.moved_to(topic.part(first.terms[1:]))
            yield described._replace(relation="be", phrases=(Phrase("", first.terms[:1]), *others))
        return
    if len(first.terms) > 1 and not first.is_name and not first.is_indefinite:
        return
    value = first.terms[0].value
    if value and (measure := _MEASURES.get(value.unit) or _MEASURES.get(value.kind)):
        yield fact._replace(relation="height" if topic.is_person and value.unit == "length" else measure)
    if topic.terms and (topic.owner is not None or len(topic.terms) > 1):
        having = fact.moved_to(topic.without(1))._replace(relation="have")
        terms = first.terms if first.is_indefinite else (*first.terms, topic.terms[-1])
        yield having._replace(phrases=(Phrase("", terms), *others))


def _reversed(fact: Fact) -> Iterator[Fact]:
    """ "Ann is older than Bob" gives "Bob is younger than Ann"."""
    is_plain = fact.relation == "be" and not (fact.mood or fact.negated or fact.tense == "former")
    if not is_plain or len(fact.phrases) != 2 or fact.phrases[1].role != "than" or not fact.topic.terms:
        return
    degree, rival = fact.phrases
    for pair in _OPPOSITES:
        if degree.terms[-1].word in pair:
            (opposite,) = pair - {degree.terms[-1].word}
            turned = degree._replace(terms=(*degree.terms[:-1], *said_at(opposite, degree.span[1])))
            phrases = turned, rival._replace(terms=fact.topic.terms, opener=None, whole=True)
            yield fact.moved_to(Subject(rival.terms))._replace(phrases=phrases)


def _complements(fact: Fact) -> Iterator[Fact]:
    """What is closed is not open, and what is not open is closed."""
    rest = fact.phrases[fact.relation == "be" :]
    if fact.mood or fact.tense != "present" or not NOBODY.isdisjoint(term.word for term in fact.topic.terms):
        return
    if any(phrase.role == "how" for phrase in rest) or (fact.negated and rest):
        # "Not always open" and "not open to children" are not "closed".
        return
    for other in _complement_table().get(_state(fact), ()):
        state = [_object(phrase.head.word, fact) for phrase in other.phrases]
        yield fact._replace(relation=other.relation, phrases=(*state, *rest), negated=not fact.negated)


@cache
def _complement_table() -> dict[str, list[Fact]]:
    table: dict[str, list[Fact]] = {}
    for pair in lexicon.entries(lexicon.load("synonyms")["complements"]):
        one, other = (read_facts(f"it is {word}")[0] for word in pair.split())
        table.setdefault(_state(one), []).append(other)
        table.setdefault(_state(other), []).append(one)
    return table


def _state(fact: Fact) -> str:
    """The adjective after "is", or else the relation, which holds the participle."""
    return fact.phrases[0].key if fact.relation == "be" and fact.phrases else fact.relation


def _object(word: str, fact: Fact) -> Phrase:
    return Phrase("", tuple(said_at(word, fact.span[1])))
