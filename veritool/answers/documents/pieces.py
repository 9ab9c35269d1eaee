"""Evidence cut into pieces: the sentences of passages and the fields of JSON results."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from veritool.answers.documents.sources import Leaf, dotted, leaves_of
from veritool.answers.documents.words import Word, tidy, words_of
from veritool.answers.report import Evidence
from veritool.answers.sentences import split_sentences

_LONGEST_PIECE = 60
_LONGEST_VALUE = 12


class Piece(NamedTuple):
    """`text` is prose for comparing; `evidence` is what a report shows. A sentence has no `field`."""

    evidence: Evidence
    text: str
    words: list[Word]
    field: Leaf | None = None


def pieces_of(evidence: object) -> list[Piece]:
    return [piece for leaf in leaves_of(evidence) for piece in _cut(leaf)]


def _cut(field: Leaf) -> Iterator[Piece]:
    source, path, value = field
    place = f"{dotted(path)}: " if field.keys else ""
    if isinstance(value, str) and (not field.keys or value.count(" ") >= _LONGEST_VALUE):
        for part in _parts(value):
            text = tidy(part)
            yield Piece(Evidence(source.id, place + part, source.trust), text, words_of(text))
    elif field.keys or value is not None:
        said = "unknown" if value is None else "yes" if value is True else "no" if value is False else value
        text = f"{' '.join(field.keys[-2:])}: {said}.".lstrip(": ")
        shown = json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool | None) else str(value)
        yield Piece(Evidence(source.id, place + shown, source.trust), text, words_of(text), field)


def _parts(passage: str) -> Iterator[str]:
    """Sentences; one that runs on is cut into stretches that overlap."""
    for sentence in split_sentences(passage):
        words = sentence.text.split()
        if len(words) <= _LONGEST_PIECE:
            yield sentence.text
            continue
        overlap = _LONGEST_PIECE // 4
        for start in range(0, len(words) - overlap, _LONGEST_PIECE - overlap):
            yield " ".join(words[start : start + _LONGEST_PIECE])
