"""Which of the values that `provenance` asks about appear in each result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from veritool.actions.corpus import Source, words_of


class _Pending(NamedTuple):
    scope: Hashable
    source: Source
    call_view: dict[str, Any]
    result_view: dict[str, Any]


class Mentions:
    """A result comes before the calls that ask about it, so its views are filled in at the end."""

    def __init__(self) -> None:
        # Each value is filed under its longest word, which any text that mentions it must have.
        self._wanted: dict[Hashable, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._pending: list[_Pending] = []

    def want(self, scope: Hashable, value: str) -> None:
        if words := words_of(value):
            self._wanted[scope][max(words, key=len)].add(value)

    def offer(
        self, scope: Hashable, source: Source, call_view: dict[str, Any], result_view: dict[str, Any]
    ) -> None:
        self._pending.append(_Pending(scope, source, call_view, result_view))

    def fill_in(self) -> None:
        for scope, source, call_view, result_view in self._pending:
            if wanted := self._wanted.get(scope):
                likely = sorted(value for word in source.words & wanted.keys() for value in wanted[word])
                result_view["mentions"] = [value for value in likely if source.mentions(value)]
                call_view["arguments"] = [value for value in result_view["mentions"] if source.echoes(value)]
