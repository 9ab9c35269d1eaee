"""Claude Code transcripts. A line is written as each thing happens, so their order is the order of events."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from veritool.errors import InputError
from veritool.logs.conversation import Called, Conversation, Said, moves_of
from veritool.logs.events import Event, read_time

# What the client puts into a user's turn by itself.
_NOT_TYPED = re.compile(
    r"<(local-command-\w+|bash-std\w+|system-reminder|task-notification)>.*?</\1>", re.DOTALL
)
_OWN_KEYS = ("sessionId", "uuid", "leafUuid", "messageId", "parentUuid")


def recognises(record: Any) -> bool:
    return isinstance(record, dict) and "type" in record and any(key in record for key in _OWN_KEYS)


def read(file: str, records: Iterable[tuple[int, Any]]) -> Iterator[Event]:
    conversations: dict[str, Conversation] = {}
    seen: set[str] = set()
    for line, record in records:
        try:
            if not isinstance(record, dict) or "type" not in record:
                raise InputError("expected a transcript line, which has a `type`")
            if record["type"] not in ("user", "assistant"):
                continue
            session = str(record.get("sessionId") or file)
            # A subagent's prompt and a summary are a model's words.
            from_user = not any(record.get(key) for key in ("isSidechain", "isMeta", "isCompactSummary"))
            agent = record.get("agentId") or ("subagent" if record.get("isSidechain") else None)
            moves = []
            for move in moves_of(record.get("message")):
                if isinstance(move, Said):
                    typed = _NOT_TYPED.sub("", move.text).strip() if from_user else ""
                    moves += [Said(typed)] if typed else []
                elif not isinstance(move, Called):
                    moves.append(move)
                elif (name := f"{session} {move.id} {record.get('uuid', line)}") not in seen:
                    seen.add(name)  # a resumed session may write its earlier lines again
                    moves.append(move._replace(agent=agent and str(agent)))
            conversation = conversations.setdefault(session, Conversation(session))
            yield from conversation.play(line, moves, read_time(record.get("timestamp")))
        except InputError as error:
            raise InputError(error.cause, file, line) from None
