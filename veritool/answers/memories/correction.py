"""Rewrite the wrong parts of an answer from the memories, and leave the rest as it was."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from veritool.answers.memories.judge import Assessment
from veritool.answers.report import ClaimStatus
from veritool.answers.sentences import Sentence, split_sentences
from veritool.answers.word_forms import GRAMMAR, VERBS

Edit = tuple[int, int, str]
Judge = Callable[[str], list[Assessment]]

_SECOND_PERSON = {"is": "are", "am": "are", "was": "were", "has": "have", "does": "do", "'m": "'re"}
_USERS = re.compile(r"\b(?:(?:the )?user['’]s|my)\b", re.IGNORECASE)
_USER = re.compile(r"\b(?:(?:the )?user|(?-i:I)|^i|me)\b(?!['’]s)", re.IGNORECASE)
_ADVERBS = r"(?:(?:no longer|never|also|still|now|always|often|\w{1,20}ly) ){0,3}"
_FIRST_VERB = re.compile(rf"(\byou ?{_ADVERBS})('m|\w+?)(n['’]t)?\b", re.IGNORECASE)
_NEXT_VERB = re.compile(rf"((?:,|\band|\bbut) {_ADVERBS})([a-z]+?)(n['’]t)?\b(?= )")
_LEFT_OVER = re.compile(r"(?:^|(?<=\n))[ \t]*(?:[-*+•]|\d{1,3}[.)])?[ \t]*$")
_FOREIGN_USERS = {
    you: re.compile(rf"^(?:{user})", re.IGNORECASE) for you, user in GRAMMAR["the_user"].items()
}
_MOST_CUTS = 12


def correct(text: str, assessments: Sequence[Assessment], judge: Judge) -> str | None:
    """A wrong value is replaced, and an unsupported claim cut out. None if neither was found."""
    edits: list[Edit] = []
    wholes: list[Sentence] = []
    before = ""
    for sentence, group in groupby(assessments, key=lambda assessment: assessment.claim.sentence):
        found = list(group)
        if not any(assessment.is_fault for assessment in found):
            before = sentence.text
        elif mended := _mend(sentence, found, judge, before):
            edits.append((sentence.start, sentence.end, mended))
            before = mended
        else:
            # The evidence takes the place of the sentence, with its "I recall that" and its "right?".
            wholes = wholes or split_sentences(text)
            restated = " ".join(_evidence_for(found))
            edits.append(_in_place_of(text, wholes, sentence.span, restated))
            before = restated or before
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
    if not edits:
        return None
    # An edit of a whole sentence wins over one inside it.
    corrected = _apply(text, sorted(edits, key=lambda edit: (edit[0], -edit[1])))
    return corrected.rstrip() if text == text.rstrip() else corrected


def restate(text: str) -> str:
    """A memory's sentence as it would be said to the user."""
    for you, user in _FOREIGN_USERS.items():
        text = user.sub(you, text)
    said = _USER.sub("you", _USERS.sub("your", text))
    if said != _USERS.sub("your", text):
        said = _FIRST_VERB.sub(_agree, said)
    if said.startswith("you ") and not text.lower().startswith("you"):
        said = re.sub(
            r"\b(?:his|her|their)(?= (?!(?:every|each|an?|the|at|in|on|to|for)\b)\w)",
            "your",
            _NEXT_VERB.sub(_agree, said),
        )
        said = re.sub(r"\bthey\b", "you", said)
    return as_sentence(said)


def _agree(found: re.Match[str]) -> str:
    lead, word, negation = found[1], found[2], found[3] or ""
    verb = VERBS.get(word)
    return lead + _SECOND_PERSON.get(word, verb.lemma if verb and verb.form == "third" else word) + negation


def as_sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?", "。")) else ".")


