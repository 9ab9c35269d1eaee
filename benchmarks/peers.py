"""Peers from PyPI, each in an environment of its own: one of them shares our name."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from tools.toolchain import CACHE


def peer_python(requirement: str) -> Path | None:
    """The interpreter of an environment with the pinned `requirement`; None if it cannot be installed."""
    folder = CACHE / "peers" / requirement.replace("==", "-")
    python, stamp = folder / "bin" / "python", folder / "installed"
    if not stamp.exists():
        for command in (
            [sys.executable, "-m", "venv", folder],
            [python, "-m", "pip", "install", requirement],
        ):
            if subprocess.run(command, capture_output=True).returncode != 0:
                return None
        stamp.touch()
    return python
