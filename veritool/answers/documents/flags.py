"""Compare a clause with the fields that say yes or no, or hold nothing."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from veritool.answers.documents.clauses import Clause, is_verb
from veritool.answers.documents.findings import Finding, conflict
from veritool.answers.documents.index import Index, Piece
from veritool.answers.documents.records import Records, is_state_word, label_of, spelling_of, truth_of
from veritool.answers.reading.words import VERBS
from veritool.answers.report import ClaimStatus
from veritool.answers.words import NEGATIONS, Word, content_of, listed, stems_of, words_of
from veritool.regexes import regex

EVERY = listed("every")

_DENIALS = NEGATIONS | {"lack", "lacks", "lacking", "0", "zero"}
_VACANT = listed("vacant_keys")
_TURNS = listed("turns")
_SUBJECTS = listed("subjects")
_DENIED_AFTER = regex(
    r"(?: [\w-]+){0,2}?(?::? (?:no|false|none|0|failed|unavailable)(?=\W*$|[,)])|: not\b)"
    r"|[\w ,-]{0,60}? (?:is|are|was|were)(?: also)?(?: not|n't| unavailable)",
    re.IGNORECASE,
)
_HAS_OWN_VERB = regex(r"(?: \w+)? (?:is|are) (?!not)")
_NOT_KNOWN = regex(
    r"\b(?:null|n/a|details|data)\b|\bnot (?:\w+ )?(?:specif|mention|list|state|known|clear|provid)"
)
_LONGEST_KEY = 4


def reach_of(clause: Clause, place: int) -> range:
    """How far around a place a "not" or an "if" counts. It runs on through a list: "no parking or music"."""
    words, text, turns = clause.words, clause.statement.text, [0]
    for at, word in enumerate(words[1:], 1):
        gap = text[words[at - 1].end : word.start]
        opens = word.folded in _SUBJECTS or (word.folded in VERBS and VERBS[word.folded].form == "third")
        follows_joint = "," in gap or words[at - 1].folded == "and"
        is_noun = at + 1 == len(words) or words[at + 1].folded in ("or", "and") or text[word.end] == ","
        if word.folded in _TURNS or ";" in gap or "(" in gap or (follows_joint and opens and not is_noun):
            turns.append(at)
    return range(
        max(t for t in turns if t <= place), min((t for t in turns if t > place), default=len(words))
    )


class Flags:
    def __init__(self, index: Index, records: Records) -> None:
        self._index, self._records = index, records
        # By their letters, so that "takeout" finds `take_out`. A prefix that many share may be left out.
        self._spelt: dict[str, list[Piece]] = defaultdict(list)
        for fields in records.of_record.values():
            firsts = Counter(field.leaf.keys[-1].partition(" ")[0] for field in fields)
            for field in (f for f in fields if _is_flag(f)):
                key = field.leaf.keys[-1]
                words = [
                    word for word in words_of(key) if word.stem in label_of(field) or word.folded == "for"
                ]
                for spelling in {_joined(words), _joined(words[firsts[key.partition(" ")[0]] > 2 :])} - {""}:
                    self._spelt[spelling].append(field)
                if key in _VACANT and key.endswith(("ee", "er")):
                    self._spelt[f"{key[:-2]}ed"].append(field)

    def faults(self, clause: Clause) -> Iterator[Finding]:
        """Marks in `clause` what the flags bear out."""
        first = clause.places.start
        while self._spelt and first < clause.places.stop:
            ends = range(min(first + _LONGEST_KEY, clause.places.stop), first, -1)
            stop = next((end for end in ends if _joined(clause.words[first:end]) in self._spelt), None)
            if stop and first not in clause.used and (fault := self._of_flag(clause, range(first, stop))):
                yield fault
            first = stop or first + 1

    def _of_flag(self, clause: Clause, span: range) -> Finding | None:
        records, reach = self._records, reach_of(clause, span.start)
        fields = self._spelt[_joined(clause.at(span))]
        fields = [
            f for f in fields if not records.is_anothers(f, clause.scope) and not records.is_replaced(f)
        ]
        fields = [field for field in fields if not self._is_anothers_word(clause.quote(span).lower(), field)]
        denials = _denials(clause, span, reach)
        if not fields or len(denials) > 1 or _NOT_KNOWN.search(clause.statement.text):
            return None
        every = [place for place in range(reach.start, span.start) if clause.words[place].folded in EVERY]
        if all(_truth(field) is (not denials) for field in fields) and not (every and denials):
            clause.used.update(
                denials, every, (p for p in clause.after(span) if clause.words[p].folded == "available")
            )
            clause.use(span, fields[0])
            return None
        if not self._is_meant(clause, span, fields[0]) or not (denials or _is_stated(clause, span)):
            return None
        said, wrong = (
            clause.quote(span),
            [field for field in fields if _truth(field) is bool(denials) and field.leaf.value is not None],
        )
        if len(wrong) == len(fields) or (wrong and every and not denials):
            return conflict(said, wrong[0])
        # "No error" is what a null `error` means.
        if all(field.leaf.value is None for field in fields) and not (denials and "error" in said):
            return conflict(said, fields[0])._replace(status=ClaimStatus.UNSUPPORTED)
        return None

    def _is_anothers_word(self, said: str, flag: Piece) -> bool:
        """Beside `open_now`, "opens" is of `opens_at`."""
        firsts = (field.leaf.keys[-1].partition(" ")[0] for field in self._records.fields_beside(flag))
        return said not in flag.leaf.keys[-1].split() and said in firsts

    def _is_meant(self, clause: Clause, span: range, field: Piece) -> bool:
        """One word may have another sense: "State Street" is no `parking.street`. Prose may tell of it."""
        has_its_parent = not content_of(clause.words).isdisjoint(stems_of(" ".join(field.leaf.keys[-2:-1])))
        is_closed = not content_of(clause.left_over(self._records.fields_beside(field), but=span))
        is_sure = len(span) > 1 or " " in field.leaf.keys[-1] or has_its_parent or is_closed
        # `backlight: none` is no flag beside `backlight: RGB`.
        alike = (
            f for f in self._records.labelled(label_of(field), ()) if f.leaf.keys[-1] == field.leaf.keys[-1]
        )
        is_flag = all(map(_is_flag, alike))
        return is_sure and is_flag and not self._index.in_prose(content_of(clause.at(span)))


def _is_flag(field: Piece) -> bool:
    return _truth(field) is not None or field.leaf.value is None


def _truth(field: Piece) -> bool | None:
    """`assignee: null` and `available: 0` say that there is none."""
    key = field.leaf.keys[-1]
    is_none = key in _VACANT if field.leaf.value is None else field.text == "0" and is_state_word(key)
    return False if is_none else truth_of(field)


def _is_stated(clause: Clause, span: range) -> bool:
    """A bare "Waterproof" in a list may be a wish or a heading."""
    return any(map(is_verb, clause.words)) or clause.statement.text.startswith(
        ":", clause.words[span[-1]].end
    )


def _denials(clause: Clause, span: range, reach: range) -> list[int]:
    """The places of the words that deny what stands at `span`."""
    words, before = clause.words, range(reach.start, span.start)
    start, stop = words[span[-1]].end, words[reach.stop].start if reach.stop < len(words) else None
    rest = clause.statement.text[start:stop]
    denials = [place for place in before if words[place].folded in _DENIALS]
    if _HAS_OWN_VERB.match(rest) and "," in clause.quote(range(reach.start, span.stop)):
        denials = []
    if clause.quote(before[-2:]).lower() == "out of":
        denials.append(span.start - 2)
    if after := _DENIED_AFTER.match(rest):
        denials.append(max(place for place, word in enumerate(words) if word.start < start + after.end()))
    return denials


def _joined(words: list[Word]) -> str:
    return "".join(spelling_of(words))
