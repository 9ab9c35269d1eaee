"""Keeps Python's cycle collector from scanning a large structure again and again while it is being built."""

from __future__ import annotations

import gc


class CollectorPause:
    """Only the pause that stopped the collector starts it again, so pauses may nest and overlap."""

    __slots__ = ("_was_enabled",)

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        if self._was_enabled:
            gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()
