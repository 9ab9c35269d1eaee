"""The fast engine for Horn rules. NumPy is loaded only to list whole relations of large programs."""

from veritool.claims.horn.model import TooManyFacts
from veritool.claims.horn.program import MAX_DERIVED, Entailment, HornProgram

__all__ = ["MAX_DERIVED", "Entailment", "HornProgram", "TooManyFacts"]
