"""Compare a statement's numbers, money, measures, dates and times with the evidence, by value."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from numbers import Number

from veritool.answers.documents.alignment import Alignment
from veritool.answers.documents.findings import Finding, absence, conflict
from veritool.answers.documents.pieces import Piece
from veritool.answers.documents.records import Records
from veritool.answers.documents.sources import Path, dotted
from veritool.answers.documents.words import Word
from veritool.answers.value_reader import read_values
from veritool.answers.values import Value

_MOST_PEERS = 200
_REACH = 3
_SCALE = re.compile(r"(?:out of|/) ?$")
_MOST_DIGITS = 30
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)(?:, (?=\d{3}\b)|\. (?=\d)| - )")


class Figures:
    """The values in the evidence."""

    def __init__(self, records: Records) -> None:
        self.records = records
        pieces = records.index.pieces
        self.of_piece = [_values_of(piece) for piece in pieces]
        for position, piece in enumerate(pieces):
            if piece.field is None:
                self.of_piece[position] += _rejoined(piece, pieces[position + 1 : position + 2])
        self._holders: dict[object, list[int]] = defaultdict(list)
        totals: dict[tuple[str, ...], Fraction] = defaultdict(Fraction)
        for position, values in enumerate(self.of_piece):
            for key in {key for value in values for key in _keys(value)}:
                self._holders[key].append(position)
            if (field := records.fields.get(position)) and values and isinstance(field.value, Number):
                totals[tuple(field.keys)] += values[0].amount
        self._totals = set(totals.values())

    def findings(self, alignment: Alignment, named: set[Path]) -> Iterator[Finding]:
        text = alignment.statement.text
        values = read_values(text)
        for value in values:
            own = [i for i, word in enumerate(alignment.words) if value.start <= word.start < value.end]
            if not own or alignment.typed.issuperset(i for i in own if i in alignment.content):
                continue
            if _SCALE.search(text, max(0, value.start - 8), value.start) and value.amount in (5, 10, 100):
                alignment.accept(*value.span)
                continue
            nearby = [*alignment.chosen, *self.records.within(named)]
            nearby += [p for key in _keys(value) for p in self._holders.get(key, ())[:_MOST_PEERS]]
            backers = [p for p in nearby if self._backs(p, value) and self.records.concerns(p, named)]
            is_denied = alignment.denied[own[0]]
            rival = None if is_denied else self._rival(alignment, value, values, own, backers, named)
            if rival:
                yield rival
            elif backers or self._is_derived(value):
                alignment.accept(*value.span)
            elif not _is_idiom(value):
                numbers = [alignment.words[i].stem for i in own if alignment.words[i].is_number]
                is_spelt = bool(numbers) and all(stem in alignment.index.holders for stem in numbers)
                is_elsewhere = any(self._backs(p, value) for p in nearby)
                kind = "loose value" if (is_spelt and not is_elsewhere) or not numbers else "new value"
                reason = (
                    f"{value.text} belongs to another record"
                    if is_elsewhere
                    else f"the evidence lacks {value.text}"
                )
                is_in_name = text[max(0, value.start - 2) : value.start].rstrip("-").isalpha()
                is_sure = kind == "new value" and any(map(str.isdigit, value.text)) and not is_in_name
                yield absence(kind, value.text, reason, decisive=is_sure)

    def _backs(self, piece: int, value: Value) -> bool:
        is_field = piece in self.records.fields
        return any(_follows(value, theirs, is_field) for theirs in self.of_piece[piece])

    def _is_derived(self, value: Value) -> bool:
        """The length of a list, or the sum of a column."""
        is_count = value.kind == "number" and value.amount in self.records.list_sizes.values()
        return value.kind in ("number", "money") and (is_count or value.amount in self._totals)

    def _rival(
        self,
        alignment: Alignment,
        value: Value,
        said: list[Value],
        own: list[int],
        backers: list[int],
        named: set[Path],
    ) -> Finding | None:
        """Another value in the very place that the statement speaks of."""
        around = alignment.words[max(0, own[0] - _REACH) : own[-1] + _REACH + 1]
        if self.records.fields and (finding := self._rival_field(value, said, around, backers, named)):
            return finding
        best = alignment.chosen[0] if alignment.chosen else None
        if best is None or best in backers or best in self.records.fields:
            return None
        piece = alignment.index.pieces[best]
        neighbours = _neighbours(alignment.words, value)
        for theirs in self.of_piece[best]:
            if value.conflicts_with(theirs) and not any(other.follows_from(theirs) for other in said):
                is_mirror = alignment.mirrors(best, *value.span)
                if is_mirror or neighbours & _neighbours(piece.words, theirs):
                    reason = f"the evidence says {theirs.text}, not {value.text}"
                    is_sure = is_mirror or (not backers and any(map(str.isdigit, value.text)))
                    return conflict("other value", value.text, reason, best, decisive=is_sure)
        return None

    def _rival_field(
        self, value: Value, said: list[Value], around: list[Word], backers: list[int], named: set[Path]
    ) -> Finding | None:
        records = self.records
        stems = {word.stem for word in around}
        if self._is_derived(value) and not backers:
            return None
        if any(p not in records.fields or stems.intersection(records.key_stems(p)) for p in backers):
            return None
        fields = [p for label, _, _ in records.mentions(around) for p in records.labelled(label, named)]
        for position in fields:
            theirs = self.of_piece[position]
            is_like = any(value.comparable(other) or _is_bare(value, other) for other in theirs)
            if is_like and not any(self._backs(position, other) for other in said) and not _is_idiom(value):
                field = records.fields[position]
                reason = f"{dotted(field.path)} is {field.value}, not {value.text}"
                is_sure = not backers or (
                    isinstance(field.value, Number) and not records.is_naming(backers[0])
                )
                return conflict("other field", value.text, reason, position, decisive=is_sure)
        return None


def _values_of(piece: Piece) -> list[Value]:
    field = piece.field
    if field is None:
        return read_values(piece.text)
    if field.value is None or isinstance(field.value, bool):
        return []
    written = str(field.value)
    if isinstance(field.value, float | Decimal) and abs(Decimal(written).adjusted()) < _MOST_DIGITS:
        written = format(Decimal(written), "f")
    values = read_values(written)
    # The key may give the unit: `timeout_ms`, `amount_cents`.
    unit = "".join(field.keys[-1:]).rpartition(" ")[2]
    if len(values) == 1 and values[0].kind == "number" and values[0].text == written:
        with_unit = read_values(f"{written} {unit}")
        if len(with_unit) == 1 and with_unit[0].kind != "number":
            return with_unit
    return values


def _rejoined(piece: Piece, following: list[Piece]) -> list[Value]:
    """Tokenisers and scanners put spaces into numbers: "56, 000", "2. 4", "16 - year"."""
    text = piece.text
    if following and text[-2:-1].isdigit() and following[0].text[:1].isdigit():
        text = f"{text} {following[0].text}"
    joined = _SPACE_IN_NUMBER.sub(lambda found: found[0].strip(), text)
    return read_values(joined) if joined != text else []


def _keys(value: Value) -> list[object]:
    """What to look a value up by. Whatever could back it shares one of these."""
    keys: list[object] = [value.key, abs(value.figure), (value.kind, value.unit)]
    return keys + [("part", at, part) for at, part in enumerate(value.calendar or ()) if part is not None]


def _is_bare(value: Value, theirs: Value) -> bool:
    return theirs.kind == "number" and value.kind in ("money", "quantity", "percent", "ordinal")


def _follows(value: Value, theirs: Value, is_field: bool) -> bool:
    if value.follows_from(theirs):
        return True
    if theirs.bound != "=" and value.comparable(theirs) and value.unit == theirs.unit:
        # Dropping a "more than", or naming one end of a range, is loose but invents no number.
        return (value.amount in (theirs.amount, theirs.upper) and not value.conflicts_with(theirs)) or (
            value.bound in ("=", "~") and value.amount == theirs.amount
        )
    if is_field and _is_bare(value, theirs):
        # A field has no unit, and may hold a share as a fraction and a refund as a negative amount.
        amounts = {abs(theirs.amount) * value.scale, theirs.amount * value.scale}
        amounts |= {theirs.amount * 100 * value.scale} if value.kind == "percent" else set()
        return any(value.follows_from(replace(value, amount=amount, bound="=")) for amount in amounts)
    return (
        value.kind == "number"
        and theirs.kind in ("money", "quantity", "percent", "ordinal")
        and (value.bound == "=" and value.amount == theirs.figure)
    )


def _is_idiom(value: Value) -> bool:
    """ "One of them", "first" and "a day" are seldom measurements."""
    return value.text.lower() in ("one", "first", "second") or value.text.lower().startswith(("a ", "an "))


def _neighbours(words: list[Word], value: Value) -> set[tuple[str, str]]:
    before = [word.stem for word in words if word.is_content and word.end <= value.start][-1:]
    after = [word.stem for word in words if word.is_content and word.start >= value.end][:1]
    return {("before", stem) for stem in before} | {("after", stem) for stem in after}
