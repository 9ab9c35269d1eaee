"""The guard between a client and a server. It checks tool calls, and passes everything else on."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from mcp.types import (
    INVALID_PARAMS,
    PROTOCOL_VERSION_META_KEY,
    JSONRPCError,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from veritool.actions.cases import base_of
from veritool.actions.core import Outcome
from veritool.actions.decision import Decision
from veritool.agent.denial import denial_text
from veritool.errors import InputError, VeritoolError, nearest
from veritool.integrations.mcp.catalog import Catalog, Schema
from veritool.integrations.mcp.link import CANCELLED, Answer, Link, Sink, meta_of
from veritool.integrations.mcp.upstream import Upstream
from veritool.integrations.mcp.waiting import Waiting
from veritool.integrations.mcp.wire import error_answer, log
from veritool.logs.tool_results import ending_of_error, ending_of_result
from veritool.verifier import Verifier

CALL = "tools/call"
INPUT_SECONDS, TASK_SECONDS = 600, 3600


class Caller(NamedTuple):
    """Set by whoever runs the proxy. Nothing in a message has a say in it."""

    agent: str
    session: str


class Proxy(NamedTuple):
    verifier: Verifier
    upstream: Upstream
    observing: bool = False


class Relay:
    """One connection to the server. `sink` gets what the server sends outside any request."""

    def __init__(self, proxy: Proxy, sink: Sink) -> None:
        self._verifier, self._observing = proxy.verifier, proxy.observing
        self._link = Link(proxy.upstream, sink, self._watch)
        self._catalog = Catalog(self._link, self._warn_of_slips)
        # Calls are admitted in the order of their arrival.
        self._turn = asyncio.Lock()
        self._asking = Waiting(INPUT_SECONDS, self._give_up)
        self._tasks = Waiting(TASK_SECONDS, self._give_up)
        self._warned: set[str] = set()

    @property
    def closed(self) -> bool:
        return self._link.closed

    async def run(self) -> None:
        """Until the server goes, or the task is cancelled."""
        try:
            await self._link.run()
        finally:
            self._asking.give_up_all()
            self._tasks.give_up_all()

    def tell(self, message: JSONRPCNotification | Answer) -> None:
        """Pass on a notification, or the answer to a request of the server."""
        if isinstance(message, JSONRPCNotification) and message.method == CALL:
            log.warning("dropped a tools/call that has no id")
        # The server knows requests by other ids. To cancel one, cancel the task that awaits it.
        elif not (isinstance(message, JSONRPCNotification) and message.method == CANCELLED):
            self._link.post(message)

    async def ask(self, request: JSONRPCRequest, caller: Caller, sink: Sink) -> Answer:
        if request.method == CALL:
            return await self._call(request, caller, sink)
        answer = await self._link.ask(request, sink)
        if request.method == "tools/list":
            self._catalog.forget()
        elif request.method.startswith("tasks/") and isinstance(answer, JSONRPCResponse):
            task = (request.params or {}).get("taskId")
            if request.method == "tasks/result":
                self._note_task(task, {"status": "completed", "result": answer.result})
            else:
                self._note_task(task, answer.result)
        return answer

    async def _call(self, request: JSONRPCRequest, caller: Caller, sink: Sink) -> Answer:
        params = request.params or {}
        tool, arguments = params.get("name"), params.get("arguments")
        arguments = {} if arguments is None else arguments
        if not isinstance(tool, str) or not isinstance(arguments, dict):
            return error_answer(
                request.id, INVALID_PARAMS, "tools/call needs a name, and an object as arguments"
            )
        try:
            async with self._turn:
                schema = await self._schema(tool, arguments, params)
                headers = schema.headers(arguments) if self._link.upstream.is_url else None
                decision = self._resumed(caller, params)
                if decision is None:
                    decision = await self._verifier.abegin(
                        tool, schema.with_defaults(arguments), agent=caller.agent, session=caller.session
                    )
        except InputError as error:
            return _denial(request, f"Blocked: {tool} did not run, since {error}")
        except Exception as error:
            return _denial(request, f"Blocked: {tool} did not run, since the guard failed: {error!r}")
        if not decision.started:
            return _denial(request, await asyncio.to_thread(denial_text, self._verifier, decision))
        try:
            answer = await self._link.ask(request, sink, headers)
        except BaseException:
            self._give_up(decision)
            raise
        await self._conclude(decision, caller, params, answer)
        return answer

    async def _schema(self, tool: str, arguments: dict[str, Any], params: Mapping[str, Any]) -> Schema:
        try:
            return await self._catalog.schema_for(tool, arguments, params)
        except Exception as error:
            if not self._observing:
                raise
            log.warning("would have blocked %s: %s", tool, error)
            return Schema({})

    def _resumed(self, caller: Caller, params: Mapping[str, Any]) -> Decision | None:
        """A call that comes back with the input that the server asked for is the same call."""
        if params.get("inputResponses") is None and params.get("requestState") is None:
            return None
        return self._asking.take(_round_key(caller, params, params.get("requestState")))

    async def _conclude(
        self, decision: Decision, caller: Caller, params: Mapping[str, Any], answer: Answer
    ) -> None:
        """The end is on record before the client hears of it, so that its next call finds it there."""
        if isinstance(answer, JSONRPCError):
            outcome, value = ending_of_error(answer.error.code, answer.error.message)
        elif answer.result.get("resultType") == "input_required":
            return self._asking.keep(_round_key(caller, params, answer.result.get("requestState")), decision)
        elif (task := _task_of(answer.result)) is not None:
            self._tasks.keep(str(task.get("taskId")), decision)
            return self._note_task(task.get("taskId"), task)
        else:
            outcome, value = ending_of_result(answer.result)
        try:
            await self._verifier.afinish(decision, value, outcome=outcome)
        except VeritoolError as error:
            log.warning("the end of %s is not recorded yet: %s", decision.tool, error)

    def _note_task(self, id: object, task: Mapping[str, Any]) -> None:
        decision = self._tasks.take(str(id))
        if decision is None:
            return
        if task.get("status") == "completed" and isinstance(task.get("result"), dict):
            self._finish(decision, *ending_of_result(task["result"]))
        elif task.get("status") in ("failed", "cancelled"):
            self._give_up(decision)
        else:
            self._tasks.keep(str(id), decision)

    def _give_up(self, decision: Decision) -> None:
        self._finish(decision, "unknown", None)

    def _finish(self, decision: Decision, outcome: Outcome, value: Any) -> None:
        try:
            self._verifier.finish(decision, value, outcome=outcome)
        except VeritoolError as error:
            log.warning("the end of %s is not recorded yet: %s", decision.tool, error)

    def _watch(self, notification: JSONRPCNotification) -> None:
        if notification.method == "notifications/tools/list_changed":
            self._catalog.forget()
        elif notification.method.startswith("notifications/tasks") and notification.params:
            self._note_task(notification.params.get("taskId"), notification.params)

    def _warn_of_slips(self, listed: set[str]) -> None:
        """A policy may cover several servers, so a tool that this one lacks is no error in itself."""
        declared = set(map(base_of, self._verifier.policy.tools))
        for name in sorted(declared - listed - self._warned):
            self._warned.add(name)
            if match := nearest(name, listed - declared):
                log.warning("the server has no tool %r, which the policy declares; is it %r?", name, match)


def _round_key(caller: Caller, params: Mapping[str, Any], state: object) -> Hashable:
    return caller, json.dumps([params["name"], params.get("arguments") or {}, state], sort_keys=True)


def _task_of(result: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The task that a call became, in the form of 2026 or of 2025."""
    if result.get("resultType") == "task":
        return result
    task = result.get("task")
    return task if isinstance(task, dict) and "taskId" in task else None


def _denial(request: JSONRPCRequest, text: str) -> JSONRPCResponse:
    """A tool error, which the model reads. A protocol error would reach only its host."""
    result: dict[str, Any] = {"content": [{"type": "text", "text": text}], "isError": True}
    if PROTOCOL_VERSION_META_KEY in meta_of(request.params):
        result["resultType"] = "complete"
    return JSONRPCResponse(jsonrpc="2.0", id=request.id, result=result)
