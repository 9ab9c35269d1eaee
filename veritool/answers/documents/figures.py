"""Compare a statement's numbers, money, measures, dates and times with the evidence, by value."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from numbers import Number
from typing import NamedTuple

from veritool.answers.documents.alignment import Alignment
from veritool.answers.documents.findings import Finding, absence, conflict
from veritool.answers.documents.pieces import Piece
from veritool.answers.documents.records import Records, Scope
from veritool.answers.documents.sources import dotted
from veritool.answers.documents.words import Word, words_of
from veritool.answers.value_reader import read_values
from veritool.answers.values import Value

_MOST_PEERS = 200
_MOST_RIVALS = 12
_REACH = 3
_SCALE = re.compile(r"(?:out of|/) ?$")
_MOST_DIGITS = 30
_NAME_BEFORE = re.compile(r"[^\W\d]-$")
_CLAUSE = re.compile(r"(?:(?!, |; | and | but | while ).)+")
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)(?:, (?=\d{3}\b)|\. (?=\d)| - )")


class _Said(NamedTuple):
    """A value in a statement: the positions of its words, the statement's other values, and its scope."""

    value: Value
    own: list[int]
    all_values: list[Value]
    scope: Scope


class Figures:
    """The values in the evidence."""

    def __init__(self, records: Records) -> None:
        self._records = records
        pieces = records.index.pieces
        self._of_piece = [_values_of(piece) for piece in pieces]
        self._holders: dict[object, list[int]] = defaultdict(list)
        columns: dict[tuple[str, ...], list[Fraction]] = defaultdict(list)
        for position, (piece, values) in enumerate(zip(pieces, self._of_piece, strict=True)):
            if piece.field is None:
                values += _rejoined(piece, pieces[position + 1 : position + 2])
            elif values and isinstance(piece.field.value, Number) and not records.is_naming(position):
                columns[tuple(piece.field.keys)].append(values[0].amount)
            for key in {key for value in values for key in _keys(value, is_held=True)}:
                self._holders[key].append(position)
        self._totals = {sum(column) for column in columns.values() if len(column) > 1}
        self._counts = set(records.list_sizes.values())
        self._currencies = {
            str(field.value).upper() for field in records.fields.values() if field.keys[-1:] == ["currency"]
        }

    def findings(self, alignment: Alignment, scopes: list[Scope]) -> Iterator[Finding]:
        text = alignment.statement.text
        values = read_values(text)
        for at, value in enumerate(values):
            own = [i for i, word in enumerate(alignment.words) if value.start <= word.start < value.end]
            if not own or alignment.typed.issuperset(i for i in own if i in alignment.content):
                continue
            is_scale = _SCALE.search(text, max(0, value.start - 8), value.start) and value.amount in (
                5,
                10,
                100,
            )
            if is_scale:
                alignment.accept(*value.span)
            elif finding := self._finding(alignment, _Said(value, own, _around(values, at), scopes[own[0]])):
                yield finding

    def _finding(self, alignment: Alignment, said: _Said) -> Finding | None:
        value = said.value
        nearby = [*alignment.chosen, *self._records.within(said.scope)]
        nearby += [p for key in _keys(value) for p in self._holders.get(key, ())[:_MOST_PEERS]]
        in_scope = (p for p in dict.fromkeys(nearby) if self._records.concerns(p, said.scope))
        backers = list(islice((p for p in in_scope if self._backs(p, value)), _MOST_RIVALS))
        is_derived = self._is_derived(alignment, said)
        is_affirmed = not alignment.denied[said.own[0]]
        rival = None if is_derived else self._rival_field(alignment, said, backers)
        if is_affirmed and (rival := rival or self._rival_in_prose(alignment, said, backers)):
            return rival
        if backers or is_derived:
            alignment.accept(value.start, self._counted_end(alignment, said, backers))
            return None
        if _is_idiom(value):
            return None
        if any(self._backs(position, value) for position in nearby):
            return absence("new value", value.text, f"{value.text} belongs to another record", decisive=True)
        return self._new_value(alignment, said)

    def _counted_end(self, alignment: Alignment, said: _Said, backers: list[int]) -> int:
        """`passed: 42` does not say what it counts, so it also backs the noun in "42 tests passed"."""
        following = alignment.words[said.own[-1] + 1 : said.own[-1] + 3]
        labels = {self._records.labels.get(position) for position in backers}
        is_count = said.value.kind == "number" and len(following) == 2 and (following[1].stem,) in labels
        return following[0].end if is_count else said.value.end

    def _new_value(self, alignment: Alignment, said: _Said) -> Finding:
        value = said.value
        for position in self._holders.get(abs(value.figure), ())[:_MOST_PEERS] if value.unit else ():
            for theirs in self._of_piece[position]:
                if (
                    theirs.figure == value.figure
                    and value.conflicts_with(theirs)
                    and value.bound == theirs.bound
                ):
                    return _other_value(value, theirs, position, is_sure=True)
        for position in alignment.chosen[:1]:
            for theirs in self._of_piece[position][:_MOST_RIVALS]:
                is_other_sort = {value.kind, theirs.kind} in ({"percent", "money"}, {"percent", "quantity"})
                if is_other_sort and theirs.figure == value.figure:
                    return _other_value(value, theirs, position, is_sure=True)
        if any(self._backs(p, replace(value, amount=-value.amount)) for p in self._fields_with(value)):
            return absence(
                "new value", value.text, f"the evidence has {value.text} with the other sign", decisive=True
            )
        numbers = [alignment.words[i].stem for i in said.own if alignment.words[i].is_number]
        # The digits may be there in a form that was not read as a value.
        is_spelt = all(stem in alignment.index.holders for stem in numbers) and not self._is_foreign(value)
        is_in_name = _NAME_BEFORE.search(alignment.statement.text, max(0, value.start - 2), value.start)
        is_sure = not is_spelt and not is_in_name and any(map(str.isdigit, value.text))
        kind = "loose value" if is_spelt else "new value"
        return absence(kind, value.text, f"the evidence lacks {value.text}", decisive=is_sure)

    def _fields_with(self, value: Value) -> list[int]:
        holders = self._holders.get(abs(value.figure), ())[:_MOST_PEERS] if value.amount else ()
        return [position for position in holders if position in self._records.fields]

    def _is_foreign(self, value: Value) -> bool:
        return value.kind == "money" and bool(self._currencies) and value.unit not in self._currencies

    def _backs(self, piece: int, value: Value) -> bool:
        takes_any_unit = piece in self._records.fields and not self._is_foreign(value)
        return any(_follows(value, theirs, takes_any_unit) for theirs in self._of_piece[piece])

    def _is_derived(self, alignment: Alignment, said: _Said) -> bool:
        """The length of a list, as in "3 orders", or the sum of a column."""
        value, following = said.value, alignment.words[said.own[-1] + 1 : said.own[-1] + 2]
        is_count = (
            value.kind == "number" and value.amount in self._counts and any(w.is_content for w in following)
        )
        return bool(self._records.fields) and (
            is_count or (value.kind in ("number", "money") and value.amount in self._totals)
        )

    def _rival_in_prose(self, alignment: Alignment, said: _Said, backers: list[int]) -> Finding | None:
        """Another value in the very place that the statement speaks of."""
        if not alignment.chosen or alignment.chosen[0] in self._records.fields:
            return None
        value, best = said.value, alignment.chosen[0]
        piece = alignment.index.pieces[best]
        is_mirror = alignment.mirrors(best, *value.span)
        for theirs in self._of_piece[best][:_MOST_RIVALS]:
            if not value.conflicts_with(theirs) or any(
                other.follows_from(theirs) for other in said.all_values
            ):
                continue
            if best in backers:
                if _is_in_the_wrong_clause(alignment, said, piece, theirs):
                    return _other_value(value, theirs, best, is_sure=True)
            elif is_mirror or _neighbours(alignment.words, value) & _neighbours(piece.words, theirs):
                is_sure = is_mirror or (not backers and any(map(str.isdigit, value.text)))
                return _other_value(value, theirs, best, is_sure=is_sure)
        return None

    def _rival_field(self, alignment: Alignment, said: _Said, backers: list[int]) -> Finding | None:
        """A field that is named beside the value, and holds another."""
        records, value = self._records, said.value
        around = alignment.words[max(0, said.own[0] - 2 * _REACH) : said.own[-1] + _REACH + 1]
        stems = {word.stem for word in around}
        if _is_idiom(value) or any(
            p not in records.fields or stems.intersection(records.labels[p]) for p in backers
        ):
            return None
        if any(map(records.is_naming, backers)):
            return None
        for label, _, _ in records.labels_in(around):
            fields = records.labelled(label, said.scope)
            if any(self._backs(position, other) for position in fields for other in said.all_values):
                continue
            for position in fields:
                if any(
                    value.comparable(theirs) or _is_bare(value, theirs) for theirs in self._of_piece[position]
                ):
                    field = records.fields[position]
                    reason = f"{dotted(field.path)} is {field.value}, not {value.text}"
                    is_sure = not backers or isinstance(field.value, Number)
                    return conflict("other value", value.text, reason, position, decisive=is_sure)
        return None


