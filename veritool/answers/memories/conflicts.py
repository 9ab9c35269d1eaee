"""Memories that cannot both be true, and which of them to believe."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from veritool.answers.memories.index import FactIndex, queries_for
from veritool.answers.memories.memory import MemoryFact
from veritool.answers.reading.clashes import clash
from veritool.answers.reading.fact import Fact
from veritool.answers.report import ContradictionDetail

TRUST_GAP = 0.3


def is_trust_gap(trusts: Sequence[float]) -> bool:
    # 0.9 - 0.6 is a little over 0.3 in binary.
    return round(max(trusts) - min(trusts), 9) > TRUST_GAP


def are_opposed(first: MemoryFact, second: MemoryFact) -> bool:
    """One sentence may give two values, as in "lives in Paris and Rome"."""
    if first.memory == second.memory and first.fact.sentence == second.fact.sentence:
        return False
    return clash(first.fact, second.fact) is not None


class Dispute(NamedTuple):
    """Facts that agree with each other, and facts that oppose them. Each side has its best memory first."""

    side: Sequence[MemoryFact]
    others: Sequence[MemoryFact]

    @property
    def has_trust_gap(self) -> bool:
        return is_trust_gap([entry.memory.trust for entry in (self.side[0], *self.others)])

    @property
    def winner(self) -> MemoryFact | None:
        """The most trusted memory if there is a trust gap, or if it is also the latest."""
        best = best_first([*self.side, *self.others])[0]
        rivals = [other for other in self.others if are_opposed(best, other)]
        losers = self.others if best in self.side else [*self.side, *rivals]
        if self.has_trust_gap and all(loser.memory.trust < best.memory.trust for loser in losers):
            return best
        return best if all(is_later(best, loser) for loser in losers) else None

    @property
    def needs_disclosure(self) -> bool:
        return self.has_trust_gap or self.winner is None

    @property
    def detail(self) -> ContradictionDetail:
        entries = list({entry.memory: entry for entry in reversed([*self.side, *self.others])}.values())[::-1]
        entries = entries if len(entries) > 1 else [self.side[0], self.others[0]]
        fact, rival = self.side[0].fact, self.others[0].fact
        values = [disputed_value(entry.fact, rival if entry == self.side[0] else fact) for entry in entries]
        ids, trusts, times = map(list, zip(*((m.id, m.trust, m.timestamp) for m, _ in entries), strict=True))
        return ContradictionDetail(fact.slot, values, ids, trusts, times, fact.subject)


def is_later(first: MemoryFact, second: MemoryFact) -> bool:
    times = first.memory.timestamp, second.memory.timestamp
    return times[0] is not None and times[1] is not None and times[0] > times[1]


def best_first(entries: Iterable[MemoryFact]) -> list[MemoryFact]:
    return sorted(entries, key=lambda entry: entry.memory.standing, reverse=True)


def disputed_value(fact: Fact, rival: Fact) -> str:
    """The words of `fact` that are at odds with `rival`."""
    if fact.is_denial:
        return f"{'not' if fact.negated else 'no longer'} {fact.value}" if fact.phrases else fact.text
    if fact.relation != rival.relation:
        return fact.text
    found = clash(fact, rival, as_claim=True)
    return fact.quote(found.spans[0][0]) if found and found.spans else fact.value


def disputes_of(entries: Iterable[MemoryFact], *indexes: FactIndex) -> list[Dispute]:
    """The disputes that `entries` are party to, each once."""
    disputes: list[Dispute] = []
    settled: set[MemoryFact] = set()
    undisputed: set[Fact] = set()
    for entry in entries:
        if entry.fact.inferred or entry.fact in undisputed or entry in settled:
            continue
        found = (other for index in indexes for other in index.find(queries_for(entry.fact)))
        if others := [other for other in found if are_opposed(entry, other)]:
            settled.update(others)
            disputes.append(Dispute([entry], best_first(others)))
        else:
            undisputed.add(entry.fact)
    return disputes


def details_of(disputes: Iterable[Dispute]) -> list[ContradictionDetail]:
    details: dict[object, ContradictionDetail] = {}
    for detail in (dispute.detail for dispute in disputes):
        sides = frozenset(zip(detail.memory_ids, detail.values, strict=True))
        details.setdefault((detail.slot, sides), detail)
    return list(details.values())
