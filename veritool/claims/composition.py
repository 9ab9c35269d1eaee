"""A table of how relations compose, learned from labelled chains."""

from __future__ import annotations

import math
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from veritool.claims.names import as_name
from veritool.claims.syntax import Atom, Rule, Var
from veritool.errors import InputError

MAX_CHAIN = 200

Chain = tuple[str, ...]
Pair = tuple[str, str]
# A pair -> each relation that it composes to -> the logarithm of that entry's weight.
_Weights = Mapping[Pair, Mapping[str, float]]
_Chart = dict[tuple[int, int], dict[str, float]]


class Conflict(NamedTuple):
    """A chain that the examples give more than one relation, with the number of examples behind each."""

    chain: Chain
    relations: dict[str, int]


def _chain(chain: Any) -> Chain:
    if isinstance(chain, str | bytes) or not isinstance(chain, Iterable):
        raise InputError(f"a chain is a list of relations, not {reprlib.repr(chain)}")
    names = tuple(as_name(name, "relation") for name in chain)
    if not 1 <= len(names) <= MAX_CHAIN:
        raise InputError(f"a chain has from 1 to {MAX_CHAIN} relations, not {len(names)}")
    return names


def _labels(examples: Iterable[Any]) -> dict[Chain, Counter[str]]:
    labels: defaultdict[Chain, Counter[str]] = defaultdict(Counter)
    for number, example in enumerate(examples, 1):
        try:
            if not isinstance(example, list | tuple) or len(example) != 2:
                raise InputError(f"expected (chain, relation), not {reprlib.repr(example)}")
            labels[_chain(example[0])][as_name(example[1], "relation")] += 1
        except InputError as error:
            raise InputError(f"example {number}: {error.cause}") from None
    return labels


def _log_sum(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


def _chart(chain: Chain, weights: _Weights) -> _Chart:
    """For each stretch of the chain, its relations and the log weight of the bracketings that give each."""
    chart: _Chart = {(start, start + 1): {name: 0.0} for start, name in enumerate(chain)}
    for length in range(2, len(chain) + 1):
        for start in range(len(chain) - length + 1):
            end = start + length
            results = chart[start, end] = {}
            for middle in range(start + 1, end):
                for left, left_weight in chart[start, middle].items():
                    for right, right_weight in chart[middle, end].items():
                        for name, weight in weights.get((left, right), {}).items():
                            weight += left_weight + right_weight
                            results[name] = _log_sum(results[name], weight) if name in results else weight
    return chart


def _weights(entries: Mapping[Pair, Counter[str]]) -> _Weights:
    """An entry weighs what share of its relation's examples were made of that pair."""
    totals: Counter[str] = Counter()
    for counts in entries.values():
        totals.update(counts)
    return {
        pair: {name: math.log(count / totals[name]) for name, count in counts.items()}
        for pair, counts in entries.items()
    }


def _close(
    stated: Mapping[Pair, Counter[str]], longer: Mapping[Chain, Counter[str]]
) -> dict[Pair, Counter[str]]:
    """If a labelled chain splits into two parts that each have one relation, those two compose to its label."""
    entries = dict(stated)
    while True:
        weights = _weights(entries)
        found: defaultdict[Pair, Counter[str]] = defaultdict(Counter)
        for chain, counts in longer.items():
            chart = _chart(chain, weights)
            parts = [
                (*chart[0, cut], *chart[cut, len(chain)])
                for cut in range(1, len(chain))
                if len(chart[0, cut]) == 1
            ]
            for pair in dict.fromkeys(parts):
                if len(pair) == 2 and pair not in entries:
                    found[pair].update(counts)
        if not found:
            return entries
        entries |= found


class CompositionTable:
    """Make one with `learn`. A pair has the entry that two-step examples state, or else one inferred from longer ones."""

    def __init__(self, labels: Mapping[Chain, Counter[str]]) -> None:
        stated = {(chain[0], chain[1]): counts for chain, counts in labels.items() if len(chain) == 2}
        self._entries = _close(stated, {chain: counts for chain, counts in labels.items() if len(chain) > 2})
        # Inferred entries inherit the noise of long examples, so they speak only where stated ones cannot.
        self._tiers = (_weights(stated), _weights(self._entries))
        self._relations = {name for chain, counts in labels.items() for name in (*chain, *counts)}
        self.conflicts = self._conflicts(labels)

    @classmethod
    def learn(cls, examples: Iterable[tuple[Sequence[str], str]]) -> CompositionTable:
        """From pairs such as `(["father", "brother"], "uncle")`. Their order does not matter."""
        return cls(_labels(examples))

    def _conflicts(self, labels: Mapping[Chain, Counter[str]]) -> list[Conflict]:
        conflicts = []
        for chain, counts in sorted({**self._entries, **labels}.items()):
            relations = dict(counts.most_common())
            # A relation that only the table gives has no example behind it.
            relations |= {name: 0 for name in self.compose(chain) if name not in counts}
            if len(relations) > 1:
                conflicts.append(Conflict(chain, relations))
        return conflicts

    @property
    def entries(self) -> dict[Pair, list[str]]:
        """What each known pair composes to, best first."""
        return {pair: self.compose(pair) for pair in sorted(self._entries)}

    def shares(self, chain: Sequence[str]) -> dict[str, float]:
        """Each possible relation with its share of the weight of all bracketings, best first."""
        names = _chain(chain)
        if not self._relations.issuperset(names):
            return {}
        for weights in self._tiers:
            if results := _chart(names, weights)[0, len(names)]:
                top = max(results.values())
                total = sum(math.exp(weight - top) for weight in results.values())
                ranked = sorted(results, key=lambda name: (-results[name], name))
                return {name: math.exp(results[name] - top) / total for name in ranked}
        return {}

    def compose(self, chain: Sequence[str]) -> list[str]:
        """The possible relations over all bracketings, best first. Empty where the table does not know."""
        return list(self.shares(chain))

    def answer(self, chain: Sequence[str]) -> str | None:
        """The chain's relation, or None if the table knows none or the bracketings disagree."""
        relations = self.compose(chain)
        return relations[0] if len(relations) == 1 else None

    def rules(self) -> str:
        """The entries that have one relation, as Horn rules for `add_rules`."""
        x, y, z = Var("X"), Var("Y"), Var("Z")
        return "\n".join(
            str(Rule(Atom(names[0], (x, z)), (Atom(first, (x, y)), Atom(second, (y, z)))))
            for (first, second), names in self.entries.items()
            if len(names) == 1
        )
