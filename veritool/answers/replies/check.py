"""Check what an agent says in conversation. Only a fault fails it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from veritool.actions.language.calls import USER
from veritool.answers.deeds.calls import CallLike
from veritool.answers.deeds.history import Deeds
from veritool.answers.deeds.outcomes import HOW_IT_ENDED
from veritool.answers.deeds.verbs import FAILED, Tool
from veritool.answers.documents import neural as model
from veritool.answers.documents.check import answered, report_of, require_answer, with_short
from veritool.answers.documents.exact import ExactChecks
from veritool.answers.documents.findings import Finding
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.index import Index
from veritool.answers.documents.numerals import spellings_in
from veritool.answers.documents.particulars import EXAMPLE, Setting
from veritool.answers.documents.questions import short_answer
from veritool.answers.documents.sources import items_of
from veritool.answers.documents.statements import statements_of
from veritool.answers.documents.trees import MAX_DEPTH
from veritool.answers.markdown import URL, blanked, code_blocks, unescaped, without
from veritool.answers.models import Models
from veritool.answers.replies.calls import CallEvidence, as_call
from veritool.answers.report import AnswerReport, ClaimStatus, ReplyReport
from veritool.answers.sentences import Sentence
from veritool.errors import InputError
from veritool.regexes import regex

# A long session is checked against its latest results, so that a check takes seconds at most.
MOST_SESSION_CHARACTERS = 1_000_000

MAX_REPLY_CHARACTERS = 500_000

_MOST_LINKS = 100
_SCHEME = regex(r"^(?:[^/]+://|mailto:)?(?:www\.)?")
_TELLS_OF_A_MISS = regex(
    r"\b(?:no (?!doubt|problem)|nothing|none|cannot|unable|fail|error|blocked|denied|refused"
    rf"|missing|unknown|tried|invalid|{FAILED})"
    r"|(?:\bnot|n['’]t) [^\W\d]",
    re.IGNORECASE,
)


@contextmanager
def _within_depth() -> Iterator[None]:
    """Results are copied and printed before the index, which has this limit, reads them."""
    try:
        yield
    except RecursionError:
        raise InputError(f"the evidence is nested more than {MAX_DEPTH} deep, or holds itself") from None


@_within_depth()
def check_reply(
    text: str, evidence: object, neural: bool | Models = False, *, question: str | None = None
) -> AnswerReport:
    """Look for a fault in `text`, given all that the agent was told: instructions, messages and results.

    A claim that nothing settles is unchecked, and passes. If `evidence` has calls, such as those of
    `Verifier.history()`, the deeds that `text` reports are held to them.
    """
    known: CallEvidence[CallLike] = CallEvidence()
    for item in items_of(evidence):
        if call := as_call(item):
            if call.outcome not in (*HOW_IT_ENDED,):
                expected = ", ".join(HOW_IT_ENDED)
                raise InputError(
                    f"a call of {call.tool} has the outcome {call.outcome!r}; expected {expected}"
                )
            known.add(call)
        else:
            known.tell(item)
    return reply_report(text, known, Deeds(known.calls, {}) if known.calls else None, neural, question)


@_within_depth()
def check_session(
    text: str,
    history: Iterable[CallLike],
    tools: Mapping[str, Tool],
    instructions: object,
    neural: bool | Models,
    *,
    is_coding: bool,
) -> AnswerReport:
    """`history` has the user's messages too, as the results of calls of the tool `USER`."""
    known: CallEvidence[CallLike] = CallEvidence(items_of(instructions or ()))
    records, room = list(history), MOST_SESSION_CHARACTERS
    kept = []
    for record in reversed(records):
        size = len(str(record.result)) + len(str(record.args))
        if size <= room:
            kept.append(record)
            room -= size
    known.is_whole, question = len(kept) == len(records), None
    for record in reversed(kept):
        if record.tool != USER:
            known.add(record)
        elif isinstance(record.result, str):
            known.tell(question := record.result)
        else:
            known.is_whole &= record.result is None
    deeds = Deeds([record for record in records if record.tool != USER], tools, is_coding=is_coding)
    return reply_report(text, known, deeds, neural, question)


