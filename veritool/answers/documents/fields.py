"""The faults in a clause's bindings: a value of another record or field, or the wrong end of a transfer.

A figure may be in many fields by chance, and a key's word may have another sense. So each rule asks for more
than a binding that failed: a label next to the value, or a clause with no word that the records lack.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from veritool.answers.documents.bindings import Binding, is_owner
from veritool.answers.documents.clauses import COPULAS, Clause
from veritool.answers.documents.findings import Finding, conflict
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_id, key_name, label_of, side_of
from veritool.answers.documents.records import Mention
from veritool.answers.documents.roles import role_of, usual_places
from veritool.answers.documents.trees import Path, keys_of, record_of
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import is_participle
from veritool.answers.words import NEGATIONS, content_of, stems_of

_UNDOING = stems_of("refund return back reverse")
_PAYMENTS = stems_of("total refund charge additional remaining")
_COMPARING = ("vs", "versus", "than")
_HELPERS = (*COPULAS, "has", "have", "do", "does", "did")
_NEEDING = ("need", "needs")
_LEADING = stems_of("comes came stands sits")
_NEARBY = 6


class Fields:
    def __init__(self, held: Holdings, *, is_reply: bool) -> None:
        self._index, self._records, self._figures, self._is_reply = held, held.records, held.figures, is_reply

    def fault(self, clause: Clause, one: Binding) -> Finding | None:
        if _is_denied(clause):
            is_its_own = one.value and len(one.own) == 1 and not one.peer and one.says(one.own[0])
            is_wrong = is_its_own and clause.previous(one.span) == "not"
            return (
                conflict(clause.quote(one.span), one.own[0])
                if is_wrong and not clause.after(one.span)
                else None
            )
        if one.value is None:
            return self._of_party(clause, one) or self._of_name(clause, one) or self._of_history(clause, one)
        if one.own and not one.rival:
            return self._of_one_price(clause, one, one.value) or self._of_history(clause, one)
        return None if self._is_excused(clause, one, one.value) else self._of_figure(clause, one, one.value)

    def _is_excused(self, clause: Clause, one: Binding, value: TypedValue) -> bool:
        """It is a bound, a comparison or a former value, a sentence gives it, or it rounds one."""
        previous = clause.previous(one.span)
        is_former = (previous, clause.following(one.span)) == ("from", "to")
        if value.bound != "=" or previous in _COMPARING or is_former:
            return True
        if not one.holders:
            return self._figures.come_near(value, is_foreign=clause.statement.is_foreign)
        return any(piece.stems & one.said or not one.said for piece in one.holders if not piece.is_field)

    def _is_mixed_up(self, clause: Clause, one: Binding, value: TypedValue) -> bool:
        """A reply also gives what is asked for, proposed or summed up, under the labels of what is on record.

        So it must take a value from the next field, give another record's price, or say outright how it is.
        """
        is_outright = clause.has_verb and not clause.is_unreal(one.span)
        if one.own:
            is_beside = any(one.rival in self._records.beside(field) for field in one.own)
            return one.fields == one.holders and (is_beside or is_outright)
        return is_outright or (value.kind == "money" and bool(one.fields))

    def _of_figure(self, clause: Clause, one: Binding, value: TypedValue) -> Finding | None:
        if self._is_reply and not self._is_mixed_up(clause, one, value):
            return None
        if one.fields and not one.own:
            # A small number, a size or a date is in many records by chance.
            is_telling = value.kind == "money" or any(
                label_of(field) & one.said or usual_places(clause, one, field) for field in one.fields
            )
            is_plain = clause.has_verb and not clause.strange(clause.places, one.fields)
            return self._of_another(clause, one, value.text) if is_telling or is_plain else None
        # The "two" of "the price for two mugs" counts them.
        is_count = (
            value.kind == "number"
            and one.span.stop in clause.named
            and clause.previous(one.span) in ("for", "of")
        )
        if one.rival is None or is_count or not _is_next_to_label(clause, one, one.rival):
            return None
        # "A rating of 4.5 stars" has both labels. "The top bid" may be `highest_bid` as well as `bid`.
        labels = [label_of(field) for field in one.own]
        has_its_own = any(stems_of(clause.following(one.span)) & own for own in labels) or any(
            label_of(one.rival) < own and clause.strange(clause.before(one.span)[-3:], one.own)
            for own in labels
        )
        return None if has_its_own else conflict(value.text, one.rival)

    def _of_name(self, clause: Clause, one: Binding) -> Finding | None:
        rival, text = one.rival, clause.quote(one.span)
        known = [rival, self._records.beside(rival)[0]] if rival else []
        if is_owner(clause, one) or clause.strange(clause.places, [*known, *one.fields]):
            return None
        is_given = any(rival in mention.fields for mention in clause.mentions)
        if rival and clause.has_verb and not is_given and _is_next_to_label(clause, one, rival):
            return conflict(text, rival, f"{rival}, not {text}")
        is_predicate = not clause.after(one.span) and clause.previous(one.span) in COPULAS
        return self._of_another(clause, one, text) if is_predicate and not one.own else None

    def _of_party(self, clause: Clause, one: Binding) -> Finding | None:
        """It is put at one end of a transfer, and the result has it only at the other."""
        if not one.own or not all(side_of(f) and self._records.has_both_ends(f) for f in one.own):
            return None
        is_undone = any(word.folded in NEGATIONS or word.stem in _UNDOING for word in clause.words)
        is_right = clause.side_at(one.span) in (None, *map(side_of, one.fields))
        return None if is_right or is_undone else conflict(clause.quote(one.span), one.own[0])

    def _of_another(self, clause: Clause, one: Binding, text: str) -> Finding | None:
        """The record that is named has a field of its own for what the value was taken from."""
        scope, keys = clause.scope_without(one.span), set(map(key_name, one.fields))
        alike = self._records.labelled(frozenset().union(*map(label_of, one.fields)), scope)
        # A list that gives each record's own value too is comparing it with another, unless it is a table.
        is_row = clause.places.start in clause.named and len(clause.statement.values) == 1
        is_outright = (clause.has_verb or is_row) and any(name in scope for name in clause.names)
        for name in scope:
            rivals = [f for f in alike if key_name(f) in keys and self._records.is_called(f, name)]
            if rivals and (is_outright or not any(stems_of(f.text) <= clause.context.told for f in rivals)):
                return conflict(text, rivals[0], f"{rivals[0]}, not {text}")
        return None

    def _of_one_price(self, clause: Clause, one: Binding, value: TypedValue) -> Finding | None:
        """The price of one of several things is given as a difference, a total or a payment for others."""
        things, names = [_priced_by(field) for field in one.own], clause.context.everywhere
        if (
            value.kind != "money"
            or one.fields != one.holders
            or not all(map(self._records.is_listed, things))
        ):
            return None
        said = clause.stems([*clause.before(one.span)[-_NEARBY:], *clause.after(one.span)[:2]])
        named = (field.leaf.path for name in names for field in name.fields if name.kinds)
        is_named = any(path[: len(thing)] == thing for path in named for thing in things)
        is_of_others = "total" in said or all(self._records.is_anothers(field, names) for field in one.own)
        is_for_nothing = said & _PAYMENTS and not any(self._is_spoken_of(thing, names) for thing in things)
        if "differ" in said or is_for_nothing or (is_of_others and not is_named):
            reason = f"{value.text} is only the price of one thing: {one.own[0]}"
            return conflict(value.text, one.own[0], reason)
        return None

    def _is_spoken_of(self, thing: Path, names: Sequence[Mention]) -> bool:
        """Whether the answer or a sentence of the evidence has its name or id."""
        titles = [f for f in self._records.of_record.get(thing, ()) if self._records.is_title(f) or is_id(f)]
        is_named = any(title in name.fields for name in names for title in titles)
        return is_named or any(
            self._index.in_prose(frozenset([s])) for f in titles for s in content_of(f.words)
        )

    def _of_history(self, clause: Clause, one: Binding) -> Finding | None:
        """It gives a field from under a key such as `history` and does not say so. The record has its own."""
        if not one.own or not clause.context.told.isdisjoint(("was", "were", "had")):
            return None
        field, path = one.own[0], one.own[0].leaf.path
        named = [other.leaf.path for name in clause.scope for other in name.fields if other is not field]
        for outer in self._records.around(field):
            depth = len(outer.leaf.path)
            between = stems_of(" ".join(keys_of(path[depth - 1 : -1])))
            is_said = between & clause.context.told or any(other[:depth] == path[:depth] for other in named)
            is_shadowed = (
                between and not is_said and label_of(outer) == label_of(field) and outer.text != field.text
            )
            if is_shadowed and role_of(clause, one, field, self._records, self._figures):
                return conflict(field.text, outer)
        return None


def _is_denied(clause: Clause) -> bool:
    """As in "the fee is not $5", "if the fee were $5" and "you need a balance of $5"."""
    words = clause.folded(place for place in clause.places if place not in clause.named)
    pairs = list(pairwise(words))
    is_wanted = any(word in _NEEDING and after not in ("to", "only", "not") for word, after in pairs)
    return (
        is_wanted
        or any(word in _HELPERS and after == "not" for word, after in pairs)
        or {"if", "were"} <= set(words)
    )


def _priced_by(field: Piece) -> Path:
    """The record whose price it is, or the one around a table of prices. Empty if it is no price."""
    if field.leaf.keys[-2:-1] in (["price"], ["prices"]):
        return record_of(field.leaf.path)[:-1]
    return record_of(field.leaf.path) if "price" in label_of(field) else ()


def _is_next_to_label(clause: Clause, one: Binding, field: Piece) -> bool:
    """But for small words, names and figures. After a name, only a verb is a label: "Dana reviewed it"."""
    label, span = label_of(field), one.span
    telling = one.said - (field.stems - label) - (_LEADING - label)
    before, after = (
        [word for word in clause.at(side) if word.stem in telling][:1]
        for side in (reversed(clause.before(span)), clause.after(span))
    )
    if one.value is None:
        before = [] if clause.side_at(span) else before
        after = [word for word in clause.at(clause.after(span)[:1]) if is_participle(word.folded)]
    elif one.value.kind == "number":
        # The label of "3 tests failed" follows what is counted.
        after += (word for word in clause.at(clause.after(span)[1:2]) if is_participle(word.folded))
    return any(word.stem in label for word in before + after)
