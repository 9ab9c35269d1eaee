"""Amounts as spreadsheets show them: `1,200.50`, `1.200,50 €`, `(35.25)`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veritool.errors import InputError

_CODES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|HKD|SGD|INR|KRW|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|TRY|ILS|AED"
_CURRENCY = rf"[A-Z]{{0,2}}[$£¥€₹₩₽₺₪₫₱₦₴฿]|{_CODES}|kr\.?|zł|Kč|Fr\."
_AMOUNT = re.compile(
    rf"(?P<open>\(?)(?P<sign>[-+]?) ?(?P<before>{_CURRENCY}|) ?(?P<inner>[-(]?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<last>[-)]?) ?(?P<after>{_CURRENCY}|)(?P<close>\)?)"
)
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019", "--'")
# For each decimal mark: the digits in no groups, in threes, or in India's twos; and the fraction.
_SPELLINGS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}([{other}' ])(?:[0-9]{{3}}\2)*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?:{re.escape(other)}[0-9]{{2}})+{re.escape(other)}[0-9]{{3}})"
        rf"(?:{re.escape(mark)}([0-9]+))?([eE][-+]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_LONGEST = 1000


class Cell(NamedTuple):
    line: int
    column: str
    text: str


class _Amount(NamedTuple):
    """`readings` has the plain numeral for each decimal mark with which the text makes sense."""

    currency: str
    readings: Mapping[str, str]


def _amount(text: str) -> _Amount | None:
    found = len(text) <= _LONGEST and _AMOUNT.fullmatch(
        unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY) if _has_only_digits(text) else text
    )
    if not found or (found["before"] and found["after"]):
        return None
    sign = _SIGNS.get("".join(found.group("open", "sign", "inner", "last", "close")))
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        if sign is not None and (parts := spelling.fullmatch(found["digits"])):
            whole, fraction = re.sub("[^0-9]", "", parts[1]) or "0", f".{parts[3]}" if parts[3] else ""
            readings[mark] = f"{sign}{whole}{fraction}{parts[4] or ''}"
    if found["before"] in ("$", "£") and "," in found["digits"] and "." in readings:
        readings.pop(",", None)
    return _Amount(found["before"] or found["after"], readings) if readings else None


def _has_only_digits(text: str) -> bool:
    """No power or footnote, which NFKC would turn into one more digit."""
    return all(character.isdecimal() or not character.isnumeric() for character in text)


def plain_numerals(file: str, cells: Iterable[Cell], delimiter: str) -> dict[str, str]:
    """The plain numeral for each text that is an amount. The decimal mark is settled once for the file."""
    amounts: dict[str, tuple[Cell, _Amount]] = {}
    currencies: dict[str, str] = {}
    for cell in cells:
        amount = amounts[cell.text][1] if cell.text in amounts else _amount(cell.text)
        if amount is None:
            continue
        amounts.setdefault(cell.text, (cell, amount))
        if (
            amount.currency
            and (usual := currencies.setdefault(cell.column, amount.currency)) != amount.currency
        ):
            cause = f"the column {cell.column!r} has amounts in {usual} and in {amount.currency}"
            raise InputError(f"{cause}; convert them to one currency", file, cell.line)
    shown = {mark for _, amount in amounts.values() if len(amount.readings) == 1 for mark in amount.readings}
    numerals = {}
    for text, (cell, amount) in amounts.items():
        readings = set(amount.readings.values())
        if len(readings) > 1 and len(shown) == 1:
            readings = {amount.readings[mark] for mark in shown}
        # A program writes 1.250 for one and a quarter. It is where semicolons separate that points may group.
        elif len(readings) > 1 and not shown and delimiter != ";" and text == amount.readings["."]:
            readings = {text}
        if len(readings) > 1:
            either = " or ".join(sorted(readings))
            cause = f"cannot tell whether {text!r} in the column {cell.column!r} is {either}"
            raise InputError(
                f"{cause}; save amounts with two decimals, or with no groups of digits", file, cell.line
            )
        (numerals[text],) = readings
    return numerals
