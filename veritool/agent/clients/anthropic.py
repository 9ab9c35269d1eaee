"""Anthropic's Messages API."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from veritool.agent.clients.base import Client, Preset, sdk
from veritool.agent.replies import CutOff, Message, Reply, as_reply, is_unfinished, member

PRESET = Preset("https://api.anthropic.com", "ANTHROPIC_API_KEY")


class AnthropicLLM(Client):
    """The settings are those of `OpenAICompatibleLLM`."""

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key_env: str | None = None,
        max_tokens: int = 4096,
        timeout: float = 120,
        retries: int = 2,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__("anthropic", PRESET, model, base_url, api_key_env)
        self._fields = {"model": model, "max_tokens": max_tokens, "extra_body": dict(options or {})}
        self._sdk = sdk("anthropic").Anthropic(
            api_key=self._key(), base_url=self.base_url, timeout=timeout, max_retries=retries
        )

    def _request(self, messages: Sequence[Message], **fields: Any) -> Any:
        if system := [message["content"] for message in messages if message["role"] == "system"]:
            fields["system"] = "\n\n".join(system)
        return self._sdk.messages.create(messages=_turns(messages), **self._fields, **fields)

    def _chat(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> Reply:
        described = [
            {
                "name": tool["name"],
                "description": tool.get("description", ""),
                "input_schema": tool["parameters"],
            }
            for tool in (spec["function"] for spec in tools)
        ]
        response = self._request(messages, **({"tools": described} if tools else {}))
        if not isinstance(member(response, "content"), list):
            raise ValueError(f"the response is no message: {member(response, 'error') or response}")
        thinking = [block.to_dict() for block in response.content if block.type.endswith("thinking")]
        return replace(
            as_reply(response),
            input_tokens=member(response.usage, "input_tokens") or 0,
            output_tokens=member(response.usage, "output_tokens") or 0,
            carried={"thinking_blocks": thinking} if thinking else {},
        )

    def _stream(self, messages: Sequence[Message]) -> Iterator[str]:
        ending = None
        with self._request(messages, stream=True) as events:
            for event in events:
                if event.type == "content_block_delta" and event.delta.type == "text_delta":
                    yield event.delta.text
                elif event.type == "message_delta":
                    ending = event.delta.stop_reason or ending
        if ending is None or is_unfinished(ending):
            raise CutOff


def _turns(messages: Sequence[Message]) -> list[Message]:
    """Tool results belong to the user's turn, and all those of one reply to the same turn."""
    turns: list[Message] = []
    for message in messages:
        if message["role"] != "system":
            role = "assistant" if message["role"] == "assistant" else "user"
            if not turns or turns[-1]["role"] != role:
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += _blocks(message)
    return turns


def _blocks(message: Message) -> list[dict[str, Any]]:
    content = message.get("content") or ""
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}]
    calls = [
        {
            "type": "tool_use",
            "id": call["id"],
            "name": call["function"]["name"],
            "input": json.loads(call["function"]["arguments"]),
        }
        for call in message.get("tool_calls", ())
    ]
    text = [{"type": "text", "text": content}] if content.strip() else []
    return [*message.get("thinking_blocks", ()), *text, *calls]
