"""The entailment model's verdict on the claims that the exact checks leave open."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from veritool.answers.conditions import as_general
from veritool.answers.documents.exact import Verdict
from veritool.answers.documents.findings import Finding, unchecked
from veritool.answers.documents.flattening import premise_of
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import truth_of
from veritool.answers.documents.premises import Retriever
from veritool.answers.documents.statements import Statement
from veritool.answers.models import Entailment, Models, judged
from veritool.answers.report import ClaimStatus
from veritool.answers.words import content_of
from veritool.regexes import regex

_OTHERWISE = "the model reads the evidence as saying otherwise"
_NO_FACT = regex(
    r"[?:]\W*$|^(?:do not|be sure|let me|before|once|when)\b"
    r"|\b(?:please|if|should|will|as soon as|I)\b|['’]ll\b",
    re.IGNORECASE,
)
_REFUSAL = regex(r"\bcan(?: ?no|['’])t be\b")
# These add no fact, but a model looks for evidence of them.
_FILLER = regex(r"\b(?:also|successfully|currently),? ", re.IGNORECASE)
_MOST_ROOM = 8
_LEAST_ENTAILED = 0.2
_SURE = 0.9
_LEAST_SHARED = 0.6


def decide(claims: Mapping[Statement, Verdict], held: Holdings, models: Models) -> dict[Statement, Finding]:
    """A claim is read beside what has its words. If it fails, it is read again on another premise.

    A second chance gets no room for doubt. Nor does another language, where a fault shows only as doubt.
    """
    asked = {claim: verdict for claim, verdict in claims.items() if not verdict.is_final}
    retriever, general = Retriever(held, claims, models), {s for s in asked if asked[s].is_general}

    def judge(trials: dict[Statement, list[Piece]], room: int) -> dict[Statement, Finding]:
        opinions = zip(trials.items(), _opinions(trials, held, models, general), strict=True)
        return {s: _finding(heard, pieces, 1 if s.is_foreign else room) for (s, pieces), heard in opinions}

    def again(claim: Statement, found: Finding) -> list[Piece]:
        # Prose about a thing in general can drown out the flag that says how it is here.
        has_flag = any(truth_of(field) is not None for field in asked[claim].backing)
        if found.status is ClaimStatus.CONTRADICTED and has_flag:
            return [piece for piece in found.pieces if piece.is_field]
        return retriever.by_meaning(claim.text)

    first = judge({s: retriever.by_words(s.text) for s in asked}, min(len(claims), _MOST_ROOM))
    others = {s: again(s, found) for s, found in first.items() if found.is_fault}
    second = judge({s: pieces for s, pieces in others.items() if set(pieces) != set(first[s].pieces)}, 1)
    return first | {s: found for s, found in second.items() if found.score > first[s].score}


def _shared(statement: Statement, pieces: Sequence[Piece]) -> float:
    stems = content_of(statement.words)
    return sum(any(stem in piece.stems for piece in pieces) for stem in stems) / max(1, len(stems))


def _finding(opinion: Entailment | None, pieces: list[Piece], room: int) -> Finding:
    """Each claim of an answer is a chance of a false alarm, so the more there are, the less doubt counts.

    A long answer also sums up and leans on its own earlier sentences, which a model takes for neutral. What
    it finds no trace of, or takes for false, gets no such room.
    """
    if opinion is None:
        return unchecked("it is too long for the model")
    entailed, neutral, contradicted = opinion
    room = room if entailed >= _LEAST_ENTAILED and contradicted < 0.5 else 1
    score = entailed and entailed / (entailed + contradicted / room + neutral / room**2)
    if score > 0.5:
        return Finding(ClaimStatus.SUPPORTED, pieces=pieces, score=score)
    if contradicted > 0.5:
        return Finding(ClaimStatus.CONTRADICTED, _OTHERWISE, pieces=pieces, score=score)
    return Finding(ClaimStatus.UNSUPPORTED, "the model does not find it in the evidence", None, pieces, score)


def refute(claims: Mapping[Statement, Verdict], held: Holdings, models: Models) -> dict[Statement, Finding]:
    """For conversation: only a claim that a passage speaks to is read, and only a sure verdict counts.

    One sentence may tell of the general case, so a contradiction must also hold beside the rest.
    """
    unsure = {piece for piece in held.pieces if not piece.is_field and _is_no_fact(piece.text)}
    retriever, trials = Retriever(held, claims, models, unsure), {}
    for statement in (
        claim for claim, verdict in claims.items() if not (verdict.is_final or verdict.backing)
    ):
        is_sentence = statement.text.endswith((".", "!", "。")) and len(content_of(statement.words)) > 1
        if is_sentence and not (_is_no_fact(statement.text) or _REFUSAL.search(statement.text)):
            pieces = retriever.best(statement.text)
            # The words may fit one item of a list, and be meant of another.
            is_one_of_many = any(p.is_field and held.records.is_in_a_list(p) for p in pieces)
            if _shared(statement, pieces) >= _LEAST_SHARED and not is_one_of_many:
                trials[statement] = pieces

    def sure(trials: dict[Statement, list[Piece]]) -> dict[Statement, Finding]:
        opinions = zip(trials.items(), _opinions(trials, held, models), strict=True)
        return {
            statement: _finding(opinion, pieces, 1)
            for (statement, pieces), opinion in opinions
            if opinion and max(opinion.entailed, opinion.contradicted) > _SURE
        }

    first = sure(trials)
    again = {s: retriever.flags(s.text) or retriever.by_words(s.text) for s in first if first[s].is_fault}
    return {s: found for s, found in first.items() if s not in again} | sure(again)


def _is_no_fact(text: str) -> bool:
    """A heading, a question, a request, a plan, a condition, or what "I" do. Nothing can go against one."""
    return _NO_FACT.search(text) is not None or (
        text[-1:].isascii() and text[-1:].isalpha() and text.count(" ") < 3
    )


def _opinions(
    trials: dict[Statement, list[Piece]],
    held: Holdings,
    models: Models,
    general: Collection[Statement] = (),
) -> list[Entailment | None]:
    pairs = []
    for claim, pieces in trials.items():
        premise = [
            premise_of(pieces, claim, held.figures, held.versions.changed),
            *held.workings.told(claim, pieces),
        ]
        hypothesis = _FILLER.sub("", claim.text)
        pairs.append((" ".join(premise), as_general(hypothesis) if claim in general else hypothesis))
    return judged(models, pairs)
