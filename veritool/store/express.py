"""An express lane for wrapped functions on the memory store: check, start, run and finish as one function.

The general path makes some thirty Python calls, and their overhead is most of its time. The lane only says
yes, and only where that is plain: any doubt, and every denial, goes to the general path. Property tests hold
the two to the same verdicts and state.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from veritool.actions.calls import Call
from veritool.actions.capture import LOG_BUDGET, capture
from veritool.actions.core import Outcome
from veritool.actions.engine import Engine
from veritool.store.lane_source import LaneSource, has_lane
from veritool.store.memory import MemoryStore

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
        result = self.target.general(*args, **kwargs)
        # Only a policy that a call has got through is complete: rules may wait for the first call.
        if (engine := self.store.engine) is not self.engine:
            self.engine = engine
            self.open(self.target)
            if has_lane(engine, self.tool):
                self.run = self._write(engine)
        return result

    def _write(self, engine: Engine) -> Callable[..., Any]:
        store = self.store
        source = LaneSource(store, engine, self.tool, self.target.named)
        names = {
            **source.names,
            "DATA": _DATA,
            "LOG_BUDGET": LOG_BUDGET,
            "capture": capture,
            "budget": source.plan.budget,
            "clock": store.clock,
            "log": store.log.append,
            "acquire": store.lock.acquire,
            "release": store.lock.release,
            "identity": self.identity,
            "listeners": self.listeners,
            "finisher": lambda *cells: functools.partial(source.finish_otherwise, cells),
        }
        return self._define(source.fill(_TEMPLATE, **self.target._asdict()), names)
