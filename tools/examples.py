"""The code blocks of a Markdown page."""

from __future__ import annotations

import re
from pathlib import Path

FENCE = re.compile(r"^```(\w+) ?(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page: Path, language: str) -> list[tuple[str, str]]:
    """Each block's marker, and its code behind as many blank lines as keep the page's line numbers."""
    text = page.read_text()
    found = [block for block in FENCE.finditer(text) if block[1] == language]
    return [(block[2], "\n" * text.count("\n", 0, block.start(3)) + block[3]) for block in found]


def shell_commands(page: Path, marker: str = "") -> list[tuple[str, list[str]]]:
    """Each command of the `sh` and `console` blocks with this marker, and the lines shown as its output."""
    commands: list[tuple[str, list[str]]] = []
    for language, its_marker, source in FENCE.findall(page.read_text()):
        for line in source.splitlines() if language in ("sh", "console") and its_marker == marker else ():
            if language == "sh" or line.startswith("$ "):
                commands.append((line.removeprefix("$ "), []))
            else:
                commands[-1][1].append(line)
    return commands


def python_script(page: Path, marker: str = "") -> str:
    """The page's Python, top to bottom: the blocks with no marker, and those with this one."""
    sources = [source for its_marker, source in blocks(page, "python") if its_marker in ("", marker)]
    return "".join(f"exec(compile({source!r}, {str(page)!r}, 'exec'))\n" for source in sources)
