"""YAML as plain data that remembers its lines.

Scalars follow YAML 1.2, so `no`, `1:30` and `2026-01-01` are text and `1e3` is a number. `007` is text.
"""

from __future__ import annotations

from typing import Any

MAX_CHARACTERS = 16 * 2**20
MAX_DEPTH = 100
MAX_VALUES = 5_000_000


class YamlMapping(dict[Any, Any]):
    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[Any, int] = {}


class YamlList(list[Any]):
    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: list[int] = []


def line_of(container: object, key: object = None) -> int | None:
    """The line of that key or index, or else of the container. None for data that no file gave."""
    if isinstance(container, YamlMapping):
        return container.lines.get(key, container.line)
    if isinstance(container, YamlList):
        return container.lines[key] if isinstance(key, int) else container.line
    return None


def parse_yaml(text: str, file: str | None = None) -> Any:
    from veritool.files import yaml_reader  # PyYAML is slow to import, and a hook seldom needs it

    return yaml_reader.read(text, file)
