"""Compare a statement with the fields that say yes or no, hold nothing, or name a state."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veritool.answers.documents.alignment import Alignment
from veritool.answers.documents.findings import Finding, absence, conflict
from veritool.answers.documents.records import Records
from veritool.answers.documents.sources import Path, dotted
from veritool.answers.documents.vocabulary import OPPOSITES, SAME_SIDE
from veritool.answers.documents.words import stem_of

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False, "none": False}
_UNKNOWN = re.compile(
    r"\b(?:unknown|unclear|unspecified|null|no (?:\w+ )?(?:information|data|details?|mention)"
    r"|information (?:\w+ ){0,9}not"
    r"|(?:not|n't) (?:\w+ ){0,2}(?:specif|mention|list|state|known|clear|indicate|information"
    r"|details|disclose)"
    r"|whether|n/a)",
    re.IGNORECASE,
)


def truth_of(value: object) -> bool | None:
    return (
        value if isinstance(value, bool) else _TRUTHS.get(value.lower()) if isinstance(value, str) else None
    )


def flag_findings(alignment: Alignment, records: Records, named: set[Path]) -> Iterator[Finding]:
    text, words = alignment.statement.text, alignment.words
    for label, first, last in records.mentions(words):
        fields = records.labelled(label, named)
        if not fields or _UNKNOWN.search(text) or _is_another_sense(alignment, first, last):
            continue
        said = text[words[first].start : words[last].end]
        is_denied = alignment.denied[last]
        values = [records.fields[position].value for position in fields]
        name = dotted(records.fields[fields[0]].path)
        # Prose in the same evidence, such as a review, may speak of the thing too.
        is_disputed = alignment.index.in_prose(label)
        if all(value is None for value in values):
            kind = "null in prose" if is_disputed else "null"
            yield absence(kind, said, f"{name} is null", fields[0], decisive=not is_disputed)
        elif all(truth_of(value) is is_denied for value in values):
            kind = "flag in prose" if is_disputed else "flag"
            reason = f"{name} is {str(values[0]).lower()}"
            yield conflict(kind, said, reason, fields[0], decisive=not is_disputed)
        elif any(truth_of(value) is not None for value in values):
            alignment.accept(words[first].start, words[last].end)
    yield from _other_states(alignment, records, named)


def _is_another_sense(alignment: Alignment, first: int, last: int) -> bool:
    """ "State Street" and "a lot of" speak of no field called `street` or `lot`."""
    words = alignment.words
    if first != last:
        return False
    before = [word.stem for word in words[max(0, first - 1) : first + 1]]
    after = [word.stem for word in words[first : first + 2]]
    is_in_name = alignment.is_name(first) and words[first].text.istitle() and first > 0
    is_in_name = is_in_name and (words[first - 1].text[0].isupper() or tuple(before) in alignment.index.pairs)
    return is_in_name or after[1:] == ["of"]


def _other_states(alignment: Alignment, records: Records, named: set[Path]) -> Iterator[Finding]:
    """ "It was delivered" against `"status": "pending"`."""
    for position, word in enumerate(alignment.words):
        if word.stem not in OPPOSITES:
            continue
        same, other = (
            _states(records, named, stems) for stems in (SAME_SIDE[word.stem], OPPOSITES[word.stem])
        )
        wrong = (same if not other else []) if alignment.denied[position] else (other if not same else [])
        is_key = any(label == (word.stem,) for label, _, _ in records.mentions([word]))
        if wrong and not is_key and not alignment.index.in_prose((word.stem,)):
            field = records.fields[wrong[0]]
            yield conflict(
                "state", word.text, f"{dotted(field.path)} is {field.value}", wrong[0], decisive=True
            )


def _states(records: Records, named: set[Path], stems: set[str]) -> list[int]:
    """The fields in question whose whole value is one of the stems."""
    nearby = [*records.within(named), *records.index.candidates(stems)]
    return [
        position
        for position in nearby
        if position in records.fields
        and stem_of(str(records.fields[position].value).partition(" (")[0] or " ") in stems
        and not isinstance(records.fields[position].value, bool)
        and records.concerns(position, named)
    ]
