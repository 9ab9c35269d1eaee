"""The loosest match level: embeddings find the nearest memories, and an entailment model judges them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from veritool.answers.conditions import as_general, dropped_conditions
from veritool.answers.memories.correction import as_sentence, restate
from veritool.answers.memories.index import mentions, particulars
from veritool.answers.memories.judge import Assessment
from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.models import Models, judged
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.senses import JOBS, KIN, MatchLevel
from veritool.answers.reading.tokens import USER
from veritool.answers.report import ClaimStatus
from veritool.answers.word_forms import VERBS
from veritool.answers.words import content_of, is_denied_in, stems_of, words_of
from veritool.regexes import regex

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NEAREST = 3
LEAST_SIMILARITY = 0.2
# The model can read past a "might" or mix two memories up, and is then most often less sure than this.
LEAST_ENTAILMENT = 0.85

_UNTIL = regex(r"\b(?:until|till|from (?:\w+ )?\d{4} to|between \d{4} and)\b[^,]*$")


class Paraphrases:
    """Asks the models about claims that the patterns left open. It never overturns a contradiction."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def review(self, assessments: list[Assessment], memories: Sequence[Memory]) -> list[Assessment]:
        is_open = (ClaimStatus.UNSUPPORTED, ClaimStatus.UNCHECKED)
        claims = {place: one.claim for place, one in enumerate(assessments) if one.status in is_open}
        if not claims or not memories:
            return assessments
        nearest = self._nearest(list(claims.values()), memories)
        premises = [_premise(claim, near) for claim, near in zip(claims.values(), nearest, strict=True)]
        verdicts = judged(self._models, list(map(_pair, claims.values(), premises)))
        reviewed = list(assessments)
        for (place, claim), entries, verdict in zip(claims.items(), premises, verdicts, strict=True):
            reviewed[place] = (
                Assessment(
                    claim, ClaimStatus.SUPPORTED, entries, MatchLevel.EMBEDDING, score=verdict.entailed
                )
                if verdict and verdict.entailed > LEAST_ENTAILMENT
                else Assessment(claim, ClaimStatus.UNSUPPORTED)
            )
        return reviewed

    def _nearest(self, claims: Sequence[Fact], memories: Sequence[Memory]) -> Iterator[list[Memory]]:
        import numpy as np

        known = self._vectors
        new = [text for text in dict.fromkeys(memory.text for memory in memories) if text not in known]
        if new:
            known = known | dict(
                zip(new, self._models.embedder.embed([restate(t) for t in new]), strict=True)
            )
        self._vectors = {memory.text: known[memory.text] for memory in memories}
        matrix = np.stack([known[memory.text] for memory in memories])
        for vector in self._models.embedder.embed([_hypothesis(claim) for claim in claims]):
            similarity = matrix @ vector
            yield [
                memories[i] for i in np.argsort(-similarity)[:NEAREST] if similarity[i] >= LEAST_SIMILARITY
            ]


def _premise(claim: Fact, memories: list[Memory]) -> list[MemoryFact]:
    """A fact for each of their sentences, or none unless they have the claim's subject, names and figures."""
    entries = [entry for memory in memories for entry in entries_of(memory) if not entry.fact.inferred]
    entries = [entry for entry in entries if not (claim.about == USER and _is_of_another(entry.fact))]
    sentences = {entry.fact.sentence.text: entry for entry in entries}
    # The default model knows English, and may read past a "not" in another language.
    words = words_of(claim.text)
    is_denied = any(is_denied_in(words, theirs) for theirs in map(words_of, sentences))
    is_held = particulars(claim) <= {key for _, fact in entries for key in mentions(fact)}
    return list(sentences.values()) if is_held and not (is_denied or claim.topic.first_person) else []


def _is_of_another(fact: Fact) -> bool:
    """ "Sam is a pilot" says nothing of the user, but a model takes "you" for whoever is spoken of."""
    is_someone = any(term.key in KIN | JOBS or not fact.topic.is_definite for term in fact.topic.terms[-1:])
    return is_someone and stems_of(restate(fact.sentence.text)).isdisjoint(("you", "your"))


def _pair(claim: Fact, entries: list[MemoryFact]) -> tuple[str, str]:
    stems, said = content_of(words_of(claim.text)), stems_of(claim.sentence.text)
    is_general = any(any(dropped_conditions(fact.sentence.text, stems, said)) for _, fact in entries)
    premise, hypothesis = " ".join(_as_told(fact) for _, fact in entries), _hypothesis(claim)
    return premise, as_general(hypothesis) if is_general else hypothesis


def _as_told(fact: Fact) -> str:
    """A note may leave the user out: "Prefers email". The model does not see that "until 2020" is over."""
    text = fact.sentence.text
    verb = VERBS.get(first := text.partition(" ")[0].lower())
    is_note = fact.about == USER and (first == "is" or (verb is not None and verb.form in ("third", "past")))
    has_ended = fact.tense == "past" and not fact.negated and bool(_UNTIL.search(text))
    told = restate(f"User {first}{text[len(first) :]}" if is_note and fact.relation != UNREAD else text)
    return told + " That is no longer so." * has_ended


def _hypothesis(claim: Fact) -> str:
    """A clause may lean on those before it, and is judged with them."""
    return as_sentence(claim.quote((claim.sentence.start, claim.span[1])))
