"""Support for a statement that tells of records, where no exact check has found a fault.

In each clause, every figure and name is given in its role, or is worked out, and is of the record that is
named. Every state agrees, and every word that is left over is known or light. A statement that gives several
fields may have one light word for each.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from veritool.answers.documents import leftovers
from veritool.answers.documents.bindings import Binding
from veritool.answers.documents.clauses import GLUE, Clause, is_verb
from veritool.answers.documents.holdings import Holdings
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import (
    is_failure,
    is_name,
    is_pending,
    is_status,
    key_name,
    label_of,
    qualifiers_of,
)
from veritool.answers.documents.roles import role_of
from veritool.answers.documents.state_words import DONE
from veritool.answers.documents.states import Report
from veritool.answers.documents.trees import record_of
from veritool.answers.word_forms import VERBS
from veritool.answers.words import LISTS, content_of, listed, stems_of
from veritool.regexes import regex

_OF_FLAGS, _PLAIN = listed("of_flags"), listed("plain_words")
_EMPTY = _PLAIN | GLUE
_RANKS = {word: rank.partition(" ") for rank, words in LISTS["ranks"].items() for word in words.split()}
_PER = regex(r"/|\b(?:per|an?|each|every|\w+ly)\b")
_MOST_HOLDERS = 64


class Reading(NamedTuple):
    clause: Clause
    bindings: list[Binding]
    reports: list[Report]


class Backing(NamedTuple):
    """The fields that bear out a statement's words, whether they support it, and how many words are light."""

    fields: list[Piece]
    is_enough: bool
    light: int


class _Account(NamedTuple):
    """Some fields, the places of the words that they bear out, and whether those say what the fields are."""

    fields: Sequence[Piece]
    places: Collection[int]
    is_labelled: bool = True


