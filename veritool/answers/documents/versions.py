"""One field of one thing, as several results give it. Undated results come in the order of their calls."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from datetime import UTC, datetime

from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_id, is_name, is_version, key_name, label_of
from veritool.answers.documents.records import Records, spelling_of
from veritool.regexes import regex

_CODE = regex(r"[A-Za-z#]+[-_]?\d[\w-]*")
_AS_OF = regex(r"(?:last )?(?:updated?|modified|checked|fetched)(?: at| on| time)?|timestamp|as of")


class Versions:
    """`of_field` has each field that another result gives otherwise, with all its versions, oldest first.

    Those that are `replaced` have an id, and are not the latest value.
    """

    def __init__(self, records: Records) -> None:
        self.of_field: dict[Piece, list[Piece]] = {}
        self.replaced: set[Piece] = set()
        groups = defaultdict(list)
        for record, fields in records.of_record.items():
            # Without an id, an item of a list cannot be told from its neighbours.
            if (ids := identity(fields)) or len(record) == 1:
                for field in fields:
                    groups[ids, field.leaf.path[len(record) :]].append(field)
        for (ids, _), group in groups.items():
            if (
                len({field.item for field in group}) == len(group) > 1
                and len({(spelling_of(field.words), field.text[:1] == "-") for field in group}) > 1
                and all(_could_be_one(records.beside(field), records.beside(group[-1])) for field in group)
            ):
                times = {field: _time_of(records.beside(field)) for field in group}
                is_timed = None not in times.values()
                group.sort(key=lambda field: (times[field] if is_timed else field.leaf.timestamp) or 0)
                self.of_field |= dict.fromkeys(group, group)
                self.replaced.update(field for field in group if ids and field.text != group[-1].text)


def _time_of(record: list[Piece]) -> float | None:
    """When the record says that it was read or last changed."""
    for field in (field for field in record if _AS_OF.fullmatch(key_name(field))):
        with contextlib.suppress(ValueError):
            return float(field.written)
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(field.written)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def identity(record: list[Piece]) -> frozenset[str]:
    """Its first few ids, since later ones are added as it changes, or else a code that opens it."""
    fields = [field for field in record if isinstance(field.leaf.path[-1], str)]
    if (first := next((at for at, field in enumerate(fields) if is_id(field)), None)) is not None:
        return frozenset(field.text for field in fields[first : first + 3] if is_id(field))
    return frozenset(field.text for field in fields[:1] if is_name(field) and _CODE.fullmatch(field.text))


def _could_be_one(ours: list[Piece], theirs: list[Piece]) -> bool:
    """A bare `id` may be that of another kind of thing. With no id, the other names must agree."""
    if not identity(ours):
        names = {key_name(f): f.text for f in theirs if is_name(f) and (f is theirs[0] or not is_version(f))}
        return len(ours) == 1 or all(names.get(key_name(f), f.text) == f.text for f in ours if is_name(f))
    keys, other_keys = set(map(key_name, ours)), set(map(key_name, theirs))
    return any(is_id(f) and label_of(f) for f in ours) or keys <= other_keys or other_keys <= keys