def _mend(sentence: Sentence, found: list[Assessment], judge: Judge, before: str) -> str | None:
    """The sentence with values swapped and clauses cut, if that leaves one that passes."""
    swaps: set[Edit] = set()
    cuts: list[Assessment] = []
    said = {assessment.entries[0] for assessment in found if assessment.status is ClaimStatus.SUPPORTED}
    for assessment in found:
        if assessment.clash and assessment.clash.spans and assessment.entries[0] not in said:
            said.add(assessment.entries[0])
            swaps.update(_swaps(assessment))
        elif assessment.is_fault:
            cuts.append(assessment)
    if not cuts and len({assessment.claim.span for assessment in found}) == len(found):
        return _apply(sentence.text, sorted(swaps), sentence.start)
    kept = [assessment for assessment in found if assessment not in cuts]
    # The sentence before is read again for the sake of pronouns.
    context = as_sentence(before) + "\n" if before else ""
    for draft in _drafts(sentence, swaps, cuts, kept):
        again = [
            assessment for assessment in judge(context + draft) if assessment.claim.span[0] >= len(context)
        ]
        unchecked = [sum(one.status is ClaimStatus.UNCHECKED for one in side) for side in (again, kept)]
        if (
            len(again) == len(kept)
            and unchecked[0] <= unchecked[1]
            and not any(one.is_fault for one in again)
        ):
            told = _evidence_for([cut for cut in cuts if cut.entries and cut.entries[0] not in said])
            return " ".join([draft.rstrip(".") + ".", *told]) if told else draft
    return None


def _evidence_for(assessments: Sequence[Assessment]) -> list[str]:
    return list(dict.fromkeys(restate(f.entries[0].fact.sentence.text) for f in assessments if f.entries))


def _swaps(assessment: Assessment) -> Iterator[Edit]:
    claim, fact = assessment.claim, assessment.entries[0].fact
    for (start, end), theirs in assessment.clash.spans if assessment.clash else ():
        right = fact.quote(theirs)
        if claim.phrases and (start, end) == claim.phrases[0].span:
            mine, other = claim.phrases[0].opener, fact.phrases[0].opener
            if other is None or other.tag == "determiner":
                start, right = mine.start if mine else start, f"{other.word} {right}" if other else right
        yield start, end, right


def _drafts(
    sentence: Sentence, swaps: set[Edit], cuts: list[Assessment], kept: list[Assessment]
) -> Iterator[str]:
    """Ways to cut the claims out. The first clause holds the subject, so it is cut from each word in turn."""
    if not kept:
        return
    first_kept = min(assessment.claim.span[0] for assessment in kept)
    spans = {(assessment.claim.joint, assessment.claim.span[1]) for assessment in cuts}
    later = [(_before_space(sentence, start), end, "") for start, end in spans if start >= first_kept]
    if len(later) == len(spans):
        yield _apply(sentence.text, sorted([*swaps, *later]), sentence.start)
        return
    opening = sentence.text[: first_kept - sentence.start]
    for word in list(re.finditer(r"\S+", opening))[:_MOST_CUTS]:
        cut = sentence.start + word.start(), first_kept, ""
        draft = _apply(sentence.text, sorted([cut, *swaps, *later]), sentence.start)
        yield draft[:1].upper() + draft[1:] if sentence.text[:1].isupper() else draft


def _before_space(sentence: Sentence, position: int) -> int:
    return sentence.start + len(sentence.text[: position - sentence.start].rstrip())


def _removal(text: str, start: int, end: int) -> Edit:
    """Take out a sentence with the space after it, and with its line if it had one to itself."""
    while text[end : end + 1] == " ":
        end += 1
    left_over = _LEFT_OVER.search(text, max(0, start - 16), start)
    if left_over and text[end : end + 1] in ("\n", ""):
        return left_over.start(), end + 1, ""
    return start, end, ""


def _apply(text: str, edits: Sequence[Edit], offset: int = 0) -> str:
    """Make the edits, which are in order. One that overlaps an earlier one is left out."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in edits:
        if start - offset >= done:
            pieces += text[done : start - offset], replacement
            done = end - offset
    return "".join([*pieces, text[done:]])
