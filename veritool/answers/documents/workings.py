"""What follows from one record or one list: sums, differences, products, durations and extremes.

Each working is true of the records, whatever a claim says. It explains a figure that no field holds, supports
it where the claim's words say so, and is spelt out for a model, which can neither add nor compare.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from functools import cache
from itertools import chain, combinations, pairwise, permutations
from typing import Literal, NamedTuple

from veritool.answers.documents.figures import Figures, is_moment
from veritool.answers.documents.findings import Finding, conflict
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import MONEY, PRICES, is_id, is_part, is_state_word, key_name, label_of
from veritool.answers.documents.records import Records
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.trees import Path, record_of
from veritool.answers.values import TypedValue
from veritool.answers.words import stems_of
from veritool.regexes import regex

_COMPARES = regex(r"\b(?:[a-z]{3,}est|[a-z]{3,}er (?:than|one)|cheaper|better|worse|best|worst|most|least)\b")
_OF = regex(r" (?:out )?of (?:the |your |an? )?")
_MOMENT = regex(r"\d{4}-\d\d-\d\d.*|\d\d:\d\d")
_DAY = "2000-01-01T"
_ENDS = stems_of("start begin end finish departure arrival")
_LEFT = stems_of("left remaining free available")
_MOST_FIGURES = 8
_MOST_TERMS = 4


class Working(NamedTuple):
    """`fields` are those that it rests on: of a list's total, the name of each row. `text` has a # for it."""

    kind: Literal["duration", "interval", "tally", "sum", "remainder", "difference", "product", "total"]
    amount: Fraction
    text: str
    fields: list[Piece]


