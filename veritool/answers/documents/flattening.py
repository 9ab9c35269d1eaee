"""Sentences and records as one premise in prose, which is what an entailment model was trained on.

It reads `valid: no` as "valid", and cannot tell that 20:00 is 8 pm or that 0.035 is 3.5%. So a flag that is
off gets a sentence of its own, and a value that the claim gives is spelt as the claim spells it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from numbers import Number

from veritool.answers.documents.figures import Figures, is_moment, unit_named
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_failure, is_pending, is_state_word, truth_of
from veritool.answers.documents.sources import Leaf
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.trees import keys_of, record_of
from veritool.answers.values import TypedValue
from veritool.regexes import regex

_ADJECTIVE = regex(r"^(?:is|in|on|good) |^\w+(?:ed|able|ible|ic|ive|ous|proof|free|less)\b")
_SNAKE_CASE = regex(r"[A-Za-z]+(?:_[A-Za-z]+)+")
_DATE_AND_TIME = regex(r"(?<=\d)T(?=\d\d:)")
_IN_FULL = {"eta": "expected to arrive", "qty": "quantity", "temp": "temperature", "dob": "date of birth"}


def premise_of(
    pieces: Iterable[Piece], claim: Statement, figures: Figures, changed: Collection[Piece]
) -> str:
    """In the order of the evidence."""
    ordered = sorted(pieces, key=lambda piece: piece.number)
    texts = _as_claimed(ordered, claim, figures)
    has_zero = any(value.amount == 0 and not is_moment(value) for value in claim.values)
    parts = []
    for record, group in groupby(ordered, key=lambda p: record_of(p.leaf.path) if p.is_field else p.leaf):
        own = list(group)
        if isinstance(record, Leaf):
            said = " ".join(texts[p] if texts[p][-1:] in '.!?。"”' else f"{texts[p]}." for p in own)
            parts.append(f"The {record.keys[-1]} says: {said}" if record.keys else said)
            continue
        name = " ".join(keys_of(record)[-1:])
        off = [f for f in own if f.leaf.keys and (truth_of(f) is False or (f.text == "0" and not has_zero))]
        said = ", ".join(told(f, texts[f], is_changed=f in changed) for f in own if f not in off)
        if said:
            parts.append(f"{name.capitalize()}: {said}." if name else f"{said[:1].upper()}{said[1:]}.")
        elif name:
            parts.append(f"{name.capitalize()}:")
        parts += map(_denial, off)
        if (has_failed := any(map(is_failure, own))) or any(map(is_pending, own)):
            parts.append("It did not happen." if has_failed else "It has not happened yet.")
    return " ".join(parts)


def told(field: Piece, text: str, *, is_changed: bool = False) -> str:
    """A field with its key. `text` stands for its value."""
    key, value = _key(field), field.leaf.value
    if (unit := _unit(field)) and text == field.text:
        text = f"{text} {unit}"
    if _SNAKE_CASE.fullmatch(text):
        text = text.replace("_", " ")
    if not key:
        return text
    if isinstance(value, bool):
        return f"{key}: {'yes' if value else 'no'}"
    if value is None:
        return f"{key}: unknown"
    return f"{key}: changed to {text}" if is_changed else f"{key}: {text}"


def _unit(field: Piece) -> str:
    key = "".join(field.leaf.keys[-1:])
    return unit_named(key) if " " in key and isinstance(field.leaf.value, Number) else ""


def _key(field: Piece) -> str:
    """Without its unit, and in whole words."""
    words = "".join(field.leaf.keys[-1:]).split()
    return " ".join(_IN_FULL.get(word, word) for word in (words[:-1] if _unit(field) else words))


def _denial(flag: Piece) -> str:
    key = _key(flag)
    if _ADJECTIVE.search(key) or is_state_word(key.partition(" ")[0]):
        return f"It is not {key.removeprefix('is ')}."
    return f"It has no {key.removeprefix('has ')}."


def _as_claimed(pieces: list[Piece], claim: Statement, figures: Figures) -> dict[Piece, str]:
    edits: dict[Piece, dict[tuple[int, int], str]] = {piece: {} for piece in pieces}
    # A bare "9:00" could be either, and on a clock of 24 hours it is the morning, which thus comes last.
    for value in sorted(claim.values, key=lambda value: value.parts[1:] != (1,)):
        for piece, held in _spelt_otherwise(value, figures):
            if piece in edits and held in (one.value for one in figures.of_piece[piece]):
                edits[piece][held.span] = "-" * (held.amount < 0) + value.text.lstrip("+-−")
    texts = {}
    for piece, own in edits.items():
        text = _DATE_AND_TIME.sub(" ", piece.text) if piece.is_field else piece.text
        for (start, end), new in sorted(own.items(), reverse=True):
            text = text[:start] + new + text[end:]
        texts[piece] = text
    return texts


def _spelt_otherwise(value: TypedValue, figures: Figures) -> Iterator[tuple[Piece, TypedValue]]:
    """A plain number is left as it is: to give it the claim's unit would take the claim for granted."""
    for held, piece, _ in figures.holders(value) if value.bound == "=" else ():
        is_alike = value.kind == held.kind and (value.kind in ("time", "quantity", "percent"))
        is_alike &= value.kind != "time" or held.parts[1] in (None, value.parts[1])
        is_day = value.kind == held.kind == "date" and piece.is_field and value.parts[2] is not None
        is_share = value.kind == "percent" and held.kind == "number" and value.figure != abs(held.figure)
        if held.bound == "=" and (is_alike or is_day or is_share) and " - " not in held.text:
            yield piece, held
