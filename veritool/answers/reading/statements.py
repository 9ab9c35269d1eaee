"""Turn a clause into facts, so that the many ways of saying a thing come out alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from veritool.answers.reading.chunks import REPORTING
from veritool.answers.reading.clauses import Clause
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import RATES, Phrase, clause_phrase, split_phrases
from veritool.answers.reading.rewording import reworded
from veritool.answers.reading.slots import (
    GROUPS,
    KIN,
    SAYS,
    SLOTS,
    FactSlot,
    Filled,
    fill,
    slot_of_member,
    slot_of_noun,
    verb_label,
)
from veritool.answers.reading.subjects import Antecedents, Subject
from veritool.answers.reading.tokens import USER, Token, said_at
from veritool.answers.reading.verbs import find_verb
from veritool.answers.reading.words import GRAMMAR, RIVALS, VERB_LISTS, is_plural, keys_of, listed
from veritool.answers.sentences import Sentence

_EITHER_VOICE = listed(VERB_LISTS["either_voice"])
_COMMON_PLACES = keys_of(GRAMMAR["common_places"])
_FORMER = frozenset({"former", "previous", "ex", "prior"})


class ClauseReading:
    """One clause on its way to facts."""

    def __init__(self, clause: Clause, sentence: Sentence, mentions: Antecedents) -> None:
        self._clause, self._sentence = clause, sentence
        self._verb = clause.verb.copy()
        subject, self._label, rest = reworded(clause.subject, verb_label(self._verb), clause.rest)
        self._subject, self._presupposed = self._apart_from_name(mentions.subject(subject))
        self._phrases = self._read_phrases(rest)
        terms = self._subject.terms
        if self._label == "be" and len(terms) == 2 and terms[0].key in RATES and self._phrases:
            # "The monthly rent is $900" is "the rent is $900 monthly".
            self._subject = self._subject._replace(terms=terms[1:])
            self._phrases.append(Phrase("when", terms[:1], whole=True))
        self._read_denial()
        self._was_inverted = self._label == "be" and subject is not clause.subject
        self._mentions = mentions
        mentions.note(subject, self._subject, self._label, self._phrases)

    def facts(self) -> list[Fact]:
        """What the clause says. "Ann is the founder" is also kept as worded, as an inferred fact."""
        worded = self._fact(self._subject, self._label, self._label, self._phrases, False)
        facts = [*self._presupposed, *(fact._replace(worded=worded) for fact in self._main_facts())]
        if not self._was_inverted or self._verb.negated or self._verb.tense == "former":
            return facts
        subject, phrases = self._mentions.subject(self._clause.subject), self._read_phrases(self._clause.rest)
        return [*facts, self._plain(subject, "be", phrases)._replace(inferred=True)]

    def _apart_from_name(self, subject: Subject) -> tuple[Subject, list[Fact]]:
        """In "your sister Ann lives here", Ann lives here and is your sister."""
        terms = subject.terms
        cut = len(terms)
        while cut and terms[cut - 1].is_name:
            cut -= 1
        if subject.owner is None or cut in (0, len(terms)) or terms[cut - 1].key not in KIN:
            return subject, []
        naming = self._name_fact(subject._replace(terms=terms[:cut]), Phrase("", terms[cut:]))
        return Subject(terms[cut:]), [naming._replace(negated=False, tense="present", mood="")]

    def _read_phrases(self, rest: list[Token]) -> list[Phrase]:
        verb, by_user = self._verb, not self._subject.terms or self._subject.is_we
        if verb.lemma in REPORTING and len(rest) > 2 and rest[0].tag != "preposition" and find_verb(rest):
            phrases = [clause_phrase("that", rest[rest[0].word == "that" :])]
        else:
            phrases = split_phrases(rest, verb, by_user=by_user)
        if self._label == "be" and phrases and phrases[0].role == "particle":
            phrases[0] = Phrase("", phrases[0].terms)
        if self._clause.fronted:
            phrases += split_phrases(self._clause.fronted, verb, by_user=by_user)
        if condition := self._clause.condition:
            phrases.append(clause_phrase(condition[0].word, condition[1:] or condition))
        if verb.tense == "perfect" and any(p.role == "since" or p.is_period for p in phrases):
            verb.tense = "present"
        if verb.form == "past" and not verb.mood:
            # Of the past, "when" gives a time and sets no condition.
            phrases = [p._replace(role="while") if p.preposition == "when" else p for p in phrases]
        for adverb in verb.adverbs:
            phrases.append(Phrase("how", (adverb,)))
        return phrases

    def _read_denial(self) -> None:
        """Move "no" and "former" from the object to the verb, and read "hates" as "does not like"."""
        verb, phrases = self._verb, self._phrases
        if phrases and len(phrases[0].terms) > 1 and not phrases[0].whole:
            word, remainder = phrases[0].terms[0].word, phrases[0]._replace(terms=phrases[0].terms[1:])
            if word in _FORMER and self._label == "be":
                phrases[0], verb.tense = remainder, "former"
            elif word in ("no", "not", "zero", "0"):
                phrases[0], verb.negated = remainder, not verb.negated
        if self._label == "dislike" and not verb.negated and verb.tense != "former":
            self._label, verb.negated = "like", True

    def _main_facts(self) -> list[Fact]:
        label, phrases, subject = self._label, self._phrases, self._subject
        is_listing = self._verb.lemma == "include" and bool(slot_of_noun(subject.terms))
        if (label == "be" or is_listing) and (fact := self._attribute(subject, phrases)):
            return [fact]
        if found := self._second_thing() or self._slot_facts(label, phrases):
            return found
        agent = next((p for p in phrases if p.role == "by" and not (p.whole or p.terms[0].value)), None)
        if self._verb.passive and agent and subject.terms:
            return self._in_other_voice(label.removeprefix("be "), agent, "")
        if label == "employ" and phrases and not phrases[0].role and not phrases[0].terms[0].value:
            return self._in_other_voice("be employ", phrases[0], "by")
        return [self._plain(subject, self._in_either_voice(label), phrases)]

    def _in_either_voice(self, label: str) -> str:
        """ "Is shipped" is "has shipped". "Is closed" and "is renewed yearly" tell of no past event."""
        verb, active = self._verb, label.removeprefix("be ")
        if active == label or active not in _EITHER_VOICE:
            return label
        if verb.tense == "present" and not verb.mood:
            if active in RIVALS or any(phrase.terms[-1].key in RATES for phrase in self._phrases):
                return label
            verb.tense = "perfect"
        return active

    def _in_other_voice(self, label: str, doer: Phrase, role: str) -> list[Fact]:
        """Make `doer` the subject, and give the subject `role`."""
        terms = self._subject.terms or tuple(said_at(USER, self._clause.span[0]))
        phrases = [Phrase(role, terms, role), *(p for p in self._phrases if p is not doer)]
        self._subject = Subject(() if doer.key == USER else doer.terms)
        return self._slot_facts(label, phrases) or [self._plain(self._subject, label, phrases)]

    def _slot_facts(self, label: str, phrases: list[Phrase]) -> list[Fact]:
        """A fact for each slot that the clause fills: "works at Acme as a nurse" fills two."""
        found: list[Filled] = []
        while (filled := fill(SAYS.get(label, ()), phrases)) and not (found and self._verb.negated):
            leftover = next((phrase for phrase in filled.others if not phrase.role), None)
            if leftover and label in ("be", "have") and (not leftover.is_indefinite or self._verb.negated):
                break
            found.append(filled)
            phrases = filled.others
        if found and label == "be" and any(not phrase.role for phrase in phrases):
            # "Is a nurse from Brazil" is two statements.
            self._phrases = phrases
            return [*self._main_facts(), *(self._slotted(self._subject, f.slot, f.value, []) for f in found)]
        return [self._slotted(self._subject, slot, value, phrases) for slot, value, _ in found]

    def _attribute(self, subject: Subject, phrases: list[Phrase]) -> Fact | None:
        """A subject that names a slot: "your employer is Acme", "Ann's favourite colour is red"."""
        terms = subject.terms
        if not terms or not phrases or (phrases[0].role not in ("", "when", "at")):
            return None
        value, others = phrases[0], phrases[1:]
        is_single = not is_plural(terms[-1].word) or terms[-1].word in ("eyes", "headquarters")
        favorite = next((i for i, term in enumerate(terms[:-1]) if term.key == "favorite"), None)
        if favorite is not None and not value.role and not slot_of_noun(terms[favorite + 2 :]):
            name = "_".join(term.key for term in terms[favorite:])
            slot = FactSlot(name, name, exclusive=is_single, implies="like")
            return self._slotted(subject.without(len(terms) - favorite), slot, value, others)
        if (named := slot_of_noun(terms)) and (accepted := self._noun_value(named[0], value)):
            owner = subject.without(named[1])
            if owner.terms and owner.terms[-1].word in _FORMER:
                self._verb.tense, owner = "former", owner.without(1)
            fact = self._slotted(owner, named[0], accepted, others)
            return fact._replace(exclusive=is_single and (fact.exclusive or named[0].relation == "use"))
        if terms[-1].key in KIN and value.is_name and not value.role and not slot_of_member("be", value):
            return self._name_fact(subject, value, others)
        return None

    def _noun_value(self, slot: FactSlot, value: Phrase) -> Phrase | None:
        """In "the database is down" and "your job is hard", the noun names no slot."""
        if value.role == "at" and slot.name not in ("location", "headquarters"):
            return None
        has_case = not self._sentence.text[1:].islower() or self._sentence.text[:1].isupper()
        is_plain_word = not value.is_name and not value.is_indefinite and value.head.key not in slot.members
        if is_plain_word and (slot.members or ((slot.holds == "name" or slot.short) and has_case)):
            return slot.accept(value) if slot.name == "name" else None
        return slot.accept(value)

    def _second_thing(self) -> list[Fact]:
        """The facts of a clause that tells of two things: "has a dog named Rex", "is a nurse at Acme"."""
        subject, label, phrases = self._subject, self._label, self._phrases
        if label == "have" and len(phrases) == 1 and phrases[0].key in ("allergy", "know allergy"):
            return [self._fact(subject, "allergy", "allergy", [], False)]
        if label not in ("have", "be") or not phrases or phrases[0].role or self._verb.negated:
            return []
        thing, others, terms = phrases[0], phrases[1:], phrases[0].terms
        is_aged = len(terms) > 2 and terms[1].word == "old"
        if is_aged and (age := SLOTS["age"].accept(thing.holding(terms[:1]))):
            aged = self._slotted(subject if label == "be" else subject.part(terms[2:]), SLOTS["age"], age, [])
            self._phrases = [thing.holding(terms[2:]), *others]
            return [aged, *self._main_facts()]
        if label == "have" and others and others[0].role == "named":
            name = self._name_fact(subject.part([thing.head]), others[0])
            return [self._plain(subject, "have", [thing, *others[1:]]), name]
        if label == "have" and (measured := _measured(thing)):
            part, value = subject.part(measured[0]), [Phrase("", (measured[1],)), *others]
            return [self._attribute(part, value) or self._plain(part, "be", value)]
        is_job = label == "be" and slot_of_member("be", thing) is SLOTS["occupation"]
        if is_job and others and others[0].preposition in ("at", "for") and others[0].is_name:
            employer = SLOTS["employer"].accept(others[0]) or others[0]
            job = self._plain(subject, "be", [thing, *others[1:]])
            return [job, self._slotted(subject, SLOTS["employer"], employer, others[1:])]
        return []

    def _name_fact(self, subject: Subject, name: Phrase, others: Sequence[Phrase] = ()) -> Fact:
        value = name.holding([replace(term, is_name=True) for term in name.terms])
        return self._slotted(subject, SLOTS["name"], value, others)

    def _slotted(self, subject: Subject, slot: FactSlot, value: Phrase, others: Sequence[Phrase]) -> Fact:
        exclusive = slot.exclusive
        if slot.name == "name" and subject.terms:
            exclusive = subject.terms[-1].key not in GROUPS["many_of"] and subject.terms[-1].word[-1] != "s"
            if (named := slot_of_noun(subject.terms)) and named[0].holds == "name":
                subject, slot = subject.without(named[1]), named[0]
        if slot.holds == "name" and not value.is_name:
            # "At a hospital" and "at home" leave room for a named employer.
            is_common = value.opener is not None or value.head.key in _COMMON_PLACES
            exclusive = exclusive and not is_common
            value = (
                value if is_common else value.holding([replace(term, is_name=True) for term in value.terms])
            )
        fact = self._fact(subject, slot.relation, slot.name, [value, *others], exclusive)
        return fact._replace(tense="present") if slot.timeless and fact.tense != "future" else fact

    def _plain(self, subject: Subject, relation: str, phrases: list[Phrase]) -> Fact:
        first = phrases[0] if phrases and not phrases[0].role else None
        if first and (slot := slot_of_member(relation, first)):
            return self._fact(subject, relation, slot.name, phrases, slot.exclusive)
        if relation != "be":
            counted = first.terms[1:] if first and relation == "have" and first.terms[0].value else ()
            name = first.head.word if first and counted else relation.removeprefix("be ")
            return self._fact(subject, relation, name, phrases, False)
        if first and subject.is_person and len(first.terms) == 1 and (age := SLOTS["age"].accept(first)):
            return self._slotted(subject, SLOTS["age"], age, phrases[1:])
        if phrases and phrases[0].role == "when":
            phrases = [phrases[0]._replace(role=""), *phrases[1:]]
        # "The capital is Paris" leaves no room for Lyon; "the sky is wide" leaves room for "blue".
        is_unique = subject.is_definite and not subject.is_person and not is_plural(subject.text)
        is_label = (
            bool(phrases)
            and not phrases[0].is_indefinite
            and (phrases[0].is_name or not phrases[0].head.word.isalpha())
        )
        slot_name = "description" if subject.is_person else subject.text.replace(" ", "_")
        return self._fact(subject, "be", slot_name, phrases, is_unique and is_label)

    def _fact(
        self, subject: Subject, relation: str, slot: str, phrases: list[Phrase], exclusive: bool
    ) -> Fact:
        verb, clause = self._verb, self._clause
        if subject.is_we and slot in SLOTS and SLOTS[slot].holds not in ("", "name"):
            subject = Subject()
        if relation == "language":
            verb = replace(verb, mood=verb.mood.removeprefix("can"))
        # One may want to live in two towns.
        exclusive = exclusive and verb.mood in ("", "must")
        return Fact(
            self._sentence, clause.span, clause.joint, subject, subject.key, relation, slot, tuple(phrases),
            verb.negated, verb.tense, verb.mood, verb.hedged, exclusive,
        )  # fmt: skip


def _measured(thing: Phrase) -> tuple[Sequence[Token], Token] | None:
    """The noun and the figure of "a budget of $5,000" or "a 30-second timeout"."""
    terms, value = thing.terms, thing.terms[0].value
    if len(terms) == thing.head_at + 3 and terms[-1].value and thing.opener:
        return terms[:-2], terms[-1]
    is_measured = len(terms) > 1 and value and value.kind != "number" and thing.is_indefinite
    return (terms[1:], terms[0]) if is_measured else None
