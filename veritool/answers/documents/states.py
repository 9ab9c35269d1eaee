"""Bind the states that a clause reports to statuses and flags, and find those that are opposed.

A "not" turns a wording's verdict round. A false verdict is a fault only if the clause plainly says the state,
says it of the field's own record, and nothing else in the evidence speaks of it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from veritool.answers.documents.bindings import Binding
from veritool.answers.documents.clauses import Clause, is_verb
from veritool.answers.documents.findings import Finding, conflict
from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.keys import (
    STATES,
    is_failure,
    is_id,
    is_state_word,
    is_status,
    key_name,
    label_of,
    truth_of,
)
from veritool.answers.documents.records import STATUS, Records, spelling_of
from veritool.answers.documents.state_words import DONE, VACANT, of_flag, of_status
from veritool.answers.report import ClaimStatus
from veritool.answers.word_forms import is_participle
from veritool.answers.words import NEGATIONS, content_of, listed, stems_of
from veritool.regexes import regex

_DENIALS, _EVERY, _SOME = NEGATIONS | listed("denials"), listed("every"), listed("some")
_LINKS, _PAST = listed("links"), listed("earlier")
_SPEAKER = NEGATIONS | {"i", "we", "ve", "have", "successfully", "now", "already"}
_DENIED_AFTER = regex(
    r"(?i)(?: [\w-]+){0,2}?(?::? (?:no|false|none|0|failed|unavailable)(?=\W*$|[,)])|: not\b)"
    r"|[\w ,-]{0,60}? (?:is|are|was|were)(?: also)?(?: not|n't| unavailable| disabled| (?:turned )?off)"
)
_NOT_KNOWN = regex(
    r"\b(?:null|n/a|details|data|not (?:\w+ )?(?:specif|mention|list|stat|know|clear|provid)\w*)\b"
)
_CONCLUSIONS = ("conclusion", "outcome", "result")
_VERDICTS = {"succeeded", "successful", "successfully", "passed", "failed"}
_WELL = stems_of("successfully")
_LONGEST = 4


class Report(NamedTuple):
    """A state at `span`. Its `places` include the words that deny it or say it of all.

    `verdicts` has each field that it may be of, and whether the clause is true of it. It `was_so` if it is
    true of one that a later result replaced.
    """

    span: range
    places: list[int]
    verdicts: dict[Piece, bool | None]
    is_of_flags: bool
    was_so: bool


class States:
    def __init__(self, index: Index, records: Records, replaced: Collection[Piece]) -> None:
        self._index, self._records, self._replaced = index, records, replaced
        self._statuses = records.labelled([STATUS], ())
        self._of_statuses = {wording for field in self._statuses for wording in of_status(field)}
        self._flags: dict[str, dict[Piece, bool | None]] = defaultdict(dict)
        self._labels: dict[str, set[str]] = defaultdict(set)
        for record in records.of_record.values():
            firsts = Counter(key_name(field).partition(" ")[0] for field in record)
            prefixes = {first for first in firsts if firsts[first] > 2}
            for field in record:
                for wording, is_true in of_flag(field, prefixes).items():
                    self._flags[wording][field] = is_true
                    self._labels[wording] |= label_of(field)

    def reports(self, clause: Clause, bindings: list[Binding]) -> Iterator[Report]:
        """From left to right, the longest wording that fits and is no value or label, as in "3 failed"."""
        keys = {word for one in bindings for field in one.own[:1] for word in key_name(field).split()}
        taken = {place for one in bindings for place in one.span}
        spelt, first = spelling_of(clause.words), clause.places.start
        while first < clause.places.stop:
            is_free = first not in taken and clause.words[first].folded not in keys
            for stop in range(min(first + _LONGEST, clause.places.stop), first, -1):
                wording = "".join(spelt[first:stop])
                if is_free and (wording in self._flags or wording in self._of_statuses):
                    yield self._report(clause, range(first, stop), wording)
                    break
            first = stop

    def _report(self, clause: Clause, span: range, wording: str) -> Report:
        flags = self._flags.get(wording, {})
        in_scope = self._records.labelled(self._labels.get(wording, ()), clause.scope)
        flags = {field: flags[field] for field in in_scope if field in flags}
        truths = flags or self._of_each_status(clause, span, wording)
        reach = clause.reach(span.start) if flags else range(clause.places.start, span.stop)
        denials = _denials(clause, span, reach)
        every = [place for place in range(reach.start, span.start) if clause.words[place].folded in _EVERY]
        # "Not all" and two denials settle nothing.
        is_clear = not denials or len(denials + every) == 1
        verdicts: dict[Piece, bool | None] = {}
        for field, is_true in truths.items():
            holds = is_true != bool(denials) if is_clear and is_true is not None else None
            # Neither that some failed, nor a null that may be unknown, bears anything out.
            verdicts[field] = None if holds and (_is_unknown(field) or _is_count(field)) else holds
        earlier = [verdicts.pop(field) for field in truths if field in self._replaced]
        return Report(span, [*span, *denials, *every], verdicts, bool(flags), any(earlier))

    def _of_each_status(self, clause: Clause, span: range, wording: str) -> dict[Piece, bool | None]:
        """Those in scope. Of `lint: passed` and its like, or `order` and `payment`, those that are named."""
        records, stems = self._records, clause.stems(clause.places)
        meant = records.labelled([STATUS], clause.scope)
        meant = [f for f in meant if any(records.is_called(f, name) for name in clause.scope)] or meant
        # Beside a `conclusion`, "completed" only says that a run is over.
        if wording != "completed" or "successfully" in clause.folded(clause.places):
            meant = [f for f in meant if not _is_concluded(f, records)]
        by_key = [field for field in meant if label_of(field) & stems]
        meant = by_key or [field for field in meant if records.nouns(field) & stems] or meant
        # After "is", an earlier status or an uncommon one of a like record is ruled out too.
        alike = [field for mention in clause.mentions if mention.places == span for field in mention.fields]
        is_present = not {"is", "are"}.isdisjoint(clause.folded(clause.before(span)[-2:]))
        keys = {key_name(f) for f in alike if is_present and (f in self._replaced or wording not in STATES)}
        return {f: of_status(f).get(wording, False if key_name(f) in keys else None) for f in meant}

    def fault(self, clause: Clause, report: Report, said: frozenset[str]) -> Finding | None:
        """`said` has the stems of the whole answer."""
        fields, text = list(report.verdicts), clause.quote(report.span)
        if not fields or clause.is_unreal(report.span):
            return None
        if all(map(_is_unknown, fields)):
            is_stated = self._is_of_flag(clause, report, fields[0])
            return conflict(text, fields[0])._replace(status=ClaimStatus.UNSUPPORTED) if is_stated else None
        wrong = [field for field in fields if report.verdicts[field] is False and not _is_unknown(field)]
        is_of_all = not (_EVERY | {"no", "none", "neither"}).isdisjoint(clause.folded(report.places))
        if not wrong or (wrong != fields and (not is_of_all or _is_partial(clause))):
            return None
        # The result's own count outweighs that of a part, such as `previous_run`.
        outer = (f for f in self._records.around(wrong[0]) if f is not wrong[0] and f.text == "0")
        if _is_count(wrong[0]) and key_name(wrong[0]) in map(key_name, outer):
            return None
        is_past = not _PAST.isdisjoint(clause.folded(clause.before(report.span)))
        if report.was_so and (is_past or content_of(wrong[0].words) <= said):
            return None
        is_meant = self._is_of_flag if report.is_of_flags else self._is_of_status
        return conflict(text, wrong[0]) if is_meant(clause, report, wrong[0]) else None

    def _is_of_flag(self, clause: Clause, report: Report, flag: Piece) -> bool:
        """One word may have another sense: "State Street" is no `parking.street`."""
        span, key, text = report.span, key_name(flag), clause.statement.text
        # `backlight: none` is no flag beside `backlight: RGB`, nor is `bags: 0`.
        alike = (field for field in self._records.labelled(label_of(flag), ()) if key_name(field) == key)
        is_flag = is_state_word(key) or all(truth_of(f) is not None or f.leaf.value is None for f in alike)
        if not is_flag or _NOT_KNOWN.search(text) or (_is_count(flag) and _is_partial(clause)):
            return False
        # A bare "Waterproof" in a list may be a wish or a heading.
        has_colon = text.startswith(":", clause.words[span[-1]].end)
        is_stated = has_colon or len(report.places) > len(span) or any(map(is_verb, clause.words))
        has_its_parent = not content_of(clause.words).isdisjoint(stems_of(" ".join(flag.leaf.keys[-2:-1])))
        strange = clause.strange(set(clause.with_subject) - set(span), self._records.beside(flag))
        is_sure = len(span) > 1 or " " in key or has_its_parent or all(w.stem == "test" for w in strange)
        return is_stated and is_sure and not self._index.in_prose(content_of(clause.at(span)))

    def _is_of_status(self, clause: Clause, report: Report, status: Piece) -> bool:
        """Neither "the address was updated" nor "it was paid by card" is of an order's status."""
        span, records, word = report.span, self._records, clause.words[report.span.start].folded
        subject = content_of(clause.strange(clause.before(span), [status])) - records.nouns(status)
        # The one status of a result that does not say what it is of is that of "the job".
        has_noun = status.leaf.keys[1:] or any(is_id(f) and label_of(f) for f in records.beside(status))
        if not _is_predicate(clause, span) or len(subject) > (len(self._statuses) == 1 and not has_noun):
            return False
        rest = content_of(clause.at(set(clause.after(span)) - clause.figured)) - _WELL
        if word in DONE - {"passed"} and rest:
            return False
        # A call of `cancel_order` that returns "cancelled" is complete. What "awaits payment" was sent.
        told = frozenset() if is_failure(status) else content_of(clause.words)
        if word in DONE and content_of(status.words) <= records.nouns(status) | told:
            return False
        # A field beside it or a part of its result may speak of this state, but a run fails if one job does.
        others = (f for f in records.beside(status) if f.text != "0")
        has_field = any(label_of(other) & clause.stems(span) for other in others)
        is_named = clause.names or not _EVERY.isdisjoint(clause.folded(report.places))
        is_verdict = is_named and not _VERDICTS.isdisjoint(clause.folded([*span, *clause.after(span)]))
        parts = (f for f in self._statuses if records.nouns(f) != records.nouns(status) and not is_verdict)
        return not has_field and not any(f.item == status.item and of_status(f).get(word) for f in parts)


