"""Deeds that an answer reports and the history of calls does not bear out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

from veritool.answers.deeds.calls import CallLike
from veritool.answers.deeds.history import Deeds
from veritool.answers.validators.bank import ValidationFailure
from veritool.errors import InputError

_SHOWN = 300


class History(Protocol):
    """What is needed of a `Verifier`."""

    @property
    def policy(self) -> Any: ...
    def history(self) -> Iterable[CallLike]: ...


class DeedValidator:
    """The answer "I refunded order 12" needs an `ok` refund of order 12 in the verifier's current session.

    A tool is reported by the verbs in its name and actions, and by those that it declares. With
    `only_declared`, a deed that no tool could have done, such as "I emailed you", is left alone.
    """

    def __init__(self, verifier: History, *, only_declared: bool = False) -> None:
        if not hasattr(verifier, "history"):
            raise InputError(f"DeedValidator needs a Verifier, not a {type(verifier).__name__}")
        self._verifier = verifier
        self._only_declared = only_declared

    def validate(self, text: str) -> list[ValidationFailure]:
        deeds = Deeds(
            self._verifier.history(), self._verifier.policy.tools, only_declared=self._only_declared
        )
        return [
            ValidationFailure(
                f"{text[start : min(end, start + _SHOWN)].strip()!r} is not backed: {fault}", (start, end)
            )
            for (start, end), fault in deeds.reported(text)
            if fault
        ]
