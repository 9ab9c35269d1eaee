"""What greetings and questions take for granted: "Hello Bob", "How do you like working at Acme?"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veritool.answers.reading.fact import Fact
from veritool.answers.reading.facts import facts_of
from veritool.answers.reading.subjects import Antecedents
from veritool.answers.reading.tokens import said_at, tokenize
from veritool.answers.sentences import Sentence, asserted_part, split_sentences
from veritool.answers.word_forms import GRAMMAR, listed

_ADDRESSEES = listed(GRAMMAR["addressees"])
_CUE = re.compile(r"\b(?:h(?:ello|i|ey|ow)|good|welcome|thanks?|why|what)\b", re.IGNORECASE)
_GREETING = re.compile(
    r"(?i:hello|hi|hey|good (?:morning|afternoon|evening)|welcome(?: back)?|thanks|thank you)"
    r"(?: there| again)?,? ([A-Z][a-z]{1,30}+)(?=[,.!]|$)"
)
_REST = r"([^,;:?!]{1,200}?)(?=[,;:?!]|\.?$)"
# Each pattern, with the words that make a statement of what it finds.
_QUESTIONS = [
    (re.compile(pattern + _REST, re.IGNORECASE), opening)
    for pattern, opening in (
        (r"\bhow (?:do|are) you (?:like|liking|enjoy|enjoying|find|finding) (?=\w+ing )", "you are"),
        (r"\b(?:how(?: is|['’]s)|what(?: is|['’]s) it like) (?=\w+ing )", "you are"),
        (r"\bhow long have you been ", "you are"),
        (r"\b(?:why do|know why|sure why) you ", "you"),
        (r"\bhow(?: is|['’]s| are) (?:work|your job|the job) (?=at )", "you work"),
    )
]


def taken_for_granted(text: str) -> Iterator[Fact]:
    """Facts about the user that lie outside the asserting part of their sentences."""
    if not _CUE.search(text):
        return
    for sentence in split_sentences(text):
        found = [(_GREETING.match(sentence.text), "your name is")]
        found += [(pattern.search(sentence.text), opening) for pattern, opening in _QUESTIONS]
        for match, opening in found:
            if match and match[1].lower() not in _ADDRESSEES:
                yield from _facts(sentence, sentence.part(*match.span(1)), opening)


def _facts(sentence: Sentence, part: Sentence, opening: str) -> list[Fact]:
    asserted = asserted_part(sentence)
    if asserted and asserted.start < part.end and part.start < asserted.end:
        return []
    tokens = [*said_at(opening, part.start), *tokenize(part.text, part.start)]
    return facts_of(tokens, part, Antecedents())
