"""Whether one fact follows from another, and whether two can both be true. Subjects are the caller's business."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from veritool.answers.reading.fact import Fact
from veritool.answers.reading.ladder import Rung, covers, is_other_version, same_term
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.slots import GROUPS, SLOTS
from veritool.answers.reading.tokens import Token
from veritool.answers.reading.words import GRAMMAR, RIVALS, listed

VERSION_VERBS = listed(GRAMMAR["version_verbs"])
_PLACE_LEVELS = ("countries", "regions", "continents", "districts")
_PLACE_SLOTS = frozenset({"location", "hometown", "birthplace", "headquarters"})
_OVER = ("past", "perfect", "ever")
_RELATION_RIVALS = RIVALS | {
    f"be {key}": frozenset(f"be {r}" for r in rivals) for key, rivals in RIVALS.items()
}


class Clash(NamedTuple):
    """Why two facts cannot both hold: pairs of spans, one in each, or none if one fact denies the other."""

    spans: tuple[tuple[tuple[int, int], tuple[int, int]], ...] = ()


def rival_relations(relation: str) -> frozenset[str]:
    return _RELATION_RIVALS.get(relation, frozenset())


def entails(evidence: Fact, claim: Fact) -> Rung | None:
    """How `claim` follows from `evidence`, if it does."""
    if evidence.hedged and not claim.hedged:
        return None
    if evidence.relation != claim.relation:
        # What is enabled is not disabled.
        is_denial = claim.negated and claim.tense != "ever" and not claim.mood
        return (
            Rung.SYNONYM
            if is_denial and clash(claim._replace(negated=False), evidence, as_claim=True)
            else None
        )
    if evidence.mood != claim.mood and (evidence.mood, claim.mood) != ("must", "should"):
        return None
    if not claim.negated:
        return _says_all(evidence, claim) if not evidence.negated and _holds_then(evidence, claim) else None
    if evidence.negated and _denies_then(evidence, claim):
        # A denial reaches what is narrower: no meat, so no red meat.
        return _says_all(claim, evidence, limits_of=evidence)
    if evidence.tense == "former" and not evidence.negated and claim.tense == "present":
        return _says_all(claim, _timeless(evidence))
    is_ruled_out = (
        not evidence.negated and _is_definite(claim) and _differences(claim, evidence, as_claim=True)
    )
    return (
        Rung.NORMALISED if is_ruled_out and not evidence.inferred and evidence.tense == claim.tense else None
    )


def clash(claim: Fact, evidence: Fact, *, as_claim: bool = False) -> Clash | None:
    """Why the two cannot both hold, if they cannot.

    Two memories may tell of two occasions. With `as_claim`, the first is taken to be about the occasion of the second.
    """
    if evidence.hedged or evidence.inferred or claim.inferred or (claim.hedged and not as_claim):
        return None
    if claim.mood != evidence.mood and {claim.mood, evidence.mood} != {"must", "should"}:
        return None
    if claim.relation != evidence.relation:
        is_rival = evidence.relation in rival_relations(claim.relation) and not (
            claim.is_denial or evidence.is_denial
        )
        return (
            Clash()
            if is_rival
            and _same_time(claim, evidence)
            and _says_all(evidence, claim)
            and (as_claim or _says_all(claim, evidence))
            else None
        )
    if claim.is_denial != evidence.is_denial:
        affirmed, denied = (evidence, claim) if claim.is_denial else (claim, evidence)
        return Clash() if _is_denied(affirmed, denied) else None
    if claim.is_denial and {claim.tense, evidence.tense} == {"ever", "former"}:
        once, never = (claim, evidence) if claim.tense == "former" else (evidence, claim)
        return Clash() if _says_all(once, never) else None
    if claim.is_denial or not _same_time(claim, evidence):
        return None
    if not as_claim and not claim.exclusive and claim.tense != "present" and claim.topic.is_person:
        return None
    return _differences(claim, evidence, as_claim=as_claim)


def _says_all(evidence: Fact, claim: Fact, *, limits_of: Fact | None = None) -> Rung | None:
    """Match each phrase of the claim to one of the evidence. Any left over must not limit the evidence."""
    slot = SLOTS.get(evidence.slot)
    left, rung = list(evidence.phrases), Rung.EXACT
    for phrase in claim.phrases:
        for other in left:
            if _same_role(other, phrase) and (
                found := covers(other, phrase, short=bool(slot and slot.short))
            ):
                left.remove(other)
                rung = max(rung, found)
                break
        else:
            return None
    if limits_of is None and any(phrase.is_limiting for phrase in left):
        return None
    if limits_of is not None and any(phrase.role == "except" for phrase in left):
        return None
    return rung


def _same_role(first: Phrase, second: Phrase) -> bool:
    return first.role == second.role or (
        {first.role, second.role} == {"", "when"} and first.whole == second.whole
    )


def _is_dated(fact: Fact) -> bool:
    return any(
        p.role in ("", "when") and p.terms[0].value is not None and p.terms[0].value.kind in ("date", "time")
        for p in fact.phrases
    )


def _holds_then(evidence: Fact, claim: Fact) -> bool:
    """Whether what is true at the time of the evidence is true at the time of the claim."""
    said, claimed = evidence.tense, claim.tense
    if said == claimed or (claimed in _OVER and (said in _OVER or said == "former")):
        return True
    if claimed == "former":
        return said == "past" and (claim.exclusive or claim.relation == "be") and not _is_dated(claim)
    if claimed == "perfect" and said == "present":
        return claim.slot in SLOTS
    if _is_dated(claim):
        return {said, claimed} == {"present", "future"} or (
            claim.relation in ("be", "deadline", "birthday") and "present" in (said, claimed)
        )
    is_state = claim.relation.startswith("be") and not claim.topic.is_person
    return said == "present" and claimed in _OVER and (is_state or claim.relation == "name")


def _denies_then(evidence: Fact, claim: Fact) -> bool:
    if evidence.tense == "ever":
        return claim.tense != "future"
    return evidence.tense == claim.tense or (
        evidence.tense in _OVER
        and claim.tense in _OVER
        and not (claim.tense == "ever" and claim.slot in SLOTS)
    )


def _same_time(first: Fact, second: Fact) -> bool:
    if first.tense in _OVER and second.tense in _OVER:
        # One may have lived in two towns, and was born in only one.
        return not first.exclusive or first.slot not in ("location", "employer", "occupation")
    return first.tense == second.tense or (
        _is_dated(first) and (_holds_then(first, second) or _holds_then(second, first))
    )


def _timeless(fact: Fact) -> Fact:
    return fact._replace(
        phrases=tuple(
            p
            for p in fact.phrases
            if not p.role or (not _is_background(p) and p.role not in ("when", "until"))
        )
    )


def _is_denied(affirmed: Fact, denied: Fact) -> bool:
    if denied.tense == "former":
        return affirmed.tense == "present" and bool(_says_all(affirmed, _timeless(denied)))
    is_then = affirmed.tense != "future" if denied.tense == "ever" else affirmed.tense == denied.tense
    is_then = is_then or (affirmed.tense in _OVER and denied.tense in _OVER)
    return is_then and bool(_says_all(affirmed, denied))


def _is_definite(claim: Fact) -> bool:
    """Whether the value is a name or a figure, which another name or figure rules out."""
    if not claim.phrases or claim.slot == "occupation":
        return False
    return claim.exclusive or (
        claim.relation == "be" and (claim.phrases[0].terms[0].value is not None or claim.normalized in RIVALS)
    )


def _is_background(phrase: Phrase) -> bool:
    value = phrase.terms[0].value
    return phrase.role in ("how", "since", "because") or (
        phrase.role == "for" and value is not None and value.unit == "duration"
    )


def _differences(claim: Fact, evidence: Fact, *, as_claim: bool) -> Clash | None:
    """The phrases that rule each other out, if the facts agree in all else."""
    left, spans = list(evidence.phrases), []
    for position, phrase in enumerate(claim.phrases):
        peers = [other for other in left if _same_role(other, phrase)]
        agreeing = next((other for other in peers if covers(other, phrase) or covers(phrase, other)), None)
        if agreeing is not None:
            left.remove(agreeing)
            continue
        for other in peers:
            is_value = position == 0 and other is evidence.phrases[0]
            found = _other_figures(claim, phrase, other, as_claim)
            if not found and is_value and _are_rival_values(claim, evidence):
                found = [(phrase.span, other.span)]
            if found:
                spans += found
                left.remove(other)
                break
        else:
            if peers or not (_is_background(phrase) or (as_claim and claim.exclusive and position)):
                return None
    if any(phrase.is_limiting for phrase in left) or not spans:
        return None
    if not as_claim and (len(spans) > 1 or not all(map(_is_background, left))):
        return None
    return Clash(tuple(spans))


def _other_figures(
    fact: Fact, mine: Phrase, theirs: Phrase, as_claim: bool
) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """Where two phrases with the same words hold conflicting values: "3 dogs" and "2 dogs"."""
    if len(mine.terms) != len(theirs.terms) or (mine.whole and mine.role not in ("", "when", "often")):
        return []
    is_occasion = mine.role == "when" and (fact.topic.is_person or mine.terms[-1].word.endswith("day"))
    if not as_claim and (
        is_occasion
        or (mine.role not in ("", "when", "often") and fact.relation == "be" and fact.phrases[0] is not mine)
    ):
        return []
    spans = []
    for position, (term, other) in enumerate(zip(mine.terms, theirs.terms, strict=True)):
        is_label = position > 0 and mine.terms[position - 1].value is None
        if _are_other_values(term, other, is_label):
            if is_label and fact.relation not in VERSION_VERBS and not fact.exclusive:
                return []
            spans.append(((term.start, term.end), (other.start, other.end)))
        elif not (same_term(term, other) or same_term(other, term)):
            return []
    return spans


def _are_other_values(first: Token, second: Token, is_label: bool) -> bool:
    if first.value is None or second.value is None:
        return False
    return first.value.conflicts_with(second.value) or (is_label and is_other_version(first, second))


def _are_rival_values(first: Fact, second: Fact) -> bool:
    mine, theirs = first.phrases[0], second.phrases[0]
    if first.relation == "be" and theirs.key in RIVALS.get(mine.key, ()):
        return True
    if first.relation == "choose":
        return _share_a_kind(mine.terms, theirs.terms)
    if not (first.exclusive and second.exclusive and first.slot == second.slot):
        return False
    if mine.terms[0].value and theirs.terms[0].value and len(mine.terms) == len(theirs.terms) == 1:
        return False
    slot = SLOTS.get(first.slot)
    if slot and slot.short and (covers(mine, theirs, short=True) or covers(theirs, mine, short=True)):
        return False
    return first.slot not in _PLACE_SLOTS or _level(mine) == _level(theirs)


def _share_a_kind(mine: Sequence[Token], theirs: Sequence[Token]) -> bool:
    return any(mine[0].key in slot.members and theirs[0].key in slot.members for slot in SLOTS.values())


def _level(place: Phrase) -> str:
    return next((level for level in _PLACE_LEVELS if place.key.replace(" ", "") in GROUPS[level]), "town")
