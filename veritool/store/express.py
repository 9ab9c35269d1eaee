"""An express lane for wrapped calls on the memory store: one tool's whole plan, written out as two functions.

The general path makes some thirty Python calls, and their overhead is most of its time. The lane only ever says
yes, and only where that is plain: any doubt, and every denial, goes to the general path. Property tests hold the
two to the same verdicts and the same state. Values from a policy reach the code by name, never as source text.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from veritool.actions import rules
from veritool.actions.calls import Call
from veritool.actions.capture import LOG_BUDGET, SCALARS, capture
from veritool.actions.core import Outcome
from veritool.actions.engine import Engine, Plan
from veritool.actions.expressions import Expression, path_step
from veritool.actions.steps import CellChange, Step
from veritool.actions.summary import Held, Largest, Summary
from veritool.actions.values import to_key, to_number

if TYPE_CHECKING:
    from veritool.store.memory import MemoryStore

_KINDS = ("ordering", "approval", "exclusive", "monotonic", "quota", "never_after")

# `acquire` and `release` cost less than half of `with`. An interrupt just after `acquire` must release too.
_TEMPLATE = """\
def begin(args):
    if listeners:
        return None
    if store.engine is not engine:
        return renew()
    agent, session = identity()
    call = Call(tool, args, agent, session)
    try:
        {read}
    except Exception:
        return None
    for value in args.values():
        if type(value) not in SCALARS:
            call.args = capture(args, budget)
            break
    try:
        acquire()
        if store.engine is not engine:
            return None
        now = clock()
        if now > store.now:
            store.now = now
        now = call.start_time = store.now
        scope = call.scope = scopes[session]
        {check}
        start = call.start = store.position = store.position + 1
        call.plan = plan
        call.parts = ()
        {start}
        log(call)
    except Exception:
        return None
    finally:
        release()
    return call

def finish(call, outcome, result):
    {conclude}
    try:
        acquire()
        now = clock()
        if now > store.now:
            store.now = now
        call.finish_time = store.now
        call.finish = store.position = store.position + 1
        {finish}
        if call.parts:  # those of rules that were added while it ran
            store.engine.read_result(call)
            store.engine.finish(call.scope, call)
    finally:
        release()
