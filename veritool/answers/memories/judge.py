"""Decide one claim."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from veritool.answers.memories.conflicts import Dispute, are_opposed, best_first, disputes_of, is_later
from veritool.answers.memories.index import FactIndex, queries_for
from veritool.answers.memories.memory import MemoryFact, entries_of
from veritool.answers.memories.particulars import HAS_FIGURE, given_up, particulars, working
from veritool.answers.reading.clashes import Clash, clash, rules_out
from veritool.answers.reading.fact import OVER, UNREAD, Fact
from veritool.answers.reading.logic import entails
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import KINDS
from veritool.answers.report import CheckedClaim, ClaimStatus
from veritool.answers.word_forms import stem

_ENOUGH = 16

MatchLevel = Literal["exact", "normalised", "fuzzy", "synonym", "embedding"]


class Assessment(NamedTuple):
    """`entries` back a supported claim and oppose a contradicted one, best first."""

    claim: Fact
    status: ClaimStatus
    entries: Sequence[MemoryFact] = ()
    level: MatchLevel | None = None
    clash: Clash | None = None
    dispute: Dispute | None = None
    score: float = 0.0

    @property
    def is_fault(self) -> bool:
        return self.status in (ClaimStatus.CONTRADICTED, ClaimStatus.UNSUPPORTED)

    @property
    def checked(self) -> CheckedClaim:
        claim = self.claim
        evidence = tuple(dict.fromkeys(entry.memory.evidence for entry in self.entries))
        if claim.relation == UNREAD:
            return CheckedClaim(claim.text, claim.span, self.status, evidence, self._reason(), self.score)
        value = claim.quote(self.clash.spans[0][0]) if self.clash and self.clash.spans else claim.value
        return CheckedClaim(
            claim.text, claim.span, self.status, evidence, self._reason(), self.score, claim.slot, value
        )

    def _reason(self) -> str:
        if self.entries:
            memory, fact = self.entries[0]
            how = f" ({self.level} match)" if self.level else ""
            return f"{memory.id} says: {fact.sentence.text}{how}"
        if self.status is ClaimStatus.UNCHECKED:
            return "no memory says it in such words; the model would settle it (neural=True)"
        return "no memory says this"


def judge(index: FactIndex, claim: Fact, *, speaker_is_user: bool = False) -> Assessment:
    """In an answer "I" is the agent, so only a memory in the first person can bear on it."""
    is_agents = claim.voice == "i" and not speaker_is_user

    def weighed(fact: Fact) -> Assessment | None:
        found = index.find(queries_for(fact))
        return _weigh(index, fact, [entry for entry in found if entry.fact.voice == "i" or not is_agents])

    assessment = weighed(claim)
    if not assessment and (other := _other_name(index, claim.topic)) and _other_name(index, other):
        assessment = weighed(claim._replace(topic=other))
    if not assessment:
        return Assessment(
            claim, ClaimStatus.UNSUPPORTED if _is_invented(index, claim) else ClaimStatus.UNCHECKED
        )
    later = _given_up(index, claim, assessment.entries[0]) if assessment.level else []
    return Assessment(claim, ClaimStatus.CONTRADICTED, later) if later else assessment._replace(claim=claim)


def _other_name(index: FactIndex, topic: Phrase) -> Phrase | None:
    """Its name, or whose name it is, if there is only one."""
    facts = (fact for _, fact in index.find([(f"={topic.key}",)], _ENOUGH) if fact.slot == "name")
    pairs = ((f.topic, f.phrases[0]) for f in facts if not (f.is_denial or f.hedged or f.mood))
    others = {b.key: b for pair in pairs for a, b in (pair, pair[::-1]) if a.key == topic.key}
    return others.popitem()[1] if len(others) == 1 else None


def _is_invented(index: FactIndex, claim: Fact) -> bool:
    """Whether it has a name that no memory has, or a figure that none has or works out to."""
    new = [term for key, term in particulars(claim).items() if not index.find([(key,)], 1)]
    figures = index.find([(HAS_FIGURE,)], _ENOUGH) if any(term.value for term in new) else ()
    return claim.relation != UNREAD and not all(working(term, (e.fact for e in figures)) for term in new)


def _given_up(index: FactIndex, claim: Fact, backing: MemoryFact) -> list[MemoryFact]:
    """ "The project uses X" is out of date after "the project migrated from X to Y"."""
    subject = {term.key for term in claim.topic.terms}
    is_current = not claim.is_of_person and claim.tense == "present" and not claim.negated
    keys = {f">{key}" for key in particulars(claim) if is_current}
    return [
        entry
        for entry in (index.find([(key,) for key in keys], _ENOUGH) if keys else ())
        if keys & given_up(entry.fact) and subject & {term.key for term in entry.fact.topic.terms}
        if is_later(entry, backing) and entry.memory.trust >= backing.memory.trust
    ]


def _weigh(index: FactIndex, claim: Fact, entries: list[MemoryFact]) -> Assessment | None:
    backing, opposing = [], []
    for entry in entries:
        if entails(entry.fact, claim) or rules_out(entry.fact, claim):
            backing.append(entry)
        elif clash(claim, entry.fact, as_claim=True) is not None:
            opposing.append(entry)
    backing, opposing = best_first(backing), best_first(opposing)
    if backing:
        memory, fact = backing[0]
        # What a memory only implies is as disputed as the clause that implies it.
        clause = (e for e in (entries_of(memory) if fact.inferred else ()) if e.fact.span == fact.span)
        rivals = [entry for entry in opposing if are_opposed(backing[0], entry)]
        dispute = Dispute(backing, rivals) if rivals else next(iter(disputes_of(clause, index)), None)
        if dispute and dispute.winner in dispute.others:
            return _contradicted(claim, list(dispute.others), dispute)
        return supported(claim, backing, dispute)
    if opposing and claim.tense == "former":
        return _superseded(claim, opposing, entries)
    # Two payments do not go against their sum.
    if (
        claim.tense in OVER
        and opposing[1:]
        and any(working(t, (e.fact for e in opposing)) for t in claim.terms)
    ):
        return None
    rivals = [entry for entry in opposing[1:] if are_opposed(opposing[0], entry)]
    return (
        _contradicted(claim, opposing, Dispute(opposing[:1], rivals) if rivals else None)
        if opposing
        else None
    )


def _superseded(claim: Fact, holding: list[MemoryFact], entries: list[MemoryFact]) -> Assessment:
    """An old value is a former one once a later memory gives another."""
    newer = best_first(
        e for e in entries if all(are_opposed(old, e) and not is_later(old, e) for old in holding)
    )
    dispute = Dispute(newer, holding) if newer else None
    if dispute and dispute.winner not in holding:
        return supported(claim, holding, dispute)
    return _contradicted(claim, holding, dispute)


def supported(claim: Fact, backing: Sequence[MemoryFact], dispute: Dispute | None) -> Assessment:
    level = _level(backing[0].fact, claim)
    return Assessment(claim, ClaimStatus.SUPPORTED, backing, level, dispute=dispute, score=1.0)


def _level(fact: Fact, claim: Fact) -> MatchLevel:
    """By the word of the claim that is furthest from those of the fact."""
    stems = {stem(word) for word in (*fact.text.casefold().split(), *(term.word for term in fact.terms))}
    keys = {key for term in fact.terms for key in (term.key, *KINDS.get(term.key, ()))}
    new = [t for t in claim.terms if not (t.tag or t.value or claim.negated or stem(t.word) in stems)]
    if new:
        return "synonym" if any(term.key in keys for term in new) else "fuzzy"
    return "exact" if fact.text.casefold().rstrip(".") == claim.text.casefold().rstrip(".") else "normalised"


def _contradicted(claim: Fact, opposing: list[MemoryFact], dispute: Dispute | None) -> Assessment:
    why = clash(claim, opposing[0].fact, as_claim=True)
    return Assessment(claim, ClaimStatus.CONTRADICTED, opposing, clash=why, dispute=dispute)
