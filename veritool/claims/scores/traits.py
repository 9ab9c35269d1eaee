"""Rules that hold constants, such as `speaks(X, french) :- citizen(X, belgium)`.

A trait is a step with the entity that it leads to. There are too many such rules to list, so those that
bear on a claim are counted when it is scored. The claim's own fact is left out of every count.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from veritool.claims.scores.network import Network, reverse
from veritool.claims.scores.paths import PESSIMISM

Vector = npt.NDArray[np.float64]
Trait = tuple[int, int]

FLOOR = 1e-3


class _Profile(NamedTuple):
    """An entity's traits, and the holders of each, end to end from `offsets` on."""

    traits: dict[Trait, int]
    weights: Vector
    rarities: Vector
    sizes: npt.NDArray[np.intp]
    offsets: npt.NDArray[np.intp]
    holders: npt.NDArray[np.intp]


class Traits:
    def __init__(self, network: Network) -> None:
        self._network = network
        size = len(network.names)
        self._holders = {
            (reverse(step), value): np.fromiter(holders, np.intp)
            for step, edges in enumerate(network.along)
            for value, holders in edges.items()
        }
        self._users = [np.fromiter(edges, np.intp) for edges in network.along]
        self._mass = np.zeros(size)
        for holders in self._holders.values():
            self._mass[holders] += math.log1p(size / len(holders))
        self._profile = lru_cache(maxsize=256)(self._gather)

    def _gather(self, entity: int) -> _Profile:
        network = self._network
        traits = [(step, value) for value, steps in network.around[entity].items() for step in steps]
        groups = [self._holders[trait] for trait in traits]
        sizes = np.fromiter(map(len, groups), np.intp)
        return _Profile(
            {trait: place for place, trait in enumerate(traits)},
            np.array([network.weight(entity, *trait) for trait in traits]),
            np.log1p(len(network.names) / sizes),
            sizes,
            np.cumsum(sizes) - sizes,
            np.concatenate(groups),
        )

    def _others_with(self, entity: int, step: int, value: int) -> Vector:
        """For each other entity, the weight with which it has the trait."""
        has = np.zeros(len(self._network.names))
        if holders := self._network.ends(value, reverse(step)):
            has[self._holders[step, value]] = np.fromiter(holders.values(), float)
        has[entity] = 0
        return has

    def _confidences(self, profile: _Profile, has: Vector, own: int | None) -> Vector:
        shared = np.add.reduceat(has[profile.holders], profile.offsets)
        confidences: Vector = profile.weights * shared / (profile.sizes - 1 + PESSIMISM)
        if own is not None:
            confidences[own] = 0
        return confidences

    def rules(self, entity: int, step: int, value: int) -> list[tuple[float, Trait]]:
        """The entity's traits that suggest this one, each with its confidence."""
        profile = self._profile(entity)
        has = self._others_with(entity, step, value)
        confidences = self._confidences(profile, has, profile.traits.get((step, value)))
        return [
            (float(confidences[place]), trait)
            for trait, place in profile.traits.items()
            if confidences[place]
        ]

    def features(self, entity: int, step: int, value: int) -> list[float]:
        """Some measures of how well the trait would fit the entity."""
        profile = self._profile(entity)
        own = profile.traits.get((step, value))
        is_stated = own is not None
        has = self._others_with(entity, step, value)
        confidences = self._confidences(profile, has, own)
        best = np.sort(confidences)[::-1][:3]
        others = len(confidences) - is_stated
        popularity = float(has.sum())
        siblings = len(self._network.ends(entity, step)) - is_stated
        return [
            math.log1p(popularity),
            float(popularity == 0),
            math.log(FLOOR + popularity / len(self._users[step])),
            math.log1p(siblings),
            float(siblings == 0),
            math.log1p(others),
            float(best[0]),
            math.log(FLOOR + best[0]),
            math.log(FLOOR + best.sum() / 3),
            math.log(FLOOR + confidences.sum() / max(others, 1)),
            *self._votes(entity, step, profile, has, own),
        ]

    def _votes(self, entity: int, step: int, profile: _Profile, has: Vector, own: int | None) -> list[float]:
        """How much the entities that share its rare traits, and use this relation, have the trait."""
        rarities = profile.rarities.copy()
        if own is not None:
            rarities[own] = 0
        users = self._users[step]
        overlap = np.bincount(profile.holders, np.repeat(rarities, profile.sizes), len(has))
        overlap[entity] = 0
        likeness = overlap[users] / np.sqrt(self._mass[users] * max(rarities.sum(), 1))
        votes = has[users]
        soft = likeness * likeness
        sharp = soft * soft * soft
        shares = [math.log(FLOOR + float((each * votes).sum() / (each.sum() or 1))) for each in (soft, sharp)]
        return [*shares, float((likeness * votes).max())]
