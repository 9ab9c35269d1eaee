"""A claim that the evidence makes only on a condition, or takes back. A model reads past both."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from veritool.answers.conditions import dropped_conditions
from veritool.answers.documents.findings import Finding
from veritool.answers.documents.index import Piece
from veritool.answers.documents.statements import Statement
from veritool.answers.report import ClaimStatus
from veritool.answers.words import content_of, stems_of, words_of
from veritool.regexes import regex

_REACH = 2000
_ITEM = r"[ \t]*(?:[-*•]|\d{1,3}[.)]) "
# A heading or a line that ends in a colon, and then any items under it so far and the mark of one more.
_LIST = regex(
    rf"^(#+ [^\n]*|[^\n]*:)[* \r]*\n(?:(?>(?:(?:{_ITEM}[^\n]*|[ \t\r]*)\n)*){_ITEM}|\s*)[* ]*\Z",
    re.MULTILINE,
)
_SETS_A_CONDITION = regex(r"\b(?:if|unless|when|only|except)\b", re.IGNORECASE)
_FALSE = (
    r"(?:false|untrue|wrong|incorrect|(?:a )?(?:myth|misconception)s?|not (?:true|correct)"
    r"|no longer (?:true|the case))\b"
)
_DISOWNED = regex(
    rf"\b(?:{_FALSE}|(?:never|do not|don['’]ts?|avoid|forbidden|no longer|outdated|obsolete|superseded)\b)",
    re.IGNORECASE,
)
_RETRACTION = regex(
    rf"\s*(?:(?:but|however),? )?(?:this|that|it)(?: claim| statement)?(?: is| was|['’]s) {_FALSE}"
    r"(?! to| that)",
    re.IGNORECASE,
)


def qualified(statement: Statement, near: Sequence[Piece], context: frozenset[str]) -> Finding | None:
    """Unchecked, if each sentence that has most of its words is qualified.

    `context` has the stems of the answer and its question, which may state the condition.
    """
    stems = content_of(statement.words)
    most = max((len(piece.stems & stems) for piece in near), default=0)
    if 3 * most < 2 * len(stems) or not most:
        return None
    closest = [piece for piece in near if len(piece.stems & stems) == most]
    limits = [next(_qualifiers(piece, stems, context), None) for piece in closest]
    if not all(limits):
        return None
    return Finding(ClaimStatus.UNCHECKED, f"the evidence qualifies it: {limits[0]}", pieces=closest)


def _qualifiers(piece: Piece, stems: frozenset[str], context: frozenset[str]) -> Iterator[str]:
    yield from dropped_conditions(piece.text, stems, context)
    passage = piece.leaf.value
    if not isinstance(passage, str) or (start := passage.find(piece.written)) < 0:
        return
    if retraction := _RETRACTION.match(passage, start + len(piece.written)):
        yield retraction[0].strip()
    if heading := _LIST.search(passage[max(0, start - _REACH) : start]):
        lead = heading[1].rpartition(". ")[2].strip("#* ")
        is_unmet = _SETS_A_CONDITION.search(lead) and context.isdisjoint(
            content_of(words_of(lead)) - piece.stems
        )
        if is_unmet or ((word := _DISOWNED.search(lead)) and not stems_of(word[0]) <= context):
            yield lead
