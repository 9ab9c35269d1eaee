"""What an MCP tool's answer says about its call, and the value that rules see as its result."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from veritool.actions.core import Outcome
from veritool.actions.functions import parsed

# All that the Python SDK says of an exception that the tool did not expect.
_CRASH = re.compile(r"Error executing tool \S+")
# No such method, bad parameters, and the protocol's refusals of headers, capabilities, version and sign-in.
_REFUSED = (-32601, -32602, -32020, -32021, -32022, -32042)


def text_of(content: object) -> str:
    """The text of a list of content parts, and of the resources embedded in it."""
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    holders = (block.get("resource", block) for block in blocks)
    texts = (holder.get("text") for holder in holders if isinstance(holder, dict))
    return "\n".join(text for text in texts if isinstance(text, str))


def value_of(result: Mapping[str, Any]) -> Any:
    """The structured content, or else the text."""
    text, structured = text_of(result.get("content")), result.get("structuredContent")
    if structured is None:
        return text
    # The Python SDK wraps what is not an object as {"result": ...}, but leaves its text unwrapped.
    if isinstance(structured, dict) and structured.keys() == {"result"} and parsed(text) != structured:
        return structured["result"]
    return structured


def outcome_of_error(text: str) -> Outcome:
    """A tool that reports an error has had no effect. One that crashed may have."""
    return "unknown" if _CRASH.fullmatch(text) else "failed"


def ending_of_result(result: Mapping[str, Any]) -> tuple[Outcome, Any]:
    if result.get("resultType", "complete") != "complete":
        return "unknown", None
    value = value_of(result)
    return (outcome_of_error(text_of(result.get("content"))) if result.get("isError") else "ok"), value


def ending_of_error(code: int, message: str) -> tuple[Outcome, Any]:
    return "failed" if code in _REFUSED else "unknown", message
