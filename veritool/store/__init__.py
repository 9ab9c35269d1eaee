"""Where the history and the rule state live."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from veritool.actions.calls import Call, CallRecord, Scope
from veritool.actions.core import Outcome
from veritool.actions.decision import Violation
from veritool.actions.engine import Engine
from veritool.store.replay import Past

Clock = Callable[[], float]


class Snapshot(NamedTuple):
    """One session's rule state, to be read only. `now` is in nanoseconds; no event is past `position`."""

    engine: Engine
    scope: Scope
    now: int
    position: int


class Store(Protocol):
    """Runs an engine over its state. Each method is atomic, and none holds a lock when it returns."""

    engine: Engine

    def install(self, engine: Engine) -> None:
        """Change to a new policy, whose new rules see the calls made so far, or raise PolicyError."""

    def check(self, call: Call) -> Sequence[Violation]:
        """A dry run."""

    def snapshot(self, session: str) -> AbstractContextManager[Snapshot]:
        """One consistent view, for plans and repairs. It lasts only for the `with` block."""

    def begin(self, call: Call, force: bool = False) -> Sequence[Violation]:
        """Check the call and, if it breaks nothing or `force` is set, start it."""

    def finish(self, call: Call, outcome: Outcome, result: Any) -> None: ...

    def release(self, agent: str, session: str, resource: Any) -> None: ...

    def end_session(self, session: str) -> None: ...

    def past(self) -> list[Past]:
        """The whole log, for certificates. Raises InputError if any of it has been dropped."""

    def history(self, session: str) -> list[CallRecord]: ...
