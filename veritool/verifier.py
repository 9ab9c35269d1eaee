"""The front door."""

from __future__ import annotations

import contextlib
import functools
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from veritool.actions import options
from veritool.actions.calls import DEFAULT_AGENT, DEFAULT_SESSION, Call, CallRecord
from veritool.actions.core import USER, Outcome
from veritool.actions.decision import Blocked, Decision, Violation, failure
from veritool.actions.engine import Engine, EngineName, new_call
from veritool.actions.policy import Policy
from veritool.actions.rules import Invariant
from veritool.actions.tools import Tool
from veritool.errors import InputError, PolicyError, unknown_name
from veritool.files.text import StrPath
from veritool.store import Clock, Store
from veritool.store.express import Express
from veritool.store.memory import MemoryStore
from veritool.wrapping import Gate, guard

if TYPE_CHECKING:
    from veritool.analysis.certificates import Certificate
    from veritool.analysis.repair import Repair

F = TypeVar("F", bound=Callable[..., Any])

_read_outcome = options.choice("ok", "failed", "unknown")


class Verifier:
    """Checks tool calls against rules over their history, before they run.

    engine:   `fast`, `smt` (Z3 decides), or `both` (a disagreement denies)
    mode:     `observe` logs what it would have blocked, and lets it run
    on_block: `return` makes a wrapped tool return the denial as a dict in place of raising `Blocked`
    clock:    gives the time in seconds, for tests
    """

    def __init__(
        self,
        agent_name: str = DEFAULT_AGENT,
        *,
        policy: Policy | None = None,
        engine: EngineName = "fast",
        store: Store | None = None,
        mode: Literal["enforce", "observe"] = "enforce",
        on_block: Literal["raise", "return"] = "raise",
        unknown_tools: Literal["deny", "allow"] | None = None,
        clock: Clock | None = None,
    ) -> None:
        if policy is not None and unknown_tools is not None:
            raise PolicyError("unknown_tools: set this in the policy")
        self.agent_name = options.read("agent_name", agent_name, options.name)
        self._observing = options.read("mode", mode, options.choice("enforce", "observe")) == "observe"
        self._raises = options.read("on_block", on_block, options.choice("raise", "return")) == "raise"
        self._engine_name = engine
        self._identity = ContextVar("veritool.identity", default=(self.agent_name, DEFAULT_SESSION))
        self._store: Store = MemoryStore(clock=clock) if store is None else store
        self._store.install(Engine(policy or Policy(unknown_tools=unknown_tools or "deny"), engine))
        self._changing = threading.RLock()
        self._listeners: list[Callable[[Decision], None]] = []
        self._wrapped: set[str] = set()
        self._open: dict[int, Call] = {}
        self._waiting: list[Invariant] = []

    @classmethod
    def from_policy(cls, policy: StrPath | Mapping[str, Any] | Policy, **settings: Any) -> Verifier:
        """From a policy file, or the same as a mapping. `settings` are those of the constructor."""
        from veritool.actions.policy_file import load_policy, read_policy

        if not isinstance(policy, Policy):
            policy = read_policy(policy) if isinstance(policy, Mapping) else load_policy(policy)
        return cls(policy=policy, **settings)

    @property
    def policy(self) -> Policy:
        return self._store.engine.policy

    def _amend(self, change: Callable[[Policy], Policy]) -> None:
        with self._changing:
            self._store.install(Engine(change(self.policy), self._engine_name))

    def register_tool(
        self,
        name: str,
        action_type: str | Iterable[str] | None = None,
        resource_fn: Callable[[Mapping[str, Any]], Any] | None = None,
        **declaration: Any,
    ) -> None:
        """Declare a tool. The options of a policy file (`resource`, `succeeded`, ...) work too."""
        options.refuse_unknown(declaration, (*Tool.option_names, "action_type", "resource_fn"))
        for option, value in (("action", action_type), ("resource", resource_fn)):
            if value is not None and declaration.setdefault(option, value) is not value:
                raise PolicyError(f"the {option} of {name!r} is given twice")
        tool = Tool(name, **declaration)
        self._amend(lambda policy: policy.with_tool(tool))

    def add_invariant(self, invariant: Invariant) -> None:
        """Add a rule, which sees the calls made so far.

        Its actions are checked at once, or if no tool is registered yet, at the first call.
        """
        if self.policy.tools or not isinstance(invariant, Invariant):
            self._amend(lambda policy: policy.with_rule(invariant))
        else:
            self._waiting.append(invariant)

    def _add_waiting(self) -> None:
        with self._changing:
            if self._waiting:
                self._amend(lambda policy: functools.reduce(Policy.with_rule, self._waiting, policy))
                self._waiting.clear()

    def add_facts(self, text: str) -> None:
        """Add facts and Horn rules for `EntailedInvariant` to draw on."""
        self._amend(lambda policy: policy.with_facts(text))

    def on_decision(self, listener: Callable[[Decision], None]) -> None:
        """Call `listener` with the decision on each real call, before the tool runs."""
        self._listeners.append(listener)

    @contextlib.contextmanager
    def acting_as(self, agent: str | None = None, session: str | None = None) -> Iterator[None]:
        """Name the agent and the session of the calls that run in this thread's or task's context."""
        token = self._identity.set(self._who(agent, session))
        try:
            yield
        finally:
            self._identity.reset(token)

    def _who(self, agent: str | None, session: str | None) -> tuple[str, str]:
        current = self._identity.get()
        return (
            current[0] if agent is None else options.read("agent", agent, options.name),
            current[1] if session is None else options.read("session", session, options.name),
        )

    @overload
    def wrap(self, function: F, tool_name: str | None = None) -> F: ...
    @overload
    def wrap(self, *, tool_name: str) -> Callable[[F], F]: ...
    def wrap(self, function: Any = None, tool_name: str | None = None) -> Any:
        """Guard a function as a registered tool. Also works as a decorator."""
        if function is None:
            return lambda function: self.wrap(function, tool_name)
        name = self._tool_for(function) if tool_name is None else tool_name
        if name not in self.policy.tools:
            raise PolicyError(f"{unknown_name('tool', name, self.policy.tools)} Call register_tool first.")
        self._wrapped.add(name)
        identity, begin, listeners = self._identity.get, self._store.begin, self._listeners

        def admit(args: dict[str, Any]) -> Any:
            if self._waiting:
                self._add_waiting()
            agent, session = identity()
            call = Call(name, args, agent, session)
            try:
                violations = begin(call, self._observing)
            except Exception as error:
                violations = (failure("the store", error),)
            return self._enforce(self._decided(call, violations)) if violations or listeners else call

        express = None
        if isinstance(self._store, MemoryStore):
            express = Express(self._store, name, identity, listeners)
        return guard(function, Gate(admit, self._store.finish), express)

    def tool(self, name: str | None = None, **declaration: Any) -> Callable[[F], F]:
        """A decorator that registers a function as a tool and wraps it."""
        if callable(name):
            return self.tool()(name)

        def register(function: F) -> F:
            self.register_tool(name or function.__name__, **declaration)
            return self.wrap(function, name or function.__name__)

        return register

    def _tool_for(self, function: object) -> str:
        own = getattr(function, "__name__", "")
        if own in self.policy.tools:
            return own
        words = f"_{re.sub('(?<=[a-z0-9])(?=[A-Z])', '_', own).lower()}_"
        matches = [
            name
            for name in self.policy.tools.keys() - self._wrapped
            if any(f"_{form}_" in words for form in _word_forms(name.lower()))
        ]
        if len(matches) != 1:
            problem = (
                f"{own!r} could be any of {sorted(matches)}."
                if matches
                else unknown_name("tool", own, self.policy.tools)
            )
            raise PolicyError(f"{problem} Pass tool_name=, or call register_tool({own!r}) first.")
        warnings.warn(f"guarding {own} as the tool {matches[0]!r}; pass tool_name= to say so", stacklevel=3)
        return matches[0]

    def _decided(self, call: Call, violations: Sequence[Violation]) -> Decision:
        import logging

        decision, log = Decision(call, violations), logging.getLogger("veritool")
        if violations and self._observing:
            log.warning("would have blocked %s by %s: %s", call.tool, call.agent, decision.reason)
        for listener in self._listeners:
            try:
                listener(decision)
            except Exception:
                log.exception("a decision listener failed")
        return decision

    def _enforce(self, decision: Decision) -> Call | dict[str, Any]:
        if decision.started:
            return decision.call
        if self._raises:
            raise Blocked(decision)
        return {"status": "blocked", "reason": decision.reason, "witness": decision.witness}

    def _call(
        self, tool: str, args: Mapping[str, Any] | None, agent: str | None, session: str | None
    ) -> Call:
        if not isinstance(args, Mapping | None):
            raise InputError(f"args: expected a mapping from names to values, got {type(args).__name__}")
        if self._waiting:
            self._add_waiting()
        return new_call(str(tool), dict(args or {}), *self._who(agent, session))

    def check(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        agent: str | None = None,
        session: str | None = None,
    ) -> Decision:
        """A dry run: records nothing."""
        call = self._call(tool, args, agent, session)
        try:
            return Decision(call, self._store.check(call))
        except Exception as error:
            return Decision(call, [failure("the store", error)])

    def begin(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        agent: str | None = None,
        session: str | None = None,
    ) -> Decision:
        """Check and reserve in one step. If the decision has `started`, run the tool, then call `finish`."""
        call = self._call(tool, args, agent, session)
        try:
            violations = self._store.begin(call, self._observing)
        except Exception as error:
            violations = (failure("the store", error),)
        if call.start:
            self._open[call.start] = call
        return self._decided(call, violations)

    def finish(
        self,
        decision: Decision,
        result: Any = None,
        *,
        outcome: Outcome = "ok",
        error: BaseException | None = None,
    ) -> Outcome:
        """Report how a call ended, and get the outcome that was recorded.

        `ok` means that the tool returned, so its `succeeded` condition still applies. With `error`,
        the outcome is `failed` if the tool's `fails_on` lists it, and otherwise `unknown`.
        """
        options.read("outcome", outcome, _read_outcome)
        call = decision.call
        if self._open.get(call.start) is not call or self._open.pop(call.start, None) is None:
            raise InputError(f"this call of {call.tool} is not running: it was denied, or has finished")
        if error is not None and outcome == "ok":
            outcome = "failed" if call.plan.tool.surely_failed(error) else "unknown"
        self._store.finish(call, outcome, result)
        return call.outcome  # type: ignore[return-value]

    def repair(
        self, decision: Decision, *, solver: bool = True, max_calls: int = 8, seconds: float = 2
    ) -> Repair:
        """The calls, wait or amount that would let a denied call through. Records nothing.

        With `solver=False` Z3 is never loaded, and only the common repairs are found.
        """
        from veritool.analysis.limits import Limits
        from veritool.analysis.repair import repair

        return repair(self._store, decision, Limits.of(max_calls, seconds), solver=solver)

    def certificate(self, subject: object, *claim: Any, **settings: Any) -> Certificate:
        """A certificate for a `Decision`, or for what a reasoner says of a claim.

        After a reasoner come the arguments of its `ask` or `verify`, or of a conformal one's `accept`.
        """
        from veritool.analysis.certificates.making import make_certificate

        return make_certificate(self._store, subject, claim, settings)

    def user_message(self, text: str, *, session: str | None = None) -> None:
        """Record what the user said, for `provenance` and `latest(USER)`."""
        text = options.read("text", text, options.text)
        call = Call(USER, {}, USER, self._who(None, session)[1])
        self._store.begin(call, True)
        self._store.finish(call, "ok", text)

    def release(self, resource: Any = "", *, agent: str | None = None, session: str | None = None) -> None:
        """Let go of a resource that this agent holds through `hold: release`."""
        self._store.release(*self._who(agent, session), resource)

    def reset(self, session: str | None = None) -> None:
        """End the session. Its own state and holds go; what `across_sessions` rules have counted stays."""
        self._store.end_session(self._who(None, session)[1])

    def history(self, session: str | None = None) -> list[CallRecord]:
        """The session's calls in the order of their start, as far back as the store keeps them."""
        return [call for call in self._store.history(self._who(None, session)[1]) if call.tool != USER]


def _word_forms(name: str) -> tuple[str, ...]:
    return name, f"{name}s", f"{name}es", f"{name.removesuffix('y')}ies"
