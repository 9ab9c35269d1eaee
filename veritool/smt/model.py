"""Reads a solver's answer to `get-value`, exactly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

Model = dict[str, bool | int | Fraction]


def read_model(reply: str, names: Sequence[str]) -> Model:
    """Raises ValueError unless `reply` gives a value to each of `names`, in that order."""
    # Every operator in a value has a fixed number of operands, so the brackets say nothing.
    words = iter(reply.replace("(", " ").replace(")", " ").split())
    model: Model = {}
    for name in names:
        if next(words, None) != name:
            raise ValueError(f"it has no value for {name}")
        model[name] = _value(words)
    if next(words, None) is not None:
        raise ValueError("it has values that were not asked for")
    return model


def _value(words: Iterator[str]) -> bool | int | Fraction:
    word = next(words, "")
    if word in ("true", "false"):
        return word == "true"
    if word == "-":
        return -_value(words)
    if word == "/":
        return Fraction(_value(words), _value(words))
    whole = word.removesuffix(".0")
    return int(whole) if whole.isdigit() else Fraction(word)
