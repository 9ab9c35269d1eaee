"""OpenAI chat messages: one conversation a record, or one message a record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from veritool.actions import options
from veritool.actions.calls import DEFAULT_AGENT
from veritool.errors import InputError
from veritool.logs.events import Event, Finish, Message, SessionEnd, Start, read_arguments, read_time

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


def _messages(record: Any) -> Any:
    return record.get("messages", record.get("traj")) if isinstance(record, dict) else record


def recognises(record: Any) -> bool:
    return isinstance(_messages(record), list) or (isinstance(record, dict) and "role" in record)


def read(file: str, records: Iterable[tuple[int, Any]]) -> Iterator[Event]:
    whole_file, line = _Conversation(file), 0
    seen: dict[int, int] = {}
    for line, record in records:
        try:
            if isinstance(record, dict) and "role" in record:
                yield from whole_file.events(line, record)
                continue
            if not isinstance(messages := _messages(record), list):
                raise InputError("expected a chat message, or a list of them under `messages` or `traj`")
            seen = {line: seen.get(line, 0) + 1}
            conversation = _Conversation(f"{file}:{line}" + (f".{seen[line]}" if seen[line] > 1 else ""))
            for number, message in enumerate(messages, 1):
                try:
                    yield from conversation.events(line, message)
                except InputError as error:
                    raise InputError(f"message {number}: {error.cause}") from None
            yield from conversation.end(line)
        except InputError as error:
            raise InputError(error.cause, file, line) from None
    yield from whole_file.end(line)


def content_text(content: Any) -> Any:
    """The text of a list of content parts. Other content is left as it is."""
    if (
        isinstance(content, list)
        and content
        and all(isinstance(part, dict) and "type" in part for part in content)
    ):
        texts = [part["text"] for part in content if isinstance(part.get("text"), str)]
        return "\n".join(texts) if texts else content
    return content


class _Conversation:
    def __init__(self, session: str) -> None:
        self.session = session
        self.calls = 0
        # The id and tool of each unanswered call, by its number.
        self.waiting: dict[int, tuple[Any, str]] = {}

    def events(self, line: int, message: Any) -> Iterator[Event]:
        if not isinstance(message, dict):
            raise options.expected("a message with a role", message)
        role = options.read("role", message.get("role"), options.choice(*_ROLES))
        time, content = read_time(message.get("timestamp")), content_text(message.get("content"))
        if role in ("tool", "function"):
            yield from self._result(line, time, message, content)
            return
        if role == "user" and isinstance(content, str):
            yield Message(line, self.session, time, content)
        calls = message.get("tool_calls") or (
            [message["function_call"]] if message.get("function_call") else []
        )
        if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
            raise options.expected("a list of tool calls", calls)
        # An id that comes again means that the earlier call with it will never be answered.
        ids = [call.get("id") for call in calls]
        yield from self._abandon(line, [number for number, (id_, _) in self.waiting.items() if id_ in ids])
        agent = "user" if role == "user" else str(message.get("name") or DEFAULT_AGENT)
        for call, id_ in zip(calls, ids, strict=True):
            body = next(
                (call[key] for key in ("function", "custom") if isinstance(call.get(key), dict)), call
            )
            tool = options.read("the name of a tool call", body.get("name"), options.name)
            self.calls += 1
            self.waiting[self.calls] = (id_, tool)
            arguments = read_arguments(body.get("arguments", body.get("input")))
            handle = (self.session, self.calls)
            yield Start(
                line, self.session, time, handle, tool, arguments, agent, None if id_ is None else str(id_)
            )

    def _result(self, line: int, time: int | None, message: dict[str, Any], content: Any) -> Iterator[Event]:
        wanted, name = message.get("tool_call_id", message.get("id")), message.get("name")
        matching = [number for number, (id_, _) in self.waiting.items() if wanted in (id_, None)]
        named = [number for number in matching if self.waiting[number][1] == name]
        # A result with no call, as at the start of a log that was cut, is no evidence of anything.
        for number in (named or matching)[:1]:
            del self.waiting[number]
            failed = message.get("error") is True or message.get("is_error") is True
            yield Finish(
                line, self.session, time, (self.session, number), "failed" if failed else "ok", content
            )

    def _abandon(self, line: int, numbers: list[int]) -> Iterator[Event]:
        for number in numbers:
            del self.waiting[number]
            yield Finish(line, self.session, None, (self.session, number), "unknown", None)

    def end(self, line: int) -> Iterator[Event]:
        yield from self._abandon(line, list(self.waiting))
        yield SessionEnd(line, self.session, None)
