"""A capability for a Pydantic AI agent."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from veritool.actions.capture import simplify
from veritool.actions.core import Outcome
from veritool.errors import MissingExtra
from veritool.integrations.adapter import Adapter, Attempt, Naming, inside_a_tool
from veritool.integrations.arguments import as_run
from veritool.offloop import off_loop
from veritool.verifier import Verifier

try:
    from pydantic_ai import RunContext, ToolReturn, exceptions
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
except ImportError as error:
    raise MissingExtra("The Pydantic AI capability", "pydantic-ai") from error

_REPORTED = (
    exceptions.ApprovalRequired,
    exceptions.ModelRetry,
    exceptions.SkipToolExecution,
    exceptions.ToolFailed,
    exceptions.ToolFailedError,
    exceptions.ToolRetryError,
)
# For each capability, the attempt of the call that this task is executing, once it has reached the guard.
_attempts: ContextVar[dict[int, list[Attempt]]] = ContextVar("veritool.attempts")


class VeritoolCapability(AbstractCapability[Any]):
    """Stands innermost, so it checks the arguments that other capabilities have settled on, and sees an
    exception or a result before they can change it.

    agent, session: a name, or a function of the `RunContext`. By default the agent is its `name`.
    """

    def __init__(self, verifier: Verifier, *, agent: Naming = None, session: Naming = None) -> None:
        super().__init__()
        self._adapter = Adapter(verifier, agent, session)

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def _who(self, ctx: RunContext[Any]) -> tuple[str, str]:
        return self._adapter.who(ctx, (ctx.agent.name if ctx.agent else None, None))

    async def before_run(self, ctx: RunContext[Any]) -> None:
        parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or []
        if text := "\n".join(part for part in parts if isinstance(part, str)):
            await off_loop(lambda: self._adapter.hear([text], self._who(ctx)[1]))

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: Any,
        tool_def: Any,
        args: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        attempts: list[Attempt] = []
        token = _attempts.set({**_attempts.get({}), id(self): attempts})
        try:
            with inside_a_tool():
                return await handler(args)
        except BaseException as error:
            for attempt in attempts:
                await attempt.aend(None, _outcome(error), error)
            raise
        finally:
            _attempts.reset(token)

    async def before_tool_execute(self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any) -> Any:
        schema = tool_def.parameters_json_schema

        def describe() -> tuple[dict[str, Any], tuple[str, str], None]:
            return (
                as_run(_as_the_model_sent(args, schema.get("properties", {})), schema),
                self._who(ctx),
                None,
            )

        attempt = await self._adapter.aadmit(call.tool_name, describe)
        if attempt.denial is not None:
            # `ModelRetry` would end the run once retries ran out, and a skip would count as a success.
            raise exceptions.ToolFailed(attempt.denial)
        _attempts.get()[id(self)].append(attempt)
        return args

    async def on_tool_execute_error(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, error: Exception
    ) -> Any:
        await _attempts.get()[id(self)][-1].aend(error=error)
        raise error

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, result: Any
    ) -> Any:
        await _attempts.get()[id(self)][-1].aend(
            result.return_value if isinstance(result, ToolReturn) else result
        )
        return result


def _as_the_model_sent(args: dict[str, Any], properties: dict[str, Any]) -> dict[str, Any]:
    """A tool whose one parameter is a model shows that model's fields as its arguments."""
    if len(args) == 1 and args.keys().isdisjoint(properties):
        fields = simplify(*args.values())
        return fields if isinstance(fields, dict) else args
    return args


def _outcome(error: BaseException) -> Outcome:
    """`ok` leaves it to the tool's `fails_on`. A time-out arrives as a retry, but the tool may have acted."""
    cause: BaseException | None = error
    while isinstance(cause, _REPORTED):
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, _REPORTED):
        return "unknown" if isinstance(cause, TimeoutError) else "failed"
    return "ok"