def _is_concluded(status: Piece, records: Records) -> bool:
    others = (field for field in records.beside(status) if field is not status and is_status(field))
    return status.text.lower() == "completed" and any(key_name(field) in _CONCLUSIONS for field in others)


def _is_unknown(field: Piece) -> bool:
    return field.leaf.value is None and key_name(field) not in VACANT


def _is_count(field: Piece) -> bool:
    return type(field.leaf.value) is int and field.leaf.value != 0


def _denials(clause: Clause, span: range, reach: range) -> list[int]:
    """The places of the words that deny what stands at `span`."""
    words, start = clause.words, clause.words[span[-1]].end
    has_own_verb = not {"is", "are"}.isdisjoint(clause.folded(clause.after(span)[:2]))
    first = max(reach.start, clause.places.start) if has_own_verb else reach.start
    denials = [p for p in range(first, span.start) if words[p].folded in _DENIALS and p not in clause.named]
    stop = words[reach.stop].start if reach.stop < len(words) else len(clause.statement.text)
    if after := _DENIED_AFTER.match(clause.statement.text[start:stop]):
        denials.append(max(place for place, word in enumerate(words) if word.start < start + after.end()))
    return denials


def _is_partial(clause: Clause) -> bool:
    others = (word for place, word in enumerate(clause.words) if place not in clause.named)
    return any(word.folded in _SOME or word.text.isdigit() for word in others)


def _is_predicate(clause: Clause, span: range) -> bool:
    """As in "it is pending" and "it failed", and not "a pending order" or "$20 was returned"."""
    before = clause.folded(range(clause.places.start, span.start))
    if _SPEAKER.issuperset(before) or (before[0][0].isdigit() and clause.places.start not in clause.named):
        return False
    is_linked = before[-1] in _LINKS or ":" in clause.quote(range(span.start - 1, span.stop))
    has_noun = bool(content_of(clause.at(clause.after(span)[:1])) - _WELL)
    return is_linked or (is_participle(clause.words[span.start].folded) and not has_noun)
