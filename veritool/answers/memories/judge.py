"""Decide one claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veritool.answers.memories.conflicts import Dispute, are_opposed, best_first, disputes_of, is_later
from veritool.answers.memories.index import FactIndex, given_up, mentions, namesakes, particulars, queries_for
from veritool.answers.memories.memory import MemoryFact, entries_of
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.logic import Clash, clash, entails
from veritool.answers.reading.senses import MatchLevel
from veritool.answers.reading.statements import as_subject
from veritool.answers.reading.subjects import Subject
from veritool.answers.report import CheckedClaim, ClaimStatus

_ENOUGH = 8
_MOST_NAMESAKES = 32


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
            how = f" ({self.level.name.lower()} match)" if self.level else ""
            return f"{memory.id} says: {fact.sentence.text}{how}"
        if self.status is ClaimStatus.UNCHECKED:
            return "no memory says it in such words; the model would settle it (neural=True)"
        return "no memory says this"


def judge(index: FactIndex, claim: Fact, *, speaker_is_user: bool = False) -> Assessment:
    """In an answer "I" is the agent, so only a memory in the first person can bear on it."""
    is_agents = claim.topic.first_person and not speaker_is_user
    assessment = None
    for reading in _readings(index, claim):
        entries = [e for e in index.find(queries_for(reading)) if e.fact.topic.first_person or not is_agents]
        if assessment := _weigh(index, reading, entries):
            break
    if assessment is None:
        status = ClaimStatus.UNSUPPORTED if _is_invented(index, claim) else ClaimStatus.UNCHECKED
        return Assessment(claim, status)
    assessment = assessment._replace(claim=claim)
    return _unless_given_up(index, assessment) if assessment.status is ClaimStatus.SUPPORTED else assessment


def _readings(index: FactIndex, claim: Fact) -> Iterator[Fact]:
    """The claim, the same about its subject's other names, and then all those as they were worded."""
    for fact in filter(None, (claim, claim.worded)):
        yield fact
        yield from (fact._replace(topic=topic) for topic in _other_names(index, fact.topic))


def _other_names(index: FactIndex, topic: Subject) -> Iterator[Subject]:
    """Its name, whose name it is, or the named thing that "the museum" is. With two, it is neither."""
    named = _namesakes(index, f"={topic.key}", topic)
    yield from (other for other in named if _namesakes(index, f"={other.key}", other))
    yield from _namesakes(index, f"~{topic.key}", topic) if topic.is_definite else ()


def _namesakes(index: FactIndex, key: str, topic: Subject) -> list[Subject]:
    """The one other subject that is filed under `key`, if there is only one."""
    facts = (fact for _, fact in index.find([(key,)], _MOST_NAMESAKES) if key in namesakes(fact))
    others = (as_subject(fact.phrases[0]) if fact.about == topic.key else fact.topic for fact in facts)
    distinct = {other.key: other for other in others}
    return list(distinct.values()) if len(distinct) == 1 else []


def _is_invented(index: FactIndex, claim: Fact) -> bool:
    """Whether it has a name or a figure that no memory has. Any other claim may be a paraphrase."""
    return claim.relation != UNREAD and any(
        not any(key in mentions(entry.fact) for entry in index.find([(key,)], _ENOUGH))
        for key in particulars(claim)
    )


def _unless_given_up(index: FactIndex, assessment: Assessment) -> Assessment:
    """ "The project uses X" is out of date after "the project migrated from X to Y"."""
    claim, backing = assessment.claim, assessment.entries[0]
    # What the user has left behind is known from the slots.
    if claim.tense != "present" or claim.negated or not (claim.topic.terms or claim.relation == "use"):
        return assessment
    keys = {f">{key[1:]}" for key in particulars(claim)}
    subject = {term.key for term in claim.topic.terms}
    later = [
        entry
        for entry in (index.find([(key,) for key in keys], _ENOUGH) if keys else ())
        if keys & given_up(entry.fact)
        and is_later(entry, backing)
        and entry.memory.trust >= backing.memory.trust
        if entry.fact.about == claim.about or subject & {term.key for term in entry.fact.topic.terms}
    ]
    return Assessment(claim, ClaimStatus.CONTRADICTED, later) if later else assessment


def _weigh(index: FactIndex, claim: Fact, entries: list[MemoryFact]) -> Assessment | None:
    backing: list[MemoryFact] = []
    levels: dict[int, MatchLevel] = {}
    clashes: dict[int, Clash] = {}
    opposing: list[MemoryFact] = []
    for entry in entries:
        if level := entails(entry.fact, claim):
            levels[id(entry)] = level
            backing.append(entry)
        elif (why := clash(claim, entry.fact, as_claim=True)) is not None:
            clashes[id(entry)] = why
            opposing.append(entry)
    backing, opposing = best_first(backing), best_first(opposing)
    if backing:
        rivals = [entry for entry in opposing if are_opposed(_as_firm(backing[0]), entry)]
        dispute = Dispute(backing, rivals) if rivals else None
        memory, fact = backing[0]
        if not dispute and (fact.inferred or (fact.about, fact.relation) != (claim.about, claim.relation)):
            # A memory that another goes against is no better for being told in other words.
            clause = (entry for entry in entries_of(memory) if entry.fact.span == fact.span)
            dispute = next(iter(disputes_of(index, clause)), None)
        if dispute and dispute.winner in dispute.others:
            return _contradicted(claim, list(dispute.others), dispute)
        return supported(claim, backing, levels[id(backing[0])], dispute)
    if not opposing:
        return None
    if claim.tense == "former" and not claim.negated:
        return _superseded(claim, opposing, entries)
    rivals = [entry for entry in opposing[1:] if are_opposed(opposing[0], entry)]
    dispute = Dispute(opposing[:1], rivals) if rivals else None
    return Assessment(
        claim, ClaimStatus.CONTRADICTED, opposing, clash=clashes[id(opposing[0])], dispute=dispute
    )


def _as_firm(entry: MemoryFact) -> MemoryFact:
    """An inferred fact that backs a claim can be disputed like any other."""
    return MemoryFact(entry.memory, entry.fact._replace(inferred=False))


def _superseded(claim: Fact, holding: list[MemoryFact], entries: list[MemoryFact]) -> Assessment:
    """An old value is a former one once a later memory gives another."""
    newer = best_first(
        e for e in entries if all(are_opposed(old, e) and not is_later(old, e) for old in holding)
    )
    dispute = Dispute(newer, holding) if newer else None
    if dispute and dispute.winner not in holding:
        return Assessment(
            claim, ClaimStatus.SUPPORTED, holding, MatchLevel.NORMALISED, dispute=dispute, score=1.0
        )
    return _contradicted(claim, holding, dispute)


def supported(
    claim: Fact, backing: Sequence[MemoryFact], level: MatchLevel, dispute: Dispute | None
) -> Assessment:
    fact = backing[0].fact
    if level is MatchLevel.EXACT and fact.text.casefold().rstrip(".") != claim.text.casefold().rstrip("."):
        level = MatchLevel.NORMALISED
    return Assessment(claim, ClaimStatus.SUPPORTED, backing, level, dispute=dispute, score=1.0)


def _contradicted(claim: Fact, opposing: list[MemoryFact], dispute: Dispute | None) -> Assessment:
    why = clash(claim, opposing[0].fact, as_claim=True)
    return Assessment(claim, ClaimStatus.CONTRADICTED, opposing, clash=why, dispute=dispute)
