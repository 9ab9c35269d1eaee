"""Compares the traces that two policies admit.

Verdicts are ordered: allow, ask, deny. Each direction looks for the first call on which one policy is milder
than the other. Where they differ in something that the encoding does not model (cases, `fails_on`,
obligations, `consent_within`), the answer is `unknown`, never a proof.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from veritool.actions.engine.engine import Engine
from veritool.actions.engine.monitor import Monitor
from veritool.actions.engine.requests import consent_within
from veritool.actions.engine.violations import verdict_of
from veritool.actions.policy.policy import Policy
from veritool.actions.policy.rules import MonotonicInvariant, ObligationInvariant, QuotaInvariant
from veritool.analysis.decide import Decider, well_formed_trace
from veritool.analysis.limits import DEFAULT_CALLS, DEFAULT_SECONDS, Limits
from veritool.analysis.queries import Claim, Query, save_claims
from veritool.analysis.symbolic.history_encoder import tool_named
from veritool.analysis.targets import STRENGTH, Target, Trace, TraceSpace, enforced, knows
from veritool.analysis.wording import calls, opaque_note, trace_as_dict, unknown_note
from veritool.files import StrPath

# A rule's labels, and what `_covers` compares for itself.
_SET_APART = ("name", "message", "line", "file", "let", "effect", "max")


class Direction(NamedTuple):
    """Whether one policy is ever milder than the other. True only if it is proved that it is not.

    status:   `never` is for traces of any length, and `bounded` for those of up to `calls` calls
    plain:    where a call in `trace` lacks a value or has an odd one, a trace without such calls
    unproved: the denying policy's rules for which there is no unbounded answer
    asks:     the denying policy has rules that ask, which the answer covers
    queries:  those on which the answer rests. A rule that both policies have needs none
    """

    status: Literal["found", "never", "bounded", "unknown"]
    trace: Trace | None = None
    plain: Trace | None = None
    calls: int = 0
    opaque: tuple[str, ...] = ()
    reason: str = ""
    unproved: tuple[str, ...] = ()
    asks: bool = False
    queries: tuple[Query, ...] = ()

    def __bool__(self) -> bool:
        return self.status == "never"

    def describe(self, admitting: str, denying: str) -> str:
        if self.trace is not None and objection(self.trace) != "denies":
            return f"{admitting} allows a call that {denying} asks about"
        if self.trace is not None and len(self.trace.steps) - 1 in self.trace.asked:
            return f"{admitting} only asks about a call that {denying} denies"
        if self.status == "found":
            return f"{admitting} admits a trace that {denying} denies"
        if self.status == "unknown":
            note = unknown_note(self.reason, self.calls, self.opaque)
            return f"unknown whether {admitting} admits a trace that {denying} denies ({note})"
        extent = "proved for any number of calls"
        if self.status == "bounded":
            extent = f"up to {calls(self.calls)}; not proved for {', '.join(map(repr, self.unproved))}"
        asks = ", and allows nothing that it asks about" * self.asks
        return f"{admitting} admits nothing that {denying} denies{asks} ({extent}{opaque_note(self.opaque)})"

    def as_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name != "queries"}
        return {**fields, "trace": trace_as_dict(self.trace), "plain": trace_as_dict(self.plain)}


def objection(trace: Trace) -> str:
    """What the stricter policy does with the last call."""
    return "asks about" if verdict_of(trace.violations) == "ask" else "denies"


class Comparison(NamedTuple):
    """`looser` is about what the new policy admits and the old denies, and `stricter` the reverse.

    True only if it is proved that the new policy admits nothing that the old denies.
    """

    looser: Direction
    stricter: Direction

    def __bool__(self) -> bool:
        return bool(self.looser)

    @property
    def relation(self) -> Literal["equivalent", "stricter", "no looser", "looser", "incomparable", "unknown"]:
        looser, stricter = self.looser.status, self.stricter.status
        if looser == "never" and stricter in ("bounded", "unknown"):
            return "no looser"
        if "unknown" in (looser, stricter):
            return "unknown"
        if looser == "found":
            return "incomparable" if stricter == "found" else "looser"
        return "stricter" if stricter == "found" else "equivalent"

    @property
    def verdict(self) -> str:
        """The relation, with the bound if it rests on one."""
        bounds = [direction.calls for direction in self if direction.status == "bounded"]
        if self.relation in ("unknown", "no looser") or not bounds:
            return self.relation
        return f"{self.relation} up to {calls(min(bounds))}"

    def as_dict(self) -> dict[str, Any]:
        directions = {"looser": self.looser.as_dict(), "stricter": self.stricter.as_dict()}
        return {"relation": self.relation, "verdict": self.verdict, **directions}

    def save(self, folder: StrPath) -> None:
        """Writes the queries behind each direction, for any SMT solver to check again."""
        sides = {"looser": ("NEW", "OLD"), "stricter": ("OLD", "NEW")}
        named = self._asdict().items()
        save_claims(
            folder, (Claim(name, one.describe(*sides[name]), one.opaque, one.queries) for name, one in named)
        )


def diff(
    old: Policy, new: Policy, *, max_calls: int = DEFAULT_CALLS, seconds: float = DEFAULT_SECONDS
) -> Comparison:
    limits, before, after = Limits.of(max_calls, seconds), Engine(old), Engine(new)
    return Comparison(_direction(after, before, limits.share(0.6)), _direction(before, after, limits))


def _direction(admitting: Engine, denying: Engine, limits: Limits) -> Direction:
    # The call that is looked for is the first such, so neither policy denies the earlier ones.
    everything, rules = TraceSpace([admitting, denying]), enforced([admitting])

    def is_kept(monitor: Monitor) -> bool:
        return any(_covers(own, monitor, everything) for own in admitting.monitors)

    changed = [monitor for monitor in enforced([denying], "ask") if not is_kept(monitor)]
    space = TraceSpace([admitting, denying], [*rules, *(m for m in changed if m.rule.effect == "deny")])
    undeclared = [name for name in space.all_names if knows(admitting, name) and not knows(denying, name)]
    targets = [Target(space.judged_by(m), enforced([admitting], m.rule.effect), (m,)) for m in changed]
    targets.append(Target(tuple(undeclared), rules))
    answers = Decider(space, limits, for_display=True, stop_at_first=True).decide(targets)
    queries = tuple(query for answer in answers.values() for query in answer.queries)
    if trace := next((answer.trace for answer in answers.values() if answer.trace), None):
        open_targets = [t for t in targets if t.tools and (t not in answers or answers[t].outcome != "never")]
        plain = (
            None if trace.well_formed else well_formed_trace(space, open_targets, trace, limits.share(0.5))
        )
        shown = (plain, None) if plain and plain.shortest else (trace, plain)
        return Direction("found", *shown, queries=queries)
    opaque = tuple(dict.fromkeys(note for answer in answers.values() for note in answer.opaque))
    if _cases(admitting.policy) != _cases(denying.policy):
        # The solver takes a case for a tool of its own, so it cannot see a call move from one to another.
        return Direction("unknown", reason="the two policies sort calls into cases differently")
    if excused := _excused(admitting, denying, everything):
        # A trace gives each call one outcome, so it cannot have one fail under one policy alone.
        reason = f"`fails_on` lists more for {', '.join(excused)}, and rules overlook a call that failed"
        return Direction("unknown", reason=reason)
    owed = [m for m in denying.monitors if m.rule.kind == "obligation" and not is_kept(m)]
    if owed:
        names = ", ".join(repr(monitor.rule.name) for monitor in owed)
        return Direction("unknown", reason=f"it drops or changes the obligation {names}, so less may be owed")
    asks = _asks(denying)
    if asks and _asks(admitting) and consent_within(admitting.policy) != consent_within(denying.policy):
        # A consent holds for that long and so does a refusal, so either policy may be the milder.
        return Direction("unknown", reason="`consent_within` differs, and a trace has no consents")
    undecided = {target: answer for target, answer in answers.items() if answer.outcome != "never"}
    if not undecided:
        return Direction("never", opaque=opaque, asks=asks, queries=queries)
    worst = min(undecided.values(), key=lambda answer: (answer.outcome != "unknown", answer.calls))
    unproved = tuple(t.denied_by[0].rule.name if t.denied_by else "unknown_tool" for t in undecided)
    return Direction(worst.outcome, None, None, worst.calls, opaque, worst.reason, unproved, asks, queries)


def _cases(policy: Policy) -> dict[str, list[object]]:
    return {tool: list(cases.items()) for tool, cases in policy.cases.items()}


def _asks(engine: Engine) -> bool:
    return any(rule.effect == "ask" for rule in engine.policy.rules)


def _excused(admitting: Engine, denying: Engine, space: TraceSpace) -> list[str]:
    """The tools whose error is `failed` for one policy and `unknown` for the other, where that matters."""
    heeded = {
        name
        for m in denying.monitors
        if m.rule.effect != "observe" and _overlooks_failures(m)
        for name in space.seen_by(m)
    }
    return [
        name
        for name, tool in admitting.policy.tools.items()
        if name in heeded and not set(tool.fails_on) <= set(tool_named(denying.policy, name).fails_on)
    ]


def _overlooks_failures(monitor: Monitor) -> bool:
    rule = monitor.rule
    return (
        len(monitor.core.selectors) > monitor.translation.own_selectors
        or isinstance(rule, MonotonicInvariant | ObligationInvariant)
        or (isinstance(rule, QuotaInvariant) and not rule.count_failed)
        or any(selector.releasable for selector in monitor.core.selectors)
    )


def _covers(own: Monitor, other: Monitor, space: TraceSpace) -> bool:
    """Whether the first rule is plainly broken whenever the other is, and to no less effect."""
    limit, its_limit = (getattr(monitor.rule, "max", 0) for monitor in (own, other))
    is_as_strict = STRENGTH[own.rule.effect] >= STRENGTH[other.rule.effect] and limit <= its_limit
    return (
        is_as_strict
        and own.rule.guards == other.rule.guards
        and _meaning(own, space) == _meaning(other, space)
    )


def _meaning(monitor: Monitor, space: TraceSpace) -> Sequence[object]:
    """Everything that a rule's verdicts depend on. Rules that are equal in this need no solver."""
    rule, policy = monitor.rule, monitor.policy
    names = [*space.judged_by(monitor), *space.seen_by(monitor)]
    roles = [role for selector in monitor.core.selectors for role in selector.roles]
    named = {*rule.guards, *(action for role in roles for action in role.actions)}
    tools = {
        name: (named.intersection(tool.actions), tool.resource, policy.succeeded_of(tool), tool.adds)
        for name in names
        for tool in [tool_named(policy, name)]
    }
    settings = {option: value for option, value in vars(rule).items() if option not in _SET_APART}
    return rule.kind, settings, tools, policy.facts if rule.kind == "entailed" else ""
