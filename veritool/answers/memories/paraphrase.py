"""The loosest match level: embeddings find the nearest memories, and an entailment model judges them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from veritool.answers.conditions import dropped_conditions
from veritool.answers.memories.correction import as_sentence, restate
from veritool.answers.memories.judge import Assessment
from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.models import Models, judged
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.phrases import RATES
from veritool.answers.reading.senses import JOBS, KIN, MatchLevel, same_term
from veritool.answers.reading.tokens import USER, Token, tokenize
from veritool.answers.report import ClaimStatus
from veritool.answers.word_forms import VERBS
from veritool.answers.words import content_of, is_denied_in, is_foreign, stems_of, words_of
from veritool.regexes import regex

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NEAREST = 3
LEAST_SIMILARITY = 0.2
LEAST_ENTAILMENT = 0.5
SURE_ENTAILMENT = 0.9

_YOU = regex(r"\b(?:your?|my|me)\b", re.IGNORECASE)
_TITLES = ("dr", "mr", "mrs", "ms", "prof")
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
    """Each sentence that a model may judge by, and all of them together."""
    words, said = words_of(claim.text), stems_of(claim.sentence.text)
    entries = {
        entry.fact.sentence.text: entry
        for memory in memories
        for entry in entries_of(memory)
        if not (
            entry.fact.inferred or any(dropped_conditions(entry.fact.sentence.text, content_of(words), said))
        )
    }
    # The model knows English, and may read past a "not" in another language.
    is_denied = any(is_foreign(theirs) and is_denied_in(words, theirs) for theirs in map(words_of, entries))
    if is_denied or claim.topic.first_person:
        return
    needed = [run for run in _runs(claim.text) if run[0].value or (run[0].is_name and not is_foreign(words))]
    for premise in [*([entry] for entry in entries.values()), *[list(entries.values())] * (len(entries) > 1)]:
        offered = [run for entry in premise for run in _runs(entry.fact.sentence.text)]
        is_of_others = claim.about == USER and all(_is_of_another(entry.fact) for entry in premise)
        if not is_of_others and all(any(_is_same(theirs, mine) for theirs in offered) for mine in needed):
            yield premise


def _is_of_another(fact: Fact) -> bool:
    """ "Sam is a pilot" says nothing of the user, but a model takes "you" for whoever is spoken of."""
    is_someone = bool(fact.topic.terms) and (
        not fact.topic.is_definite or fact.topic.terms[-1].key in KIN | JOBS
    )
    return is_someone and not _YOU.search(restate(fact.sentence.text))


def _may_overreach(claim: Fact, entries: list[MemoryFact]) -> bool:
    """The model guesses at other languages, mixes memories up, and may read past a "might" or an "if"."""
    return len(entries) > 1 or is_foreign(words_of(claim.text)) or not _is_comparable(claim, entries[0].fact)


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


def _runs(text: str) -> Iterator[list[Token]]:
    """Its words one by one, but for those of one name. "One" is as often no figure."""
    for is_name, tokens in groupby(
        (t for t in tokenize(text) if t.word != "one" and t.word not in RATES), lambda token: token.is_name
    ):
        run = list(tokens)
        yield from [run] if is_name else ([token] for token in run)


def _is_same(theirs: list[Token], mine: list[Token]) -> bool:
    """A name may be cut short at its end, as "Toyota Corolla" is. "New Haven" is not "Haven"."""
    value, other = mine[0].value, theirs[0].value
    is_same_count = value and other and value.kind in ("number", "ordinal") and value.figure == other.figure
    theirs = theirs[theirs[0].word in _TITLES and len(theirs) > 1 and mine[0].word not in _TITLES :]
    return bool(is_same_count) or (len(mine) <= len(theirs) and all(map(same_term, theirs, mine)))
