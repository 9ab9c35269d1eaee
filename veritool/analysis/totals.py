"""Unbounded proofs about sums: that one quota is never passed, because others are kept.

Take the calls that the quota counts, and cut its window into pieces as long as another quota's. If the last
call of a piece sees all the others in it under that other quota, the piece holds at most its `max`. If each
call's amount is also small enough beside what the others count for it, the sum of the pieces is within
bounds. The solver checks both conditions, for any calls whatever.

proofs/Encode/Analysis/Totals.lean writes the same claims, and `totals_sound` is the argument.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

from veritool.actions.encode.symbolic import ZERO
from veritool.actions.engine.monitor import Monitor
from veritool.actions.policy.rules import QuotaInvariant
from veritool.analysis.limits import Limits
from veritool.analysis.queries import Proof, Query
from veritool.analysis.support import admitting_support
from veritool.analysis.symbolic.builder import IncrementalSolver
from veritool.analysis.symbolic.events import Event, SymbolicHistory
from veritool.analysis.symbolic.history_encoder import HistoryEncoder
from veritool.analysis.targets import Target, TraceSpace
from veritool.smt.folding import all_of, any_of, choose_term, negation
from veritool.smt.terms import Formula, Term, add, lt, num, scale, sub

Claims = Callable[[HistoryEncoder, Sequence[Event]], Iterable[Formula]]


def _quota(monitor: Monitor) -> QuotaInvariant:
    assert isinstance(monitor.rule, QuotaInvariant)
    return monitor.rule


def _governs(encoder: HistoryEncoder, monitor: Monitor, event: Event) -> Formula:
    """Whether the quota guards the event, and its `when` does not exempt it."""
    guarded = event.is_any(encoder.tools(monitor.policy, event, monitor.rule.guards))
    return all_of([guarded, negation(encoder.exempt(monitor, event))])


def _counts(encoder: HistoryEncoder, monitor: Monitor, earlier: Event, event: Event) -> Formula:
    """Whether the quota counts `earlier` when it judges `event`."""
    picks = encoder.verdict_step(monitor, event).picks[0]
    return any_of(picked for picked, row in picks if row.start == earlier.start)


def _value(encoder: HistoryEncoder, monitor: Monitor, event: Event) -> Term:
    assert monitor.translation.amount is not None
    return encoder.verdict_step(monitor, event).term(monitor.translation.amount).number  # type: ignore[no-any-return]


class TotalsAttempt:
    """One try at proving that the quota in a target's `denied_by` never denies.

    kept: the rules that admitted every call, and whose admissions rest on no other call
    """

    def __init__(self, space: TraceSpace, target: Target, limits: Limits) -> None:
        (self._goal,) = target.denied_by
        self._space, self._target, self._limits = space, target, limits
        self.kept = [m for m in target.admitted_by if m in space.monitors and not admitting_support(space, m)]

    def _never(self, calls: int, claims: Claims, shows: str) -> Proof | None:
        """That no sequence of so many admitted calls, which the goal guards, makes the claims true."""
        history = SymbolicHistory(self._limits, sparse=True)
        encoder = HistoryEncoder(history)
        tools = self._space.guarded_by(self._goal)
        events = [history.add_free(tools, timed=True, sessions=True) for _ in range(calls)]
        encoder.admitted(self._goal, events[-1])  # so that the query knows all the goal's constants
        history.builder.assume(
            *map(history.before, events, events[1:]),
            *(encoder.admitted(monitor, event) for monitor in self.kept for event in events),
            *claims(encoder, events),
        )
        encoder.finish()
        with IncrementalSolver(history.builder) as solver:
            if solver.satisfiable():
                return None
        return Proof(tuple(history.builder.opaque), (Query(history.builder.commands, "unsat", shows),))

    def _pieces(self, other: Monitor) -> int:
        """How many of the other quota's windows cover the goal's; 0 if no number of them does."""
        window, piece = _quota(self._goal).within, _quota(other).within
        return 1 if piece is None else 0 if window is None else math.ceil(Fraction(window, piece))

    def alone(self) -> Proof | None:
        """With no earlier call in sight, this leaves the denials that are not about the sum."""
        denial = Target(self._target.tools, (), self._target.denied_by, self._target.well_formed)
        shows = "no call breaks the goal by itself"
        return self._never(1, lambda encoder, events: denial.conditions(encoder, events[0]), shows)

    def groups(self, other: Monitor) -> Proof | None:
        """That of any two calls in one piece that both quotas count, the later sees the earlier."""

        def unseen(encoder: HistoryEncoder, events: Sequence[Event]) -> Iterator[Formula]:
            (first, second, *_), last = events, events[-1]
            yield from (_counts(encoder, self._goal, event, last) for event in events[:-1])
            yield _governs(encoder, self._goal, last)
            yield from (_governs(encoder, other, event) for event in (first, second))
            if (piece := _quota(other).within) is not None:
                yield lt(sub(second.start_time, first.start_time), num(piece))
            yield negation(_counts(encoder, other, first, second))

        shows = f"{other.rule.name!r} adds up any two calls in one of its windows that the goal adds up"
        pair = self._never(2, unseen, f"{shows}, if one is the last")
        triple = pair and self._never(3, unseen, f"{shows}, if neither is")
        return Proof.of([pair, triple]) if pair and triple else None

    def covers(self, others: Sequence[Monitor]) -> Proof | None:
        """That each call's share of the goal's `max` is at most its share of what the others allow."""
        allowed = sum(self._pieces(other) * _quota(other).max for other in others)

        def too_large(encoder: HistoryEncoder, events: Sequence[Event]) -> Iterator[Formula]:
            (call,) = events
            own = _value(encoder, self._goal, call)
            theirs = add(
                choose_term(_governs(encoder, o, call), _value(encoder, o, call), ZERO) for o in others
            )
            yield _governs(encoder, self._goal, call)
            yield lt(scale(_quota(self._goal).max, theirs), scale(allowed or 1, own))

        names = " and ".join(repr(other.rule.name) for other in others) or "no quota"
        shows = f"no call takes more of the goal's `max` than of what {names} would allow"
        return self._never(1, too_large, shows)

    def prove(self) -> Proof | None:
        guarded = set(self._space.guarded_by(self._goal))
        if not guarded or (alone := self.alone()) is None:
            return None
        quotas = (m for m in self.kept if m.rule.kind == "quota" and guarded & set(self._space.guarded_by(m)))
        grouped = {other: proof for other in quotas if self._pieces(other) and (proof := self.groups(other))}
        for others in [list(grouped), *([other] for other in grouped if len(grouped) > 1)]:
            if covers := self.covers(others):
                return Proof.of([alone, *(grouped[other] for other in others), covers])
        return None


def bounded_by_other_quotas(space: TraceSpace, target: Target, limits: Limits) -> Proof | None:
    """A proof that the one quota in `denied_by` never denies."""
    return TotalsAttempt(space, target, limits).prove()
