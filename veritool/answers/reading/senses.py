"""What a word is compared by, and what the word lists know of it: its synonyms, kinds and rivals."""

from __future__ import annotations

import re
from functools import lru_cache

from veritool.answers import lexicon
from veritool.answers.word_forms import VERBS, is_participle, singular, word_root

_LISTS = lexicon.load("synonyms")
_NAMED = dict.fromkeys(lexicon.entries(_LISTS["compounds"]), "") | _LISTS["words"] | _LISTS["names"]
# An entry in capitals is matched only as written: "US" is a country and "us" is not.
SYNONYMS: dict[str, str] = {
    entry: name.replace(" ", "")
    for name, listing in _NAMED.items()
    for entry in (name, *lexicon.entries(listing))
}
ALIASED = frozenset(SYNONYMS[name] for name in _LISTS["names"])
_BRITISH = {r"(?<=...)is(e|ed|ing|ation)$": r"iz\1", r"(?<=...)our(?=$|ite|able)": "or"}
_SHORTEST_TYPO = 7
# In a shorter word a swap may make another: "martial", "marital".
_SHORTEST_SWAP = 10


def verb_key(word: str) -> str:
    """Equal for "buys", "bought" and "purchased"."""
    lemma = VERBS[word].lemma if word in VERBS else word_root(word)
    return SYNONYMS.get(lemma, lemma)


def participle_key(verb: str) -> str:
    return verb if is_participle(verb) else f"{verb}ed"


@lru_cache(maxsize=1 << 14)
def key_of(word: str) -> str:
    """Equal for synonyms, and for a noun and its plural. A coach is not coached, and fishing is no fish."""
    form = VERBS[word].form if word in VERBS else "past" if is_participle(word) else ""
    if word in SYNONYMS or form not in ("past", "participle", "ing"):
        return SYNONYMS.get(word) or SYNONYMS.get(singular(word)) or singular(word)
    return f"{verb_key(word)}ing" if form == "ing" else participle_key(verb_key(word))


def keys_of(listing: str) -> frozenset[str]:
    return frozenset(key_of(entry).replace(" ", "") for entry in lexicon.entries(listing))


@lru_cache(maxsize=1 << 14)
def filing_key(key: str) -> str:
    """Equal for any two keys that match, misspelt ones too."""
    return "".join(sorted(_plain_spelling(key))) if len(key) >= _SHORTEST_TYPO - 1 and key.isalpha() else key


def is_misspelling(first: str, second: str) -> bool:
    """Only a doubled letter, two letters swapped, or a British ending. One letter can change a drug."""
    if min(len(first), len(second)) < _SHORTEST_TYPO or not (first + second).isalpha():
        return False
    left, right = _plain_spelling(first), _plain_spelling(second)
    places = (
        at for at in range(1, len(left) - 1) if len(left) >= _SHORTEST_SWAP or left[at : at + 2] in "iei"
    )
    return right in (left, *(left[:at] + left[at + 1] + left[at] + left[at + 2 :] for at in places))


def _plain_spelling(word: str) -> str:
    for british, american in _BRITISH.items():
        word = re.sub(british, american, word)
    return re.sub(r"(.)\1", r"\1", word)


def _holders(groups: dict[str, frozenset[str]]) -> dict[str, set[str]]:
    """For each member of a group, the names of the groups that it is in."""
    return {key: {name for name in groups if key in groups[name]} for keys in groups.values() for key in keys}


WORDS = {name: keys_of(one).union(lexicon.entries(one)) for name, one in lexicon.load("classes").items()}
_PARENTS = _holders({kind: keys_of(listing) for kind, listing in _LISTS["kinds"].items()})
KINDS = {key: kinds.union(*(_PARENTS.get(kind, ()) for kind in kinds)) for key, kinds in _PARENTS.items()}
KIN = WORDS["one_of"] | WORDS["many_of"] | {key for key, kinds in KINDS.items() if "pet" in kinds}
JOBS = keys_of(lexicon.load("slots")["slots"]["occupation"]["members"])
RIVALS = {
    key: keys_of(", ".join(listings)) - {key}
    for key, listings in _holders({listing: keys_of(listing) for listing in _LISTS["rivals"]}).items()
}
