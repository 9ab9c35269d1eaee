"""A sentence with its opening "it" or "she" spelt out, so that it can be read alone."""

from __future__ import annotations

import re

from veritool.answers.documents.index import Index, Piece
from veritool.answers.reading.facts import read_facts
from veritool.regexes import regex

PRONOUN = regex(r"(?:(It|He|She|They)\b|(Its|His|Her|Their)\b)(?:(['’]s)|(['’]re))?")
_PERSON = {"its": "it", "his": "he", "her": "she", "their": "they"}
_OTHER_SEX = {"he": r"\b(?:she|her|mrs|ms)\b", "she": r"\b(?:he|his|him|mr)\b"}
_FARTHEST = 3


def of_evidence(piece: Piece, index: Index) -> tuple[str, list[Piece]]:
    """The sentence, and those that it takes to read it."""
    pieces = [piece]
    while PRONOUN.match(pieces[0].text) and pieces[0].number and len(pieces) <= _FARTHEST:
        pieces.insert(0, index.pieces[pieces[0].number - 1])
    text = pieces[0].text
    for later in pieces[1:]:
        text = _with_antecedent(later.text, text)
    return (
        (text, pieces) if pieces[0].leaf is piece.leaf and not PRONOUN.match(text) else (piece.text, [piece])
    )


def of_claim(text: str, earlier: str | None, index: Index) -> str:
    """With nothing said before it, "it" is what the evidence opens with, if that is one passage."""
    if earlier is None and len(index.leaves) == 1:
        return _with_antecedent(text, index.pieces[0].text, passage=str(index.leaves[0].value))
    return _with_antecedent(text, earlier or "")


def _with_antecedent(text: str, earlier: str, passage: str = "") -> str:
    """It is the subject of the sentence before, unless "Acme bought Bolt" leaves a choice."""
    pronoun = PRONOUN.match(text)
    clauses = [fact.worded or fact for fact in read_facts(earlier)] if pronoun else []
    if not pronoun or not clauses or not clauses[0].topic.terms:
        return text
    person, first = (pronoun[1] or _PERSON[pronoun[2].lower()]).lower(), clauses[0]
    things = [
        p for one in clauses for p in one.phrases if p.role != "at" and (p.role or one.relation != "be")
    ]
    has_rival = any(p.is_name or p.opener or person == "they" for p in things if not p.head.value)
    has_rival |= any(clause.about != first.about for clause in clauses)
    is_other_sex = person in _OTHER_SEX and re.search(_OTHER_SEX[person], passage, re.IGNORECASE)
    if (has_rival and not passage) or is_other_sex or (person == "they") != first.topic.is_plural:
        return text
    subject = first.quote((first.span[0], max(term.end for term in first.topic.terms)))
    verb = " is" if pronoun[3] else " are" if pronoun[4] else ""
    return subject + "'s" * bool(pronoun[2]) + verb + text[pronoun.end() :]
