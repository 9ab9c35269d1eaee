"""The records in tool results: what each is called by, and which of them a sentence speaks of."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from veritool.answers.documents import keys
from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.keys import is_id, is_status, key_name, label_of
from veritool.answers.documents.trees import Path, record_of, spaced
from veritool.answers.word_forms import singular
from veritool.answers.words import Word, content_of, stems_of, words_of

Spelling = tuple[str, ...]
# Stands for the label of any status.
STATUS = ""

_LONGEST_NAME = 8
_MANY = 64


class Mention(NamedTuple):
    """Words of a sentence that spell the value of some fields, or the key of one of several like records.

    `kinds` has the keys under which they name a record. A status names none.
    """

    places: range
    spelling: Spelling
    fields: Sequence[Piece]
    kinds: frozenset[str]


def spelling_of(words: Iterable[Word]) -> Spelling:
    return tuple(word.stem if word.text[0].isdigit() else singular(word.folded) for word in words)


class Records:
    def __init__(self, index: Index) -> None:
        self.fields = [piece for piece in index.pieces if piece.is_field and piece.leaf.keys]
        self.is_lone = len(self.fields) == len(index.pieces) and len({f.item for f in self.fields}) == 1
        self.of_record: dict[Path, list[Piece]] = defaultdict(list)
        self.spelt: dict[Spelling, list[Piece]] = defaultdict(list)
        # By a stem of the label, and a path that leads to the field.
        self._labelled: dict[tuple[str, Path], list[Piece]] = defaultdict(list)
        self._names: dict[Path, dict[str, set[Spelling]]] = {(): {}}
        for field in self.fields:
            record = record_of(field.leaf.path)
            self.of_record[record].append(field)
            for stem in label_of(field) | ({STATUS} if is_status(field) else set()):
                for depth in range(len(record) + 1):
                    self._labelled[stem, record[:depth]].append(field)
            if _can_name(field):
                self.spelt[spelling_of(field.words)].append(field)
        self._statuses = set(self._labelled[STATUS, ()])
        self._kinds = self._keyed_records()
        self._keyed: dict[Spelling, list[Path]] = defaultdict(list)
        for path in self._kinds:
            self._keyed[_key_spelling(path)].append(path)

    def _keyed_records(self) -> dict[Path, str]:
        """Such as `checking` beside `savings`, with the same keys in each. These keys are their kind."""
        shapes = {
            path: " ".join(sorted({str(field.leaf.path[len(path)]) for field in fields}))
            for path, fields in self.of_record.items()
            if isinstance(path[-1], str)
        }
        alike = Counter((path[:-1], shape) for path, shape in shapes.items())
        return {path: f"{{{shape}}}" for path, shape in shapes.items() if alike[path[:-1], shape] > 1}

    def names(self, path: Path) -> dict[str, set[Spelling]]:
        """What a record, and those that it is a part of, can be called by, for each key."""
        if path not in self._names:
            own: dict[str, set[Spelling]] = defaultdict(set)
            for field in filter(_can_name, self.of_record.get(path, ())):
                own[key_name(field)].add(spelling_of(field.words))
            if path in self._kinds:
                own[self._kinds[path]].add(_key_spelling(path))
            outer = self.names(path[:-1])
            self._names[path] = outer | {key: own[key] | outer.get(key, set()) for key in own}
        return self._names[path]

    def mentions(self, words: list[Word]) -> list[Mention]:
        """From left to right, the longest that fits."""
        spelt, found, first = spelling_of(words), [], 0
        while first < len(words):
            for stop in range(min(len(words), first + _LONGEST_NAME), first, -1):
                spelling = spelt[first:stop]
                fields = self.spelt.get(spelling, [])
                if all(word.text[0].isdigit() for word in words[first:stop]):
                    fields = [f for f in fields if _is_numbered(f, words[max(0, first - 2) : first])]
                if fields or spelling in self._keyed:
                    kinds = {key_name(field) for field in fields if field not in self._statuses}
                    kinds.update(self._kinds[path] for path in self._keyed.get(spelling, ()))
                    found.append(Mention(range(first, stop), spelling, fields, frozenset(kinds)))
                    break
            first = stop
        return found

    def is_called(self, field: Piece, mention: Mention) -> bool:
        """Whether the mention names the field's record, one around it, or a part of it."""
        record = record_of(field.leaf.path)
        if any(mention.spelling in spellings for spellings in self.names(record).values()):
            return True
        return any(other.leaf.path[: len(record)] == record for other in mention.fields)

    def is_anothers(self, field: Piece, scope: Sequence[Mention]) -> bool:
        """Whether its record has another value for a key by which the sentence names a record."""
        names = self.names(record_of(field.leaf.path))
        said = {mention.spelling for mention in scope}
        return any(
            any(kind in names and said.isdisjoint(names[kind]) for kind in mention.kinds)
            and not self.is_called(field, mention)
            for mention in scope
        )

    def labelled(self, stems: Iterable[str], scope: Sequence[Mention]) -> list[Piece]:
        """The fields in scope with any of the stems in their label. Of many, only those of named records."""
        named = [record_of(field.leaf.path) for mention in scope for field in mention.fields[:_MANY]]
        named += [path for mention in scope for path in self._keyed.get(mention.spelling, [])[:_MANY]]
        found = {
            field
            for stem in stems
            for path in (named if named and len(self._labelled.get((stem, ()), ())) > _MANY else [()])
            for field in self._labelled.get((stem, path), ())
        }
        return sorted((f for f in found if not self.is_anothers(f, scope)), key=lambda field: field.number)

    def beside(self, field: Piece) -> list[Piece]:
        """The fields of its record."""
        return self.of_record[record_of(field.leaf.path)]

    def around(self, field: Piece) -> list[Piece]:
        """The fields of its record, and of those that it is a part of."""
        path = record_of(field.leaf.path)
        return [other for depth in range(len(path), 0, -1) for other in self.of_record.get(path[:depth], ())]

    def is_title(self, field: Piece) -> bool:
        """Whether it names its own record, and not another thing that the record refers to."""
        return field is self.beside(field)[0] or key_name(field) in ("id", "name", "title")

    def nouns(self, field: Piece) -> frozenset[str]:
        """What its record is, by the keys above it and the id or name that opens it."""
        first = self.beside(field)[0]
        opening = (
            label_of(first) if is_id(first) or (_can_name(first) and not is_status(first)) else frozenset()
        )
        return stems_of(" ".join(field.leaf.keys[:-1])) | opening

    def is_listed(self, record: Path) -> bool:
        """Whether it is one of several alike."""
        is_item = len(record) > 1 and (isinstance(record[-1], int) or record in self._kinds)
        return is_item and self._siblings[record[:-1]] > 1

    def has_peers(self, field: Piece) -> bool:
        """Whether its record is one of several alike that have such a field."""
        record = record_of(field.leaf.path)
        return self.is_listed(record) and any(
            self._labelled[stem, record[:-1]][1:2] for stem in label_of(field)
        )

    def has_both_ends(self, field: Piece) -> bool:
        """A `source` is one end of a transfer only if its result names the other end too."""
        return {(field.item, "from"), (field.item, "to")} <= self._ends

    @cached_property
    def _ends(self) -> set[tuple[object, str | None]]:
        return {(field.item, keys.side_of(field)) for field in self.fields}

    def is_in_a_list(self, field: Piece) -> bool:
        return any(self.is_listed(field.leaf.path[:depth]) for depth in range(2, len(field.leaf.path)))

    @cached_property
    def _siblings(self) -> Counter[Path]:
        return Counter(record[:-1] for record in self.of_record)


def _key_spelling(path: Path) -> Spelling:
    return spelling_of(words_of(spaced(str(path[-1]))))


def _can_name(field: Piece) -> bool:
    is_plain = type(field.leaf.value) is int or (
        isinstance(field.leaf.value, str) and keys.truth_of(field) is None
    )
    return is_plain and len(field.words) <= _LONGEST_NAME and bool(content_of(field.words))


def _is_numbered(field: Piece, before: list[Word]) -> bool:
    """Whether a number names a record, as in "order 12" and "PR 482", and is no amount."""
    noun = next(
        (word for word in reversed(before) if word.is_content and word.folded not in keys.ID_KEYS), None
    )
    if noun is None:
        return is_id(field) and len(field.text) > 4
    if is_id(field) or noun.folded == "ending":
        is_keyed = noun.stem in stems_of(" ".join(field.leaf.keys[-2:]))
        return len(field.text) > 4 or is_keyed or noun.folded == "ending" or noun.text.isupper()
    return (
        noun.folded == key_name(field) == singular(noun.folded)
        and noun.folded not in keys.STATES
        and noun is before[-1]
    )
