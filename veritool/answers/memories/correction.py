"""Rewrite the wrong parts of an answer from the memories, and leave the rest as it was."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from veritool.answers.memories.judge import Assessment
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.facts import read_facts
from veritool.answers.report import ClaimStatus
from veritool.answers.sentences import Sentence, split_sentences
from veritool.answers.word_forms import GRAMMAR, VERBS

Edit = tuple[int, int, str]

_SECOND_PERSON = {"is": "are", "am": "are", "was": "were", "has": "have", "does": "do", "'m": "'re"}
_USERS = re.compile(r"\b(?:(?:the )?user['’]s|my)\b", re.IGNORECASE)
_USER = re.compile(r"\b(?:(?:the )?user|(?-i:I)|^i|me)\b(?!['’]s)", re.IGNORECASE)
_ADVERBS = r"(?:(?:no longer|never|also|still|now|always|often|\w{1,20}ly) ){0,3}"
_FIRST_VERB = re.compile(rf"(\byou ?{_ADVERBS})('m|\w+?)(n['’]t)?\b", re.IGNORECASE)
_NEXT_VERB = re.compile(rf"((?:,|\band|\bbut) {_ADVERBS})([a-z]+?)(n['’]t)?\b(?= )")
_THEIR = re.compile(r"\b(?:his|her|their)(?= (?!(?:every|each|an?|the|at|in|on|to|for)\b)\w)")
_PRONOUN = re.compile(r"\b(?:it|they|them)\b")
_LEFT_OVER = re.compile(r"(?:^|(?<=\n))[ \t]*(?:[-*+•]|\d{1,3}[.)])?[ \t]*$")
_MOST_CUTS = 12
_FOREIGN_USERS = {
    you: re.compile(rf"^(?:{user})", re.IGNORECASE) for you, user in GRAMMAR["the_user"].items()
}


def correct(text: str, assessments: Sequence[Assessment]) -> str | None:
    """A wrong value is replaced, and an unsupported claim cut out. None if neither was found."""
    edits: list[Edit] = []
    wholes = split_sentences(text) if any(assessment.is_fault for assessment in assessments) else []
    for sentence, group in groupby(assessments, key=lambda assessment: assessment.claim.sentence):
        found = list(group)
        if any(assessment.is_fault for assessment in found):
            # Failing all else, the evidence takes the place of the sentence, with its "I recall that".
            edits += _mend(sentence, found) or [_in_place_of(text, wholes, sentence.span, _evidence(found))]
    return _edited(text, edits)


def with_sentences_replaced(text: str, changes: Sequence[tuple[tuple[int, int], str]]) -> str | None:
    """Put each new text, which may be empty, in place of the sentence around its span."""
    wholes = split_sentences(text) if changes else []
    return _edited(text, [_in_place_of(text, wholes, span, new) for span, new in changes])


def _in_place_of(text: str, wholes: Sequence[Sentence], span: tuple[int, int], new: str) -> Edit:
    start = wholes[bisect_right(wholes, span[0], key=lambda whole: whole.start) - 1].start
    end = wholes[bisect_left(wholes, span[1], key=lambda whole: whole.end)].end
    return (start, end, new) if new else _removal(text, start, end)


def _edited(text: str, edits: Sequence[Edit]) -> str | None:
    """An edit of a whole sentence wins over one inside it."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], edit[0] < edit[1], -edit[1])):
        if start >= done:
            pieces += text[done:start], replacement
            done = end
    corrected = "".join([*pieces, text[done:]])
    return None if not edits else corrected.rstrip() if text == text.rstrip() else corrected


def restate(text: str) -> str:
    """A memory's sentence as it would be said to the user."""
    for you, user in _FOREIGN_USERS.items():
        text = user.sub(you, text)
    said = _USER.sub("you", _USERS.sub("your", text))
    if said != _USERS.sub("your", text):
        said = _FIRST_VERB.sub(_agree, said)
    if said.startswith("you ") and not text.lower().startswith("you"):
        said = _THEIR.sub("your", _NEXT_VERB.sub(_agree, said))
        said = re.sub(r"\bthey\b", "you", said)
    return as_sentence(said)


def _agree(found: re.Match[str]) -> str:
    lead, word, negation = found[1], found[2], found[3] or ""
    verb = VERBS.get(word)
    return lead + _SECOND_PERSON.get(word, verb.lemma if verb and verb.form == "third" else word) + negation


