"""The `veritool` command. Exit status 0 is clean, 1 is a finding, 2 is bad input or usage."""

from __future__ import annotations

import sys


def main() -> None:
    from veritool.cli.app import run

    sys.exit(run(sys.argv[1:]))
