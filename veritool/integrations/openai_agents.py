"""A guard for an agent of the OpenAI Agents SDK.

Its tool guardrails alone cannot record outcomes truly: the output guardrail gets an exception or a time-out
as ordinary text, and is skipped when a call is cancelled or another guardrail refuses it. So the reservation
spans the invocation itself, and a tool guardrail hands a denial to the model.
"""

from __future__ import annotations

import copy
import itertools
import json
import weakref
from contextvars import ContextVar
from typing import Any

from veritool.errors import MissingExtra, PolicyError
from veritool.integrations.adapter import Adapter, Attempt, Naming, inside_a_tool
from veritool.integrations.arguments import as_run
from veritool.offloop import off_loop
from veritool.verifier import Verifier

try:
    import agents
    from agents.tool import maybe_invoke_function_tool_failure_error_function as format_failure
    from agents.tool import set_function_tool_failure_error_function
    from agents.tool_context import ToolContext
except ImportError as error:
    raise MissingExtra("The OpenAI Agents guard", "openai-agents") from error

_MARK = "veritool"
_attempt: ContextVar[Attempt] = ContextVar("veritool.attempt")


class _Denial(str):
    """Tells the output guardrail that this text did not come from the tool."""


def guard_agent(
    unguarded: agents.Agent[Any], verifier: Verifier, *, agent: Naming = None, session: Naming = None
) -> agents.Agent[Any]:
    """A copy of the agent with every tool guarded, and so too each agent that it hands off to.

    agent, session: a name, or a function of the run's context wrapper. By default the agent is its `name`.
    """
    return _Team(Adapter(verifier, agent, session)).guarded(unguarded)


class _Team:
    """Guards each agent once, since handoffs may go round in a circle."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        # The original is kept, so that its id is not reused.
        self._copies: dict[int, tuple[agents.Agent[Any], agents.Agent[Any]]] = {}

    def guarded(self, unguarded: agents.Agent[Any]) -> agents.Agent[Any]:
        tools = [tool for tool in unguarded.tools if isinstance(tool, agents.FunctionTool)]
        foreign = [tool.name for tool in unguarded.tools if not isinstance(tool, agents.FunctionTool)]
        if foreign or unguarded.mcp_servers:
            raise PolicyError(
                f"only function tools can be guarded here, not {', '.join(foreign) or 'mcp_servers'} "
                f"of {unguarded.name}. "
                "Put MCP servers behind `veritool proxy`, and add these to the guarded agent with .clone(...)"
            )
        listener = agents.InputGuardrail(self._hear_the_user, name=_MARK, run_in_parallel=False)
        guarded = unguarded.clone(
            tools=[_guard_tool(tool, self._adapter) for tool in tools],
            input_guardrails=[*unguarded.input_guardrails, listener],
        )
        self._copies[id(unguarded)] = unguarded, guarded
        guarded.handoffs = [
            self._member(way) if isinstance(way, agents.Agent) else self._handoff(way)
            for way in unguarded.handoffs
        ]
        return guarded

    def _member(self, target: agents.Agent[Any]) -> agents.Agent[Any]:
        if id(target) in self._copies:
            return self._copies[id(target)][1]
        has_a_guard = any(guardrail.name == _MARK for guardrail in target.input_guardrails)
        return target if has_a_guard else self.guarded(target)

    def _handoff(self, given: Any) -> Any:
        async def hand_over(context: Any, arguments: str) -> agents.Agent[Any]:
            return self._member(await given.on_invoke_handoff(context, arguments))

        handoff = copy.copy(given)
        handoff.on_invoke_handoff = hand_over
        # The SDK finds the agents of a resumed run through this reference.
        reference = getattr(given, "_agent_ref", None)
        if reference is not None and (target := reference()) is not None:
            handoff._agent_ref = weakref.ref(self._member(target))
        return handoff

    async def _hear_the_user(self, context: Any, _: object, given: Any) -> agents.GuardrailFunctionOutput:
        await off_loop(lambda: self._adapter.hear(_user_texts(given), self._adapter.who(context)[1]))
        return agents.GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)


def _user_texts(given: Any) -> list[str]:
    if isinstance(given, str):
        return [given]
    newest = itertools.takewhile(lambda item: item.get("role") == "user", reversed(given))
    contents = [item["content"] for item in newest][::-1]
    return [
        text if isinstance(text, str) else "\n".join(part.get("text", "") for part in text)
        for text in contents
    ]


def _guard_tool(tool: agents.FunctionTool, adapter: Adapter) -> agents.FunctionTool:
    async def on_failure(context: Any, error: Exception) -> Any:
        # The SDK raises this for arguments that do not fit, before the tool runs.
        unread = isinstance(error, agents.ModelBehaviorError) and "Invalid JSON input" in str(error)
        await _attempt.get().aend(None, "failed" if unread else "ok", error)
        return await format_failure(function_tool=tool, context=context, error=error)

    inner = set_function_tool_failure_error_function(copy.copy(tool), on_failure)

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        def describe() -> tuple[dict[str, Any], tuple[str, str], None]:
            args = as_run(json.loads(arguments or "{}"), tool.params_json_schema)
            return args, adapter.who(context, (context.agent.name if context.agent else None, None)), None

        attempt = await adapter.aadmit(tool.name, describe)
        if attempt.denial is not None:
            return _Denial(attempt.denial)
        _attempt.set(attempt)
        try:
            with inside_a_tool():
                result = await inner.on_invoke_tool(context, arguments)
        except BaseException as error:
            await attempt.aend(error=error)
            raise
        await attempt.aend(result)
        return result

    guarded = copy.copy(tool)
    guarded.on_invoke_tool = invoke
    guarded.tool_output_guardrails = [
        agents.ToolOutputGuardrail(_reject_denials),
        *(tool.tool_output_guardrails or []),
    ]
    return guarded


def _reject_denials(data: agents.ToolOutputGuardrailData) -> agents.ToolGuardrailFunctionOutput:
    if isinstance(data.output, _Denial):
        return agents.ToolGuardrailFunctionOutput.reject_content(str.__str__(data.output))
    return agents.ToolGuardrailFunctionOutput.allow()
