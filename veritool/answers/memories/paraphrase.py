"""The loosest match level: embeddings find the nearest memories, and an entailment model judges them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from veritool.answers.memories.correction import as_sentence, restate
from veritool.answers.memories.judge import Assessment
from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.models import Models, judged
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.logic import lost_conditions
from veritool.answers.reading.matching import MatchLevel, covers, same_term
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.tokens import USER, Token, tokenize
from veritool.answers.reading.words import VERBS
from veritool.answers.report import ClaimStatus
from veritool.answers.words import is_denied_in, is_foreign, words_of
from veritool.regexes import regex

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NEAREST = 3
LEAST_SIMILARITY = 0.2
LEAST_ENTAILMENT = 0.5
SURE_ENTAILMENT = 0.9

_YOU = regex(r"\b(?:your?|my|me)\b", re.IGNORECASE)
_JOINS_TWO = regex(r"\b(?:despite|in spite of|besides|on top of)\b", re.IGNORECASE)
_UNTIL = regex(r"\b(?:until|till|from (?:\w+ )?\d{4} to|between \d{4} and)\b")
# The model takes an English "You" for the second person of any language.
_FOREIGN_USER = regex(
    r"^(?:(?:(?:der |die )?(?:be)?nutzer(?:in)?|(?:el |la |o |a )?usu[aá]ri[oa]|(?:de )?gebruiker|użytkownik"
    r"|(?:l['’])?(?:utilisat(?:eur|rice)|utente)|kullanıcı|pengguna|người dùng|пользователь|користувач)\b"
    r"|用[户戶]|使用者|ユーザー|사용자)",
    re.IGNORECASE,
)


class Paraphrases:
    """Asks the models about claims that the patterns left open. It never overturns a contradiction."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def review(self, assessments: list[Assessment], memories: Sequence[Memory]) -> list[Assessment]:
        is_open = (ClaimStatus.UNSUPPORTED, ClaimStatus.UNCHECKED)
        places = [place for place, assessment in enumerate(assessments) if assessment.status in is_open]
        if not places or not memories:
            return assessments
        claims = [assessments[place].claim for place in places]
        trials = [
            (place, entries)
            for place, claim, nearest in zip(places, claims, self._nearest(claims, memories), strict=True)
            for entries in _premises(claim, nearest)
        ]
        pairs = [(_premise(entries), _hypothesis(assessments[place].claim)) for place, entries in trials]
        reviewed = list(assessments)
        for place in places:
            reviewed[place] = Assessment(assessments[place].claim, ClaimStatus.UNSUPPORTED)
        for (place, entries), verdict in zip(trials, judged(self._models, pairs), strict=True):
            claim = assessments[place].claim
            least = SURE_ENTAILMENT if _may_overreach(claim, entries) else LEAST_ENTAILMENT
            if verdict and verdict.entailed > max(least, reviewed[place].score):
                reviewed[place] = Assessment(
                    claim, ClaimStatus.SUPPORTED, entries, MatchLevel.EMBEDDING, score=verdict.entailed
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


def _premise(entries: list[MemoryFact]) -> str:
    """The model does not see that "was a nurse until 2020" is over, unless it is told."""
    return " ".join(
        _FOREIGN_USER.sub("You", restate(_with_subject(fact))) + " That is no longer so." * _has_ended(fact)
        for fact in (entry.fact for entry in entries)
    )


def _with_subject(fact: Fact) -> str:
    """A note may leave the user out: "Prefers email"."""
    text = fact.sentence.text
    verb = VERBS.get(first := text.partition(" ")[0].lower())
    is_note = fact.about == USER and (first == "is" or (verb is not None and verb.form in ("third", "past")))
    return f"User {first}{text[len(first) :]}" if is_note and fact.relation != UNREAD else text


def _has_ended(fact: Fact) -> bool:
    """Only of a sentence that ends there: "until 2020, and now teaches" has more to say."""
    is_last = not fact.quote((fact.span[1], fact.sentence.end)).strip(" .!")
    is_alone = is_last and fact.joint == fact.span[0]
    return is_alone and fact.tense == "past" and not fact.negated and bool(_UNTIL.search(fact.text))


def _hypothesis(claim: Fact) -> str:
    """A clause that leans on the one before it is judged with it."""
    stands_alone = claim.joint == claim.span[0]
    text = claim.text if stands_alone else claim.quote((claim.sentence.start, claim.span[1]))
    return text if text.endswith("。") else as_sentence(text)


def _premises(claim: Fact, memories: list[Memory]) -> Iterator[list[MemoryFact]]:
    """Each sentence that a model may judge by, and for a claim of several clauses all of them together."""
    if claim.topic.first_person:
        return
    words = words_of(claim.text)
    needed = [p for p in _names_and_values(tokenize(claim.text)) if p.terms[0].value or not is_foreign(words)]
    # The model reads past a condition that the claim merely leaves out.
    memories = [m for m in memories if not any(lost_conditions(e.fact, claim) for e in entries_of(m))]
    entries = {e.fact.sentence.text: e for m in memories for e in entries_of(m) if not e.fact.inferred}
    # The model knows English, and may read past a "not" in another language.
    if any(is_foreign(theirs) and is_denied_in(words, theirs) for theirs in map(words_of, entries)):
        return
    is_compound = len(entries) > 1 and (claim.joint != claim.span[0] or _JOINS_TWO.search(claim.text))
    alone = ([entry] for entry in entries.values() if claim.about != USER or _may_be_of_user(entry.fact))
    for premise in [*alone, *([list(entries.values())] if is_compound else [])]:
        tokens = [token for entry in premise for token in tokenize(entry.fact.sentence.text)]
        offered = [*_names_and_values(tokens), *(Phrase("", (t,)) for t in tokens if not t.is_name)]
        if all(any(_is_same(theirs, mine) for theirs in offered) for mine in needed):
            yield premise


def _may_be_of_user(fact: Fact) -> bool:
    """ "Sam is a pilot" says nothing of the user, but a model takes "you" for whoever is spoken of."""
    return fact.about == USER or fact.relation == UNREAD or bool(_YOU.search(restate(fact.sentence.text)))


def _may_overreach(claim: Fact, entries: list[MemoryFact]) -> bool:
    """The model guesses at other languages, and may read past a "might", a "used to", an "if" or a "her"."""
    return is_foreign(words_of(claim.text)) or not all(_is_comparable(claim, entry.fact) for entry in entries)


def _is_comparable(claim: Fact, fact: Fact) -> bool:
    if fact.hedged and not claim.hedged:
        return False
    if UNREAD in (claim.relation, fact.relation):
        return True
    is_over = fact.tense == "former" and claim.tense == "present" and not claim.negated
    has_lost_condition = any(p.is_limiting for p in fact.phrases) and not any(
        p.is_limiting for p in claim.phrases
    )
    # That your wife is a dentist says something of you. Where your sister works does not.
    is_of_another = claim.about == USER and fact.about != USER and fact.relation != "be"
    return not is_of_another and not is_over and not has_lost_condition


def _names_and_values(tokens: list[Token]) -> Iterator[Phrase]:
    run: list[Token] = []
    for token in tokens:
        if run and not token.is_name:
            yield Phrase("", tuple(run), whole=True)
            run = []
        if token.is_name:
            run.append(token)
        elif token.value is not None and token.word != "one":
            yield Phrase("", (token,), whole=True)
    if run:
        yield Phrase("", tuple(run), whole=True)


def _is_same(theirs: Phrase, mine: Phrase) -> bool:
    if (value := mine.terms[0].value) is not None:
        other = theirs.terms[0].value
        is_count = value.kind in ("number", "ordinal")
        is_same_figure = is_count and other is not None and value.figure == other.figure
        return is_same_figure or bool(same_term(theirs.terms[0], mine.terms[0], is_label=True))
    # A name may be cut short at its end, as "Toyota Corolla" is. "New Haven" is not "Haven".
    is_start = [term.word for term in theirs.terms[: len(mine.terms)]] == [term.word for term in mine.terms]
    return is_start or bool(covers(theirs, mine))
