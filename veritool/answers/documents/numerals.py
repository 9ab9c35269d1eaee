"""The values and identifiers that a text holds, in whatever language it is written."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from veritool.answers.sentences import word_set
from veritool.answers.value_reader import read_values
from veritool.answers.values import TypedValue
from veritool.answers.words import UNSPACED
from veritool.regexes import regex

EXTENSIONS = word_set(
    """py pyi ipynb js jsx mjs cjs ts tsx vue svelte java kt scala go rs rb php c h cc cpp hpp cs swift
    lua pl sh bash zsh ps1 bat sql lean ex exs hs dart html htm css scss json jsonl yaml yml toml ini
    cfg conf xml env lock proto tf gradle md rst txt tex pdf doc docx xls xlsx ppt pptx csv tsv parquet
    log db sqlite png jpg jpeg gif svg webp mp3 mp4 wav zip tar gz tgz whl jar exe dll pem crt bak pkl"""
)
# These only look like files.
PRODUCTS = word_set("node.js next.js nuxt.js vue.js react.js express.js three.js d3.js chart.js angular.js")

_UNSPACED = regex(f"[{UNSPACED}\uac00-\ud7af]")
_OTHER_DIGIT = regex(r"(?![0-9])\d")
_DECIMAL_COMMA = regex(
    r"(?<![\d.,])(?:\d{1,3}(?:[. \u00a0\u202f]\d{3}){1,5},\d{1,2}|\d{1,9},\d\d)(?![.,]?\d)"
)
_FOREIGN_NUMERAL = regex(
    r"(?<![\d.,])(?:[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3}){1,5}(?:,\d{1,2})?|\d{1,9},\d{1,2})(?![.,]?\d)"
)
_AS_IN_ENGLISH = str.maketrans(",. \u00a0\u202f", ".,,,,")
_CLOCK_RANGE = regex(r"(?<=\d)[-–](?=\d{1,2}:\d)")
_TOKEN = regex(r"#?[a-z\d](?>(?:[a-z\d]|[_.@+-]{1,2}(?=[a-z\d]))*)", re.IGNORECASE | re.ASCII)
_PART = regex(r"[a-z]+|\d+")
_MEASURE = regex(
    r"[\d.+-]+(?:[a-z]{1,9}|[KMBTX]|[KMGT]B)?(?:-[A-Za-z\d.-]+)?|[A-Za-z-]+-[\d.]+-[a-z-]+|[\d-]{10}T\d+|\d+x\d+"
)
_NAMED = regex(r"(?i:\b(?:id|code|reference|reservation|booking|confirmation|number))\W{1,4}$")
_ENDING = regex(
    r"(?:\b(?:end(?:ing|s)|digits|last ?(?:4|four))(?: in| with| are)?\W{0,4}|[*•x.…]{2} ?)$", re.I
)
_MOST_PARTS = 12


class Identifier(NamedTuple):
    """An id, a code, an e-mail address or a file's name. `is_ending` is for "the card ending in 0333"."""

    text: str
    start: int
    end: int
    is_file: bool = False
    is_ending: bool = False

    @property
    def key(self) -> str:
        return self.text.lstrip("#").lower()


def values_in(text: str, *, is_foreign: bool = False) -> list[TypedValue]:
    """As `read_values`, with decimal commas too. Of a foreign text, only what is in digits is read."""
    plain = text
    if not text.isascii():
        plain = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), _UNSPACED.sub("\t", text))
    numeral = _FOREIGN_NUMERAL if is_foreign else _DECIMAL_COMMA
    plain = numeral.sub(lambda found: found[0].translate(_AS_IN_ENGLISH), _CLOCK_RANGE.sub(" ", plain))
    values = read_values(plain)
    if plain != text:
        values = [replace(value, text=text[value.start : value.end]) for value in values]
    return [value for value in values if not is_foreign or has_digits(value.text)]


def has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def identifiers_in(text: str, values: list[TypedValue]) -> Iterator[Identifier]:
    measures = [value for value in values if value.kind not in ("number", "code")]
    for found in _TOKEN.finditer(text):
        token, (start, end) = found[0], found.span()
        before = text[max(0, start - 24) : start]
        if token.isdigit() and _ENDING.search(before):
            yield Identifier(token, start, end, is_ending=True)
        elif any(value.start <= start and end <= value.end for value in measures):
            continue
        elif before.endswith("**") or text.startswith(("**", '":'), end):
            continue  # masked, or a key of JSON
        elif "." in token and token.rpartition(".")[2] in EXTENSIONS and "@" not in token:
            if token.lower() not in PRODUCTS and text[end : end + 1] != "(":
                yield Identifier(token, start, end, is_file=True)
        elif token.isalpha():
            if token.isupper() and len(token) > 4 and _NAMED.search(before):
                yield Identifier(token, start, end)
        elif token.isdigit():
            if len(token) > 6 or (len(token) > 3 and _NAMED.search(before)):
                yield Identifier(token, start, end)
        elif "@" in token or (has_digits(token) and not _MEASURE.fullmatch(token)):
            yield Identifier(token, start, end)


def spellings_in(text: str) -> Iterator[str]:
    """Each token that could be an identifier, and the runs of its parts: `ORD-12` is also called 12."""
    for token in set(_TOKEN.findall(text.lower())):
        token = token.lstrip("#")
        yield token
        if not token.isalpha() and len(parts := list(_PART.finditer(token))) <= _MOST_PARTS:
            yield from (token[a.start() : b.end()] for at, a in enumerate(parts) for b in parts[at:])