class Support:
    def __init__(self, held: Holdings) -> None:
        self._records, self._figures, self._workings = held.records, held.figures, held.workings

    def of(self, readings: Sequence[Reading]) -> Backing:
        records, backing, is_enough, light = self._records, [], True, 0
        held = [field for _, bindings, _ in readings for one in bindings for field in one.own[:_MOST_HOLDERS]]
        told = {field for reading in readings for report in reading.reports for field in report.verdicts}
        for clause, bindings, reports in readings:
            found = [self._of_field(clause, one) or self._of_working(clause, one, held) for one in bindings]
            found += [*(self._of_state(clause, one) for one in reports), *self._of_ranks(clause, bindings)]
            accounts = [account for account in found if account]
            fields = [field for account in accounts for field in account.fields]
            backing += [field for field in fields if field not in backing]
            rest = set(clause.places).difference(clause.named, *(account.places for account in accounts))
            labelled = {place for account in accounts if account.is_labelled for place in account.places}
            unknown = leftovers.unknown(clause, rest, fields or backing, records)
            is_enough &= all(found) and not self._only_names(clause, accounts, rest)
            is_enough &= not self._hides_outcome(clause, accounts, told)
            is_enough &= all(leftovers.is_light(clause, place, labelled, records) for place in unknown)
            light += len(unknown)
        # A lone result that does not say what it is of is taken to be of "the job", or whatever is named.
        is_nameless = records.is_lone and not any(map(records.nouns, backing))
        room = len(backing) if len(backing) > 1 or is_nameless else 0
        return Backing(backing, is_enough and bool(backing) and light <= room, light)

    def _hides_outcome(self, clause: Clause, accounts: list[_Account], told: set[Piece]) -> bool:
        """Of a transfer that failed, "the fee is $5" is true, and "Ann sent $500" is not.

        So unless the statement tells how it ended, it may only say what a field holds.
        """
        records, said = self._records, content_of(clause.words)
        words = set(clause.folded(set(clause.places) - clause.named))
        tells_of_effect = bool(words & DONE) or any(
            VERBS[w].form == "third" for w in words - _PLAIN if w in VERBS
        )
        for field, is_said in ((field, one.is_labelled) for one in accounts for field in one.fields):
            around, is_loose = records.around(field), not is_said and not records.is_title(field)
            if any(f in told or (is_status(f) and content_of(f.words) & said) for f in around):
                continue
            if (tells_of_effect or is_loose) and any(map(is_failure, around)):
                return True
            if is_loose and is_name(field) and any(map(is_pending, records.beside(field))):
                return True
        return False

    def _only_names(self, clause: Clause, accounts: list[_Account], rest: set[int]) -> bool:
        """As "job 12 is" does, with a verb that says nothing. "You have a mug" says more."""
        fields = (field for account in accounts for field in account.fields)
        is_bare = len(accounts) == len(clause.names) and all(map(self._records.is_title, fields))
        verbs = (p for p in rest if is_verb(clause.words[p]) and clause.words[p].folded in _EMPTY)
        return is_bare and (not clause.names or max(verbs, default=-1) > min(clause.named))

    def _of_field(self, clause: Clause, one: Binding) -> _Account | None:
        # The key of a record such as `savings`, or the "one" of "the cheaper one".
        is_pronoun = clause.quote(one.span) == "one" and clause.previous(one.span) in _RANKS
        if is_pronoun or not (one.value or one.holders):
            return _Account([], one.span)
        for field in one.own[:_MOST_HOLDERS]:
            places = role_of(clause, one, field, self._records, self._figures)
            # "The price" is neither `min_price` nor `price_before` nor `price_per_night`.
            is_qualified = qualifiers_of(field) <= clause.stems(clause.places)
            is_qualified &= " per " not in key_name(field) or bool(_PER.search(clause.statement.text))
            if places and is_qualified and self._is_of_the_named(clause, one, field):
                is_said = one.says(field) or not places.issubset(one.span)
                is_title = one.value is None and self._records.is_title(field)
                return _Account([field], places, is_said and not is_title)
        return None

    def _is_of_the_named(self, clause: Clause, one: Binding, field: Piece) -> bool:
        """Several rows may be named in turn, "2 red mugs and a pen", but a figure of one is not of both."""
        records, record = self._records, record_of(field.leaf.path)
        if one.value is None and records.is_title(field):
            return True
        next_names = [name for name in clause.names if name.places.start == one.span.stop]
        names = next_names or clause.names or clause.scope
        # An order does not cost what one of its items does, nor an item what the order does.
        rows = (record_of(other.leaf.path) for name in names for other in name.fields[:1])
        if any(records.is_listed(row) and row[: len(record)] == record != row for row in rows):
            return False
        outer = set().union(*records.names(record[:-1]).values())
        is_named = any(name.spelling not in outer and records.is_called(field, name) for name in clause.scope)
        is_row = records.has_peers(field) or (outer and isinstance(record[-1], int))
        return (is_named or not is_row) and all(records.is_called(field, name) for name in names)

    def _of_working(self, clause: Clause, one: Binding, held: list[Piece]) -> _Account | None:
        """A word must say how the figure is worked out. The terms of a sum or a difference must be given."""
        for working in self._workings.of(one.value, held) if one.value else ():
            cues = [p for p in one.near if clause.words[p].folded in LISTS["cues"][working.kind].split()]
            has_terms = working.kind not in ("sum", "difference", "total") or set(working.fields) <= set(held)
            if cues and has_terms:
                return _Account(working.fields, [*one.span, *cues])
        return None

    def _of_state(self, clause: Clause, report: Report) -> _Account | None:
        fields = list(report.verdicts)
        is_of_each = all(any(self._records.is_called(f, name) for f in fields) for name in clause.names)
        if not (fields and is_of_each and all(report.verdicts.values())):
            return None
        asides = (p for p in clause.places if report.is_of_flags and clause.words[p].folded in _OF_FLAGS)
        return _Account(fields, [*report.places, *asides])

    def _of_ranks(self, clause: Clause, bindings: list[Binding]) -> Iterator[_Account | None]:
        """As in "Vento is the cheapest" and "Atlas has the highest rating"."""
        named = [field for one in bindings if one.value is None for field in one.own]
        for place in (p for p in clause.places if clause.words[p].folded in _RANKS and p not in clause.named):
            rank, _, key = _RANKS[clause.words[place].folded]
            label = stems_of(key or clause.following(range(place, place + 1)))
            found = [f for word, f in self._workings.extremes(named) if word == rank and label & label_of(f)]
            is_its_own = len(named) == len(found) == 1 and found[0] in self._records.beside(named[0])
            yield _Account(found, [place]) if is_its_own else None
