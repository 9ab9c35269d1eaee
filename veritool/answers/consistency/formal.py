"""Find the smallest set of claims that cannot hold together, with Z3."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, groupby

from veritool.answers.consistency.encoding import Encoder
from veritool.answers.consistency.rules import Implication, read_rules
from veritool.answers.memories.memory import require_text
from veritool.answers.reading.fact import UNREAD
from veritool.answers.sentences import split_sentences
from veritool.errors import InputError
from veritool.smt import terms as smt
from veritool.smt.solver import DEFAULT_SECONDS, check
from veritool.smt.terms import Command, Formula, Term

MOST_CLAIMS = 1000
MOST_FACTS = 5000


@dataclass(frozen=True, slots=True)
class ConsistencyReport:
    """`consistent` is None if the solver gave no answer. The report is true only if every claim was checked.

    `conflict` holds the claims that cannot all be true, and `positions` their places in the input. No smaller
    set of the claims is inconsistent, unless `reason` says that the search was cut short.
    """

    consistent: bool | None
    conflict: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()
    unchecked: tuple[str, ...] = ()
    reason: str = ""

    def __bool__(self) -> bool:
        return self.consistent is True and not self.unchecked


class _OutOfTime(Exception):
    pass


def check_consistency(claims: str | Iterable[str], *, seconds: float = DEFAULT_SECONDS) -> ConsistencyReport:
    """Whether the claims, or the sentences of a text, can all be true."""
    texts = _as_claims(claims)
    deadline = time.monotonic() + seconds
    rules = read_rules(texts)
    facts = [[fact for rule in own for fact in rule.parts] for own in rules]
    if (count := sum(map(len, facts))) > MOST_FACTS:
        raise InputError(f"the claims amount to {count:,} facts; the limit is {MOST_FACTS:,}")
    unchecked = tuple(compress(texts, (any(fact.relation == UNREAD for fact in own) for own in facts)))
    encoder = Encoder([fact for own in facts for fact in own])
    formulas = [smt.and_(_formula(rule, encoder) for rule in own) for own in rules]
    relations: list[Command] = []
    for commands in encoder.relations():
        if time.monotonic() > deadline:
            return ConsistencyReport(None, (), (), unchecked, "the claims could not be encoded in time")
        relations += commands
    search, reason = _Search([*encoder.commands, *relations], formulas, deadline), ""
    try:
        search.run()
    except _OutOfTime as error:
        reason = f"{error}; a smaller conflict may exist" if search.best else str(error)
    consistent = False if search.best else None if reason else True
    conflict = tuple(texts[place] for place in search.best)
    return ConsistencyReport(consistent, conflict, tuple(search.best), unchecked, reason)


def _as_claims(claims: str | Iterable[str]) -> list[str]:
    if isinstance(claims, str):
        require_text(claims, "the text")
        texts = [sentence.text for sentence in split_sentences(claims)]
    elif isinstance(claims, Iterable):
        texts = list(claims)
    else:
        raise InputError(f"claims is of type {type(claims).__name__}; expected a text or a list of texts")
    if len(texts) > MOST_CLAIMS:
        raise InputError(f"there are {len(texts):,} claims; the limit is {MOST_CLAIMS:,}")
    for place, text in enumerate(texts):
        require_text(text, f"claims[{place}]")
    return texts


def _formula(rule: Implication, encoder: Encoder) -> Formula:
    choices = (
        smt.and_(map(encoder.formula, one)) for _, one in groupby(rule.options, lambda fact: fact.span)
    )
    conclusions = [encoder.formula(fact) for fact in rule.facts]
    if rule.options:
        conclusions.append(smt.or_(choices))
    return smt.implies(smt.and_(map(encoder.truth, rule.premises)), smt.and_(conclusions))


class _Search:
    """Every inconsistent set meets each set of claims whose removal restores consistency.

    So the solver proposes a set that is smaller than the best yet and meets all such sets known. If the
    proposal is consistent it yields one more of them. When no proposal is left, the best is the smallest.
    """

    def __init__(self, background: Sequence[Command], formulas: Sequence[Formula], deadline: float) -> None:
        self._holds = [smt.bool_var("claim", place) for place in range(len(formulas))]
        self._script = [*background, *map(smt.define_bool, self._holds, formulas)]
        self._deadline = deadline
        self.best: list[int] = []

    def run(self) -> None:
        everything = list(range(len(self._holds)))
        if self._true_claims(everything) is not None:
            return
        self.best = everything
        self.best = self._shrink([], everything)
        # Most often there is one conflict, and dropping any of its claims is enough.
        repairs = [
            {dropped}
            for dropped in self.best
            if self._true_claims(place for place in everything if place != dropped) is not None
        ]
        while len(self.best) > 1 and (proposal := self._propose(repairs)) is not None:
            kept = self._true_claims(proposal)
            if kept is None:
                self.best = self._shrink([], proposal)
            else:
                repairs.append(set(everything) - self._grow(kept, everything))

    def _ask(self, script: Sequence[Command], names: Sequence[Formula]) -> set[int] | None:
        """The places of the `names` that a model makes true, or None if there is no model."""
        seconds = self._deadline - time.monotonic()
        answer = check(script, read=names, seconds=seconds) if seconds > 0 else None
        if answer is None or answer.outcome == "unknown":
            raise _OutOfTime("the solver gave no answer in time")
        return {i for i, name in enumerate(names) if answer.model[name]} if answer.outcome == "sat" else None

    def _true_claims(self, places: Iterable[int]) -> set[int] | None:
        return self._ask([*self._script, *(smt.assert_(self._holds[place]) for place in places)], self._holds)

    def _shrink(self, needed: list[int], candidates: list[int]) -> list[int]:
        """A subset of `candidates` that conflicts with `needed`, and of which no claim can be spared."""
        if len(candidates) == 1:
            return candidates
        left, right = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        for half in (left, right):
            if self._true_claims(needed + half) is None:
                return self._shrink(needed, half)
        from_right = self._shrink(needed + left, right)
        return self._shrink(needed + from_right, left) + from_right

    def _grow(self, kept: set[int], candidates: list[int]) -> set[int]:
        """Add to a consistent set as many of `candidates` as keep it so."""
        candidates = [place for place in candidates if place not in kept]
        if not candidates:
            return kept
        if (grown := self._true_claims([*kept, *candidates])) is not None:
            return grown
        middle = len(candidates) // 2
        return self._grow(self._grow(kept, candidates[:middle]), candidates[middle:]) if middle else kept

    def _propose(self, repairs: list[set[int]]) -> list[int] | None:
        places = sorted({place for repair in repairs for place in repair})
        chosen = {place: smt.bool_var("chosen", place) for place in places}
        size: Term = smt.add(smt.real_ite(flag, smt.num(1), smt.num(0)) for flag in chosen.values())
        script = [
            *map(smt.declare_bool, chosen.values()),
            *(smt.assert_(smt.or_(chosen[place] for place in sorted(repair))) for repair in repairs),
            smt.assert_(smt.lt(size, smt.num(len(self.best)))),
        ]
        found = self._ask(script, list(chosen.values()))
        return None if found is None else [places[i] for i in sorted(found)]
