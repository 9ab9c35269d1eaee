"""The structure of JSON results: what each field is called, and which record a word speaks of."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from veritool.answers.documents.index import Index
from veritool.answers.documents.sources import Leaf, Path
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.vocabulary import FRAMING, KEY_FILLERS, OPPOSITES
from veritool.answers.documents.words import Word, stem_of, stems_of, words_of

_ID_KEYS = stems_of("id number sku")
_NAME_KEYS = stems_of("name title email")
_JOINT = re.compile(r"[,;]|\b(?:and|but|while|whereas)\b")
_LONGEST_NAME = 8
_MOST_FIELDS = 200

Label = tuple[str, ...]
Scope = frozenset[Path]


class Mention(NamedTuple):
    """Words `first` to `last` of a statement spell the value of a field that could name its record."""

    first: int
    last: int
    field: int


class Records:
    """A record is an item of a list, or a whole result. A clause is about those that it names."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.fields = {position: piece.field for position, piece in enumerate(index.pieces) if piece.field}
        self.labels: dict[int, Label] = {}
        self.list_sizes: dict[Path, int] = {}
        self._spellings: dict[str, set[Label]] = defaultdict(set)
        self._by_first_stem: dict[str, set[Label]] = defaultdict(set)
        self._by_label: dict[Label, list[int]] = defaultdict(list)
        self._within: dict[Path, list[int]] = defaultdict(list)
        self._keys_within: dict[Path, set[Path]] = defaultdict(set)
        self._names: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._ranks: dict[int, int] = {}
        for position, words in _label_words(self.fields):
            self._add(position, words)

    def _add(self, position: int, words: list[Word]) -> None:
        field = self.fields[position]
        label = self.labels[position] = tuple(word.stem for word in words)
        self._by_label[label].append(position)
        if label:
            self._by_first_stem[label[0]].add(label)
            self._spellings[_joined(words)].add(label)
        for record in _records_of(field.path):
            self._within[record].append(position)
            self._keys_within[record].add(_keys_only(field.path))
            self.list_sizes[record[:-1]] = int(record[-1]) + 1
        if rank := _naming_rank(field):
            self._ranks[position] = rank
            self._names[tuple(word.stem for word in words_of(str(field.value)))].append(position)

    def is_naming(self, position: int) -> bool:
        return position in self._ranks

    def names_in(self, words: list[Word]) -> list[Mention]:
        stems = tuple(word.stem for word in words)
        return [
            Mention(first, last, position)
            for first in range(len(stems) if self._names else 0)
            for last in range(first, min(len(stems), first + _LONGEST_NAME))
            for position in self._names.get(stems[first : last + 1], ())[:_MOST_FIELDS]
            if first < last
            or len(stems[first]) > 3
            or not words[first].is_number
            or self._is_id(words, first, position)
        ]

    def _is_id(self, words: list[Word], at: int, position: int) -> bool:
        """A small number names a record only after its noun: "orders 12 and 13", but not "12 items"."""
        before = [
            word.stem for word in words[max(0, at - 6) : at] if not word.is_number and word.stem != "and"
        ]
        nouns = {word.stem for word in words_of(" ".join(self.fields[position].keys))} | _ID_KEYS
        return bool(before) and before[-1] in nouns

    def scopes(self, statement: Statement) -> list[Scope]:
        """For each word, the records that its part of the statement names."""
        words = statement.words
        mentions = self.names_in(words)
        # Within one list, an id outranks a name, and a name any other proper noun.
        top: dict[Path, int] = defaultdict(int)
        for mention in mentions:
            siblings = self._record(mention)[:-1]
            top[siblings] = max(top[siblings], self._ranks[mention.field])
        mentions = [m for m in mentions if self._ranks[m.field] == top[self._record(m)[:-1]]]
        cuts = [0]
        for one, other in pairwise(mentions):
            between = words[one.last + 1 : other.first]
            are_rivals = self._record(one)[:-1] == self._record(other)[:-1]
            if are_rivals and sum(word.is_content for word in between) > 1:
                joints = list(_JOINT.finditer(statement.text, words[one.last].end, words[other.first].start))
                cuts += [sum(word.start < joint.start() for word in words) for joint in joints[-1:]]
        scopes: list[Scope] = []
        for start, end in pairwise([*cuts, len(words)]):
            scopes += [frozenset(self._record(m) for m in mentions if start <= m.first < end)] * (end - start)
        return scopes

    def _record(self, mention: Mention) -> Path:
        return _records_of(self.fields[mention.field].path)[-1]

    def within(self, scope: Scope) -> list[int]:
        inside = (
            position for record in sorted(scope, key=str) for position in self._within[record][:_MOST_FIELDS]
        )
        return list(inside)[: 5 * _MOST_FIELDS]

    def concerns(self, position: int, scope: Scope) -> bool:
        """False for a field of one record when the scope names another, which has such a field too."""
        field = self.fields.get(position)
        if field is None or not scope:
            return True
        for record in _records_of(field.path):
            named = {other[: len(record)] for other in scope if other[: len(record) - 1] == record[:-1]}
            if record not in named and any(
                _keys_only(field.path) in self._keys_within.get(r, ()) for r in named
            ):
                return False
        return True

    def labelled(self, label: Label, scope: Scope) -> list[int]:
        """The fields with this label that could be meant."""
        own = [p for p in self.within(scope) if self.labels[p] == label and self.concerns(p, scope)]
        return own or [p for p in self._by_label[label][:_MOST_FIELDS] if self.concerns(p, scope)]

    def labels_in(self, words: list[Word]) -> Iterator[tuple[Label, int, int]]:
        """The labels that the words spell, joined or apart, each with its first and last word."""
        for first, word in enumerate(words):
            found = {}
            for label in self._by_first_stem.get(word.stem, ()):
                nearby = [part.stem for part in words[first : first + len(label) + 1]]
                if set(label) <= set(nearby):
                    found[label] = first + max(map(nearby.index, label))
            for last in range(first, min(first + 2, len(words))):
                found |= dict.fromkeys(self._spellings.get(_joined(words[first : last + 1]), ()), last)
            yield from ((label, first, last) for label, last in sorted(found.items()))


