"""What a reasoner answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from veritool.claims.proof import Proof
from veritool.claims.syntax import Atom

Status = Literal["supported", "contradicted", "unknown"]


@dataclass(slots=True)
class Verdict:
    """Whether a chain of facts joins two entities. It is true in a condition only if it is `grounded`.

    `confidence` is the product of the weights along the proof: 1 if the facts have none, and 0 without a
    proof. `problem` is set if the solver gave up or the engines disagree.
    """

    grounded: bool
    proof: list[str] | None
    confidence: float
    relation: str | list[str] | None
    problem: str | None = None

    def __bool__(self) -> bool:
        return self.grounded

    def as_dict(self) -> dict[str, object]:
        return {
            "grounded": self.grounded,
            "proof": self.proof,
            "confidence": self.confidence,
            "relation": self.relation,
            "problem": self.problem,
        }


@dataclass(frozen=True, slots=True)
class Judgement:
    """Whether a claim itself follows. It is true in a condition only if it is supported.

    The `proof` of a contradicted claim concludes its negation. `unknown_names` maps each name of the claim
    that nothing mentions to the nearest known one, or None.
    """

    claim: Atom
    status: Status
    reason: str
    proof: Proof | None = None
    unknown_names: Mapping[str, str | None] = field(default_factory=dict)
    problem: str | None = None

    @property
    def grounded(self) -> bool:
        return self.status == "supported"

    def __bool__(self) -> bool:
        return self.grounded

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}" + (f"\n{self.proof}" if self.proof else "")

    def as_dict(self) -> dict[str, object]:
        return {
            "claim": str(self.claim),
            "status": self.status,
            "grounded": self.grounded,
            "reason": self.reason,
            "proof": self.proof.as_list() if self.proof else None,
            "unknown_names": dict(self.unknown_names),
            "problem": self.problem,
        }


@dataclass(frozen=True, slots=True)
class Contradiction:
    """Some facts that cannot all hold, each with its proof."""

    kind: Literal["negation", "functional", "acyclic", "disjoint"]
    reason: str
    proofs: tuple[Proof, ...]

    @property
    def claims(self) -> tuple[Atom, ...]:
        return tuple(proof.conclusion for proof in self.proofs)

    def __str__(self) -> str:
        return "\n".join([self.reason, *map(str, self.proofs)])

    def as_dict(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "reason": self.reason,
            "claims": [str(claim) for claim in self.claims],
            "proofs": [proof.as_list() for proof in self.proofs],
        }


def describe_unknown(unknown_names: Mapping[str, str | None]) -> list[str]:
    return [
        f"nothing mentions {name!r}" + (f" (did you mean {match!r}?)" if match is not None else "")
        for name, match in unknown_names.items()
    ]
