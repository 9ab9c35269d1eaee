"""Who is acting: the agent and the session of the calls in this thread's or task's context."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from veritool.actions import options

Who = tuple[str, str]


class Identity:
    def __init__(self, agent: str, session: str) -> None:
        self._who = ContextVar("veritool.identity", default=(agent, session))
        # A mark for each `acting_as` block that is open here, the innermost last.
        self._blocks: ContextVar[tuple[object, ...]] = ContextVar("veritool.blocks", default=())
        self.current: Callable[[], Who] = self._who.get

    def named(self, agent: str | None, session: str | None) -> Who:
        """What is not named is the current one."""
        current = self._who.get()
        return (
            current[0] if agent is None else options.read("agent", agent, options.name),
            current[1] if session is None else options.read("session", session, options.name),
        )

    @contextlib.contextmanager
    def acting_as(self, agent: str | None, session: str | None) -> Iterator[None]:
        who = self._who.set(self.named(agent, session))
        blocks = self._blocks.set((*self._blocks.get(), object()))
        try:
            yield
        finally:
            self._blocks.reset(blocks)
            self._who.reset(who)

    def for_later(self) -> Callable[[], Who]:
        """For work that is made now and run later: leaving this block must not change whose it is."""
        blocks, maker = self._blocks.get(), self._who.get()
        if not blocks:
            return self.current
        return lambda: self._who.get() if blocks[-1] in self._blocks.get() else maker
