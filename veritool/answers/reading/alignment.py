"""Whether one clause has all that another says, in whatever order and parts of speech.

Each word of the claim is linked to one of the evidence. The claim is found there if its verb is kept or
says next to nothing, linked words play the same roles, and no word is left out that changes what its phrase
names. Negation, mood, tense and the phrases that are left out whole are the caller's to weigh.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import ROLES, Phrase
from veritool.answers.reading.senses import KIN, KINDS, UNDROPPABLE, MatchLevel, filing_key, same_term
from veritool.answers.reading.slots import SLOTS
from veritool.answers.reading.statements import as_object
from veritool.answers.reading.tokens import USER, Token
from veritool.answers.word_forms import GRAMMAR, VERBS, is_plural, listed

SUBJECT, VERB, OBJECT = "subject", "verb", ""
LIGHT_VERBS = listed(GRAMMAR["light_verbs"])
IDLE_WORDS = frozenset({"of", "'s", "all", "every", "anything", "there", "this"})
_READERS = listed(GRAMMAR["readers"])
_NOBODY = listed(GRAMMAR["nobody"])
# Prepositions that say little. Any other, such as "from" or "before", must be kept.
_LOOSE_ROLES = frozenset({"at", "when", "for", "with", "of", "how", "via", "by", "through", "as"})
_WEAK_ROLES = _LOOSE_ROLES | {SUBJECT, VERB, OBJECT}
_JOINING_ROLES = _WEAK_ROLES | {"from"}
_MEASURE_ROLES = {"percent": "by", "duration": "for"}
_RULE_MOODS = ("can", "must", "should")
_MOST_KEYS = 120


class Part(NamedTuple):
    """A subject, a verb or a phrase. The subject of a passive has the role of an object."""

    role: str
    phrase: Phrase
    head: Token
    in_subject: bool

    @property
    def is_party(self) -> bool:
        return self.head.is_name or self.head.tag == "pronoun"


class Alignment(NamedTuple):
    level: MatchLevel
    left_out: list[Part]


def align(evidence: Fact, claim: Fact) -> Alignment | None:
    offered, (needed, compounds) = offered_keys(evidence), needed_keys(claim)
    may_align = offered.issuperset(needed) or not offered.isdisjoint(compounds)
    return _Aligner(evidence, claim).run() if may_align and len(offered) <= _MOST_KEYS else None


@lru_cache(maxsize=1 << 10)
def needed_keys(fact: Fact) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Whatever says the fact offers all the first keys, or else writes two of its words as one of the second.

    The first are its verb, unless that is light, its other words and its whole numbers.
    """
    verb, terms = fact.relation.removeprefix("be "), fact.terms
    words = [verb] * (verb not in LIGHT_VERBS and verb != "locate")
    words += (term.key for term in terms if not (term.tag or term.value or term.key in IDLE_WORDS))
    words += (term.key for term in terms if term.value and term.key.isdigit() and term.key != "1")
    return tuple(map(filing_key, words)), tuple(filing_key(a.word + b.word) for a, b in pairwise(terms))


@lru_cache(maxsize=1 << 10)
def offered_keys(fact: Fact) -> frozenset[str]:
    kinds = (filing_key(kind) for term in fact.terms for kind in KINDS.get(term.key, ()))
    return frozenset(kinds).union(*needed_keys(fact))


def _parts(fact: Fact, other: Fact) -> list[Part]:
    """The subject comes first, then the phrases within it, the verb, and the other phrases."""
    subject, verb = as_object(fact.topic, 0), fact.relation.removeprefix("be ")
    terms, words = subject.terms, {term.word for term in other.terms}
    cuts = [*(at for at, term in enumerate(terms[:-1]) if at and term.tag == "preposition"), len(terms)]
    phrases = [
        subject._replace(role=SUBJECT if verb == fact.relation else OBJECT, terms=terms[: cuts[0]]),
        *(
            Phrase(ROLES.get(terms[a].word, terms[a].word), terms[a + 1 : b] or terms[a:b])
            for a, b in pairwise(cuts)
        ),
        Phrase(VERB, (Token(verb, verb, verb, "", False, 0, 0),)),
        *fact.phrases,
    ]
    return [
        Part("when" if phrase.is_time else phrase.role, phrase, phrase.head, at < len(cuts))
        for at, phrase in enumerate(_joined(phrase, words) for phrase in phrases)
    ]


