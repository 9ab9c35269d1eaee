"""The texts that a value may come from, and what it means for a value to appear in one."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol

from veritool.actions.calls import Call
from veritool.actions.capture import Omitted, capture
from veritool.actions.functions import as_text, parsed, scalar_text

# Scripts that are written without spaces: each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+|\w")
_CORE = re.compile(r"\w(?:.*\w)?", re.DOTALL)
_JOINED = re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=[0-9]\.)[0-9]|(?<=[0-9])\.0*[1-9]")
_FORMATTED_NUMBER = re.compile(r"(?<![\w.,])(?:[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+\.[0-9]*0)(?!\w)")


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


class Corpus(Protocol):
    """One slot's sources, as a store offers them."""

    def add(self, source: Source, /) -> None: ...

    def candidates(self, wanted: str, /) -> Iterable[Source]:
        """At least every source in which this needle appears, the newest first."""


def fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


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
    return core[0] if core else ""


def appears(wanted: str, text: str) -> bool:
    """Not inside a longer word, nor as part of a longer decimal number."""
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        if not _JOINED.match(text, start) and not _JOINED.match(text, start + len(wanted)):
            return True
        start = text.find(wanted, start + 1)
    return False


def searchable(value: Any, *, names: bool) -> str:
    """Data as one folded text, without JSON's escapes. `names` includes the keys of mappings."""
    data = capture(parsed(value))
    text = as_text(value) or "" if isinstance(data, Omitted) else "\n".join(_texts(data, names))
    plain_numbers = (_plain(number) for number in _FORMATTED_NUMBER.findall(text))
    return fold("\n".join((text, *plain_numbers)))


def _plain(number: str) -> str:
    """1,200.50 is also a source for 1200.5."""
    digits = number.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _texts(data: Any, names: bool) -> Iterator[str]:
    if isinstance(data, dict):
        yield from map(scalar_text, data if names else ())
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _texts(item, names)
    elif data is not None and not isinstance(data, Omitted):
        yield scalar_text(data)
