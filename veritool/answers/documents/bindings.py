"""Bind each figure and name of a clause to the field that it gives.

Of the fields in scope that hold a value, the best is the one whose label fits the words around the value.
A *rival* is a field of the same sort that does not hold the value, and fits those words better.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from veritool.answers.documents.clauses import Clause
from veritool.answers.documents.figures import Figures, ends_of, is_count, is_moment, is_no_money
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import GENERAL, MONEY, is_id, key_name, label_of, qualifiers_of
from veritool.answers.documents.records import Mention, Records
from veritool.answers.documents.trees import record_of
from veritool.answers.values import TypedValue
from veritool.answers.words import content_of, stems_of


class Binding(NamedTuple):
    """The figure `value`, or else a name, at `span`.

    `near` reaches from there to the figures on either side, and `said` has its stems that may be a label.
    `own` has the fields in scope among the `holders`, the best first. `peer` is the best of the other fields
    of its sort.
    """

    span: range
    value: TypedValue | None
    holders: Sequence[Piece]
    near: range = range(0)
    said: frozenset[str] = frozenset()
    own: Sequence[Piece] = ()
    peer: Piece | None = None

    @property
    def fields(self) -> list[Piece]:
        return [piece for piece in self.holders if piece.is_field and piece.leaf.keys]

    @property
    def rival(self) -> Piece | None:
        return (
            self.peer
            if self.peer and not (self.own and self.fit(self.own[0]) >= self.fit(self.peer))
            else None
        )

    def says(self, field: Piece) -> bool:
        """Whether the field's label is said. It takes "shipping", and not "costs", to say `shipping_cost`."""
        return not self.said.isdisjoint(label_of(field) - GENERAL or label_of(field))

    def fit(self, field: Piece) -> tuple[int, int, int]:
        """The key above the label tells `prices.economy` from `seats.economy`."""
        label, above = label_of(field), stems_of(" ".join(field.leaf.keys[-2:-1]))
        matched = len(label & self.said)
        return matched, matched - len(label) if matched else 0, len(above & self.said)


def bind(clause: Clause, records: Records, figures: Figures) -> list[Binding]:
    found = [
        Binding(span, value, [held.piece for end in ends_of(value) for held in figures.holders(end)])
        for value, span in clause.values.items()
        if not any(_is_part_of(span, name) for name in clause.names)
    ]
    taken = {place for one in found for place in one.span}
    found += [Binding(m.places, None, m.fields) for m in clause.names if m.places.start not in taken]
    found.sort(key=lambda one: one.span.start)
    placed = [_placed(clause, one, found, records) for one in found]
    figures_given = [one for one in placed if one.own and one.value and not is_moment(one.value)]
    bound = []
    for one in placed:
        # In "3 of 5 are ready" and "$170 at a rate of 0.85", the label is spoken for.
        given = [
            o.own[0] for o in figures_given if o.span.start < one.span.start or _follows_label(clause, o)
        ]
        holders, near_own = set(one.holders), {record_of(field.leaf.path) for field in one.own}
        others = (
            f for f in records.labelled(one.said, _scope(clause, one)) if f not in given and f not in holders
        )
        peers = (f for f in others if _is_peer(f, one, record_of(f.leaf.path) in near_own, records, figures))
        bound.append(one._replace(peer=max(peers, key=one.fit, default=None)))
    return bound


def _placed(clause: Clause, one: Binding, found: list[Binding], records: Records) -> Binding:
    near, scope = _near(clause, one, found), _scope(clause, one)
    one = one._replace(near=near, said=_said(clause, one, near))
    own = [field for field in one.fields if not records.is_anothers(field, scope)]
    # An id in the sentence outweighs a word elsewhere in the paragraph.
    ids = {field for name in scope if name.places for field in name.fields if is_id(field)}
    own = own or [field for field in one.fields if not ids.isdisjoint(records.beside(field))]
    return one._replace(own=sorted(own, key=one.fit, reverse=True))


