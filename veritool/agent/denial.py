"""What a model is told when its call is denied."""

from __future__ import annotations

from veritool.actions.decision import Decision
from veritool.verifier import Verifier


def denial_text(verifier: Verifier, decision: Decision) -> str:
    """The reason, and what would let the call through. It never raises, and never loads the solver."""
    text = f"Blocked: {decision.tool} did not run. {decision.reason}."
    if any(violation.kind == "error" for violation in decision.violations):
        return text
    try:
        return f"{text} {verifier.repair(decision, solver=False).text}".rstrip()
    except Exception:
        return text  # the denial stands without its advice
