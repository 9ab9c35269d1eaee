"""Check an answer against passages and tool results."""

from __future__ import annotations

from numbers import Real

from veritool.answers.documents import neural as model
from veritool.answers.documents.exact import ExactChecks, Verdict
from veritool.answers.documents.findings import Finding, unchecked
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.questions import Short, short_answer
from veritool.answers.documents.statements import Statement, statements_of
from veritool.answers.models import Models
from veritool.answers.report import AnswerReport, CheckedClaim, ClaimStatus
from veritool.answers.sentences import Sentence
from veritool.errors import InputError

DEFAULT_THRESHOLD = 0.5
MAX_ANSWER_CHARACTERS = 5_000_000

_NO_QUESTION = "a bare yes or no says nothing without its question (question=)"


def check_answer(
    text: str,
    evidence: object,
    *,
    neural: bool | Models = False,
    threshold: float | None = None,
    question: str | None = None,
) -> AnswerReport:
    """Judge each claim of `text` against `evidence`: a passage, a JSON result, or a list of them.

    Exact checks come first, and score 0 or 1. With `neural`, a model scores what they leave open, and a claim
    is supported if its score is above `threshold`. Without it, such a claim is unchecked and does not pass.
    `question` is what `text` answers, so that a bare "Yes." or "8080" can be checked. It is no evidence.
    """
    if threshold is None:
        threshold = DEFAULT_THRESHOLD
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise InputError(f"threshold is {threshold!r}; expected a number from 0 to 1")
    require_answer(text, question)
    models, held = Models.of(neural), Holdings(evidence)
    short = short_answer(text, question)
    statements = [s for s in with_short(statements_of(text), short) if s.role in ("assertion", "aside")]
    checks = ExactChecks(held, statements, "answer", question)
    verdicts = {statement: checks.check(statement) for statement in statements}
    findings = {s: v.finding for s, v in verdicts.items() if s.role == "assertion" or v.finding.is_fault}
    if models is not None:
        findings |= model.decide({s: verdicts[s] for s in findings}, held, models)
    told = [(s.sentence, _at(answered(s, short, found), float(threshold))) for s, found in findings.items()]
    if short and short.claim is None:
        told.append((short.sentence, unchecked(_NO_QUESTION)))
    return report_of(AnswerReport, text, told, list(verdicts.values()), checks.said)


def require_answer(text: object, question: object) -> None:
    for name, given in (("answer", text), ("question", "" if question is None else question)):
        if not isinstance(given, str):
            raise InputError(f"the {name} is a {type(given).__name__}; expected text")
        if len(given) > MAX_ANSWER_CHARACTERS:
            raise InputError(f"the {name} may hold {MAX_ANSWER_CHARACTERS:,} characters")


def with_short(statements: list[Statement], short: Short | None) -> list[Statement]:
    """What a short answer means takes the place of its words."""
    if short is None:
        return statements
    return [*filter(None, [short.claim]), *(s for s in statements if s.sentence.end > short.sentence.end + 3)]


def answered(statement: Statement, short: Short | None, finding: Finding) -> Finding:
    """A "No" is right if what was asked is contradicted, and wrong if it is supported."""
    if short is None or statement is not short.claim or not short.is_denial:
        return finding
    if finding.status is ClaimStatus.CONTRADICTED:
        return finding._replace(status=ClaimStatus.SUPPORTED, reason="", value=None, score=1 - finding.score)
    if finding.status is ClaimStatus.SUPPORTED:
        return Finding(
            ClaimStatus.CONTRADICTED, str(finding.pieces[0]), None, finding.pieces, 1 - finding.score
        )
    return finding._replace(score=0.0)


def _at(finding: Finding, threshold: float) -> Finding:
    if finding.score > threshold:
        return finding._replace(status=ClaimStatus.SUPPORTED, reason="")
    if finding.status is ClaimStatus.SUPPORTED:
        return finding._replace(status=ClaimStatus.UNSUPPORTED, reason="its score is not above the threshold")
    return finding


def report_of(
    kind: type[AnswerReport],
    text: str,
    told: list[tuple[Sentence, Finding]],
    verdicts: list[Verdict],
    said: frozenset[str],
) -> AnswerReport:
    claims = [
        CheckedClaim(
            sentence.text,
            sentence.span,
            found.status,
            tuple(piece.evidence for piece in found.pieces),
            found.reason,
            found.score,
            value=found.value,
        )
        for sentence, found in told
    ]
    disputes = [dispute for verdict in verdicts for dispute in verdict.disputes]
    details = list({str(dispute.detail): dispute.detail for dispute in disputes}.values())
    is_hidden = any(dispute.is_hidden(said) for dispute in disputes)
    score = min((claim.score for claim in claims), default=1.0)
    return kind(text, claims, score, _corrected(text, told), details, is_hidden)


def _corrected(text: str, told: list[tuple[Sentence, Finding]]) -> str | None:
    """A contradicted sentence gives way to the passage's own, told once. Any other fault is cut out."""
    if not any(found.is_fault for _, found in told):
        return None
    from veritool.answers.memories.correction import as_sentence, with_sentences_replaced  # slow to load

    changes, used = [], set()
    for sentence, found in told:
        if found.is_fault:
            piece = found.pieces[0] if found.status is ClaimStatus.CONTRADICTED and found.pieces else None
            is_new = piece is not None and not piece.is_field and piece not in used
            changes.append((sentence.span, as_sentence(piece.text) if piece and is_new else ""))
            used.add(piece)
    return with_sentences_replaced(text, changes)
