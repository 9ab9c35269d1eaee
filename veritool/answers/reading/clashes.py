"""Whether two facts can both be true. They cannot if one denies the other, or has a rival for its value."""

from __future__ import annotations

from typing import NamedTuple

from veritool.answers.reading.fact import OVER, UNREAD, Fact
from veritool.answers.reading.logic import covers, denied, denies_then, is_other_version, may_go, same_phrase
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import RIVALS, WORDS
from veritool.answers.reading.slots import SLOTS
from veritool.answers.reading.tokens import Token

SpanPair = tuple[tuple[int, int], tuple[int, int]]


class Clash(NamedTuple):
    """Why two facts cannot both hold: pairs of spans, one in each, or none if one fact denies the other."""

    spans: tuple[SpanPair, ...] = ()


def clash(claim: Fact, evidence: Fact, *, as_claim: bool = False) -> Clash | None:
    """Two memories may tell of two occasions. With `as_claim`, the first is about that of the second."""
    is_loose = evidence.hedged or evidence.inferred or claim.inferred or (claim.hedged and not as_claim)
    is_same_mood = claim.mood == evidence.mood or {claim.mood, evidence.mood} == {"must", "should"}
    is_rival = evidence.relation in RIVALS.get(claim.relation, ())
    if is_loose or not is_same_mood or not (is_rival or claim.relation == evidence.relation != UNREAD):
        return None
    if claim.is_denial or evidence.is_denial:
        return Clash() if not is_rival and (_denies(claim, evidence) or _denies(evidence, claim)) else None
    # They are at odds if the claim, with the other's values in place of its own, would say the same.
    phrases, spans = list(claim.phrases), list[SpanPair]()
    for at, mine in enumerate(() if is_rival else claim.phrases):
        peers = [theirs for theirs in evidence.phrases if theirs.role == mine.role]
        if not any(same_phrase(p, mine, evidence) or same_phrase(mine, p, claim) for p in peers):
            found = ((theirs, _at_odds(claim, mine, evidence, theirs, as_claim)) for theirs in peers)
            phrases[at], odds = next((one for one in found if one[1]), (mine, []))
            spans += odds
    # "Works at Acme in Rome" gives another employer, wherever.
    is_whole = as_claim and claim.slot in ("employer", "location") and phrases[:1] != [*claim.phrases[:1]]
    mended = claim._replace(phrases=tuple(p for p in phrases if not (is_whole and may_go(p, claim))))
    is_same = covers(evidence, mended, may_go) and _is_same_time(claim, evidence, as_claim or is_rival)
    is_mutual = as_claim or (len(spans) < 2 and covers(denied(mended), denied(evidence), lambda *_: False))
    return Clash((*spans,)) if (spans or is_rival) and is_same and is_mutual else None


def rules_out(evidence: Fact, claim: Fact) -> bool:
    """Whether a denial is true since the evidence gives another value. A surgeon may well be a doctor."""
    is_definite = claim.exclusive or claim.relation == "be" or claim.relation != evidence.relation
    is_alike = [p.role for p in claim.phrases] == [p.role for p in evidence.phrases]
    is_plain = claim.negated and not (evidence.is_denial or claim.mood or claim.slot == "occupation")
    affirmed = claim._replace(negated=False)
    return is_plain and is_definite and is_alike and clash(affirmed, evidence, as_claim=True) is not None


def figures_of(fact: Fact, phrase: Phrase) -> list[Token]:
    """The values of which there is only one. A label is none: one may have both order 12 and order 13."""
    figures = []
    for before, term in zip((None, *phrase.terms), phrase.terms, strict=False):
        if (
            term.value
            and before
            and not (before.tag or fact.exclusive)
            and term.value.kind in ("number", "code")
        ):
            is_version = before.is_name and fact.relation in WORDS["version_verbs"]
            if is_version or before.key in WORDS["numbered"]:
                figures.append(term)
        elif term.value:
            figures.append(term)
    return figures


def _denies(denial: Fact, other: Fact) -> bool:
    """Whoever "does not drink" drinks no beer."""
    is_opposed = denial.is_denial and not other.negated and denies_then(denial, other)
    return is_opposed and covers(other, denied(denial), lambda one, fact: not one.role or may_go(one, fact))


def _is_same_time(first: Fact, second: Fact, as_claim: bool) -> bool:
    """One may have lived in two towns, and run two distances."""
    tenses = {first.tense, second.tense}
    if not as_claim and not first.exclusive and first.tense != "present" and first.is_of_person:
        return False
    if tenses <= OVER:
        return first.slot not in ("location", "employer", "occupation")
    return len(tenses) == 1 or (tenses == {"present", "future"} and any(p.is_dated for p in first.phrases))


def _at_odds(claim: Fact, mine: Phrase, evidence: Fact, theirs: Phrase, as_claim: bool) -> list[SpanPair]:
    """Two phrases with the same words hold conflicting figures, or they are rivals for one slot."""
    figures, others = figures_of(claim, mine), figures_of(claim, theirs)
    words, their_words = ([t.key for t in p.terms if t not in figures + others] for p in (mine, theirs))
    # Golf on Monday and golf on Friday are two occasions.
    is_occasion = not as_claim and mine.role == "when" and not words and claim.is_of_person
    is_limit = mine.role in ("if", "unless") or (claim.relation == "be" and mine.role == "for" and words)
    if figures and len(figures) == len(others) and words == their_words and not (is_limit or is_occasion):
        pairs = [(a, b) for a, b in zip(figures, others, strict=True) if _conflict(a, b)]
        spans = [((a.start, a.end), (b.start, b.end)) for a, b in pairs]
        return [(mine.span, theirs.span)] if spans and mine.role == "when" else spans
    is_value = mine is claim.phrases[0] and theirs is evidence.phrases[0]
    return [(mine.span, theirs.span)] if is_value and _are_rivals(claim, evidence) else []


def _conflict(a: Token, b: Token) -> bool:
    return is_other_version(a, b) or bool(a.value and b.value and a.value.conflicts_with(b.value))


def _are_rivals(first: Fact, second: Fact) -> bool:
    """Whether two values that do not match cannot both fill the slot."""
    mine, theirs = first.phrases[0].head, second.phrases[0].head
    if first.relation == "choose":
        return any({mine.key, theirs.key} <= slot.members for slot in SLOTS.values())
    # "The backend is Flask" shows that "backend" has one value, however the other fact was worded.
    is_exclusive = any if first.slot not in SLOTS and mine.is_name and theirs.is_name else all
    if first.slot != second.slot or not is_exclusive((first.exclusive, second.exclusive)):
        return first.relation == "be" and second.normalized in RIVALS.get(first.normalized, ())
    if first.phrases[0].role == "when":  # "At 9" and "at 9 every day" agree.
        return False
    # A town lies in a region and a region in a country, so places of two levels do not conflict.
    levels = (WORDS[name] for name in ("countries", "regions", "continents", "districts"))
    is_level = first.slot == "employer" or all((mine.key in s) == (theirs.key in s) for s in levels)
    return is_level and not (mine.value and theirs.value)
