"""The loosest match level: embeddings find the nearest memories, and an entailment model judges them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from veritool.answers.conditions import as_general, dropped_conditions
from veritool.answers.memories.correction import as_sentence, restate
from veritool.answers.memories.judge import Assessment
from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.memories.particulars import mentions, particulars, working
from veritool.answers.models import Models, judged
from veritool.answers.reading.fact import Fact
from veritool.answers.report import ClaimStatus
from veritool.answers.words import content_of, stems_of, words_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NEAREST = 3
# The model can mix two memories up, and is then most often less sure than this.
LEAST_ENTAILMENT = 0.85


class Paraphrases:
    """Asks the models about claims that the reader left open. It never overturns a contradiction."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def review(self, assessments: list[Assessment], memories: Sequence[Memory]) -> list[Assessment]:
        claims = {place: one.claim for place, one in enumerate(assessments) if not one.entries}
        if not claims or not memories:
            return assessments
        premises = list(map(_premise, claims.values(), self._nearest(list(claims.values()), memories)))
        verdicts = judged(self._models, list(map(_pair, claims.values(), premises)))
        reviewed = list(assessments)
        for (place, claim), entries, verdict in zip(claims.items(), premises, verdicts, strict=True):
            reviewed[place] = Assessment(claim, ClaimStatus.UNSUPPORTED)
            if verdict and (score := verdict.entailed) > LEAST_ENTAILMENT:
                reviewed[place] = Assessment(claim, ClaimStatus.SUPPORTED, entries, "embedding", score=score)
        return reviewed

    def _nearest(self, claims: Sequence[Fact], memories: Sequence[Memory]) -> Iterator[list[Memory]]:
        import numpy as np

        embed, known = self._models.embedder.embed, self._vectors
        if new := [text for text in dict.fromkeys(memory.text for memory in memories) if text not in known]:
            known = known | dict(zip(new, embed([restate(text) for text in new]), strict=True))
        self._vectors = {memory.text: known[memory.text] for memory in memories}
        matrix = np.stack([known[memory.text] for memory in memories])
        for vector in embed([_hypothesis(claim) for claim in claims]):
            yield [memories[i] for i in np.argsort(-(matrix @ vector))[:NEAREST]]


def _premise(claim: Fact, memories: list[Memory]) -> list[MemoryFact]:
    """Their facts, or none unless they have the claim's subject, names and figures."""
    entries = [entry for memory in memories for entry in entries_of(memory) if not entry.fact.inferred]
    if not claim.topic.terms:
        entries = [entry for entry in entries if not _is_of_another(entry.fact)]
    facts = [fact for _, fact in entries]
    held = {key for fact in facts for key in mentions(fact)}
    is_held = all(key in held or working(term, facts) for key, term in particulars(claim).items())
    return entries if is_held and claim.voice != "i" else []


def _is_of_another(fact: Fact) -> bool:
    """ "Sam is a pilot" says nothing of the user, but a model takes "you" for whoever is spoken of."""
    is_someone = bool(fact.topic.terms) and fact.is_of_person
    return is_someone and stems_of(restate(fact.sentence.text)).isdisjoint(("you", "your"))


def _pair(claim: Fact, entries: list[MemoryFact]) -> tuple[str, str]:
    """The model reads past a "might", an "until 2020" or a condition, and is no good at sums."""
    facts, hypothesis = [fact for _, fact in entries], _hypothesis(claim)
    told = {f.sentence.text: restate(f.sentence.text) + " That is not certain." * f.hedged for f in facts}
    held = {term.key for fact in facts for term in fact.terms}
    sums = (working(term, facts) for term in claim.terms if term.key not in held)
    stems, said = content_of(words_of(claim.text)), stems_of(claim.sentence.text)
    has_ended = any(p.role == "until" for f in facts if f.tense == "past" for p in f.phrases)
    if any(any(dropped_conditions(sentence, stems, said)) for sentence in told):
        hypothesis = as_general(hypothesis)
    elif has_ended and claim.tense == "present":
        hypothesis = f"At present, {hypothesis[0].lower()}{hypothesis[1:]}"
    return " ".join([*told.values(), *filter(None, sums)]), hypothesis


def _hypothesis(claim: Fact) -> str:
    """A clause may lean on those before it, and is judged with them."""
    return as_sentence(claim.quote((claim.sentence.start, claim.span[1])))
