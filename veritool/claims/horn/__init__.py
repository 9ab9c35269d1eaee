"""The fast engine for Horn rules. It needs nothing outside the standard library."""

from veritool.claims.horn.model import TooManyFacts
from veritool.claims.horn.program import MAX_DERIVED, Entailment, HornProgram

__all__ = ["MAX_DERIVED", "Entailment", "HornProgram", "TooManyFacts"]
