"""Whether a clause says what another does, with its words in another order or other parts of speech.

Each word of the claim is linked to one of the evidence. The claim follows if negation, mood and tense agree,
linked words play the same roles, and nothing that is left out of the evidence limits it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise

from veritool.answers.reading.fact import Fact
from veritool.answers.reading.logic import is_sort, limits
from veritool.answers.reading.matching import may_keep_only, same_term
from veritool.answers.reading.parts import (
    OBJECT,
    SUBJECT,
    VERB,
    Part,
    is_general,
    parts_of,
    plainly,
)
from veritool.answers.reading.senses import (
    DOING,
    LIGHT,
    UNDERGOING,
    frames_of,
    root,
    root_of,
    shared_frames,
    verb_root,
)
from veritool.answers.reading.slots import KIN, SLOTS
from veritool.answers.reading.tenses import denies_then, holds_then
from veritool.answers.reading.tokens import USER, Token
from veritool.answers.reading.words import GRAMMAR, NOBODY, RIVALS, VERB_LISTS, is_plural, listed

_READERS = listed(GRAMMAR["readers"])
_EITHER_VOICE = frozenset(map(root_of, listed(VERB_LISTS["either_voice"])))
# Prepositions that say little. Any other, such as "from" or "before", must be kept.
_LOOSE_ROLES = frozenset({"at", "when", "for", "with", "of", "how", "via", "by", "through", "as"})
_CORE_ROLES = frozenset({SUBJECT, VERB, OBJECT})
_PEOPLE = KIN | SLOTS["occupation"].members
_EVERY = frozenset({"every", "all"})
_RULE_MOODS = ("can", "must", "should")
_MOST_TERMS = 40


def aligns(evidence: Fact, claim: Fact) -> bool:
    """Whether `claim` follows from `evidence`, by the words of their clauses."""
    if evidence.worded is None or claim.worded is None:
        return False
    theirs = plainly(evidence.worded._replace(hedged=evidence.hedged))
    mine = plainly(claim.worded._replace(hedged=claim.hedged))
    return _marks_agree(theirs, mine) and _Alignment(theirs, mine).holds()


def needed_roots(claim: Fact) -> set[str]:
    """Roots that any clause has which the claim aligns with."""
    terms = (term for part in parts_of(plainly(claim.worded)) for term in part.terms) if claim.worded else ()
    return {root(term) for term in terms if not (term.value or term.tag)} - LIGHT - _EVERY - NOBODY


def offered_roots(fact: Fact) -> set[str]:
    parts = parts_of(plainly(fact.worded)) if fact.worded else ()
    return {root(term) for part in parts for term in part.terms if not (term.value or term.tag)} - LIGHT


def _marks_agree(evidence: Fact, claim: Fact) -> bool:
    if evidence.negated != claim.negated or (evidence.hedged and not claim.hedged):
        return False
    moods = evidence.mood, claim.mood or "can" * (claim.hedged and evidence.mood == "can")
    has_deadline = any(phrase.role == "within" for phrase in evidence.phrases)
    is_weaker = not claim.negated and (
        moods == ("must", "should")
        or (moods == ("must", "can") and has_deadline)
        or (moods == ("", "can") and _is_rule(evidence))
    )
    if moods[0] != moods[1] and not is_weaker:
        return False
    if _is_rule(evidence) and claim.tense == "future":
        return True
    return denies_then(evidence, claim) if claim.negated else holds_then(evidence, claim)


def _is_rule(fact: Fact) -> bool:
    return fact.tense == "present" and not fact.topic.is_person and fact.relation != "be"


def _is_same(theirs: Token, mine: Token) -> bool:
    if theirs.value or mine.value:
        return same_term(theirs, mine, is_label=True) is not None
    if theirs.is_name and mine.is_name:
        return same_term(theirs, mine) is not None
    if theirs.tag or mine.tag:
        return theirs.key == mine.key and bool(theirs.tag and mine.tag)
    return theirs.word == mine.word or (not (theirs.is_name or mine.is_name) and root(theirs) == root(mine))


class _Alignment:
    """`links` takes each word of the claim to one of the evidence, and `home` each word to its part."""

    def __init__(self, evidence: Fact, claim: Fact) -> None:
        self._evidence, self._claim = evidence, claim
        self._theirs, self._mine = parts_of(evidence), parts_of(claim)
        self._their_verb, self._my_verb = (
            next(part.head for part in parts if part.role == VERB) for parts in (self._theirs, self._mine)
        )
        self._home = {term: part for part in (*self._theirs, *self._mine) for term in part.terms}
        self._links: dict[Token, Token] = {}

    def holds(self) -> bool:
        if len(self._home) > 2 * _MOST_TERMS or not self._link():
            return False
        is_same_verb = self._links.get(self._my_verb) is self._their_verb
        return (
            (is_same_verb or self._is_recast())
            and all(self._keeps_its_role(part, is_same_verb) for part in self._mine if part.role != VERB)
            and self._keeps_the_order(is_same_verb)
            and all(self._loses_nothing(part, is_same_verb) for part in self._theirs if part.role != VERB)
        )

    def _link(self) -> bool:
        free = [term for part in self._theirs for term in part.terms]
        if root(self._my_verb) == root(self._their_verb) or shared_frames(self._evidence, self._claim):
            self._links[self._my_verb] = self._their_verb
            free.remove(self._their_verb)
        for part in self._mine:
            for term in (term for term in part.terms if term not in self._links):
                twins = [other for other in free if _is_same(other, term) or self._stands_for(other, term)]
                if twins:
                    self._links[term] = max(twins, key=lambda other: self._home[other].role == part.role)
                    free.remove(self._links[term])
                elif term is not self._my_verb and not self._goes_without_saying(term, part):
                    return False
        return True

    def _stands_for(self, theirs: Token, mine: Token) -> bool:
        """What holds for customers holds for "you", and what holds until "they" ship, until "it" does."""
        if (theirs.word, mine.word) == ("they", "it"):
            return not self._home[theirs].in_subject and is_general(self._evidence)
        return (
            mine.key == USER
            and theirs.word in _READERS
            and self._evidence.topic.terms == (theirs,)
            and self._evidence.mood in _RULE_MOODS
            and is_general(self._evidence)
        )

    def _goes_without_saying(self, term: Token, part: Part) -> bool:
        evidence = self._evidence
        if term.tag == "possessive" and term.key == USER:
            owners = (t for other in self._theirs for t in other.terms if t.tag == "possessive")
            return _is_rule(evidence) and not any(owners)
        if term.key in (USER, "we"):
            # "It can be used" is "you can use it", and "it is offered" is "we offer it".
            is_rule = evidence.mood in _RULE_MOODS
            is_theirs = is_rule if term.key == USER else evidence.relation == "be offer"
            has_doer = any(other.role == SUBJECT for other in self._theirs)
            return part.role == SUBJECT and not has_doer and is_theirs and evidence.tense == "present"
        if term.key in _EVERY:
            is_subject = part.head.stem == evidence.topic.terms[-1].stem if evidence.topic.terms else False
            return is_subject and is_general(evidence) and not evidence.negated
        return term.word == "there" or (
            term.word == "this" and part.in_subject and evidence.topic.is_definite
        )

    def _sources(self, part: Part) -> list[Part]:
        return list(dict.fromkeys(self._home[self._links[t]] for t in part.terms if t in self._links))

    def _source(self, part: Part) -> Part | None:
        return self._home[self._links[part.head]] if part.head in self._links else None

    def _is_recast(self) -> bool:
        """The verb of one is a noun or an adjective in the other, whose own verb adds nothing."""
        theirs, mine = verb_root(self._evidence), verb_root(self._claim)
        is_kept, is_given = self._their_verb in self._links.values(), self._my_verb in self._links
        subject = self._source(self._mine[0])
        is_doer = subject is not None and subject.role == self._mine[0].role == SUBJECT
        light = DOING if is_doer else UNDERGOING
        if is_given and self._home[self._links[self._my_verb]].role not in _CORE_ROLES | {"for"}:
            # Whoever is "in charge" does not charge.
            return False
        if is_kept or is_given:
            return (is_given or mine in light) and (is_kept or theirs in light)
        # "It has free parking" and "its parking is free".
        if mine == "be" and "object" in frames_of(self._evidence):
            return self._mine[0].head.word == "there" or (subject is not None and subject.role == OBJECT)
        owned = (self._source(part) for part in self._mine if part.role == OBJECT)
        return theirs == "be" and mine == "have" and self._theirs[0] in owned and is_doer

    def _keeps_its_role(self, part: Part, is_same_verb: bool) -> bool:
        source = self._source(part)
        if source is None:
            return not self._sources(part)
        if part.phrase.whole or source.phrase.whole:
            theirs = [self._links.get(term) for term in part.terms]
            return theirs == list(source.terms) and self._roles_agree(source, part, is_same_verb)
        # Another part may join it as a modifier: "a degree in biology" is "a biology degree".
        for other in self._sources(part):
            if other is not source and not self._may_join(other, source, part, is_same_verb):
                return False
        if self._links[part.head] is not source.head:
            # And a modifier may leave it.
            host = next((p for p in self._mine if self._links.get(p.head) is source.head), None)
            if host is None or not (
                part.role in _LOOSE_ROLES or (not is_same_verb and part.role in _CORE_ROLES)
            ):
                return False
            is_adverb = (
                host is self._mine[0] and part.role == "by" and not part.is_party and not part.phrase.opener
            )
            return host.role == VERB or is_adverb or self._is_next(self._mine, host, part)
        if (
            part.in_subject != source.in_subject
            and is_same_verb
            and _CORE_ROLES.isdisjoint((part.role, source.role))
        ):
            # "The man from Rome flew" is not "the man flew from Rome".
            before = self._mine[self._mine.index(part) - 1]
            if (
                before.role == VERB
                or self._source(before) is not self._theirs[self._theirs.index(source) - 1]
            ):
                return False
        return self._roles_agree(source, part, is_same_verb)

    def _roles_agree(self, source: Part, part: Part, is_same_verb: bool) -> bool:
        roles = {source.role, part.role}
        if len(roles) == 1:
            return True
        if not is_same_verb:
            return roles <= _LOOSE_ROLES | _CORE_ROLES and ("by" not in roles or SUBJECT in roles)
        if roles == {SUBJECT, OBJECT}:
            # "The order shipped" is "the order was shipped", and "it is held in May" is "it is in May".
            has_two = any(len({p.role for p in ps} & roles) == 2 for ps in (self._theirs, self._mine))
            verb = verb_root(self._claim)
            is_state = verb in RIVALS and "present" in (self._evidence.tense, self._claim.tense)
            frames = shared_frames(self._evidence, self._claim)
            is_either = (verb in _EITHER_VOICE and not (is_state or has_two)) or bool(frames - {"object"})
            return source.in_subject and part.in_subject and is_either
        if roles == {SUBJECT, "at"}:
            # What "version 4 removed" was removed "in version 4", and what a fare includes is included in it.
            is_version = len(part.terms) > 1 and part.terms[-1].value is not None and not part.is_party
            return is_version or "be have" in (self._evidence.relation, self._claim.relation)
        value = part.terms[0].value
        if value and len(part.terms) == 1:
            return roles <= {OBJECT, "for", "at"} and (value.unit != "duration" or "at" not in roles)
        return roles <= _LOOSE_ROLES and "for" not in roles and not part.is_party

    def _may_join(self, other: Part, source: Part, part: Part, is_same_verb: bool) -> bool:
        if not any(self._links.get(term) is other.head for term in part.terms):
            return False
        if any(theirs in source.terms and mine not in part.terms for mine, theirs in self._links.items()):
            # One modifier has left and another come: "a Mac app on a phone", "a phone app on a Mac".
            return False
        if VERB in (other.role, source.role) or (other.role == SUBJECT and not is_same_verb):
            return other.role in _LOOSE_ROLES | _CORE_ROLES | {"from"}
        return other.role in _LOOSE_ROLES | {"from"} and self._is_next(self._theirs, source, other)

    @staticmethod
    def _is_next(parts: list[Part], first: Part, second: Part) -> bool:
        nouns = [part for part in parts if part.role != VERB or part.head.word != "be"]
        return any(one is first and other is second for one, other in pairwise(nouns))

    def _keeps_the_order(self, is_same_verb: bool) -> bool:
        """Where roles do not tell two words apart, their order does."""
        for part in self._mine:
            linked = [self._links[term] for term in part.terms if term in self._links and not term.value]
            for first, second in combinations(linked, 2):
                home = self._home[first]
                if home is self._home[second] and home.terms.index(first) > home.terms.index(second):
                    return False
        placed = [(part, source) for part in self._mine if (source := self._source(part))]
        for (one, its), (other, others) in combinations(placed, 2):
            is_alike = one.role == other.role and its.role == others.role
            if not is_same_verb:
                is_alike = is_alike or (one.is_party and other.is_party)
            if is_alike and self._theirs.index(its) > self._theirs.index(others):
                return False
        return True

    def _loses_nothing(self, part: Part, is_same_verb: bool) -> bool:
        evidence, kept = self._evidence, set(self._links.values())
        lost = [term for term in part.terms if term not in kept and term.word != "there"]
        if part is self._theirs[0] and part.head in kept:
            return self._is_same_subject(part, lost)
        if not lost:
            return True
        # "The warranty does not cover it" is "it is not covered". What Ann does not do, Bob may.
        is_plain = part is self._theirs[0] and evidence.topic.is_definite and len(part.terms) == 1
        if evidence.negated and not (is_plain and _is_rule(evidence)):
            return False
        if any(term.word in NOBODY or term.word == "only" for term in lost):
            return False
        if part.head in kept:
            terms = part.phrase.terms
            places = [place for place, term in enumerate(terms) if term in kept]
            return not is_sort(part.phrase, evidence) and may_keep_only(part.phrase, places, False)
        if len(lost) < len(part.terms) or part.role == OBJECT:
            # Whoever teaches math is a teacher. Whoever manages stress is no manager.
            return len(lost) == len(part.terms) and evidence.relation == self._claim.relation == "teach"
        if part.role == SUBJECT:
            is_known = self._claim.topic.is_definite if part.is_party else evidence.topic.is_definite
            is_owner = not is_same_verb and "object" in frames_of(evidence) and is_known
            is_passive = is_same_verb and self._claim.relation.startswith("be ")
            return (is_owner or is_passive) and not (
                evidence.mood and part.in_subject and is_general(evidence)
            )
        if part.in_subject:
            return not is_general(evidence) and evidence.tense != "present"
        if evidence.relation == "be have" and evidence.mood:
            # What is "allowed with a permit" is not allowed as such.
            return False
        return not limits(part.phrase, evidence) and not any(self._hanging_on(part))

    def _is_same_subject(self, part: Part, lost: list[Token]) -> bool:
        """ "A loan" may stand for loans, but "loans" are more than the loan, and than small loans."""
        mine = next(term for term, other in self._links.items() if other is part.head)
        own, theirs = self._home[mine], self._evidence
        is_many, was_many = is_plural(mine.word), is_plural(part.head.word)
        if is_many and not was_many and own.head is mine and mine.tag != "pronoun":
            return False
        if theirs.negated and theirs.topic.is_definite and is_general(self._claim):
            return False
        is_rule = is_general(theirs) and (theirs.relation != "be" or not self._claim.topic.is_definite)
        if was_many and not is_many and not is_rule:
            return False
        if part.head.is_name and lost and lost[-1].key in _PEOPLE and lost == list(part.terms[: len(lost)]):
            # "The poet Ann Lee" is Ann Lee.
            return True
        if self._claim.topic.is_definite:
            lost = [term for term in lost if term.word != "its"]
        return all(term.key in _EVERY | {"only"} and not theirs.negated for term in lost)

    def _hanging_on(self, part: Part) -> Iterator[Part]:
        """Kept phrases that may be about the noun that is left out: "works with a client in Berlin"."""
        if part.role in ("when", "how", "often") or part.terms[0].value:
            return
        for later in self._theirs[self._theirs.index(part) + 1 :][:1]:
            is_route = {part.role, later.role} == {"from", "to"}
            is_free = later.role == SUBJECT or (
                part.is_party and (later.role == "when" or later.terms[0].value)
            )
            if not (is_free or is_route) and any(term in self._links.values() for term in later.terms):
                yield later
