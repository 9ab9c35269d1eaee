"""The `confidential` rule: its first selector is kept as a table of secrets in place of cells."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from veritool.actions.core import Question, Selector
from veritool.actions.engine.monitor import Monitor, Part, Slot, Step, Test
from veritool.actions.engine.summary import Summary
from veritool.actions.engine.values import GuardedValues, row_of
from veritool.actions.engine.violations import Violation
from veritool.actions.language.calls import USER, Call, Scope
from veritool.actions.language.capture import Gaps, Omitted, capture, is_whole
from veritool.actions.language.expressions import Expression
from veritool.actions.language.functions import leaves, member, parsed
from veritool.actions.matching.secrets import (
    ANY,
    MAX_TEXT,
    UNKNOWN,
    Secrets,
    Sent,
    field_names,
    fields_at_any_depth,
    fields_named,
    pieces_of,
)
from veritool.actions.policy import rules
from veritool.actions.policy.redaction import Path, result_paths
from veritool.actions.policy.sources import counted_parts
from veritool.actions.policy.tools import Tool
from veritool.errors import is_slip_for

_LIMIT = f"is not plain data, or has over {MAX_TEXT:,} characters"
_WITHHELD = "the reason is withheld, as it would show a confidential value"


class ConfidentialMonitor(Monitor):
    rule: rules.ConfidentialInvariant

    def _summary(self, index: int, selector: Selector) -> Summary:
        if index > 0:
            return super()._summary(index, selector)
        self.table = self._slot_name([tuple(entry) for entry in self.rule.sources])
        self.slots.append(Slot(self.table, "secrets", self.rule.across_sessions))
        summary = Summary(selector, slot="")
        summary.limits = True  # though only once a call has returned
        return summary

    def _check(self) -> Test:
        return lambda scope, call, part: not self.leaks(scope, part)

    def leaks(self, scope: Scope, part: Part) -> Mapping[str, Call]:
        """Each secret that the call holds, with an earlier call that returned it."""
        sent: Sent = part.subject
        return sent.held(scope[self.table])

    def reason(self, scope: Scope, part: Part) -> str:
        """It shows no value, as a reason goes to logs and listeners."""
        leaks = self.leaks(scope, part)
        piece, source = min(leaks.items(), key=lambda leak: (leak[0] in (ANY, UNKNOWN), leak[1].finish))
        what = "a user's message" if source.tool == USER else f"a result of {source.tool}"
        read = " or ".join(value.written for value in self.rule.values)
        if piece == UNKNOWN:
            return f"{what} is confidential but {_LIMIT}, so {read} may hold a part of it"
        if piece == ANY:
            return f"{read} {_LIMIT}, so it may hold a confidential value from {what}"
        return f"{read} holds a confidential value from {what}"

    def without_secrets(self, scope: Scope, other: Violation) -> Violation:
        """Another rule's reason may quote the very value that this one keeps in."""
        shown = capture([other.reason, [*other.values.values()], [call.args for call in other.calls]])
        if not Sent(shown).held(scope[self.table]).keys() - {UNKNOWN}:
            return other
        return other._replace(reason=_WITHHELD, values={}, calls=())

    def questions(self, scope: Scope, call: Call, part: Part, engine: str = "fast") -> list[Question]:
        (base,) = super().questions(scope, call, part, engine)
        sources = {source.start: source for source in self.leaks(scope, part).values()}
        return [base._replace(rows=(tuple(row_of(sources[at]) for at in sorted(sources)), *base.rows[1:]))]

    def step(self, tool: Tool) -> Step:
        step = super().step(tool)
        if (parts := counted_parts(self.rule.sources, tool)) is not None:
            paths = [path for part in parts for path in result_paths(part)]
            step.also_adds(
                self.table, functools.partial(_secrets, parts, _Paths(self.rule.name, paths)), always=True
            )
        if step.test is not None:
            step.subject = functools.partial(_sent, GuardedValues(self.rule.values, tool.resource))
        return step


def _sent(values: GuardedValues, call: Call, part: Part) -> Sent:
    return Sent(values.data(call))


class _Paths:
    """Those that a rule names in one tool's result."""

    def __init__(self, rule: str, paths: list[Path]) -> None:
        self._rule, self._paths = rule, paths
        # Only the warning goes by this, since a verdict must be the same in every process.
        self._never_found = set(paths)

    def elsewhere(self, call: Call) -> list[Any]:
        """The field of a path that misses may stand elsewhere, be written out in a text, or be misspelt."""
        missed = [path for path in self._paths if _misses(path, parsed(call.result))]
        self._never_found.intersection_update(missed)
        whole, values = capture(call.result) if missed else None, []
        for path in missed:
            if not (found := _values_at(whole, path)):
                others = field_names(whole).difference(*self._paths)
                meant = sorted(name for name in others if is_slip_for(path[-1], name))
                found = [_values_at(whole, (*path[:-1], name)) for name in meant]
                if not others or call.outcome != "ok":
                    values += found
                    continue
                if path in self._never_found:
                    self._warn(call.tool, path, meant)
            self._never_found.discard(path)
            values += found
        return values

    def _warn(self, tool: str, path: Path, meant: list[str]) -> None:
        import logging  # a hook's process is quicker without it

        effect = f"it guards {meant[0]!r} in its place" if meant else "if that is misspelt, it guards nothing"
        message = "the rule %r names result.%s, which %s has not returned: %s"
        logging.getLogger("veritool").warning(message, self._rule, ".".join(path), tool, effect)


def _values_at(result: Any, path: Path) -> list[Any]:
    return [*fields_at_any_depth(result, path), *fields_named(result, path[-1:])]


def _secrets(parts: tuple[Expression, ...], paths: _Paths, call: Call) -> list[Secrets]:
    if call.result is None:
        return []
    faults = call.faults
    try:
        found: list[Any] = [capture(part.evaluate(call)) for part in parts]
        pieces = pieces_of(found)
        if UNKNOWN in pieces and is_whole(found):  # too long, so there is no use in reading the rest
            return [Secrets(call, pieces)]
        # Where the parts cannot be told from the rest, as in prose, the whole result is confidential.
        is_prose = isinstance(parsed(call.result), str) and None in found
        if not parts or is_prose or UNKNOWN in pieces or call.faults != faults:
            pieces = pieces_of(capture(call.result), with_fields=not parts) | (pieces - {UNKNOWN})
        pieces |= pieces_of(paths.elsewhere(call))
    except Exception:
        pieces = frozenset({UNKNOWN})
    finally:
        call.faults = faults
    return [Secrets(call, pieces)] if pieces else []


def _misses(path: Path, result: Any) -> bool:
    """In the whole, or in some element of a list."""
    found = functools.reduce(member, path, result)
    return type(found) is Gaps or all(isinstance(leaf, Omitted) for leaf in leaves(capture(found)))
