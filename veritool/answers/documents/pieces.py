"""Evidence cut into pieces: the sentences of passages and the fields of JSON results."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from veritool.answers.documents.sources import Leaf, leaves_of
from veritool.answers.documents.trees import dotted
from veritool.answers.documents.words import Word, tidy, words_of
from veritool.answers.reading.words import VERBS, is_participle
from veritool.answers.report import Evidence
from veritool.answers.sentences import split_sentences, word_set

_LONGEST_PIECE = 60
_LONGEST_VALUE = 12
_HELPERS = word_set("is are was were has have had will must can not")


class Piece(NamedTuple):
    """`text` is prose for comparing; `evidence` is what a report shows. A passage's sentence has no `field`.

    `prose` is the sentence, if the piece is one or is a field that holds one.
    """

    evidence: Evidence
    text: str
    words: list[Word]
    field: Leaf | None = None
    prose: str = ""
    timestamp: float | None = None


def pieces_of(evidence: object) -> list[Piece]:
    return [piece for leaf in leaves_of(evidence) for piece in _cut(leaf)]


def _cut(field: Leaf) -> Iterator[Piece]:
    source, value = field.source, field.value
    place = f"{dotted(field.path)}: " if field.keys else ""
    if isinstance(value, str) and (not field.keys or value.count(" ") >= _LONGEST_VALUE):
        for part in _parts(value):
            text = tidy(part)
            yield Piece(
                Evidence(source.id, place + part, source.trust),
                text,
                words_of(text),
                None,
                text,
                field.timestamp,
            )
    elif isinstance(value, str) and _is_prose(value):
        # It stays a field, so that it still belongs to its record.
        for part in _parts(value):
            yield _field(field._replace(value=part.removesuffix(".")), place)._replace(prose=tidy(part))
    elif field.keys or value is not None:
        yield _field(field, place)


def _field(field: Leaf, place: str) -> Piece:
    source, value = field.source, field.value
    said = "unknown" if value is None else "yes" if value is True else "no" if value is False else value
    text = f"{' '.join(field.keys[-2:])}: {said}.".lstrip(": ")
    shown = json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool | None) else str(value)
    return Piece(Evidence(source.id, place + shown, source.trust), text, words_of(text), field)


def _is_prose(value: str) -> bool:
    """Whether a short value has a verb, as a name, an address or a list of tags has not."""
    words = value.split()
    return len(words) > 2 and any(
        word in _HELPERS or word in VERBS or is_participle(word)
        for word in (w.rstrip(".,;!") for w in words[1:])
    )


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
