"""The `provenance` rule: its first selector is kept as a corpus of texts in place of cells."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from veritool.actions.core import Question, Selector
from veritool.actions.engine.monitor import Monitor, Part, Slot, Step, Test
from veritool.actions.engine.summary import Summary
from veritool.actions.engine.values import GuardedValues, row_of
from veritool.actions.language.calls import Call, Scope
from veritool.actions.language.expressions import Expression
from veritool.actions.matching.corpus import Candidate, Source
from veritool.actions.matching.needles import needle_for
from veritool.actions.policy import rules
from veritool.actions.policy.sources import counted_parts
from veritool.actions.policy.tools import Tool


class ProvenanceMonitor(Monitor):
    rule: rules.ProvenanceInvariant

    def _summary(self, index: int, selector: Selector) -> Summary:
        if index > 0:
            return super()._summary(index, selector)
        listed = [tuple(entry) for entry in self.rule.sources or ()]
        self.corpus = self._slot_name(self.rule.echoes, *listed)
        self.slots.append(Slot(self.corpus, "sources", self.rule.across_sessions))
        return Summary(selector, slot="")

    def _check(self) -> Test:
        def every_value_has_a_source(scope: Scope, call: Call, part: Part) -> bool:
            for value in part.subject:  # noqa: SIM110 (a generator is slower)
                if self.source_of(scope, value) is None:
                    return False
            return True

        return every_value_has_a_source

    def mentions(self, scope: Scope, value: Any) -> Iterator[tuple[Candidate, bool]]:
        """Each source in which the value appears, and whether that is only an echo of its own arguments."""
        if wanted := needle_for(value):
            for source in scope[self.corpus].candidates(wanted):
                if source.mentions(wanted):
                    yield source, source.echoes(wanted)

    def source_of(self, scope: Scope, value: Any) -> Candidate | None:
        if wanted := needle_for(value):
            for source in scope[self.corpus].candidates(wanted):
                if source.mentions(wanted) and not source.echoes(wanted):
                    return source  # type: ignore[no-any-return]
        return None

    def past_limit(self, scope: Scope) -> str:
        """What a denial adds if the value may have stood in something that was too much to keep."""
        if not getattr(scope[self.corpus], "overflowed", False):
            return ""
        return "; some earlier results were past the limit on what provenance keeps, so ask for a smaller one"

    def questions(self, scope: Scope, call: Call, part: Part, engine: str = "fast") -> list[Question]:
        (base,) = super().questions(scope, call, part, engine)
        # With nothing to look up there is nothing to ask, unless `when` could not be read.
        unreadable = self.when(scope, call, part) is None
        sources = [self.source_of(scope, value) for value in part.subject] + ([None] if unreadable else [])
        found = [() if source is None else (row_of(source.call),) for source in sources]
        return [base._replace(rows=(rows, *base.rows[1:])) for rows in found]

    def step(self, tool: Tool) -> Step:
        step = super().step(tool)
        if (parts := counted_parts(self.rule.sources, tool)) is not None:
            step.also_adds(self.corpus, functools.partial(_source, parts, self.rule.echoes))
        if step.test is not None:
            step.subject = GuardedValues(self.rule.values, tool.resource).scalars
        return step


def _source(parts: tuple[Expression, ...], echoes: bool, call: Call) -> list[Source]:
    if call.result is None:
        return []
    if not parts:
        return [Source(call, echoes=echoes)]
    return [Source(call, echoes=echoes, parts=[part.evaluate(call) for part in parts])]
