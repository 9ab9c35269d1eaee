"""Guesses at texts that a regular expression matches. Whoever uses one tests it first."""

from __future__ import annotations

import functools
import importlib
import itertools
import re
import warnings
from typing import Any

_SAMPLES = 8
_LONGEST_REPEAT = 500
_ALPHABET = "a1x0A_ -./@"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


@functools.lru_cache(256)
def samples(pattern: str) -> tuple[str, ...]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = importlib.import_module("re._parser").parse(pattern)
        return tuple(_sequence(tree))
    except (re.error, RecursionError, OverflowError):  # `regex` reads more than `re` does
        return ()


def _sequence(items: Any) -> list[str]:
    choices = [_item(str(operator), operand) for operator, operand in items]
    return ["".join(parts) for parts in itertools.islice(itertools.product(*choices), _SAMPLES)]


def _item(operator: str, operand: Any) -> list[str]:
    match operator:
        case "LITERAL":
            return [chr(operand)]
        case "NOT_LITERAL":
            return _one_of([("NEGATE", None), ("LITERAL", operand)])
        case "ANY":
            return ["a", "b"]
        case "IN":
            return _one_of([(str(kind), what) for kind, what in operand])
        case "BRANCH":
            return [text for branch in operand[1] for text in _sequence(branch)[:2]]
        case "SUBPATTERN":
            return _sequence(operand[3])
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, inner = operand
            times = min(max(least, 1), most, _LONGEST_REPEAT)
            return [(text * times)[: 20 * _LONGEST_REPEAT] for text in _sequence(inner)]
    return [""]


def _one_of(members: list[tuple[str, Any]]) -> list[str]:
    def listed(character: str) -> bool:
        return any(_holds(kind, what, character) for kind, what in members)

    negated = members[0][0] == "NEGATE"
    own = [chr(what) for kind, what in members if kind == "LITERAL"]
    own += [chr(end) for kind, what in members if kind == "RANGE" for end in what]
    return [character for character in dict.fromkeys([*own, *_ALPHABET]) if listed(character) != negated][:3]


def _holds(kind: str, what: Any, character: str) -> bool:
    if kind == "CATEGORY":
        name = str(what)
        return bool(re.match(_CATEGORIES.get(name.rpartition("_")[2], "$^"), character)) != ("NOT" in name)
    if kind == "RANGE":
        return bool(what[0] <= ord(character) <= what[1])
    return kind == "LITERAL" and ord(character) == what
