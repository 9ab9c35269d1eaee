"""What the tense of one fact says about the time of another."""

from __future__ import annotations

from veritool.answers.reading.fact import Fact
from veritool.answers.reading.slots import SLOTS

OVER = frozenset({"past", "perfect", "ever"})
_CHANGING_SLOTS = frozenset({"location", "employer", "occupation"})


def _is_dated(fact: Fact) -> bool:
    return any(phrase.is_time and phrase.terms[0].value is not None for phrase in fact.phrases)


def holds_then(evidence: Fact, claim: Fact) -> bool:
    """Whether what is true at the time of the evidence is true at the time of the claim."""
    said, claimed = evidence.tense, claim.tense
    if said == claimed or (claimed in OVER and (said in OVER or said == "former")):
        return True
    if claimed == "former":
        return said == "past" and (claim.exclusive or claim.relation == "be") and not _is_dated(claim)
    if {said, claimed} == {"present", "future"}:
        return _is_dated(claim)
    if said != "present":
        return False
    # "The order is approved" gives "was approved"; "you are a nurse" does not give "were a nurse".
    is_state = claim.relation.startswith("be") and not claim.topic.is_person
    return (
        is_state or claim.relation in ("name", "deadline") or (claimed == "perfect" and claim.slot in SLOTS)
    )


def denies_then(denial: Fact, claim: Fact) -> bool:
    """Whether a denial reaches the time of the claim."""
    if denial.tense == "ever":
        return claim.tense != "future"
    if claim.tense == "ever" and claim.slot in SLOTS:
        return False
    return denial.tense == claim.tense or (denial.tense in OVER and claim.tense in OVER)


def same_time(first: Fact, second: Fact) -> bool:
    if first.tense in OVER and second.tense in OVER:
        # One may have lived in two towns.
        return first.slot not in _CHANGING_SLOTS
    return first.tense == second.tense or (
        {first.tense, second.tense} == {"present", "future"} and _is_dated(first)
    )
