"""An express lane for wrapped functions on the memory store: check, start, run and finish as one function.

The general path makes some thirty Python calls, and their overhead is most of its time. The lane only says
yes, and only where that is plain: any doubt, and every denial, goes to the general path. Property tests hold
the two to the same verdicts and state. Values from a policy reach the code by name, never as source text.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from veritool.actions import rules
from veritool.actions.calls import Call
from veritool.actions.capture import LOG_BUDGET, SCALARS, capture
from veritool.actions.core import Outcome
from veritool.actions.engine import Engine, Plan
from veritool.actions.expressions import Expression, path_step
from veritool.actions.steps import CellChange, Step
from veritool.actions.summary import Cell, Held, Largest, Latest, Summary
from veritool.actions.values import to_key, to_number
from veritool.store.memory import MemoryStore

_KINDS = ("ordering", "approval", "exclusive", "monotonic", "quota", "never_after")
_DATA = (dict, list, tuple)

# `acquire` and `release` cost less than half of `with`. An interrupt just after `acquire` must release too.
_TEMPLATE = """\
def run({parameters}):
    agent, session = identity()
    call = Call(tool, {by_name}, agent, session)
    start = 0
    try:
        {read}
        if {must_copy}:
            call.args = capture(call.args, budget)
        try:
            acquire()
            now = clock()
            if now > store.now:
                store.now = now
            else:
                now = store.now
            scope = call.scope = scopes[session]
            {look_up}
            if store.engine is engine and not listeners{fine}:
                call.start_time = now
                call.plan = plan
                call.parts = ()
                start = call.start = store.position = store.position + 1
                {start}
                log(call)
        finally:
            release()
    except Exception:
        if start:
            raise
    if not start:
        return general({passed})
    try:
        result = function({passed})
    except BaseException as error:
        return hand_back(call, finisher({cells}), None, error)
    if type(result) in SCALARS:
        kept = result
    elif type(result) in DATA and not (type(result) is dict and "content" in result):
        kept = capture(result, LOG_BUDGET)
    else:
        return hand_back(call, finisher({cells}), result, None)
    {conclude}
    try:
        acquire()
        if not call.parts{succeeded}:
            now = clock()
            if now > store.now:
                store.now = now
            call.finish_time = store.now
            call.finish = store.position = store.position + 1
            {finish}
            return result
    finally:
        release()
    finisher({cells})(call, call.outcome, result)
    return result
