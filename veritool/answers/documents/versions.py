"""One field of one thing, as several results give it. Undated results come in the order of their calls."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from datetime import UTC, datetime

from veritool.answers.documents.findings import Finding, conflict, unchecked
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_id, is_name, is_status, is_version, key_name, label_of
from veritool.answers.documents.records import Mention, Records, spelling_of
from veritool.answers.documents.statements import Statement
from veritool.answers.words import stems_of
from veritool.regexes import regex

_PAST = ("was", "were", "had", "previous", "prior", "old", "former", "earlier")
_CODE = regex(r"[A-Za-z#]+[-_]?\d[\w-]*")
_AS_OF = regex(r"(?:last )?(?:updated?|modified|checked|fetched)(?: at| on| time)?|timestamp|as of")


class Versions:
    """`of_field` has each field that another result gives otherwise, with all its versions, oldest first.

    Those that are `replaced` have an id, and are not the latest value, which is `changed`.
    """

    def __init__(self, records: Records) -> None:
        self._records = records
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
        self.changed = {self.of_field[field][-1] for field in self.replaced}

    def outdated(
        self,
        claim: Statement,
        mentions: list[Mention],
        fields: list[Piece],
        is_sure: bool,
        said: frozenset[str],
    ) -> Finding | None:
        """It gives a field as the present value, and the answer, whose stems are `said`, omits a later one.

        Unless it `is_sure` that the claim gives them, only a version counts.
        """
        words = {word.folded for word in claim.words}
        if not words.isdisjoint(_PAST):
            return None
        fields = [f for f in fields if is_sure or (is_version(f) and words & {"is", "are"})]
        # "On Monday" picks one reading of several, but "the owner is Ann" is all that is claimed.
        names = [m for m in mentions if any(f not in self.replaced and not is_version(f) for f in m.fields)]
        # In "the $200 due has been paid", the new status dates the old value.
        is_dated = any(is_status(field) and field in self.changed for field in fields)
        for field in fields:
            latest = self.of_field.get(field, [field])[-1]
            # Two searches may list one thing on other terms, such as a flight on two days.
            is_row = len(latest.leaf.path) > 2 and isinstance(latest.leaf.path[-2], int)
            is_told = stems_of(latest.text) <= said or self._records.is_anothers(latest, names)
            if latest.text != field.text and not is_told and (is_status(latest) or not is_row):
                reason = f"a later result says that {latest}"
                # With no id, the later one may be of another thing.
                is_replaced = field in self.replaced and not is_dated
                return conflict(field.text, latest, reason) if is_replaced else unchecked(reason)
        return None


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
