"""Which words of a sentence are denied."""

from __future__ import annotations

import re

from veritool.answers.documents.vocabulary import DENIALS
from veritool.answers.documents.words import Word

_CLAUSE_BREAK = re.compile(
    r"[;(]|\s[-–—]+\s|\b(?:but|however|although|though|while|whereas|(?<!not )(?<!n.t )yet|because"
    r"|which|who|so|making|instead|except)\b"
    r"|(?:,|\band\b)(?= (?:it|they|he|she|we|i|you|there|the|its|their|is|are|was|were|has|have|does|do|did"
    r"|with|also|no|not|offers|provides|accepts|takes|allows|features|\w+(?: \w+)? (?:is|are))\b)",
    re.IGNORECASE,
)
_NO_DENIAL = re.compile(r"not (?:only|just|limited|all)\b|no\. ?\d|no (?:more|less|fewer|later) than", re.I)
_DENYING_PHRASE = re.compile(
    r"rather than|instead of|yet to|fail(?:s|ed)? to|free (?:of|from)|out of (?=stock|order|service)", re.I
)
# These deny their subject: "parking is not available".
_ABSENT = re.compile(
    r"\b(?:is|are|was|were|been)(?: also)?(?: ?n['’]t| not| no longer)(?: \w+ly| an?)?"
    r"(?: (?:available|offered|provided|accepted|allowed|included|supported|permitted|present|enabled|option"
    r"|taken|possible|required)\b|\W*$)"
    r"|\b(?:unavailable|disabled|absent)\b|: (?:no|none|false|not \w+)\W*$",
    re.IGNORECASE,
)


def clause_numbers(text: str, words: list[Word]) -> list[int]:
    starts = [found.start() for found in _CLAUSE_BREAK.finditer(text)]
    numbers, passed = [], 0
    for word in words:
        while passed < len(starts) and starts[passed] <= word.start:
            passed += 1
        numbers.append(passed)
    return numbers


def is_denial(text: str, word: Word) -> bool:
    if word.stem in DENIALS:
        return not _NO_DENIAL.match(text, word.start)
    return _DENYING_PHRASE.match(text, word.start) is not None


def denied(text: str, words: list[Word]) -> list[bool]:
    """For each word, whether a denial reaches it. One reaches to the end of its clause."""
    clauses = clause_numbers(text, words)
    ends = {clause: word.end for clause, word in zip(clauses, words, strict=True)}
    marks: list[bool] = []
    is_open = False
    for position, word in enumerate(words):
        if position == 0 or clauses[position] != clauses[position - 1]:
            is_open = _ABSENT.search(text, word.start, ends[clauses[position]]) is not None
        marks.append(is_open)
        # The "non" of "non-refundable" reaches one word.
        if position and words[position - 1].stem == "non":
            marks[-1] = not is_open
        is_open = is_open or (word.stem != "non" and is_denial(text, word))
    return marks
