"""Encodes each rule's verdict on each event of a symbolic history.

A `Sight` is what an earlier event's data say to one selector: its key, conditions, outcome and values. That
part is not proved, and must agree with the fast engine; tests/analysis/test_history_encoder.py compares the
two. Which tools and sessions a selector sees, how sights become rows, and rows a verdict, is as in
proofs/Encode/Analysis/Join.lean, which is proved.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from veritool.actions import core
from veritool.actions.core import ALWAYS, OK
from veritool.actions.encode.encoder import Pick, StepEncoder
from veritool.actions.encode.symbolic import (
    STATUS_CODES,
    ZERO,
    SymbolicCall,
    SymbolicRow,
    SymbolicTruth,
    SymbolicValue,
)
from veritool.actions.engine.monitor import Monitor, Step
from veritool.actions.engine.summary import Summary
from veritool.actions.language import tree
from veritool.actions.language.calls import USER
from veritool.actions.language.expressions import RESOURCE, Expression
from veritool.actions.language.functions import FUNCTIONS, leaves
from veritool.actions.policy import rules
from veritool.actions.policy.policy import Policy
from veritool.actions.policy.tools import UNDECLARED, USER_MESSAGE, Tool
from veritool.analysis.paths import filtered_actions
from veritool.analysis.symbolic.builder import equal, implies
from veritool.analysis.symbolic.data import Datum
from veritool.analysis.symbolic.events import RELEASE, RELEASED, RESET, Event, SymbolicHistory, same_session
from veritool.analysis.symbolic.evidence import SymbolicEvidence
from veritool.analysis.symbolic.expressions import LookBack, Situation, SymbolicEvaluator, truth_of
from veritool.smt.folding import all_of, any_of, choose_term, negation
from veritool.smt.terms import FALSE, TRUE, Formula, Term, boolean, le, lt, num


class VisibleRow(NamedTuple):
    """An earlier call as one selector sees it. `field` gives each of its fields as a `Datum`."""

    row: SymbolicRow
    field: Callable[[int], Datum]


class Sight(NamedTuple):
    """What an event's data say to one selector, supposing that it is in scope and its tool has the role.

    candidate, resets: it has the key, and `when` and `where` leave it the selector's role, or each reset's
    outcome:           its status, once it has finished
    """

    candidate: Formula
    resets: Sequence[Formula]
    agent: Term
    outcome: Term
    amount: Term
    field: Callable[[int], Datum]


class SymbolicKey(NamedTuple):
    defined: Formula
    parts: tuple[Datum, ...]


# The rows that a store holds for a rule's selector, as an event with this key sees them.
LiveRows = Callable[[Monitor, int, Event, SymbolicKey], Iterable[VisibleRow]]


def tool_named(policy: Policy, name: str) -> Tool:
    return USER_MESSAGE if name == USER else policy.tools.get(name, UNDECLARED)


def _memoized(method: Callable[..., Any]) -> Any:
    @functools.wraps(method)
    def memoized(self: HistoryEncoder, *arguments: Hashable) -> Any:
        return self.history.data.unknown((method, arguments), lambda: method(self, *arguments))

    return memoized


class HistoryEncoder:
    """Formulas about the events of `history`. `finish` must be called before they are solved.

    further_rows: gives the rows that a store holds
    rests:        for a quota and an event, the total of the calls that it counts and that are not events
    supporters:   narrows which earlier events can enable a call; see `induction`
    """

    def __init__(self, history: SymbolicHistory, live: LiveRows | None = None) -> None:
        self.history = history
        self.evidence = SymbolicEvidence(history)
        self.supporters: Callable[[Monitor, Event, Event], bool] = lambda monitor, event, earlier: True
        self.further_rows = live
        self.rests: dict[tuple[Monitor, Event], Term] = {}
        self._builder = history.builder
        self._data = history.data
        self._evaluator = SymbolicEvaluator(history)

    def tools(self, policy: Policy, event: Event, actions: Iterable[str] | None = None) -> Mapping[str, Tool]:
        """The event's possible names that stand for a tool with one of the actions."""
        return self._tools(policy, event, None if actions is None else tuple(actions))  # type: ignore[no-any-return]

    @_memoized
    def _tools(self, policy: Policy, event: Event, actions: tuple[str, ...] | None) -> Mapping[str, Tool]:
        named = {name: tool_named(policy, name) for name in event.does if name not in (RELEASE, RESET)}
        return {name: tool for name, tool in named.items() if actions is None or tool.does(actions)}

    def plays(self, policy: Policy, event: Event, actions: tuple[str, ...]) -> Formula:
        return self._builder.named(event.is_any(self.tools(policy, event, actions)))

    def value(
        self,
        expression: Expression,
        event: Event,
        tools: Mapping[str, Tool],
        *,
        finished: bool = False,
        early: bool = False,
        look_back: LookBack | None = None,
    ) -> Datum:
        """On the event, if it is a call of one of the tools. A resource from a result needs it `finished`."""
        self._note_constants(expression)
        groups: dict[Situation, list[str]] = {}
        for name, tool in tools.items():
            known = "resource" in expression.roots and (finished or early or not tool.resource_from_result)
            situation = Situation(event, tool.resource if known else None, name == USER, early, look_back)
            groups.setdefault(situation, []).append(name)
        cases = [(event.is_any(names), self._evaluate(expression, one)) for one, names in groups.items()]
        return self._data.choose(cases[1:], cases[0][1]) if cases else Datum()

    @_memoized
    def _evaluate(self, expression: Expression, situation: Situation) -> Datum:
        return self._evaluator.evaluate(expression, situation)

    def _answer(self, expression: Expression, event: Event, tools: Mapping[str, Tool]) -> SymbolicTruth:
        return truth_of(self.value(expression, event, tools))

    @_memoized
    def succeeds(self, policy: Policy, event: Event) -> SymbolicTruth:
        groups: dict[Expression | None, dict[str, Tool]] = {}
        for name, tool in self.tools(policy, event).items():
            groups.setdefault(None if name == USER else policy.succeeded_of(tool), {})[name] = tool
        defined, holds = [], []
        for succeeded, tools in groups.items():
            if succeeded is not None:
                answer = self._answer(succeeded, event, tools)
                defined.append(implies(event.is_any(tools), answer.defined))
                holds.append(implies(event.is_any(tools), answer.value))
        return SymbolicTruth(self._builder.named(all_of(defined)), self._builder.named(all_of(holds)))

    @_memoized
    def outcome(self, policy: Policy, event: Event) -> Term:
        answer = SymbolicTruth(TRUE, TRUE) if event.trusted else self.succeeds(policy, event)
        ok = all_of([event.returned, answer.is_true])
        failed = any_of(
            [all_of([event.returned, answer.is_false]), all_of([negation(event.returned), event.refused])]
        )
        otherwise = choose_term(failed, num(STATUS_CODES["failed"]), num(STATUS_CODES["unknown"]))
        return self._builder.named_term(choose_term(ok, num(STATUS_CODES["ok"]), otherwise))

    def _steps(self, monitor: Monitor, event: Event, by_resource: bool) -> dict[str, Step]:
        """What the engine does with each tool that the event may be, for the rule's key or its joins."""
        tools = self.tools(monitor.policy, event).items()
        return {name: step for name, tool in tools if (step := _step_of(monitor, tool, by_resource))}

    def key(self, monitor: Monitor, event: Event, by_resource: bool = False) -> SymbolicKey:
        """The key under which the rule files the event."""
        return self._key(monitor, event, by_resource)  # type: ignore[no-any-return]

    @_memoized
    def _key(self, monitor: Monitor, event: Event, by_resource: bool) -> SymbolicKey:
        steps = self._steps(monitor, event, by_resource)
        tools = {name: tool_named(monitor.policy, name) for name in steps if name != USER}
        same = (RESOURCE,) if by_resource else monitor.rule.same
        parts = tuple(self.value(expression, event, tools, finished=True) for expression in same)
        needs, needing = [part.has_value for part in parts], dict[Expression, dict[str, Tool]]()
        for name, step in steps.items():
            for expression in step.key.needed if step.key else ():
                needing.setdefault(expression, {})[name] = tools[name]
        for expression, its_tools in needing.items():
            needed = self.value(expression, event, its_tools)
            given = all_of([needed.present, negation(self._data.unreadable(needed))])
            needs.append(implies(event.is_any(its_tools), given))
        return SymbolicKey(self._builder.named(any_of([event.is_any([USER]), all_of(needs)])), parts)

    def same_key(self, one: Sequence[Datum], other: Sequence[Datum]) -> Formula:
        return all_of(map(self._data.same_key, one, other))

    @_memoized
    def counted(self, monitor: Monitor, event: Event) -> Formula:
        """Whether the event is a call that the rule guards and that its `when` does not exempt."""
        rule, policy = monitor.rule, monitor.policy
        guarded = self.plays(policy, event, rule.guards)
        if rule.when is None or guarded == FALSE:
            return guarded
        exempt = self._answer(rule.when, event, self.tools(policy, event, rule.guards)).is_false
        return self._builder.named(all_of([guarded, negation(exempt)]))

    @_memoized
    def amount(self, monitor: Monitor, event: Event) -> SymbolicValue:
        expression = getattr(monitor.rule, "value", None)
        tools = self.tools(monitor.policy, event, monitor.rule.guards)
        return self.value(expression, event, tools).value if expression and tools else SymbolicValue()

    @_memoized
    def where(self, monitor: Monitor, event: Event) -> tuple[SymbolicTruth, SymbolicTruth]:
        """What `where` says of the event before it has a result, and what it says of the result."""
        where, tools = monitor.rule.where, self.tools(monitor.policy, event, filtered_actions(monitor))
        assert where is not None
        early = truth_of(self.value(where, event, tools, early=True))
        return early, truth_of(self.value(where, event, tools, finished=True))

    def _may_play(self, monitor: Monitor, index: int, earlier: Event) -> list[Formula]:
        """Whether the event is of a tool that has the selector's role, and that of each reset."""
        summary, policy = monitor.summaries[index], monitor.policy
        if not summary.slot and not monitor.rule.sources:  # undeclared tools are sources too
            return [self._builder.named(earlier.is_any(self.tools(policy, earlier)))]
        return [self.plays(policy, earlier, role.actions) for role in summary.selector.roles]

    def _roles(self, monitor: Monitor, index: int, earlier: Event, event: Event) -> list[Formula]:
        """Whether `when` and `where` leave it each of those roles."""
        selector, roles = monitor.core.selectors[index], []
        relations = (None, *(one.relation for one in selector.resets))
        may_play = self._may_play(monitor, index, earlier)
        for role, relation, may in zip(selector.roles, relations, may_play, strict=True):
            plays = boolean(may != FALSE)
            if role.guarded and monitor.rule.when is not None:
                plays = self.counted(monitor, earlier)
            if role.filtered and plays != FALSE:
                early, final = self.where(monitor, earlier)
                passes = negation(early.is_false) if relation == "supersedes" else final.is_true
                if relation is None and "running" in selector.statuses:
                    is_ok = equal(self.outcome(monitor.policy, earlier), num(STATUS_CODES["ok"]))
                    shows = any_of([is_ok, negation(self.history.ends_silently(earlier))])
                    cleared = all_of([self.finished(earlier, event), shows, final.is_false])
                    passes = negation(any_of([early.is_false, cleared]))
                plays = all_of([plays, passes])
            roles.append(plays)
        return roles

    def finished(self, earlier: Event, event: Event) -> Formula:
        return self._builder.named(lt(earlier.finish, event.start))

    def in_scope(self, monitor: Monitor, earlier: Event, event: Event) -> Formula:
        shared = TRUE if monitor.rule.across_sessions else same_session(earlier, event)
        return self._builder.named(all_of([self.history.before(earlier, event), shared]))

    def _visible(
        self, monitor: Monitor, summary: Summary, earlier: Event, event: Event, key: SymbolicKey
    ) -> Formula:
        by_resource = summary.selector.by_resource
        its_key = self.key(monitor, earlier, by_resource)
        late = earlier.is_any(
            name for name, step in self._steps(monitor, earlier, by_resource).items() if step.late_key
        )
        conditions = [its_key.defined, implies(late, self.finished(earlier, event))]
        if summary.keyed:
            conditions += [key.defined, self.same_key(its_key.parts, key.parts)]
        return self._builder.named(all_of(conditions))

    def seen(
        self, monitor: Monitor, index: int, earlier: Event, event: Event, key: SymbolicKey | None = None
    ) -> VisibleRow | None:
        """The earlier event as that selector sees it at the event, or None if it cannot matter.

        key: what is looked under, if not the event's own
        """
        before, named = self.history.before(earlier, event), self._builder.named
        sight = None if before == FALSE else self._sight(monitor, index, earlier, event, key)
        if sight is None:
            return None
        is_shown = monitor.core.selectors[index].statuses != OK or self.supporters(monitor, event, earlier)
        scope, (own, *others) = (
            self.in_scope(monitor, earlier, event),
            self._may_play(monitor, index, earlier),
        )
        candidate = named(all_of([scope, own, sight.candidate])) if is_shown else FALSE
        resets = [named(all_of([scope, *role])) for role in zip(others, sight.resets, strict=True)]
        finished, running = self.finished(earlier, event), num(STATUS_CODES["running"])
        status = self._builder.named_term(choose_term(negation(finished), running, sight.outcome))
        times = (earlier.start, earlier.start_time, finished, earlier.finish, finished, earlier.finish_time)
        row = SymbolicRow(
            candidate,
            resets.__getitem__,
            sight.agent,
            status,
            *times,
            sight.amount,
            lambda at: sight.field(at).value,
        )
        return VisibleRow(row, sight.field)

    def _sight(
        self, monitor: Monitor, index: int, earlier: Event, event: Event, key: SymbolicKey | None
    ) -> Sight | None:
        summary, policy = monitor.summaries[index], monitor.policy
        selector = summary.selector
        roles = self._roles(monitor, index, earlier, event)
        if any_of(roles) == FALSE:
            return None
        visible = TRUE
        if summary.slot:
            visible = self._visible(monitor, summary, earlier, event, key or self.key(monitor, event))
        if visible == FALSE:
            return None
        candidate, *resets = (all_of([visible, role]) for role in roles)
        if selector.releasable:
            candidate = all_of([candidate, negation(self._released(monitor, earlier, event))])
        if index == 0:
            candidate = all_of([candidate, self._leaks(monitor, earlier, event)])

        def field(at: int) -> Datum:
            tools = self.tools(policy, earlier, selector.role.actions)
            return self.value(monitor.translation.fields[index][at], earlier, tools, finished=True)

        value = self.amount(monitor, earlier)
        amount = value.number
        # Such a rule lets calls through that have no proper amount. They count for nothing.
        if monitor.rule.effect != "deny" and monitor.rule.kind == "quota":
            amount = choose_term(all_of([value.numeric, le(ZERO, amount)]), amount, ZERO)
        elif monitor.rule.effect != "deny" and monitor.rule.kind == "monotonic":
            candidate = all_of([candidate, value.numeric])
        return Sight(
            candidate, resets, self._caller(monitor, earlier), self.outcome(policy, earlier), amount, field
        )

    def _caller(self, monitor: Monitor, event: Event) -> Term:
        """The name by which the rule tells callers apart."""
        return self.history.holder(event) if monitor.rule.kind == "exclusive" else event.agent

    def _released(self, monitor: Monitor, holder: Event, event: Event) -> Formula:
        policy, rule = monitor.policy, monitor.rule
        resource = self.value(RESOURCE, holder, self.tools(policy, holder, rule.guards))
        chains = frozenset({(), *(_normalizers(tool) for tool in policy.tools_of(rule.guards))})
        if self.history.sparse:
            key = (holder, event, resource, chains, rule.across_sessions)
            return self._data.unknown(key, self._builder.flag)
        events, ways = self.history.events, []
        for between in events[events.index(holder) + 1 : events.index(event)]:
            shared = same_session(holder, between)
            ways.append(all_of([between.is_any([RESET]), shared]))
            if RELEASE in between.does:
                named = any_of(
                    self._releases(between, normalizers, resource) for normalizers in sorted(chains)
                )
                reaches = TRUE if rule.across_sessions else shared
                own = equal(self.history.holder(between), self.history.holder(holder))
                ways.append(all_of([between.does[RELEASE], own, reaches, named]))
        return self._builder.named(any_of(ways))

    def _releases(self, release: Event, normalizers: tuple[str, ...], resource: Datum) -> Formula:
        given = self.history.at(release, RELEASED)
        for function in reversed(normalizers):
            given = self._data.apply(function, None, given)
        neither = negation(any_of([given.has_value, resource.has_value]))
        return any_of([self._data.same_key(given, resource), neither])

    def _rows_under(self, monitor: Monitor, index: int, event: Event, key: SymbolicKey) -> list[VisibleRow]:
        seen = [self.seen(monitor, index, earlier, event, key) for earlier in self.history.events]
        stored = list(self.further_rows(monitor, index, event, key)) if self.further_rows else []
        leaks = self._leaks(monitor, None, event) if stored and index == 0 else TRUE
        stored = [
            VisibleRow(row._replace(candidate=all_of([row.candidate, leaks])), field) for row, field in stored
        ]
        return [*stored, *filter(None, seen)]

    def _rows(self, monitor: Monitor, event: Event) -> list[list[VisibleRow]]:
        """For the selectors that the core form reads. Atoms find their own."""
        core_nodes = (
            node for root in (monitor.core.when, monitor.core.check) for node in core.nodes_of(root)
        )
        read = {node.selector for node in core_nodes if hasattr(node, "selector")}
        return [
            self._rows_under(monitor, index, event, self.key(monitor, event)) if index in read else []
            for index in range(len(monitor.summaries))
        ]

    def step(self, monitor: Monitor, event: Event, rows: Sequence[Sequence[VisibleRow]]) -> StepEncoder:
        atoms, tools = monitor.translation.atoms, self.tools(monitor.policy, event, monitor.rule.guards)

        def atom(index: int) -> SymbolicValue:
            if index == len(atoms):
                terms = [self.value(term, event, tools) for term in monitor.rule.claim.terms]  # type: ignore[attr-defined]
                return self.evidence.entailed(monitor, event, terms).value
            look_back = self._look_back(monitor, event) if "latest" in atoms[index].roots else None
            return self.value(atoms[index], event, tools, look_back=look_back).value

        caller, keyed = self._caller(monitor, event), self.key(monitor, event).defined
        return self._step(monitor.core, SymbolicCall(caller, event.start_time, keyed, atom), rows)

    @_memoized
    def verdict_step(self, monitor: Monitor, event: Event) -> StepEncoder:
        step = self.step(monitor, event, self._rows(monitor, event))
        if (rest := self.rests.get((monitor, event))) is not None:
            step.picks[0].insert(0, Pick(TRUE, blank_row(TRUE, event, rest).row))
        return step

    def _step(
        self, rule: core.CoreRule, call: SymbolicCall, rows: Sequence[Sequence[VisibleRow]]
    ) -> StepEncoder:
        plain_rows = [[seen.row for seen in its_rows] for its_rows in rows]
        step = StepEncoder(self._builder.label(), rule, self._builder.codes, call, plain_rows)
        self._builder.commands += step.definitions
        return step

    @_memoized
    def _picks(
        self, monitor: Monitor, index: int, event: Event, resource: Datum | None
    ) -> list[tuple[Pick, VisibleRow]]:
        key = self.key(monitor, event) if resource is None else SymbolicKey(resource.has_value, (resource,))
        rows = self._rows_under(monitor, index, event, key)
        rule = core.CoreRule((), ALWAYS, ALWAYS, (monitor.core.selectors[index],))
        call = SymbolicCall(event.agent, event.start_time, TRUE, lambda _: SymbolicValue())
        return list(zip(self._step(rule, call, [rows]).picks[0], rows, strict=True))

    @_memoized
    def _look_back(self, monitor: Monitor, event: Event) -> LookBack:
        def answer(form: tree.Recall | tree.Happened, resource: Datum | None, in_loop: bool) -> Datum:
            if resource is not None and in_loop and self.history.sparse:
                # There may be any number of such calls, so a handful of events cannot stand for them.
                self._builder.opaque["what `resource=` finds inside a comprehension"] = None
                asked = (event, resource, _asked(monitor, form))
                return self._data.unknown(asked, lambda: self._data.free(asked))
            picks = self._picks(monitor, form.selector, event, resource)
            if isinstance(form, tree.Recall):
                found = [(pick.picked, row.field(form.field)) for pick, row in picks]
                return self._data.choose(found, self._data.unreadable_value)
            attempts = self._picks(monitor, form.selector + 1, event, resource)
            succeeded, attempted = (any_of(pick.picked for pick, _ in own) for own in (picks, attempts))
            never = all_of([negation(attempted), TRUE if resource is None else resource.has_value])
            return self._data.boolean(any_of([succeeded, never]), succeeded)

        return answer

    def filed(self, monitor: Monitor, event: Event) -> Iterator[Formula]:
        """That the event has the keys under which later calls will look for it."""
        for by_resource in (False, True):
            steps = self._steps(monitor, event, by_resource)
            if needing := [name for name, step in steps.items() if step.needs_key]:
                yield implies(event.is_any(needing), self.key(monitor, event, by_resource).defined)

    @_memoized
    def admitted(self, monitor: Monitor, event: Event) -> Formula:
        rule = monitor.rule
        if rule.kind == "obligation":
            return TRUE
        verdicts, guarded = list(self.filed(monitor, event)), self.tools(monitor.policy, event, rule.guards)
        if guarded:
            for expression in rule.expressions:
                self._note_constants(expression)
            step = self.verdict_step(monitor, event)
            if isinstance(rule, rules.ProvenanceInvariant):
                sourced = all_of(self._sourced(monitor, event, value, step.picks[0]) for value in rule.values)
                when, keyed = step.condition(monitor.core.when), self.key(monitor, event).defined
                admits = any_of([when.is_false, all_of([when.is_true, keyed, sourced])])
            else:
                admits = step.admitted()
            verdicts.append(implies(event.is_any(guarded), admits))
        return self._builder.named(all_of(verdicts))

    def exempt(self, monitor: Monitor, event: Event) -> Formula:
        """Whether the rule's `when` is false of the event, which must be a guarded call."""
        if monitor.rule.when is None:
            return FALSE
        return self.verdict_step(monitor, event).condition(monitor.core.when).is_false  # type: ignore[no-any-return]

    def _leaks(self, monitor: Monitor, source: Event | None, event: Event) -> Formula:
        """`confidential` sees only the calls whose secrets the event holds. None stands for a store's."""
        if not isinstance(monitor.rule, rules.ConfidentialInvariant):
            return TRUE
        tools = self.tools(monitor.policy, event, monitor.rule.guards)
        sent = tuple(self.value(value, event, tools) for value in monitor.rule.values)
        return self.evidence.leaks(monitor, event, sent, source)

    def _sourced(self, monitor: Monitor, event: Event, value: Expression, sources: list[Pick]) -> Formula:
        """The value gives no item, or one of the sources has the item that stands for it."""
        tools = self.tools(monitor.policy, event, monitor.rule.guards)
        query = self.evidence.source_query(monitor, event, value, self.value(value, event, tools))
        by_start = {earlier.start: earlier for earlier in self.history.events}
        found = (
            all_of([picked, self.evidence.mentions(monitor, query, by_start.get(row.start))])
            for picked, row in sources
        )
        return any_of([negation(query.needs_source), *found])

    def finish(self) -> None:
        """Call this once every formula has been built."""
        self.history.finish()

    @_memoized
    def _note_constants(self, expression: Expression) -> None:
        forms = tree.forms_in(expression.form) if expression.form else ()
        constants = [leaf for form in forms if isinstance(form, tree.Data) for leaf in leaves(form.value)]
        self.history.numbers.update(value for value in constants if not isinstance(value, str | bool))
        self._builder.codes.add(sorted(value for value in constants if isinstance(value, str)))


