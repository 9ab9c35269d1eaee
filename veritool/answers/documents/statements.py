"""The sentences of an answer, each with the part that it plays, and without words that only cite a source."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from veritool.answers.documents.numerals import Identifier, identifiers_in, values_in
from veritool.answers.sentences import Sentence, asserted_part, split_sentences
from veritool.answers.values import TypedValue
from veritool.answers.words import is_foreign, tidy, words_of
from veritool.regexes import regex

# An aside is a courtesy, a plan, a request or a heading.
Role = Literal["assertion", "aside", "question", "refusal"]

_GIVEN = r"(?:provided|given|above|available|supplied|retrieved|structured|following|json|news|search|tool)"
_KIND = r"(?:passages?|articles?|texts?|documents?|contexts?|sources?|information|data|results?|excerpts?)"
_NUMBERED = (
    r"(?:passages?|sources?|documents?|docs?|steps?|questions?) ?#?\d{1,3}"
    r"(?:(?:,? and|,| ?&|-) ?(?:passage )?\d{1,3}){0,9}"
)
_SOURCE = (
    rf"(?:(?:the |these |this )?(?:{_GIVEN} ){{0,3}}{_KIND}(?: {_GIVEN})?(?: in (?:the )?json(?: format)?)?"
    rf"(?! (?:of|from|on|about|\d)\b)|{_NUMBERED})"
)
_POINTER = regex(
    r"\b(?:based (?:solely |only )?(?:up)?on|according to|as (?:per|(?:\w+ed|shown|seen) (?:in"
    rf"|by))) {_SOURCE}\b,?"
    rf"|[(\[] ?(?:(?:see|from|in) )?{_NUMBERED}(?:[,;] {_NUMBERED}){{0,5}} ?[)\]]"
    r"|(?<![\w\]])\[\^?\d{1,3}(?:[-–,] ?\d{1,3}){0,9}\](?:\[\d{1,3}\]){0,9}"
    rf"|^(?:the|this) (?:{_GIVEN} |first |second |third |last )?(?:passages?|article|text|document) "
    r"(?:also )?(?:states?|says?|mentions?|notes?|reports?|explains?|suggests?|describes?"
    r"|discuss(?:es)?)(?: that)?\b"
    rf"|^(?:in )?{_NUMBERED}(?:[:,]|$| (?:also )?(?:states|says|mentions|notes|explains"
    r"|suggests)(?: that)?\b)"
    r"|^(?:however|additionally|in addition|furthermore|moreover|overall|finally|therefore"
    r"|on the other hand),"
    r"|^answer:|^(?:in (?:summary|conclusion|short)|(?:therefore, )?the (?:correct )?answer(?: to (?:the"
    r"|your) question)? is)\b[:,]?",
    re.IGNORECASE,
)
_NO_MORE = r"(?!.{0,400}(?:\bbut\b|;))"
_REFUSAL = regex(
    r"(?:(?:however|unfortunately|therefore|note|(?:i'm |i am )?(?:sorry|afraid)|i apologi[sz]e)"
    r",? (?:but )?)*"
    r"(?:(?:(?:i|we)(?:'m|'re| am| are| was| were)? |it is )?"
    r"(?:unable to|not (?:able|possible) to|(?:was|were)n't able to"
    r"|(?:could|can)(?: ?not|n?'t)|did(?: not|n't)) "
    r"(?:answer|provide|determine|find|locate|see|access|retrieve|help|assist|share|do|finish|complete)"
    rf"|{_SOURCE}(?: (?:that )?(?:i have|you \w+))? (?:do(?:es)? not|do(?:es)?n't) (?:\w+ly )?"
    r"(?:provide|mention|say|specify|contain|include|state|give|offer|address|cover)"
    r"|(?:that|this|it)(?:'s not| is not| isn't| was not| wasn't) "
    r"(?:covered|mentioned|stated|specified|addressed)"
    rf"(?= (?:in|by) {_SOURCE}|\W*$)"
    r"|(?:an? |the )?(?:\w+ )?(?:answer|question) (?:cannot|can't) be (?:provided|given|determined|answered)"
    rf"|none of {_SOURCE} (?:\w+ly )?(?:state|mention|say|specif|provide)\w*"
    rf"|there is no (?:\w+ )?(?:information|mention)|i found nothing)\b{_NO_MORE}",
    re.IGNORECASE,
)
# An intention or a request asserts nothing, up to the point where it gives a reason or tells something.
_ASIDE = regex(
    r"(?:(?:ok(?:ay)?|sure|now|first|next|then|to (?:proceed|continue|get started)|if [^,]{1,120}),? )*"
    r"(?:(?:i|we)(?:'ll| will| need to|(?:'m| am) going to|'d be (?:happy|glad) to| can help) (?!have\b)"
    r"|let me |let's |(?:checking|looking|searching|reading|listing)\b|feel free\b|(?:don't|do not) hesitate"
    r"|thanks? (?:you )?for\b(?: \w+ that \w+(?=\W*$))?"
    r"|(?:please|kindly) (?:provide|confirm|contact|let|share|specify"
    r"|tell|reply|check|try"
    r"|wait|hold|see|refer|consult|reach|give|verify|choose|select|feel|ask)\b)"
    r"(?:(?![;:—]|\b(?:because|since|as|that|which|who|but|is|are|was|were|has|had|tell you|says?|note"
    r"|mention|shows?|showed|reveal\w+|gives|gave|found|return(?:s|ed)|contains)\b).)*",
    re.IGNORECASE,
)
_OFFER = regex(
    r"if (?:you (?:have|need|would|'d)|there(?:'s| is| are)) [^,]{0,30}"
    r"(?:questions?|help|assistance|anything|concerns|information)\b[^,]{0,80},? "
    r"(?:please |just )?(?:feel free|let (?:me|us) know|(?:don't|do not) hesitate|ask|i'm (?:here|happy))",
    re.IGNORECASE,
)
_REQUEST = regex(
    r"(?:could|can|would|will) you\b(?:(?![;:—]|\b(?:because|since|but|that)\b).)*", re.IGNORECASE
)
_INTRODUCES = regex(r".?:[* \t\r]{0,9}(?:\n|$)")
_LIST_FOLLOWS = regex(
    r"\b(?:as follows|the following|these steps|here(?:'s| is| are))\b|\b(?:are|includes?):?$", re.IGNORECASE
)
_FINITE = regex(r"(?<![Hh]ere )\b(?:is|are|was|were|has|have) ")
_LONGEST_HEADING = 4
_LONGEST_STATEMENT = 600
_STRETCH = regex(rf"\S(?:.{{0,{_LONGEST_STATEMENT}}}(?=\s|$)|.{{0,{_LONGEST_STATEMENT}}})")
# A paragraph, a row of a table, or an item of a list at the margin with all that stands under it.
_BLOCK_BREAK = regex(
    r"\n[ \t]*\n|\n(?=\d{1,3}[.)] |[#|])|\n(?=[-*•] [^\n]*\n[ \t]+[-*•] )|(?<=[}\]]),(?=\s*\n)|(?<=\}),"
)


class Statement:
    """`text` is the sentence as it is compared, and `sentence` says where it stands in the answer.

    Statements with one `block` stand in one paragraph or item of a list.
    """

    def __init__(self, sentence: Sentence, text: str, role: Role = "assertion", block: int = 0) -> None:
        self.sentence, self.text, self.role, self.block = sentence, text, role, block
        self.words = words_of(text)
        self.is_foreign = is_foreign(self.words)

    @cached_property
    def _found(self) -> tuple[list[TypedValue], list[Identifier]]:
        values = values_in(self.text, is_foreign=self.is_foreign)
        names = list(identifiers_in(self.text, values))
        return [v for v in values if not any(n.start < v.end and v.start < n.end for n in names)], names

    @property
    def values(self) -> list[TypedValue]:
        return self._found[0]

    @property
    def identifiers(self) -> list[Identifier]:
        return self._found[1]


def statements_of(answer: str) -> list[Statement]:
    """A sentence such as "It costs $5, shall I go on?" is an assertion and a question."""
    statements = []
    breaks = [found.end() for found in _BLOCK_BREAK.finditer(answer)]
    for whole in split_sentences(answer):
        block = bisect_right(breaks, whole.start)
        for sentence, role in _parts(answer, whole):
            for stretch in _stretches(sentence):
                text = tidy(_POINTER.sub("", tidy(stretch.text))).lstrip(",:; ")
                statements.append(Statement(stretch, text, role, block))
    return [statement for statement in statements if statement.words]


def _parts(answer: str, whole: Sentence) -> Iterator[tuple[Sentence, Role]]:
    asserted = asserted_part(whole)
    is_question = whole.text.rstrip("\"'”)*_!,").endswith(("?", "？"))
    if _OFFER.match(_plain(whole)):
        yield whole, "aside"
    elif is_question and _REQUEST.fullmatch(_plain(whole)):
        yield whole, "question"
    elif asserted is None:
        is_negative = re.search(r"\b(?:no|not|unable|cannot)\b|n't", _plain(whole))
        yield whole, "question" if is_question else "refusal" if is_negative else "aside"
    else:
        yield asserted, _role(answer, asserted)
        if is_question and asserted.end < whole.end:
            yield whole.part(asserted.end - whole.start, len(whole.text)), "question"


def _plain(sentence: Sentence) -> str:
    return tidy(_POINTER.sub("", tidy(sentence.text))).lstrip(",:; ").replace("’", "'")


def _role(answer: str, sentence: Sentence) -> Role:
    text = _plain(sentence)
    if _REFUSAL.match(text):
        return "refusal"
    is_short = text.count(" ") < _LONGEST_HEADING
    if _INTRODUCES.match(answer, sentence.end - 1):
        is_heading = is_short or bool(_LIST_FOLLOWS.search(text))
    else:
        is_bold = sentence.text.startswith("**") and sentence.text.endswith("**") and "." not in text
        is_heading = is_short and (is_bold or answer[max(0, sentence.start - 2) : sentence.start] == "# ")
    is_heading = is_heading and not (is_short and _FINITE.search(text))
    return "aside" if is_heading or _ASIDE.fullmatch(text) else "assertion"


def _stretches(sentence: Sentence) -> Iterator[Sentence]:
    """A sentence that runs on is judged a stretch at a time."""
    if len(sentence.text) <= _LONGEST_STATEMENT:
        yield sentence
    else:
        yield from (sentence.part(*found.span()) for found in _STRETCH.finditer(sentence.text))
