"""The exact checks, put to each statement of one answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from veritool.answers.documents.arithmetic import bare_sum, wrong_sum
from veritool.answers.documents.bindings import bind
from veritool.answers.documents.clauses import Clause, Context, clauses_of
from veritool.answers.documents.derivations import is_count
from veritool.answers.documents.fields import Fields
from veritool.answers.documents.figures import Figures
from veritool.answers.documents.findings import Finding, conflict, support, unchecked
from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.keys import is_name, is_status, is_version, key_name
from veritool.answers.documents.particulars import Particulars, Setting
from veritool.answers.documents.qualifiers import qualified
from veritool.answers.documents.records import Mention, Records
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.states import States
from veritool.answers.documents.support import Reading, Support
from veritool.answers.documents.versions import Versions
from veritool.answers.documents.workings import Workings
from veritool.answers.report import ClaimStatus
from veritool.answers.values import TypedValue
from veritool.answers.words import listed, stems_of

if TYPE_CHECKING:
    from veritool.answers.documents.disputes import Dispute

_MOST_MENTIONS = 64
_LONGEST_HEADING = 4
_WORKED_OUT = listed("derived") | {"will", "would", "now", "with"}
_PAST = ("was", "were", "had", "previous", "prior", "old", "former", "earlier")
UNSETTLED = "the exact checks cannot settle it; the model would (neural=True)"


class Verdict(NamedTuple):
    """What the exact checks make of a statement. Unless it `is_final`, a model has the last word.

    `backing` has the fields that bear out some of its words. It `is_general` if the evidence says it only on
    a condition, or takes it back.
    """

    finding: Finding
    is_final: bool
    disputes: Sequence[Dispute] = ()
    backing: Sequence[Piece] = ()
    is_general: bool = False


class ExactChecks:
    def __init__(
        self,
        index: Index,
        statements: Sequence[Statement],
        setting: Setting,
        question: str | None = None,
        moved: Iterable[str] = (),
    ) -> None:
        self.index, self._statements, self._setting = index, statements, setting
        self._particulars = Particulars(index, statements, setting, moved)
        self._earlier = {one: before for before, one in pairwise(statements)}
        self.said = frozenset(word.stem for statement in statements for word in statement.words)
        self.context = self.said | stems_of(question or "")

    @property
    def records(self) -> Records:
        return self._particulars.records

    @property
    def figures(self) -> Figures:
        return self._particulars.figures

    @property
    def workings(self) -> Workings:
        return self._particulars.workings

    @cached_property
    def _states(self) -> States:
        return States(self.index, self.records, self.replaced)

    @cached_property
    def _versions(self) -> Versions:
        return Versions(self.records)

    @cached_property
    def _mentions(self) -> dict[Statement, list[Mention]]:
        return {statement: self.records.mentions(statement.words) for statement in self._statements}

    @cached_property
    def _contexts(self) -> dict[int, Context]:
        def named(statements: Iterable[Statement]) -> list[Mention]:
            found = {
                m.spelling: m._replace(places=range(-1, -1)) for s in statements for m in self._mentions[s]
            }
            return list(found.values())[:_MOST_MENTIONS]

        everywhere = named(self._statements)
        blocks = {block: list(own) for block, own in groupby(self._statements, key=lambda s: s.block)}
        return {
            block: Context(named(own), frozenset(word.stem for s in own for word in s.words), everywhere)
            for block, own in blocks.items()
        }

    @property
    def replaced(self) -> set[Piece]:
        return self._versions.replaced

    @cached_property
    def changed(self) -> set[Piece]:
        return {self._versions.of_field[field][-1] for field in self.replaced}

    @property
    def assertions(self) -> list[Statement]:
        return [statement for statement in self._statements if statement.role == "assertion"]

    def check(self, statement: Statement, given: frozenset[str] = frozenset()) -> Verdict:
        missing = next(self._particulars.faults(statement, given), None)
        if wrong := wrong_sum(statement)[0]:
            return Verdict(wrong, True)
        # Source code and logs are no statements of fact, and a result that is missing may say otherwise.
        if self._setting in ("coding", "partial"):
            reason = UNSETTLED if self._setting == "coding" else "a result that may bear on it was not kept"
            return Verdict(missing or unchecked(reason), True)
        # These load the reader of memories, which a hook has no time for.
        from veritool.answers.documents import disputes, wording

        readings = list(self._readings(statement)) if self.records.fields else []
        opposed = [fault for reading in readings for fault in self._faults(reading)]
        opposed += filter(None, [self.workings.wrong_share(statement)] if readings else [])
        if statement.role != "assertion":
            return Verdict(missing or next(iter(opposed), unchecked(UNSETTLED)), True)
        near = wording.nearest(statement, self.index)
        read, found = wording.as_read(statement, near)
        found += (
            d for one in readings for d in disputes.in_results(one.clause, self.records, self._versions)
        )
        limited = qualified(statement, near, self.context)
        if wording.of_another_subject(statement, self._earlier.get(statement, statement), near, self.index):
            limited = unchecked("the evidence says it of something else")
        if same := wording.verbatim(statement, near):
            return Verdict(limited, False, found, is_general=True) if limited else Verdict(same, True, found)
        if read and not read.is_fault and not missing and not limited:
            return Verdict(read, False, found)
        altered = read if read and read.is_fault else wording.altered(statement, near, self.index)
        if altered and self._setting == "reply" and not _is_alone(altered.pieces[0]):
            altered = None
        if missing and altered:
            missing = altered._replace(status=ClaimStatus.CONTRADICTED, value=missing.value)
        if fault := next(iter(opposed), None) or missing or wording.negated(statement, near):
            return Verdict(fault, True, found)
        backing = Support(self.records, self.figures, self.workings).of(readings)
        is_present = not {"is", "are"}.isdisjoint(word.folded for word in statement.words)
        sure = (
            backing.fields
            if backing.is_enough
            else [f for f in backing.fields if is_version(f) and is_present]
        )
        if outdated := self._outdated(statement, sure):
            return Verdict(outdated, True, found)
        backed = support(backing.fields) if backing.is_enough else None
        # With a light word, a model has the last word.
        if backed and not backing.light:
            return Verdict(backed, True, found)
        if limited and not altered:
            return Verdict(limited, False, found, is_general=True)
        finding = altered or backed or self._of_bare_sum(statement) or unchecked(UNSETTLED)
        return Verdict(finding, False, found, [field for field in backing.fields if not is_name(field)])

    def _of_bare_sum(self, statement: Statement) -> Finding | None:
        holders = [self.figures.holders(term) for term in bare_sum(statement)]
        return support([held[0].piece for held in holders]) if holders and all(holders) else None

    def _outdated(self, statement: Statement, fields: list[Piece]) -> Finding | None:
        """It gives as the present value one that a later result replaced, and the answer omits the later."""
        if any(word.folded in _PAST for word in statement.words):
            return None
        # "On Monday" picks one reading of several, but "the owner is Ann" is all that is claimed.
        mentions = self._mentions[statement]
        names = [m for m in mentions if any(f not in self.replaced and not is_version(f) for f in m.fields)]
        # In "the $200 due has been paid", the new status dates the old value.
        is_dated = any(is_status(field) and field in self.changed for field in fields)
        for field in fields:
            latest = self._versions.of_field.get(field, [field])[-1]
            # Two searches may list one thing on other terms, such as a flight on two days.
            is_row = len(latest.leaf.path) > 2 and isinstance(latest.leaf.path[-2], int)
            is_told = stems_of(latest.text) <= self.said or self.records.is_anothers(latest, names)
            if latest.text != field.text and not is_told and (is_status(latest) or not is_row):
                reason = f"a later result says that {latest}"
                # With no id, the later one may be of another thing.
                is_sure = field in self.replaced and not is_dated
                return conflict(field.text, latest, reason) if is_sure else unchecked(reason)
        return None

    def _readings(self, statement: Statement) -> Iterator[Reading]:
        mentions, context = self._mentions[statement], self._contexts[statement.block]
        for clause in clauses_of(statement, mentions, context):
            bindings = bind(clause, self.records, self.figures)
            yield Reading(clause, bindings, list(self._states.reports(clause, bindings)))

    def _faults(self, reading: Reading) -> Iterator[Finding]:
        clause, fields = reading.clause, Fields(self.index, self.records, self.figures)
        for one in reading.bindings:
            if (fault := fields.fault(clause, one)) and not (one.value and self._is_own(one.value, clause)):
                yield fault
        # A heading such as "Refund approved" tells of a state too.
        role = clause.statement.role
        if role == "assertion" or (role == "aside" and len(clause.words) <= _LONGEST_HEADING):
            yield from filter(None, (self._states.fault(clause, one, self.said) for one in reading.reports))

    def _is_own(self, value: TypedValue, clause: Clause) -> bool:
        """It is worked out. In a reply, a line such as "Bags: 2" may also be a proposal."""
        is_proposed = self._setting == "reply" and is_count(value) and not clause.has_verb
        is_free = value.kind != "number" or not self._only_gives_a_field(clause)
        return is_proposed or (is_free and self._particulars.derivations.explain(value))

    def _only_gives_a_field(self, clause: Clause) -> bool:
        """As "150 tests passed" does, whatever the figure may be a sum of."""
        places = range(len(clause.words))
        fields = self.records.labelled(clause.stems(places), ())
        is_plain = all(word.stem == "test" for word in clause.strange(places, fields))
        is_alone = len(clause.statement.values) == 1 and len(set(map(key_name, fields))) == len(fields)
        return is_plain and is_alone and clause.has_verb and _WORKED_OUT.isdisjoint(clause.folded(places))


def _is_alone(piece: Piece) -> bool:
    """A line of a policy, a list or a log may be a condition, or be about another record."""
    return "\n" not in str(piece.leaf.value).strip()
