"""What the entailment model reads beside a claim: the sentences and records that bear on it, as prose.

An item of evidence is read only if one of its sentences or records has two words of some claim of the answer,
or a flag that the claim names, or is near the claim in meaning. Any other item stays out of the premise.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain, groupby, islice, zip_longest
from typing import Any

from veritool.answers.documents.flattening import told
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_id, is_name, label_of, truth_of
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.trees import Path, record_of
from veritool.answers.models import Models
from veritool.answers.words import content_of, words_of
from veritool.regexes import regex

MOST_WORDS = 110
_MOST_WIDE_WORDS = 150
_MOST_CANDIDATES = 200
_MOST_EMBEDDED = 400
_MOST_FLAGS = 4
_ON_THE_SUBJECT = 0.45
_LEAST_SIMILARITY = 0.3
_PHRASE_BREAK = regex(r"[,;:] | (?:and|but|while|with) ")
# A passage or a record of up to this many words is read whole.
_SHORT = 45
_POINTS_BACK = frozenset(["he", "she", "it", "they", "this", "that", "these", "his", "her", "their", "its"])


class Retriever:
    """Finds premises for the claims of one answer. It never chooses a piece that was replaced or left out."""

    def __init__(
        self, held: Holdings, claims: Iterable[Statement], models: Models, left_out: Iterable[Piece] = ()
    ) -> None:
        self._index, self._claims, self._models = held, claims, models
        self._stale = held.versions.replaced.union(left_out)
        self._vectors: dict[Piece, Any] = {}

    @cached_property
    def _items(self) -> dict[object, list[Piece]]:
        return {item: list(own) for item, own in groupby(self._index.pieces, key=lambda piece: piece.item)}

    @cached_property
    def _stems(self) -> dict[object, frozenset[str]]:
        return {item: frozenset().union(*(p.stems for p in own)) for item, own in self._items.items()}

    @cached_property
    def _records(self) -> dict[Path, list[Piece]]:
        records = defaultdict(list)
        for piece in self._index.pieces:
            if piece.is_field:
                records[record_of(piece.leaf.path)].append(piece)
        return records

    @cached_property
    def _spread(self) -> Counter[tuple[object, str]]:
        return Counter((piece.item, stem) for piece in self._index.pieces for stem in piece.stems)

    @cached_property
    def _bearing(self) -> set[object]:
        """The items that bear on the answer. One word in common is chance, unless a claim has hardly more."""
        items: set[object] = set()
        for wanted in {_wanted(statement.text) for statement in self._claims}:
            shared: dict[object, set[str]] = defaultdict(set)
            for piece in self._sharing(wanted):
                stems = shared[record_of(piece.leaf.path) if piece.is_field else piece]
                stems |= piece.stems & wanted
                if len(stems) > 1 or len(wanted) <= 2:
                    items.add(piece.item)
        return items

    def _sharing(self, wanted: frozenset[str]) -> list[Piece]:
        return [piece for piece in self._index.sharing(wanted) if piece not in self._stale]

    def by_words(self, claim: str) -> list[Piece]:
        return self._premise(claim, self._covering(claim), MOST_WORDS)

    def _premise(self, claim: str, chosen: list[Piece], most_words: int) -> list[Piece]:
        pieces = dict.fromkeys([*self._on_the_subject(claim, chosen), *self.flags(claim)])
        return self._in_context(list(pieces), most_words)

    def _on_the_subject(self, claim: str, chosen: list[Piece]) -> list[Piece]:
        """Less a figure from an item that has no word in common with those that have the claim's subject.

        Given "the warranty covers defects" and "a parliament lasts 5 years", the model has it last 5 years.
        """
        subject = next((word.stem for word in words_of(claim) if word.is_content), "")
        items = {piece.item for piece in self._index.holders.get(subject, ())}
        if not items or _PHRASE_BREAK.search(claim):
            return chosen
        known = frozenset().union(*(self._stems[item] for item in items))
        words = {stem for stem in _wanted(claim) if stem.isalpha()}

        def bears(piece: Piece) -> bool:
            stems = self._stems[piece.item]
            if not piece.leaf.keys:
                return not piece.values or not known.isdisjoint(stems)
            # A record with no name may be of anything.
            title = self._items[piece.item][0]
            return not (known | words).isdisjoint(stems) or is_id(title) or not is_name(title)

        return list(filter(bears, chosen))

    def flags(self, claim: str) -> list[Piece]:
        """Those that the claim names. They are always read, since prose on the thing may be of any case."""
        wanted = _wanted(claim)
        fields = (piece for piece in self._sharing(wanted) if piece.is_field and truth_of(piece) is not None)
        return list(
            islice((flag for flag in fields if label_of(flag) and label_of(flag) <= wanted), _MOST_FLAGS)
        )

    def best(self, claim: str) -> list[Piece]:
        """The one sentence, or the one record, that has most to say."""
        first = self._covering(claim)[:1]
        return self._in_context(first, _SHORT) if first and first[0].is_field else first

    def by_meaning(self, claim: str) -> list[Piece]:
        """What is nearest to the claim and to each of its phrases, taken in turn with what has its words."""
        pieces = dict.fromkeys([*self._sharing(_wanted(claim)), *self._index.pieces])
        near = [piece for piece in pieces if piece not in self._stale][:_MOST_EMBEDDED]
        if new := [piece for piece in near if piece not in self._vectors]:
            texts = [told(piece, piece.text) if piece.is_field else piece.text for piece in new]
            self._vectors.update(zip(new, self._models.embedder.embed(texts), strict=True))
        phrases = [phrase for phrase in _PHRASE_BREAK.split(claim) if " " in phrase.strip()]
        similarities = [
            {piece: float(self._vectors[piece] @ vector) for piece in near}
            for vector in self._models.embedder.embed(list(dict.fromkeys([claim, *phrases])))
        ]
        alike = {piece.item for own in similarities for piece in near if own[piece] >= _ON_THE_SUBJECT}
        rankings = [self._covering(claim, alike)]
        items = self._bearing | alike
        for own in similarities:
            found = (piece for piece in near if piece.item in items and own[piece] >= _LEAST_SIMILARITY)
            rankings.append(sorted(found, key=own.__getitem__, reverse=True))
        chosen: list[Piece] = []
        for piece in dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*rankings)))):
            if _size(chosen) < _MOST_WIDE_WORDS:
                chosen.append(piece)
        return self._premise(claim, chosen, 2 * MOST_WORDS)

    def _covering(self, claim: str, alike: Collection[object] = ()) -> list[Piece]:
        """The best piece first. Each of the next adds most of the claim's words that are still lacking."""
        wanted = _wanted(claim)
        sharing = (p for p in self._sharing(wanted) if p.item in self._bearing or p.item in alike)
        candidates = list(islice(sharing, _MOST_CANDIDATES))
        chosen: list[Piece] = []
        lacking = set(wanted)
        while candidates and _size(chosen) < MOST_WORDS:
            best = max(candidates, key=lambda piece: (self._gain(piece, lacking, wanted, chosen), piece.item))
            if not self._gain(best, lacking, wanted, chosen):
                break
            chosen.append(best)
            lacking -= best.stems
        return chosen

    def _in_context(self, chosen: list[Piece], most_words: int) -> list[Piece]:
        for piece in list(chosen):
            extra = [
                other for other in self._around(piece) if other not in chosen and other not in self._stale
            ]
            if _size(chosen + extra) <= most_words:
                chosen += extra
        return chosen

    def _gain(self, piece: Piece, lacking: set[str], wanted: frozenset[str], chosen: list[Piece]) -> float:
        """A word that is all over its item says little of where to look."""
        new = piece.stems & lacking
        if not new:
            return 0.0
        weights = {stem: 1 / (1 + math.log(self._spread[piece.item, stem])) for stem in piece.stems & wanted}
        record = record_of(piece.leaf.path)
        is_beside = piece.is_field and any(record == record_of(other.leaf.path) for other in chosen)
        return sum(weights[stem] for stem in new) + math.fsum(weights.values()) / 4 + is_beside / 2

    def _around(self, piece: Piece) -> list[Piece]:
        """What a piece needs to be understood: a short item whole, its record, or the sentence before."""
        item = self._items[piece.item]
        if len(item) <= _SHORT and _size(item) <= _SHORT:
            return item
        if piece.is_field:
            record = self._records[record_of(piece.leaf.path)]
            return record if len(record) <= _SHORT and _size(record) <= _SHORT else record[:1]
        before = self._index.pieces[piece.number - 1]
        points_back = any(word.folded in _POINTS_BACK for word in piece.words[:6])
        return [before] if points_back and piece.number and before.leaf is piece.leaf else []


def _wanted(claim: str) -> frozenset[str]:
    return content_of(words_of(claim))


def _size(pieces: Iterable[Piece]) -> int:
    return sum(len(piece.words) + 2 * piece.is_field for piece in pieces)
