"""Checks on where a claim's vector lies. They take any embeddings, as arrays, and need only NumPy."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from veritool.errors import InputError

Array = NDArray[np.float64]

DEFAULT_FLOOR = 0.25
DEFAULT_THRESHOLD = 3.0
DEFAULT_DEAD_ZONE = 0.1


@dataclass(frozen=True, slots=True)
class Fit:
    """How a vector lies to a neighbourhood.

    `inside` is the Mahalanobis distance within the principal subspace, and `residual` the plain distance from
    that subspace. `distance` is the root of `inside² + (residual / floor)²`.
    """

    distance: float
    inside: float
    residual: float


class Neighbourhood:
    """The region around some evidence vectors: their mean, their principal axes and the extent along each.

    An extent is a standard deviation, and at least `floor`, so that one vector, or many alike, still make a
    region. `rank` keeps only that many axes.
    """

    def __init__(self, vectors: ArrayLike, *, floor: float = DEFAULT_FLOOR, rank: int | None = None) -> None:
        points = np.atleast_2d(_array("vectors", vectors, dimensions=(1, 2)))
        if rank is not None and rank < 0:
            raise InputError(f"rank is {rank!r}; expected 0 or more")
        self.floor = _positive("floor", floor)
        self.centre: Array = points.mean(axis=0)
        _, spreads, axes = np.linalg.svd(points - self.centre, full_matrices=False)
        noise = np.abs(points).max() * max(points.shape) * np.finfo(np.float64).eps
        kept = np.flatnonzero(spreads > noise)[:rank]
        self.axes: Array = axes[kept]
        self.extents: Array = np.maximum(spreads[kept] / math.sqrt(len(points)), self.floor)

    def fit(self, vector: ArrayLike) -> Fit:
        offset = _vector("the claim", vector, len(self.centre)) - self.centre
        along = self.axes @ offset
        inside = float(np.linalg.norm(along / self.extents))
        residual = float(np.linalg.norm(offset - along @ self.axes))
        return Fit(math.hypot(inside, residual / self.floor), inside, residual)


class PolarityAxis:
    """The line from a negating pole to an affirming one. A pole is a vector, or several to be averaged."""

    def __init__(
        self, affirming: ArrayLike, negating: ArrayLike, *, dead_zone: float = DEFAULT_DEAD_ZONE
    ) -> None:
        yes = _mean("affirming", affirming)
        no = _vector("negating", _mean("negating", negating), len(yes))
        if not 0 <= dead_zone < 1:
            raise InputError(f"dead_zone is {dead_zone!r}; expected a fraction from 0 to below 1")
        self.dead_zone = dead_zone
        self._midpoint, self._half = (yes + no) / 2, (yes - no) / 2
        if not self._half @ self._half > 0:
            raise InputError("the affirming and negating poles are the same point")

    def position(self, vector: ArrayLike) -> float:
        """1 at the affirming pole, 0 at the midpoint, -1 at the negating pole."""
        offset = _vector("the vector", vector, len(self._midpoint)) - self._midpoint
        return float(offset @ self._half / (self._half @ self._half))

    def inverted(self, claim: ArrayLike, context: ArrayLike) -> bool:
        """Whether the two lie on opposite sides, both clear of the dead zone."""
        low, high = sorted((self.position(claim), self.position(_mean("context", context))))
        return low < -self.dead_zone and high > self.dead_zone


class ForbiddenRegion:
    """A ball that no claim may lie in, its surface included."""

    def __init__(self, centre: ArrayLike, radius: float, *, name: str = "forbidden region") -> None:
        self.centre = _array("centre", centre, dimensions=(1,))
        self.radius = _positive("radius", radius)
        self.name = name

    def contains(self, vector: ArrayLike) -> bool:
        return bool(
            np.linalg.norm(_vector("the claim", vector, len(self.centre)) - self.centre) <= self.radius
        )


@dataclass(frozen=True, slots=True)
class GeometryReport:
    """`neighbourhood` names the best fit. With no evidence there is none, and `fit` is infinite."""

    grounded: bool
    neighbourhood: str | int | None
    fit: Fit
    inverted: bool
    forbidden: list[str]
    too_far: bool

    @property
    def residual(self) -> float:
        return self.fit.residual

    @property
    def passed(self) -> bool:
        return self.grounded and not (self.inverted or self.forbidden or self.too_far)

    def __bool__(self) -> bool:
        return self.passed


class GeometryCheck:
    """Grounding, polarity and bounds together. Each neighbourhood is a `Neighbourhood`, or its vectors.

    The threshold is absolute: being the best of several poor fits grounds nothing. `max_distance` is a plain
    distance, from the nearest neighbourhood's centre.
    """

    def __init__(
        self,
        neighbourhoods: Mapping[str, Neighbourhood | ArrayLike] | Iterable[Neighbourhood | ArrayLike],
        *,
        threshold: float = DEFAULT_THRESHOLD,
        floor: float = DEFAULT_FLOOR,
        polarity: PolarityAxis | None = None,
        forbidden: Iterable[ForbiddenRegion] = (),
        max_distance: float | None = None,
    ) -> None:
        named = neighbourhoods.items() if isinstance(neighbourhoods, Mapping) else enumerate(neighbourhoods)
        self._regions: dict[str | int, Neighbourhood] = {
            name: given if isinstance(given, Neighbourhood) else Neighbourhood(given, floor=floor)
            for name, given in named
        }
        self._threshold = _positive("threshold", threshold)
        self._polarity = polarity
        self._forbidden = list(forbidden)
        self._max_distance = None if max_distance is None else _positive("max_distance", max_distance)

    def check(self, claim: ArrayLike, *, context: ArrayLike | None = None) -> GeometryReport:
        """Polarity is judged against `context`, or else the centre of the best neighbourhood."""
        vector = _array("the claim", claim, dimensions=(1,))
        fits = {name: region.fit(vector) for name, region in self._regions.items()}
        best = min(fits, key=lambda name: fits[name].distance, default=None)
        fit = Fit(math.inf, math.inf, math.inf) if best is None else fits[best]
        if context is None and best is not None:
            context = self._regions[best].centre
        distances = (float(np.linalg.norm(vector - region.centre)) for region in self._regions.values())
        return GeometryReport(
            grounded=fit.distance <= self._threshold,
            neighbourhood=best,
            fit=fit,
            inverted=self._polarity is not None
            and context is not None
            and self._polarity.inverted(vector, context),
            forbidden=[region.name for region in self._forbidden if region.contains(vector)],
            too_far=self._max_distance is not None and min(distances, default=math.inf) > self._max_distance,
        )


def _array(name: str, given: ArrayLike, dimensions: tuple[int, ...]) -> Array:
    try:
        array = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, in rows of one length") from None
    if array.ndim not in dimensions or array.size == 0:
        expected = "a vector" if dimensions == (1,) else "a vector, or a row for each vector"
        raise InputError(f"{name} has the shape {array.shape}; expected {expected}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or an infinity")
    return array


def _vector(name: str, given: ArrayLike, length: int) -> Array:
    vector = _array(name, given, dimensions=(1,))
    if len(vector) != length:
        raise InputError(f"{name} has {len(vector)} dimensions; expected {length}")
    return vector


def _mean(name: str, given: ArrayLike) -> Array:
    mean: Array = np.atleast_2d(_array(name, given, dimensions=(1, 2))).mean(axis=0)
    return mean


def _positive(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{name} is {value!r}; expected a finite number above 0")
    return float(value)
