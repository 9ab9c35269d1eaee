"""CSV and TSV as people and spreadsheets save them, streamed with line numbers."""

from __future__ import annotations

import csv
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest

from veritool.errors import InputError
from veritool.files.text import FENCE, FENCE_CAUSE, StrPath, composed, read_lines

MAX_CELL_CHARACTERS = 16 * 2**20
MAX_TITLE_ROWS = 50

Row = tuple[int, list[str]]

_DELIMITERS = "\t,;|"
_SAMPLE_LINES = 200
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n?', re.IGNORECASE)
_CLOSES_EARLY = re.compile(r'"(?>(?:[^"]++|"")*)"\s*\S')
_NOT_A_LETTER = re.compile(r"[\W_]+")


def folded(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return _NOT_A_LETTER.sub("", name).casefold()


def _quoted_record(line: str, lines: Iterator[tuple[int, str]], delimiter: str) -> list[str]:
    """The cells of the record that starts with `line`. It takes more lines while a quoted cell is open."""

    def pieces() -> Iterator[str]:
        yield line
        for _, more in lines:
            yield more
        raise csv.Error("a quote is never closed")

    return next(csv.reader(pieces(), delimiter=delimiter, skipinitialspace=True))


def _split(lines: Iterator[tuple[int, str]], delimiter: str, name: str) -> Iterator[Row]:
    for number, line in lines:
        cells = line.split(delimiter)
        # Most TSV has no quoting, so there a cell such as `"Fats" Waller` is taken as it stands.
        if '"' in line and not (delimiter == "\t" and any(map(_CLOSES_EARLY.match, cells))):
            try:
                cells = _quoted_record(line, lines, delimiter)
            except csv.Error as error:
                too_long = (
                    f"a quoted cell may hold {MAX_CELL_CHARACTERS:,} characters; is a quote not closed?"
                )
                cause = too_long if "field limit" in str(error) else error
                raise InputError(f"the row that starts here cannot be read: {cause}", name, number) from None
        cells = [cell.strip() for cell in (cells if line.isascii() else map(composed, cells))]
        if any(cells):
            yield number, cells


def _regularity(sample: Sequence[tuple[int, str]], delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter cuts into the commonest number of cells, and that number."""
    widths: Counter[int] = Counter()
    # The sample may end inside a quoted cell. A real fault is reported when the rows are read.
    with suppress(InputError):
        for _, cells in _split(iter(sample), delimiter, ""):
            widths[len(cells)] += 1
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def split_rows(name: str, lines: Iterator[tuple[int, str]]) -> tuple[str, Iterator[Row]]:
    """The delimiter, and `(line number, cells)` for each row that is not blank. Cells are trimmed."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and sample[0][1].startswith(FENCE):
        raise InputError(FENCE_CAUSE, name, sample[0][0])
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0][1])):
        delimiter, sample = hint[1], sample[1:]
    else:
        scores = {candidate: _regularity(sample, candidate) for candidate in _DELIMITERS}
        # Text seldom holds a tab, so tabs win a tie even if commas give more cells.
        delimiter = max(_DELIMITERS, key=lambda each: (scores[each][0], each == "\t", scores[each][1]))
        if not scores[delimiter][0]:
            delimiter = ","
    return delimiter, _split(chain(sample, lines), delimiter, name)


def read_rows(path: StrPath) -> Iterator[Row]:
    yield from split_rows(os.fspath(path), read_lines(path))[1]


def _places(cells: Sequence[str], columns: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """Where each column is, if `cells` is the header. An earlier spelling wins over a later one."""
    names = [folded(cell) for cell in cells]
    places: dict[str, int] = {}
    for column, aliases in columns.items():
        for spelling in map(folded, (column, *aliases)):
            if spelling in names and names.index(spelling) not in places.values():
                places[column] = names.index(spelling)
                break
    return places


def _header_names(header: Row, places: Mapping[str, int], others: Collection[str], name: str) -> list[str]:
    number, cells = header
    names = list(cells)
    for column, place in places.items():
        if [folded(cell) for cell in cells].count(folded(cells[place])) > 1:
            raise InputError(f"two columns are named {cells[place]!r}", name, number)
        names[place] = column
    free = [place for place, cell in enumerate(cells) if cell and place not in places.values()]
    for column in others:
        alike = [place for place in free if cells[place] == column] or [
            place for place in free if cells[place] not in others and folded(cells[place]) == folded(column)
        ]
        if len(alike) > 1:
            raise InputError(f"two columns are named {cells[alike[0]]!r}", name, number)
        if alike and column not in places:
            names[alike[0]] = column
    return names


def _filled_width(cells: Sequence[str]) -> int:
    return max(place for place, cell in enumerate(cells) if cell) + 1


def is_wide(row: Row) -> bool:
    return sum(map(bool, row[1])) > 1


def read_table(
    path: StrPath,
    columns: Mapping[str, Iterable[str]],
    *,
    optional: Collection[str] = (),
    positional: bool = False,
    others: Collection[str] = (),
    rows: Iterator[Row] | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Stream `(line number, record)` for each row under the header.

    `columns` maps each wanted column to its other spellings. The header is the first row that has all but
    the `optional` ones; rows above it are titles. A record has the wanted columns that are there under
    their own names, and the others under their headers. With `positional`, a file may have no header, and
    its columns are then in the order of `columns`. A header that is one of `others`, but for its case and
    punctuation, is spelt as there. `rows` are the file's, if it is being read already.
    """
    name = os.fspath(path)
    rows = rows or read_rows(path)
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not top:
        return
    required = [column for column in columns if column not in optional]
    found = [_places(cells, columns) for _, cells in top]
    hits = [sum(column in places for column in required) for places in found]
    best = hits.index(max(hits))
    first_wide = next((place for place, row in enumerate(top) if is_wide(row)), 0)
    header = [cell.lower() for cell in top[best][1]]
    if hits[best] == len(required):
        names, start = _header_names(top[best], found[best], others, name), best + 1
    elif positional and hits[first_wide] < 2 and (len(top) <= MAX_TITLE_ROWS or is_wide(top[first_wide])):
        header, names, start = [""], list(columns), first_wide
    else:
        best = best if hits[best] > hits[first_wide] else first_wide
        missing = next(column for column in required if column not in found[best])
        spellings = ", ".join(map(repr, (missing, *columns[missing])))
        seen = ", ".join(repr(cell[:40]) for cell in top[best][1][:20])
        cause = f"the header needs a column named one of {spellings}; it has {seen}"
        if len(top) > MAX_TITLE_ROWS and not hits[best]:
            cause += f" (at most {MAX_TITLE_ROWS} rows may stand above it)"
        raise InputError(cause, name, top[best][0])
    for number, cells in chain(top[start:], rows):
        if cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header:
            continue
        if len(cells) > len(names) and (width := _filled_width(cells)) > len(names):
            cause = f"this row has {width} cells, but the table has {len(names)} columns"
            raise InputError(f"{cause}; put a cell that holds the separator in double quotes", name, number)
        yield number, {key: cell for key, cell in zip_longest(names, cells, fillvalue="") if key}
