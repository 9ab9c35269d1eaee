"""What the hook says to Claude Code. It imports next to nothing, so it works when all else has failed."""

from __future__ import annotations

from veritool.errors import VeritoolError

Reply = dict[str, object]

EVENTS = (
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionDenied",
    "PostToolBatch",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
    "SessionEnd",
)


def deny(reason: str) -> Reply:
    """There is no `allow`: it would skip the questions that the user's own settings ask."""
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def block(reason: str) -> Reply:
    return {"decision": "block", "reason": reason}


def cause_in(error: BaseException) -> str:
    return str(error) if isinstance(error, VeritoolError) else f"{type(error).__name__}: {error}"


def on_failure(event_name: str | None, cause: str) -> Reply:
    """With no name, the event may be a call that is about to run."""
    if event_name in (None, "PreToolUse"):
        return deny(f"Blocked: veritool could not check this call, so it did not run: {cause}")
    if event_name == "UserPromptSubmit":
        # If it went unrecorded, an earlier "yes" would stand as the user's last word.
        return block(f"veritool could not record this message: {cause}")
    return {"systemMessage": f"veritool could not handle {event_name}: {cause}"}
