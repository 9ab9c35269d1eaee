"""A statement cut into clauses, each with the records that it speaks of and what their fields bear out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from veritool.answers.documents.findings import Finding, conflict, support
from veritool.answers.documents.index import Piece
from veritool.answers.documents.records import Mention, Records, label_of, thing_of
from veritool.answers.documents.statements import Statement
from veritool.answers.documents.trees import keys_of
from veritool.answers.reading.words import VERBS, is_participle
from veritool.answers.values import TypedValue
from veritool.answers.words import LISTS, Word, content_of, listed, stems_of
from veritool.regexes import regex

PLAIN = listed("plain_words")
GLUE = stems_of(LISTS["glue"])
# These give a value a role, so they are borne out only along with it.
DIRECTIONS = ("from", "to", "into", "by")

_ARTICLES = ("a", "an", "the", "your")
_BREAK = regex(r"[,;](?!\d)|[()]|\s[-–—|]\s|(?:→|->)(?=[^:]{1,20}: )|\b(?:and|but|while|whereas|with|plus)\b")
_ROLE = regex(r"(?: by|er|or|ee)$")
_OVERALL = stems_of("grand overall current")
_MOST_NAMING = 8


class Context(NamedTuple):
    """The mentions and the stems of a statement's paragraph, and the mentions of the whole answer."""

    around: list[Mention]
    told: frozenset[str]
    everywhere: list[Mention]


class Clause:
    """A place is the index of a word in the statement.

    `scope` names the records that the clause may speak of. As the checks run, `used` grows to the places that
    fields bear out, and `backing` to those fields.
    """

    def __init__(
        self, statement: Statement, places: range, mentions: list[Mention], context: Context
    ) -> None:
        self.statement, self.words, self.places, self.context = statement, statement.words, places, context
        self.mentions = [mention for mention in mentions if mention.first in places]
        self.names = [mention for mention in self.mentions if mention.kinds]
        # With no record of a kind named here, it is that of the sentence, or else of the paragraph.
        self.scope = list(self.names)
        for wider in (mentions, context.around):
            kinds = {kind for mention in self.scope for kind in mention.kinds}
            self.scope += [mention for mention in wider if mention.kinds and kinds.isdisjoint(mention.kinds)]
        self.named = frozenset(place for mention in self.names for place in mention.places)
        # The "PR" of "PR 482".
        numbered = (
            mention.first - 1 for mention in self.names if mention.first and mention.spelling[0].isdigit()
        )
        self.used = {*self.named, *(place for place in numbered if self.words[place].text.isupper())}
        self.backing: list[Piece] = []

    @property
    def has_verb(self) -> bool:
        return any(map(is_verb, self.at(self.places)))

    def at(self, places: Iterable[int]) -> list[Word]:
        return [self.words[place] for place in places]

    def before(self, span: range) -> range:
        return range(self.places.start, span.start)

    def after(self, span: range) -> range:
        return range(span.stop, self.places.stop)

    def places_of(self, value: TypedValue) -> range:
        inside = [
            p for p in self.places if value.start < self.words[p].end and self.words[p].start < value.end
        ]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

    def previous(self, span: range) -> str:
        """The word in front, but for an article."""
        before = (word.folded for word in reversed(self.at(self.before(span))))
        return next((word for word in before if word not in _ARTICLES), "")

    def quote(self, span: range) -> str:
        return self.statement.text[self.words[span[0]].start : self.words[span[-1]].end] if span else ""

    def free(self, places: Iterable[int]) -> frozenset[str]:
        """The stems with content that nothing has used."""
        return content_of(self.words[place] for place in places if place not in self.used)

    def use(self, span: range, field: Piece) -> None:
        self.used.update(span)
        self.used.update(p for p in self.before(span)[-2:] if self.words[p].folded in DIRECTIONS)
        self.backing.append(field)

    def left_over(self, fields: Sequence[Piece], *, but: range = range(0)) -> list[Word]:
        """The unused words that are neither glue nor in a key of these fields or the named ones."""
        naming = [field for mention in self.scope for field in mention.fields[:_MOST_NAMING]]
        known = GLUE.union(*(stems_of(" ".join(field.leaf.keys)) for field in (*fields, *naming)))
        words = self.at(place for place in self.places if place not in self.used and place not in but)
        return [word for word in words if word.folded not in PLAIN and word.stem not in known]

    def is_closed(self, fields: Sequence[Piece], *, but: range = range(0)) -> bool:
        """Whether it brings in nothing that the records have no word for."""
        return all(word.folded in DIRECTIONS for word in self.left_over(fields[: 2 * _MOST_NAMING], but=but))