def _follows_label(clause: Clause, one: Binding) -> bool:
    lead = clause.at(clause.before(one.span)[-2:])
    return clause.previous(one.span) in ("of", "at") and label_of(one.own[0]) == {lead[0].stem}


def _scope(clause: Clause, one: Binding) -> list[Mention]:
    """A figure does not vouch for its own record."""
    return clause.scope_without(one.span) if one.value else clause.scope


def is_owner(clause: Clause, one: Binding) -> bool:
    """As in "Ann's order", "the total for Ann" and "order 12"."""
    is_possessive = clause.following(one.span) == "s"
    return is_possessive or clause.previous(one.span) in ("of", "for") or any(map(is_id, one.holders))


def _near(clause: Clause, one: Binding, found: list[Binding]) -> range:
    """Up to the next figure on each side, other than the other half of "3 of 5" or "May 4 at 10:00"."""

    def is_pair(first: Binding, second: Binding) -> bool:
        kinds = {other.value.kind for other in (first, second) if other.value}
        return kinds == {"date", "time"} or bool(first.value and clause.is_whole(second.span))

    figures = [other for other in found if other.value]
    before = (o.span.stop for o in figures if o.span.start < one.span.start and not is_pair(o, one))
    after = (o.span.start for o in figures if o.span.start > one.span.start and not is_pair(one, o))
    return range(max(before, default=clause.places.start), min(after, default=clause.places.stop))


def _said(clause: Clause, one: Binding, near: range) -> frozenset[str]:
    """In "the api service", the word "service" is spoken for."""
    places = set(near) - clause.named
    for name in (name for name in clause.names if name.places.start not in one.span):
        label = frozenset().union(*map(label_of, name.fields))
        places -= {
            p for p in places & {name.places.start - 1, name.places.stop} if clause.words[p].stem in label
        }
    return content_of(word for word in clause.at(places) if word.text.isalpha())


def _is_peer(field: Piece, one: Binding, is_beside: bool, records: Records, figures: Figures) -> bool:
    """It is of the value's record or has its whole label said, and holds a value of the same sort."""
    label, value, held = label_of(field), one.value, figures.of_piece[field]
    if is_id(field) or not qualifiers_of(field) & label <= one.said:
        return False
    if value is None:
        return label <= one.said and _is_wording(field) and any(field.item == f.item for f in one.fields)
    if not is_beside and (not label <= one.said or (one.own and label <= GENERAL)):
        return False
    if is_moment(value):
        return any(other.value.kind == value.kind for other in held)
    # Neither `build: 512`, `seats: 3` nor `invoice: INV-7` is an amount.
    is_serial = type(field.leaf.value) is int and records.is_title(field) and not label & MONEY
    if len(held) != 1 or field.text[:1].isalpha() or (is_serial and value.kind != "number"):
        return False
    # `total_bags: 2` counts bags, where `total_fees: 2` is money.
    is_of_things = key_name(field).endswith("s") and MONEY.isdisjoint(label - GENERAL)
    if value.kind == "money" and is_of_things and is_count(held[0].value):
        return False
    kinds = (value.kind, held[0].value.kind)
    is_alike = kinds[0] == kinds[1] or ("number" in kinds and not is_moment(held[0].value))
    return is_alike and not (value.kind == "money" and is_no_money(held[0]))


def _is_part_of(span: range, name: Mention) -> bool:
    """The 12 of "order 12" and the 9 of "9 State Street" are no figures."""
    is_number = not name.fields or any(is_id(f) or type(f.leaf.value) is int for f in name.fields)
    is_inside = span[0] in name.places and span[-1] in name.places
    return is_inside and (is_number or (name.places != span and _is_wording(name.fields[0])))


def _is_wording(field: Piece) -> bool:
    return isinstance(field.leaf.value, str) and any(w.text.isalpha() and w.text[1:] for w in field.words)
