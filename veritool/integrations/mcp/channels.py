"""The ways in which messages get to a server and back."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any

from mcp.os.posix.utilities import terminate_posix_process_tree
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.types import PARSE_ERROR, JSONRPCMessage, jsonrpc_message_adapter

from veritool.integrations.mcp.lines import LineReader
from veritool.integrations.mcp.upstream import Upstream
from veritool.integrations.mcp.wire import encode, error_answer, log

Receive = Callable[[JSONRPCMessage], None]

# How long a server has to end: once its input is closed, and again once it has been told to.
_GRACE_SECONDS = 2


def channel_to(upstream: Upstream, receive: Receive) -> SdkChannel | PipeChannel:
    """Either takes messages before it is open. Opening gives what to await until the server has gone."""
    return (SdkChannel if upstream.is_url or os.name != "posix" else PipeChannel)(upstream, receive)


class SdkChannel:
    def __init__(self, upstream: Upstream, receive: Receive) -> None:
        self._upstream, self._receive = upstream, receive
        self._outbox: asyncio.Queue[SessionMessage] = asyncio.Queue()

    def send(self, message: JSONRPCMessage, headers: Mapping[str, str] | None) -> None:
        metadata = None if headers is None else ClientMessageMetadata(headers=dict(headers))
        self._outbox.put_nowait(SessionMessage(message, metadata))

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Awaitable[None]]:
        async with self._upstream.connect() as (incoming, outgoing):
            writer = asyncio.create_task(self._write(outgoing))
            try:
                yield self._read(incoming)
            finally:
                writer.cancel()
                await asyncio.gather(writer, return_exceptions=True)

    async def _read(self, incoming: Any) -> None:
        async for item in incoming:
            if isinstance(item, SessionMessage):
                self._receive(item.message)

    async def _write(self, outgoing: Any) -> None:
        while True:
            await outgoing.send(await self._outbox.get())


class PipeChannel:
    """A server's process. The SDK's transport takes a dozen turns of the event loop for each call."""

    def __init__(self, upstream: Upstream, receive: Receive) -> None:
        self._upstream, self._receive = upstream, receive
        self._early: list[bytes] = []
        self._input: asyncio.StreamWriter | None = None
        self._gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def send(self, message: JSONRPCMessage, headers: Mapping[str, str] | None) -> None:
        line = encode(message) + b"\n"
        if self._input is None:
            self._early.append(line)
        else:
            self._write(self._input, line)

    def _write(self, server: asyncio.StreamWriter, data: bytes) -> None:
        if not server.is_closing():
            server.write(data)
        if server.is_closing():
            self._note_gone()

    def _note_gone(self, *_: object) -> None:
        if not self._gone.done():
            self._gone.set_result(None)

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Awaitable[None]]:
        ours, theirs = os.pipe()
        with contextlib.ExitStack() as stack:
            stack.callback(os.close, ours)
            try:
                process = await asyncio.create_subprocess_exec(
                    *self._upstream.words,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=theirs,
                    env=self._upstream.environment,
                    start_new_session=True,
                )
            finally:
                os.close(theirs)
            assert process.stdin is not None
            # It reads on until the process has ended, which a full pipe would keep it from doing.
            output = LineReader(ours, self._take)
            stack.callback(output.stop)
            output.ended.add_done_callback(self._note_gone)
            self._input = process.stdin
            try:
                self._write(process.stdin, b"".join(self._early))
                self._early.clear()
                yield self._gone
            finally:
                self._note_gone()
                process.stdin.close()
                await _despite_cancellation(_stop(process))

    def _take(self, line: bytes | None) -> None:
        if line is not None and not self._gone.done() and (message := _message_in(line)) is not None:
            self._receive(message)


def _message_in(line: bytes) -> JSONRPCMessage | None:
    """An answer that cannot be read becomes an error, so that its request does not wait for ever."""
    text = line.decode(errors="replace")
    with contextlib.suppress(ValueError):
        return jsonrpc_message_adapter.validate_json(text, by_name=False)
    log.warning("the server wrote what is not a JSON-RPC message: %r", text[:100])
    with contextlib.suppress(ValueError, RecursionError):
        data = json.loads(text)
        if isinstance(data, dict) and "jsonrpc" in data and "method" not in data:
            return error_answer(data.get("id"), PARSE_ERROR, "the server's answer cannot be read")
    return None


async def _stop(process: Any) -> None:
    if not await _has_ended(process):
        await terminate_posix_process_tree(process, _GRACE_SECONDS)
        await _has_ended(process)


async def _has_ended(process: asyncio.subprocess.Process) -> bool:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
    return process.returncode is not None


async def _despite_cancellation(job: Awaitable[None]) -> None:
    task = asyncio.ensure_future(job)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise
