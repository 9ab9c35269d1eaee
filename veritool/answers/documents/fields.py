"""Find a value that a clause gives to another record, another field, or the other end of a transfer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from veritool.answers.documents.clauses import DIRECTIONS, GLUE, PLAIN, Clause, is_verb
from veritool.answers.documents.figures import Figures, ends_of, is_moment, is_no_money
from veritool.answers.documents.findings import Finding, conflict
from veritool.answers.documents.index import Piece
from veritool.answers.documents.readouts import read_out
from veritool.answers.documents.records import (
    EXTREMES,
    Mention,
    Records,
    is_id,
    is_state,
    label_of,
    side_of,
    thing_of,
)
from veritool.answers.reading.words import is_participle
from veritool.answers.values import TypedValue
from veritool.answers.words import LISTS, NEGATIONS, stems_of, words_of

_AMOUNTS = stems_of("amount price total cost")
_MONEY = _AMOUNTS | stems_of("fee tax tip balance charge")
# Labels that many records share, and so tell nothing of which is meant.
_GENERAL = _AMOUNTS | stems_of("date time")
_GIVING, _GETTING = stems_of(LISTS["giving"]), stems_of(LISTS["getting"])
_KINDS, _PLACES = stems_of(LISTS["kind_keys"]), stems_of(LISTS["place_keys"])
_UNDOING = stems_of("refund return back reverse")
_PAYMENTS = stems_of("total refund charge additional remaining")
_COMPARING = ("vs", "versus", "than")
_NEARBY = 6


class Filled(NamedTuple):
    """Words that give a figure or a name, and the pieces that have it."""

    span: range
    holders: Sequence[Piece]
    value: TypedValue | None = None

    @property
    def fields(self) -> list[Piece]:
        return [piece for piece in self.holders if piece.is_field and piece.leaf.keys]


class Fields:
    def __init__(self, records: Records, figures: Figures) -> None:
        self._records, self._figures = records, figures

    def faults(self, clause: Clause, is_own: Callable[[TypedValue], bool]) -> list[Finding]:
        """Marks in `clause` what the fields bear out. A figure that `is_own` need not be a field's."""
        filled, found = self._filled(clause), []
        # In "the api service", the word "service" is spoken for.
        taken = {
            place: one
            for one in filled
            for place in (one.span.start - 1, one.span.stop)
            if place in clause.places and any(clause.words[place].stem in label_of(f) for f in one.holders)
        }
        for at, one in enumerate(filled):
            # "The total of order 13 is": the name of a record does not part a label from its value.
            start = max((o.span.stop for o in filled[:at] if o.value or not _is_owner(clause, o)), default=0)
            stop = min((other.span.start for other in filled[at + 1 :]), default=clause.places.stop)
            near = (place for place in clause.places if start <= place < stop and place not in one.span)
            said = clause.free(p for p in near if p not in taken or p in (one.span.start - 1, one.span.stop))
            if one.value is None:
                found.append(self._of_name(clause, one, said))
            elif (fault := self._of_figure(clause, one, one.value, said)) and not is_own(one.value):
                found.append(fault)
        return [fault for fault in found if fault]

    def _filled(self, clause: Clause) -> list[Filled]:
        filled = [
            Filled(span, [held.piece for end in ends_of(value) for held in self._figures.holders(end)], value)
            for value in clause.statement.values
            if (span := clause.places_of(value)) and not any(_is_part_of(span, name) for name in clause.names)
        ]
        covered = {place for one in filled for place in one.span}
        filled += [
            Filled(mention.places, mention.fields)
            for mention in clause.mentions
            if mention.first not in covered and not all(map(is_state, mention.fields))
        ]
        return sorted(filled, key=lambda one: one.span.start)

    def _of_figure(
        self, clause: Clause, one: Filled, value: TypedValue, said: frozenset[str]
    ) -> Finding | None:
        """`said` has the words around it, which may be its label."""
        clause.used.difference_update(one.span)
        scope = [mention for mention in clause.scope if mention.first not in one.span]
        own = [field for field in one.fields if not self._records.is_anothers(field, scope)]
        # An id in the sentence outweighs a word elsewhere in the paragraph.
        ids = {field for name in scope if name.first >= 0 for field in name.fields if is_id(field)}
        own = own or [field for field in one.fields if not ids.isdisjoint(self._records.fields_beside(field))]
        best = max(own, key=lambda field: _fit(field, said), default=None)
        rivals = [
            field
            for field in self._records.labelled(said, scope)
            if field not in one.holders and self._is_rival(field, value)
            if any(other in self._records.fields_beside(field) for other in own)
            or (label_of(field) <= said and not (own and label_of(field) <= _GENERAL))
        ]
        rival = max(rivals, key=lambda field: _fit(field, said), default=None)
        # In "starts on May 4 at 10", the time must be of the field that gave the date.
        is_of_the_date = (
            value.kind == "time" and clause.previous(one.span) == "at" and one.span.start - 2 in clause.used
        )
        for dated in clause.backing[-1:] if is_of_the_date and own else ():
            if dated not in one.holders and self._is_rival(dated, value):
                return conflict(value.text, dated)
        if best and not (rival and _fit(rival, said) > _fit(best, said)):
            self._bear_out(clause, one.span, value, best, own)
            return self._of_one_price(clause, one, value, own)
        is_told = any(
            p.stems & said or not said or not p.is_prose for p in one.holders if p not in one.fields
        )
        is_near = not one.holders and self._figures.come_near(value, is_foreign=clause.statement.is_foreign)
        is_former = bool(one.holders) and clause.previous(one.span) == "from"
        is_former = is_former and clause.quote(clause.after(one.span)[:1]) == "to"
        if value.bound != "=" or is_told or is_near or is_former or clause.previous(one.span) in _COMPARING:
            return None
        if one.fields and not own:
            # A small number, a size or a date is in many records by chance.
            is_telling = (
                value.kind == "money" or value.step < 1 or any(label_of(f) & said for f in one.fields)
            )
            is_plain = clause.has_verb and bool(clause.names) and clause.is_closed(one.fields, but=one.span)
            return self._of_another(clause, value.text, one, scope) if is_telling or is_plain else None
        if rival is None or not _is_labelled(clause, one.span, rival):
            return None
        # In "14 of the 16 GB is used", the label is the part's.
        is_whole = clause.previous(one.span) == "of" and stems_of(rival.text) <= stems_of(
            clause.statement.text
        )
        return (
            None
            if is_whole or (best and _has_own_label(clause, one, best, rival))
            else conflict(value.text, rival)
        )

    def _bear_out(
        self, clause: Clause, span: range, value: TypedValue, best: Piece, own: list[Piece]
    ) -> None:
        for field in own:
            # With `age: 34`, the unit of "34 years" is one of the words that must fit the key.
            is_bare = value.kind == "quantity" and value.bound == "=" and field.text == value.text.split()[0]
            # With `size: 12`, it is not so that "the shoe is $12".
            is_apt = value.kind != "percent" and (value.kind != "money" or label_of(field) <= _MONEY)
            is_exact = is_apt and self._is_exactly(field, value)
            if (is_exact or is_bare) and read_out(
                clause, span if is_exact else span[:1], field, self._records
            ):
                return
        is_count = value.kind == "number" and any(
            word.is_content for word in clause.at(clause.after(span)[:1])
        )
        if self._is_exactly(best, value) and (
            _is_spelt_out(clause, best) or (not is_count and self._goes_without_saying(clause, best))
        ):
            clause.use(span, best)

    def _of_one_price(
        self, clause: Clause, one: Filled, value: TypedValue, own: list[Piece]
    ) -> Finding | None:
        """The price of one of several things is given as a difference, a total or a payment for others."""
        records, names = self._records, [mention for mention in clause.context.everywhere if mention.kinds]
        if value.kind != "money" or one.fields != one.holders or "=" in clause.statement.text:
            return None
        things = list(map(thing_of, own))
        is_price = all("price" in stems_of(" ".join(field.leaf.keys[-2:])) for field in own)
        if not is_price or not all(map(records.is_listed, things)):
            return None
        around = [*clause.before(one.span)[-_NEARBY:], *clause.after(one.span)[:2]]
        said = {word.stem for word in clause.at(around)}
        is_of_others = "total" in said or all(records.is_anothers(field, names) for field in own)
        is_named = any(records.is_part_called(field, name) for field in own for name in names)
        is_for_nothing = said & _PAYMENTS and not any(records.is_spoken_of(thing, names) for thing in things)
        if "differ" in said or is_for_nothing or (is_of_others and not is_named):
            return conflict(value.text, own[0], f"{value.text} is only the price of one thing: {own[0]}")
        return None

    def _of_another(self, clause: Clause, said: str, one: Filled, scope: list[Mention]) -> Finding | None:
        """The record that is named has a field of its own for what the value was taken from."""
        keys = {field.leaf.keys[-1] for field in one.fields}
        alike = self._records.labelled(frozenset().union(*map(label_of, one.fields)), scope)
        of_each = [
            [f for f in alike if f.leaf.keys[-1] in keys and self._records.is_called(f, m)] for m in scope
        ]
        # A list that gives each record's own value too is comparing it with another.
        is_outright = clause.has_verb and any(name in scope for name in clause.names)
        is_outright = is_outright or self._is_of_another_line(clause, one)
        for rivals in filter(None, of_each):
            if is_outright or not any(stems_of(rival.text) <= clause.context.told for rival in rivals):
                return conflict(said, rivals[0], f"{rivals[0]}, not {said}")
        return None

    def _is_of_another_line(self, clause: Clause, one: Filled) -> bool:
        """In a list of "name: value", the value is that of a record which has a line of its own."""
        first = next((name for name in clause.names if name.first == 0 and name.fields), None)
        if first is None or len(clause.statement.values) != 1 or not self._records.is_title(first.fields[0]):
            return False
        named = {
            field for name in clause.context.around for field in name.fields if name.kinds == first.kinds
        }
        return any(not named.isdisjoint(self._records.fields_beside(field)) for field in one.fields[:_NEARBY])

    def _of_name(self, clause: Clause, one: Filled, said: frozenset[str]) -> Finding | None:
        text = clause.quote(one.span)
        own = [field for field in one.fields if not self._records.is_anothers(field, clause.scope)]
        best = max(own, key=lambda field: _fit(field, said), default=None)
        if any(read_out(clause, one.span, field, self._records) for field in own):
            return None
        is_party = bool(own) and all(map(self._records.has_other_side, own))
        if is_party and (side := _side_said(clause, one.span)):
            return _of_party(clause, one, own, side)
        rivals = [
            field
            for field in self._records.labelled(said, clause.scope)
            if field not in one.fields and _is_wording(field) and not is_id(field) and label_of(field) <= said
            if any(field.item == other.item for other in one.fields)
            if clause.has_verb or not stems_of(field.text) <= clause.context.told
        ]
        rival = next((field for field in rivals if _is_labelled(clause, one.span, field, is_name=True)), None)
        is_predicate = not clause.after(one.span) and clause.previous(one.span) in (
            "is",
            "are",
            "was",
            "were",
        )
        if best and (label_of(best) & said or not rival):
            is_place = not clause.after(one.span) and clause.previous(one.span) in ("in", "at", "runs")
            if (is_party and not label_of(best) & said) or _is_done_to(clause, one.span, best):
                clause.used.difference_update(one.span)
            elif not (_is_owner(clause, one) or _only_names(clause, one, best)) and (
                (is_predicate and label_of(best) <= _KINDS)
                or (is_place and label_of(best) <= _PLACES and not side_of(best))
                or (_is_labelled(clause, one.span, best) and _is_spelt_out(clause, best))
            ):
                clause.use(one.span, best)
            return None
        if not clause.is_closed([*rivals[:8], *one.fields]) or _is_owner(clause, one):
            return None
        if rival:
            return conflict(text, rival, f"{rival}, not {text}")
        others = [mention for mention in clause.scope if mention.first != one.span.start]
        return self._of_another(clause, text, one, others) if is_predicate else None

    def _is_rival(self, field: Piece, value: TypedValue) -> bool:
        """Whether the field holds a value of the same sort."""
        held = [one.value for one in self._figures.of_piece[field]]
        if is_moment(value):
            return any(other.kind == value.kind for other in held)
        # Neither `build: 512` nor `invoice: INV-77` is an amount.
        is_numbered = (
            type(field.leaf.value) is int and self._records.is_title(field) and not label_of(field) <= _MONEY
        )
        if is_id(field) or field.text[:1].isalpha() or (is_numbered and value.kind != "number"):
            return False
        if value.kind == "money" and any(map(is_no_money, self._figures.of_piece[field])):
            return False
        is_figure = len(held) == 1 and len(field.words) <= 2 and not is_moment(held[0])
        return is_figure and (value.kind == held[0].kind or "number" in (value.kind, held[0].kind))

    def _is_exactly(self, field: Piece, value: TypedValue) -> bool:
        held = [one.value for one in self._figures.of_piece[field]]
        if is_moment(value):
            return len({other.kind for other in held}) == len(held) and any(map(value.follows_from, held))
        if len(held) != 1 or len(field.words) > 2 or (value.kind == "quantity" and held[0].kind == "number"):
            return False
        if value.kind == "money" and held[0].kind == "number" and abs(value.figure) != abs(held[0].figure):
            # `amount: 500` may be in cents, so $5 is no fault, but nothing says that it is.
            return False
        if value.kind == "percent" and held[0].kind == "number" and value.figure == held[0].figure:
            # A `rate` of 0.05 is most likely 5%, and a `fee` of 2.5 is most likely money.
            return value.bound == "=" and value.figure > 1 and label_of(field).isdisjoint(_MONEY)
        return value.bound == held[0].bound == "=" and (value.amount < 0) == (held[0].amount < 0)

    def _goes_without_saying(self, clause: Clause, field: Piece) -> bool:
        """Whether the field is what a value with no label means: the price or the date of the thing named."""
        is_its_own = all(self._records.is_part_called(field, name) for name in clause.names)
        is_measured = any(held.value.kind in ("quantity", "code") for held in self._figures.of_piece[field])
        is_measured &= label_of(field).isdisjoint(EXTREMES)
        is_alone = (
            is_measured
            and sum(map(bool, map(self._figures.of_piece.get, self._records.fields_beside(field)))) == 1
        )
        is_general = label_of(field) <= _GENERAL | {"result"} and not field.leaf.keys[-1].endswith(
            ("before", "after")
        )
        is_clear = bool(clause.scope) or not self._records.is_listed(thing_of(field))
        # A field has one currency, and a bare number does not say which.
        currencies = {value.unit for value in clause.statement.values if value.kind == "money"}
        return is_its_own and is_clear and len(currencies) < 2 and (is_alone or is_general)


def _of_party(clause: Clause, one: Filled, own: list[Piece], side: str) -> Finding | None:
    if fitting := [field for field in own if side_of(field) == side]:
        clause.use(one.span, fitting[0])
        clause.used.update(place for place in clause.places if clause.words[place].stem in _GIVING | _GETTING)
        return None
    clause.used.difference_update(one.span)
    is_undone = any(word.folded in NEGATIONS or word.stem in _UNDOING for word in clause.words)
    is_on_both = len(set(map(side_of, one.fields))) > 1
    return None if is_undone or is_on_both else conflict(clause.quote(one.span), own[0])


def _side_said(clause: Clause, span: range) -> str | None:
    """Which end of a transfer the clause puts a party at."""
    previous = clause.previous(span)
    if previous in ("from", "to", "into"):
        return previous.removeprefix("in")
    after = clause.at(clause.after(span)[:3])
    verb = next((word for word in after if word.is_content), None)
    if not previous and verb and verb.stem in _GIVING | _GETTING:
        is_passive = after[0].folded in ("is", "was", "are", "were") and is_participle(verb.folded)
        is_passive = is_passive or any(word.folded == "been" for word in after)
        return "from" if (verb.stem in _GIVING) != is_passive else "to"
    return "to" if stems_of(previous) & _GIVING else None


def _is_part_of(span: range, name: Mention) -> bool:
    """The 12 of "order 12" and the 9 of "9 State Street" are no figures."""
    if span[0] not in name.places or span[-1] not in name.places:
        return False
    is_number = not name.fields or any(is_id(f) or type(f.leaf.value) is int for f in name.fields)
    return is_number or (len(name.places) > len(span) and _is_wording(name.fields[0]))


def _is_wording(field: Piece) -> bool:
    return isinstance(field.leaf.value, str) and any(
        w.text.isalpha() and len(w.text) > 1 for w in field.words
    )


def _is_owner(clause: Clause, one: Filled) -> bool:
    is_possessive = [word.folded for word in clause.at(clause.after(one.span)[:1])] == ["s"]
    return is_possessive or clause.previous(one.span) in ("of", "for") or any(map(is_id, one.holders))


def _only_names(clause: Clause, one: Filled, field: Piece) -> bool:
    """The "order 12" or "the api service" that a clause starts with says nothing yet."""
    beside = clause.at([*clause.before(one.span)[-1:], *clause.after(one.span)[:1]])
    is_subject = not any(map(is_verb, clause.at(clause.before(one.span)))) and bool(clause.after(one.span))
    return is_subject and any(word.stem in label_of(field) and not is_verb(word) for word in beside)