def blank_row(candidate: Formula, event: Event, amount: Term = ZERO) -> VisibleRow:
    """A call that succeeded just before the event."""
    ok, before, time = num(STATUS_CODES["ok"]), num(-1), event.start_time
    moments = (before, time, TRUE, before, TRUE, time)
    row = SymbolicRow(candidate, lambda _: FALSE, ZERO, ok, *moments, amount, lambda _: SymbolicValue())
    return VisibleRow(row, lambda _: Datum())


@functools.lru_cache(4096)
def _step_of(monitor: Monitor, tool: Tool, by_resource: bool) -> Step | None:
    return next((step for step in monitor.steps(tool) if step.feeds_joins == by_resource), None)


def _asked(monitor: Monitor, form: tree.Recall | tree.Happened) -> Hashable:
    """All that the answer depends on, beside the history and the key."""
    policy, fields = monitor.policy, monitor.translation.fields
    tools = policy.tools_of(monitor.core.selectors[form.selector].role.actions)
    needed = {
        tool: step.key.needed if (step := _step_of(monitor, tool, True)) and step.key else ()
        for tool in tools
    }
    filed = frozenset((t.name, t.resource, policy.succeeded_of(t), frozenset(needed[t])) for t in tools)
    field = fields[form.selector][form.field] if isinstance(form, tree.Recall) else None
    return field, filed, monitor.rule.across_sessions


def _normalizers(tool: Tool) -> tuple[str, ...]:
    """The functions that the tool's resource ends in, outermost first. A release passes through them too."""
    functions, form = [], tool.resource.form if tool.resource else None
    while isinstance(form, tree.Apply) and FUNCTIONS[form.function].elementwise:
        functions.append(form.function)
        form = form.operands[0]
    return tuple(functions)
