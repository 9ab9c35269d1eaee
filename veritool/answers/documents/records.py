"""The records in tool results: what each is called by, and which of them a sentence speaks of."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from veritool.answers.documents.figures import unit_named
from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.trees import Path, record_of, spaced
from veritool.answers.reading.words import is_participle, singular
from veritool.answers.words import LISTS, Word, content_of, listed, stems_of, words_of
from veritool.regexes import regex

Spelling = tuple[str, ...]
STATE = ""

_FILLERS = listed("key_fillers")
_STATUS_KEYS = listed("status_keys")
_ID_KEYS = ("id", "ids", "number", "no", "code", "sku")
_SIDES = {word: side for side, words in LISTS["sides"].items() for word in words.split()}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False, "none": False}
# A field with such a word in its key is not the plain, present value.
EXTREMES = stems_of("low high min max average mean record target limit previous old feels")
_USED = stems_of("used spent taken")
_CODE = regex(r"[A-Za-z#]+[-_]?\d[\w-]*")
_LONGEST_NAME = 8
_MANY = 16
_STATES = {word for group in LISTS["states"] for word in group.split()} | listed("not_done")


class Mention(NamedTuple):
    """Words of a sentence that spell the value of some fields, or the key of one of several like records.

    `kinds` has the keys under which they name a record. A status names none.
    """

    first: int
    last: int
    spelling: Spelling
    fields: Sequence[Piece]
    kinds: frozenset[str]

    @property
    def places(self) -> range:
        return range(self.first, self.last + 1)


def spelling_of(words: Iterable[Word]) -> Spelling:
    return tuple(word.stem if word.text[0].isdigit() else singular(word.folded) for word in words)


@functools.lru_cache(maxsize=4096)
def _label(key: str) -> frozenset[str]:
    words = [word for word in words_of(key) if word.folded not in _FILLERS]
    is_measured = len(words) > 1 and unit_named(key)
    return content_of(words[:-1] if is_measured else words)


def label_of(field: Piece) -> frozenset[str]:
    """The words of its key that say what it is."""
    return _label(field.leaf.keys[-1]) if field.leaf.keys else frozenset()


def thing_of(field: Piece) -> Path:
    """Its record, or the one around a table of prices."""
    record = record_of(field.leaf.path)
    return record[:-1] if field.leaf.keys[-2:-1] in (["price"], ["prices"]) else record


def truth_of(field: Piece) -> bool | None:
    return _TRUTHS.get(field.text.lower())


def side_of(field: Piece) -> str | None:
    """Whether it names where something comes "from", or goes "to"."""
    words = [word for key in field.leaf.keys[-2:] for word in key.split()]
    return next((_SIDES[word] for word in reversed(words) if word in _SIDES), None)


def is_id(field: Piece) -> bool:
    key = "".join(field.leaf.keys[-1:]).rpartition(" ")[2]
    is_text = isinstance(field.leaf.value, str)
    return (key in _ID_KEYS and (key != "code" or is_text)) or (
        is_text and len(field.text) > 7 and field.text.isdigit()
    )


def is_part(part: Piece, whole: Piece) -> bool:
    """As `seats_used` is of `seats` or `seats_total`."""
    ours, theirs = label_of(part), label_of(whole)
    return bool(ours & _USED) and not theirs & _USED and ours - _USED <= stems_of(whole.leaf.keys[-1])


def is_state_word(word: str) -> bool:
    return word in _STATES or is_participle(word)


def is_state(field: Piece) -> bool:
    """`state: Texas` is none, and `lint: passed` is one."""
    key, said = field.leaf.keys[-1].rpartition(" ")[2], {word.folded for word in field.words}
    if isinstance(field.leaf.value, bool):
        return field.leaf.keys[-1] in ("success", "succeeded", "successful", "ok", "passed")
    if not isinstance(field.leaf.value, str) or not 0 < len(said) <= 3:
        return False
    if key == "state":
        return any(map(is_state_word, said))
    return key in _STATUS_KEYS or (len(said) == 1 and said <= _STATES)


class Records:
    def __init__(self, index: Index) -> None:
        self.fields = [piece for piece in index.pieces if piece.is_field and piece.leaf.keys]
        self._is_lone = len(self.fields) == len(index.pieces) and len({f.item for f in self.fields}) == 1
        self._holders = index.holders
        self.states = [field for field in self.fields if is_state(field)]
        self.of_record: dict[Path, list[Piece]] = defaultdict(list)
        self._spelt: dict[Spelling, list[Piece]] = defaultdict(list)
        self._labelled: dict[str, list[Piece]] = defaultdict(list)
        self._labelled[STATE] = self.states
        self._filed: dict[tuple[str, frozenset[str]], dict[Path | None, list[Piece]]] = {}
        self._names: dict[Path, dict[str, set[Spelling]]] = {(): {}}
        for field in self.fields:
            self.of_record[record_of(field.leaf.path)].append(field)
            for stem in label_of(field):
                self._labelled[stem].append(field)
            if _can_name(field):
                self._spelt[spelling_of(field.words)].append(field)
        self._kinds = self._keyed_records()
        self._keys: dict[Spelling, set[str]] = defaultdict(set)
        for path, kind in self._kinds.items():
            self._keys[_key_spelling(path)].add(kind)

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
            for field in self.of_record.get(path, ()):
                if _can_name(field):
                    own[field.leaf.keys[-1]].add(spelling_of(field.words))
            if path in self._kinds:
                own[self._kinds[path]].add(_key_spelling(path))
            outer = self.names(path[:-1])
            self._names[path] = outer | {key: own[key] | outer.get(key, set()) for key in own}
        return self._names[path]

    def mentions(self, words: list[Word]) -> list[Mention]:
        """From left to right, the longest that fits."""
        spelt, found, first = spelling_of(words), [], 0
        while first < len(words):
            for last in reversed(range(first, min(len(words), first + _LONGEST_NAME))):
                spelling = spelt[first : last + 1]
                fields = self._spelt.get(spelling, [])
                if all(word.text[0].isdigit() for word in words[first : last + 1]):
                    fields = [
                        field for field in fields if _is_numbered(field, words[max(0, first - 2) : first])
                    ]
                if fields or spelling in self._keys:
                    kinds = {field.leaf.keys[-1] for field in fields if not is_state(field)}
                    kinds |= self._keys.get(spelling, set())
                    found.append(Mention(first, last, spelling, fields, frozenset(kinds)))
                    first = last
                    break
            first += 1
        return found

    def is_called(self, field: Piece, mention: Mention) -> bool:
        """Whether the mention names the field's record, one around it, or a part of it."""
        record = record_of(field.leaf.path)
        if any(mention.spelling in spellings for spellings in self.names(record).values()):
            return True
        return any(other.leaf.path[: len(record)] == record for other in mention.fields)

    def is_part_called(self, field: Piece, mention: Mention) -> bool:
        """Whether the mention names the field's record or a part of it, or is the name of one around it."""
        record = thing_of(field)
        inner = any(other.leaf.path[: len(record)] == record for other in mention.fields)
        return inner or mention.spelling in self.names(record).get("name", ())

    def is_listed(self, record: Path) -> bool:
        """Whether it is one of several alike."""
        is_item = len(record) > 1 and (isinstance(record[-1], int) or record in self._kinds)
        return is_item and self._siblings[record[:-1]] > 1

    def is_in_a_list(self, field: Piece) -> bool:
        path = field.leaf.path
        return any(self.is_listed(path[:depth]) for depth in range(2, len(path)))

    def is_spoken_of(self, record: Path, names: Sequence[Mention]) -> bool:
        """Whether the answer, a sentence of the evidence or a field of another sort has its name or id."""
        titles = [f for f in self.of_record.get(record, ()) if _is_name(f) and (self.is_title(f) or is_id(f))]
        return not titles or any(
            any(name.spelling == spelling_of(title.words) for name in names)
            or any(piece.is_prose for stem in content_of(title.words) for piece in self._holders[stem])
            or len({other.leaf.keys[-1] for other in self._spelt.get(spelling_of(title.words), ())}) > 1
            for title in titles
        )

    @functools.cached_property
    def _siblings(self) -> Counter[Path]:
        return Counter(record[:-1] for record in self.of_record)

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
        """The fields in scope whose keys have any of the words. `STATE` stands for any status."""
        fields = {field: None for stem in sorted(stems) for field in self._candidates(stem, scope)}
        return [field for field in fields if not self.is_anothers(field, scope)]

    def _candidates(self, stem: str, scope: Sequence[Mention]) -> list[Piece]:
        """Without most of those that are another's, so that a long list is not read for each sentence."""
        fields, first = self._labelled.get(stem, []), next((m for m in scope if m.kinds), None)
        if first is None or len(fields) < _MANY:
            return fields
        if (stem, first.kinds) not in self._filed:
            filed = self._filed[stem, first.kinds] = defaultdict(list)
            for record, group in groupby(fields, key=lambda field: record_of(field.leaf.path)):
                names, own = self.names(record), list(islice(group, _MANY))
                is_told_apart = not first.kinds.isdisjoint(names)
                for key in {record}.union(*names.values()) if is_told_apart else [None]:
                    filed[key] += own
        around = {field.leaf.path[:depth] for field in first.fields for depth in range(len(field.leaf.path))}
        keys = (None, *around, *(mention.spelling for mention in scope))
        found = {field for key in keys for field in self._filed[stem, first.kinds].get(key, ())}
        return sorted(found, key=lambda field: field.number)

    def has_word(self, word: Word) -> bool:
        return word.stem in self._holders

    def fields_beside(self, field: Piece) -> list[Piece]:
        return self.of_record[record_of(field.leaf.path)]

    def is_title(self, field: Piece) -> bool:
        """Whether it names its own record, and not another thing that the record refers to."""
        return field is self.fields_beside(field)[0] or field.leaf.keys[-1] in ("id", "name", "title")

    def nouns(self, field: Piece) -> frozenset[str]:
        """What its record is, by the id that opens it: an "order" for `order_id`, if there is no other."""
        first = self.fields_beside(field)[0]
        alike = (f for stem in label_of(first) for f in self._labelled[stem] if is_id(f))
        is_only = is_id(first) and all(f.text == first.text for f in alike)
        return label_of(first) if is_only else frozenset()

    @functools.cached_property
    def is_nameless(self) -> bool:
        return self._is_lone and all(
            len(f.leaf.path) == 2 and not is_id(f) and not _is_name(f) for f in self.fields
        )

    def has_other_side(self, field: Piece) -> bool:
        """A `source` is one end of a transfer only if its result names the other end too."""
        return side_of(field) is not None and {(field.item, "from"), (field.item, "to")} <= self._sides

    @functools.cached_property
    def _sides(self) -> set[tuple[object, str | None]]:
        return {(field.item, side_of(field)) for field in self.fields}

    def identity(self, field: Piece) -> frozenset[str]:
        """The ids of its record. `account: A1` is one if the record opens with it."""
        first = self.fields_beside(field)[0]
        is_coded = _is_name(first) and _CODE.fullmatch(first.text) and isinstance(first.leaf.path[-1], str)
        return frozenset(
            other.text
            for other in self.fields_beside(field)
            if is_id(other)
            and isinstance(other.leaf.path[-1], str)
            and _is_own_id(other, self.fields_beside(field))
        ) or frozenset([first.text] if is_coded else [])

    @functools.cached_property
    def versions(self) -> dict[Piece, list[Piece]]:
        """For each field that another result gives another value, all that give one, oldest first."""
        groups = defaultdict(list)
        for record, fields in self.of_record.items():
            identity = self.identity(fields[0])
            # Without an id, an item of a list cannot be told from its neighbours.
            if identity or len(record) == 1:
                for field in fields:
                    groups[identity, field.leaf.path[len(record) :]].append(field)
        return {
            field: sorted(group, key=lambda side: side.leaf.timestamp or 0)
            for group in groups.values()
            if len({field.item for field in group}) == len(group) > 1
            and len({(spelling_of(field.words), field.text[:1] == "-") for field in group}) > 1
            and all(self._could_be_one(field, group[-1]) for field in group)
            for field in group
        }

    def _could_be_one(self, one: Piece, other: Piece) -> bool:
        """A bare `id` may be that of another kind of thing. With no id, the other names must agree."""
        ours, theirs = self.fields_beside(one), self.fields_beside(other)
        if not self.identity(one):
            mine, others = ({f.leaf.keys[-1]: f.text for f in own if _is_name(f)} for own in (ours, theirs))
            return all(others.get(key, text) == text for key, text in mine.items() if len(ours) > 1)
        keys, other_keys = ({field.leaf.keys[-1] for field in own} for own in (ours, theirs))
        return any(is_id(f) and label_of(f) for f in ours) or keys <= other_keys or other_keys <= keys

    def is_replaced(self, field: Piece) -> bool:
        """Results come in the order of their calls, so the last status of a thing is its present one."""
        versions = self.versions.get(field)
        return bool(versions and self.identity(field) and versions[-1].text != field.text)


