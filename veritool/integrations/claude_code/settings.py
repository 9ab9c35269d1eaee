"""The part of Claude Code's settings.json that installs the hook."""

from __future__ import annotations

import math
import shlex
from collections.abc import Sequence
from typing import Any

from veritool.integrations.claude_code.replies import EVENTS

# The hook must give up before its host does, since the host then runs the tool.
_MARGIN_SECONDS = 25


def settings(command: Sequence[str], seconds: float) -> dict[str, Any]:
    handler = {
        "type": "command",
        "command": shlex.join(command),
        "timeout": math.ceil(seconds) + _MARGIN_SECONDS,
    }
    handlers = dict.fromkeys(EVENTS, handler)
    # Only status 2 blocks, and a program that is missing or was killed ends with another.
    handlers["PreToolUse"] = {**handler, "command": f"{handler['command']} || exit 2", "onFailure": "block"}
    return {"hooks": {event: [{"hooks": [handler]}] for event, handler in handlers.items()}}
