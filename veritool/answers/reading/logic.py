"""Whether one fact follows from another, and whether two can both be true.

The caller sees to it that both are about the same subject.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from veritool.answers.reading.differences import SpanPair, differences, same_role
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.matching import MatchLevel, covers
from veritool.answers.reading.phrases import RATES, TIMES, Phrase
from veritool.answers.reading.slots import SLOTS
from veritool.answers.reading.tenses import OVER, denies_then, holds_then, same_time
from veritool.answers.reading.words import GRAMMAR, RIVALS, is_plural, keys_of

_RELATIVE_STATES = keys_of(GRAMMAR["relative_states"])
_CONDITIONS = frozenset({"if", "unless", "only if", "in case", "assuming", "except"})
_LINKING = keys_of(GRAMMAR["linking"])
_RIVAL_RELATIONS = RIVALS | {
    f"be {key}": frozenset(f"be {r}" for r in rivals) for key, rivals in RIVALS.items()
}


class Clash(NamedTuple):
    """Why two facts cannot both hold: pairs of spans, one in each, or none if one fact denies the other."""

    spans: tuple[SpanPair, ...] = ()


def rival_relations(relation: str) -> frozenset[str]:
    return _RIVAL_RELATIONS.get(relation, frozenset())


def entails(evidence: Fact, claim: Fact) -> MatchLevel | None:
    """How `claim` follows from `evidence`, if it does."""
    if evidence.hedged and not claim.hedged:
        return None
    if evidence.mood != claim.mood and (evidence.mood, claim.mood) != ("must", "should"):
        return None
    if claim.negated:
        return _entails_denial(evidence, claim)
    if evidence.negated or evidence.relation != claim.relation or not holds_then(evidence, claim):
        return None
    if (claim.mood or claim.relation == "require") and not _has_same_limits(evidence, claim):
        return None
    return _says_all(evidence, claim)


def _entails_denial(evidence: Fact, claim: Fact) -> MatchLevel | None:
    # The reason for a denial, and how long it has held, are claims beside it.
    asides = tuple(phrase for phrase in claim.phrases if _is_aside(phrase))
    if asides and _match(evidence, claim._replace(phrases=asides))[0] is None:
        return None
    evidence, claim = _without_reason(evidence), _without_reason(claim)
    if evidence.is_denial:
        if evidence.relation != claim.relation:
            return None
        # A denial reaches what is narrower: no meat, so no red meat.
        if evidence.negated:
            return _is_within(claim, evidence) if denies_then(evidence, claim) else None
        return _is_within(claim, _timeless(evidence)) if claim.tense == "present" else None
    if claim.tense != evidence.tense or claim.mood or evidence.negated:
        return None
    # One value rules out another, if both are definite: a surgeon may well be a doctor.
    first = claim.phrases[0] if claim.phrases else None
    is_figure = first is not None and claim.relation == "be" and (first.terms[0].value or first.key in RIVALS)
    if evidence.relation != claim.relation or is_figure or (claim.exclusive and claim.slot != "occupation"):
        affirmed = claim._replace(negated=False)
        return MatchLevel.NORMALISED if clash(affirmed, evidence, as_claim=True) is not None else None
    return None


def _is_aside(phrase: Phrase) -> bool:
    return phrase.role in ("because", "because of", "so that", "since", "until") or phrase.is_period


def _without_reason(fact: Fact) -> Fact:
    return fact._replace(phrases=tuple(p for p in fact.phrases if not p.role.startswith("because")))


def clash(claim: Fact, evidence: Fact, *, as_claim: bool = False) -> Clash | None:
    """Why the two cannot both hold, if they cannot.

    Two memories may tell of two occasions. With `as_claim`, the first is about the occasion of the second.
    """
    if evidence.hedged or evidence.inferred or claim.inferred or (claim.hedged and not as_claim):
        return None
    if claim.mood != evidence.mood and {claim.mood, evidence.mood} != {"must", "should"}:
        return None
    if claim.is_denial or evidence.is_denial:
        is_denied = claim.relation == evidence.relation and (
            _denies(claim, evidence) or _denies(evidence, claim)
        )
        return Clash() if is_denied else None
    if not same_time(claim, evidence):
        return None
    if claim.relation != evidence.relation:
        is_rival = evidence.relation in rival_relations(claim.relation) and _says_all(evidence, claim)
        return Clash() if is_rival and (as_claim or _says_all(claim, evidence)) else None
    if not as_claim and not claim.exclusive and claim.tense != "present" and claim.topic.is_person:
        return None
    spans = differences(claim, evidence, as_claim=as_claim)
    return Clash(tuple(spans)) if spans else None


def _denies(denial: Fact, other: Fact) -> bool:
    if (
        not denial.is_denial
        or other.negated
        or any(phrase.is_limiting for phrase in other.phrases)
        != any(phrase.is_limiting for phrase in denial.phrases)
    ):
        return False
    if denial.tense == "former":
        return other.tense == "present" and bool(_says_all(other, _timeless(denial)))
    is_then = denial.tense == other.tense or (denial.tense in OVER and other.tense in OVER)
    return (is_then or (denial.tense == "ever" and other.tense != "future")) and bool(
        _is_within(other, _without_reason(denial))
    )


def _says_all(evidence: Fact, claim: Fact) -> MatchLevel | None:
    level, left = _match(evidence, claim)
    if len(left) > 1 and any(phrase.role == "how" and phrase.key == "only" for phrase in left):
        # "Is sold only in Europe" is not "is sold".
        return None
    for phrase, later in pairwise(evidence.phrases if left else ()):
        # Whoever "works with a client in Berlin" or "is the owner of a house in Berlin" need not be there.
        if evidence.relation == "be":
            is_host = any(term.word == "of" for term in phrase.terms)
        else:
            is_host = phrase.is_indefinite and phrase.role not in ("at", "as")
        if is_host and phrase in left and later not in left and later.role == "at":
            return None
    return None if any(limits(phrase, evidence) for phrase in left) else level


def _is_within(narrow: Fact, wide: Fact) -> MatchLevel | None:
    level, left = _match(narrow, wide)
    return None if any(phrase.role in ("except", "particle") for phrase in left) else level


def _match(evidence: Fact, claim: Fact) -> tuple[MatchLevel | None, list[Phrase]]:
    """Match each phrase of the claim to one of the evidence, and give those left over."""
    slot = SLOTS.get(evidence.slot)
    short = slot is not None and slot.short
    left, level = list(evidence.phrases), MatchLevel.EXACT
    for phrase in claim.phrases:
        for other in left:
            if len(other.terms) > len(phrase.terms) and is_sort(other, evidence):
                continue
            if same_role(other, phrase) and (found := covers(other, phrase, short=short)):
                left.remove(other)
                level = max(level, found)
                break
        else:
            return None, []
    return level, left


def is_sort(phrase: Phrase, fact: Fact) -> bool:
    """What "deletes temporary files" does not delete files as such."""
    is_rule = fact.tense == "present" and not fact.topic.is_person and fact.relation not in ("be", "have")
    return is_rule and not (phrase.opener or phrase.terms[0].value) and is_plural(phrase.head.word)


def lost_conditions(evidence: Fact, claim: Fact) -> list[Phrase] | None:
    """The conditions that the claim leaves out, or None if it is not the evidence cut short."""
    if (evidence.about, evidence.relation, evidence.negated) != (claim.about, claim.relation, claim.negated):
        return None
    level, left = _match(evidence, claim)
    # Whoever "does not drink coffee after noon" may drink it before.
    is_denial = evidence.negated and evidence.tense == "present"
    lost = [p for p in left if _is_condition(p, evidence) or (is_denial and p.role and not p.is_background)]
    return lost if level else None


def _is_condition(phrase: Phrase, fact: Fact) -> bool:
    """Such as "if it rains", "free for members" and "with --force, files are overwritten"."""
    is_with = phrase.preposition in ("with", "without")
    if phrase.role in _CONDITIONS or (is_with and _sets_the_scene(phrase, fact)):
        return True
    if fact.tense != "present" or not phrase.role or phrase.is_background:
        return False
    is_all_said = fact.relation.startswith("be ") and len(fact.phrases) == 1
    return _state(fact) in _RELATIVE_STATES or (is_with and is_all_said)


def _sets_the_scene(phrase: Phrase, fact: Fact) -> bool:
    """What stands before a rule says where it holds: "in winter, the road is closed"."""
    terms = fact.topic.terms
    is_rule = fact.tense in ("present", "perfect") and bool(terms) and not fact.topic.is_person
    is_before = is_rule and fact.sentence.start <= phrase.span[0] < terms[0].start
    return is_before and bool(phrase.preposition) and phrase.head.key not in _LINKING


def _state(fact: Fact) -> str:
    return fact.phrases[0].head.key if fact.relation == "be" else fact.relation.partition("be ")[2]


def limits(phrase: Phrase, fact: Fact) -> bool:
    """Whether the fact would say more without the phrase."""
    first = fact.phrases[0]
    if phrase.is_limiting or (phrase is first and phrase.is_infinitive):
        return True
    if _is_condition(phrase, fact) or (_sets_the_scene(phrase, fact) and not phrase.is_background):
        return True
    if phrase.role and any(term.value and term.value.bound[0] in "<>" for term in phrase.terms[1:]):
        return True
    value = first.terms[0].value
    is_rate = (
        value is not None and (value.kind == "money" or value.unit == "duration") and _is_of_a_kind(fact)
    )
    if is_rate and phrase is not first and phrase.role not in ("per", "for", "since", "because"):
        # "Bags cost $30 online", "leftovers keep for a week in the fridge".
        return True
    if phrase.role in ("until", "before") and (fact.mood == "can" or fact.hedged):
        return True
    if (_state(fact) in RIVALS or first.key in ("on", "off")) and _is_of_a_kind(fact) and phrase.role == "at":
        # "Logging is disabled in production".
        return True
    if fact.relation.startswith("be ") and not phrase.role and phrase.terms[0].value is None:
        # "Is approved pending review", "will be paid once you sign".
        return True
    if phrase.role == "per":
        # A dose for each kilogram is not the dose. A price for each night is still called the price.
        return phrase.head.stem not in TIMES
    if phrase.role == "for" and not phrase.is_period:
        # "Is safe for adults", "costs $5 for children".
        return fact.relation in ("be", "price") and not first.opener and not first.is_time
    # "Is closed on Sundays" is not "is closed".
    is_state = (
        first.terms[0].value is None
        if fact.relation == "be"
        else phrase is first and not fact.topic.is_person
    )
    return is_state and phrase.role == "when" and fact.tense == "present" and phrase.terms[-1].key in RATES


def _is_of_a_kind(fact: Fact) -> bool:
    return fact.tense == "present" and not (fact.topic.is_person or fact.topic.is_definite)


def _has_same_limits(evidence: Fact, claim: Fact) -> bool:
    """A rule with a looser limit is another rule, though the looser figure follows from the tighter."""
    stated = [term.value for phrase in evidence.phrases for term in phrase.terms if term.value]
    limits = (term.value for phrase in claim.phrases for term in phrase.terms)
    return all(
        any(v.amount == limit.amount for v in stated) for limit in limits if limit and limit.bound[0] in "<>"
    )


def _timeless(fact: Fact) -> Fact:
    lasting = (p for p in fact.phrases if not p.is_background and p.role not in ("when", "until"))
    return fact._replace(
        phrases=tuple(p for p in lasting if not (p.role and p.terms[0].value and p.terms[0].value.calendar))
    )
