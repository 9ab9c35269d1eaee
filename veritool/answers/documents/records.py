"""The structure of JSON results: what each field is called, and which record a statement is about."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from veritool.answers.documents.index import Index
from veritool.answers.documents.sources import Leaf, Path
from veritool.answers.documents.vocabulary import FRAMING, KEY_FILLERS, OPPOSITES
from veritool.answers.documents.words import Word, stem_of, words_of

_NAMING_KEYS = frozenset(
    map(stem_of, ["id", "name", "number", "title", "sku", "code", "key", "email", "city"])
)
_LONGEST_NAME = 8
_MOST_FIELDS = 200

Label = tuple[str, ...]


class Records:
    """A record is an item of a list, or a whole result. A statement is about those that it names."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.fields = {position: piece.field for position, piece in enumerate(index.pieces) if piece.field}
        self.labels = _labels(self.fields)
        self._by_first_stem: dict[str, set[Label]] = defaultdict(set)
        self._by_label: dict[Label, list[int]] = defaultdict(list)
        self._within: dict[Path, list[int]] = defaultdict(list)
        self._names: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self.list_sizes: dict[Path, int] = {}
        for position, field in self.fields.items():
            label = self.labels[position]
            self._by_label[label].append(position)
            for spelling in (*label[:1], stem_of("".join(label))) if label else ():
                self._by_first_stem[spelling].add(label)
            for record in _records_of(field.path):
                self._within[record].append(position)
                self.list_sizes[record[:-1]] = int(record[-1]) + 1
            if _is_naming(field):
                name = tuple(word.stem for word in words_of(str(field.value)))
                self._names[name].append(_records_of(field.path)[-1])

    def named(self, words: list[Word]) -> set[Path]:
        stems = tuple(word.stem for word in words)
        return {
            record
            for start in range(len(stems) if self._names else 0)
            for end in range(start + 1, min(len(stems), start + _LONGEST_NAME) + 1)
            for record in self._names.get(stems[start:end], ())[:_MOST_FIELDS]
        }

    def is_naming(self, position: int) -> bool:
        return _is_naming(self.fields[position])

    def key_stems(self, position: int) -> set[str]:
        return {word.stem for word in words_of(" ".join(self.fields[position].keys)) if word.is_content}

    def within(self, named: set[Path]) -> list[int]:
        return [
            position for record in sorted(named, key=str) for position in self._within[record][:_MOST_FIELDS]
        ]

    def concerns(self, position: int, named: set[Path]) -> bool:
        """False for a field of a record whose like the statement names, and which it does not name itself."""
        field = self.fields.get(position)
        if field is None or not named:
            return True
        for record in _records_of(field.path):
            if any(other[: len(record)] == record for other in named):
                continue
            rivals = [other for other in named if other[: len(record) - 1] == record[:-1]]
            # Two results are alike only if they have the same field.
            if any(self._has(rival[: len(record)], position) for rival in rivals):
                return False
        return True

    def _has(self, record: Path, position: int) -> bool:
        keys = self.fields[position].keys
        return any(self.fields[other].keys == keys for other in self._within.get(record, ())[:_MOST_FIELDS])

    def labelled(self, label: Label, named: set[Path]) -> list[int]:
        """The fields with this label that a statement about the named records could mean."""
        own = [position for position in self.within(named) if self.labels[position] == label]
        return own or [p for p in self._by_label[label][:_MOST_FIELDS] if self.concerns(p, named)]

    def mentions(self, words: list[Word]) -> Iterator[tuple[Label, int, int]]:
        """The labels that the words spell, each with its first and last word."""
        for start, word in enumerate(words):
            joined = stem_of("".join(part.text for part in words[start : start + 2]))
            for label in sorted(
                self._by_first_stem.get(word.stem, set()) | self._by_first_stem.get(joined, set())
            ):
                whole = stem_of("".join(label))
                nearby = [part.stem for part in words[start : start + len(label) + 1]]
                if word.stem == whole:
                    yield label, start, start
                elif joined == whole and len(nearby) > 1:
                    yield label, start, start + 1
                elif set(label) <= set(nearby):
                    yield label, start, start + max(map(nearby.index, label))


def _records_of(path: Path) -> list[Path]:
    return [path[: end + 1] for end, key in enumerate(path) if isinstance(key, int)]


def _is_naming(field: Leaf) -> bool:
    key = {word.stem for word in words_of("".join(field.keys[-1:]))}
    if isinstance(field.value, bool) or field.value is None:
        return False
    value = str(field.value)
    is_proper = isinstance(field.value, str) and value[:1].isupper() and stem_of(value) not in OPPOSITES
    return bool(key & _NAMING_KEYS) or (is_proper and stem_of(value) not in FRAMING and len(value) > 2)


def _labels(fields: dict[int, Leaf]) -> dict[int, Label]:
    """A field's label is its key, less fillers and any first word that several keys beside it start with."""
    keys = {position: words_of("".join(field.keys[-1:])) for position, field in fields.items()}
    firsts = Counter(
        (parent, first)
        for parent, first, _ in {
            (field.path[:-1], keys[p][0].stem, field.path[-1])
            for p, field in fields.items()
            if len(keys[p]) > 1
        }
    )
    labels = {}
    for position, words in keys.items():
        if len(words) > 1 and firsts[fields[position].path[:-1], words[0].stem] > 1:
            words = words[1:]
        kept = [word for word in words if word.stem not in KEY_FILLERS] or words
        # The "out" of "take out" is part of the name, and the "for" of "good for groups" is not.
        labels[position] = tuple(
            w.stem for i, w in enumerate(kept) if w.is_content or (i and i == len(kept) - 1)
        )
    return labels
