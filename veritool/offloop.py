"""Run a store's transactions on threads of our own, to hold up neither the event loop nor its pool."""

from __future__ import annotations

import contextvars
import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

T = TypeVar("T")

THREADS = 8


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not outlive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(THREADS, "veritool store")


async def off_loop(work: Callable[[], T], undo: Callable[[T], object] | None = None) -> T:
    """The work is done even if the task is cancelled meanwhile. Its result then goes to `undo`."""
    import asyncio

    try:
        asyncio.get_running_loop()
        pool = _pool(os.getpid())
        future = pool.submit(contextvars.copy_context().run, work)
    except RuntimeError:  # another kind of event loop, or the interpreter is shutting down
        return work()

    def take_back(done: Future[T]) -> None:
        if undo is not None and done.exception() is None:
            try:
                pool.submit(undo, done.result())
            except RuntimeError:
                undo(done.result())

    waiting = asyncio.wrap_future(future)
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        waiting.add_done_callback(
            lambda done: done.cancelled() or done.exception()
        )  # or asyncio would log it
        future.add_done_callback(take_back)
        raise
