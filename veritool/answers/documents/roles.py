"""Whether a clause gives a value in the role of a field that holds it.

It does if a word of the field's label, or a usual word for it, stands near the value. No label is needed for
a plain price or date, for a record's one measure of a kind, or for a name that only describes. A doer, and
either end of a transfer, must also stand on the right side of the verb.
"""

from __future__ import annotations

from veritool.answers.documents import keys
from veritool.answers.documents.bindings import Binding, is_owner
from veritool.answers.documents.clauses import GIVING, TRANSFERRING, Clause
from veritool.answers.documents.figures import Figures, is_moment
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import GENERAL, MONEY, key_name, label_of, side_of
from veritool.answers.documents.records import Records
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import is_participle
from veritool.answers.words import content_of, listed, stems_of

_PREPOSITIONS, _RISING, _FALLING = listed("prepositions"), listed("rising"), listed("falling")


def role_of(
    clause: Clause, one: Binding, field: Piece, records: Records, figures: Figures
) -> set[int] | None:
    """The places of the value and of the words that give it the role. None if it is not given so."""
    if one.value is None:
        return _as_name(clause, one, field, records)
    held = _plainly_held(one.value, field, figures)
    if held is None:
        return None
    said = usual_places(clause, one, field)
    if "chang" in label_of(field):
        said |= {p for p in one.near if clause.words[p].folded in (_FALLING if held.amount < 0 else _RISING)}
    if (one.value.amount < 0) != (held.amount < 0) and _FALLING.isdisjoint(clause.folded(said)):
        return None
    # With `age: 34`, the unit of "34 years" is one of the words that must fit the key.
    places = said.union(one.span[:1] if (one.value.kind, held.kind) == ("quantity", "number") else one.span)
    others = [other.value for f in records.beside(field) if f is not field for other in figures.of_piece[f]]
    # The 5 of "3 of 5" is any larger figure beside the 3.
    if clause.is_whole(one.span):
        part = max((v for v in clause.values if v.end < one.value.start), key=lambda value: value.end)
        is_given = any(part.figure == other.figure <= held.figure for other in others)
        return places if is_given and key_name(field) not in keys.STATES else None
    is_tied = one.peer in records.beside(field) and one.fit(one.peer) >= one.fit(field)
    if is_tied and not any(map(clause.is_whole, clause.values.values())):
        return None
    return places if said or one.says(field) or _needs_no_label(clause, one, field, held, others) else None


def _needs_no_label(
    clause: Clause, one: Binding, field: Piece, held: TypedValue, others: list[TypedValue]
) -> bool:
    """It is the record's one measure of its kind, a count of what is named next, or a plain price or date."""
    label = label_of(field)
    if held.kind in ("quantity", "percent", "code"):
        return not any(map(held.comparable, others))
    if label & keys.COUNTS:
        return one.span.stop in clause.named
    if one.value and one.value.kind == "number":
        return label <= GENERAL & MONEY and not content_of(clause.at(clause.after(one.span)[:1]))
    return label <= GENERAL


def _as_name(clause: Clause, one: Binding, field: Piece, records: Records) -> set[int] | None:
    previous, side, usual = clause.previous(one.span), side_of(field), usual_places(clause, one, field)
    label, places, in_front = label_of(field), usual.union(one.span), clause.before(one.span)[-1:]
    is_said = one.says(field) and not is_owner(clause, one)
    if side and side == clause.side_at(one.span):
        return places.union(in_front, (p for p in clause.places if clause.words[p].stem in TRANSFERRING))
    if _is_in_another_role(clause, one, field, usual) and not is_said:
        return None
    if records.is_title(field) and not (side and records.has_both_ends(field)):
        return places
    if keys.is_doer(field):
        # With `manager: Bo`, "Ann manages Bo" has the key's stem and the roles the wrong way round.
        # In "the manager Bo is 34", the rest is of Bo.
        follows_label = stems_of(previous) & label
        if is_said and (not follows_label or (previous == key_name(field) and not clause.after(one.span))):
            verbs = (place for place in one.near if clause.words[place].stem in label)
            return places.union(verbs, in_front if previous == "by" else ())
    # The "lint step" of `failed_step` is not the record, unless the clause says that it failed.
    elif label <= clause.stems(clause.places) if len(label) > 1 else is_said or not side:
        return places
    return places if usual else None


def _is_in_another_role(clause: Clause, one: Binding, field: Piece, usual: set[int]) -> bool:
    """A `customer` beside `paid: 30` was not paid $30, and a change was not "merged by" its `author`."""
    if clause.previous(one.span) == "by":
        verbs = (place for place in clause.before(one.span)[-2:-1] if place not in usual)
        return any(map(is_participle, clause.folded(verbs)))
    is_paid = clause.side_at(one.span) == "to" and not GIVING.isdisjoint(clause.stems(clause.places))
    return is_paid and bool(clause.figured - clause.named) and not usual


def _plainly_held(value: TypedValue, field: Piece, figures: Figures) -> TypedValue | None:
    """The field's value, if that is all that it holds, and the figure is a plain reading of it."""
    held = [
        one.value for one in figures.of_piece[field] if not is_moment(value) or one.value.kind == value.kind
    ]
    if len(held) != 1 or value.bound not in ("=", "~") or held[0].bound != "=":
        return None
    if is_moment(value):
        return held[0] if value.follows_from(held[0]) else None
    is_same = abs(value.figure) == abs(held[0].figure)
    if (value.kind, held[0].kind) == ("percent", "number"):
        # A `rate` of 0.05 is most likely 5%, and a `fee` of 2.5 is most likely money.
        return None if is_same and (value.figure <= 1 or label_of(field) & MONEY) else held[0]
    # An `amount` of 500 may be in cents, but nothing says that it is.
    return held[0] if len(field.words) <= 2 and (is_same or held[0].kind != "number") else None


def usual_places(clause: Clause, one: Binding, field: Piece) -> set[int]:
    """The places of the key's usual words. A phrase that ends in a preposition must lead to the value."""
    found: set[int] = set()
    stop = clause.before(one.span).stop - (clause.previous(one.span) == key_name(field))
    for phrase in keys.usual_words(label_of(field)):
        for start in [stop - len(phrase)] if phrase[-1] in _PREPOSITIONS else one.near:
            places = [place for place in range(start, start + len(phrase)) if place in clause.places]
            found.update(places if clause.folded(places) == phrase else ())
    return found
