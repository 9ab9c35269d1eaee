"""Diffusion along the claim's own relation, which suits a transitive relation with noisy edges."""

from __future__ import annotations

from functools import lru_cache, partial

from veritool.claims.reasoner import GroundedReasoner


class DiffusionScore:
    """Call it with `(subject, relation, object)` for that entry of Σ αᵏPᵏ. Later facts are not seen."""

    def __init__(self, reasoner: GroundedReasoner, *, alpha: float = 0.6, depth: int = 8) -> None:
        self._operators = reasoner.operators()
        self._row = lru_cache(maxsize=64)(partial(self._operators.diffusion_vector, alpha=alpha, depth=depth))

    def __call__(self, subject: str, relation: str, object: str) -> float:
        operators = self._operators
        if relation not in operators.relations or subject not in operators or object not in operators:
            return 0.0
        return float(self._row(subject, relation)[operators.index(object)])
