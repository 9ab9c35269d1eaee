"""Serve the proxy over streamable HTTP, to clients of every version of the protocol."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import socket
import sys
from collections.abc import Coroutine
from typing import Any

import uvicorn
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp.types import INVALID_REQUEST
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from veritool.errors import InputError
from veritool.integrations.mcp.access import Access, Address
from veritool.integrations.mcp.http_exchange import exchange, json_response
from veritool.integrations.mcp.http_sessions import IDLE_SECONDS, HttpSession
from veritool.integrations.mcp.relay import Caller, Proxy, Relay
from veritool.integrations.mcp.upstream import MAX_MESSAGE_BYTES
from veritool.integrations.mcp.wire import Malformed, decode, error_answer, read_message

PATH = "/mcp"
# Each may be a process.
MAX_SESSIONS = 256


async def serve_http(proxy: Proxy, access: Access) -> None:
    """Until SIGINT or SIGTERM."""
    front = _Front(proxy, access)
    config = uvicorn.Config(
        RequestBodyLimitMiddleware(front, MAX_MESSAGE_BYTES),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it is done, which would leave the servers running.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
    with _listening(access.address) as listener:
        url = f"http://{access.address.host_in_url}:{listener.getsockname()[1]}{PATH}"
        print(f"veritool: guarding {proxy.upstream.name} at {url}", file=sys.stderr, flush=True)
        try:
            await server.serve([listener])
        finally:
            await front.close()


def _listening(address: Address) -> socket.socket:
    try:
        listener = socket.create_server(
            address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"cannot listen on {address.host_in_url}:{address.port}: {error.strerror}") from None
    # Or the body of each answer would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _refusal(status: int, cause: str) -> Response:
    response = json_response(error_answer(None, INVALID_REQUEST, cause), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


class _Front:
    def __init__(self, proxy: Proxy, access: Access) -> None:
        self._proxy, self._access = proxy, access
        hosts = {"127.0.0.1", "localhost", "[::1]", access.address.host_in_url}
        names = [f"{host}{port}" for host in hosts for port in ("", ":*")]
        # A web page can reach loopback under a name of its own. It cannot know a token.
        settings = TransportSecuritySettings(
            allowed_hosts=names,
            allowed_origins=[f"http://{name}" for name in names],
            validate_host=not access.needs_token,
        )
        self._security = TransportSecurityMiddleware(settings)
        self._sessions: dict[str, HttpSession] = {}
        self._relays: dict[str, Relay] = {}
        self._running: set[asyncio.Task[None]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with contextlib.suppress(ClientDisconnect):
            if (refusal := await self._serve(Request(scope, receive), send)) is not None:
                await refusal(scope, receive, send)

    async def _serve(self, http: Request, send: Send) -> Response | None:
        if (refusal := await self._security.validate_request(http, http.method == "POST")) is not None:
            return refusal
        try:
            caller = self._access.caller(http.headers)
        except InputError as error:
            return _refusal(400, str(error))
        if caller is None:
            return _refusal(401, "a bearer token is needed")
        if http.scope["path"].rstrip("/") != PATH:
            return _refusal(404, f"the endpoint is {PATH}")
        if http.headers.get(MCP_PROTOCOL_VERSION_HEADER) not in (None, *HANDSHAKE_PROTOCOL_VERSIONS):
            await exchange(http, send, caller, self._relay_for)
            return None
        if MCP_SESSION_ID_HEADER not in http.headers:
            return await self._open_session(http, send, caller)
        session = self._sessions.get(http.headers[MCP_SESSION_ID_HEADER])
        if session is None or session.caller != caller:
            return _refusal(404, "Session not found")
        await session.transport.handle_request(http.scope, http.receive, send)
        return None

    def _relay_for(self, caller: Caller) -> Relay:
        """Requests without a handshake share one connection for each agent."""
        relay = self._relays.get(caller.agent)
        if relay is None or relay.closed:
            relay = self._relays[caller.agent] = Relay(self._proxy, lambda unsolicited: None)
            self._spawn(relay.run())
        return relay

    async def _open_session(self, http: Request, send: Send, caller: Caller) -> Response | None:
        body = await http.body()
        try:
            if http.method != "POST" or getattr(read_message(decode(body)), "method", "") != "initialize":
                return _refusal(400, "begin with initialize, or name a session in Mcp-Session-Id")
        except Malformed as malformed:
            return json_response(malformed.answer, 400)
        if len(self._sessions) >= MAX_SESSIONS:
            return _refusal(503, f"the proxy serves {MAX_SESSIONS} sessions at once")
        session = HttpSession(self._proxy, caller)
        self._sessions[session.id] = session
        self._spawn(session.run()).add_done_callback(lambda _: self._sessions.pop(session.id))
        await session.ready.wait()
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await http.receive()

        async def send_or_end(message: Message) -> None:
            await send(message)
            if message.get("status", 200) >= 400:
                await session.transport.terminate()

        await session.transport.handle_request(http.scope, receive, send_or_end)
        return None

    def _spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(job)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
