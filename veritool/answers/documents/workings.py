"""The sums and comparisons that a claim makes of records, worked out for it. A model can do neither.

Each working is true of the records, whatever the claim says. It does not show that the claim says the same.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, combinations, pairwise, permutations
from typing import Literal, NamedTuple

from veritool.answers.documents.derivations import durations_of
from veritool.answers.documents.figures import Figures, is_moment
from veritool.answers.documents.findings import Finding, conflict
from veritool.answers.documents.index import Piece
from veritool.answers.documents.records import Records, is_id, is_part, is_state_word, label_of
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.trees import Path, record_of
from veritool.answers.values import TypedValue
from veritool.answers.words import stems_of
from veritool.regexes import regex

COUNTS, LEFT = stems_of("quantity qty count"), stems_of("left remaining free available")
UNIT_PRICES = stems_of("price cost")

_COMPARES = regex(r"\b(?:[a-z]{3,}est|[a-z]{3,}er (?:than|one)|cheaper|better|worse|best|worst|most|least)\b")
_PRICES = UNIT_PRICES | stems_of("amount total subtotal fee fare")
_ENDS = stems_of("start begin end finish departure arrival")
_SKIPPED = stems_of("skipped ignored")
_OF = regex(r" (?:out )?of (?:the |your )?")
_MOST_FIGURES = 8
_MOST_TERMS = 4


class Working(NamedTuple):
    """`fields` are those that it rests on: of a list's total, the name of each row."""

    kind: Literal["duration", "tally", "sum", "remainder", "difference", "product", "total"]
    text: str
    fields: list[Piece]