def is_verb(word: Word) -> bool:
    is_inflected = word.folded in VERBS and VERBS[word.folded].form != "plain"
    return is_inflected or is_participle(word.folded) or word.folded in ("is", "are", "was", "were")


def clauses_of(statement: Statement, mentions: list[Mention], context: Context) -> list[Clause]:
    words = statement.words
    named = {place for mention in mentions if mention.kinds for place in mention.places}
    wholes = [(words[m.first].start, words[m.last].end) for m in mentions] + [
        v.span for v in statement.values
    ]
    starts = [0]
    for found in _BREAK.finditer(statement.text):
        place = next((at for at, word in enumerate(words) if word.start >= found.start()), len(words))
        # "Lint and unit passed" is one clause, since "lint" alone says nothing.
        left = range(starts[-1], place)
        says_something = (
            any(is_verb(words[at]) or (words[at].text[0].isdigit() and at not in named) for at in left)
            or len({mention.kinds for mention in mentions if mention.first in left}) > 1
            or (found[0] != "and" and not named.issuperset(left))
        )
        if (
            says_something
            and left
            and place < len(words)
            and not any(a <= found.start() < b for a, b in wholes)
        ):
            starts.append(place)
    return [Clause(statement, range(*ends), mentions, context) for ends in pairwise([*starts, len(words)])]


def backing_of(clauses: list[Clause]) -> list[Piece]:
    return list(dict.fromkeys(field for clause in clauses for field in clause.backing))


def settled(clauses: list[Clause], records: Records) -> Finding | None:
    """Support, if fields of the very records that are named account for every word."""
    for clause in clauses:
        if not clause.backing:
            _use_total(clause, backing_of(clauses))
        fields = clause.backing or backing_of(clauses)
        nouns = frozenset().union(*map(records.nouns, fields[:_MOST_NAMING]))
        rest = [word for word in clause.left_over(fields) if word.stem not in nouns]
        # A lone result that does not say what it is of is taken to be of "the job", or whatever is named.
        if records.is_nameless and clause.words[0].folded in ("the", "your"):
            rest = [word for word in rest if not (word.is_content and word is clause.words[1])]
        only_names = clause.names and not clause.has_verb
        if rest or not (clause.backing or only_names):
            return None
        if not all(
            records.is_called(f, name) for f in clause.backing for name in clause.names or clause.scope
        ):
            return None
    return support(backing) if (backing := backing_of(clauses)) else None


def has_other_subject(clause: Clause, records: Records) -> bool:
    """An employee's office is not that of her `manager`, nor an account's balance a "Spotify balance"."""
    for name in (n for n in clause.names if n.fields and set(n.fields).isdisjoint(clause.backing)):
        following = stems_of(clause.quote(clause.after(name.places)[:1]))
        is_subject = name.first == clause.places.start and following != {"s"}
        if is_subject and all(_ROLE.search(f.leaf.keys[-1]) and not records.is_title(f) for f in name.fields):
            return True
        is_of_a_row = all(records.is_listed(thing_of(field)) for field in name.fields)
        if is_of_a_row and any(len(f.leaf.path) == 2 and following & label_of(f) for f in clause.backing):
            return True
    return False


def overshadowed(clause: Clause, records: Records) -> Finding | None:
    """It gives a field from under a key such as `history`, and does not say so. The record has its own."""
    told, named = clause.context.told, [field for mention in clause.scope for field in mention.fields]
    if not told.isdisjoint(("was", "were", "had")):
        return None
    for field in clause.backing:
        path, label = field.leaf.path, label_of(field)
        for outer in records.labelled(label, clause.scope):
            record = outer.leaf.path[:-1]
            between = keys_of(path[len(record) : -1]) if path[: len(record)] == record else []
            if not between or label_of(outer) - _OVERALL != label or outer.leaf.value is None:
                continue
            inner = path[: len(record) + 1]
            is_named = any(other is not field and other.leaf.path[: len(inner)] == inner for other in named)
            if not (is_named or stems_of(" ".join(between)) & told or stems_of(outer.text) <= told):
                return conflict(field.text, outer)
    return None


def _use_total(clause: Clause, backing: list[Piece]) -> None:
    """A difference or a total of the statement's other amounts rests on the fields that back those."""
    money = [value for value in clause.statement.values if value.kind == "money" and value.bound == "="]
    own = [value for value in money if clause.places_of(value)]
    others = [value.amount for value in money if value not in own]
    if len(own) != 1 or len(others) < 2:
        return
    outcomes = {"total": sum(others), "differ": abs(others[0] - others[1]) if len(others) == 2 else None}
    if cues := [p for p in clause.places if outcomes.get(clause.words[p].stem) == own[0].amount]:
        clause.used.update(cues, clause.places_of(own[0]))
        clause.backing = backing