def as_sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?", "。")) else ".")


def _mend(sentence: Sentence, found: list[Assessment]) -> list[Edit]:
    """Swap values and cut clauses, unless other claims lean on their words."""
    edits: list[Edit] = []
    cuts: list[Assessment] = []
    said = {one.entries[0] for one in found if one.status is ClaimStatus.SUPPORTED}
    for one in found:
        if one.clash and one.clash.spans and one.entries[0] not in said:
            said.add(one.entries[0])
            edits += _swaps(one)
        elif one.is_fault:
            cuts.append(one)
    kept = [one.claim for one in found if one not in cuts]
    if not kept or len({(claim.span, claim.slot) for claim in kept}) < len(kept):
        return []
    cutting = _cutting(sentence, [one.claim for one in cuts], kept)
    is_dangling = cuts and any(c.span > cuts[0].claim.span and _PRONOUN.search(c.text) for c in kept)
    if is_dangling or (cuts and not cutting):
        return []
    edits += cutting
    if told := _evidence([cut for cut in cuts if cut.entries and cut.entries[0] not in said]):
        stop = "" if sentence.text.rstrip("*_").endswith((".", "!")) else "."
        edits.append((sentence.end, sentence.end, f"{stop} {told}"))
    return edits


def _cutting(sentence: Sentence, cuts: list[Fact], kept: list[Fact]) -> list[Edit]:
    """Edits that leave what is kept. The first clause has the subject, so each of its words is tried."""
    start, first = sentence.start, kept[0].span[0]
    later = [_clause_removal(sentence, cut) for cut in cuts if cut.joint >= kept[0].span[1]]
    if len(later) == len(cuts):
        return later
    for word in islice(re.finditer(r"\S+", sentence.text[: first - start]), _MOST_CUTS):
        is_opening = not word.start() and word[0][0].isupper()
        capital = [(first, first + 1, sentence.text[first - start].upper())] * is_opening
        edits = [(start + word.start(), first, ""), *capital, *later]
        draft = _edited(sentence.text, [(a - start, b - start, new) for a, b, new in edits])
        if list(map(_meaning, read_facts(draft or ""))) == list(map(_meaning, kept)):
            return edits
    return []


def _clause_removal(sentence: Sentence, cut: Fact) -> Edit:
    """With the space in front, and the marks that close what it opened, such as a bracket."""
    text, start, end = sentence.text, cut.joint - sentence.start, cut.span[1] - sentence.start
    opened = sum(text[start:end].count(mark) % 2 for mark in '*`"') + text[start:end].count("**") % 2 * 2
    opened += sum(
        text[start:end].count(one) - text[start:end].count(other) for one, other in ("()", "[]", "“”")
    )
    marks = len(text[end:]) - len(text[end:].lstrip('*`")]”'))
    return sentence.start + len(text[:start].rstrip()), cut.span[1] + max(0, min(opened, marks)), ""


def _meaning(fact: Fact) -> tuple[object, ...]:
    return (
        fact.voice,
        fact.relation,
        fact.is_denial,
        fact.hedged,
        fact.mood,
        [term.key for term in fact.terms],
    )


def _evidence(assessments: Sequence[Assessment]) -> str:
    return " ".join(dict.fromkeys(restate(a.entries[0].fact.sentence.text) for a in assessments if a.entries))


def _swaps(assessment: Assessment) -> Iterator[Edit]:
    claim, fact = assessment.claim, assessment.entries[0].fact
    for (start, end), theirs in assessment.clash.spans if assessment.clash else ():
        right = fact.quote(theirs)
        if claim.phrases and (start, end) == claim.phrases[0].span:
            mine, other = claim.phrases[0].opener, fact.phrases[0].opener
            if other is None or other.tag == "determiner":
                article = f"{other.word} " if other else ""
                yield (mine.start, mine.end + 1, article) if mine else (start, start, article)
        yield start, end, right


def _removal(text: str, start: int, end: int) -> Edit:
    """Take out a sentence with the space after it, and with its line if it had one to itself."""
    while text[end : end + 1] == " ":
        end += 1
    left_over = _LEFT_OVER.search(text, max(0, start - 16), start)
    if left_over and text[end : end + 1] in ("\n", ""):
        return left_over.start(), end + 1, ""
    return start, end, ""
