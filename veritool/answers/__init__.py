"""Check what an agent says against memories, documents, tool results and its own deeds."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veritool.answers.consistency.causal import CausalGraph, CausalVerdict
    from veritool.answers.consistency.formal import ConsistencyReport, check_consistency
    from veritool.answers.consistency.predictions import Prediction, Predictions
    from veritool.answers.documents.calibration import calibrate_answers
    from veritool.answers.documents.check import check_answer
    from veritool.answers.geometry import (
        ForbiddenRegion,
        GeometryCheck,
        GeometryReport,
        Neighbourhood,
        PolarityAxis,
    )
    from veritool.answers.memories.groundcheck import GroundCheck, extract_fact_slots
    from veritool.answers.memories.memory import Memory
    from veritool.answers.memories.persistent import PersistentMemory
    from veritool.answers.models import Models
    from veritool.answers.reading.fact import Fact
    from veritool.answers.report import AnswerReport, CheckedClaim, ClaimStatus, ContradictionDetail, Evidence
    from veritool.answers.validators.bank import ValidationFailure, ValidationReport, ValidatorBank
    from veritool.answers.validators.citations import CitationValidator
    from veritool.answers.validators.coverage import CoverageValidator
    from veritool.answers.validators.deeds import DeedValidator
    from veritool.answers.validators.echo import EchoValidator
    from veritool.answers.validators.evidence import EvidenceValidator
    from veritool.answers.validators.json_blocks import JsonBlockValidator
    from veritool.answers.validators.paths import PathValidator
    from veritool.answers.validators.quotes import QuoteValidator
    from veritool.answers.validators.symbols import SymbolValidator

# A module is imported when one of its names is first used: some need NumPy or Z3.
_HOMES = {
    "CausalGraph": "consistency.causal",
    "CausalVerdict": "consistency.causal",
    "ConsistencyReport": "consistency.formal",
    "check_consistency": "consistency.formal",
    "Prediction": "consistency.predictions",
    "Predictions": "consistency.predictions",
    "PersistentMemory": "memories.persistent",
    "Fact": "reading.fact",
    "GroundCheck": "memories.groundcheck",
    "Memory": "memories.memory",
    "extract_fact_slots": "memories.groundcheck",
    "AnswerReport": "report",
    "CheckedClaim": "report",
    "ClaimStatus": "report",
    "ContradictionDetail": "report",
    "Evidence": "report",
    "check_answer": "documents.check",
    "Models": "models",
    "ValidatorBank": "validators.bank",
    "ValidationFailure": "validators.bank",
    "ValidationReport": "validators.bank",
    "CitationValidator": "validators.citations",
    "PathValidator": "validators.paths",
    "JsonBlockValidator": "validators.json_blocks",
    "QuoteValidator": "validators.quotes",
    "SymbolValidator": "validators.symbols",
    "EchoValidator": "validators.echo",
    "CoverageValidator": "validators.coverage",
    "DeedValidator": "validators.deeds",
    "EvidenceValidator": "validators.evidence",
    "GeometryCheck": "geometry",
    "GeometryReport": "geometry",
    "Neighbourhood": "geometry",
    "PolarityAxis": "geometry",
    "ForbiddenRegion": "geometry",
    "calibrate_answers": "documents.calibration",
}

__all__ = [
    "AnswerReport",
    "CausalGraph",
    "CausalVerdict",
    "CheckedClaim",
    "CitationValidator",
    "ClaimStatus",
    "ConsistencyReport",
    "ContradictionDetail",
    "CoverageValidator",
    "DeedValidator",
    "EchoValidator",
    "Evidence",
    "EvidenceValidator",
    "Fact",
    "ForbiddenRegion",
    "GeometryCheck",
    "GeometryReport",
    "GroundCheck",
    "JsonBlockValidator",
    "Memory",
    "Models",
    "Neighbourhood",
    "PathValidator",
    "PersistentMemory",
    "PolarityAxis",
    "Prediction",
    "Predictions",
    "QuoteValidator",
    "SymbolValidator",
    "ValidationFailure",
    "ValidationReport",
    "ValidatorBank",
    "calibrate_answers",
    "check_answer",
    "check_consistency",
    "extract_fact_slots",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value