class Workings:
    def __init__(self, records: Records, figures: Figures) -> None:
        self._records, self._figures = records, figures

    def told(self, claim: Statement, pieces: Iterable[Piece]) -> list[str]:
        """In sentences, for the records that the pieces belong to."""
        fields = [piece for piece in pieces if piece.is_field and piece.leaf.keys]
        unheld = (value for value in claim.values if not self._figures.holders(value))
        told = [working.text for value in unheld if (working := self.of(value, fields))]
        if not LEFT.isdisjoint(word.stem for word in claim.words):
            told += [text for record in _records_of(fields) for text in self._remainders(record)]
        if _COMPARES.search(claim.text):
            told += [text for path in self._lists_of(fields) for text in self._extremes(path)]
        return list(dict.fromkeys(told))

    def of(self, value: TypedValue, fields: Iterable[Piece]) -> Working | None:
        """How the value follows from a record of one of the fields, or from the list that holds it."""
        if is_moment(value) or value.bound != "=":
            return None
        fields = [field for field in fields if field.leaf.keys]
        found = chain(
            *(self._of_record(record, value) for record in _records_of(fields)),
            *(self._of_list(path, value) for path in self._lists_of(fields)),
        )
        return next(found, None)

    def wrong_share(self, claim: Statement) -> Finding | None:
        """In "18 of the 20", the first figure is the whole, or the second is not what the tally comes to."""
        for share, whole in pairwise(claim.values):
            if not (_OF.fullmatch(claim.text, share.end, whole.start) and share.bound == whole.bound == "="):
                continue
            held = [one.piece for one in self._figures.holders(share)]
            if not (len(held) == 1 and held[0].is_field and held[0].leaf.keys):
                continue
            if parts := [field for field in self._records.fields_beside(held[0]) if is_part(field, held[0])]:
                return conflict(share.text, parts[0])
            tally = self._tally(record_of(held[0].leaf.path))
            totals = {sum(tally.values()), sum(n for f, n in tally.items() if not label_of(f) & _SKIPPED)}
            is_held = any(one.piece not in tally for one in self._figures.holders(whole))
            if held[0] in tally and len(tally) > 1 and whole.amount not in totals and not is_held:
                counts = ", ".join(f"{count.text} {_key(count)}" for count in tally)
                return conflict(whole.text, held[0], f"the evidence counts {counts}")
        return None

    def _tally(self, record: Path) -> dict[Piece, Fraction]:
        """Its counts of how things ended, such as `passed` and `failed`."""
        amounts = self._amounts(record).items()
        return {field: n for field, n in amounts if is_state_word(_key(field)) or _key(field) == "errors"}

    def _of_record(self, record: Path, value: TypedValue) -> Iterator[Working]:
        fields, amounts, said = self._records.of_record[record], self._amounts(record), value.text
        ends = (field.leaf for field in fields if label_of(field) & _ENDS)
        if value.unit == "duration" and value.amount in durations_of(ends):
            yield Working("duration", f"It lasts {said}.", fields[:1])
        goals, tally = (value.amount, value.figure), self._tally(record)
        if value.kind == "number" and len(tally) > 1 and sum(tally.values()) == value.amount:
            shares = " ".join(f"{_key(count).capitalize()}: {count.text} of {said}." for count in tally)
            yield Working("tally", shares, list(tally))
        for terms in (list(some) for n in range(2, _MOST_TERMS + 1) for some in combinations(amounts, n)):
            if sum(map(amounts.__getitem__, terms)) in goals:
                yield Working("sum", f"{' plus '.join(map(_key, terms)).capitalize()} is {said}.", terms)
        for one, other in permutations(amounts, 2):
            if amounts[one] - amounts[other] in goals:
                less = f"{_key(other).capitalize()} is {said} less than {_key(one)}. That leaves {said}."
                yield Working("remainder" if is_part(other, one) else "difference", less, [one, other])
            if amounts[one] * amounts[other] in goals:
                yield Working("product", f"That is {said} in all.", [one, other])

    def _of_list(self, path: Path, value: TypedValue) -> Iterator[Working]:
        columns = self._columns(path)
        counts = next((column for key, column in columns.items() if stems_of(key) <= COUNTS), {})
        for key, column in columns.items():
            if value.kind != "money" or not stems_of(key) & _PRICES:
                continue
            times = counts if stems_of(key) & UNIT_PRICES else {}
            total = sum(amount * times.get(name, 1) for name, amount in column.items())
            if total == value.amount and len(column) <= _MOST_FIGURES:
                rows = " and ".join(f"{times.get(name, '')} {name.text}".strip() for name in column)
                yield Working("total", f"{rows} come to {value.text}.", list(column))

    def _remainders(self, record: Path) -> Iterator[str]:
        """With `seats` and `seats_used`, a claim of what is left may give the wrong one."""
        amounts = self._amounts(record)
        for whole, part in permutations(amounts, 2):
            if is_part(part, whole):
                left = (amounts[whole] - amounts[part]) / self._figures.of_piece[whole][0].value.scale
                yield f"That leaves {float(left):.10g}."

    def _extremes(self, path: Path) -> Iterator[str]:
        for key, column in self._columns(path).items():
            for word, extreme in (("lowest", min(column.values())), ("highest", max(column.values()))):
                if len(names := [name for name, amount in column.items() if amount == extreme]) == 1:
                    yield f"{names[0].text} has the {word} {key}."

    def _amounts(self, record: Path) -> dict[Piece, Fraction]:
        """Its first few fields that are one figure and no id."""
        amounts = [
            (field, held[0].value.amount)
            for field in self._records.of_record[record]
            if len(held := self._figures.of_piece[field]) == 1
            if len(field.words) <= 2 and not is_moment(held[0].value) and not is_id(field)
        ]
        return dict(amounts[:_MOST_FIGURES])

    def _lists_of(self, fields: Iterable[Piece]) -> list[Path]:
        return list(dict.fromkeys(row[:-1] for row in _records_of(fields) if self._records.is_listed(row)))

    def _columns(self, path: Path) -> dict[str, dict[Piece, Fraction]]:
        """Those that each row of a list has, by the field that names the row."""
        rows = [row for row in self._records.of_record if row[:-1] == path and isinstance(row[-1], int)]
        columns: dict[str, dict[Piece, Fraction]] = defaultdict(dict)
        for row in rows:
            fields = self._records.of_record[row]
            name = next((field for field in fields if _key(field) in ("name", "title")), fields[0])
            for field, amount in self._amounts(row).items():
                columns[_key(field)][name] = amount
        return {key: column for key, column in columns.items() if len(column) == len(rows)}


def _records_of(fields: Iterable[Piece]) -> list[Path]:
    return list(dict.fromkeys(record_of(field.leaf.path) for field in fields))


def _key(field: Piece) -> str:
    return field.leaf.keys[-1]
