"""Sums that an answer shows."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from veritool.answers.documents.figures import is_moment
from veritool.answers.documents.findings import Finding
from veritool.answers.documents.statements import Statement
from veritool.answers.report import ClaimStatus
from veritool.answers.values import TypedValue
from veritool.regexes import regex

_OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SIGNS = {
    "plus": "+",
    "minus": "-",
    "times": "*",
    "×": "*",
    "x": "*",
    "−": "-",
    "–": "-",
    "÷": "/",
    "equals": "=",
}
_LABEL = regex(r"\([^()\d+=×]*\)")
_SIGN = regex(r"[()+*×÷=−]|(?<![^\W\d])[-–/](?![^\W\d])|\b(?:plus|minus|times|x|equals)\b|[,;:]")
_EQUATION = regex(r"[=+]|equals|plus|minus")
_MAKES = ("is", "makes", "comes to")
_GROUPED = regex(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?![\d.,])")
_MOST_WORDS = 6
_MOST_TERMS = 12


def wrong_sum(statement: Statement) -> tuple[Finding | None, list[TypedValue]]:
    """The first equation that is wrong, and the results of those that are right."""
    results = []
    for terms, signs, result in _equations(statement):
        outcomes = _endings(terms, signs)
        *grouped, total = map(_in_thousands, (*terms, result))
        if any(_agrees(outcome, result) for outcome in outcomes) or (
            grouped != terms and any(_agrees(outcome, total) for outcome in _endings(grouped, signs))
        ):
            results.append(result)
        elif outcomes:
            shown = statement.text[terms[0].start : terms[-1].end]
            reason = f"{shown} is {float(outcomes[0]):.10g}, not {result.text}"
            return Finding(ClaimStatus.CONTRADICTED, reason, result.text), results
    return None, results


def _endings(terms: Sequence[TypedValue], signs: Sequence[str]) -> list[Fraction]:
    """What the terms come to, from each on: the first may belong to the words before the sum."""
    return [outcome for at in range(len(terms) - 1) for outcome in _outcomes(terms[at:], signs[at:])]


def _in_thousands(value: TypedValue) -> TypedValue:
    """A bare sum does not show its language, and in many "1.050" is a thousand and fifty."""
    if not _GROUPED.search(value.text) or value.figure >= 1000:
        return value
    return replace(value, amount=value.amount * 1000, step=value.step * 1000)


def _agrees(outcome: Fraction, result: TypedValue) -> bool:
    slack = abs(result.amount) / 10 if result.bound == "~" else result.step / 2
    sizes = (outcome, outcome * result.scale, outcome * 100) if result.kind != "money" else (outcome,)
    return any(abs(abs(size) - abs(result.amount)) <= slack for size in sizes)


def _equations(statement: Statement) -> Iterator[tuple[list[TypedValue], list[str], TypedValue]]:
    """Each run of terms before an equals sign, with the signs and brackets in front of and after each."""
    text, values = statement.text, statement.values
    if not _EQUATION.search(text):
        return
    edges = pairwise([0, *(edge for value in values for edge in value.span), len(text)])
    between = [text[start:end] for start, end in list(edges)[::2]]
    # "Twice $20 plus $5 is $45" has a term in words, so a mere "is" ends only a sum that has nothing else.
    is_bare = all(gap.strip() in ("", "plus", "+", *_MAKES) for gap in between[:-1])
    gaps = ["=" if is_bare and gap.strip() in _MAKES else _signs(gap) for gap in between]
    for at, value in enumerate(values):
        # "Minus $50" was read as one value.
        gaps[at] = gaps[at] or "+" * (at > 0 and value.text.startswith("minus"))
    for at, value in enumerate(values):
        if not at or gaps[at].lstrip(")") != "=" or _is_operator(gaps[at + 1]):
            continue
        first = at - 1
        while first and _is_operator(gaps[first]) and at - first < _MOST_TERMS:
            first -= 1
        terms = values[first:at]
        if not any(is_moment(term) or term.bound == ".." for term in (*terms, value)):
            yield terms, [*gaps[first:at], gaps[at].rstrip("=")], value


def _signs(gap: str) -> str:
    gap = _LABEL.sub(" ", gap)
    signs = "".join(_SIGNS.get(sign, sign) for sign in _SIGN.findall(gap))
    return signs if len(gap.split()) <= _MOST_WORDS else f",{signs}"


def _is_operator(signs: str) -> bool:
    return signs.lstrip(")").rstrip("(") in ("+", "-", "*", "/")


def _outcomes(terms: Sequence[TypedValue], signs: Sequence[str]) -> Iterator[Fraction]:
    """What the terms may come to. In "$80 + 10%" the share is of the amount."""
    opening = "(" * (len(signs[0]) - len(signs[0].rstrip("(")))
    body = "".join(f"{place}{sign}" for place, sign in enumerate(signs[1:]))
    has_share = any(term.kind == "percent" for term in terms)
    for share in (1, Fraction(1, 100), terms[0].amount / 100) if has_share else (1,):
        amounts = [term.amount * (share if term.kind == "percent" else 1) for term in terms]
        for numbers in (amounts, [term.figure for term in terms]):
            for source in (opening + body, body):
                try:
                    yield _evaluated(ast.parse(source, mode="eval").body, numbers)
                except (SyntaxError, ZeroDivisionError):
                    continue


def _evaluated(node: ast.expr, numbers: Sequence[Fraction]) -> Fraction:
    """A constant in the tree is the place of a number."""
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_evaluated(node.left, numbers), _evaluated(node.right, numbers))
    assert isinstance(node, ast.Constant) and isinstance(node.value, int)
    return numbers[node.value]
