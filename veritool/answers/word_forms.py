"""The forms of words: stems, plurals and verb forms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import snowballstemmer

from veritool.answers import lexicon

Form = Literal["plain", "third", "past", "participle", "ing"]


class Verb(NamedTuple):
    lemma: str
    form: Form


GRAMMAR = lexicon.load("grammar")
VERB_LISTS = lexicon.load("verbs")
_PLURALS: dict[str, str] = VERB_LISTS["plurals"]
_VOWELS = "aeiou"
_LONGEST_WORD = 40


def _regular_forms(lemma: str) -> Iterator[tuple[str, Form]]:
    if lemma.endswith("y") and lemma[-2:-1] not in _VOWELS:
        yield from ((lemma[:-1] + "ies", "third"), (lemma[:-1] + "ied", "past"), (lemma + "ing", "ing"))
        return
    yield lemma + ("es" if lemma.endswith(("s", "x", "z", "ch", "sh", "o")) else "s"), "third"
    root = lemma.removesuffix("e")
    yield from ((root + "ed", "past"), ((lemma if lemma.endswith("ee") else root) + "ing", "ing"))
    if len(lemma) > 1 and lemma[-1] not in _VOWELS + "wxy" and lemma[-2] in _VOWELS:
        yield from ((lemma + lemma[-1] + "ed", "past"), (lemma + lemma[-1] + "ing", "ing"))


def past_forms(verb: str) -> set[str]:
    """Of any verb: "roll back" gives "rolled back". A spelling that no one writes does no harm."""
    head, space, rest = verb.partition(" ")
    forms = IRREGULAR.get(head) or [word for word, form in _regular_forms(head) if form == "past"]
    return {form + space + rest for form in forms}


def _verb_forms() -> dict[str, Verb]:
    lemmas = [*VERB_LISTS["also_nouns"].split(), *VERB_LISTS["regular"].split(), *IRREGULAR]
    # A lemma with a final e comes last, so that "hoped" is a form of "hope" and not of "hop".
    ordered = sorted(lemmas, key=lambda lemma: lemma.endswith("e"))
    forms = {word: Verb(lemma, form) for lemma in ordered for word, form in _regular_forms(lemma)}
    forms |= {pasts[-1]: Verb(lemma, "participle") for lemma, pasts in IRREGULAR.items()}
    forms |= {lemma: Verb(lemma, "plain") for lemma in lemmas}
    forms |= {pasts[0]: Verb(lemma, "past") for lemma, pasts in IRREGULAR.items() if pasts[0] != lemma}
    return forms | {"has": Verb("have", "third")}


IRREGULAR = {lemma: pasts for lemma, *pasts in map(str.split, lexicon.entries(VERB_LISTS["irregular"]))}
VERBS = _verb_forms()
_PARTICIPLES = frozenset(pasts[-1] for pasts in IRREGULAR.values())
NOUN_LIKE = frozenset(VERB_LISTS["also_nouns"].split())


def is_participle(word: str) -> bool:
    return word in _PARTICIPLES or (word.endswith("ed") and not word.endswith("eed") and len(word) > 3)


def singular(word: str) -> str:
    if word in _PLURALS:
        return _PLURALS[word]
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes", "toes")) else word[:-1]


def is_plural(word: str) -> bool:
    return singular(word) != word


def stem(word: str) -> str:
    """A lower-case word without its inflection."""
    verb = VERBS.get(word)
    return verb.lemma if verb else singular(word)


@lru_cache(maxsize=1 << 16)
def word_root(word: str) -> str:
    """Also without the endings that derive one word from another: "approval" and "approved" have one root."""
    # A stemmer keeps its place in the word as state, so threads cannot share one.
    return word if len(word) > _LONGEST_WORD else snowballstemmer.stemmer("english").stemWord(stem(word))
