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


def python_script(page: Path, marker: str = "") -> str:
    """The page's Python, top to bottom: the blocks with no marker, and those with this one."""
    sources = [source for its_marker, source in blocks(page, "python") if its_marker in ("", marker)]
    return "".join(f"exec(compile({source!r}, {str(page)!r}, 'exec'))\n" for source in sources)
