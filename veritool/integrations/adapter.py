"""What the framework adapters share: who is calling, one call's way through the guard, and its outcome."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from veritool.actions.calls import DEFAULT_AGENT, DEFAULT_SESSION
from veritool.actions.core import Outcome
from veritool.actions.decision import Decision
from veritool.agent.denial import denial_text
from veritool.offloop import off_loop
from veritool.verifier import Verifier

# A name, or a function that finds one in the framework's context.
Naming = str | Callable[[Any], str | None] | None
# Gives a call's arguments, its agent and session, and its id.
Describe = Callable[[], tuple[Mapping[str, Any], tuple[str, str], str | None]]

_log = logging.getLogger("veritool")
_inside_a_tool = ContextVar("veritool.inside_a_tool", default=False)


@contextlib.contextmanager
def inside_a_tool() -> Iterator[None]:
    token = _inside_a_tool.set(True)
    try:
        yield
    finally:
        _inside_a_tool.reset(token)


class Attempt:
    """One call. If `denial` is set it must not run; otherwise it ends once, and later reports are ignored."""

    def __init__(self, verifier: Verifier, decision: Decision | None, denial: str | None = None) -> None:
        self.decision = decision
        self.denial = denial
        self._verifier = verifier
        self._open = denial is None

    def end(self, result: Any = None, outcome: Outcome = "ok", error: BaseException | None = None) -> None:
        """The tool has run, so a store that is down must not cost the model its result."""
        if self._open and self.decision is not None:
            self._open = False
            try:
                self._verifier.finish(self.decision, result, outcome=outcome, error=error)
            except Exception:
                _log.exception("the end of a call of %s could not be recorded", self.decision.tool)

    def withdraw(self) -> None:
        """Its task was cancelled before the tool could run."""
        if self.decision is not None and not self.decision.repeated:
            self.end(None, "failed")

    async def aend(
        self, result: Any = None, outcome: Outcome = "ok", error: BaseException | None = None
    ) -> None:
        if self._open:
            await off_loop(lambda: self.end(result, outcome, error))


class Adapter:
    """A name given here comes first, then one set with `acting_as`, then the framework's own."""

    def __init__(self, verifier: Verifier, agent: Naming, session: Naming) -> None:
        self.verifier = verifier
        self._namings = (agent, session)

    def who(self, context: Any, own: tuple[Any, Any] = (None, None)) -> tuple[str, str]:
        names = []
        for naming, acting, default, fallback in zip(
            self._namings, self.verifier.acting, (DEFAULT_AGENT, DEFAULT_SESSION), own, strict=True
        ):
            given = naming(context) if callable(naming) else naming
            if naming is not None and given is None:
                raise ValueError("the function that names the agent or session gave None")
            names.append(given if given is not None else acting if acting != default else fallback or default)
        return str(names[0]), str(names[1])

    def admit(self, tool: str, describe: Describe) -> Attempt:
        """Any error denies, also one in `describe`."""
        try:
            args, (agent, session), id_ = describe()
            decision = self.verifier.begin(tool, args, agent=agent, session=session, id=id_)
        except Exception as error:
            _log.exception("a call of %s could not be checked", tool)
            cause = f"It could not be checked: {type(error).__name__}: {error}"
            return Attempt(self.verifier, None, f"Blocked: {tool} did not run. {cause}")
        return Attempt(
            self.verifier, decision, None if decision.started else denial_text(self.verifier, decision)
        )

    async def aadmit(self, tool: str, describe: Describe) -> Attempt:
        return await off_loop(lambda: self.admit(tool, describe), Attempt.withdraw)

    def hear(self, texts: Iterable[str], session: str) -> None:
        """Record the user's words. The prompt of an agent that a tool has started is a model's words."""
        for text in () if _inside_a_tool.get() else texts:
            self.verifier.user_message(text, session=session)
