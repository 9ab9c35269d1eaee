"""A claimed cause must come before its effect, and reach it in the causal graph."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from veritool.answers import lexicon
from veritool.answers.memories.memory import as_seconds, require_text
from veritool.answers.reading.tokens import tokenize
from veritool.answers.report import AnswerReport, CheckedClaim, ClaimStatus, Evidence
from veritool.answers.sentences import Sentence, assertions
from veritool.errors import InputError, unknown_name

_WORDS = lexicon.load("causes")
_CAUSE_FIRST = lexicon.entries(_WORDS["cause_first"])
_LINKS = sorted([*_CAUSE_FIRST, *lexicon.entries(_WORDS["effect_first"])], key=len, reverse=True)
_LINK = re.compile(rf"\b(?:{'|'.join(_LINKS)})\b", re.IGNORECASE)
_DENIAL = re.compile(r"(?:\bnot|n['’]t|\bnever) (?:\w{1,20}ly )?(?:been )?$", re.IGNORECASE)
_EMPTY_WORDS = frozenset(lexicon.entries(_WORDS["empty"]))
_SILENT_TAGS = ("determiner", "possessive", "auxiliary", "filler", "pause", "owner", "hedge", "modal")
_UNKNOWN = "the sentence names something that is no one recorded event"
# A missing chain does not show that there was no cause, so only the order in time can back a denial.
_DENIED = {ClaimStatus.SUPPORTED: ClaimStatus.CONTRADICTED, ClaimStatus.CONTRADICTED: ClaimStatus.SUPPORTED}


@dataclass(frozen=True, slots=True)
class CausalVerdict:
    """`path` runs from the cause to the effect. The verdict is true when the claim is supported."""

    status: ClaimStatus
    reason: str
    path: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.status is ClaimStatus.SUPPORTED


class CausalGraph:
    """Events, each with its time and its direct causes."""

    def __init__(self) -> None:
        self._times: dict[str, float] = {}
        self._effects: dict[str, list[str]] = {}
        self._by_words: dict[tuple[str, ...], list[str]] = {}

    def add_event(self, name: str, time: float | datetime, *, causes: Sequence[str] = ()) -> None:
        """Record an event. Each of its `causes` must be recorded already, and be earlier."""
        require_text(name, "an event's name")
        if name in self._times:
            raise InputError(f"the event {name!r} is recorded already")
        if isinstance(causes, str):
            raise InputError(f"the causes of {name!r} are {causes!r}; expected a list of names")
        seconds = as_seconds(time, f"the time of {name!r}")
        for cause in causes:
            self._require_earlier(cause, name, seconds)
        self._times[name], self._effects[name] = seconds, []
        self._by_words.setdefault(_words(name), []).append(name)
        for cause in causes:
            self._effects[cause].append(name)

    def add_cause(self, cause: str, effect: str) -> None:
        self._require_earlier(cause, effect, self._time_of(effect))
        self._effects[cause].append(effect)

    def check(self, cause: str, effect: str) -> CausalVerdict:
        """Whether `cause` led to `effect`, directly or through other events."""
        for name in (cause, effect):
            if name not in self._times:
                return CausalVerdict(ClaimStatus.UNSUPPORTED, unknown_name("event", name, self._times))
        if self._times[cause] >= self._times[effect]:
            return CausalVerdict(ClaimStatus.CONTRADICTED, f"{cause!r} did not come before {effect!r}")
        if path := self._path(cause, effect):
            return CausalVerdict(ClaimStatus.SUPPORTED, " -> ".join(path), path)
        return CausalVerdict(
            ClaimStatus.UNSUPPORTED, f"no chain of causes leads from {cause!r} to {effect!r}"
        )

    def verify(self, text: str) -> AnswerReport:
        """Check each sentence of `text` that names a cause. Other sentences are left to other checks."""
        require_text(text, "the answer")
        claims = [self._judge(sentence) for sentence in assertions(text) if _LINK.search(sentence.text)]
        return AnswerReport(text, claims, sum(c.score for c in claims) / len(claims) if claims else 1.0)

    def _judge(self, sentence: Sentence) -> CheckedClaim:
        verdicts = self._verdicts(sentence.text)
        worst = next((verdict for verdict in verdicts if not verdict), verdicts[0])
        evidence, score = tuple(Evidence(name, name) for name in worst.path), float(bool(worst))
        return CheckedClaim(sentence.text, sentence.span, worst.status, evidence, worst.reason, score)

    def _verdicts(self, text: str) -> list[CausalVerdict]:
        """A verdict on each link of "A caused B, which led to C"."""
        links = list(_LINK.finditer(text))
        edges = [0, *(edge for link in links for edge in link.span()), len(text)]
        parts = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        if len(links) == 1 and not parts[0].strip():
            # "Because of the deploy, the site went down."
            cause, _, effect = parts[1].partition(",")
            parts = [effect, cause]
        verdicts: list[CausalVerdict] = []
        for link, before, after in zip(links, parts, parts[1:], strict=False):
            denial = _DENIAL.search(before[-40:])
            sides = self._events(before.removesuffix(denial[0]) if denial else before), self._events(after)
            causes, effects = sides if link[0].lower() in _CAUSE_FIRST else sides[::-1]
            if not causes or not effects:
                return [CausalVerdict(ClaimStatus.UNCHECKED, _UNKNOWN)]
            found = [self.check(cause, effect) for cause in causes for effect in effects]
            verdicts += (replace(v, status=_DENIED.get(v.status, v.status)) if denial else v for v in found)
        return verdicts

    def _events(self, text: str) -> list[str]:
        """The events that `text` lists, or none unless all its words are accounted for."""
        for items in ([text], re.split(r",| and ", text)):
            matches = [self._by_words.get(words, []) for item in items if (words := _words(item))]
            if matches and all(len(names) == 1 for names in matches):
                return [names[0] for names in matches]
        return []

    def _time_of(self, name: str) -> float:
        if name not in self._times:
            raise InputError(unknown_name("event", name, self._times))
        return self._times[name]

    def _require_earlier(self, cause: str, effect: str, time: float) -> None:
        if self._time_of(cause) >= time:
            raise InputError(f"{cause!r} cannot be a cause of {effect!r}: it did not come before it")

    def _path(self, cause: str, effect: str) -> tuple[str, ...]:
        reached_from: dict[str, str] = {}
        queue = deque([cause])
        while queue and effect not in reached_from:
            event = queue.popleft()
            for following in self._effects[event]:
                if following not in reached_from:
                    reached_from[following] = event
                    queue.append(following)
        if effect not in reached_from:
            return ()
        path = [effect]
        while path[-1] != cause:
            path.append(reached_from[path[-1]])
        return tuple(reversed(path))


def _words(text: str) -> tuple[str, ...]:
    tokens = tokenize(text.lower().replace("_", " "))
    return tuple(t.key for t in tokens if t.tag not in _SILENT_TAGS and t.word not in _EMPTY_WORDS)
