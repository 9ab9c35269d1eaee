"""Evidence that disagrees with itself on what an answer says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from veritool.answers.documents.clauses import Clause
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_status, label_of
from veritool.answers.documents.records import Records
from veritool.answers.documents.trees import dotted
from veritool.answers.documents.versions import Versions, identity
from veritool.answers.memories.conflicts import is_trust_gap
from veritool.answers.report import AnswerReport, ClaimStatus, ContradictionDetail
from veritool.answers.words import content_of, stems_of

_LONGEST_SENTENCE = 20
_MOST_SIDES = 8


class Dispute(NamedTuple):
    detail: ContradictionDetail
    must_be_told: bool

    def is_hidden(self, said: frozenset[str]) -> bool:
        return self.must_be_told and not all(stems_of(value) <= said for value in self.detail.values)


def in_prose(report: AnswerReport, pieces: list[Piece]) -> Iterator[Dispute]:
    """Short sentences are weighed as memories are. In `report`, a memory's id is its place in `pieces`."""
    is_outweighed = any(claim.status is ClaimStatus.CONTRADICTED for claim in report.claims)
    for detail in report.contradiction_details:
        sides = [pieces[int(place)] for place in detail.memory_ids]
        if all(len(side.words) <= _LONGEST_SENTENCE for side in sides):
            ids = [side.leaf.source.id for side in sides]
            # One passage that gives two values most often tells of two things, or of a change.
            must_be_told = len(set(ids)) > 1 and (report.requires_disclosure or is_outweighed)
            yield Dispute(replace(detail, memory_ids=ids), must_be_told)


def in_results(clause: Clause, records: Records, versions: Versions) -> Iterator[Dispute]:
    said = clause.stems(clause.places)
    for field, sides in versions.of_field.items():
        is_given = bool(content_of(field.words)) and stems_of(field.text) <= said
        is_named = bool(label_of(field)) and label_of(field) <= said
        if (is_named or is_given) and not records.is_anothers(field, clause.scope):
            detail = _detail(sides[-_MOST_SIDES:], identity(records.beside(field)))
            is_stale = is_given and is_status(field) and field in versions.replaced
            yield Dispute(detail, is_stale or is_trust_gap(detail.trust_scores))


def _detail(sides: list[Piece], ids: frozenset[str]) -> ContradictionDetail:
    is_timed = any(side.leaf.timestamp is not None for side in sides)
    return ContradictionDetail(
        dotted(sides[0].leaf.path),
        [side.written for side in sides],
        [side.leaf.source.id for side in sides],
        [side.leaf.source.trust for side in sides],
        [side.leaf.timestamp if is_timed else float(side.item) for side in sides],
        " ".join(sorted(ids)),
    )
