"""What each of Claude Code's events means to the guard."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from veritool.actions.calls import Call
from veritool.actions.cases import base_of
from veritool.actions.core import Outcome
from veritool.actions.decision import Decision
from veritool.actions.policy import Policy
from veritool.agent.denial import denial_text
from veritool.errors import InputError
from veritool.files.jsonl import loads, read_records
from veritool.integrations.claude_code.arguments import Arguments
from veritool.integrations.claude_code.replies import Reply, block, deny
from veritool.logs.tool_results import outcome_of_error, text_of, value_of
from veritool.store import open_store
from veritool.store.durable.calls import started
from veritool.store.durable.ledger import record_at
from veritool.store.durable.store import DurableStore
from veritool.verifier import Verifier

# Claude Code also submits what other agents say as prompts. Those are not the user's words.
_FROM_AGENTS = ("<task-notification", "<teammate-message", "<agent-message", "<cross-session-message")
_SHOWN_DEEDS = 10


@contextlib.contextmanager
def reply_to(event: str, arguments: Arguments, policy: Policy) -> Iterator[Reply | None]:
    """`event` is one of `EVENTS`, as JSON. The reply need not wait for the store to close, which is slow."""
    store = open_store(arguments.store, timeout=arguments.seconds / 4)
    try:
        agent, lease, observing = arguments.agent, arguments.lease, arguments.observe
        yield Hook(loads(event), policy, store, agent=agent, lease=lease, observing=observing).handle()
    finally:
        store.database.close()


class Hook:
    """Handles one event. A call that is never heard of again ends as `unknown` after `lease`."""

    def __init__(
        self,
        event: Mapping[str, Any],
        policy: Policy,
        store: DurableStore,
        *,
        agent: str | None,
        lease: str,
        observing: bool,
    ) -> None:
        self._event, self._policy, self._store, self._lease = event, policy, store, lease
        self._observing = observing
        self._session = self._text("session_id")
        self._main_agent = agent or f"claude:{self._session}"
        subagent = event.get("agent_id")
        self._agent = f"{self._main_agent}/{subagent}" if subagent else self._main_agent
        self._verifier = self._new_verifier(observing)

    def _new_verifier(self, observing: bool) -> Verifier:
        mode: Any = "observe" if observing else "enforce"
        return Verifier(self._agent, policy=self._policy, store=self._store, mode=mode)

    def _text(self, field: str) -> str:
        value = self._event.get(field)
        if not isinstance(value, str) or not value:
            raise InputError(f"the event has no text as its {field}")
        return value

    def _call(self) -> tuple[str, dict[str, Any]]:
        if not isinstance(self._event.get("tool_input"), dict):
            raise InputError("the event has no object as its tool_input")
        return self._text("tool_name"), self._event["tool_input"]

    def handle(self) -> Reply | None:
        return HANDLERS[self._text("hook_event_name")](self)

    def before_tool(self) -> Reply | None:
        decision = self._begin(self._verifier)
        return None if decision.started else deny(denial_text(self._verifier, decision))

    def _begin(self, verifier: Verifier) -> Decision:
        id = self._event.get("tool_use_id") or os.urandom(12).hex()
        tool, args = self._call()
        return verifier.begin(tool, args, session=self._session, id=id, lease=self._lease)

    def after_tool(self) -> None:
        response = self._event.get("tool_response")
        if self._text("tool_name").startswith("mcp__"):
            return self._finish(*_ending_of_mcp_tool(response))
        # A command that was cut short, or goes on in the background, has not shown how it ends.
        undecided = isinstance(response, dict) and (
            response.get("interrupted") or response.get("backgroundTaskId")
        )
        in_background = self._call()[1].get("run_in_background") is True
        return self._finish("unknown" if undecided or in_background else "ok", response)

    def after_failure(self) -> None:
        error = str(self._event.get("error", ""))
        cut_short = self._event.get("is_interrupt") or "Command timed out" in error
        self._finish("unknown" if cut_short else outcome_of_error(error), error)

    def after_refusal(self) -> None:
        self._finish("failed", self._event.get("reason"), ran=False)

    def _finish(self, outcome: Outcome, result: Any, *, ran: bool = True) -> None:
        args = self._call()[1]
        id = self._event.get("tool_use_id") or self._id_by_arguments()
        try:
            self._store.find(id or "", self._session)
        except InputError:
            # It ran without a check, as when the hook was added meanwhile. It counts all the same.
            if ran and (decision := self._begin(verifier := self._new_verifier(observing=True))).started:
                verifier.finish(decision, result, outcome=outcome)
        else:
            self._verifier.finish(id or "", result, outcome=outcome, session=self._session, args=args)

    def _id_by_arguments(self) -> str | None:
        """Early versions of Claude Code give a call no id."""
        tool, args = self._call()
        calls = (call for call in self._running() if call.agent == self._agent and call.args == args)
        return next((call.id for call in calls if base_of(call.tool) == tool), None)

    def _running(self) -> list[Call]:
        query = "SELECT position FROM veritool_running WHERE owner = ? ORDER BY position"
        owner = self._store.ledger.digest(self._session)
        with self._store.database.transaction(write=False) as sql:
            records = [record_at(sql, position) for (position,) in sql.rows(query, (owner,))]
        return [started(record) for record in records if record is not None]

    def _end_unreported(self, calls: list[Call]) -> None:
        """A call that was refused gets no event of its own. Nor does one that was cancelled as it ran."""
        for call in calls:
            self._store.abandon(call.start, lapsed=False)

    def after_batch(self) -> None:
        listed = self._event.get("tool_calls") or ()
        ids = [call.get("tool_use_id") for call in listed if isinstance(call, dict)]
        self._end_unreported([call for call in self._running() if call.id in ids])

    def after_turn(self) -> None:
        self._end_unreported([call for call in self._running() if call.agent == self._agent])

    def after_session(self) -> None:
        """The history stays, since a session can be resumed with all that it has read."""
        self._end_unreported([call for call in self._running() if call.agent.startswith(self._main_agent)])

    def on_prompt(self) -> None:
        prompt = self._event.get("prompt")
        if not isinstance(prompt, str):
            raise InputError("the event has no text as its prompt")
        if not prompt.lstrip().startswith(_FROM_AGENTS):
            self.after_turn()
            self._verifier.user_message(prompt, session=self._session)

    def on_stop(self) -> Reply | None:
        from veritool.answers.validators.deeds import DeedValidator

        self.after_turn()
        with self._verifier.acting_as(session=self._session):
            failures = DeedValidator(self._verifier).validate(self._last_message())
        if not failures:
            return None
        found = "\n".join(f"- {failure.message}" for failure in failures[:_SHOWN_DEEDS])
        # Claude gets one chance to put it right. Blocking again could go on for ever.
        if self._observing or self._event.get("stop_hook_active"):
            return {"systemMessage": f"veritool: the calls of this session do not bear out:\n{found}"}
        return block(
            f"The calls of this session do not bear out your message:\n{found}\nDo it, or correct it."
        )

    def _last_message(self) -> str:
        message = self._event.get("last_assistant_message")
        if isinstance(message, str):
            return message
        text, transcript = "", os.path.expanduser(self._event.get("transcript_path") or "")
        for _, line in read_records(transcript) if os.path.isfile(transcript) else ():
            if isinstance(line, dict) and line.get("type") == "assistant" and not line.get("isSidechain"):
                content = line["message"]["content"]
                text = content if isinstance(content, str) else text_of(content)
        return text


def _ending_of_mcp_tool(response: Any) -> tuple[Outcome, Any]:
    if isinstance(response, list):
        return "ok", text_of(response) or response
    if isinstance(response, dict) and isinstance(response.get("content"), list):
        outcome = outcome_of_error(text_of(response["content"])) if response.get("isError") else "ok"
        return outcome, value_of(response)
    return "ok", response


HANDLERS = {
    "PreToolUse": Hook.before_tool,
    "PostToolUse": Hook.after_tool,
    "PostToolUseFailure": Hook.after_failure,
    "PermissionDenied": Hook.after_refusal,
    "PostToolBatch": Hook.after_batch,
    "UserPromptSubmit": Hook.on_prompt,
    "Stop": Hook.on_stop,
    "SubagentStop": Hook.after_turn,
    "SessionEnd": Hook.after_session,
}
