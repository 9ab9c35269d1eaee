"""The word lists, as stems."""

from __future__ import annotations

from collections import defaultdict

from veritool.answers import lexicon
from veritool.answers.documents.words import NEGATIONS, stem_of, stems_of, words_of

_LISTS = lexicon.load("documents")
_SYNONYMS = lexicon.load("synonyms")

FRAMING = stems_of(_LISTS["framing"])
HEDGES = stems_of(_LISTS["hedges"])
ABSOLUTES = stems_of(_LISTS["absolutes"])
PERSONAL = stems_of(_LISTS["personal"])
DENIALS = stems_of(_LISTS["denials"]) | NEGATIONS
KEY_FILLERS = stems_of(_LISTS["key_fillers"])


def _opposites() -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    opposed: dict[str, set[str]] = defaultdict(set)
    alike: dict[str, set[str]] = defaultdict(set)
    for group in _LISTS["opposites"]:
        sides = [stems_of(side) for side in group.split("|")]
        for side in sides:
            for stem in side:
                alike[stem] |= side
                if len(sides) > 1:
                    opposed[stem].update(*(other - side for other in sides))
    return dict(opposed), dict(alike)


OPPOSITES, SAME_SIDE = _opposites()


def _paraphrases() -> dict[str, set[tuple[str, ...]]]:
    found: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for table in ("verbs", "words", "names"):
        for name, listing in _SYNONYMS[table].items():
            phrases = [tuple(w.stem for w in words_of(entry)) for entry in (name, *lexicon.entries(listing))]
            for phrase in phrases:
                found[" ".join(phrase)].update(other for other in phrases if other != phrase)
    for kind, listing in _SYNONYMS["kinds"].items():
        found[stem_of(kind)].update(
            tuple(w.stem for w in words_of(entry)) for entry in lexicon.entries(listing)
        )
    return dict(found)


# From a phrase's stems, joined by spaces, to the phrases that would back it.
PARAPHRASES = _paraphrases()
