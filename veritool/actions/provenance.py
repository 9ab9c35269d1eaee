"""The `provenance` rule: its first selector is kept as a corpus of texts in place of cells."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from veritool.actions import rules
from veritool.actions.calls import Call, Scope
from veritool.actions.capture import capture
from veritool.actions.core import Question, Row, Selector
from veritool.actions.corpus import Source, needle, searchable
from veritool.actions.functions import leaves
from veritool.actions.monitor import Monitor, Slot
from veritool.actions.steps import Part, Step, Test
from veritool.actions.summary import Summary
from veritool.actions.tools import Tool


class ProvenanceMonitor(Monitor):
    rule: rules.ProvenanceInvariant

    def _summary(self, index: int, selector: Selector) -> Summary:
        if index > 0:
            return super()._summary(index, selector)
        self.corpus = self._slot_name(self.rule.echoes)
        self.slots.append(Slot(self.corpus, "sources", self.rule.across_sessions))
        return Summary(selector, slot="")

    def _check(self) -> Test:
        return lambda scope, call, part: (
            not call.faults and all(self.source_of(scope, value) is not None for value in part.subject)
        )

    def mentions(self, scope: Scope, value: Any) -> Iterator[tuple[Source, bool]]:
        """Each source in which the value appears, and whether that is only an echo of its own arguments."""
        wanted = needle(value)
        for source in scope[self.corpus].candidates(wanted) if wanted else ():
            if source.mentions(wanted):
                yield source, source.echoes(wanted)

    def source_of(self, scope: Scope, value: Any) -> Source | None:
        return next((source for source, echo in self.mentions(scope, value) if not echo), None)

    def questions(self, scope: Scope, call: Call, part: Part, engine: str = "fast") -> list[Question]:
        (base,) = super().questions(scope, call, part, engine)
        # With nothing to look up there is nothing to ask, unless `when` or a value could not be read.
        unreadable = call.faults or self.when(scope, call, part) is None
        sources = [self.source_of(scope, value) for value in part.subject] + ([None] if unreadable else [])
        return [base._replace(rows=(_rows(source), *base.rows[1:])) for source in sources]

    def _source(self, call: Call) -> list[Source]:
        arguments = "" if self.rule.echoes else searchable(call.args, names=False)
        return [Source(call, searchable(call.result, names=True), arguments)]

    def step(self, tool: Tool) -> Step:
        step = super().step(tool)
        step.also_adds(self.corpus, self._source)
        if step.test is not None:
            step.subject = lambda call, part: [
                leaf for value in self.rule.values for leaf in leaves(capture(value.evaluate(call)))
            ]
        return step


def _rows(source: Source | None) -> tuple[Row, ...]:
    if source is None:
        return ()
    call = source.call
    return (Row(True, (), call.agent, "ok", call.start, call.start_time, call.finish, call.finish_time),)