class Workings:
    def __init__(self, records: Records, figures: Figures) -> None:
        self._records, self._figures = records, figures
        self._columns = cache(self._columns_of)

    def of(self, value: TypedValue, fields: Iterable[Piece]) -> Iterator[Working]:
        """The ways in which the value follows from the record of one of the fields, or from its list."""
        if is_moment(value) or value.bound != "=":
            return
        records = _records_of(fields)
        totals = map(self._totals, self._lists_of(records)) if value.kind == "money" else ()
        times = map(self._durations, records) if value.unit == "duration" else ()
        for working in chain(*times, *map(self._sums, records), *totals):
            if working.amount in (value.amount, value.figure):
                yield working

    def told(self, claim: Statement, fields: Sequence[Piece]) -> list[str]:
        """In sentences, for the records that the fields belong to."""
        told = []
        for value in (value for value in claim.values if not self._figures.holders(value)):
            told += [w.text.replace("#", value.text) for w in self.of(value, fields) if w.text][:1]
        # With `seats` and `seats_used`, a claim of what is left may give the wrong one.
        if not _LEFT.isdisjoint(word.stem for word in claim.words):
            for working in (w for r in _records_of(fields) for w in self._sums(r) if w.kind == "remainder"):
                scale = self._figures.of_piece[working.fields[0]][0].value.scale
                told.append(f"That leaves {float(working.amount / scale):.10g}.")
        if _COMPARES.search(claim.text):
            told += [
                f"{self._name(f).text} has the {word} {key_name(f)}." for word, f in self.extremes(fields)
            ]
        return list(dict.fromkeys(told))

    def extremes(self, fields: Iterable[Piece]) -> Iterator[tuple[str, Piece]]:
        """The one "lowest" and "highest" of each column, in the lists that hold the fields."""
        for column in chain(*map(self._columns, self._lists_of(_records_of(fields)))):
            for word, extreme in (("lowest", min(column.values())), ("highest", max(column.values()))):
                if len(found := [field for field in column if column[field] == extreme]) == 1:
                    yield word, found[0]

    def wrong_share(self, claim: Statement) -> Finding | None:
        """In "18 of the 20", the first figure is the whole, or the second is not what the tally comes to."""
        for share, whole in pairwise(claim.values):
            is_share = _OF.fullmatch(claim.text, share.end, whole.start) and share.bound == whole.bound == "="
            held = [one.piece for one in self._figures.holders(share)] if is_share else []
            if len(held) != 1 or not (held[0].is_field and held[0].leaf.keys):
                continue
            parts = [field for field in self._records.beside(held[0]) if is_part(field, held[0])]
            if parts and share.amount >= whole.amount:
                return conflict(share.text, parts[0])
            tally = self._tally(record_of(held[0].leaf.path))
            totals = {sum(tally.values()), sum(n for f, n in tally.items() if key_name(f) != "skipped")}
            is_held = any(one.piece is not held[0] for one in self._figures.holders(whole))
            if held[0] in tally and len(tally) > 1 and whole.amount not in totals and not is_held:
                counts = ", ".join(f"{count.text} {key_name(count)}" for count in tally)
                return conflict(whole.text, held[0], f"the evidence counts {counts}")
        return None

    def intervals(self) -> set[Fraction]:
        return {working.amount for record in self._records.of_record for working in self._durations(record)}

    def quantity(self, field: Piece) -> int:
        """How often a price counts."""
        beside = self._records.beside(field) if field.is_field and label_of(field) & PRICES else []
        counts = (f.leaf.value for f in beside if key_name(f) in ("qty", "quantity"))
        return next((count for count in counts if isinstance(count, int)), 1)

    def _durations(self, record: Path) -> Iterator[Working]:
        """The seconds between two of its dates or times. From a start to an end is how long it lasts."""
        moments = [field for field in self._records.of_record[record] if _MOMENT.fullmatch(field.text)]
        for pair in combinations(moments[:_MOST_FIGURES], 2):
            with contextlib.suppress(ValueError, TypeError):
                one, other = (
                    datetime.fromisoformat(f.text if "-" in f.text else _DAY + f.text) for f in pair
                )
                seconds = Fraction(abs(one - other).total_seconds())
                if all(label_of(field) & _ENDS for field in pair):
                    yield Working("duration", seconds, "It lasts #.", list(pair))
                else:
                    yield Working("interval", seconds, "", list(pair))

    def _sums(self, record: Path) -> Iterator[Working]:
        amounts, tally = self._amounts(record), self._tally(record)
        if len(tally) > 1:
            shares = " ".join(f"{key_name(count).capitalize()}: {count.text} of #." for count in tally)
            yield Working("tally", sum(tally.values(), Fraction()), shares, list(tally))
        for terms in (list(some) for n in range(2, _MOST_TERMS + 1) for some in combinations(amounts, n)):
            text = f"{' plus '.join(map(key_name, terms)).capitalize()} is #."
            yield Working("sum", sum(map(amounts.__getitem__, terms), Fraction()), text, terms)
        for one, other in permutations(amounts, 2):
            text = f"{key_name(other).capitalize()} is # less than {key_name(one)}. That leaves #."
            yield Working(
                "remainder" if is_part(other, one) else "difference",
                amounts[one] - amounts[other],
                text,
                [one, other],
            )
            yield Working("product", amounts[one] * amounts[other], "That is # in all.", [one, other])

    def _totals(self, path: Path) -> Iterator[Working]:
        """Of each short column of money. A price counts as often as its quantity says."""
        for column in self._columns(path):
            if label_of(next(iter(column))) & MONEY and len(column) <= _MOST_FIGURES:
                total = sum((amount * self.quantity(field) for field, amount in column.items()), Fraction())
                rows = " and ".join(f"{self.quantity(field)} {self._name(field).text}" for field in column)
                yield Working("total", total, f"{rows} come to #.", list(map(self._name, column)))

    def _amounts(self, record: Path) -> dict[Piece, Fraction]:
        """Its first few fields that are one figure and no id."""
        amounts = [
            (field, held[0].value.amount)
            for field in self._records.of_record[record]
            if len(held := self._figures.of_piece[field]) == 1
            if len(field.words) <= 2 and not is_moment(held[0].value) and not is_id(field)
        ]
        return dict(amounts[:_MOST_FIGURES])

    def _tally(self, record: Path) -> dict[Piece, Fraction]:
        """Its counts of how things ended, such as `passed` and `failed`."""
        return {
            f: n
            for f, n in self._amounts(record).items()
            if is_state_word(key_name(f)) or key_name(f) == "errors"
        }

    def _lists_of(self, records: list[Path]) -> list[Path]:
        return list(dict.fromkeys(row[:-1] for row in records if self._records.is_listed(row)))

    def _columns_of(self, path: Path) -> list[dict[Piece, Fraction]]:
        """Those that each row of a list has."""
        rows = [row for row in self._records.of_record if row[:-1] == path and isinstance(row[-1], int)]
        columns: dict[str, dict[Piece, Fraction]] = defaultdict(dict)
        for field, amount in (one for row in rows for one in self._amounts(row).items()):
            columns[key_name(field)][field] = amount
        return [column for column in columns.values() if len(column) == len(rows)]

    def _name(self, field: Piece) -> Piece:
        record = self._records.beside(field)
        return next((other for other in record if key_name(other) in ("name", "title")), record[0])


def _records_of(fields: Iterable[Piece]) -> list[Path]:
    return list(
        dict.fromkeys(record_of(field.leaf.path) for field in fields if field.is_field and field.leaf.keys)
    )