def _is_own_id(field: Piece, record: list[Piece]) -> bool:
    """The first id says which record it is. Later ones may be added as it changes."""
    first = next(filter(is_id, record))
    return field is first or record.index(field) <= record.index(first) + 2


def _is_name(field: Piece) -> bool:
    return isinstance(field.leaf.value, str) and not is_state(field)


def _key_spelling(path: Path) -> Spelling:
    return spelling_of(words_of(spaced(str(path[-1]))))


def _can_name(field: Piece) -> bool:
    is_plain = isinstance(field.leaf.value, str) or type(field.leaf.value) is int
    return (
        is_plain
        and truth_of(field) is None
        and len(field.words) <= _LONGEST_NAME
        and bool(content_of(field.words))
    )


def _is_numbered(field: Piece, before: list[Word]) -> bool:
    """Whether a number names a record, as in "order 12" and "PR 482", and is no amount."""
    nouns = [word for word in before if word.is_content and word.folded not in _ID_KEYS][-1:]
    is_keyed = bool(nouns) and nouns[0].stem in stems_of(" ".join(field.leaf.keys[-2:]))
    if is_id(field):
        return len(field.text) > 4 or is_keyed or (bool(nouns) and nouns[0].text.isupper())
    return (
        is_keyed
        and nouns[0] is before[-1]
        and nouns[0].folded == field.leaf.keys[-1] == singular(nouns[0].folded)
    )
