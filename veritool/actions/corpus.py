"""The texts that a value may come from, and what it means for a value to appear in one."""

from __future__ import annotations

import contextlib
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from veritool.actions.calls import Call
from veritool.actions.capture import Omitted, capture
from veritool.actions.functions import as_text, scalar_text
from veritool.files.jsonl import exact_float

# Scripts that are written without spaces: each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+|\w")
_CORE = re.compile(r"\w(?:.*\w)?", re.DOTALL)
_JOINED = re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=[0-9]\.)[0-9]|(?<=[0-9])\.0*[1-9]")
_ADDRESS = re.compile(rf"{_LETTER}++(?>(?:[-+.@]{_LETTER}++)*)")
_JOINERS = {ord(sign): f"_{ord(sign):x}_" for sign in "-+."}
# Where an accent or a vowel sign may be. The marks that decorate symbols and emoji are no part of a word.
_MAYBE_MARK = re.compile(rf"[^\w\s\x00-\u02ff\u20d0-\u20ff\ufe00-\ufe0f{_UNSPACED}]")
# A number such as 12.50 is a source both as it was written and as the number that it is.
_DECODER = json.JSONDecoder(parse_float=lambda written: [written, exact_float(written)])
_FORMATTED_NUMBER = re.compile(r"(?<![\w.,])(?:[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+\.[0-9]*0)(?!\w)")

# One number, and no list such as 101,102 or row such as 7,250,bob: it has a currency or decimals, or else a
# short first group.
_THOUSANDS = (
    r"(?<=[$£€¥₹])[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])"
    r"|(?<![\w.,])(?:[0-9]{1,3}(?:,[0-9]{3})+\.[0-9]+|[1-9][0-9]?(?:,[0-9]{3})+|[0-9]{1,3}(?:,0[0-9]{2})+)(?!,?\w)"
)
_NEAR = 64


class Source(NamedTuple):
    """A message or result, and the arguments of its call where those must not be echoed. Both are folded."""

    call: Call
    text: str
    arguments: str

    @property
    def words(self) -> set[str]:
        return words_of(self.text)

    def mentions(self, wanted: str) -> bool:
        return appears(wanted, self.text)

    def echoes(self, wanted: str) -> bool:
        return appears(wanted, self.arguments)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _MAYBE_MARK.sub(_as_letters, unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i")))


def _as_letters(found: re.Match[str]) -> str:
    """A combining mark belongs to its word, though to `re` it would end it."""
    return f"_{ord(found[0]):x}_" if unicodedata.category(found[0]).startswith("M") else found[0]


def _with_whole_addresses(text: str) -> str:
    """So that bob@corp.com is inside a longer word in jim.bob@corp.com, and in bob@corp.com.example.org."""
    return _ADDRESS.sub(_joined, text) if "@" in text else text


def _joined(found: re.Match[str]) -> str:
    name, at, domain = found[0].partition("@")
    if not at:
        return name
    host, dot, rest = domain.partition(".")
    return f"{name.translate(_JOINERS)}@{host.translate(_JOINERS)}{dot}{rest.translate(_JOINERS)}"


def words_of(folded: str) -> set[str]:
    return set(_WORD.findall(folded))


def split_words(folded: str) -> list[str]:
    """Words at the odd indices, and what lies around them at the even ones."""
    return re.split(f"({_WORD.pattern})", folded)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and not re.match(_LETTER, word)


def needle(value: Any) -> str:
    """What must appear for a scalar: folded, with its outer punctuation aside. Empty if nothing can."""
    core = None if isinstance(value, Omitted) else _CORE.search(fold(scalar_text(value)))
    return _with_whole_addresses(core[0]) if core else ""


def appears(wanted: str, text: str) -> bool:
    """Not inside a longer word, nor as part of a longer number."""
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        if not _is_inside(text, start) and not _is_inside(text, start + len(wanted)):
            return True
        start = text.find(wanted, start + 1)
    return False


def _is_inside(text: str, place: int) -> bool:
    if _JOINED.match(text, place):
        return True
    if "," not in text[max(place - 1, 0) : place + 1]:
        return False
    numbers = re.compile(_THOUSANDS).finditer(text, max(place - _NEAR, 0), place + _NEAR)
    return any(number.start() < place < number.end() for number in numbers)


def searchable(value: Any, *, names: bool) -> str:
    """Data as one folded text, without JSON's escapes. `names` includes the outermost mapping's keys."""
    data = capture(value)
    if isinstance(data, dict) and not names:
        data = list(data.values())
    text = fold(as_text(value) or "" if isinstance(data, Omitted) else "\n".join(_texts(data)))
    plain_numbers = (_plain(number) for number in _FORMATTED_NUMBER.findall(text))
    # A name or a domain is still found by itself.
    parts = (word.replace("@", "\n") for word in _ADDRESS.findall(text) if "@" in word) if "@" in text else ()
    return "\n".join((_with_whole_addresses(text), *plain_numbers, *parts))


def _plain(number: str) -> str:
    """1,200.50 is also a source for 1200.5."""
    digits = number.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str) and data.lstrip().startswith(("{", "[", '"')):
        with contextlib.suppress(ValueError, RecursionError):
            data = capture(_DECODER.decode(data))
    if isinstance(data, dict):
        yield from map(scalar_text, data)
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _texts(item)
    elif data is not None and not isinstance(data, Omitted):
        yield scalar_text(data)
