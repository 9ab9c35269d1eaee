"""Middleware for LangChain's `create_agent`, whose two hooks also fit LangGraph's `ToolNode`."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any

from veritool.actions.core import Outcome
from veritool.actions.functions import as_text
from veritool.errors import MissingExtra
from veritool.integrations.adapter import Adapter, Attempt, Naming, inside_a_tool
from veritool.integrations.arguments import as_run
from veritool.offloop import off_loop
from veritool.verifier import Verifier

try:
    from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
    from langgraph.config import get_config
    from langgraph.errors import GraphInterrupt, ParentCommand
except ImportError as error:
    raise MissingExtra("The LangChain middleware", "langchain") from error


class VeritoolMiddleware(AgentMiddleware[Any, Any]):
    """List it last, so that it sees the arguments that really run and each retry of other middleware.

    agent, session: a name, or a function of the run's config. By default the session is the `thread_id`.
    """

    def __init__(self, verifier: Verifier, *, agent: Naming = None, session: Naming = None) -> None:
        super().__init__()
        self._adapter = Adapter(verifier, agent, session)
        self._running: dict[object, Attempt] = {}

    def _who(self, config: Mapping[str, Any]) -> tuple[str, str]:
        own = config.get("metadata", {}).get("lc_agent_name"), config.get("configurable", {}).get("thread_id")
        return self._adapter.who(config, own)

    def before_agent(self, state: Any, runtime: Any) -> None:
        newest = itertools.takewhile(
            lambda message: isinstance(message, HumanMessage), reversed(state["messages"])
        )
        self._adapter.hear([str(message.text) for message in newest][::-1], self._who(get_config())[1])

    async def abefore_agent(self, state: Any, runtime: Any) -> None:
        await off_loop(lambda: self.before_agent(state, runtime))

    def _admit(self, request: ToolCallRequest) -> Attempt:
        call = request.tool_call

        def describe(id_: str | None) -> tuple[Mapping[str, Any], tuple[str, str], str | None]:
            args = as_run(call["args"], _schema_of(request.tool))
            return args, self._who(request.runtime.config if request.runtime else {}), id_

        id_ = _call_id(request)
        for number in itertools.count(1):
            attempt = self._adapter.admit(
                call["name"], functools.partial(describe, id_ and f"{id_}:{number}")
            )
            earlier = attempt.decision.earlier if attempt.decision is not None else None
            # A call that surely had no effect may be tried again, as a call of its own.
            if earlier is None or earlier.outcome != "failed":
                break
        return attempt

    @contextlib.contextmanager
    def _alone(self, attempt: Attempt) -> Iterator[None]:
        """A model may give two calls one id, and a running call's id is admitted again at no charge."""
        decision = attempt.decision
        key = (decision.session, decision.call.id) if decision is not None and decision.call.id else attempt
        if attempt.denial is None and self._running.setdefault(key, attempt) is not attempt:
            attempt.denial = "Blocked: this same call is running already."
        try:
            with inside_a_tool():
                yield
        finally:
            if self._running.get(key) is attempt:
                del self._running[key]

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        attempt = self._admit(request)
        with self._alone(attempt):
            if attempt.denial is not None:
                return _answer(request, attempt)
            try:
                response = handler(request)
            except GraphInterrupt:
                raise  # the call stays reserved, and goes on when the graph is resumed
            except BaseException as error:
                attempt.end(*_raised(request, error))
                raise
            attempt.end(*_returned(request, response))
            return response

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        attempt = await off_loop(lambda: self._admit(request), Attempt.withdraw)
        with self._alone(attempt):
            if attempt.denial is not None:
                return _answer(request, attempt)
            try:
                response = await handler(request)
            except GraphInterrupt:
                raise
            except BaseException as error:
                await attempt.aend(*_raised(request, error))
                raise
            await attempt.aend(*_returned(request, response))
            return response


def _schema_of(tool: Any) -> Mapping[str, Any]:
    if tool is None:
        return {}
    model = tool.tool_call_schema
    whole = model.model_json_schema() if hasattr(model, "model_json_schema") else model
    return whole if isinstance(whole, Mapping) else {"properties": tool.args}


def _call_id(request: ToolCallRequest) -> str | None:
    """Models reuse call ids, so the id of the message that made the call is part of it."""
    state, own = request.state, request.tool_call.get("id")
    messages = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", state)
    if not isinstance(messages, list):
        return None
    for message in reversed(messages):
        if isinstance(message, AIMessage) and any(call["id"] == own for call in message.tool_calls):
            return f"{len(messages)}:{message.id}:{own}" if message.id and own else None
    return None


def _answer(request: ToolCallRequest, attempt: Attempt) -> ToolMessage:
    """The denial, or for a call that a resumed graph has sent again, what it gave the first time."""
    call, earlier = request.tool_call, attempt.decision.earlier if attempt.decision is not None else None
    if earlier is not None and earlier.outcome == "ok":
        text = as_text(earlier.result) or "This call has run already."
        return ToolMessage(text, tool_call_id=call["id"], name=call["name"])
    return ToolMessage(attempt.denial or "", tool_call_id=call["id"], name=call["name"], status="error")


def _raised(request: ToolCallRequest, error: BaseException) -> tuple[Any, Outcome, BaseException | None]:
    if isinstance(error, ParentCommand):
        return *_returned(request, error.args[0]), None
    return None, "ok", error


def _returned(request: ToolCallRequest, response: Any) -> tuple[Any, Outcome]:
    replies: list[Any] = []
    for part in response if isinstance(response, list) else [response]:
        update = getattr(part, "update", None)
        replies += update.get("messages", []) if isinstance(update, Mapping) else update or [part]
    for reply in replies:
        if isinstance(reply, ToolMessage) and reply.tool_call_id == request.tool_call["id"]:
            result = reply.content if isinstance(reply.content, str) else str(reply.text) or reply.content
            if reply.status != "error":
                return result, "ok"
            return result, "failed" if _surely_no_effect(request) else "unknown"
    return None, "ok"


def _surely_no_effect(request: ToolCallRequest) -> bool:
    """For an error reply. A `ToolNode` may have made one from any exception, halfway through the tool."""
    tool = request.tool
    if tool is None or tool.handle_tool_error:
        return True
    schema: Any = tool.tool_call_schema
    try:
        if hasattr(schema, "model_validate"):
            schema.model_validate(request.tool_call["args"])
    except ValueError:
        return True
    return False