def _joined(phrase: Phrase, words: set[str]) -> Phrase:
    """With two words as one, if it is among `words`: "mini van" meets "minivan". Its stem keeps the space."""
    for at, (one, other) in enumerate(pairwise(phrase.terms)):
        if (word := one.word + other.word) in words and word.isalpha():
            joined = replace(other, word=word, stem=f"{one.word} {other.word}")
            return phrase._replace(terms=(*phrase.terms[:at], joined, *phrase.terms[at + 2 :]))
    return phrase


class _Aligner:
    """`links` takes each word of the claim to one of the evidence, and `home` each word to its part."""

    def __init__(self, evidence: Fact, claim: Fact) -> None:
        self._evidence, self._claim, self._level = evidence, claim, MatchLevel.EXACT
        self._theirs, self._mine = _parts(evidence, claim), _parts(claim, evidence)
        self._home = {term: part for part in (*self._mine, *self._theirs) for term in part.phrase.terms}
        self._their_verb = self._theirs[-len(evidence.phrases) - 1].head
        self._my_verb = self._mine[-len(claim.phrases) - 1].head
        self._links: dict[Token, Token] = {}
        self._kept: set[Token] = set()

    @property
    def _is_same_verb(self) -> bool:
        return self._links.get(self._my_verb) is self._their_verb

    def run(self) -> Alignment | None:
        if not all(map(self._link, sorted(self._mine, key=lambda part: part.role != VERB))):
            return None
        parts = [part for part in self._theirs if part.role != VERB and part.head.word != "there"]
        left_out = [part for part in parts if self._kept.isdisjoint(part.phrase.terms)]
        holds = (
            (self._is_same_verb or self._is_recast())
            and all(self._keeps_its_role(part) for part in self._mine if part.role != VERB)
            and self._keeps_the_order()
            and all(self._may_go(part) if part in left_out else self._names_the_same(part) for part in parts)
        )
        return Alignment(self._level, left_out) if holds else None

    def _link(self, part: Part) -> bool:
        # Whoever has two sons may have more than two children.
        count = part.phrase.terms[0].value
        may_widen = not (part.phrase.whole or (count and count.kind == "number"))
        for term in part.phrase.terms:
            free = (other for home in self._theirs for other in home.phrase.terms if other not in self._kept)
            if twins := [(other, level) for other in free if (level := self._match(other, term, may_widen))]:
                other, level = min(twins, key=lambda twin: self._home[twin[0]].role != part.role)
                self._links[term], self._level = other, max(self._level, level)
                self._kept.add(other)
            elif part.role != VERB and not self._goes_without_saying(term, part):
                return False
        return True

    def _match(self, theirs: Token, mine: Token, may_widen: bool) -> MatchLevel | None:
        home, evidence = self._home[theirs], self._evidence
        is_of_all = home.in_subject and evidence.is_general
        if mine.key == USER and theirs.word in _READERS:
            # What all customers may or must do, "you" may or must.
            return MatchLevel.SYNONYM if is_of_all and evidence.mood else None
        level = same_term(theirs, mine, may_widen=may_widen and theirs is home.head and not is_of_all)
        return MatchLevel.FUZZY if level and " " in theirs.stem + mine.stem and not mine.value else level

    def _goes_without_saying(self, term: Token, part: Part) -> bool:
        evidence = self._evidence
        if term.key == USER:
            # "It can be used" is "you can use it".
            is_open = self._theirs[0].role == OBJECT and evidence.is_rule and evidence.mood in _RULE_MOODS
            return evidence.is_general if term.tag == "possessive" else part.role == SUBJECT and is_open
        if term.key in ("all", "every", "anything"):
            return self._claim.negated or (part.in_subject and evidence.is_general)
        is_one = term.key == "1" and any(other.phrase.is_indefinite for other in self._theirs)
        return term.key in IDLE_WORDS or (is_one and term is not part.head)

    def _source(self, part: Part) -> Part | None:
        return self._home[self._links[part.head]] if part.head in self._links else None

    def _is_recast(self) -> bool:
        """The verb of one is a noun in the other, whose own verb is light. Or "it has X" is "its X is"."""
        theirs, mine, subject = self._their_verb, self._my_verb, self._source(self._mine[0])
        nouns = [noun for noun, verb in self._links.items() if verb is theirs] + [self._links.get(mine)]
        homes = [self._home[noun] for noun in nouns if noun]
        light = [verb.word for verb in (theirs, mine) if verb not in self._kept and verb not in self._links]
        if light == ["be", "locate"]:
            return subject is self._theirs[0]
        if not LIGHT_VERBS.issuperset(light) or not SLOTS.keys().isdisjoint((theirs.word, mine.word)):
            return False
        if not homes:
            is_owned = self._mine[0].head.word == "there" or (subject is not None and subject.role == OBJECT)
            return light == ["have", "be"] and is_owned and not self._evidence.inferred
        # "Its arrival is on Friday".
        if light == ["be"] and all(
            p.is_time for p in (self._claim if mine.word == "be" else self._evidence).phrases
        ):
            return True
        # Whoever is "in charge" does not charge, and "Ann's coach" does not show that Ann coaches.
        if any(home.in_subject or home.role not in (OBJECT, "for") for home in homes):
            return False
        # With "Bob's approval", it is Bob who approves.
        if owners := [a for home in homes for a, b in pairwise(home.phrase.terms) if b.tag == "owner"]:
            pairs = ((owners[0], self._theirs[0].head), (self._mine[0].head, owners[0]))
            return self._mine[0].role == SUBJECT and any(pair in self._links.items() for pair in pairs)
        # Whoever "gets a refund" is refunded, and whoever "makes a payment" pays.
        is_doer = SUBJECT == self._theirs[0].role == self._mine[0].role
        is_apt = mine.word == "have" if light == ["have"] else (light == ["get"]) != is_doer
        return is_apt and (subject is None or subject is self._theirs[0])

    def _keeps_its_role(self, part: Part) -> bool:
        source = self._source(part)
        linked = [self._links[term] for term in part.phrase.terms if term in self._links]
        if source is None:
            return not linked
        openers = [phrase.opener.word if phrase.opener else "" for phrase in (source.phrase, part.phrase)]
        if openers in (["", "your"], ["a", "your"]) and not (part.in_subject or self._evidence.is_rule):
            # Whoever teaches children need not teach their own.
            return False
        if part.phrase.whole or source.phrase.whole:
            return linked == list(source.phrase.terms) and self._roles_agree(source, part)
        # Another part may join it as a modifier, unless one has left: a degree in law is a law degree.
        is_intact = all(term in linked for term in source.phrase.terms if term in self._kept)
        for other in {self._home[term] for term in linked} - {source}:
            is_next = abs(self._theirs.index(other) - self._theirs.index(source)) == 1
            is_free = not self._is_same_verb or other.role == "when"
            if not (
                is_intact and other.head in linked and other.role in _JOINING_ROLES and (is_next or is_free)
            ):
                return False
        if self._links[part.head] is source.head:
            return self._roles_agree(source, part)
        # A modifier may also leave its noun, if that stays.
        is_loose = part.role in (_LOOSE_ROLES if self._is_same_verb else _WEAK_ROLES) and part.role != "how"
        return is_loose and source.head in self._kept and source.head not in linked

    def _roles_agree(self, source: Part, part: Part) -> bool:
        roles, value = {source.role, part.role}, part.head.value
        if not self._is_same_verb:
            return len(roles) == 1 or roles <= _WEAK_ROLES - {"by"}
        if len(roles) == 1:
            # "The man from Rome flew" is not "the man flew from Rome".
            return source.in_subject == part.in_subject or self._evidence.relation != self._claim.relation
        if value:
            # "Rose by 5%" is "rose 5%", and "lasts for a day" is "lasts a day".
            has_object = any(other.role == OBJECT and other is not source for other in self._theirs)
            return roles == {OBJECT, _MEASURE_ROLES.get(value.unit, "at")} and not has_object
        return roles <= _LOOSE_ROLES - {"for", "as"} and not part.is_party

    def _keeps_the_order(self) -> bool:
        """Where roles do not tell two words of a name or two parts apart, their order does."""
        names = (self._links[term] for term in self._claim.terms if term in self._links and term.is_name)
        if any(self._home[a] is self._home[b] and a.start > b.start for a, b in pairwise(names)):
            return False
        placed = [(part, source) for part in self._mine if (source := self._source(part))]
        for (one, its), (other, others) in combinations(placed, 2):
            is_alike = one.role == other.role != "when" and its.role == others.role
            is_alike |= not self._is_same_verb and one.is_party and other.is_party
            if is_alike and self._theirs.index(its) > self._theirs.index(others):
                return False
        return True

    def _may_go(self, part: Part) -> bool:
        """Whether the rest is still about the same things when the part is left out."""
        evidence, claim = self._evidence, self._claim
        if part.role == SUBJECT and self._is_same_verb:
            is_entitled = evidence.mood or evidence.relation in ("get", "pay", "require", "include")
            is_limited = evidence.is_rule and (is_entitled or (evidence.is_general and part.phrase.terms[1:]))
            is_nobody = any(term.word in _NOBODY for term in part.phrase.terms)
            return claim.relation.startswith("be ") and not (is_limited or is_nobody)
        if part.role == SUBJECT:
            # "The hotel has a pool" tells of the pool.
            is_owner = claim.topic.owner == 0 if part.head.key == USER else evidence.topic.is_definite
            return is_owner and evidence.relation == "have"
        if part.in_subject:
            return part.role != OBJECT and not evidence.is_rule
        if part.role == OBJECT and not self._is_same_verb:
            return False
        # What follows may be about the noun that goes: "works with a client in Berlin".
        is_host = part.phrase.is_indefinite or "of" in part.phrase.key.split()
        later = self._theirs[self._theirs.index(part) + 1 :][:1]
        is_hung = any(other.role == "at" and other.head in self._kept for other in later)
        return not (is_host and is_hung and part.role not in ("at", "as"))

    def _names_the_same(self, part: Part) -> bool:
        """Whether the words that are kept are still true of what the whole phrase names."""
        terms, evidence = part.phrase.terms, self._evidence
        lost = [term for term in terms if term not in self._kept and term.key not in IDLE_WORDS]
        if part is self._theirs[0]:
            return self._is_same_subject(part, lost)
        # What "deletes temporary files" does not delete files as such.
        is_sort = (evidence.is_rule and evidence.relation not in ("be", "have")) or evidence.mood == "can"
        is_sort &= is_plural(part.head.word) and not (part.phrase.opener or terms[0].value)
        # "Killing spiders" gives no "spiders", "New York" no "York", and "Bob's car" not just any car.
        is_deed = terms[0] in lost and terms[0].word.endswith("ing") and terms[0].word in VERBS
        names = [term in lost for term in terms if term.is_name]
        is_cut = (any(names) and not all(names)) or any(
            a in lost and b.tag == "owner" for a, b in pairwise(terms)
        )
        # Nor does "sick of work" give "sick".
        is_adjective = evidence.relation == "be" and not part.phrase.opener
        is_anothers = (any(names) or is_adjective) and "of" in part.phrase.key.split()
        is_fixed = part.phrase.whole or part.in_subject or part.head.word == "free" or part.head in lost
        is_changed = is_sort or is_deed or is_cut or is_anothers or is_fixed
        return not lost or not (is_changed or any(_matters(term, terms) for term in lost))

    def _is_same_subject(self, part: Part, lost: list[Token]) -> bool:
        """ "A loan" may stand for loans, but "loans" are more than the loan, and than small loans."""
        evidence, mine = self._evidence, next((t for t, o in self._links.items() if o is part.head), None)
        if mine is None:
            return False
        was_many, is_many = is_plural(part.head.word), is_plural(mine.word)
        if mine is self._home[mine].head and not mine.tag:
            may_be_one = evidence.is_general and evidence.relation != "be" and self._home[mine].phrase.opener
            is_wider = is_many and (not was_many or (evidence.topic.is_definite and self._claim.is_general))
            if is_wider or (was_many and not is_many and not may_be_one):
                return False
        # Your black cat is your cat, "the payment of $5" is the payment, and "only admins" are admins.
        is_pet = "pet" in KINDS.get(part.head.key, ()) and evidence.topic.owner == 0
        is_event = evidence.topic.is_definite and not evidence.is_rule
        return not (lost and evidence.negated) and all(
            term.word == "only"
            or (is_pet and term.key not in KIN and not term.is_name and not _matters(term, lost))
            or (is_event and term.value and term.value.kind == "money")
            for term in lost
        )


def _matters(term: Token, terms: Sequence[Token]) -> bool:
    """A former teacher is no teacher, what is 80% full is not full, and orders over $5 are not all orders."""
    if value := term.value:
        is_bound = value.bound != "=" and term is not terms[0]
        return is_bound or value.kind == "percent" or value.interval()[0] <= (0, 0)
    return term.tag == "possessive" or term.key in UNDROPPABLE or term.word in UNDROPPABLE
