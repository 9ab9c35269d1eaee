"""The exact checks, put to each statement of one answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from veritool.answers.documents.arithmetic import wrong_sum
from veritool.answers.documents.bindings import bind
from veritool.answers.documents.clauses import Clause, Context, clauses_of
from veritool.answers.documents.derivations import DERIVED
from veritool.answers.documents.fields import Fields
from veritool.answers.documents.findings import Finding, support, unchecked
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_name, key_name
from veritool.answers.documents.particulars import Particulars, Setting
from veritool.answers.documents.qualifiers import qualified
from veritool.answers.documents.records import Mention
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.support import Reading, Support
from veritool.answers.report import ClaimStatus
from veritool.answers.values import TypedValue
from veritool.answers.words import stems_of

if TYPE_CHECKING:
    from veritool.answers.documents.disputes import Dispute

_MOST_MENTIONS = 64
_LONGEST_HEADING = 4
_MAY_CHANGE = DERIVED | {"will", "would", "now", "with"}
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
        held: Holdings,
        statements: Sequence[Statement],
        setting: Setting,
        question: str | None = None,
        moved: Iterable[str] = (),
    ) -> None:
        self._held, self._statements, self._setting = held, statements, setting
        self._particulars = Particulars(held, statements, setting, moved)
        self._earlier = {one: before for before, one in pairwise(statements)}
        self.said = frozenset(word.stem for statement in statements for word in statement.words)
        self._said_or_asked = self.said | stems_of(question or "")

    @cached_property
    def _mentions(self) -> dict[Statement, list[Mention]]:
        return {statement: self._held.records.mentions(statement.words) for statement in self._statements}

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

    def check(self, statement: Statement, given: frozenset[str] = frozenset()) -> Verdict:
        held, missing = self._held, next(self._particulars.faults(statement, given), None)
        if wrong := wrong_sum(statement)[0]:
            return Verdict(wrong, True)
        # Source code and logs are no statements of fact, and a result that is missing may say otherwise.
        if self._setting in ("coding", "partial"):
            reason = UNSETTLED if self._setting == "coding" else "a result that may bear on it was not kept"
            return Verdict(missing or unchecked(reason), True)
        # These load the reader of memories, which a hook has no time for.
        from veritool.answers.documents import disputes, wording

        readings = list(self._readings(statement)) if held.records.fields else []
        opposed = next(self._faults(statement, readings), None)
        if statement.role != "assertion":
            return Verdict(missing or opposed or unchecked(UNSETTLED), True)
        near = wording.nearest(statement, held)
        read, found = wording.as_read(statement, near)
        found += (d for one in readings for d in disputes.in_results(one.clause, held.records, held.versions))
        limited = qualified(statement, near, self._said_or_asked)
        if wording.of_another_subject(statement, self._earlier.get(statement, statement), near, held):
            limited = unchecked("the evidence says it of something else")
        if same := wording.verbatim(statement, near):
            return Verdict(limited, False, found, is_general=True) if limited else Verdict(same, True, found)
        if read and not read.is_fault and not missing and not limited:
            return Verdict(read, False, found)
        altered = read if read and read.is_fault else wording.altered(statement, near, held)
        if altered and self._setting == "reply" and not _is_alone(altered.pieces[0]):
            altered = None
        if missing and altered:
            missing = altered._replace(status=ClaimStatus.CONTRADICTED, value=missing.value)
        if fault := opposed or missing or wording.negated(statement, near):
            return Verdict(fault, True, found)
        fields, is_enough, light = Support(held).of(readings)
        if outdated := held.versions.outdated(
            statement, self._mentions[statement], fields, is_enough, self.said
        ):
            return Verdict(outdated, True, found)
        # With a light word, a model has the last word.
        if is_enough and not light:
            return Verdict(support(fields), True, found)
        if limited and not altered:
            return Verdict(limited, False, found, is_general=True)
        finding = altered or (support(fields) if is_enough else unchecked(UNSETTLED))
        return Verdict(finding, False, found, [field for field in fields if not is_name(field)])

    def _readings(self, statement: Statement) -> Iterator[Reading]:
        held = self._held
        for clause in clauses_of(statement, self._mentions[statement], self._contexts[statement.block]):
            bindings = bind(clause, held.records, held.figures)
            yield Reading(clause, bindings, list(held.states.reports(clause, bindings)))

    def _faults(self, statement: Statement, readings: list[Reading]) -> Iterator[Finding]:
        is_reply = self._setting == "reply"
        fields = Fields(self._held, is_reply=is_reply)
        # A heading such as "Refund approved" tells of a state too.
        is_heading = statement.role == "aside" and len(statement.words) <= _LONGEST_HEADING
        for clause, bindings, reports in readings:
            for one in bindings:
                fault = fields.fault(clause, one)
                if fault and not (one.value and self._is_worked_out(one.value, clause)):
                    yield fault
            for report in reports if statement.role == "assertion" or is_heading else ():
                # In a reply, a line such as "Waterproof: no" may describe what is on offer.
                is_offer = is_reply and report.is_of_flags and not clause.has_verb
                if not is_offer and (fault := self._held.states.fault(clause, report, self.said)):
                    yield fault
        if readings and (fault := self._held.workings.wrong_share(statement)):
            yield fault

    def _is_worked_out(self, value: TypedValue, clause: Clause) -> bool:
        is_free = value.kind != "number" or not self._only_gives_a_field(clause)
        return is_free and self._particulars.derivations.explain(value)

    def _only_gives_a_field(self, clause: Clause) -> bool:
        """As "150 tests passed" does, whatever the figure may be a sum of."""
        places = range(len(clause.words))
        fields = self._held.records.labelled(clause.stems(places), ())
        is_plain = all(word.stem == "test" for word in clause.strange(places, fields))
        is_alone = len(clause.statement.values) == 1 and len(set(map(key_name, fields))) == len(fields)
        return is_plain and is_alone and clause.has_verb and _MAY_CHANGE.isdisjoint(clause.stems(places))


def _is_alone(piece: Piece) -> bool:
    """A line of a policy, a list or a log may be a condition, or be about another record."""
    return "\n" not in str(piece.leaf.value).strip()