"""


class Lane(NamedTuple):
    """`begin` gives the started call, or None to leave the decision to the general path."""

    begin: Callable[[dict[str, Any]], Call | None]
    finish: Callable[[Call, Outcome, Any], None]


class Express:
    """Holds one tool's lane, which is written at its first call and again whenever the policy has changed.

    listeners: while there are any, the lane is closed, since it makes no `Decision`
    settle:    completes the policy before the lane is written
    """

    __slots__ = ("_given", "_settle", "lane")

    def __init__(
        self,
        store: MemoryStore,
        tool: str,
        identity: Callable[[], tuple[str, str]],
        listeners: Sequence[object],
        settle: Callable[[], None],
    ) -> None:
        self._given = {"store": store, "tool": tool, "identity": identity, "listeners": listeners}
        self._settle = settle
        self.lane = Lane(lambda args: self._renew(), store.finish)

    def _renew(self) -> None:
        self._settle()
        given: dict[str, Any] = self._given
        store: MemoryStore = given["store"]
        engine = store.engine
        plan = engine.plan(given["tool"])
        # Rules that read more than keys, amounts and outcomes have no lane.
        if engine.name != "fast" or plan.concludes or not all(map(_is_plain, plan.steps)):
            self.lane = Lane(lambda args: None if store.engine is engine else self._renew(), store.finish)
            return
        writer = _Writer(store, engine, plan)
        names = {**writer.names, **given, "renew": self._renew}
        exec(compile(writer.source(), "<express lane>", "exec"), names)
        self.lane = Lane(names["begin"], names["finish"])


def _is_plain(step: Step) -> bool:
    rule = step.monitor.rule
    return rule.kind in _KINDS and rule.when is None and all(s.keyed for s in step.monitor.summaries)


class _Writer:
    def __init__(self, store: MemoryStore, engine: Engine, plan: Plan) -> None:
        self.names: dict[str, Any] = {
            "Call": Call,
            "SCALARS": SCALARS,
            "LOG_BUDGET": LOG_BUDGET,
            "capture": capture,
            "to_key": to_key,
            "to_number": to_number,
            "engine": engine,
            "plan": plan,
            "budget": plan.budget,
            "scopes": store.scopes,
            "clock": store.clock,
            "log": store.log.append,
            "acquire": store.lock.acquire,
            "release": store.lock.release,
        }
        self.plan = plan
        self.read: list[str] = []
        self.check: list[str] = []
        self.start: list[str] = []
        self.finish: list[str] = []
        self.tracked: list[str] = []
        self.keys: dict[Expression, str] = {}
        if plan.resource is None or plan.tool.resource is None:
            self.read.append("resource = call.resource = ''")
        else:
            self.read.append(f"resource = call.resource = {self.value(plan.tool.resource)}")
        for number, step in enumerate(plan.steps):
            self.add(number, step)

    def name(self, value: object) -> str:
        name = f"given{len(self.names)}"
        self.names[name] = value
        return name

    def value(self, expression: Expression) -> str:
        match path_step(expression.node) if expression.node else None, expression.node:
            case (ast.Name("args"), str(argument)), _:
                return f"args.get({self.name(argument)})"
            case _, ast.Name("agent" | "resource" as local):
                return local
            case _, ast.Constant(constant):
                return self.name(constant)
        return f"{self.name(expression.evaluate)}(call)"

    def key(self, expression: Expression) -> str:
        if expression.source == "resource" and self.plan.tool.resource is None:
            return "''"
        if expression not in self.keys:
            key = self.keys[expression] = f"key{len(self.keys)}"
            # Text that sorts after the digits cannot spell a number, so it is its own key.
            self.read += [
                f"{key} = {self.value(expression)}",
                f"if type({key}) is not str or {key} < ':':",
                f"    {key} = to_key({key})",
                f"    if {key} is None: return None",
            ]
        return self.keys[expression]

    def add(self, number: int, step: Step) -> None:
        rule, summaries = step.monitor.rule, step.monitor.summaries
        keys = [self.key(expression) for expression in rule.same]
        key = keys[0] if len(keys) == 1 else f"({', '.join(keys)})"
        subject = "None"
        if step.test and isinstance(rule, rules.MonotonicInvariant | rules.QuotaInvariant):
            subject = f"amount{number}"
            self.read += [
                f"{subject} = {self.value(rule.value)}",
                f"if type({subject}) is not int or not 0 <= {subject} < 1 << 60:",
                f"    {subject} = to_number({subject})",
                f"    if {subject} is None or {subject} < 0: return None",
            ]
        elif step.test and isinstance(summaries[-1], Held):
            subject = self.key(Expression.parse("resource"))
        changes = {change.slot: change for change in step.changes if isinstance(change, CellChange)}
        for index, summary in enumerate(summaries):
            cell, table = f"cell{number}_{index}", f"scope[{self.name(summary.slot)}]"
            if step.test or summary.slot in changes:
                self.check.append(f"{cell} = {table}.get({key})")
            if step.test:
                self.check.append(f"if not ({self.plainly_fine(rule, summary, cell, subject)}): return None")
            if change := changes.get(summary.slot):
                self.start += [f"if {cell} is None: {cell} = {table}.create({key}, now)"]
                self.start += self.on_start(change, cell, subject)
                if change.tracked:
                    self.tracked.append(cell)
                    self.finish += self.on_finish(change, cell)

    def plainly_fine(self, rule: rules.Invariant, summary: Summary, cell: str, subject: str) -> str:
        """Enough for one selector to be no obstacle. It gives up wherever another call is running."""
        idle, kept = f"not {cell}.running", f"{cell}.kept"
        if isinstance(rule, rules.OrderingInvariant | rules.ApprovalInvariant):
            quorum = self.name(getattr(rule, "quorum", 1))
            if summary.selector.window is not None or summary.selector.among is not None:
                return f"len({self.name(summary.picked)}({cell}, call)) >= {quorum}"
            enough = f"len({kept}) - (agent in {kept}) >= {quorum}" if summary.per_agent else kept
            return f"{cell} is not None and {idle} and {enough}"
        if isinstance(rule, rules.QuotaInvariant):
            limit = self.name(rule.max)
            return (
                f"{subject} <= {limit} if {cell} is None else {idle} and {cell}.total + {subject} <= {limit}"
            )
        empty = f"not {kept}"
        if isinstance(rule, rules.MonotonicInvariant):
            empty += f" or {subject} {'>' if rule.strict else '>='} {kept}[None][2]"
        elif isinstance(summary, Held):
            empty += f" or len({kept}) == 1 and (agent, {subject}, session) in {kept}"
        return f"{cell} is None or {idle} and ({empty})"

    def on_start(self, change: CellChange, cell: str, subject: str) -> Iterator[str]:
        """As `CellChange.start`."""
        if change.uses:
            yield f"if {cell}.kept: {cell}.cancel(call)"
        if change.windowed:
            yield f"{self.name(change.windowed.drop_expired)}({cell}, now)"
        if change.tracked:
            yield f"{cell}.running[start] = (call, {self.name(change.roles)}, {subject})"

    def on_finish(self, change: CellChange, cell: str) -> Iterator[str]:
        """As `CellChange.settle`, which it calls for all but the commonest cases."""
        summary, kept = change.summary, f"{cell}.kept"
        yield f"entry = {cell}.running.pop(call.start, None)"
        if change.keeps == {"running"}:
            return
        if type(summary) is Largest:
            keep = f"if not {kept} or entry[2] > {kept}[None][2]: {kept}[None] = entry"
        elif type(summary) is Held:
            keep = f"{kept}[call.agent, entry[2], call.session] = entry"
        elif type(summary) is Summary:
            keep = f"{kept}[{'call.agent' if summary.per_agent else None}] = entry"
        else:
            keep = f"{self.name(summary.keep)}({cell}, entry)"
        yield "if entry is None: pass"
        if change.keeps and not change.cuts:
            yield f"elif outcome == 'ok' and {cell}.cut is None:"
            yield f"    {keep}"
        yield f"else: {self.name(change.settle)}({cell}, entry)"

    def source(self) -> str:
        if self.plan.succeeded is None:
            conclude = [
                "call.outcome = outcome",
                "call.result = result if type(result) in SCALARS else capture(result, LOG_BUDGET)",
            ]
        else:
            conclude = ["engine.conclude(call, outcome, result)", "outcome = call.outcome"]
        cells = ", ".join(self.tracked)
        inner = "\n" + " " * 8
        return _TEMPLATE.format(
            read=inner.join(self.read),
            check=inner.join(self.check),
            start=inner.join([*self.start, f"call.cells = {cells or None}"]),
            conclude="\n    ".join(conclude),
            finish=inner.join([f"{cells or '_'} = call.cells", *self.finish]),
        )
