"""Keeps a call's redacted values out of everything that is written about it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from veritool.actions import rules
from veritool.actions.calls import Call
from veritool.actions.capture import Omitted, capture
from veritool.actions.decision import Violation
from veritool.actions.functions import leaves, scalar_text
from veritool.actions.policy import Policy
from veritool.actions.redaction import Path, first_redacted, redacted_paths
from veritool.actions.steps import ADDED
from veritool.store.durable.codec import pack

REDACTED = Omitted("redacted")
# A value shorter than this would turn up inside other words by chance.
_DISTINCTIVE = 4
_WITHHELD = "the reason is not kept, as it could show a redacted argument"


def is_redacted(value: object) -> bool:
    return isinstance(value, Omitted) and value.what == REDACTED.what


def _without(value: Any, path: Path) -> Any:
    """A copy. Where the path cannot be followed, as into JSON text, all that it has reached goes."""
    if value is None or not path:
        return value if value is None else REDACTED
    if isinstance(value, list):
        return [_without(item, path) for item in value]
    if not isinstance(value, dict):
        return REDACTED
    return {**value, path[0]: _without(value[path[0]], path[1:])} if path[0] in value else value


def _within(value: Any, path: Path) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _within(item, path)
    elif path and isinstance(value, dict):
        yield from _within(value.get(path[0]), path[1:])
    else:
        yield from leaves(value)


def hides_results(policy: Policy) -> bool:
    """A redacted argument that must have a source stands in some message or result, so none is logged."""
    return any(
        first_redacted(rule.values, policy, tool)
        for rule in policy.rules
        if isinstance(rule, rules.ProvenanceInvariant)
        for tool in policy.tools_of(rule.guards)
    )


class Secrets:
    """Those of one call. `known` is false where its arguments come from the log, which lacks them."""

    def __init__(self, paths: list[Path], args: Mapping[str, Any]) -> None:
        whole = capture({path[0]: args[path[0]] for path in paths if path[0] in args})
        values = [value for path in paths for value in _within(whole, path)]
        self._paths = paths
        self.known = not any(map(is_redacted, values))
        texts = {scalar_text(value) for value in values if not isinstance(value, bool | Omitted)}
        spellings = {form.strip().casefold() for text in texts for form in (text, json.dumps(text)[1:-1])}
        self._long = [text for text in spellings if len(text) >= _DISTINCTIVE]
        self._short = [
            rf"(?<!\w){re.escape(text)}(?!\w)" for text in spellings if 0 < len(text) < _DISTINCTIVE
        ]

    @classmethod
    def of(cls, policy: Policy, call: Call, args: Mapping[str, Any]) -> Secrets | None:
        paths = redacted_paths(policy, call.plan.tool)
        return cls(paths, args) if any(path[0] in args for path in paths) else None

    def _shows(self, value: Any, short: bool) -> bool:
        text = scalar_text(value).casefold()
        return any(secret in text for secret in self._long) or (
            short and any(re.search(pattern, text) for pattern in self._short)
        )

    def scrub(self, value: Any, *, short: bool = True) -> Any:
        """Captured data without any text or number in which a secret stands."""
        if isinstance(value, list):
            return [self.scrub(item, short=short) for item in value]
        if isinstance(value, dict):
            if any(self._shows(name, False) for name in value):
                return REDACTED
            return {name: self.scrub(item, short=short) for name, item in value.items()}
        if value is None or isinstance(value, bool | Omitted):
            return value
        return REDACTED if not self.known or self._shows(value, short) else value

    def arguments(self, captured: Any) -> Any:
        for path in self._paths:
            captured = _without(captured, path)
        if not self.known or not isinstance(captured, dict):
            return captured
        return {name: self.scrub(value, short=False) for name, value in captured.items()}

    def result(self, captured: Any) -> Any:
        return self.scrub(captured) if self.known or captured is None else REDACTED

    def scrub_evidence(self, call: Call) -> None:
        """A field or fact that repeats a secret is lost to the rules. Sources are digests anyway."""
        for part in call.parts:
            evidence = part.evidence or {}
            for name, items in evidence.items():
                if name != ADDED:
                    evidence[name] = self.scrub(items, short=False)
                elif isinstance(part.step.monitor.rule, rules.EntailedInvariant):
                    evidence[name] = [fact._replace(args=self._constants(fact.args)) for fact in items]
                elif not self.known:
                    evidence[name] = []  # there is no telling which values only echo the arguments

    def _constants(self, constants: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(self.scrub(constant, short=False)) for constant in constants)

    def could_show(self, violation: Violation, policy: Policy, call: Call) -> bool:
        if violation.kind == "error" or call.faults:
            return True
        # A reason may spell a value in other ways (cut short, in lower case), so searching it is not enough.
        read = () if violation.index is None else policy.rules[violation.index].expressions
        return first_redacted(read, policy, call.plan.tool) is not None or self._shows(
            violation.reason, False
        )


def logged_violation(violation: Violation, secrets: Secrets | None, call: Call) -> dict[str, Any]:
    """Earlier calls are named by position, so that pruning them leaves no copy."""
    reason, values = violation.reason, capture(dict(violation.values))
    if secrets is not None:
        values = secrets.scrub(values, short=False)
        if secrets.could_show(violation, call.plan.policy, call):
            reason, values = _WITHHELD, {}
    return {
        "rule": violation.rule,
        "kind": violation.kind,
        "index": violation.index,
        "reason": reason,
        "message": violation.message,
        "calls": [earlier.position for earlier in violation.calls if earlier.position],
        "values": pack(values),
    }
