"""The forms of words: stems, verb forms and synonyms."""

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
_SYNONYMS = lexicon.load("synonyms")
_PLURALS: dict[str, str] = VERB_LISTS["plurals"]
_VOWELS = "aeiou"
_LONGEST_WORD = 40


def listed(listing: str) -> frozenset[str]:
    """A list's entries as keys, which have no spaces."""
    return frozenset(entry.replace(" ", "") for entry in lexicon.entries(listing))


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
UNCHANGING = frozenset(lemma for lemma, pasts in IRREGULAR.items() if pasts[0] == lemma)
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


def as_verb(word: str) -> Verb:
    """A word that stands where a verb must. An unknown one loses any final e, since its -ed form hides it."""
    if word in VERBS:
        return VERBS[word]
    root, form = singular(word), "third" if is_plural(word) else "plain"
    if word.endswith("ied"):
        root, form = word[:-3] + "y", "past"
    elif word.endswith(("ed", "ing")) and len(word) > 4:
        root, form = (word[:-2], "past") if word.endswith("ed") else (word[:-3], "ing")
    root = root.removesuffix("e") or root
    return Verb(root[:-1] if root[-2:-1] == root[-1] else root, form)  # type: ignore[arg-type]


def _keyed(table: dict[str, str]) -> dict[str, str]:
    spellings = {name: name for name in table} | lexicon.by_entry(table)
    return {entry: name.replace(" ", "") for entry, name in spellings.items()}


# An entry in capitals is matched only as written: "US" is a country and "us" is not.
SYNONYMS = _keyed(
    dict.fromkeys(lexicon.entries(GRAMMAR["compounds"]), "") | _SYNONYMS["words"] | _SYNONYMS["names"]
)


@lru_cache(maxsize=1 << 14)
def key_of(words: str) -> str:
    """What a word, or a listed phrase, is compared by."""
    return SYNONYMS.get(words) or SYNONYMS.get(stem(words)) or stem(words).replace(" ", "")


def keys_of(listing: str) -> frozenset[str]:
    return frozenset(map(key_of, lexicon.entries(listing)))
