"""The wordings that are true or false of a status or a flag.

A status makes its own words and their synonyms true, and the states that it rules out false. A flag is a
state whose word is its key. Wordings are compared by their letters, so that "takeout" finds `take_out`.
"""

from __future__ import annotations

from functools import lru_cache

from veritool.answers import lexicon
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import NOT_DONE, key_name, label_of, truth_of
from veritool.answers.documents.records import spelling_of
from veritool.answers.words import LISTS, listed, words_of

DONE, VACANT = listed("done"), listed("vacant_keys")

_LEAVES_OPEN = {"delivered": "shipped", "returned": "shipped", "pending": "running", "running": "pending"}
_GROUPS = [[side.split() for side in group.split("|")] for group in LISTS["states"]]


def of_status(field: Piece) -> dict[str, bool]:
    if isinstance(field.leaf.value, bool):
        return _of_status("succeeded" if field.leaf.value else "failed")
    return _of_status(" ".join(word.folded for word in field.words))


@lru_cache(maxsize=1024)
def _of_status(status: str) -> dict[str, bool]:
    words = status.split()
    table = {} if NOT_DONE.isdisjoint(words) else dict.fromkeys(DONE.difference(words), False)
    for group in (group for group in _GROUPS if any(status in side for side in group)):
        table |= {word: status in side for side in group for word in side if not table.get(word)}
    table.pop(_LEAVES_OPEN.get(status, ""), None)
    return _in_other_words(table | {status: True})


def of_flag(field: Piece, prefixes: set[str]) -> dict[str, bool]:
    """A 0 says that there is none, and so does a null. `prefixes` open many keys, and may be left out."""
    key, value = key_name(field), field.leaf.value
    if key in ("failed", "failures") and type(value) is int and value > 0:
        return _in_other_words({"passed": False, "failed": True})
    is_true = False if field.text == "0" or value is None else truth_of(field)
    if is_true is None:
        return {}
    words = [word.folded for word in words_of(key) if word.stem in label_of(field) or word.folded == "for"]
    names = {" ".join(words), " ".join(words[key.partition(" ")[0] in prefixes :])} - {""}
    opposites = {prefix + name: not is_true for name in names for prefix in ("un", "non")}
    return _in_other_words(dict.fromkeys(names, is_true) | opposites)


def _in_other_words(table: dict[str, bool]) -> dict[str, bool]:
    others = {
        phrase: table[word] != state.startswith("not ")
        for state, phrases in LISTS["paraphrases"].items()
        if (word := state.removeprefix("not ")) in table
        for phrase in lexicon.entries(phrases)
    }
    return {_letters(wording): is_true for wording, is_true in (others | table).items()}


@lru_cache(maxsize=4096)
def _letters(wording: str) -> str:
    return "".join(spelling_of(words_of(wording)))
