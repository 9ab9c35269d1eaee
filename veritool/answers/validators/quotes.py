"""Quotations that the evidence does not hold."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterator

from veritool.answers.documents.sources import leaves_of
from veritool.answers.validators.bank import ValidationFailure
from veritool.answers.validators.markdown import outside_blocks, prose


def _between(opening: str, closing: str) -> str:
    """A quotation may run over lines, but not over paragraphs."""
    return rf"[{opening}]((?>(?:[^{opening}{closing}\n]|\n(?!\s*?\n))+))[{closing}]"


_QUOTATION = re.compile(
    "|".join(
        [
            r"(?<![\w\"])" + _between('"“', '"”'),
            *(_between(*marks) for marks in (("“", "”"), ("„", "“”"), ("«", "»"), ("「", "」"))),
            # A mark between two letters is an apostrophe.
            r"(?<![\w'’])['‘](?![\s\d])((?>(?:[^'‘’\n]|(?<=\w)['’](?=\w))+))(?<!\s)['’](?!\w)",
        ]
    )
)
_BLOCK_QUOTE = re.compile(r"(?>(?:^ {0,3}>(?! ?(?:[—–]|--|\[!))[^\n]*+\n?)+)", re.MULTILINE)
_GAP = re.compile(r"\.{3}|…|\. \. \.|\[[^\[\]]{0,80}\]")
_TOKEN = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|(?:(?<![\w-])-)?\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u9fff]+|[%$€£]"
)


class QuoteValidator:
    """What stands in quotation marks or a block quote must be in one passage, word for word.

    Case, spacing and punctuation may differ. An ellipsis or a [bracket] stands for words left out.
    """

    def __init__(self, evidence: object, *, min_words: int = 2) -> None:
        self._passages = [_spelt(str(leaf.value)) for leaf in leaves_of(evidence) if leaf.value is not None]
        self._min_words = min_words

    def validate(self, text: str) -> list[ValidationFailure]:
        is_quoted = functools.cache(self._is_quoted)
        return [
            ValidationFailure(
                f"the quotation {text[start:end].strip()!r} is not in the evidence", (start, end)
            )
            for start, end in _quotations(text)
            if len(_TOKEN.findall(text, start, end)) >= self._min_words and not is_quoted(text[start:end])
        ]

    def _is_quoted(self, quotation: str) -> bool:
        parts = [part for part in map(_spelt, _GAP.split(quotation)) if part.strip()]
        whole = _spelt(quotation)
        return any(whole in passage or _holds_in_order(passage, parts) for passage in self._passages)


def _quotations(text: str) -> Iterator[tuple[int, int]]:
    for found in _QUOTATION.finditer(prose(text)):
        yield found.span(found.lastindex or 0)
    for found in _BLOCK_QUOTE.finditer(outside_blocks(text)):
        if not _QUOTATION.match(found[0].lstrip("> *_")):
            yield found.span()


def _spelt(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(unicodedata.normalize('NFKC', text).casefold()))} "


def _holds_in_order(passage: str, parts: list[str]) -> bool:
    position = 0
    for part in parts:
        position = passage.find(part, position)
        if position < 0:
            return False
        position += len(part) - 1
    return True
