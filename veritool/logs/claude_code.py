"""Claude Code transcripts. A line is written as each thing happens, so their order is the order of events."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from veritool.errors import InputError
from veritool.logs.conversation import Answered, Conversation, Move, Said, moves_of
from veritool.logs.events import Event, read_time

# What the client puts into a user's turn by itself.
_NOT_TYPED = re.compile(
    r"<(local-command-\w+|bash-std\w+|system-reminder|task-notification)>.*?</\1>", re.DOTALL
)
_OWN_KEYS = ("sessionId", "uuid", "leafUuid", "messageId", "parentUuid")
_NOT_THE_USER = ("isSidechain", "isMeta", "isCompactSummary", "isSynthetic")
_CUT_SHORT = ("Command timed out", "[Request interrupted by user", "Command was aborted")


def recognises(record: Any) -> bool:
    if not isinstance(record, dict) or "type" not in record:
        return False
    streamed = "session_id" in record and record["type"] in ("system", "user", "assistant")
    return (streamed and "role" not in record) or any(key in record for key in _OWN_KEYS)


def _relayed(record: dict[str, Any]) -> dict[str, Any]:
    """Some versions show a subagent's lines in its parent's transcript, as progress."""
    data = record.get("data")
    if record["type"] != "progress" or not isinstance(data, dict) or data.get("type") != "agent_progress":
        return record
    inner = data.get("message")
    if not isinstance(inner, dict):
        return record
    inner = {"type": inner["role"], "message": inner} if "role" in inner else inner
    return {**record, **inner, "isSidechain": True, "agentId": data.get("agentId")}


def _as_it_ended(answer: Answered, record: dict[str, Any]) -> Answered:
    """As for the hook: a command that was cut short, or goes on in the background, is `unknown`."""
    details = record.get("toolUseResult", record.get("tool_use_result"))
    undecided = isinstance(details, dict) and (details.get("interrupted") or details.get("backgroundTaskId"))
    text = answer.result if isinstance(answer.result, str) else ""
    if answer.outcome == "failed":
        undecided = undecided or any(sign in text for sign in _CUT_SHORT)
    if undecided or text.startswith("Command running in background"):
        return answer._replace(outcome="unknown")
    return answer


def read(file: str, records: Iterable[tuple[int, Any]]) -> Iterator[Event]:
    conversations: dict[str, Conversation] = {}
    seen: set[str] = set()
    for line, record in records:
        try:
            if not isinstance(record, dict) or "type" not in record:
                raise InputError("expected a transcript line, which has a `type`")
            record = _relayed(record)
            if record["type"] not in ("user", "assistant"):
                continue
            session = str(record.get("sessionId") or record.get("session_id") or file)
            parent = record.get("parent_tool_use_id")
            # A subagent's prompt and a summary are a model's words.
            from_user = not parent and not any(record.get(key) for key in _NOT_THE_USER)
            agent = record.get("agentId") or parent or ("subagent" if record.get("isSidechain") else None)
            moves: list[Move] = []
            for move in moves_of(record.get("message")):
                if isinstance(move, Said):
                    typed = _NOT_TYPED.sub("", move.text).strip() if from_user else ""
                    moves += [Said(typed)] if typed else []
                elif isinstance(move, Answered):
                    moves.append(_as_it_ended(move, record))
                elif (name := f"{session} {move.id} {record.get('uuid', line)}") not in seen:
                    seen.add(name)  # a resumed session may write its earlier lines again
                    moves.append(move._replace(agent=agent and str(agent)))
            conversation = conversations.setdefault(session, Conversation(session))
            yield from conversation.play(line, moves, read_time(record.get("timestamp")))
        except InputError as error:
            raise InputError(error.cause, file, line) from None
