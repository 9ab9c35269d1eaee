"""The facts of one predicate, stored for joins."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, cast

from veritool.claims.syntax import Term, Var

Row = tuple[str, ...]
Positions = tuple[int, ...]
ABSENT = sys.maxsize


def packed(values: Sequence[str]) -> str | Row:
    """A lone value stands for itself, which saves a tuple for each fact of a binary predicate."""
    return values[0] if len(values) == 1 else tuple(values)


class Relation:
    """Rows in the order of their arrival, each with a stamp that says when it came.

    Joins see only the first `settled` rows. The rest were found in the current round.
    """

    __slots__ = ("_indexes", "columns", "settled", "stamps")

    def __init__(self, arity: int, given: Collection[Row]) -> None:
        self.columns: list[list[str]] = [[row[position] for row in given] for position in range(arity)]
        # All but the last value -> the last value -> its stamp.
        self.stamps: defaultdict[str | Row, dict[str, int]] = defaultdict(dict)
        self.settled = len(given)
        for prefix, last in zip(self._project(range(arity - 1), 0), self.columns[-1], strict=True):
            self.stamps[prefix][last] = 0
        self._indexes: dict[Positions, tuple[int, defaultdict[Any, list[Any]]]] = {}

    def __len__(self) -> int:
        return len(self.columns[0])

    def stamp(self, row: Row) -> int:
        last_values = self.stamps.get(packed(row[:-1]))
        return ABSENT if last_values is None else last_values.get(row[-1], ABSENT)

    def add(self, row: Row, stamp: int) -> bool:
        """Whether the row is new."""
        last_values = self.stamps[packed(row[:-1])]
        if row[-1] in last_values:
            return False
        last_values[row[-1]] = stamp
        for position, column in enumerate(self.columns):
            column.append(row[position])
        return True

    def rows(self, start: int, stop: int) -> Iterator[Row]:
        return zip(*[column[start:stop] for column in self.columns], strict=True)

    def groups(self, start: int) -> Iterable[tuple[str | Row, list[str]]]:
        """The settled rows from `start` on, as each prefix with its last values."""
        groups = defaultdict(list)
        prefixes = self._project(range(len(self.columns) - 1), start)
        for prefix, last in zip(prefixes, self.columns[-1][start : self.settled], strict=True):
            groups[prefix].append(last)
        return groups.items()

    def index(self, known: Positions) -> dict[Any, list[Any]]:
        """The packed values at `known` -> the packed other values of each settled row that has them.

        An index catches up when it is asked for, so one that is seldom used costs little.
        """
        done, index = self._indexes.get(known) or (0, defaultdict(list))
        if done < self.settled:
            others = [position for position in range(len(self.columns)) if position not in known]
            for key, rest in zip(self._project(known, done), self._project(others, done), strict=True):
                index[key].append(rest)
            self._indexes[known] = (self.settled, index)
        return index

    def _candidates(self, pattern: Sequence[Term]) -> list[Any]:
        fixed = {place: term for place, term in enumerate(pattern) if not isinstance(term, Var)}
        if len(fixed) == len(pattern):
            return [] if self.stamp(cast(Row, pattern)) == ABSENT else [()]
        return self.index(tuple(fixed)).get(packed(list(fixed.values())), [])

    def count(self, pattern: Sequence[Term]) -> int:
        """How many rows have the pattern's constants."""
        return len(self._candidates(pattern))

    def matching(self, pattern: Sequence[Term]) -> Iterator[Row]:
        """The rows that have the pattern's constants, and equal values wherever it repeats a variable."""
        variables = [term for term in pattern if isinstance(term, Var)]
        if len(set(variables)) == len(pattern):
            yield from self.rows(0, self.settled)
            return
        for rest in self._candidates(pattern):
            values: dict[Term, str] = {}
            pairs = zip(variables, [rest] if len(variables) == 1 else rest, strict=True)
            if all(values.setdefault(variable, value) == value for variable, value in pairs):
                yield tuple([values[term] if isinstance(term, Var) else term for term in pattern])

    def _project(self, positions: Sequence[int], start: int) -> Iterable[Any]:
        columns = [self.columns[position][start : self.settled] for position in positions]
        if not columns:
            return [()] * (self.settled - start)
        return columns[0] if len(columns) == 1 else zip(*columns, strict=True)
