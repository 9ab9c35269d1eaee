"""What can be told of prose without a model: that a passage says the same, or the same but for a "not"."""

from __future__ import annotations

from collections.abc import Iterator

from veritool.answers.documents.disputes import Dispute, in_prose
from veritool.answers.documents.findings import Finding, conflict, support
from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.statements import Statement
from veritool.answers.memories.groundcheck import GroundCheck
from veritool.answers.memories.memory import Memory
from veritool.answers.report import ClaimStatus
from veritool.answers.words import (
    ANY_NEGATIONS,
    LISTS,
    Word,
    content_of,
    is_denied_in,
    listed,
    stems_of,
    words_of,
)
from veritool.regexes import regex

_RESERVATIONS = listed("reservations")
_IDLE = frozenset(["do", "does", "did", "yet", "a", "an", "the", "是"])
_MUTUAL = stems_of(LISTS["mutual"])
_OPPOSITES = [set(pair.split()) for pair in LISTS["opposites"].split(",")]
_ENDS = " .!。！\"'“”"
_NEAREST = 8
# The reader of memories is sure only of sentences about as short as one.
_LONGEST_READ = 40
_LONGEST_OPPOSED = 14
_PRONOUN = regex(r"(?:Its?|He|His|She|Her|They|Their)\b")
_JOINT = regex(r"[;,]|\b(?:and|but|while|whereas)\b|[，；]")


def nearest(statement: Statement, index: Index) -> list[Piece]:
    """The sentences that share most words with the statement."""
    stems = content_of(statement.words)
    return [piece for piece in index.sharing(stems)[: 8 * _NEAREST] if piece.is_prose][:_NEAREST]


def of_another_subject(statement: Statement, earlier: Statement, near: list[Piece], index: Index) -> bool:
    """Its "it" follows one sentence in the answer, and in the evidence follows another that opens anew."""
    if not (near and all(text.startswith(("It ", "They ")) for text in (statement.text, near[0].text))):
        return False
    before = reversed(index.pieces[max(0, near[0].number - _NEAREST) : near[0].number])
    opening = next((piece for piece in before if not _PRONOUN.match(piece.text)), near[0])
    stems = content_of(earlier.words)
    return index.in_prose(stems) and not stems <= opening.stems and not _PRONOUN.match(earlier.text)


def verbatim(statement: Statement, near: list[Piece]) -> Finding | None:
    """In any language. A question, or a line that a longer one was cut into, states nothing."""
    text = statement.text.strip(_ENDS).casefold()
    same = [piece for piece in near if piece.text.strip(_ENDS).casefold() == text]
    # Case tells megabits from megabytes.
    same = [piece for piece in same if {v.key for v in statement.values} <= {v.key for v in piece.values}]
    return support(same) if same else None


def negated(statement: Statement, near: list[Piece]) -> Finding | None:
    """A sentence, or a clause of it, is the statement with a "not" more or less."""
    mine, my_denials = _affirmed(statement.words)
    if len(content_of(statement.words)) < 2 or my_denials > 1:
        return None
    opposed = []
    for piece in near:
        if piece.text.endswith(("?", "？", ":")) or any(
            w.folded in _RESERVATIONS and w.stem not in mine for w in piece.words
        ):
            continue
        for words in _readings(piece):
            theirs, denials = _affirmed(words)
            if theirs == mine and denials == my_denials:
                return None
            if theirs == mine and denials <= 1:
                opposed.append(piece)
    if near and not near[0].text.endswith(("?", "？")):
        opposed += [near[0]] * is_denied_in(statement.words, near[0].words)
    return conflict(statement.text.strip(_ENDS), opposed[0]) if opposed else None


def _affirmed(words: list[Word]) -> tuple[tuple[str, ...], int]:
    kept = [word for word in words if word.folded not in _IDLE]
    return tuple(w.stem for w in kept if w.folded not in ANY_NEGATIONS), sum(
        w.folded in ANY_NEGATIONS for w in kept
    )


def _readings(piece: Piece) -> Iterator[list[Word]]:
    yield piece.words
    joints = [0, *(edge for found in _JOINT.finditer(piece.text) for edge in found.span()), len(piece.text)]
    for start, end in zip(joints[::2], joints[1::2], strict=True):
        yield [word for word in piece.words if start <= word.start < end]


def as_read(statement: Statement, near: list[Piece]) -> tuple[Finding | None, list[Dispute]]:
    """What the reader of memories makes of the nearest short sentences."""
    plain = [piece for piece in near if len(piece.words) <= _LONGEST_READ and not piece.is_foreign]
    if statement.is_foreign or len(statement.words) > _LONGEST_READ or not plain:
        return None, []
    plain.sort(key=lambda piece: piece.number)
    memories = [
        Memory(str(place), piece.text, piece.leaf.source.trust, piece.leaf.timestamp)
        for place, piece in enumerate(plain)
    ]
    report = GroundCheck().verify(statement.text, memories, mode="permissive")
    disputes = list(in_prose(report, plain))
    for claim in (claim for claim in report.claims if claim.status is ClaimStatus.CONTRADICTED):
        # Only a short sentence with all its other words contradicts it, and not if the next says "she also".
        piece, value = plain[int(claim.evidence[0].id)], claim.value or claim.text
        others = content_of(words_of(claim.text.replace(value, "", 1)))
        is_told = any(_PRONOUN.match(p.text) and value in p.text for p in near if p is not piece)
        if len(piece.words) <= _LONGEST_OPPOSED and others <= piece.stems and not is_told:
            return conflict(value, piece), disputes
    if not report.claims or not all(claim.supported for claim in report.claims):
        return None, disputes
    return support(list(dict.fromkeys(plain[int(claim.evidence[0].id)] for claim in report.claims))), disputes


def altered(statement: Statement, near: list[Piece], index: Index) -> Finding | None:
    """A sentence is the statement word for word, but for one figure, name or bound, or two names swapped."""
    mine = statement.words
    for piece in near:
        if len(piece.words) != len(mine) or len(content_of(mine)) < 3:
            continue
        changed = [(a, b) for a, b in zip(mine, piece.words, strict=True) if a.stem != b.stem]
        if len(changed) == 1 and {word.folded for word in changed[0]} in _OPPOSITES:
            return conflict(changed[0][0].text, piece)._replace(status=ClaimStatus.UNSUPPORTED)
        if not changed or not all(
            w.is_content and not w.text[0].islower() and w.text.isascii() for pair in changed for w in pair
        ):
            continue
        if len(changed) == 1:
            (word, other), rest = changed[0], content_of(mine) - {changed[0][0].stem}
            is_told = any(
                2 * len(told.stems & rest) >= len(rest) for told in index.holders.get(word.stem, ())
            )
            if not is_told and word.text[0].isdigit() == other.text[0].isdigit():
                status = ClaimStatus.CONTRADICTED if word.text[0].isdigit() else ClaimStatus.UNSUPPORTED
                return conflict(word.text, piece)._replace(status=status)
        elif len(changed) == 2 and [w.stem for w in changed[0]] == [w.stem for w in reversed(changed[1])]:
            between = [word for word in mine if changed[0][0].end <= word.start < changed[1][0].start]
            if between and _MUTUAL.isdisjoint(word.stem for word in between):
                return conflict(changed[0][0].text, piece)
    return None