def _joined(words: list[Word]) -> str:
    return stem_of("".join(word.text for word in words))


def _records_of(path: Path) -> list[Path]:
    return [path[: end + 1] for end, key in enumerate(path) if isinstance(key, int)]


def _keys_only(path: Path) -> Path:
    return tuple(key for key in path if isinstance(key, str))


def _naming_rank(field: Leaf) -> int:
    """How surely the value stands for its record: 3 for an id, 2 for a name, 1 for a proper noun, else 0."""
    if isinstance(field.value, bool) or field.value is None:
        return 0
    last = [word.stem for word in words_of("".join(field.keys[-1:]))][-1:]
    if _ID_KEYS.intersection(last):
        return 3
    if _NAME_KEYS.intersection(last):
        return 2
    value = str(field.value)
    return int(
        value[:1].isupper()
        and len(value) > 2
        and stem_of(value) not in OPPOSITES
        and stem_of(value) not in FRAMING
    )


def _label_words(fields: dict[int, Leaf]) -> Iterator[tuple[int, list[Word]]]:
    """A field's label is its key, less fillers and any first word that several keys beside it start with."""
    keys = {position: words_of("".join(field.keys[-1:])) for position, field in fields.items()}
    distinct = {(fields[p].path, words[0].stem) for p, words in keys.items() if len(words) > 1}
    firsts = Counter((path[:-1], first) for path, first in distinct)
    for position, words in keys.items():
        if len(words) > 1 and firsts[fields[position].path[:-1], words[0].stem] > 1:
            words = words[1:]
        kept = [word for word in words if word.stem not in KEY_FILLERS] or words
        # The "out" of "take out" is part of the name, and the "for" of "good for groups" is not.
        yield position, [word for word in kept if word.is_content or (word is kept[-1] and len(kept) > 1)]
