"""Figures that an answer has worked out without showing how.

Almost any whole number is the sum or difference of two among a hundred others. So only the figures next to
it in the answer, or those of evidence that has only a few, may be combined freely. A wider search counts only
if it misses nearly all of the neighbouring values, and so would have missed an invented one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, chain, combinations
from typing import NamedTuple

from veritool.answers.documents.arithmetic import wrong_sum
from veritool.answers.documents.figures import is_count, is_moment, is_no_money
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.keys import is_id
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.trees import Path, record_of
from veritool.answers.values import HALF_DAY, TypedValue
from veritool.answers.words import LISTS, stems_of

_NEXT_TO = 5
_FEW = 6
_MOST_TERMS = 10
_MOST_FIGURES = 1000
_MOST_SEARCHED = 300
# A search may hit this many of the values within so many steps of the one that is sought. Only one, if
# nothing says that the value is worked out, or if the search takes any two of many figures.
_MOST_BY_CHANCE, _STEPS = 3, 40
DERIVED = stems_of(LISTS["derived"])
_IMPLIED = {"both": 2, "year": 12, "yearly": 12, "annually": 12}


class _Search(NamedTuple):
    """It reaches one of `terms`, plus or minus one of `others`, times a count."""

    terms: Collection[int]
    others: Collection[int] = (0,)

    def reaches(self, goal: int, counts: Collection[int]) -> bool:
        sizes = {goal, *(goal // count for count in counts if goal % count == 0)}
        terms = (
            (term, other) for s in sizes for other in self.others for term in (s + other, abs(s - other))
        )
        return any(term in self.terms and term != other for term, other in terms)


class _Columns(NamedTuple):
    """The totals of some columns, the sums and differences within the short ones, and all their figures."""

    totals: set[int]
    parts: set[int]
    figures: set[int]

    @classmethod
    def of(cls, columns: Collection[list[int]]) -> _Columns:
        return cls(
            {sum(column) for column in columns if len(column) > 1},
            {part for own in columns if len(own) <= _NEXT_TO + 1 for part in _sums(own) | _pairs(own)},
            {figure for column in columns for figure in column},
        )


class Derivations:
    """`is_held` tells whether the evidence has a value of the statements as it stands."""

    def __init__(
        self,
        held: Holdings,
        statements: Sequence[Statement],
        is_held: Callable[[TypedValue], bool],
        moved: Iterable[str],
    ) -> None:
        self._figures, self._workings, self._statements = held.figures, held.workings, statements
        self._is_held, self._moved = is_held, {_whole(Fraction(amount)) for amount in moved}
        self._told = [(s, value) for s in statements for value in s.values if not is_moment(value)]
        self._places = defaultdict(list)
        for place, (_, value) in enumerate(self._told):
            self._places[value.key].append(place)
        self._counts = {count for statement in statements for count in _counts_in(statement)}
        self._counts |= {2 for s in statements for word in s.words if word.folded in ("each", "per")}
        self._searches_left = _MOST_SEARCHED
        self._found = {value.key for s in statements for value in wrong_sum(s)[1]}
        # What is worked out may be worked on in turn, further up too.
        for value in [*{value.key: value for _, value in self._told if not is_held(value)}.values()] * 2:
            if self.explain(value):
                self._found.add(value.key)

    def explain(self, value: TypedValue) -> bool:
        if value.kind == "time":
            # An hour and a half may be written "01:30".
            return value.text[-1].isdigit() and value.parts[0] in self._durations - {0}
        places = self._places.get(value.key, [])
        return value.key in self._found or any(map(self._follows, {*places[:2], *places[-1:]}))

    def _follows(self, place: int) -> bool:
        statement, value = self._told[place]
        goal, counts = _whole(value.amount), self._counts - {value.figure}
        own_counts = counts & _counts_in(statement)
        has_cue = statement.is_foreign or not DERIVED.isdisjoint(word.stem for word in statement.words)
        if self._is_held(value) and not has_cue:
            return False
        before, after = (
            [v for _, v in side if v.key != value.key and (self._is_held(v) or v.key in self._found)]
            for side in (self._told[max(0, place - 40) : place], self._told[place + 1 : place + 13])
        )
        few, beside = self._few, [*before[-_NEXT_TO:], *after[:_NEXT_TO]]
        if (value.unit == "duration" and value.amount in self._durations) or _is_share(value, beside + few):
            return True
        is_bare = value.kind == "number" and value.step == 1 and not has_cue and " of " not in statement.text
        if value.kind != "money" and not is_bare and _is_one_step(value, few, own_counts):
            return True
        earlier, later = ([_whole(v.amount) for v in side if _is_alike(v, value)] for side in (before, after))
        near = [*earlier[-_NEXT_TO:], *later[:2]]
        nearby = _Search(_pairs(near) | _runs(earlier[-_NEXT_TO:]) | {sum(earlier), *near})
        is_announced = has_cue or bool(own_counts)
        if is_announced and (nearby.reaches(goal, counts) or any(goal * count in near for count in counts)):
            return True
        self._searches_left -= 1
        if self._searches_left < 0:
            return False
        # Invented figures are round as often as true ones are.
        step = max(1, _whole(min(value.last_place, 10 * max(value.step, value.scale))))
        decoys = {goal + step * n for n in range(-_STEPS, _STEPS + 1) if n and goal + step * n > 0}
        for search in chain([nearby], self._searches(place, earlier + later)):
            allowed = _MOST_BY_CHANCE if is_announced and len(search.others) <= _MOST_TERMS else 1
            for times in (times for times in ((), own_counts, counts) if search.reaches(goal, times)):
                if sum(search.reaches(decoy, times) for decoy in decoys - self._of_all.figures) <= allowed:
                    return True
        return False

    def _searches(self, place: int, own: list[int]) -> Iterator[_Search]:
        """From narrow to wide: the answer's `own` figures, the records that it names, and all of them."""
        statement, value = self._told[place]
        # Lines of the answer that open alike make a column.
        lines = defaultdict(list)
        for other, term in self._told[max(0, place - 40) : place + 13]:
            if _whole(term.amount) in own:
                lines[other.text[: term.start].rstrip("+-−– ")].append(_whole(term.amount))
        yield from map(_Search, _Columns.of(lines.values())[:2])
        yield from map(_Search, (_runs(own), _pairs(own), _sums(list(dict.fromkeys(own))[-_MOST_TERMS:])))
        if value.kind in ("money", "number"):
            for totals, parts, figures in (*map(self._of_named, self._last_ids[statement]), self._of_all):
                yield _Search(totals)
                # Any figure of the evidence is a total less the rest, which explains nothing.
                if _whole(value.amount) not in self._of_all.figures:
                    yield from map(_Search, (parts, figures))
                    yield from (_Search(terms, set(own)) for terms in (totals, figures))
                    yield _Search(figures, self._moved)
                    yield _Search(figures | parts, figures)

    @cached_property
    def _few(self) -> list[TypedValue]:
        """All the figures of evidence that has only a few."""
        owned = (own for piece, own in self._figures.of_piece.items() if not is_id(piece))
        held = [one.value for own in owned for one in own if not is_moment(one.value)]
        return held if len(held) <= _FEW else []

    @cached_property
    def _amounts(self) -> list[tuple[Path, int]]:
        """The plain numbers and the money of the evidence. A price counts as often as its quantity says."""
        amounts = []
        for piece, own in self._figures.of_piece.items():
            for held in own:
                if held.value.kind in ("money", "number") and not (is_no_money(held) or is_id(piece)):
                    amount = _whole(held.value.amount) * self._workings.quantity(piece)
                    amounts.append((piece.leaf.path, amount))
                    if held.currency and isinstance(piece.leaf.value, int):
                        amounts.append(((*piece.leaf.path, "cents"), amount // 100))
        return amounts[-_MOST_FIGURES:]

    @cached_property
    def _of_all(self) -> _Columns:
        """The amounts under one key in one result, in one list or in all, and those of one record."""
        columns = defaultdict(list)
        for path, amount in self._amounts:
            row = max(depth for depth, step in enumerate(path) if isinstance(step, int))
            for column in {(path[0], len(path), path[-1]), (path[:row], path[row + 1 :]), record_of(path)}:
                columns[column].append(amount)
        return _Columns.of(columns.values())

    @cached_property
    def _last_ids(self) -> dict[Statement, list[list[str]]]:
        """The last two ids of records that the answer has given by each statement, and the last ten."""
        ids, last = [], {}
        for statement in self._statements:
            ids += [name.key for name in statement.identifiers if name.key in self._amounts_by_id]
            last[statement] = [ids[-2:], ids[-_MOST_TERMS:]]
        return last

    @cached_property
    def _amounts_by_id(self) -> dict[str, list[tuple[Path, int]]]:
        within = defaultdict(list)
        found: dict[str, list[tuple[Path, int]]] = defaultdict(list)
        for path, amount in self._amounts:
            for depth in range(1, len(path)):
                within[path[:depth]].append((path, amount))
        for leaf in (piece.leaf for piece in self._figures.of_piece):
            if leaf.keys and (amounts := within.get(record_of(leaf.path))):
                found[str(leaf.value).lstrip("#").lower()] += amounts[:_STEPS]
        return found

    def _of_named(self, ids: list[str]) -> _Columns:
        """The amounts under each key, in the records with these ids."""
        columns: dict[object, set[int]] = defaultdict(set)
        for path, amount in (one for name in ids for one in self._amounts_by_id[name]):
            columns[path[-1]].add(amount)
        return _Columns.of(list(map(list, columns.values())))

    @cached_property
    def _durations(self) -> set[Fraction | int]:
        """The seconds between two times of the answer, or of one record."""
        times = [v.parts[0] or 0 for s in self._statements for v in s.values if v.kind == "time"]
        between = {(b - a) % HALF_DAY for at, a in enumerate(times) for b in times[at + 1 : at + _NEXT_TO]}
        return between | self._workings.intervals()


def _counts_in(statement: Statement) -> set[int]:
    counts = {int(value.figure) for value in statement.values if is_count(value) and value.figure > 1}
    return counts | {_IMPLIED[word.folded] for word in statement.words if word.folded in _IMPLIED}


def _is_one_step(value: TypedValue, few: Sequence[TypedValue], counts: Collection[int]) -> bool:
    """A sum, a difference or a multiple of the figures as they are written, or plain minutes in hours."""
    figures, goal = [_whole(other.figure) for other in few], _whole(value.figure)
    reached = _pairs(figures) | _sums(figures) | {figure * count for figure in figures for count in counts}
    is_in_hours = value.unit == "duration" and any(
        60 * v.figure == value.amount != 60 * value.figure for v in few if v.kind == "number"
    )
    return is_in_hours or (goal in reached and goal not in figures)


def _is_share(value: TypedValue, others: Sequence[TypedValue]) -> bool:
    """A percentage that two others make, or an amount that is a percentage of another, more or less."""
    sizes = [abs(other.amount) for other in others if other.amount and other.kind != "percent"]
    if value.kind == "percent":
        shares = [100 * part / whole for whole in sizes for a in sizes for part in (a, abs(whole - a))]
    else:
        rates = [other.amount / 100 for other in others if other.kind == "percent"]
        shares = [size * part for size in sizes for rate in rates for part in (rate, 1 - rate, 1 + rate)]
    return any(2 * abs(share - abs(value.amount)) <= value.step for share in shares)


def _is_alike(one: TypedValue, other: TypedValue) -> bool:
    if {one.kind, other.kind} == {"money", "number"}:
        return not (is_count(one) or is_count(other))
    return one.kind == other.kind and one.unit == other.unit


def _whole(amount: Fraction) -> int:
    """In millionths, since whole numbers add up many times as fast as fractions."""
    return round(abs(amount) * 1_000_000)


def _pairs(terms: Iterable[int]) -> set[int]:
    return {total for a, b in combinations(terms, 2) for total in (a + b, abs(a - b))}


def _runs(terms: Sequence[int]) -> set[int]:
    """The sums of two or more in a row."""
    return {total for at in range(len(terms)) for total in list(accumulate(terms[at:]))[1:]}


def _sums(terms: Sequence[int]) -> set[int]:
    """The sums of any two or more."""
    return {sum(some) for size in range(2, len(terms) + 1) for some in combinations(terms, size)}
