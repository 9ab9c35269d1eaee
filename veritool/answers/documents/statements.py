"""The statements of an answer, without the words that only point at its sources or introduce it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from veritool.answers.documents.words import Word, tidy, words_of
from veritool.answers.sentences import Sentence, assertions

_GIVEN = r"(?:provided|given|above|available|supplied|retrieved|structured|following|json|news|search|tool)"
_KIND = r"(?:passages?|articles?|texts?|documents?|contexts?|sources?|information|data|results?|excerpts?)"
_NUMBERED = (
    r"(?:passages?|sources?|documents?|docs?|steps?) ?#?\d{1,3}"
    r"(?:(?:,? and|,| ?&|-) ?(?:passage )?\d{1,3}){0,9}"
)
_SOURCE = (
    rf"(?:(?:the |these |this )?(?:{_GIVEN} ){{0,3}}{_KIND}(?: {_GIVEN})?(?: in (?:the )?json(?: format)?)?"
    rf"(?! (?:of|from|on|about|\d)\b)|{_NUMBERED})"
)
_POINTER = re.compile(
    r"\b(?:based (?:solely |only )?(?:up)?on|according to|as (?:per|(?:\w+ed|shown|seen) (?:in"
    rf"|by))) {_SOURCE}\b,?"
    rf"|[(\[] ?(?:(?:see|from|in) )?{_NUMBERED}(?:[,;] {_NUMBERED}){{0,5}} ?[)\]]"
    r"|(?<![\w\]])\[\^?\d{1,3}(?:[-–,] ?\d{1,3}){0,9}\](?:\[\d{1,3}\]){0,9}"
    rf"|^(?:the|this) (?:{_GIVEN} )?(?:passages?|article|text|document) (?:also )?"
    r"(?:states?|says?|mentions?|notes?|reports?|explains?|suggests?|describes?|discuss(?:es)?)(?: that)?\b"
    rf"|^(?:in )?{_NUMBERED}(?:[:,]|$| (?:also )?(?:states|says|mentions|notes|explains"
    r"|suggests)(?: that)?\b)"
    r"|^(?:in (?:summary|conclusion|short)|(?:therefore, )?the answer(?: to (?:the"
    r"|your) question)? is)\b[:,]?",
    re.IGNORECASE,
)
_PREFACE = re.compile(
    r"(?:here(?:'s| is| are)|below (?:is|are)|the following (?:is|are))\b.{0,40}?"
    r"\b(?:summary|overview|answer|steps|details|instructions|breakdown|description|how)\b"
    r"(?:[^:\d]|\d+[ -](?:words?|sentences?)){0,160}:?"
    r"|(?:summary|overview|answer|sources?|references?|notes?|conclusion|details)\W{0,3}",
    re.IGNORECASE,
)
_ABSTENTION = re.compile(
    r"(?:(?:however|unfortunately|therefore|note),? )?"
    r"(?:(?:i am |i'm |it is )?(?:unable|not able|not possible) to (?:answer|provide|determine)"
    rf"|{_SOURCE} (?:do(?:es)? not|do(?:es)?n't) (?:\w+ly )?(?:provide|mention|say|specify|contain"
    r"|include|state"
    r"|give|offer|address|cover)"
    r"|there is no (?:\w+ )?(?:information|mention))\b(?!.{0,400}(?:\bbut\b|;))",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(r".?:[* \t\r]{0,9}(?:\n|$)")
_LONGEST_STATEMENT = 600
_STRETCH = re.compile(rf"\S(?:.{{0,{_LONGEST_STATEMENT}}}(?=\s|$)|.{{0,{_LONGEST_STATEMENT}}})")


class Statement(NamedTuple):
    """`text` is the sentence as it is compared; `sentence` says where it stands in the answer."""

    sentence: Sentence
    text: str
    words: list[Word]
    is_heading: bool


def statements_of(answer: str) -> list[Statement]:
    statements = []
    for sentence in (part for whole in assertions(answer) for part in _stretches(whole)):
        text = tidy(_POINTER.sub("", tidy(sentence.text))).lstrip(",:; ")
        introduces = _INTRODUCES.match(answer, sentence.end - 1) is not None
        if _ABSTENTION.match(text) or (introduces and _PREFACE.fullmatch(text.replace("’", "'"))):
            continue
        if words := words_of(text):
            statements.append(Statement(sentence, text, words, introduces or _is_title(answer, sentence)))
    return statements


def _is_title(answer: str, sentence: Sentence) -> bool:
    is_bold = sentence.text.startswith("**") and sentence.text.endswith("**") and "." not in sentence.text
    return is_bold or answer[max(0, sentence.start - 2) : sentence.start] == "# "


def _stretches(sentence: Sentence) -> Iterator[Sentence]:
    """A sentence that runs on is judged a stretch at a time."""
    if len(sentence.text) <= _LONGEST_STATEMENT:
        yield sentence
    else:
        yield from (sentence.part(*found.span()) for found in _STRETCH.finditer(sentence.text))
