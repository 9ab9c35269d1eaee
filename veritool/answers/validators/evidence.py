"""`check_answer` as a validator."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veritool.answers.validators.bank import ValidationFailure

if TYPE_CHECKING:
    from veritool.answers.models import Models


class EvidenceValidator:
    """Every claim must be supported. `evidence` may be a function, which is asked anew for each answer."""

    def __init__(
        self, evidence: object, *, neural: bool | Models = False, threshold: float | None = None
    ) -> None:
        self._evidence = evidence
        self._neural = neural
        self._threshold = threshold

    def validate(self, text: str) -> list[ValidationFailure]:
        from veritool.answers.documents.check import check_answer

        evidence = self._evidence() if callable(self._evidence) else self._evidence
        report = check_answer(text, evidence, neural=self._neural, threshold=self._threshold)
        failures = [
            ValidationFailure(f"{claim.text!r} is {claim.status}: {claim.reason}", claim.span)
            for claim in report.claims
            if not claim.supported
        ]
        if report.requires_disclosure:
            conflicts = "; ".join(map(str, report.contradiction_details))
            message = f"the answer does not say that the evidence conflicts on {conflicts}"
            failures.append(ValidationFailure(message, (0, len(text))))
        return failures
