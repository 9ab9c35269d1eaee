"""Support for a sentence that tells of one record in its own words, where no exact check has found a fault.

Each figure and name must be the value of a field, in words that give it that field's role. Any other word
must be in a key of those fields, or say nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from veritool.answers.documents.clauses import GLUE, PLAIN, Clause, is_verb
from veritool.answers.documents.figures import Figures, is_moment
from veritool.answers.documents.findings import Finding, support
from veritool.answers.documents.index import Piece
from veritool.answers.documents.records import (
    EXTREMES,
    Mention,
    Records,
    is_id,
    is_part,
    is_state,
    is_state_word,
    label_of,
    side_of,
    truth_of,
)
from veritool.answers.documents.trees import record_of
from veritool.answers.documents.workings import COUNTS, LEFT, UNIT_PRICES, Workings
from veritool.answers.reading.words import key_of, singular
from veritool.answers.values import TypedValue
from veritool.answers.words import LISTS, Word, stems_of

_HOLDERS, _MEASURES = stems_of(LISTS["holders"]), stems_of(LISTS["measures"])
_LASTING, _TOTALLING = stems_of("last take"), stems_of("come total cost")
_KINDS, _PLACES = stems_of(LISTS["kind_keys"]), stems_of(LISTS["place_keys"])
_PLACING, _LATEST = stems_of("based located working staying seen"), stems_of("last current")
_ADDRESSES = stems_of("address destination shipping delivery")
_MOST_FIELDS = 8


def accounted_for(clauses: Sequence[Clause], records: Records, figures: Figures) -> Finding | None:
    """`clauses` have been through the exact checks, which mark what they bear out."""
    backing: list[Piece] = []
    for clause in clauses:
        fields = _Account(clause, records, figures).fields(backing)
        if fields is None:
            return None
        backing += fields
    return support(list(dict.fromkeys(backing))) if backing else None


class _Account:
    def __init__(self, clause: Clause, records: Records, figures: Figures) -> None:
        self._clause, self._records, self._figures = clause, records, figures
        self._said = frozenset(word.stem for word in clause.at(clause.places))
        self._used = set(clause.used) - clause.named

    def fields(self, earlier: list[Piece]) -> list[Piece] | None:
        """The fields that the clause gives, or None if a word is left over."""
        clause, fields = self._clause, list(self._clause.backing)
        spans = {value: span for value in clause.statement.values if (span := clause.places_of(value))}
        for mention in clause.mentions:
            field = next((f for f in self._in_scope(mention.fields) if self._is_named(f, mention)), None)
            if field or not mention.fields or any(f in fields for f in mention.fields):
                fields += [field] if field else []
                self._used.update(mention.places)
        for value, span in spans.items():
            if not self._used.issuperset(span):
                held = [
                    one.piece
                    for one in self._figures.holders(value)
                    if _is_exactly(value, one.value, one.piece)
                ]
                field = next(
                    (f for f in self._in_scope(held) if self._is_given(f, value, span, fields)), None
                )
                if field is None and not self._is_worked_out(value, span, [*earlier, *fields]):
                    return None
                fields += [field] if field else []
                self._used.update(span)
        if fields and not self._is_one_record(fields):
            return None
        # One name tells nothing, unless it is of what the user has.
        is_told = len(set(fields)) > 1 or clause.backing or not clause.has_verb or "you" in self._said
        return fields if is_told and not any(self._left_over(fields or earlier)) else None

    def _in_scope(self, fields: Sequence[Piece]) -> list[Piece]:
        records, scope = self._records, self._clause.scope
        own = (f for f in fields[:_MOST_FIELDS] if f.is_field and f.leaf.keys and not records.is_replaced(f))
        return [field for field in own if not records.is_anothers(field, scope)]

    def _has_label(self, field: Piece) -> bool:
        label = label_of(field)
        return bool(label) and label - _MEASURES <= self._said and not label.isdisjoint(self._said)

    def _is_named(self, field: Piece, mention: Mention) -> bool:
        """Whether the name stands for its record, describes it, or has its key beside it."""
        clause, label = self._clause, label_of(field)
        previous = clause.previous(mention.places)
        if is_state(field) or not mention.kinds:
            return False
        if side_of(field):
            is_end = previous == side_of(field)
            self._used.update(clause.before(mention.places)[-1:] if is_end else ())
            return is_end
        if label - _LATEST <= _PLACES and previous in ("in", "to"):
            is_address = not _ADDRESSES.isdisjoint(stems_of(" ".join(field.leaf.keys)))
            self._used.update(clause.before(mention.places)[-1:] if is_address else ())
            return True
        if previous == "by" and field.leaf.keys[-1].endswith(" by") and self._has_label(field):
            self._used.update(clause.before(mention.places)[-1:])
            return True
        beside = clause.at([*clause.before(mention.places)[-1:], *clause.after(mention.places)[:1]])
        is_labelled = any(singular(word.folded) == field.leaf.keys[-1] for word in beside)
        return self._records.is_title(field) or label <= _KINDS or is_labelled

    def _is_given(self, field: Piece, value: TypedValue, span: range, fields: list[Piece]) -> bool:
        """Whether the figure has its key said, counts or prices a named thing, or is the one temperature."""
        label, beside = label_of(field), self._records.fields_beside(field)
        if is_moment(value) and field in fields:
            # The time and the date of one field.
            return True
        if label and label <= COUNTS:
            counted = next((m for m in self._clause.mentions if m.first == span.stop), None)
            return counted is not None and any(other in beside for other in counted.fields)
        if value.kind == "money" and label and label <= UNIT_PRICES:
            self._used.update(
                p for p in self._clause.after(span)[:1] if self._clause.words[p].folded == "each"
            )
            return any(other in fields for other in beside)
        held = (one.value for other in beside if other is not field for one in self._figures.of_piece[other])
        is_alone = value.kind == "quantity" and not any(other.comparable(value) for other in held)
        return self._has_label(field) or (
            is_alone and value.unit == "temperature" and label.isdisjoint(EXTREMES)
        )

    def _is_worked_out(self, value: TypedValue, span: range, fields: list[Piece]) -> bool:
        """It is a duration, the total of a list whose rows are all named, what is left, or a whole."""
        clause, previous = self._clause, self._clause.previous(span)
        working = Workings(self._records, self._figures).of(value, fields)
        if working and working.kind == "duration" and stems_of(previous) <= _LASTING:
            self._used.add(span.start - 1)
            clause.backing += working.fields
            return True
        if working and working.kind == "total":
            self._used.update([span.start - 1] * (previous == "to"))
            return set(working.fields) <= set(fields) and not _TOTALLING.isdisjoint(self._said)
        if working and working.kind == "remainder":
            left = [place for place in clause.after(span)[:2] if clause.words[place].stem in LEFT]
            self._used.update(left)
            clause.backing += working.fields
            return bool(left)
        if previous != "of" or not fields:
            return False
        if working and working.kind == "tally":
            return fields[-1] in working.fields
        wholes = (held.piece for held in self._figures.holders(value))
        beside = self._records.fields_beside(fields[-1])
        return any(f in beside and (self._has_label(f) or is_part(fields[-1], f)) for f in wholes)

    def _is_one_record(self, fields: list[Piece]) -> bool:
        """A record, with those around it. Items of one list may be told in a row: "a red mug and 2 pens"."""
        paths = {record_of(field.leaf.path) for field in fields}
        inner = {path for path in paths if not any(other[: len(path)] == path for other in paths - {path})}
        if len(inner) < 2:
            return True
        is_list = len({path[:-1] for path in inner}) == 1 and all(len(path) > 2 for path in inner)
        listed = (field for field in fields if record_of(field.leaf.path) in inner)
        items = [m for m in self._clause.mentions if any(record_of(f.leaf.path) in inner for f in m.fields)]
        between = self._clause.at(range(items[0].last + 1, items[-1].first)) if items else []
        return is_list and not any(map(is_verb, between)) and all(map(self._is_in_a_row, listed))

    def _is_in_a_row(self, field: Piece) -> bool:
        """It is an item's name or count, or stands in front of the name."""
        if self._records.is_title(field) or label_of(field) <= COUNTS:
            return True
        beside = self._records.fields_beside(field)
        return any(
            field in one.fields and one.last + 1 == other.first and any(f in beside for f in other.fields)
            for one, other in pairwise(self._clause.mentions)
        )

    def _is_noun_of_subject(self, place: int) -> bool:
        """It says what is counted or takes place, and no field does: "44 tests", "your dentist appointment".

        Nothing else may be named so, since the kettle's lid does not cost what the kettle does.
        """
        clause, word, records = self._clause, self._clause.words[place], self._records
        verb = next((at for at in clause.places if at != place and is_verb(clause.words[at])), None)
        if verb != place + 1 or not word.is_content or is_state_word(word.folded) or records.has_word(word):
            return False
        values = [value for value in clause.statement.values if clause.places_of(value)]
        if any(m.last == place - 1 and any(map(records.is_title, m.fields)) for m in clause.mentions):
            return bool(values) and all(map(is_moment, values))
        return records.is_nameless and any(v.kind == "number" and v.end == word.start - 1 for v in values)

    def _left_over(self, fields: list[Piece]) -> Iterator[Word]:
        clause, known = self._clause, set(GLUE)
        for field in fields:
            # What a result opens with is what it is of: `build: 512`.
            first = self._records.of_record.get(field.leaf.path[:1], [field])[0]
            known |= stems_of(" ".join(field.leaf.keys)) | self._records.nouns(field)
            known |= label_of(first) if truth_of(first) is None and first.leaf.value is not None else set()
            known |= _MEASURES if self._figures.of_piece[field] and not is_id(field) else set()
        spelt_out, values = set(map(key_of, known)), clause.statement.values
        # An amount with no key and no name may be of anything that the account has.
        holders = _HOLDERS if clause.mentions or any(map(self._has_label, fields)) else frozenset()
        for place in set(clause.places) - self._used:
            word, pair = clause.words[place], [word.folded for word in clause.words[place : place + 2]]
            is_holder = word.stem in holders and clause.words[place - 1].folded in ("the", "your")
            is_placing = word.stem in _PLACING and pair[1:] in (["in"], ["at"])
            is_small = word.folded in PLAIN or word.folded == "being" or pair == ["right", "now"]
            is_small |= word.folded == "only" and any(value.start == word.end + 1 for value in values)
            is_holder |= self._is_noun_of_subject(place)
            if not (
                is_small or is_holder or is_placing or word.stem in known or key_of(word.folded) in spelt_out
            ):
                yield word


def _is_exactly(value: TypedValue, held: TypedValue, field: Piece) -> bool:
    if len(field.words) > 2 and held.kind != "code" and not is_moment(held):
        return False
    is_bare = held.kind == "number" and value.kind in ("number", "money") and value.figure == held.figure
    return value.bound == "=" and (value.follows_from(held) or is_bare)