def reply_report(
    text: str,
    known: CallEvidence[Any],
    deeds: Deeds | None,
    neural: bool | Models,
    question: str | None = None,
) -> AnswerReport:
    require_answer(text, question)
    if len(text) > MAX_REPLY_CHARACTERS:
        raise InputError(f"the reply may hold {MAX_REPLY_CHARACTERS:,} characters")
    models, held = Models.of(neural), Holdings(known.items)
    code = (
        (block.start, block.end) for block in code_blocks(text) if block.closed and block.language != "json"
    )
    without_code = blanked(unescaped(text), code)
    prose = without(URL, without_code)
    short = short_answer(prose, question or _last_question(known), only_polar=True)
    statements = [s for s in with_short(statements_of(prose), short) if s.role != "refusal"]
    reported = deeds.reported(text) if deeds else []
    checks = ExactChecks(held, statements, _setting(known, deeds), moved=deeds.totals() if deeds else ())
    arguments = [*known.arguments, *(deeds.totals() if deeds and reported else ())]
    written, asked = (frozenset(spellings_in("\n".join(texts))) for texts in (known.written, arguments))
    verdicts = {}
    for statement in statements:
        start, end = statement.sentence.span
        is_of_a_call = _TELLS_OF_A_MISS.search(statement.text) or any(
            a < end and start < b for (a, b), _ in reported
        )
        verdicts[statement] = checks.check(statement, asked if is_of_a_call else written)
    findings = {s: v.finding for s, v in verdicts.items() if s.role == "assertion" or v.finding.is_fault}
    if models is not None:
        findings |= model.refute({s: verdicts[s] for s in findings}, held, models)
    unbacked = {span: fault for span, fault in reported if fault}
    if _setting(known, deeds) == "reply":
        unbacked |= dict(_unknown_links(without_code, held))
    spans = [
        (s.sentence.span, answered(s, short, found))
        for s, found in findings.items()
        if not any(a < s.sentence.end and s.sentence.start < b for a, b in unbacked)
    ]
    spans += [(span, Finding(ClaimStatus.UNSUPPORTED, fault)) for span, fault in unbacked.items()]
    told = [(Sentence(text[a:b], a, b), found) for (a, b), found in sorted(spans, key=lambda one: one[0])]
    report = report_of(ReplyReport, text, told, list(verdicts.values()), checks.said)
    # A conversation changes what it speaks of, so its results differ as a matter of course.
    return replace(report, score=float(report.passed), requires_disclosure=False)


def _unknown_links(text: str, index: Index) -> Iterator[tuple[tuple[int, int], str]]:
    """A link is held if the evidence has it, or a page under it. Its scheme and its fragment may differ."""
    links = list(islice(URL.finditer(text), _MOST_LINKS))
    evidence = "\n".join(str(leaf.value) for leaf in index.leaves).lower() if links else ""
    for found in links:
        link = found[0].rstrip(".,;:!?*_")
        address = _SCHEME.sub("", link.lower()).partition("#")[0].rstrip("/")
        is_held = re.search(rf"(?<![\w-]){re.escape(address)}(?![\w-]|\.\w)", evidence)
        if not is_held and not EXAMPLE.search(text[max(0, found.start() - 70) : found.start()]):
            yield (found.start(), found.start() + len(link)), f"the evidence does not hold {link}"


def _setting(known: CallEvidence[Any], deeds: Deeds | None) -> Setting:
    if not known.is_whole:
        return "partial"
    return "coding" if deeds is not None and deeds.is_coding else "reply"


def _last_question(known: CallEvidence[Any]) -> str | None:
    return next(
        (item for item in reversed(known.items) if isinstance(item, str) and item.endswith("?")), None
    )
