"""What a field is, as far as its key and its value tell."""

from __future__ import annotations

import functools

from veritool.answers import lexicon
from veritool.answers.documents.figures import unit_named
from veritool.answers.documents.index import Piece
from veritool.answers.word_forms import is_participle
from veritool.answers.words import LISTS, content_of, listed, stems_of, words_of

ID_KEYS = ("id", "ids", "number", "no", "code", "sku")
_VERSION_KEYS = ("version", "release", "revision", "commit", "sha", "tag", "image")
PRICES = stems_of("price cost")
MONEY = PRICES | stems_of("amount total subtotal fee fare tax tip balance charge")
# Words of a label that many records share, and that a sentence need not say.
GENERAL = stems_of(LISTS["general_keys"])
COUNTS = stems_of("quantity qty count")
_UNDONE = listed("undone")
NOT_DONE = listed("not_done") | _UNDONE

_TRIALS, _EFFECTS = listed("trials") | _UNDONE, listed("effects")
_FILLERS, _QUALIFIERS = listed("key_fillers"), listed("qualifiers")
_STATUS_KEYS = listed("status_keys")
_NO_DOERS = listed("no_doers")
_SIDES = {word: side for side, words in LISTS["sides"].items() for word in words.split()}
STATES = {word for group in LISTS["states"] for word in group.split()} | NOT_DONE
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False, "none": False}
_USED = stems_of("used spent taken paid")


def key_name(field: Piece) -> str:
    return "".join(field.leaf.keys[-1:])


def label_of(field: Piece) -> frozenset[str]:
    """The stems of its key that say what it is: not the unit of `timeout_ms`, nor the id of `order_id`."""
    return _label(key_name(field))


@functools.lru_cache(maxsize=4096)
def _label(key: str) -> frozenset[str]:
    words = [word for word in words_of(key) if word.folded not in _FILLERS]
    return content_of(words[:-1] if len(words) > 1 and unit_named(key) else words)


@functools.lru_cache(maxsize=4096)
def usual_words(label: frozenset[str]) -> list[list[str]]:
    """The phrases that stand for a common key: "weighs" for `weight`."""
    labels = {label, *(frozenset([stem]) for stem in label - GENERAL)}
    found = (words for keys, words in LISTS["usual"].items() if labels & set(map(_label, keys.split(", "))))
    return [[word.folded for word in words_of(phrase)] for phrase in lexicon.entries(",".join(found))]


def qualifiers_of(field: Piece) -> frozenset[str]:
    """The stems, of its key or the one above, by which it is not the plain, present value."""
    words = " ".join(field.leaf.keys[-2:]).removesuffix(" min").split()
    return stems_of(" ".join(_QUALIFIERS.intersection(words)))


def truth_of(field: Piece) -> bool | None:
    return _TRUTHS.get(field.text.lower())


def side_of(field: Piece) -> str | None:
    """Whether it names where something comes "from", or goes "to"."""
    words = " ".join(field.leaf.keys[-2:]).split()
    return next((_SIDES[word] for word in reversed(words) if word in _SIDES), None)


def is_id(field: Piece) -> bool:
    key, is_text = key_name(field).rpartition(" ")[2], isinstance(field.leaf.value, str)
    is_long_number = is_text and len(field.text) > 7 and field.text.isdigit()
    return is_long_number or (key in ID_KEYS and (key != "code" or is_text))


def is_version(field: Piece) -> bool:
    """It says which release of a thing is there now, and not which thing."""
    return key_name(field).rpartition(" ")[2] in _VERSION_KEYS


def is_doer(field: Piece) -> bool:
    """As `manager`, `assignee` and `merged_by` are."""
    return key_name(field).endswith(("er", "or", "ee", " by")) and key_name(field) not in _NO_DOERS


def is_part(part: Piece, whole: Piece) -> bool:
    """As `seats_used` is of `seats` or `seats_total`."""
    ours, theirs = label_of(part), label_of(whole)
    return bool(ours & _USED) and not theirs & _USED and ours - _USED <= stems_of(key_name(whole))


def is_state_word(word: str) -> bool:
    return word in STATES or is_participle(word)


def is_status(field: Piece) -> bool:
    """`state: Texas` is none, and `lint: passed` is one."""
    key, said = key_name(field).rpartition(" ")[2], {word.folded for word in field.words}
    if isinstance(field.leaf.value, bool):
        return key_name(field) in ("success", "succeeded", "successful", "ok", "passed")
    if not isinstance(field.leaf.value, str) or not 0 < len(said) <= 3:
        return False
    if key == "state":
        return any(map(is_state_word, said))
    return key in _STATUS_KEYS or (len(said) == 1 and said <= STATES)


def is_failure(field: Piece) -> bool:
    """Whether it says that what its record tells of took no effect, as `dry_run: true` does."""
    key, value = key_name(field).removeprefix("is ").partition(" ")[0], field.leaf.value
    if is_status(field):
        return value is False or any(word.folded in _UNDONE for word in field.words)
    if truth_of(field) is False:
        return key in _EFFECTS
    return key in _TRIALS and (value is True or (key == "error" and is_name(field) and bool(field.words)))


def is_pending(field: Piece) -> bool:
    return is_status(field) and any(word.folded in NOT_DONE for word in field.words)


def is_name(field: Piece) -> bool:
    return isinstance(field.leaf.value, str) and not is_status(field)
