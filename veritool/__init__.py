"""Check what an LLM agent does and says before it takes effect."""

from __future__ import annotations

import importlib

# A name's module is loaded when the name is first used, which keeps `import veritool` quick.
_PUBLIC = {
    "answers": (
        "AnswerReport",
        "ClaimStatus",
        "GroundCheck",
        "Memory",
        "PersistentMemory",
        "CausalGraph",
        "Predictions",
        "check_consistency",
        "extract_fact_slots",
        "calibrate_answers",
        "check_answer",
        "GeometryCheck",
        "GeometryReport",
        "Neighbourhood",
        "PolarityAxis",
        "ForbiddenRegion",
        "Models",
        "ValidatorBank",
        "ValidationFailure",
        "ValidationReport",
        "CitationValidator",
        "PathValidator",
        "JsonBlockValidator",
        "QuoteValidator",
        "SymbolValidator",
        "EchoValidator",
        "CoverageValidator",
        "DeedValidator",
        "EvidenceValidator",
    ),
    "actions.calls": ("CallRecord",),
    "actions.decision": ("Blocked", "Decision", "Violation"),
    "actions.policy": ("Policy",),
    "actions.policy_file": ("load_policy",),
    "actions.rules": (
        "ApprovalInvariant",
        "EntailedInvariant",
        "ExclusiveAccessInvariant",
        "Invariant",
        "MonotonicInvariant",
        "NeverAfterInvariant",
        "OrderingInvariant",
        "ProvenanceInvariant",
        "QuotaInvariant",
        "RequireInvariant",
    ),
    "agent.child": ("ChildAgent",),
    "agent.clients.anthropic": ("AnthropicLLM",),
    "agent.clients.openai": ("OpenAICompatibleLLM",),
    "agent.clients.providers": ("LLMClient",),
    "agent.filesystem": ("builtin_fs_tools",),
    "agent.ledger": ("RejectionLedger",),
    "agent.mcp_client": ("MCPServer", "mcp_tools"),
    "agent.tools": ("AgentTool", "ToolError"),
    "agent.extraction": ("ask_facts", "extract_facts"),
    "agent.grounded": ("GroundedAgent",),
    "agent.replies": ("ModelError", "Reply", "ToolCall"),
    "analysis.certificates": ("Certificate",),
    "store": ("open_store",),
    "analysis.plans": ("OneOf", "PlanReport", "Range"),
    "analysis.repair": ("Repair",),
    "verifier": ("Verifier",),
    "claims.composition": ("CompositionTable",),
    "claims.conformal": ("ConformalReasoner", "Uncalibrated"),
    "claims.horn": ("TooManyFacts",),
    "claims.reasoner": ("GroundedReasoner", "self_ground"),
    "claims.scores.diffusion": ("DiffusionScore",),
    "claims.scores.rules": ("PathRuleScore",),
    "claims.thresholds": ("CalibrationWarning", "conformal_threshold", "false_accept_threshold"),
    "claims.trust": ("clopper_pearson", "transitivity_bounds"),
    "claims.tool": ("TOOL_SPEC", "BoundTool", "openai_tool_spec", "run_tool", "verify_relation"),
    "claims.verdict": ("Judgement", "Verdict"),
    "errors": ("InputError", "MissingExtra", "PolicyError", "StoreError", "VeritoolError"),
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'veritool' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"veritool.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