"""

Finish = Callable[[Call, Outcome, Any], None]


class Target(NamedTuple):
    """The wrapped function. Its parameters are called p0, p1, ... in the source texts here.

    passed:    how they are handed on, as in `p0, *p1, flag=p2`
    by_name:   the dict of the call's arguments
    named:     the parameter of each argument that has one of its own
    must_copy: the condition under which the tool could change its arguments
    general:   the function, guarded on the general path
    hand_back: reports an exception and raises it, or reports a result that may be work yet to run
    """

    function: Callable[..., Any]
    parameters: str
    passed: str
    by_name: str
    named: dict[str, str]
    must_copy: str
    general: Callable[..., Any]
    hand_back: Callable[[Call, Finish, Any, BaseException | None], Any]


class Express:
    """Holds a tool's lane as `run`, written at its first call and again whenever the policy has changed.

    listeners: while there are any, the lane is closed, since it makes no `Decision`
    """

    __slots__ = ("engine", "identity", "listeners", "run", "store", "target", "tool")

    def __init__(
        self,
        store: MemoryStore,
        tool: str,
        identity: Callable[[], tuple[str, str]],
        listeners: Sequence[object],
    ) -> None:
        self.store, self.tool, self.identity, self.listeners = store, tool, identity, listeners
        self.engine: Engine | None = None

    def open(self, target: Target) -> None:
        self.target = target
        self.run = self._define(f"def run({target.parameters}): return general({target.passed})", {})

    def _define(self, source: str, names: dict[str, Any]) -> Callable[..., Any]:
        names |= {
            "general": self._general,
            "function": self.target.function,
            "hand_back": self.target.hand_back,
        }
        exec(compile(source, "<express lane>", "exec"), names)
        return names["run"]  # type: ignore[no-any-return]

    def _general(self, /, *args: Any, **kwargs: Any) -> Any:
        engine = self.store.engine
        result = self.target.general(*args, **kwargs)
        # Only a policy that a call has got through is complete: rules may wait for the first call.
        if engine is self.store.engine and engine is not self.engine:
            self.engine, plan = engine, engine.plan(self.tool)
            self.open(self.target)
            is_one_tool = self.tool not in engine.policy.cases
            if (
                engine.name == "fast"
                and is_one_tool
                and not plan.concludes
                and all(map(_is_plain, plan.steps))
            ):
                writer = _Writer(self, engine, plan)
                self.run = self._define(writer.source(), writer.names)
        return result


def _is_plain(step: Step) -> bool:
    """The rule reads nothing but keys, amounts, outcomes and a `when` on the call itself."""
    rule = step.monitor.rule
    if step.test and rule.when and (step.uncounted or step.counts is None):
        return False
    return rule.kind in _KINDS and all(s.keyed and type(s) is not Latest for s in step.monitor.summaries)


def _finish(
    store: MemoryStore,
    changes: list[CellChange],
    cells: tuple[Cell, ...],
    call: Call,
    outcome: Outcome,
    result: Any,
) -> None:
    """Any end of a call but the commonest. It has parts only for rules that were added while it ran."""
    store.engine.conclude(call, outcome, result)
    with store.lock:
        store.record_finish(call)
        for change, cell in zip(changes, cells, strict=True):
            if cell is not None and (entry := cell.running.pop(call.start, None)):
                change.settle(cell, entry)


class _Writer:
    def __init__(self, express: Express, engine: Engine, plan: Plan) -> None:
        store = express.store
        self.plan, self.target = plan, express.target
        self.tracked: dict[str, CellChange] = {}
        self.names: dict[str, Any] = {
            "Call": Call,
            "SCALARS": SCALARS,
            "DATA": _DATA,
            "LOG_BUDGET": LOG_BUDGET,
            "capture": capture,
            "to_key": to_key,
            "to_number": to_number,
            "engine": engine,
            "plan": plan,
            "budget": plan.budget,
            "store": store,
            "scopes": store.scopes,
            "clock": store.clock,
            "log": store.log.append,
            "acquire": store.lock.acquire,
            "release": store.lock.release,
            "tool": express.tool,
            "identity": express.identity,
            "listeners": express.listeners,
            "finisher": lambda *cells: functools.partial(_finish, store, list(self.tracked.values()), cells),
        }
        self.read: list[str] = []
        self.look_up: list[str] = []
        self.fine: list[str] = []
        self.start: list[str] = []
        self.finish: list[str] = []
        self.keys: dict[Expression, str] = {}
        resource = plan.tool.resource if plan.resource else None
        self.resource = self.value(resource) if resource else "''"
        if not self.resource.isidentifier():
            self.read, self.resource = [f"resource = {self.resource}"], "resource"
        self.read.append(f"call.resource = {self.resource}")
        for number, step in enumerate(plan.steps):
            known = [len(lines) for lines in (self.fine, self.start, self.finish)]
            self.add(number, step)
            if step.test and step.monitor.rule.when:
                self.only_when(f"applies{number}", step.monitor.rule.when, *known)

    def name(self, value: object) -> str:
        name = f"given{len(self.names)}"
        self.names[name] = value
        return name

    def value(self, expression: Expression) -> str:
        match path_step(expression.node) if expression.node else None, expression.node:
            case (ast.Name("args"), str(argument)), _ if argument in self.target.named:
                return self.target.named[argument]
            case _, ast.Name("agent"):
                return "agent"
            case _, ast.Name("resource"):
                return self.resource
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
                f"    if ({key} := to_key({key})) is None: raise ValueError",
            ]
        return self.keys[expression]

    def amount(self, name: str, expression: Expression) -> str:
        self.read += [
            f"{name} = {self.value(expression)}",
            f"if type({name}) is not int or {name} >> 60:",
            f"    if ({name} := to_number({name})) is None or {name} < 0: raise ValueError",
        ]
        return name

    def add(self, number: int, step: Step) -> None:
        rule, summaries = step.monitor.rule, step.monitor.summaries
        keys = [self.key(expression) for expression in rule.same]
        key = keys[0] if len(keys) == 1 else f"({', '.join(keys)})"
        subject = "None"
        if step.test and isinstance(rule, rules.MonotonicInvariant | rules.QuotaInvariant):
            subject = self.amount(f"amount{number}", rule.value)
        elif step.test and isinstance(summaries[-1], Held):
            subject = self.key(Expression.parse("resource"))
        changes = {change.slot: change for change in step.changes if isinstance(change, CellChange)}
        for index, summary in enumerate(summaries):
            cell = f"cell{number}_{index}"
            if step.test or summary.slot in changes:
                self.look_up.append(f"{cell} = scope[{self.name(summary.slot)}].get({key})")
            if step.test:
                self.fine.append(self.plainly_fine(rule, summary, cell, subject))
            if change := changes.get(summary.slot):
                self.start.append(
                    f"if {cell} is None: {cell} = scope[{self.name(summary.slot)}].create({key}, now)"
                )
                self.start += self.on_start(change, cell, subject)
                if change.tracked:
                    self.tracked[cell] = change
                    self.finish += self.on_success(change, cell)

    def only_when(self, applies: str, when: Expression, fine: int, start: int, finish: int) -> None:
        """Make what has been added past these lengths depend on the rule's `when`."""
        self.read += [f"{applies} = {self.value(when)}", f"if type({applies}) is not bool: raise ValueError"]
        self.fine[fine:] = [f"not {applies} or ({condition})" for condition in self.fine[fine:]]
        for lines, known in ((self.start, start), (self.finish, finish)):
            lines[known:] = [f"if {applies}:", "    pass", *(f"    {line}" for line in lines[known:])]

    def plainly_fine(self, rule: rules.Invariant, summary: Summary, cell: str, subject: str) -> str:
        """Enough for one selector to be no obstacle. It gives up wherever another call is running."""
        idle, kept = f"not {cell}.running", f"{cell}.kept"
        if isinstance(rule, rules.OrderingInvariant | rules.ApprovalInvariant):
            quorum = self.name(getattr(rule, "quorum", 1))
            if summary.selector.window is not None or summary.selector.among is not None:
                self.look_up.append("call.start_time = now")
                return f"len({self.name(summary.picked)}({cell}, call)) >= {quorum}"
            enough = f"len({kept}) - (agent in {kept}) >= {quorum}" if summary.per_agent else kept
            return f"{cell} is not None and {idle} and {enough}"
        if isinstance(rule, rules.QuotaInvariant):
            limit = self.name(rule.max)
            return (
                f"{subject} <= {limit} if {cell} is None else {idle} and {cell}.total + {subject} <= {limit}"
            )
        if isinstance(rule, rules.MonotonicInvariant):
            idle += f" and (not {kept} or {subject} {'>' if rule.strict else '>='} {kept}[None][2])"
        elif isinstance(summary, Held):
            idle += f" and (not {kept} or len({kept}) == 1 and (agent, {subject}, session) in {kept})"
        elif isinstance(rule, rules.NeverAfterInvariant):
            idle += f" and not {kept}"
        return f"{cell} is None or {idle}"

    def on_start(self, change: CellChange, cell: str, subject: str) -> Iterator[str]:
        """As `CellChange.start`."""
        if change.uses:
            yield f"if {cell}.kept: {cell}.cancel(call)"
        if change.windowed:
            yield f"{self.name(change.windowed.drop_expired)}({cell}, now)"
        if change.tracked:
            yield f"{cell}.running[start] = (call, {self.name(change.roles)}, {subject})"

    def on_success(self, change: CellChange, cell: str) -> Iterator[str]:
        """As `CellChange.settle`, for a call that is `ok`."""
        summary, kept, entry = change.summary, f"{cell}.kept", f"{cell}.running.pop(start)"
        settle = f"{self.name(change.settle)}({cell}, {entry})"
        if change.keeps == {"running"}:
            yield f"del {cell}.running[start]"
        elif type(summary) is Held:
            yield f"if start in {cell}.running: entry = {entry}; {kept}[agent, entry[2], session] = entry"
        elif type(summary) is Largest:
            yield f"entry = {entry}"
            yield f"if not {kept} or entry[2] > {kept}[None][2]: {kept}[None] = entry"
        elif change.cuts or type(summary) is not Summary:
            yield settle
        else:
            keep = f"{kept}[{'agent' if summary.per_agent else None}] = {entry}"
            if any(reset.relation == "overlaps" for reset in summary.selector.resets):
                yield f"if {cell}.cut and {cell}.cut.finish > start: {settle}"
                keep = f"else: {keep}"
            yield keep

    def source(self) -> str:
        def block(lines: list[str], depth: int) -> str:
            return ("\n" + "    " * depth).join(lines)

        judged = self.plan.succeeded is not None
        conclude = (
            ["engine.conclude(call, 'ok', result)"]
            if judged
            else ["call.outcome = 'ok'", "call.result = kept"]
        )
        return _TEMPLATE.format(
            **self.target._asdict(),
            read=block(self.read, 2),
            look_up=block(self.look_up, 3),
            fine="".join(f" and ({condition})" for condition in self.fine),
            start=block(self.start, 4),
            cells=", ".join(self.tracked),
            conclude=block(conclude, 1),
            succeeded=" and call.outcome == 'ok'" if judged else "",
            finish=block(self.finish, 3),
        )
