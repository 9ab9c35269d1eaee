"""Lines from a file descriptor, handed over on the event loop."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import Callable

_CHUNK_BYTES = 2**16


class LineReader:
    """`take` gets each line that is not blank, or None for one over `limit` bytes, until `ended`."""

    def __init__(
        self, descriptor: int, take: Callable[[bytes | None], None], limit: int = sys.maxsize
    ) -> None:
        self._descriptor, self._take, self._limit = descriptor, take, limit
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[None] = self._loop.create_future()
        self._unfinished: list[bytes] = []
        self._size = 0
        self.on_loop = True
        try:
            self._loop.add_reader(descriptor, lambda: self._feed(self._read()))
        except (OSError, NotImplementedError):  # the loop cannot watch a plain file, or any pipe on Windows
            self.on_loop = False
            self.use_thread()

    def use_thread(self) -> None:
        """From now on, read even while the loop is held up. That costs each line a change of thread."""
        self.stop()
        threading.Thread(target=self._read_all, daemon=True).start()

    def stop(self) -> None:
        if self.on_loop:
            self.on_loop = False
            self._loop.remove_reader(self._descriptor)

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, _CHUNK_BYTES)
        except OSError:
            return b""

    def _read_all(self) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            while chunk := self._read():
                self._loop.call_soon_threadsafe(self._feed, chunk)
            self._loop.call_soon_threadsafe(self._feed, b"")

    def _feed(self, chunk: bytes) -> None:
        *endings, rest = (chunk or b"\n").split(b"\n")
        for ending in endings:
            self._keep(ending)
            line = b"".join(self._unfinished) if self._size <= self._limit else None
            self._unfinished, self._size = [], 0
            if line is None or line.strip():
                try:
                    self._take(line)
                except Exception as error:  # the lines behind it must not be lost
                    self._loop.call_exception_handler({"message": "a message was lost", "exception": error})
        if rest:
            self._keep(rest)
        if not chunk:
            self.stop()
            if not self.ended.done():
                self.ended.set_result(None)

    def _keep(self, part: bytes) -> None:
        self._size += len(part)
        if self._size <= self._limit:
            self._unfinished.append(part)
