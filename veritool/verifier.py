"""The front door."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, Never, TypeVar, overload

from veritool.actions import options
from veritool.actions.calls import DEFAULT_AGENT, DEFAULT_SESSION, Call, CallRecord
from veritool.actions.cases import case_of
from veritool.actions.core import USER, Outcome
from veritool.actions.decision import Decision
from veritool.actions.engine import Engine, EngineName, new_call
from veritool.actions.policy import Policy
from veritool.actions.rules import Invariant
from veritool.actions.tools import Tool
from veritool.declarations import Declarations
from veritool.errors import InputError, PolicyError, unknown_name
from veritool.files.text import StrPath
from veritool.gatekeeper import Gatekeeper
from veritool.identity import Identity
from veritool.offloop import off_loop
from veritool.store import Clock, Store, store_for

if TYPE_CHECKING:
    from veritool.actions.rules import Duration
    from veritool.analysis.certificates import Certificate
    from veritool.analysis.plans import PlanReport
    from veritool.analysis.repair import Repair

F = TypeVar("F", bound=Callable[..., Any])

_SETTINGS = ("agent_name", "policy", "engine", "store", "mode", "on_block", "unknown_tools", "clock")
_read_outcome = options.choice("ok", "failed", "unknown")


class Verifier:
    """Checks tool calls against rules over their history, before they run.

    engine:   `fast`, `smt` (Z3 decides), or `both` (a disagreement denies)
    store:    the path of a SQLite file, a `postgresql://` URL, or what `open_store` gives; by default memory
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
        store: StrPath | Store | None = None,
        mode: Literal["enforce", "observe"] = "enforce",
        on_block: Literal["raise", "return"] = "raise",
        unknown_tools: Literal["deny", "allow"] | None = None,
        clock: Clock | None = None,
        **misspelt: Never,
    ) -> None:
        options.refuse_unknown(misspelt, _SETTINGS)
        if not isinstance(policy, Policy | None):
            raise PolicyError("policy: expected a Policy; for a file or a mapping, use Verifier.from_policy")
        if policy is not None and unknown_tools is not None:
            raise PolicyError("unknown_tools: set this in the policy")
        self.agent_name = options.read("agent_name", agent_name, options.name)
        observing = options.read("mode", mode, options.choice("enforce", "observe")) == "observe"
        raises = options.read("on_block", on_block, options.choice("raise", "return")) == "raise"
        self._identity = Identity(self.agent_name, DEFAULT_SESSION)
        self._who = self._identity.named
        compiled = Engine(policy or Policy(unknown_tools=unknown_tools or "deny"), engine)
        self._opened = store_for(store, clock)
        self._declared = Declarations(compiled, self._opened, shared=self._opened is store)
        self._keeper = Gatekeeper(self._opened, observing=observing, raises=raises)
        self._wrapped: set[str] = set()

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

    @property
    def _store(self) -> Store:
        return self._declared.store()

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
        self._declared.add_tool(Tool(name, **declaration))

    def add_invariant(self, invariant: Invariant) -> None:
        """Add a rule, which sees the calls made so far.

        Its actions are checked at once, or if no tool is registered yet, at the first call.
        """
        self._declared.add_rule(invariant)

    def add_facts(self, text: str) -> None:
        """Add facts and Horn rules for `EntailedInvariant` to draw on."""
        self._declared.add_facts(text)

    def on_decision(self, listener: Callable[[Decision], None]) -> None:
        """Call `listener` with the decision on each real call, before the tool runs."""
        self._keeper.listeners.append(listener)

    def acting_as(self, agent: str | None = None, session: str | None = None) -> AbstractContextManager[None]:
        """Name the agent and the session of the calls that are made in this thread's or task's context."""
        return self._identity.acting_as(agent, session)

    @property
    def acting(self) -> tuple[str, str]:
        """The current agent and session."""
        return self._identity.current()

    @overload
    def wrap(self, function: F, tool_name: str | None = None) -> F: ...
    @overload
    def wrap(self, *, tool_name: str) -> Callable[[F], F]: ...
    def wrap(self, function: Any = None, tool_name: str | None = None) -> Any:
        """Guard a function as a registered tool. Also works as a decorator."""
        from veritool.store.express import Express
        from veritool.store.memory import MemoryStore
        from veritool.wrapping import guard
        from veritool.wrapping.naming import tool_for
        from veritool.wrapping.running import Gate

        if function is None:
            return lambda function: self.wrap(function, tool_name)
        name = tool_name
        if name is None:
            name = tool_for(function, self._declared.tool_names(), self._wrapped)
        elif name not in self._declared.policy.tools and name not in (tools := self._declared.tool_names()):
            raise PolicyError(f"{unknown_name('tool', name, tools)} Call register_tool first.")
        self._wrapped.add(name)
        identity, keeper, store = self._identity, self._keeper, self._opened
        in_force = self._declared.in_force

        def admit(args: dict[str, Any]) -> Any:
            agent, session = identity.current()
            return keeper.admit(Call(case_of(in_force(), name, args, agent), args, agent, session))

        express = None
        if isinstance(store, MemoryStore):
            express = Express(store, name, identity.current, keeper.listeners)
        guarded = guard(function, Gate(admit, store.finish, identity, store.blocks), express)
        # Lets an agent loop, which checks each call itself, avoid counting it twice.
        guarded._veritool_guard = self, name, function
        return guarded

    def tool(self, name: str | None = None, **declaration: Any) -> Callable[[F], F]:
        """A decorator that registers a function as a tool and wraps it."""
        if callable(name):
            return self.tool()(name)

        def register(function: F) -> F:
            self.register_tool(name or function.__name__, **declaration)
            return self.wrap(function, name or function.__name__)

        return register

    def _call(
        self, tool: str, args: Mapping[str, Any] | None, agent: str | None, session: str | None
    ) -> Call:
        if not isinstance(args, Mapping | None):
            raise InputError(f"args: expected a mapping from names to values, got {type(args).__name__}")
        args, (agent, session) = dict(args or {}), self._who(agent, session)
        return new_call(case_of(self._declared.in_force(), str(tool), args, agent), args, agent, session)

    def check(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        agent: str | None = None,
        session: str | None = None,
    ) -> Decision:
        """A dry run: records nothing."""
        return self._keeper.check(self._call(tool, args, agent, session))

    def begin(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        agent: str | None = None,
        session: str | None = None,
        id: str | None = None,
        lease: Duration | None = None,
    ) -> Decision:
        """Check and reserve in one step. If the decision has `started`, run the tool, then call `finish`.

        id:    names the call in its session. Sent again, it is not charged twice, nor run once it has ended.
        lease: for a process that will not stay to renew one: after this long the call ends as `unknown`
        """
        call = self._call(tool, args, agent, session)
        if id is not None:
            call.id = options.read("id", id, options.name)
        return self._keeper.begin(
            call, None if lease is None else options.read("lease", lease, options.duration)
        )

    def finish(
        self,
        decision: Decision | str,
        result: Any = None,
        *,
        outcome: Outcome = "ok",
        error: BaseException | None = None,
        session: str | None = None,
        args: Mapping[str, Any] | None = None,
    ) -> Outcome:
        """Report how a call ended, and get the outcome that was recorded.

        `ok` means that the tool returned, so its `succeeded` condition still applies. With `error`,
        the outcome is `failed` if the tool's `fails_on` lists it, and otherwise `unknown`.

        Any process can give the call's id and `session` in place of the decision. If arguments were
        redacted it should pass `args` again, since the store does not have them.
        """
        options.read("outcome", outcome, _read_outcome)
        if isinstance(decision, Decision):
            call = self._keeper.claim(decision)
        else:
            call = self._store.find(
                options.read("id", decision, options.name), self._who(None, session)[1], args
            )
        return self._keeper.finish(call, outcome, result, error)

    async def abegin(self, tool: str, args: Mapping[str, Any] | None = None, **settings: Any) -> Decision:
        """As `begin`, without holding up the event loop. If the task is cancelled, the call has `failed`."""
        begin = functools.partial(self.begin, tool, args, **settings)
        return await off_loop(begin, self._keeper.withdraw) if self._opened.blocks else begin()

    async def afinish(self, decision: Decision | str, result: Any = None, **settings: Any) -> Outcome:
        """As `finish`, without holding up the event loop. It is recorded even if the task is cancelled."""
        finish = functools.partial(self.finish, decision, result, **settings)
        return await off_loop(finish) if self._opened.blocks else finish()

    def check_plan(
        self,
        steps: Iterable[Any],
        *,
        agent: str | None = None,
        session: str | None = None,
        seconds: float = 10,
    ) -> PlanReport:
        """Check `(tool, args)` steps before the first runs, for all values in range. Records nothing."""
        from veritool.analysis.limits import Limits
        from veritool.analysis.plans import check_plan

        self._declared.in_force()
        return check_plan(self._store, steps, *self._who(agent, session), Limits.of(1, seconds))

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
        self._store.report(call, "ok", text)

    def release(self, resource: Any = "", *, agent: str | None = None, session: str | None = None) -> None:
        """Let go of a resource that this agent holds through `hold: release`."""
        self._store.release(*self._who(agent, session), resource)

    def reset(self, session: str | None = None) -> None:
        """End the session. Its own state and holds go; what `across_sessions` rules have counted stays."""
        self._store.end_session(self._who(None, session)[1])

    def history(self, session: str | None = None) -> list[CallRecord]:
        """The session's calls in the order of their start, as far back as the store keeps them."""
        return [call for call in self._store.history(self._who(None, session)[1]) if call.tool != USER]

    def close(self) -> None:
        """Let go of the store's connections. It opens them again if it is used."""
        self._opened.close()
