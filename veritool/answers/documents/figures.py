"""Where the evidence holds a number, an amount, a date or a time, however each is written."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.numerals import values_in
from veritool.answers.documents.trees import record_of
from veritool.answers.value_reader import read_values
from veritool.answers.values import TypedValue
from veritool.regexes import regex

_MOMENTS = ("date", "time", "code")
_PLAIN = ("number", "ordinal")
_WITHOUT_CENTS = ("JPY", "KRW", "VND")
_COUNTED = regex(r"\b(?:count|quantity|qty|stock|seats|age|year|size|zip)\b")
_PRICED = regex(r"price|cost|fee|fare|amount|total|balance|value|rate|pay")
_MOST_COUNTED = 20
_NOISE = Fraction(1, 10**9)
# `rent_month` is no length of time, and `price_min` no number of minutes.
_UNIT_NAMES = {"pct": "%"} | dict.fromkeys(["min", "m", "second", "hour", "day", "week", "month", "year"], "")


class Held(NamedTuple):
    """`currency` is that of a plain number's record, if it names one."""

    value: TypedValue
    piece: Piece
    currency: str = ""


@functools.lru_cache(maxsize=4096)
def unit_named(key: str) -> str:
    """The unit that a key ends in, as `timeout_ms` does and `doses_per_day` does not, spelt to be read."""
    *others, word = key.split() or [""]
    word = "" if others[-1:] in (["per"], ["a"]) else _UNIT_NAMES.get(word, word)
    word = "min" if key.endswith(("delay min", "duration min", "time min")) else word
    return next((w for w in (word, word.upper()) if w and read_values(f"7 {w}")[0].kind in _UNITS), "")


_UNITS = ("money", "quantity", "percent")


def is_moment(value: TypedValue) -> bool:
    return value.kind in _MOMENTS


def is_count(value: TypedValue) -> bool:
    is_whole = value.figure.denominator == 1 and 0 <= value.figure <= _MOST_COUNTED
    return is_whole and (value.kind == "number" or value.unit == "duration")


def ends_of(value: TypedValue) -> list[TypedValue]:
    """A range is held if both of its ends are."""
    if value.bound != "..":
        return [value]
    return [replace(value, bound="="), replace(value, bound="=", amount=value.upper)]


class Figures:
    def __init__(self, index: Index) -> None:
        self.of_piece: dict[Piece, list[Held]] = {}
        self._by_size: dict[Fraction, list[Held]] = defaultdict(list)
        self._distinct: dict[tuple[str, str], list[Held]] = defaultdict(list)
        currencies = {
            record_of(leaf.path): named[0].unit
            for leaf in index.leaves
            if leaf.keys[-1:] == ["currency"] and (named := read_values(f"7 {leaf.value}"))
        }
        for piece in index.pieces:
            currency = currencies.get(record_of(piece.leaf.path), "") if currencies else ""
            self.of_piece[piece] = [Held(value, piece, currency) for value in _values_of(piece, currency)]
            for held in (*self.of_piece[piece], *(Held(value, piece) for value in _in_keys(piece))):
                self._distinct[held.value.key, held.currency].append(held)
                for size in (
                    set() if is_moment(held.value) else {abs(held.value.amount), abs(held.value.figure)}
                ):
                    self._by_size[size].append(held)

    def holders(self, value: TypedValue) -> list[Held]:
        """Those that give this very value. Its sign and any bound are left to other checks."""
        if is_moment(value):
            return [h for own in self._distinct.values() if _is_same_moment(value, own[0].value) for h in own]
        sizes = {abs(value.amount), abs(value.figure), abs(value.figure) * 100, abs(value.figure) / 100}
        return [held for size in sizes for held in self._by_size.get(size, ()) if _is_same(value, held)]

    def come_near(self, value: TypedValue, *, is_foreign: bool) -> bool:
        """Whether one is within the value's bound, rounds or converts to it, or has it as a part."""
        return any(_is_near(value, own[0], is_foreign) for own in self._distinct.values())


def _values_of(piece: Piece, currency: str) -> Iterator[TypedValue]:
    values = piece.values
    if piece.is_field and piece.leaf.keys and len(values) == 1 and values[0].text == piece.text:
        # The key above may name it: `latency_ms.p99`.
        unit = unit_named(piece.leaf.keys[-1]) or "".join(
            unit_named(k) for k in piece.leaf.keys[-2:-1] if " " in k
        )
        if unit and values[0].kind == "number":
            values = read_values(f"{piece.text} {unit}")
            values = [replace(v, unit=currency) if unit.startswith("cent") else v for v in values]
    return (_denoised(end) for value in values for end in ends_of(value))


def _denoised(value: TypedValue) -> TypedValue:
    """A tool that adds up floats returns 36.129999999999995 for 36.13."""
    if value.step < _NOISE and abs((cents := round(value.amount, 4)) - value.amount) < _NOISE and cents:
        return replace(value, amount=cents)
    return value


