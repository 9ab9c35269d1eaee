"""Find where two facts that agree in all else give values that rule each other out."""

from __future__ import annotations

from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import GROUPS, RIVALS, is_other_version, same_term
from veritool.answers.reading.slots import SLOTS
from veritool.answers.reading.tokens import Token
from veritool.answers.word_forms import GRAMMAR, listed

SpanPair = tuple[tuple[int, int], tuple[int, int]]

_VERSION_VERBS = listed(GRAMMAR["version_verbs"])
_NUMBERED = listed(GRAMMAR["numbered_nouns"])
_PLACE_LEVELS = ("countries", "regions", "continents", "districts")


def figures_of(fact: Fact, phrase: Phrase) -> list[Token]:
    """The values of which there is only one. A label is none: one may have both order 12 and order 13."""
    figures = []
    for before, term in zip((None, *phrase.terms), phrase.terms, strict=False):
        is_label = before and not before.tag and term.value and term.value.kind in ("number", "code")
        is_version = (
            before and (before.is_name or fact.relation == "require") and fact.relation in _VERSION_VERBS
        )
        if term.value and (
            not is_label or is_version or fact.exclusive or (before and before.key in _NUMBERED)
        ):
            figures.append(term)
    return figures


def differences(claim: Fact, evidence: Fact, *, as_claim: bool) -> list[SpanPair]:
    """The spans at odds, in the claim and in the evidence. Two memories must differ in just one."""
    left, spans = list(evidence.phrases), list[SpanPair]()
    for phrase in claim.phrases:
        peers = [other for other in left if other.role == phrase.role or (other.is_time and phrase.is_time)]
        odds = [(other, _at_odds(claim, phrase, evidence, other, as_claim)) for other in peers]
        agreeing = [(other, list[SpanPair]()) for other in peers if _agree(phrase, other)]
        if found := next(iter(agreeing + [one for one in odds if one[1]]), None):
            left.remove(found[0])
            spans += found[1]
        elif peers or not (phrase.is_background or (as_claim and claim.exclusive and spans)):
            return []
    if as_claim:
        return [] if any(phrase.is_limiting for phrase in left) else spans
    return spans if len(spans) == 1 and all(phrase.is_background for phrase in left) else []


def _agree(first: Phrase, second: Phrase) -> bool:
    """One has all the words of the other. A name that is cut short is another name."""
    are_names = all(term.is_name or term.tag for term in first.terms + second.terms)
    return (not are_names or len(first.terms) == len(second.terms)) and (
        _has_words(first.terms, second.terms) or _has_words(second.terms, first.terms)
    )


def _has_words(terms: tuple[Token, ...], wanted: tuple[Token, ...]) -> bool:
    return all(any(same_term(t, one, may_widen=True) for t in terms) for one in wanted if one.word != "of")


def _at_odds(claim: Fact, mine: Phrase, evidence: Fact, theirs: Phrase, as_claim: bool) -> list[SpanPair]:
    """Two phrases with the same words hold conflicting figures, or they are rivals for one slot."""
    figures, others = figures_of(claim, mine), figures_of(claim, theirs)
    words, their_words = (tuple(t for t in p.terms if t not in figures + others) for p in (mine, theirs))
    is_comparable = (
        len(figures) == len(others) and (as_claim or _is_lasting(claim, mine)) and not mine.is_limiting
    )
    if figures and is_comparable and _has_words(words, their_words) and _has_words(their_words, words):
        pairs = [(a, b) for a, b in zip(figures, others, strict=True) if _conflict(a, b)]
        if pairs and mine.role == "often":
            return [(mine.span, theirs.span)]
        return [((a.start, a.end), (b.start, b.end)) for a, b in pairs]
    is_value = mine is claim.phrases[0] and theirs is evidence.phrases[0]
    return [(mine.span, theirs.span)] if is_value and _are_rivals(claim, evidence) else []


def _is_lasting(fact: Fact, phrase: Phrase) -> bool:
    """Whether a second figure is a conflict, and not a second occasion: golf on Monday and on Friday."""
    if phrase.role == "when":
        return not fact.topic.is_person and not phrase.terms[-1].word.endswith("day")
    return phrase.role in ("", "often") or fact.relation != "be" or fact.phrases[0] is phrase


def _conflict(first: Token, second: Token) -> bool:
    return is_other_version(first, second) or bool(
        first.value and second.value and first.value.conflicts_with(second.value)
    )


def _are_rivals(first: Fact, second: Fact) -> bool:
    """Whether two values that do not match cannot both fill the slot."""
    mine, theirs, slot = first.phrases[0], second.phrases[0], SLOTS.get(first.slot)
    if first.relation == "be" and theirs.key in RIVALS.get(mine.key, ()):
        return True
    if first.relation == "choose":
        return any({mine.terms[0].key, theirs.terms[0].key} <= slot.members for slot in SLOTS.values())
    # "The backend is Flask" shows that "backend" has one value, however the other fact was worded.
    is_exclusive = any if slot is None and mine.is_name and theirs.is_name else all
    if first.slot != second.slot or not is_exclusive((first.exclusive, second.exclusive)):
        return False
    if all(phrase.is_time or phrase.terms[0].value or phrase.whole for phrase in (mine, theirs)):
        # Figures are compared as figures, but "12 Elm Street" rules out "14 Oak Road".
        return first.slot == "address"
    is_cut_short = slot and slot.short and all(map(same_term, mine.terms, theirs.terms))
    return not is_cut_short and _level(mine) == _level(theirs)


def _level(place: Phrase) -> str:
    """A town lies in a region and a region in a country, so places of two levels do not conflict."""
    return next((level for level in _PLACE_LEVELS if place.key.replace(" ", "") in GROUPS[level]), "")
