"""Connectives that leave out a literal `true` or `false`, as `proofs/Encode/Smt/Fold.lean` does."""

from __future__ import annotations

from collections.abc import Iterable

from veritool.smt.terms import FALSE, TRUE, Formula, Term, and_, bool_ite, not_, or_, real_ite


def negation(operand: Formula) -> Formula:
    if operand == TRUE:
        return FALSE
    return TRUE if operand == FALSE else not_(operand)


def all_of(operands: Iterable[Formula]) -> Formula:
    kept = [operand for operand in operands if operand != TRUE]
    return FALSE if FALSE in kept else and_(kept)


def any_of(operands: Iterable[Formula]) -> Formula:
    kept = [operand for operand in operands if operand != FALSE]
    return TRUE if TRUE in kept else or_(kept)


def choose_term(test: Formula, yes: Term, no: Term) -> Term:
    if test == TRUE:
        return yes
    return no if test == FALSE else real_ite(test, yes, no)


def choose_formula(test: Formula, yes: Formula, no: Formula) -> Formula:
    if test == TRUE:
        return yes
    return no if test == FALSE else bool_ite(test, yes, no)
