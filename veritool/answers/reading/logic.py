"""Whether one fact follows from another, and whether two can both be true."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from veritool.answers.reading.alignment import OBJECT, SUBJECT, align
from veritool.answers.reading.differences import SpanPair, differences
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.phrases import RATES, TIMES, Phrase
from veritool.answers.reading.senses import RIVALS, MatchLevel
from veritool.answers.reading.slots import SLOTS
from veritool.answers.word_forms import GRAMMAR, VERBS, is_plural, keys_of

OVER = frozenset({"past", "perfect", "ever"})
_LINKING = keys_of(GRAMMAR["linking"])
_DEADLINES = ("until", "before")
_CHANGING_SLOTS = ("location", "employer", "occupation")


class Clash(NamedTuple):
    """Why two facts cannot both hold: pairs of spans, one in each, or none if one fact denies the other."""

    spans: tuple[SpanPair, ...] = ()


def entails(evidence: Fact, claim: Fact) -> MatchLevel | None:
    """How `claim` follows from `evidence`, if it does."""
    is_unread = UNREAD in (evidence.relation, claim.relation)
    if not _is_as_sure(evidence, claim) or (is_unread and evidence.relation != claim.relation):
        return None
    if claim.negated:
        return _entails_denial(evidence, claim)
    if evidence.negated or not _holds_then(evidence, claim):
        return None
    # A rule with a looser limit is another rule, though the looser figure follows from the tighter.
    limits = {term.value.amount for term in claim.terms if term.value and term.value.bound[0] in "<>"}
    if claim.mood and not limits <= {term.value.amount for term in evidence.terms if term.value}:
        return None
    return _says(evidence, claim)


def _is_as_sure(evidence: Fact, claim: Fact) -> bool:
    """What must be done should be, what can be might be, and what a rule does can be."""
    moods = evidence.mood, claim.mood or "can" * (claim.hedged and evidence.mood == "can")
    is_possible = (
        moods == ("", "can") and evidence.is_rule and evidence.relation != "be" and not claim.negated
    )
    return claim.hedged >= evidence.hedged and (
        moods[0] == moods[1] or moods == ("must", "should") or is_possible
    )


def _says(evidence: Fact, claim: Fact) -> MatchLevel | None:
    found = align(evidence, claim)
    if found is None or any(_limits(part.phrase, evidence) for part in found.left_out if not part.in_subject):
        return None
    # "Is sold only in Europe" is not "is sold".
    is_singled_out = found.left_out[1:] and any(part.head.word == "only" for part in found.left_out)
    return None if is_singled_out else found.level


def _limits(phrase: Phrase, fact: Fact) -> bool:
    """Whether the fact would say more without the phrase. Most of those in a rule say where it holds."""
    first, is_now = fact.phrases[0], fact.tense in ("present", "future")
    is_infinitive = phrase.role == "to" and not phrase.opener and phrase.terms[0].word in VERBS
    # A dose for each kilogram is not the dose. A price for each night is still called the price.
    is_ratio = phrase.role == "per" and phrase.head.stem not in TIMES
    if (
        phrase.is_limiting
        or is_ratio
        or (phrase is first and (is_infinitive or not (phrase.role or phrase.is_time)))
    ):
        return True
    if phrase.is_background or phrase.role == "per" or phrase.head.key in _LINKING:
        return False
    has_bound = bool(phrase.role) and any(term.value and term.value.bound[0] in "<>" for term in phrase.terms)
    is_for_some = phrase.role in ("to", "for") and not phrase.opener and is_plural(phrase.head.word)
    # "Is free with a coupon", "is vegetarian on Mondays", "can retire at 67".
    is_noun = first.opener or first.is_name or first.is_time or first.terms[0].value or first.role == "at"
    is_adjective = fact.relation == "be" and not is_noun and fact.slot != "occupation"
    is_state = is_adjective or fact.relation.startswith("be ") or fact.mood == "can"
    if has_bound or (is_now and (is_state or is_for_some)) or (fact.hedged and phrase.role in _DEADLINES):
        return True
    if not fact.is_rule:
        return False
    if phrase.preposition and fact.sentence.start <= phrase.span[0] < fact.topic.terms[0].start:
        return True
    if phrase is not first and first.terms[0].value and first.role in ("", "for"):
        # "Bags cost $30 online" and "it is $5 over budget", but "the meeting is at 3 in room 4".
        is_setting = phrase.role in ("at", "when", "with") and not fact.is_general
        return not is_setting and phrase.head.key not in RATES
    return phrase is first and phrase.head.key in RATES


def _entails_denial(evidence: Fact, claim: Fact) -> MatchLevel | None:
    if not evidence.is_denial:
        return MatchLevel.NORMALISED if _rules_out(evidence, claim._replace(negated=False)) else None
    if not (_denies_then(evidence, claim) if evidence.negated else claim.tense == "present"):
        return None
    # A denial reaches what is narrower: no meat, so no red meat. Any other phrase would be news.
    denied = _denied(evidence, {phrase.role for phrase in claim.phrases})
    if found := align(claim, denied):
        return found.level if all(part.role in (SUBJECT, OBJECT) for part in found.left_out) else None
    # What "the warranty does not cover" is not covered. What Ann does not do, Bob may.
    found = align(denied, claim) if evidence.is_rule and evidence.topic.is_definite else None
    is_whole = len(evidence.topic.terms) == 1 and len(denied.terms) == len(claim.terms) + 1
    return found.level if found and is_whole and [part.role for part in found.left_out] == [SUBJECT] else None


def _rules_out(evidence: Fact, claim: Fact) -> bool:
    """One value rules out another, if both are definite: a surgeon may well be a doctor."""
    is_figure = claim.relation == "be" and any(p.terms[0].value or p.key in RIVALS for p in claim.phrases[:1])
    is_definite = is_figure or claim.relation != evidence.relation or claim.exclusive
    is_plain = not (claim.mood or claim.slot == "occupation" or any(p.is_background for p in claim.phrases))
    is_as_wide = not any(_limits(phrase, evidence) for phrase in evidence.phrases[len(claim.phrases) :])
    is_comparable = is_definite and is_plain and is_as_wide and claim.tense == evidence.tense
    return is_comparable and clash(claim, evidence, as_claim=True) is not None


def _denied(denial: Fact, roles: set[str]) -> Fact:
    """Without why or since when it is not so, or when it last was, unless `roles` ask for that."""

    def is_aside(phrase: Phrase) -> bool:
        is_time = phrase.role in ("when", "until") or (bool(phrase.role) and _is_dated([phrase]))
        return (phrase.is_background and phrase.role != "how") or (is_time and denial.tense == "former")

    return denial._replace(phrases=tuple(p for p in denial.phrases if p.role in roles or not is_aside(p)))


def clash(claim: Fact, evidence: Fact, *, as_claim: bool = False) -> Clash | None:
    """Why the two cannot both hold, if they cannot.

    Two memories may tell of two occasions. With `as_claim`, the first is about the occasion of the second.
    """
    if evidence.hedged or evidence.inferred or claim.inferred or (claim.hedged and not as_claim):
        return None
    if claim.mood != evidence.mood and {claim.mood, evidence.mood} != {"must", "should"}:
        return None
    if claim.is_denial or evidence.is_denial:
        return Clash() if _denies(claim, evidence) or _denies(evidence, claim) else None
    if claim.about != evidence.about or not _is_same_time(claim, evidence):
        return None
    if claim.relation != evidence.relation:
        (*voice, verb), turned = claim.relation.split(), claim._replace(relation=evidence.relation)
        is_rival = any(evidence.relation.split() == [*voice, rival] for rival in RIVALS.get(verb, ()))
        is_same = is_rival and _says(evidence, turned) and (as_claim or _says(turned, evidence))
        return Clash() if is_same else None
    if not as_claim and not claim.exclusive and claim.tense != "present" and claim.topic.is_person:
        return None
    spans = differences(claim, evidence, as_claim=as_claim)
    return Clash(tuple(spans)) if spans else None


def _denies(denial: Fact, other: Fact) -> bool:
    limits = [any(phrase.is_limiting for phrase in fact.phrases) for fact in (denial, other)]
    if not denial.is_denial or other.negated or limits[0] != limits[1]:
        return False
    is_then = other.tense == "present" if denial.tense == "former" else _denies_then(denial, other)
    found = align(other, _denied(denial, set())) if is_then else None
    return found is not None and not any(part.role in ("except", "particle") for part in found.left_out)


def _is_dated(phrases: Sequence[Phrase]) -> bool:
    return any(p.terms[0].value and (p.is_time or p.terms[0].value.calendar) for p in phrases)


def _holds_then(evidence: Fact, claim: Fact) -> bool:
    """Whether what is true at the time of the evidence is true at the time of the claim."""
    said, claimed = evidence.tense, claim.tense
    if said == claimed or (claimed in OVER and (said in OVER or said == "former")):
        return True
    if claimed == "former":
        return said == "past" and (claim.exclusive or claim.relation == "be") and not _is_dated(claim.phrases)
    if {said, claimed} == {"present", "future"}:
        is_standing = said == "present" and evidence.is_rule and evidence.relation != "be"
        return is_standing or _is_dated(claim.phrases)
    # "The order is approved" gives "was approved"; "you are a nurse" does not give "were a nurse".
    is_state = claim.relation.startswith("be") and evidence.is_rule and not evidence.is_of_all
    is_lasting = claim.relation in ("name", "deadline") or (claimed == "perfect" and claim.slot in SLOTS)
    return said == "present" and (is_state or is_lasting)


def _denies_then(denial: Fact, claim: Fact) -> bool:
    """Whether a denial reaches the time of the claim."""
    if denial.tense == "ever":
        return claim.tense != "future"
    is_wider = claim.tense == "ever" and claim.slot in SLOTS
    return not is_wider and (denial.tense == claim.tense or {denial.tense, claim.tense} <= OVER)


def _is_same_time(first: Fact, second: Fact) -> bool:
    tenses = {first.tense, second.tense}
    if tenses <= OVER:
        # One may have lived in two towns.
        return first.slot not in _CHANGING_SLOTS
    return len(tenses) == 1 or (tenses == {"present", "future"} and _is_dated(first.phrases))
