"""Evidence cut into pieces, which are the sentences of passages and the fields of results, and indexed."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from veritool.answers.documents.numerals import spellings_in, values_in
from veritool.answers.documents.sources import Leaf, leaves_of
from veritool.answers.documents.trees import dotted
from veritool.answers.report import Evidence
from veritool.answers.sentences import split_sentences
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import is_participle
from veritool.answers.words import Word, content_of, is_foreign, tidy, words_of
from veritool.regexes import regex

_LONGEST_PIECE = 60
_LONGEST_VALUE = 12
_MOST_HOLDERS = 2000
# As "%d:%d" writes a time.
_UNPADDED_MINUTE = regex(r"(?<=\d:)(?=\d(?!\d))")


class Piece:
    """A sentence, or a field with a short value. `text` is the sentence, or the value without its key."""

    def __init__(self, number: int, leaf: Leaf, written: str, *, is_field: bool) -> None:
        self.number, self.leaf, self.written, self.is_field = number, leaf, written, is_field
        self.text = _UNPADDED_MINUTE.sub("0", tidy(written)) if is_field else tidy(written)
        self.words: list[Word] = words_of(self.text)
        self.stems = content_of(self.words + words_of(" ".join(leaf.keys)))

    @property
    def item(self) -> str | int:
        return self.leaf.path[0]

    @cached_property
    def is_foreign(self) -> bool:
        return is_foreign(self.words)

    @cached_property
    def values(self) -> list[TypedValue]:
        return values_in(self.text, is_foreign=self.is_foreign)

    @property
    def is_prose(self) -> bool:
        """A field may hold a short sentence, and still belong to its record."""
        has_grammar = (not word.is_content or is_participle(word.text) for word in self.words[1:])
        return not self.is_field or (len(self.words) > 2 and (self.is_foreign or any(has_grammar)))

    @property
    def evidence(self) -> Evidence:
        leaf = self.leaf
        is_quoted = self.is_field and isinstance(leaf.value, str)
        shown = json.dumps(self.written, ensure_ascii=False) if is_quoted else self.written
        return Evidence(
            leaf.source.id, f"{dotted(leaf.path)}: {shown}" if leaf.keys else shown, leaf.source.trust
        )

    def __str__(self) -> str:
        """As a reason gives it."""
        if self.is_field and self.leaf.keys:
            return f"{dotted(self.leaf.path)} is {self.written}"
        return f"the evidence says: {self.written}"


class Index:
    def __init__(self, evidence: object) -> None:
        self.leaves = list(leaves_of(evidence))

    @cached_property
    def pieces(self) -> list[Piece]:
        parts = ((leaf, *part) for leaf in self.leaves for part in _cut(leaf))
        return [Piece(n, leaf, text, is_field=is_field) for n, (leaf, text, is_field) in enumerate(parts)]

    @cached_property
    def holders(self) -> dict[str, list[Piece]]:
        holders = defaultdict(list)
        for piece in self.pieces:
            for stem in piece.stems:
                holders[stem].append(piece)
        return dict(holders)

    @cached_property
    def spellings(self) -> frozenset[str]:
        keys = {key for leaf in self.leaves for key in leaf.path if isinstance(key, str)}
        return frozenset(spellings_in("\n".join(keys | {str(leaf.value) for leaf in self.leaves})))

    def sharing(self, stems: Iterable[str]) -> list[Piece]:
        """The pieces that have any of the stems, those with most of them first, and then the shortest."""
        shared = Counter(piece for stem in stems for piece in self.holders.get(stem, [])[-_MOST_HOLDERS:])
        return sorted(shared, key=lambda piece: (-shared[piece], len(piece.stems), piece.number))

    def in_prose(self, stems: frozenset[str]) -> bool:
        """Whether one sentence has them all."""
        fewest = min((self.holders.get(stem, []) for stem in stems), key=len, default=[])
        return any(piece.is_prose and stems <= content_of(piece.words) for piece in fewest)


def _cut(leaf: Leaf) -> Iterator[tuple[str, bool]]:
    value = leaf.value
    if not isinstance(value, str):
        if leaf.keys or value is not None:
            yield json.dumps(value) if isinstance(value, bool | None) else _numeral(value), True
    elif leaf.keys and value.count(" ") < _LONGEST_VALUE and "\n" not in value and ". " not in value:
        yield value, True
    else:
        is_field = bool(leaf.keys) and value.count(" ") < _LONGEST_VALUE
        yield from ((part, is_field) for part in _sentences(value))


def _numeral(number: object) -> str:
    text = str(number)
    return f"{float(text):.20f}".rstrip("0") if re.fullmatch(r"-?[\d.]+[eE][-+]?\d\d?", text) else text


def _sentences(passage: str) -> Iterator[str]:
    """One that runs on is cut into stretches that overlap."""
    for sentence in split_sentences(passage):
        words = sentence.text.split()
        if len(words) <= _LONGEST_PIECE:
            yield sentence.text
            continue
        overlap = _LONGEST_PIECE // 4
        for start in range(0, len(words) - overlap, _LONGEST_PIECE - overlap):
            stretch = " ".join(words[start : start + _LONGEST_PIECE])
            yield f"…{stretch}" if start else stretch
