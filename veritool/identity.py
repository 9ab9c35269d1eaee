"""Who is acting: the agent and the session of the calls in this thread's or task's context."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar

from veritool.actions import options

Who = tuple[str, str]
Block = Callable[[], AbstractContextManager[None]]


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
        with self._within(self.named(agent, session), (*self._blocks.get(), object())):
            yield

    @contextlib.contextmanager
    def _within(self, who: Who, blocks: tuple[object, ...]) -> Iterator[None]:
        tokens = self._who.set(who), self._blocks.set(blocks)
        try:
            yield
        finally:
            # The garbage collector may close abandoned work in another context, which has nothing to undo.
            with contextlib.suppress(ValueError):
                self._who.reset(tokens[0])
                self._blocks.reset(tokens[1])

    def for_later(self) -> Block:
        """For work that is made now and run later: if it has left this block, it runs in it again."""
        left_off = self._who.get(), self._blocks.get()
        if not left_off[1]:
            return contextlib.nullcontext
        mark = left_off[1][-1]

        @contextlib.contextmanager
        def resumed() -> Iterator[None]:
            nonlocal left_off
            with self._within(*left_off):
                yield
                left_off = self._who.get(), self._blocks.get()  # a generator may pause in a block of its own

        return lambda: contextlib.nullcontext() if mark in self._blocks.get() else resumed()