def _is_done_to(clause: Clause, span: range, field: Piece) -> bool:
    """With `manager: Bo`, "Ann manages Bo" has the key's stem and the roles the wrong way round."""
    verb = clause.previous(span)
    is_doer = field.leaf.keys[-1].endswith(("er", "or")) and not verb.endswith(("er", "or", "ers", "ors"))
    return is_doer and bool(stems_of(verb) & label_of(field))


def _is_spelt_out(clause: Clause, field: Piece) -> bool:
    """ "The price" is neither `min_price` nor `price_before`."""
    small = {
        w.stem for w in words_of(field.leaf.keys[-1]) if w.folded in ("before", "after", "over", "under")
    }
    return bool(label_of(field)) and label_of(field) | small <= {
        word.stem for word in clause.at(clause.places)
    }


def _fit(field: Piece, said: frozenset[str]) -> tuple[int, int, int]:
    """How well some words describe a field. The key above it tells `prices.economy` from `seats.economy`."""
    label, above = label_of(field), stems_of(" ".join(field.leaf.keys[-2:-1]))
    return len(label & said), -len(label - said) if label & said else 0, len(above & said)


def _has_own_label(clause: Clause, one: Filled, field: Piece, rival: Piece) -> bool:
    """Whether the value's own label is in the clause too, and not straight after another figure."""
    places = (p for p in clause.places if clause.words[p].stem in label_of(field) - label_of(rival))
    return any(place == one.span.stop or not clause.words[place - 1].text[0].isdigit() for place in places)


def _is_labelled(clause: Clause, span: range, field: Piece, *, is_name: bool = False) -> bool:
    """Whether a word of the field's key is next to the value, but for small words and the record's name.

    After a name, only a verb is a label: "Dana reviewed it".
    """
    nouns = {name.first - 1 for name in clause.mentions}
    for places in (reversed(clause.before(span)), clause.after(span)):
        for place in places:
            word = clause.words[place]
            if word.stem in label_of(field):
                return (
                    not is_name or place < span.start or (place == span.stop and is_participle(word.folded))
                )
            is_small = word.folded in PLAIN or word.folded in DIRECTIONS or word.stem in GLUE | field.stems
            turns = is_name and word.folded in ("into", "to", "in", "on", "s")
            if turns or not (is_small or place in clause.used or place in nouns):
                break
    return False
