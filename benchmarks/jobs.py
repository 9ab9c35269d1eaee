"""A job of any size: it is given a size and a folder, makes its input, and returns the work to measure."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.usage import Usage, usage_of

Work = Callable[[], object]
Prepare = Callable[[int, Path], Work]


class Job(NamedTuple):
    label: str
    size: int
    prepare: Prepare

    def measure(self, size: int) -> Usage:
        with tempfile.TemporaryDirectory() as folder:
            return usage_of(self.prepare(size, Path(folder)))


class Jobs(dict[str, Job]):
    """By the names of their functions."""

    def add(self, label: str, size: int) -> Callable[[Prepare], Job]:
        return lambda prepare: self.setdefault(prepare.__name__, Job(label, size, prepare))
