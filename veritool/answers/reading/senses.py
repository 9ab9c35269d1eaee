"""What words mean, by the word lists: synonyms, kinds, rivals, and how closely two words match."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache

from veritool.answers import lexicon
from veritool.answers.reading.tokens import Token
from veritool.answers.word_forms import GRAMMAR, VERBS, key_of, keys_of, listed, word_root

_SYNONYMS, _SLOTS = lexicon.load("synonyms"), lexicon.load("slots")
_DOUBLED = re.compile(r"(.)\1")
_BRITISH = {r"(?<=...)is(e|ed|es|ing|ation)$": r"iz\1", r"(?<=...)our(?=s?$|ite|able)": "or"}
_SHORTEST_TYPO = 7
_SHORTEST_SWAP = 10

GROUPS = {name: keys_of(listing) for name, listing in _SLOTS["groups"].items()}
JOBS, NATIONALITIES = (keys_of(_SLOTS["slots"][name]["members"]) for name in ("occupation", "nationality"))
UNDROPPABLE = keys_of(GRAMMAR["undroppable"]) | listed(GRAMMAR["undroppable"])
VERB_SYNONYMS = lexicon.by_entry(_SYNONYMS["verbs"])


class MatchLevel(IntEnum):
    """How a claim matched its evidence, from the closest way to the loosest."""

    EXACT = 1
    NORMALISED = 2
    FUZZY = 3
    SYNONYM = 4
    EMBEDDING = 5


def _related(groups: dict[str, frozenset[str]]) -> dict[str, frozenset[str]]:
    """For each member of a group, the names of the groups that it is in."""
    members = frozenset().union(*groups.values())
    return {key: frozenset(name for name in groups if key in groups[name]) for key in members}


_PARENTS = _related({kind: keys_of(listing) for kind, listing in _SYNONYMS["kinds"].items()})
KINDS = {key: kinds.union(*(_PARENTS.get(kind, ()) for kind in kinds)) for key, kinds in _PARENTS.items()}
KIN = GROUPS["one_of"] | GROUPS["many_of"] | {key for key, kinds in KINDS.items() if "pet" in kinds}
RIVALS = {
    key: frozenset().union(*map(keys_of, listings)) - {key}
    for key, listings in _related({listing: keys_of(listing) for listing in _SYNONYMS["rivals"]}).items()
}


def _plain_root(word: str) -> str:
    """The stemmer alone would take "refundable" for "refunded", and "employer" for "employed"."""
    key = VERB_SYNONYMS.get(key_of(word), key_of(word))
    if key.endswith(("able", "ible", "ee", "ful")):
        return key
    root = word_root(key)
    return f"{root}er" if key.endswith(("er", "or")) and not root.endswith(("er", "or")) else root


_ALIKE = {
    _plain_root(word): _plain_root(words[0])
    for words in map(str.split, lexicon.entries(_SYNONYMS["alike"]))
    for word in words
}


@lru_cache(maxsize=1 << 14)
def root_of(word: str) -> str:
    """Equal for "buys", "bought" and "purchase", and for "allergy" and "allergic"."""
    return _ALIKE.get(_plain_root(word), _plain_root(word))


def same_term(evidence: Token, claim: Token, *, may_widen: bool = False) -> MatchLevel | None:
    """With `may_widen`, the claim may name the kind: a beagle is a dog."""
    if evidence.value or claim.value:
        return _same_value(evidence, claim)
    if evidence.word == claim.word:
        return MatchLevel.EXACT
    if evidence.tag or claim.tag:
        return MatchLevel.NORMALISED if evidence.key == claim.key else None
    if may_widen and claim.key in KINDS.get(evidence.key, ()):
        return MatchLevel.SYNONYM
    if evidence.is_name or claim.is_name:
        # A name is never inflected or misspelt into another.
        is_alias = evidence.key == claim.key and (evidence.key != evidence.stem or claim.key != claim.stem)
        return MatchLevel.SYNONYM if is_alias else None
    if evidence.stem == claim.stem:
        return MatchLevel.NORMALISED
    if root_of(evidence.key) == root_of(claim.key):
        return MatchLevel.SYNONYM
    return MatchLevel.FUZZY if _is_misspelling(evidence.stem, claim.stem) else None


def _same_value(evidence: Token, claim: Token) -> MatchLevel | None:
    theirs, mine = evidence.value, claim.value
    if not (theirs and mine and mine.follows_from(theirs)) or is_other_version(evidence, claim):
        return None
    # "Up to 10 days" is true if "up to 5 days" is, and still misstates the limit.
    if theirs.bound[0] in "<>" and not theirs.follows_from(mine):
        return None
    return MatchLevel.EXACT if evidence.word == claim.word else MatchLevel.NORMALISED


def is_other_version(first: Token, second: Token) -> bool:
    """As versions, 3.10 and 3.1 differ."""
    return first.key != second.key and all("." in t.key and t.key[0].isdigit() for t in (first, second))


@lru_cache(maxsize=1 << 14)
def filing_key(word: str) -> str:
    """Equal for any two words that match, misspelt ones too."""
    root = root_of(_plain_spelling(word) if word.endswith(("ise", "isation", "our")) else word)
    return "".join(sorted(_plain_spelling(root))) if len(root) > 3 and root.isalpha() else root


def _plain_spelling(word: str) -> str:
    for british, american in _BRITISH.items():
        word = re.sub(british, american, word)
    return _DOUBLED.sub(r"\1", word)


def _is_misspelling(first: str, second: str) -> bool:
    """Only a doubled letter, two letters swapped, or a British ending. One letter can change a drug."""
    is_long = min(len(first), len(second)) >= _SHORTEST_TYPO and (first + second).isalpha()
    if not is_long or first[0] != second[0] or (first in VERBS and second in VERBS):
        return False
    left, right = _plain_spelling(first), _plain_spelling(second)
    # In a shorter word a swap may make another: "martial", "marital".
    places = (at for at in range(len(left) - 1) if len(left) >= _SHORTEST_SWAP or left[at : at + 2] in "iei")
    return right in (left, *(left[:at] + left[at + 1] + left[at] + left[at + 2 :] for at in places))