def _around(values: list[Value], at: int) -> list[Value]:
    return values[max(0, at - _MOST_RIVALS) : at + _MOST_RIVALS]


def _other_value(value: Value, theirs: Value, piece: int, *, is_sure: bool) -> Finding:
    reason = f"the evidence says {theirs.text}, not {value.text}"
    return conflict("other value", value.text, reason, piece, decisive=is_sure)


def _is_in_the_wrong_clause(alignment: Alignment, said: _Said, piece: Piece, theirs: Value) -> bool:
    """Whether it is like "adults pay $10" against "adults pay $20 and children pay $10"."""
    rest = {alignment.words[i].stem for i in alignment.content if i not in said.own}
    fitting = [
        clause
        for clause in _CLAUSE.finditer(piece.text)
        if rest <= {word.stem for word in piece.words if clause.start() <= word.start < clause.end()}
    ]
    if len(rest) < 2 or len(fitting) != 1 or not fitting[0].start() <= theirs.start < fitting[0].end():
        return False
    # What follows a bare "and" may be more of the same clause: "won in 2005 and 2011".
    clauses = [clause[0] for clause in _CLAUSE.finditer(piece.text) if said.value.text in clause[0]]
    shares_a_word = all(rest & {word.stem for word in words_of(clause)} for clause in clauses)
    return bool(clauses) and fitting[0][0] not in clauses and shares_a_word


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


