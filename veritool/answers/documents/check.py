"""Check an answer against passages and tool results."""

from __future__ import annotations

from veritool.answers.documents import scoring
from veritool.answers.documents.signals import Comparer, Comparison
from veritool.answers.documents.statements import statements_of
from veritool.answers.models import Models
from veritool.answers.report import AnswerReport, CheckedClaim, ClaimStatus
from veritool.errors import InputError

DEFAULT_THRESHOLD = 0.5
MAX_ANSWER_CHARACTERS = 5_000_000


def check_answer(
    text: str, evidence: object, *, neural: bool | Models = False, threshold: float | None = None
) -> AnswerReport:
    """Judge each claim of `text` against `evidence`: a passage, a JSON result, or a list of them."""
    if not isinstance(text, str):
        raise InputError(f"the answer is a {type(text).__name__}; expected text")
    comparer = Comparer(evidence)
    claims = [
        _claim(comparer.compare(statement), threshold or DEFAULT_THRESHOLD)
        for statement in statements_of(text)
    ]
    return AnswerReport(text, claims, min((claim.score for claim in claims), default=1.0))


def _claim(comparison: Comparison, threshold: float) -> CheckedClaim:
    alignment = comparison.alignment
    sentence, pieces = alignment.statement.sentence, alignment.index.pieces
    for finding in comparison.findings:
        if finding.decisive:
            evidence = () if finding.piece is None else (pieces[finding.piece].evidence,)
            return CheckedClaim(
                sentence.text, sentence.span, finding.status, evidence, finding.reason, value=finding.value
            )
    score = scoring.score_of(scoring.risk(comparison.signals, comparison.setting, scoring.shipped("words")))
    if score >= threshold:
        evidence = tuple(pieces[position].evidence for position in alignment.chosen)
        return CheckedClaim(sentence.text, sentence.span, ClaimStatus.SUPPORTED, evidence, score=score)
    return CheckedClaim(
        sentence.text, sentence.span, ClaimStatus.UNSUPPORTED, (), "the evidence does not say this", score
    )
