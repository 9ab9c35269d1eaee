"""Evidence that disagrees with itself on what an answer says."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veritool.answers.documents.alignment import Alignment
from veritool.answers.documents.pieces import Piece
from veritool.answers.documents.records import Records
from veritool.answers.documents.sources import Leaf
from veritool.answers.documents.trees import dotted
from veritool.answers.documents.words import words_of
from veritool.answers.memories.conflicts import is_trust_gap
from veritool.answers.memories.groundcheck import GroundCheck
from veritool.answers.memories.memory import Memory
from veritool.answers.report import ClaimStatus, ContradictionDetail

_LONGEST_SENTENCE = 20
_MOST_SIDES = 8


class _Conflict(NamedTuple):
    detail: ContradictionDetail
    must_be_told: bool


def disputes_in(alignments: Sequence[Alignment], records: Records) -> tuple[list[ContradictionDetail], bool]:
    """The conflicts that bear on the statements, and whether one that must be disclosed is not."""
    twins = _twin_fields(records)
    details: dict[object, ContradictionDetail] = {}
    said = {word.stem for alignment in alignments for word in alignment.words}
    is_hidden = False
    for alignment in alignments:
        for detail, must_be_told in (*_in_prose(alignment), *_in_results(alignment, records, twins)):
            details.setdefault(
                (detail.slot, frozenset(zip(detail.memory_ids, detail.values, strict=True))), detail
            )
            is_hidden = is_hidden or (must_be_told and not all(_stems(v) <= said for v in detail.values))
    return list(details.values()), is_hidden


def _stems(text: str) -> set[str]:
    return {word.stem for word in words_of(text)}


def _in_prose(alignment: Alignment) -> Iterator[_Conflict]:
    """Short sentences are weighed as memories are."""
    index = alignment.index
    stems = {alignment.words[position].stem for position in alignment.content}
    shared = {
        position: len(stems & index.stems[position])
        for position in index.candidates(stems)
        if _is_plain(index.pieces[position])
    }
    near = sorted((p for p in shared if 2 * shared[p] >= len(stems) - 1), key=lambda p: -shared[p])
    if len(near) < 2 or len(alignment.words) > _LONGEST_SENTENCE:
        return
    memories = [_as_memory(index.pieces[position]) for position in sorted(near[:_MOST_SIDES])]
    report = GroundCheck().verify(alignment.statement.text, memories, mode="permissive")
    is_outweighed = any(claim.status is ClaimStatus.CONTRADICTED for claim in report.claims)
    for detail in report.contradiction_details:
        # One passage that gives two values most often tells of two things, or of a change.
        is_between_items = len(set(detail.memory_ids)) > 1
        yield _Conflict(detail, is_between_items and (report.requires_disclosure or is_outweighed))


def _is_plain(piece: Piece) -> bool:
    return piece.field is None and len(piece.words) <= _LONGEST_SENTENCE


def _as_memory(piece: Piece) -> Memory:
    return Memory(piece.evidence.id or "?", piece.text, piece.evidence.trust, piece.timestamp)


def _twin_fields(records: Records) -> dict[int, list[int]]:
    """For each field that another result gives another value, all that give one. The ids must be the same."""
    if len({field.path[0] for field in records.fields.values()}) < 2:
        return {}
    identities: dict[object, frozenset[str]] = {}
    groups: dict[object, list[int]] = defaultdict(list)
    for position, field in records.fields.items():
        record = records.record_of(position)
        if record not in identities:
            identities[record] = records.identity(record)
        # Without an id, an item of a list cannot be told from its neighbours.
        if not records.index.pieces[position].prose and (identities[record] or len(record) == 1):
            groups[identities[record], field.path[len(record) :]].append(position)
    return {
        position: group
        for group in groups.values()
        if len({records.fields[p].path[0] for p in group}) == len(group)
        and all(records.could_be_one(p, group[-1]) for p in group)
        and len({_plain_value(records.fields[p]) for p in group}) > 1
        for position in group
    }


def _plain_value(field: Leaf) -> frozenset[str]:
    """Equal for 40.5 and "40.50"."""
    return frozenset(_stems(str(field.value)) | {"-" * str(field.value).startswith("-")})


def _in_results(alignment: Alignment, records: Records, twins: dict[int, list[int]]) -> Iterator[_Conflict]:
    if not twins:
        return
    said = {word.stem for word in alignment.words}
    scope = frozenset().union(*records.scopes(alignment.statement))
    for position in records.index.candidates(said):
        if position not in twins or not records.concerns(position, scope):
            continue
        field = records.fields[position]
        is_given = _stems(str(field.value)) <= said
        if not is_given and not said.issuperset(records.labels[position] or [""]):
            continue
        sides = [records.fields[twin] for twin in twins[position][-_MOST_SIDES:]]
        detail = _detail(sides, records.identity(records.record_of(position)))
        # Results come in the order of their calls, so a thing's last status is its present one.
        is_stale = (
            is_given
            and records.is_state(position)
            and bool(detail.subject)
            and str(field.value) != detail.most_recent_value
        )
        yield _Conflict(detail, is_stale or is_trust_gap(detail.trust_scores))


def _detail(sides: list[Leaf], identity: frozenset[str]) -> ContradictionDetail:
    is_timed = any(side.timestamp is not None for side in sides)
    return ContradictionDetail(
        dotted(sides[0].path),
        [str(side.value).lower() if isinstance(side.value, bool) else str(side.value) for side in sides],
        [side.source.id for side in sides],
        [side.source.trust for side in sides],
        [side.timestamp if is_timed else float(side.path[0]) for side in sides],
        " ".join(sorted(identity)),
    )
