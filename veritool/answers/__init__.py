"""Check what an agent says against memories, documents, tool results and its own deeds."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veritool.answers.report import AnswerReport, CheckedClaim, ClaimStatus, ContradictionDetail, Evidence

# A module is imported when one of its names is first used: some need NumPy or Z3.
_HOMES = {
    "AnswerReport": "report",
    "CheckedClaim": "report",
    "ClaimStatus": "report",
    "ContradictionDetail": "report",
    "Evidence": "report",
}

__all__ = [
    "AnswerReport",
    "CheckedClaim",
    "ClaimStatus",
    "ContradictionDetail",
    "Evidence",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value
