"""Run the checks that the catalogue names: `python -m theorems.checks`."""

import importlib
import re
from pathlib import Path

CATALOGUE = Path(__file__).resolve().parent.parent / "claims.md"


def listed():
    lines = re.findall(r"^Check: .*", CATALOGUE.read_text(encoding="utf-8"), re.MULTILINE)
    return list(dict.fromkeys(name for line in lines for name in re.findall(r"`(\w+\.\w+)`", line)))


def run(name):
    module, function = name.split(".")
    getattr(importlib.import_module(f"theorems.checks.{module}"), function)()


if __name__ == "__main__":
    if not __debug__:
        raise SystemExit("the checks are assertions, which python -O would skip")
    for check in listed():
        run(check)
        print(f"{check}: holds")