def _keys(value: Value, *, is_held: bool = False) -> list[object]:
    """What to look a value up by. A bound or a unit may be met by any value of its kind."""
    keys: list[object] = [value.key, abs(value.figure)]
    if value.bound == "..":
        keys.append(value.upper / value.scale)
    if value.kind == "percent":
        keys.append(value.figure / 100)
    if value.unit and value.bound != "=":
        keys.append(("number", ""))
    if is_held or value.bound != "=" or value.kind != "number":
        keys.append((value.kind, value.unit))
    return keys + [("part", at, part) for at, part in enumerate(value.calendar or ()) if part is not None]


def _is_bare(value: Value, theirs: Value) -> bool:
    return theirs.kind == "number" and value.kind in ("money", "quantity", "percent", "ordinal")


def _follows(value: Value, theirs: Value, takes_any_unit: bool) -> bool:
    if value.follows_from(theirs):
        return True
    if value.bound == theirs.bound == "=" and value.kind == theirs.kind:
        return False
    if theirs.bound != "=" and value.comparable(theirs) and value.unit == theirs.unit:
        # Dropping a "more than", or naming one end of a range, is loose but invents no number.
        return (value.amount in (theirs.amount, theirs.upper) and not value.conflicts_with(theirs)) or (
            value.bound in ("=", "~") and value.amount == theirs.amount
        )
    if takes_any_unit and _is_bare(value, theirs):
        # A field has no unit, and may hold a share as a fraction.
        amounts = {theirs.amount * value.scale}
        amounts |= {theirs.amount * 100 * value.scale} if value.kind == "percent" else set()
        return any(value.follows_from(replace(value, amount=amount, bound="=")) for amount in amounts)
    return (
        value.kind == "number"
        and theirs.kind in ("money", "quantity", "percent", "ordinal")
        and (value.bound == "=" and value.amount == theirs.figure)
    )


def _is_idiom(value: Value) -> bool:
    """Words such as "one", "first" and "a day" are seldom measurements."""
    return value.text.lower() in ("one", "first", "second") or value.text.lower().startswith(("a ", "an "))


def _neighbours(words: list[Word], value: Value) -> set[tuple[str, str]]:
    before = [word.stem for word in words if word.is_content and word.end <= value.start][-1:]
    after = [word.stem for word in words if word.is_content and word.start >= value.end][:1]
    return {("before", stem) for stem in before} | {("after", stem) for stem in after}