def _in_keys(piece: Piece) -> Iterator[TypedValue]:
    return (value for key in piece.leaf.path if isinstance(key, str) for value in _key_values(key))


@functools.lru_cache(maxsize=4096)
def _key_values(key: str) -> list[TypedValue]:
    return values_in(key.replace("_", " "))


def _is_same_moment(value: TypedValue, held: TypedValue) -> bool:
    """One of them may lack the year, or the half of the day."""
    if value.kind == "code":
        return held.kind == "code" and (
            value.unit == held.unit or held.unit.endswith(value.unit[-10:].rjust(7, "#"))
        )
    if value.kind == held.kind == "date" and value.parts[2] is not None and held.parts[0] is None:
        return value.parts[1:3] == held.parts[1:3]
    return value.follows_from(held)


def _is_same(value: TypedValue, held: Held) -> bool:
    other = held.value
    if value.kind == "money" and is_no_money(held):
        return False
    if (value.unit, other.unit) == ("degrees", "temperature"):
        return value.figure == other.figure
    if value.kind not in _PLAIN and other.kind not in _PLAIN:
        return (
            value.kind == other.kind
            and other.unit in (value.unit, "")
            and abs(value.amount) == abs(other.amount)
        )
    mine, theirs = abs(value.figure), abs(other.figure)
    if value.kind == "money" and held.currency:
        # Payment services count in whole cents, where the currency has them.
        may_be_cents = "." not in other.text and held.currency not in _WITHOUT_CENTS
        return value.unit == held.currency and (theirs == mine or (may_be_cents and theirs == mine * 100))
    if _are_versions(value, held):
        return value.text == other.text
    if (value.kind == "percent" and mine == theirs * 100) or (
        other.kind == "percent" and theirs == mine * 100
    ):
        return True
    return mine == theirs or (other.kind == "money" and mine == abs(other.amount))


def is_no_money(held: Held) -> bool:
    """Twelve free seats do not back "$12"."""
    keys = " ".join(held.piece.leaf.keys[-2:])
    is_bare = held.value.kind in _PLAIN and held.piece.is_field
    return is_bare and bool(_COUNTED.search(keys)) and not _PRICED.search(keys)


def _are_versions(value: TypedValue, held: Held) -> bool:
    """Version 1.10 is not 1.1."""
    is_version = held.piece.is_field and "".join(held.piece.leaf.keys[-1:]).endswith("version")
    return is_version and value.kind == "number" and "." in value.text and "." in held.value.text


def _on_the_clock(time: int) -> tuple[int, ...]:
    """Its hour in either half of the day. One that has seconds may be a duration, told as "52:31"."""
    hour, minute, second = time // 3600, time // 60 % 60, time % 60
    return (hour, hour + 12, minute, second) if second else (hour, hour + 12)


def _is_near(value: TypedValue, held: Held, is_foreign: bool) -> bool:
    other = held.value
    if is_moment(other) or is_moment(value):
        if value.kind == "code":
            return other.text.startswith(value.text) or value.unit == str(other.figure)
        if value.kind == "time":
            # Clocks are read to the minute.
            return (
                other.kind == "time" and value.parts[0] == (other.parts[0] or 0) // 60 * 60 != other.parts[0]
            )
        if value.kind == "date":
            # A day stands without its month in another language, and in "3 to 17 August".
            months = (date.parts[1] for date in held.piece.values if date.kind == "date")
            return value.parts[2] == other.figure and (held.piece.is_foreign or value.parts[1] in months)
        if other.kind == "code":
            return value.kind == "number" and value.text in other.text.replace("-", " ").split()
        parts = _on_the_clock(other.parts[0] or 0) if other.kind == "time" else other.parts[:3]
        return value.follows_from(other) or (value.kind in _PLAIN and value.figure in parts)
    if _are_versions(value, held) or (value.kind == "money" and is_no_money(held)):
        return False
    # In another language, a unit may not be known, and a point may mark thousands.
    if (is_foreign or held.piece.is_foreign) and value.kind != "money":
        return abs(value.figure) in (abs(other.figure), other.figure * 1000, other.figure / 1000)
    if value.kind == other.kind == "quantity" and value.unit != other.unit and held.piece.is_field:
        return abs(value.figure) == abs(other.figure)  # its unit was a guess from the key
    if other.kind in _PLAIN and held.currency in ("", value.unit):
        other = replace(other, kind=value.kind, unit=value.unit, amount=other.amount * value.scale)
    if not value.comparable(other) or other.unit not in (value.unit, ""):
        return False
    gap = abs(abs(other.amount) - abs(value.amount))
    if value.kind == "money" and value.bound != "=":
        # Any large amount is above some price. "Under $300" may be said of $260, but "under $317" is not.
        return value.follows_from(other) and gap <= 5 * value.last_place
    if value.kind == "money" and value.step == 1:
        # People drop the cents only of a large amount.
        return gap == 0 or (other.step < 1 and value.amount >= 1000 and gap < 1)
    return value.follows_from(other) or (other.step < value.step and 2 * gap < value.step)
