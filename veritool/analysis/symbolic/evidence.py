"""Free variables for what `provenance`, `confidential` and `entailed` learn by reading texts and facts."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from veritool.actions.engine.monitor import Monitor
from veritool.actions.language.calls import USER
from veritool.actions.language.expressions import Expression
from veritool.actions.policy import rules
from veritool.actions.policy.sources import counted_parts
from veritool.actions.policy.tools import USER_MESSAGE
from veritool.analysis.paths import read_of
from veritool.analysis.symbolic.builder import implies
from veritool.analysis.symbolic.data import Datum
from veritool.analysis.symbolic.events import Event, SymbolicHistory
from veritool.smt.folding import all_of, any_of
from veritool.smt.terms import TRUE, Formula


class Mention(NamedTuple):
    """`appears`: an event's result has the value. `first_hand`: it is no echo of the event's arguments."""

    appears: Formula
    first_hand: Formula
    monitor: Monitor
    source: Event | None


class SourceQuery(NamedTuple):
    """A value for which one call must show a source, if `needs_source`.

    A list is represented by one of its items. That is enough, since a target has only one denying rule, and
    the item for which that rule finds no source has one under every rule that admits the call.
    `inquiry_allows` in proofs/Thm/Analysis/Verdicts.lean proves so.
    """

    event: Event
    monitor: Monitor
    expression: Expression
    datum: Datum
    needs_source: Formula
    sources: dict[Hashable, Mention]


class Leak(NamedTuple):
    """`holds`: the event's values hold a secret of the source's result."""

    holds: Formula
    monitor: Monitor
    event: Event
    source: Event | None


def _counted(monitor: Monitor, source: Event | None) -> Hashable:
    """Rules share what they learn of a source only if they read the same parts of it."""
    sources, tools = monitor.rule.sources, monitor.policy.tools
    if source is None:
        return None, sources
    named = (USER_MESSAGE if name == USER else tools.get(name) for name in source.does)
    parts = ((tool.name, counted_parts(sources, tool)) for tool in named if tool)
    return source, frozenset((name, own) for name, own in parts if own)


class EntailmentQuery(NamedTuple):
    event: Event
    monitor: Monitor
    terms: Sequence[Datum]
    holds: Formula


class SymbolicEvidence:
    def __init__(self, history: SymbolicHistory) -> None:
        self._history = history
        self._builder = history.builder
        self.source_queries: dict[tuple[Event, Datum, Expression | None], SourceQuery] = {}
        self.leaked: dict[Hashable, Leak] = {}
        self.claims: list[EntailmentQuery] = []

    def source_query(
        self, monitor: Monitor, event: Event, expression: Expression, datum: Datum
    ) -> SourceQuery:
        self._builder.opaque["which texts mention a value (provenance)"] = None
        path = read.path if (read := read_of(expression.form)) else ()
        # Other expressions can fail to read what is there, each in its own way, and that denies the call.
        may_raise = any(tool.resource and tool.resource.function for tool in monitor.policy.tools.values())
        direct = (path == ("resource",) and not may_raise) or (len(path) == 2 and path[0] == "args")
        key = (event, datum, None if direct else expression)
        if key not in self.source_queries:
            needs_source = self._builder.flag()
            self._builder.assume(implies(datum.is_scalar, needs_source))
            if direct:
                self._builder.assume(implies(needs_source, datum.present))
            elif path[:1] == ("args",) and event.given is None:
                self._builder.assume(implies(needs_source, self._history.at(event, path[:2]).present))
            self.source_queries[key] = SourceQuery(event, monitor, expression, datum, needs_source, {})
        return self.source_queries[key]

    def mentions(self, monitor: Monitor, query: SourceQuery, source: Event | None) -> Formula:
        """None stands for the sources that a store already holds."""
        assert isinstance(monitor.rule, rules.ProvenanceInvariant)
        if (key := _counted(monitor, source)) not in query.sources:
            mention = query.sources[key] = Mention(
                self._builder.flag(), self._builder.flag(), monitor, source
            )
            self._builder.assume(implies(mention.first_hand, mention.appears))
        mention = query.sources[key]
        return mention.appears if monitor.rule.echoes else mention.first_hand

    def leaks(self, monitor: Monitor, event: Event, sent: tuple[Datum, ...], source: Event | None) -> Formula:
        assert isinstance(monitor.rule, rules.ConfidentialInvariant)
        self._builder.opaque["which texts hold a secret (confidential)"] = None
        scope = source is None and monitor.rule.across_sessions
        if (key := (event, monitor.rule.values, sent, _counted(monitor, source), scope)) not in self.leaked:
            self.leaked[key] = Leak(self._builder.flag(), monitor, event, source)
        return self.leaked[key].holds

    def entailed(self, monitor: Monitor, event: Event, terms: Sequence[Datum]) -> Datum:
        """Two rules share an answer only if all that it could depend on is the same."""
        rule, policy = monitor.rule, monitor.policy
        assert isinstance(rule, rules.EntailedInvariant)
        self._builder.opaque[f"whether {rule.claim!r} follows"] = None
        adding = frozenset(
            (tool.name, tool.adds, tool.resource, policy.succeeded_of(tool))
            for tool in policy.tools.values()
            if tool.adds
        )
        claim = (rule.claim.predicate, rule.claim.negated, *terms)

        def answer() -> Datum:
            holds = self._builder.flag()
            stated = [all_of(term.present for term in terms), *(term.may_hold_items for term in terms)]
            self._builder.assume(implies(holds, any_of(stated)))
            self.claims.append(EntailmentQuery(event, monitor, terms, holds))
            # Undefined and false both deny.
            return self._history.data.boolean(TRUE, holds)

        key = (event, claim, policy.facts, adding, bool(adding) and rule.across_sessions)
        return self._history.data.unknown(key, answer)
