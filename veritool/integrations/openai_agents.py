"""A guard for an agent of the OpenAI Agents SDK.

Its tool guardrails alone cannot record outcomes truly: the output guardrail gets an exception or a time-out
as ordinary text, and is skipped when a call is cancelled or another guardrail refuses it. So the reservation
spans the invocation itself, and a tool guardrail hands a denial to the model.
"""

from __future__ import annotations

import copy
import itertools
import json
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

_attempt: ContextVar[Attempt] = ContextVar("veritool.attempt")


class _Denial(str):
    """Tells the output guardrail that this text did not come from the tool."""


def guard_agent(
    unguarded: agents.Agent[Any], verifier: Verifier, *, agent: Naming = None, session: Naming = None
) -> agents.Agent[Any]:
    """A copy of the agent with every tool guarded. Guard each agent that it hands off to as well.

    agent, session: a name, or a function of the run's context wrapper. By default the agent is its `name`.
    """
    foreign = [tool.name for tool in unguarded.tools if not isinstance(tool, agents.FunctionTool)]
    if foreign or unguarded.mcp_servers:
        raise PolicyError(
            f"only function tools can be guarded here, not {', '.join(foreign) or 'mcp_servers'}. "
            "Put MCP servers behind `veritool proxy`, and add these to the guarded agent with .clone(...)"
        )
    adapter = Adapter(verifier, agent, session)

    async def hear_the_user(context: Any, _: object, given: Any) -> agents.GuardrailFunctionOutput:
        await off_loop(lambda: adapter.hear(_user_texts(given), adapter.who(context)[1]))
        return agents.GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)

    return unguarded.clone(
        tools=[
            _guard_tool(tool, adapter) for tool in unguarded.tools if isinstance(tool, agents.FunctionTool)
        ],
        input_guardrails=[
            *unguarded.input_guardrails,
            agents.InputGuardrail(hear_the_user, run_in_parallel=False),
        ],
    )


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
