"""Puts the questions about one call to Z3."""

from __future__ import annotations

from collections.abc import Sequence

from veritool.actions.core import Question
from veritool.actions.query import LiveQuery, live_query
from veritool.smt.solver import DEFAULT_SECONDS, Query, SolverError
from veritool.smt.terms import render


def solve(questions: Sequence[Question], *, seconds: float = DEFAULT_SECONDS) -> list[bool]:
    """For each question, whether its rule is broken. Raises SolverError unless Z3 decides them all."""
    if not questions:
        return []
    live = live_query(questions)
    with Query(live.script, seconds=seconds) as query:
        if query.outcome == "unsat":
            return [False] * len(questions)
        if query.outcome == "unknown":
            raise SolverError(f"Z3 could not decide the rules: {query.reason}")
        return _broken_rules(live, query)


def _broken_rules(live: LiveQuery, query: Query) -> list[bool]:
    """Reads the model, and makes sure that each violation in it is of the call that was asked about."""
    model = query.values(live.broken)
    verdicts = [model[name] is True for name in live.broken]
    if not any(verdicts):
        raise SolverError("Z3 found a violation, but its model breaks no rule")
    asked = {
        name: value
        for pins, broken in zip(live.pins, verdicts, strict=True)
        if broken
        for name, value in pins.items()
    }
    for name, value in query.values(list(asked)).items():
        if value != asked[name]:
            raise SolverError(f"Z3's model is of another call: {name} is {value}; expected {asked[name]}")
    return verdicts


def script_text(*questions: Question) -> str:
    """The stand-alone SMT-LIB query that is satisfiable exactly when one of these rules is broken."""
    return render(live_query(questions).script)
