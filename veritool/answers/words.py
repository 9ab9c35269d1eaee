"""Words as they are compared: folded, stemmed, and sorted into those that carry content and the rest."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from veritool.answers import lexicon
from veritool.answers.word_forms import word_root
from veritool.regexes import regex

LISTS = lexicon.load("documents")


def listed(name: str) -> frozenset[str]:
    return frozenset(LISTS[name].split())


NEGATIONS = listed("negations")
ANY_NEGATIONS = NEGATIONS | listed("foreign_negations")
_FUNCTION_WORDS = listed("function_words") | NEGATIONS
_FOREIGN_WORDS = listed("foreign_words") | listed("foreign_negations")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
# With IGNORECASE, the long ranges would take three times as long to compile.
_NOT = r"[nN]['’][tT]\b"
_WORD = regex(rf"[{UNSPACED}]|\d++(?>(?:,\d{{3}}(?!\d))*)(?:\.\d++)?|{_NOT}|(?>(?:(?!{_NOT}){_LETTER})+)")
_EMPHASIS = regex(r"(?<!\*)\*\*(?!\*)")


class Word(NamedTuple):
    text: str
    folded: str
    stem: str
    start: int
    end: int
    is_content: bool


def tidy(text: str) -> str:
    """Without Markdown emphasis and runs of space, and with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", " ".join(_EMPHASIS.sub("", text).split()))


def words_of(text: str) -> list[Word]:
    return [
        Word(found[0], folded, stem, found.start(), found.end(), folded not in _FUNCTION_WORDS)
        for found in _WORD.finditer(text)
        for folded, stem in [_read(found[0])]
    ]


@functools.lru_cache(maxsize=4096)
def stems_of(text: str) -> frozenset[str]:
    return frozenset(word.stem for word in words_of(text))


def content_of(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(word.stem for word in words if word.is_content)


def is_foreign(words: list[Word]) -> bool:
    """Whether there is more sign of another language than of English. A bare name shows neither."""
    foreign = sum(w.folded in _FOREIGN_WORDS or not (w.text.isascii() or w.text.istitle()) for w in words)
    return foreign > sum(not w.is_content and len(w.text) > 1 and w.folded != "no" for w in words)


@functools.lru_cache(maxsize=2**16)
def _read(word: str) -> tuple[str, str]:
    word = unicodedata.normalize("NFKC", word).casefold().replace("’", "'")
    if word in ("n't", "cannot"):
        return "not", "not"
    if word[0].isdigit():
        whole, _, fraction = word.replace(",", "").partition(".")
        return word, f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")
    return word, word if word in _FUNCTION_WORDS else word_root(word)


def is_denied_in(ours: list[Word], theirs: list[Word]) -> bool:
    """In another language: most of our words are among theirs, and only one side has a "not" at one."""
    if not is_foreign(theirs):
        return False
    (mine, my_denied), (others, their_denied) = _less_negations(ours), _less_negations(theirs)
    blocks = SequenceMatcher(None, mine, others, autojunk=False).get_matching_blocks()
    pairs = [(a + at, b + at) for a, b, size in blocks for at in range(size)]
    denials = sum(a in my_denied for a, _ in pairs), sum(b in their_denied for _, b in pairs)
    return len(pairs) >= max(2, 0.7 * len(mine)) and sum(denials) == 1 and denials[0] == len(my_denied)


def _less_negations(words: list[Word]) -> tuple[list[str], set[int]]:
    """The other stems, and the places among them that a "not" stood in front of."""
    stems: list[str] = []
    denied = set()
    for word in words:
        if word.folded in ANY_NEGATIONS:
            denied.add(len(stems))
        else:
            stems.append(word.stem)
    return stems, denied
