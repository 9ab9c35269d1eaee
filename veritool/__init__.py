"""Check what an LLM agent does and says before it takes effect."""

from __future__ import annotations

import importlib

# A name's module is loaded when the name is first used, which keeps `import veritool` quick.
_PUBLIC = {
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
    "verifier": ("Verifier",),
    "errors": ("InputError", "MissingExtra", "PolicyError", "VeritoolError"),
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
