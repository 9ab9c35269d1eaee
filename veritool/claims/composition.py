"""A table of how relations compose, learned from labelled chains."""

from __future__ import annotations

import math
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from veritool.claims.names import as_name, several
from veritool.claims.syntax import Atom, Rule, Var
from veritool.errors import InputError

MAX_CHAIN = 200

# Against the examples of a very chain, the table's vote counts as this many more.
_EXAMPLES_PER_TABLE = 2

Chain = tuple[str, ...]
Pair = tuple[str, str]
# A pair -> each relation that it composes to -> the logarithm of that entry's weight.
_Weights = Mapping[Pair, Mapping[str, float]]
_Chart = dict[tuple[int, int], dict[str, float]]


class Conflict(NamedTuple):
    """A chain with several relations, and the examples behind each: 0 if only the table gives it."""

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
    for number, example in enumerate(several(examples, "(chain, relation)"), 1):
        try:
            if not isinstance(example, list | tuple) or len(example) != 2:
                raise InputError(f"expected (chain, relation), not {reprlib.repr(example)}")
            labels[_chain(example[0])][as_name(example[1], "relation")] += 1
        except InputError as error:
            raise InputError(f"example {number}: {error.cause}") from None
    return dict(sorted(labels.items()))


def _log_sum(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


def _normalised(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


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
    """An entry weighs its share of the pair's examples, so a stray label counts for little."""
    return {
        pair: {name: math.log(count / counts.total()) for name, count in counts.items()}
        for pair, counts in entries.items()
    }


def _close(
    stated: Mapping[Pair, Counter[str]], longer: Mapping[Chain, Counter[str]]
) -> dict[Pair, Counter[str]]:
    """If a labelled chain splits into two parts of one relation each, those two compose to its label."""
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
    """Make one with `learn`. Two-step examples state entries, and longer ones let others be inferred."""

    def __init__(self, labels: Mapping[Chain, Counter[str]]) -> None:
        stated = {(chain[0], chain[1]): counts for chain, counts in labels.items() if len(chain) == 2}
        self._entries = _close(stated, {chain: counts for chain, counts in labels.items() if len(chain) > 2})
        # Inferred entries inherit the noise of long examples, so they speak only where stated ones cannot.
        self._tiers = (_weights(stated), _weights(self._entries))
        self._relations = {name for chain, counts in labels.items() for name in (*chain, *counts)}
        self._labels = labels
        self._preferences = self._learn_preferences()
        self.conflicts = self._conflicts()

    @classmethod
    def learn(cls, examples: Iterable[tuple[Sequence[str], str]]) -> CompositionTable:
        """From pairs such as `(["father", "brother"], "uncle")`. Their order does not matter."""
        return cls(_labels(examples))

    def _conflicts(self) -> list[Conflict]:
        conflicts = []
        for chain in sorted({*self._entries, *self._labels}):
            if len(relations := self.compose(chain)) > 1:
                counts = self._labels.get(chain) or self._entries[chain[0], chain[1]]
                conflicts.append(Conflict(chain, {name: counts[name] for name in relations}))
        return conflicts

    @property
    def entries(self) -> dict[Pair, list[str]]:
        """What each known pair composes to, best first."""
        return {pair: self.compose(pair) for pair in sorted(self._entries)}

    def _votes(self, chain: Chain) -> dict[str, float]:
        """Each relation's share of the weight of all bracketings."""
        for weights in self._tiers:
            if results := _chart(chain, weights)[0, len(chain)]:
                top = max(results.values())
                return _normalised({name: math.exp(weight - top) for name, weight in results.items()})
        return {}

    def _learn_preferences(self) -> dict[str, float]:
        """Where bracketings disagree: how often each relation was the label, over what its votes foretold."""
        seen: Counter[str] = Counter()
        foretold: defaultdict[str, float] = defaultdict(float)
        for chain, counts in self._labels.items():
            if len(votes := self._votes(chain)) > 1:
                seen.update(counts)
                for name, share in votes.items():
                    foretold[name] += share * counts.total()
        return {name: (seen[name] + 1) / (expected + 1) for name, expected in foretold.items()}

    def shares(self, chain: Sequence[str]) -> dict[str, float]:
        """Each possible relation with its share of the evidence, best first."""
        names = _chain(chain)
        if not self._relations.issuperset(names):
            return {}
        votes = {name: share * self._preferences.get(name, 1) for name, share in self._votes(names).items()}
        evidence = {name: _EXAMPLES_PER_TABLE * share for name, share in _normalised(votes).items()}
        for name, count in self._labels.get(names, Counter()).items():
            evidence[name] = evidence.get(name, 0) + count
        return _normalised(dict(sorted(evidence.items(), key=lambda item: (-item[1], item[0]))))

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
