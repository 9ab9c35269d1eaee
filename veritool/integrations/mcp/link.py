"""One connection to a server, shared by requests whose ids and progress tokens may clash.

It works on JSON-RPC messages, so methods and protocol versions that it has never heard of pass through.
"""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from mcp.shared import inbound
from mcp.types import (
    CONNECTION_CLOSED,
    PROTOCOL_VERSION_META_KEY,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from veritool.errors import cause_of
from veritool.integrations.mcp.channels import channel_to
from veritool.integrations.mcp.upstream import Upstream
from veritool.integrations.mcp.wire import error_answer, log

Answer = JSONRPCResponse | JSONRPCError
# Takes what the server sends of its own accord: a notification, or a request to the client.
Sink = Callable[[JSONRPCMessage], None]

CANCELLED = "notifications/cancelled"
LISTEN = "subscriptions/listen"
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


def meta_of(params: Mapping[str, Any] | None) -> dict[str, Any]:
    meta = (params or {}).get("_meta")
    return meta if isinstance(meta, dict) else {}


@dataclass(slots=True)
class _Pending:
    request: JSONRPCRequest
    sink: Sink | None
    answer: asyncio.Future[Answer]
    # The progress token as the server knows it.
    token: Any


class Link:
    """`sink` gets what belongs to no request. `watch` sees every notification of the server first."""

    def __init__(self, upstream: Upstream, sink: Sink, watch: Callable[[JSONRPCNotification], None]) -> None:
        self.upstream = upstream
        self.closed = False
        self._sink, self._watch = sink, watch
        self._channel = channel_to(upstream, self._receive)
        self._pending: dict[Any, _Pending] = {}
        self._by_token: dict[Any, _Pending] = {}
        self._ids = itertools.count(1)
        self._agreed_version: str | None = None

    async def run(self) -> None:
        """Until the server goes, or the task is cancelled."""
        try:
            async with self._channel.open() as until_gone:
                try:
                    await until_gone
                finally:
                    self._close()
        except Exception as error:
            log.error("the connection to %s failed: %s", self.upstream.name, cause_of(error))
        finally:
            self._close()

    def _close(self) -> None:
        self.closed = True
        for pending in self._pending.values():
            self._abandon(pending, "the server has closed the connection")

    def _abandon(self, pending: _Pending, why: str) -> None:
        if not pending.answer.done():
            pending.answer.set_result(error_answer(pending.request.id, CONNECTION_CLOSED, why))

    def post(self, message: JSONRPCMessage, headers: Mapping[str, str] | None = None) -> None:
        routed = {**self._routing(message), **(headers or {})} if self.upstream.is_url else None
        self._channel.send(message, routed)

    def _routing(self, message: JSONRPCMessage) -> dict[str, str]:
        """The HTTP headers that repeat the body. They are made from it, so the two cannot disagree."""
        if not isinstance(message, JSONRPCRequest) or message.method == "initialize":
            agreed = None if isinstance(message, JSONRPCRequest) else self._agreed_version
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: agreed} if agreed else {}
        version = meta_of(message.params).get(PROTOCOL_VERSION_META_KEY)
        if not isinstance(version, str):
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: self._agreed_version} if self._agreed_version else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: message.method}
        name = (message.params or {}).get(inbound.NAME_BEARING_METHODS.get(message.method, "taskId"))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = name
        return {header: inbound.encode_header_value(value) for header, value in headers.items()}

    async def ask(
        self, request: JSONRPCRequest, sink: Sink | None = None, headers: Mapping[str, str] | None = None
    ) -> Answer:
        """The server's answer, under the request's own id. Cancelling the task cancels the request."""
        if self.closed:
            return error_answer(request.id, CONNECTION_CLOSED, "the server has closed the connection")
        id, meta = next(self._ids), meta_of(request.params)
        sent = request.model_copy(update={"id": id})
        token = _scalar(meta.get("progressToken"))
        if token in self._by_token:
            token = f"veritool-{id}"
            sent.params = {**(request.params or {}), "_meta": {**meta, "progressToken": token}}
        pending = _Pending(request, sink, asyncio.get_running_loop().create_future(), token)
        self._pending[id] = pending
        if token is not None:
            self._by_token[token] = pending
        self.post(sent, headers)
        try:
            return await pending.answer
        except asyncio.CancelledError:
            self.post(JSONRPCNotification(jsonrpc="2.0", method=CANCELLED, params={"requestId": id}))
            raise
        finally:
            del self._pending[id]
            self._by_token.pop(token, None)

    def _receive(self, message: JSONRPCMessage) -> None:
        if isinstance(message, JSONRPCRequest | JSONRPCNotification):
            if isinstance(message, JSONRPCNotification):
                self._watch(message)
            owner = self._owner(message)
            ((owner and owner.sink) or self._sink)(message)
            return
        pending = self._pending.get(message.id)
        if pending is None or pending.answer.done():
            return  # it was cancelled
        message.id = pending.request.id
        if isinstance(message, JSONRPCResponse):
            if pending.request.method == "initialize":
                self._agreed_version = str(message.result.get("protocolVersion", ""))
            if _SUBSCRIPTION in (meta := meta_of(message.result)):
                meta[_SUBSCRIPTION] = message.id
        pending.answer.set_result(message)

    def _owner(self, message: JSONRPCRequest | JSONRPCNotification) -> _Pending | None:
        """The request that a message belongs to. Its ids and tokens become the client's again."""
        params, meta = message.params or {}, meta_of(message.params)
        if owner := self._pending.get(_scalar(meta.get(_SUBSCRIPTION))):
            meta[_SUBSCRIPTION] = owner.request.id
            return owner
        if message.method == "notifications/progress":
            if owner := self._by_token.get(_scalar(params.get("progressToken"))):
                params["progressToken"] = meta_of(owner.request.params)["progressToken"]
            return owner
        if message.method == CANCELLED:
            owner = self._pending.get(_scalar(params.get("requestId")))
            if owner is None or owner.request.method != LISTEN:
                return None  # one of the server's own requests
            params["requestId"] = owner.request.id
            self._abandon(owner, "the server has ended the subscription")
            return owner
        if isinstance(message, JSONRPCRequest) or message.method == "notifications/message":
            # Nothing on the wire says which request these come from. Any open one reaches the client.
            waiting = (other for other in reversed(self._pending.values()) if not other.answer.done())
            return next((other for other in waiting if other.sink and other.request.method != LISTEN), None)
        return None


def _scalar(value: object) -> object:
    return value if isinstance(value, str | int | float) else None
