"""GroundCheck: verify an answer against memories."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from veritool.answers.memories.conflicts import details_of, disputes_of
from veritool.answers.memories.correction import correct
from veritool.answers.memories.index import FactIndex, MemoryIndex
from veritool.answers.memories.judge import Assessment, judge, supported
from veritool.answers.memories.memory import Memory, entries_of, require_text
from veritool.answers.memories.paraphrase import Paraphrases
from veritool.answers.models import Models
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.facts import read_facts, taken_for_granted
from veritool.answers.reading.logic import entails
from veritool.answers.reading.slots import SLOTS
from veritool.answers.report import AnswerReport, ClaimStatus, ContradictionDetail
from veritool.answers.word_forms import GRAMMAR
from veritool.errors import InputError, unknown_name

Mode = Literal["strict", "permissive"]
Memories = Iterable[Memory | str] | FactIndex

_MODES = ("strict", "permissive")
_DISCLOSURE = re.compile(GRAMMAR["disclosure"])
_MOST_NEW_SLOTS = 10_000


def extract_fact_slots(text: str) -> dict[str, Fact]:
    """The facts of `text` by slot: "employer", "sister.employer", and "hobby_2" for a second hobby."""
    require_text(text, "the text")
    slots: dict[str, Fact] = {}
    seen: Counter[str] = Counter()
    for fact in read_facts(text):
        if fact.relation == UNREAD:
            continue
        subject = fact.subject.replace(" ", "_")
        is_own = not fact.topic.terms or subject == fact.slot
        name = base = fact.slot if is_own else f"{subject}.{fact.slot}"
        while name in slots:
            seen[base] += 1
            name = f"{base}_{seen[base] + 1}"
        slots[name] = fact
    return slots


def extract_claims(text: str) -> dict[str, Fact]:
    """`GroundCheck.extract_claims`, for use without a checker."""
    return extract_fact_slots(text)


def find_support(claim: Fact | str, memories: Memories) -> Memory | None:
    """`GroundCheck.find_support`, for use without a checker."""
    return GroundCheck().find_support(claim, memories)


class GroundCheck:
    """Checks answers against memories. With `neural`, models judge the claims that patterns leave open."""

    def __init__(self, neural: bool | Models = False) -> None:
        models = Models.of(neural)
        self._paraphrases = Paraphrases(models) if models else None
        self._new_slots: dict[str, bool] = {}
        # The index of the last list of memories. A thread takes it out while it works.
        self._spare: list[tuple[list[Memory | str], MemoryIndex]] = []

    @property
    def slots(self) -> Mapping[str, bool]:
        """The named slots and those met since, each with whether it is exclusive."""
        return {name: slot.exclusive for name, slot in SLOTS.items()} | self._new_slots

    def verify(self, text: str, memories: Memories, mode: Mode = "strict") -> AnswerReport:
        """Judge each claim of `text`. The modes judge alike; only "strict" writes a correction."""
        require_text(text, "the answer")
        if mode not in _MODES:
            raise InputError(unknown_name("mode", mode, _MODES))
        with self._indexed(memories) as index:
            judged = (judge(index, claim) for claim in read_facts(text))
            assessments = self._review(index, [one for one in judged if not _is_own_plan(one)])
            assessments = sorted(
                [*assessments, *_mistaken(index, text)], key=lambda a: a.claim.sentence.start
            )
        undisclosed = _settle_disputes(text, assessments)
        self._track(fact for one in assessments for fact in (one.claim, *(e.fact for e in one.entries[:1])))
        score = sum(assessment.score for assessment in assessments) / len(assessments) if assessments else 1.0
        corrected = correct(text, assessments) if mode == "strict" else None
        details = details_of(assessment.dispute for assessment in assessments if assessment.dispute)
        return AnswerReport(
            text, [one.checked for one in assessments], score, corrected, details, undisclosed
        )

    def extract_claims(self, text: str) -> dict[str, Fact]:
        """As `extract_fact_slots`, and any new slots join `slots`."""
        claims = extract_fact_slots(text)
        self._track(claims.values())
        return claims

    def find_support(self, claim: Fact | str, memories: Memories) -> Memory | None:
        """The best memory that backs the claim. For a text, every claim in it must be backed."""
        if not isinstance(claim, Fact):
            require_text(claim, "the claim")
        claims = [claim] if isinstance(claim, Fact) else read_facts(claim)
        with self._indexed(memories) as index:
            assessments = self._review(index, [judge(index, fact, speaker_is_user=True) for fact in claims])
        if assessments and all(assessment.status is ClaimStatus.SUPPORTED for assessment in assessments):
            return assessments[0].entries[0].memory
        return None

    def conflicts(self, memories: Memories) -> list[ContradictionDetail]:
        """Every conflict among the memories, whatever an answer may say."""
        with self._indexed(memories) as index:
            entries = (entry for memory in index.memories() for entry in entries_of(memory))
            return details_of(disputes_of(entries, index))

    def _review(self, index: FactIndex, assessments: list[Assessment]) -> list[Assessment]:
        if self._paraphrases is None or all(assessment.entries for assessment in assessments):
            return assessments
        return self._paraphrases.review(assessments, index.memories())

    def _track(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if fact.slot not in SLOTS and fact.relation != UNREAD and len(self._new_slots) < _MOST_NEW_SLOTS:
                has_figure = fact.relation == "be" and any(p.terms[0].value for p in fact.phrases[:1])
                self._new_slots[fact.slot] = self._new_slots.get(fact.slot) or fact.exclusive or has_figure

    @contextmanager
    def _indexed(self, memories: Memories) -> Iterator[FactIndex]:
        if isinstance(memories, FactIndex):
            yield memories
            return
        if isinstance(memories, str | bytes | Mapping) or not isinstance(memories, Iterable):
            raise InputError(
                f"memories is of type {type(memories).__name__}; expected a list of Memory objects"
            )
        given = memories if isinstance(memories, list) else list(memories)
        try:
            known, index = self._spare.pop()
        except IndexError:
            known, index = [], MemoryIndex()
        if known != given:
            if known != given[: len(known)]:
                known, index = [], MemoryIndex()
            index.extend([_as_memory(given[place], place) for place in range(len(known), len(given))])
            known = list(given)
        yield index
        self._spare[:] = [(known, index)]


def _is_own_plan(assessment: Assessment) -> bool:
    """What the agent says that it will do asserts nothing, unless it has a name or a figure of its own."""
    claim = assessment.claim
    return assessment.status is ClaimStatus.UNCHECKED and claim.voice == "i" and claim.tense == "future"


def _mistaken(index: FactIndex, text: str) -> Iterator[Assessment]:
    """What a greeting or a question takes for granted needs no support, but may not go against a memory."""
    for claim in taken_for_granted(text):
        found = judge(index, claim)
        # One may be greeted by a surname, or by a short form of one's name.
        if found.clash and found.clash.spans:
            is_known = claim.slot == "name" and claim.value.lower() in found.entries[0].memory.text.lower()
            yield from () if is_known else (found,)


def _as_memory(given: object, place: int) -> Memory:
    if not isinstance(given, Memory | str):
        raise InputError(
            f"memories[{place}] is of type {type(given).__name__}; expected a Memory or a string"
        )
    return Memory(f"m{place + 1}", given) if isinstance(given, str) else given


def _settle_disputes(text: str, assessments: list[Assessment]) -> bool:
    """Let a claim stand if the answer gives every side of its conflict. Say whether one is undisclosed."""
    disputed = [(place, one.claim, one.dispute) for place, one in enumerate(assessments) if one.dispute]
    # A side may be given as true, as former or as possible.
    told = {
        entry
        for _, claim, dispute in (disputed if disputed and _DISCLOSURE.search(text) else ())
        for entry in (*dispute.side, *dispute.others)
        if entails(entry.fact, claim._replace(tense=entry.fact.tense))
    }
    undisclosed = False
    for place, claim, dispute in disputed:
        if not told.issuperset((dispute.side[0], *dispute.others)):
            undisclosed = undisclosed or dispute.needs_disclosure
        elif entails(dispute.side[0].fact, claim) and (claim.hedged or dispute.needs_disclosure):
            assessments[place] = supported(claim, dispute.side, dispute)
    return undisclosed
