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
MUTUAL = stems_of(_LISTS["mutual"])
DONE = frozenset(_LISTS["done"].split())
NOT_DONE = frozenset(tuple(word.stem for word in words_of(entry)) for entry in _LISTS["not_done"].split(","))
STATUS_KEYS = stems_of(_LISTS["status_keys"])
NUMBERED = frozenset(_LISTS["numbered"].split())
GIVING = stems_of(_LISTS["giving"])
GETTING = stems_of(_LISTS["getting"])
UNDOING = stems_of(_LISTS["undoing"])
SIDES: dict[str, str] = {word: side for side, words in _LISTS["sides"].items() for word in words.split()}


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
PASSED, FAILED = SAME_SIDE[stem_of("passed")], SAME_SIDE[stem_of("failed")]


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
