"""Compare the states that a clause reports, such as "failed" or "paid", with the fields that hold them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from veritool.answers.documents.clauses import Clause
from veritool.answers.documents.findings import Finding, conflict
from veritool.answers.documents.flags import EVERY, Flags, reach_of
from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.records import STATE, Records, is_id, label_of, spelling_of
from veritool.answers.reading.words import is_participle
from veritool.answers.words import LISTS, NEGATIONS, Word, content_of, listed, stems_of

_DONE, _NOT_DONE = listed("done"), listed("not_done")
_UNREAL = listed("reservations") - {"or"} | listed("not_yet_so")
_PARTLY = stems_of(LISTS["some"])
_LINKS = listed("links")
_PAST = listed("earlier")
_SPEAKER = frozenset(["i", "we", "ve", "have", "successfully", "now", "already"])


def _state_words() -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    same: dict[str, set[str]] = defaultdict(set)
    opposed: dict[str, set[str]] = defaultdict(set)
    for group in LISTS["states"]:
        for side in map(str.split, group.split("|")):
            for word in side:
                opposed[word] |= set(group.split()) - {"|", *side}
                same[word] |= set(side)
    return dict(same), dict(opposed)


_SAME, _OPPOSED = _state_words()


class _Report:
    """A state that a clause tells of, with the words in front that deny it or say it of all."""

    def __init__(self, clause: Clause, span: range) -> None:
        self.clause, self.span, self.words = clause, span, clause.at(span)
        self.word = self.words[0].folded
        self.before = [word.folded for word in clause.at(clause.before(span))]
        self.denials = [place for place in clause.before(span) if clause.words[place].folded in NEGATIONS]
        self.every = [place for place in clause.before(span) if clause.words[place].folded in EVERY]
        others = (word for place, word in enumerate(clause.words) if place not in clause.named)
        self.is_partial = any(word.stem in _PARTLY or word.text.isdigit() for word in others)
        is_of_none = any(word.folded != "not" for word in clause.at(self.denials))
        self.is_of_all = not self.is_partial and (bool(self.every) or is_of_none)

    @property
    def is_predicate(self) -> bool:
        """As in "it is pending" and "it failed", and not "a pending order" or "$20 was returned"."""
        clause, before = self.clause, self.before
        is_of_a_figure = before and before[0][0].isdigit() and clause.places.start not in clause.named
        if is_of_a_figure or (self.denials and self.every):
            return False
        follows_colon = bool(before) and ":" in clause.quote(range(self.span.start - 1, self.span.stop))
        links = before[-2:-1] if before[-1:] in (["on"], ["in"]) else before[-1:]
        is_linked = bool(_LINKS.intersection(links))
        has_noun = bool(content_of(clause.at(clause.after(self.span)[:1])))
        has_subject = not (NEGATIONS | _SPEAKER).issuperset(before)
        return has_subject and (follows_colon or is_linked or (is_participle(self.word) and not has_noun))


class States:
    def __init__(self, index: Index, records: Records) -> None:
        self._index, self._records, self._flags = index, records, Flags(index, records)

    def faults(self, clause: Clause, said: frozenset[str]) -> Iterator[Finding]:
        """Marks in `clause` what is borne out. `said` has the stems of the whole answer."""
        reach = range(reach_of(clause, clause.places.start).start, clause.places.stop)
        words = (clause.words[place] for place in reach if place not in clause.used)
        # The month of May is no reservation.
        free = (
            w.folded for w in words if not any(v.start <= w.start < v.end for v in clause.statement.values)
        )
        if clause.words[0].folded == "if" or not _UNREAL.isdisjoint(free):
            return
        yield from self._flags.faults(clause)
        spelt = {mention.first: mention.places for mention in clause.mentions if not mention.kinds}
        for place in clause.places:
            word = clause.words[place].folded
            if place not in clause.used and (place in spelt or word in _SAME or word in _DONE):
                report = _Report(clause, spelt.get(place, range(place, place + 1)))
                if report.is_predicate and (fault := self._of_tally(report) or self._of_status(report, said)):
                    yield fault

    def _of_status(self, report: _Report, said: frozenset[str]) -> Finding | None:
        clause, is_denied = report.clause, bool(report.denials)
        meant = self._meant(clause)
        holds = {field: self._holds(report, field) for field in meant}
        present = [field for field in meant if not self._records.is_replaced(field)]
        right = [field for field in present if holds[field] is (not is_denied)]
        wrong = [field for field in present if holds[field] is is_denied]
        if right and right == present and len(report.denials) <= 1:
            clause.used.update(report.denials, report.every)
            for field in right:
                clause.use(report.span, field)
        if not wrong or (wrong != present and not report.is_of_all):
            return None
        was_so = any(holds[field] for field in meant if field not in present)
        tells_of_change = was_so and (
            content_of(wrong[0].words) <= said or not _PAST.isdisjoint(report.before)
        )
        if tells_of_change or not self._is_of_record(report, wrong[0]) or self._is_told(report, wrong[0]):
            return None
        return conflict(clause.quote(report.span), wrong[0])

    def _meant(self, clause: Clause) -> list[Piece]:
        """The statuses in scope. Of `lint: passed` and its like, or `order` and `payment`, those named."""
        records, stems = self._records, content_of(clause.at(clause.places))
        states = records.labelled([STATE], clause.scope)
        states = [f for f in states if any(records.is_called(f, name) for name in clause.scope)] or states
        by_key = [field for field in states if label_of(field) & stems]
        return by_key or [field for field in states if self._noun_of(field) & stems] or states

    def _holds(self, report: _Report, field: Piece) -> bool | None:
        if (verdict := _agrees(report.words, field)) is not None:
            return verdict
        # The status of a like record rules out this one's.
        alike = [f for m in report.clause.mentions if m.places == report.span for f in m.fields]
        is_present = not {"is", "are"}.isdisjoint(report.before[-3:])
        if is_present and not set(alike).isdisjoint(self._records.versions.get(field, ())):
            return False
        is_present = report.before[-1:] in (["is"], ["are"]) and report.word not in _SAME
        return False if is_present and any(f.leaf.keys[-1] == field.leaf.keys[-1] for f in alike) else None

    def _is_of_record(self, report: _Report, field: Piece) -> bool:
        """Neither "the address was updated" nor "it was paid by card" is of an order's status."""
        rest = [word for word in report.clause.left_over([field], but=report.span) if word.is_content]
        subject = [word for word in rest if word.start < report.words[0].start]
        is_vague = report.word in _DONE and report.word not in _OPPOSED.get(field.text.lower(), ())
        if is_vague and any(not word.text[0].isdigit() for word in rest[len(subject) :]):
            return False
        return not subject or (len(subject) == len(self._records.states) == 1 and not self._noun_of(field))

    def _is_told(self, report: _Report, field: Piece) -> bool:
        """Whether a sentence, a field beside it or a part of its result speaks of this state too."""
        clause, stems = report.clause, content_of(report.words)
        parts = (
            f
            for f in self._records.states
            if f.item == field.item and self._noun_of(f) != self._noun_of(field)
        )
        return (
            self._index.in_prose(content_of(clause.at(clause.places)))
            or any(label_of(other) & stems for other in self._records.fields_beside(field))
            or (not report.denials and any(_agrees(report.words, part) for part in parts))
        )

    def _noun_of(self, field: Piece) -> frozenset[str]:
        ids = [label_of(other) for other in self._records.fields_beside(field) if is_id(other)]
        return stems_of(" ".join(field.leaf.keys[-2:-1])).union(*ids)

    def _of_tally(self, report: _Report) -> Finding | None:
        """With `failed: 3`, it is false that the tests passed, or that none failed."""
        clause = report.clause
        if report.is_partial or report.word not in _SAME["failed" if report.denials else "passed"]:
            return None
        subject = content_of(clause.at(clause.before(report.span)))
        for field in self._records.labelled(stems_of("failed failures"), clause.scope)[-1:]:
            is_counted = bool(subject) and subject <= field.stems | stems_of("test suite")
            if is_counted and type(field.leaf.value) is int and field.leaf.value > 0:
                return conflict(clause.quote(report.span), field)
        return None


def _agrees(said: list[Word], field: Piece) -> bool | None:
    """Whether a status is the one that is said. None if it is neither that nor one that rules it out."""
    word, status = said[0].folded, [word.folded for word in field.words]
    if isinstance(field.leaf.value, bool):
        status = ["succeeded" if field.leaf.value else "failed"]
    is_alike = len(status) == len(said) == 1 and status[0] in _SAME.get(word, ())
    if is_alike or spelling_of(said) == spelling_of(field.words):
        return True
    if len(status) == 1 and status[0] in _OPPOSED.get(word, ()):
        # What was delivered has been shipped too.
        return None if word == "shipped" and status[0] in ("delivered", "returned") else False
    return False if word in _DONE and not _NOT_DONE.isdisjoint(status) and word not in status else None
