"""The patterns of a policy. They run on `regex`, which, unlike `re`, can be given a time limit."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from veritool.errors import PolicyError

_known_to_compile = ContextVar("veritool.known_to_compile", default=False)


class Pattern:
    def __init__(self, text: str) -> None:
        self.text = text

    @functools.cached_property
    def compiled(self) -> Any:
        import regex

        try:
            return regex.compile(self.text)
        except (regex.error, RecursionError, OverflowError) as error:
            raise PolicyError(f"{self.text!r} is not a regular expression: {error}") from None


@functools.lru_cache(1024)
def read_pattern(text: str) -> Pattern:
    pattern = Pattern(text)
    if not _known_to_compile.get():
        pattern.compiled  # noqa: B018
    return pattern


@contextlib.contextmanager
def known_to_compile() -> Iterator[None]:
    """For a policy that has been loaded before: each pattern is compiled when it is first searched."""
    token = _known_to_compile.set(True)
    try:
        yield
    finally:
        _known_to_compile.reset(token)
