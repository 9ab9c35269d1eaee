"""A statement cut into clauses, each with the records that it speaks of."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from veritool.answers.documents.index import Piece
from veritool.answers.documents.records import Mention
from veritool.answers.documents.statements import Statement
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import VERBS, is_participle
from veritool.answers.words import LISTS, Word, listed, stems_of
from veritool.regexes import regex

GLUE = listed("glue")
COPULAS = ("is", "are", "was", "were")
GIVING = stems_of(LISTS["giving"])
TRANSFERRING = GIVING | stems_of(LISTS["getting"])
_PRONOUNS = ("it", "its", "they", "their")
_ARTICLES = ("a", "an", "the", "your")
_BREAK = regex(r"[,;](?!\d)|[()]|\s[-–—|]\s|(?:→|->)(?=[^:]{1,20}: )|\b(?:and|but|while|whereas|with|plus)\b")
_UNREAL = listed("reservations") - {"or"} | listed("not_yet_so")
_TURNS, _SUBJECTS = listed("turns"), listed("subjects")
_MOST_NAMING = 8


class Context(NamedTuple):
    """The mentions and the stems of a statement's paragraph, and the mentions of the whole answer."""

    around: list[Mention]
    told: frozenset[str]
    everywhere: list[Mention]


class Clause:
    """A place is the index of a word in the statement. `scope` names the records that it may speak of."""

    def __init__(
        self, statement: Statement, places: range, mentions: list[Mention], context: Context
    ) -> None:
        self.statement, self.words, self.places, self.context = statement, statement.words, places, context
        self.mentions = [mention for mention in mentions if mention.places.start in places]
        self.names = [mention for mention in self.mentions if mention.kinds]
        # The "PR" of "PR 482" is a part of the name.
        tags = (m.places.start - 1 for m in self.names if m.places.start and m.spelling[0].isdigit())
        self.named = {p for m in self.names for p in m.places} | {
            p for p in tags if self.words[p].text.isupper()
        }
        # With no record of a kind named here, it is that of the sentence, or else of the paragraph.
        self.scope = list(self.names)
        points_back = self.words[places.start].folded in _PRONOUNS
        in_sentence = [m for m in mentions if not points_back or m.places.start < places.start]
        for wider in (in_sentence, context.around):
            kinds = {kind for mention in self.scope for kind in mention.kinds}
            self.scope += [mention for mention in wider if mention.kinds and kinds.isdisjoint(mention.kinds)]
        spans = {value: _span_of(value, self.words) for value in statement.values}
        self.values = {value: span for value, span in spans.items() if span and span.start in places}
        self.figured = frozenset(place for span in spans.values() for place in span)
        self.has_verb = any(map(is_verb, self.at(places)))

    def scope_without(self, span: range) -> list[Mention]:
        return [name for name in self.scope if name.places.start not in span]

    def at(self, places: Iterable[int]) -> list[Word]:
        return [self.words[place] for place in places]

    def folded(self, places: Iterable[int]) -> list[str]:
        return [self.words[place].folded for place in places]

    def stems(self, places: Iterable[int]) -> frozenset[str]:
        return frozenset(self.words[place].stem for place in places)

    def before(self, span: range) -> range:
        """The words in front, but for an article."""
        has_article = span.start > self.places.start and self.words[span.start - 1].folded in _ARTICLES
        return range(self.places.start, span.start - has_article)

    def after(self, span: range) -> range:
        return range(span.stop, self.places.stop)

    def previous(self, span: range) -> str:
        return "".join(self.folded(self.before(span)[-1:]))

    def following(self, span: range) -> str:
        return "".join(self.folded(self.after(span)[:1]))

    @property
    def with_subject(self) -> range:
        """From the statement's start, if it opens as "but is not" does."""
        is_continued = self.folded(self.places[:2]) in (["but", "is"], ["and", "is"])
        return range(0 if is_continued else self.places.start, self.places.stop)

    def is_whole(self, span: range) -> bool:
        """As the 5 of "3 of 5" is."""
        rest = [place for place in self.before(span) if self.words[place].folded != "out"][-2:]
        return self.folded(rest[1:]) == ["of"] and rest[0] in self.figured and span.start in self.figured

    def side_at(self, span: range) -> str | None:
        """At which end of a transfer or a journey it puts a name: "from" or "to"."""
        previous, after = self.previous(span), self.at(self.after(span)[:3])
        if previous in ("from", "leaves", "departs"):
            return "from"
        verb = next((word for word in after if word.is_content), None)
        if not previous and verb and verb.stem in TRANSFERRING:
            has_helper = any(word.folded in (*COPULAS, "been") for word in after)
            return "from" if (verb.stem in GIVING) != (has_helper and is_participle(verb.folded)) else "to"
        return "to" if previous in ("to", "into") or stems_of(previous) & GIVING else None

    def reach(self, place: int) -> range:
        """How far around a place a "not" or an "if" counts. It runs through a list: "no parking or music"."""
        words, turns = self.words, [0]
        for at, (before, word) in enumerate(pairwise(words), 1):
            gap = self.statement.text[before.end : word.start]
            opens_clause = ("," in gap or before.folded == "and") and word.folded in _SUBJECTS
            if word.folded in _TURNS or ";" in gap or "(" in gap or opens_clause:
                turns.append(at)
        at = bisect_right(turns, place)
        return range(turns[at - 1], [*turns, len(words)][at])

    def is_unreal(self, span: range) -> bool:
        """What stands at `span` is a condition, a plan or in doubt. The month of May is no doubt."""
        reach = range(self.reach(self.places.start).start, self.places.stop)
        places = set(reach) - set(span) - self.figured - self.named
        return self.words[0].folded == "if" or not _UNREAL.isdisjoint(self.folded(places))

    def quote(self, span: range) -> str:
        return self.statement.text[self.words[span[0]].start : self.words[span[-1]].end] if span else ""

    def strange(self, places: Iterable[int], fields: Sequence[Piece]) -> list[Word]:
        """The words with content that are no name, and in no key of these fields or the named ones."""
        naming = [field for mention in self.scope for field in mention.fields[:_MOST_NAMING]]
        keys = stems_of(" ".join(key for f in (*fields[: 2 * _MOST_NAMING], *naming) for key in f.leaf.keys))
        words = self.at(place for place in places if place not in self.named | self.figured)
        return [
            word for word in words if word.is_content and word.folded not in GLUE and word.stem not in keys
        ]


def is_verb(word: Word) -> bool:
    is_inflected = word.folded in VERBS and VERBS[word.folded].form != "plain"
    return is_inflected or is_participle(word.folded) or word.folded in (*COPULAS, "have")


def clauses_of(statement: Statement, mentions: list[Mention], context: Context) -> list[Clause]:
    words, starts = statement.words, [0]
    named = {place for mention in mentions if mention.kinds for place in mention.places}
    wholes = [(words[m.places[0]].start, words[m.places[-1]].end) for m in mentions]
    wholes += [value.span for value in statement.values]
    for found in _BREAK.finditer(statement.text):
        place = next((at for at, word in enumerate(words) if word.start >= found.start()), len(words))
        # "Lint and unit passed" is one clause, since "lint" alone says nothing.
        left = range(starts[-1], place)
        has_verb = any(is_verb(words[at]) and not (at and words[at - 1].folded in _ARTICLES) for at in left)
        says_something = (
            has_verb
            or any(words[at].text[0].isdigit() and at not in named for at in left)
            or len({mention.kinds for mention in mentions if mention.places.start in left}) > 1
            or (found[0] != "and" and not named.issuperset(left))
        )
        if says_something and place < len(words) and not any(a <= found.start() < b for a, b in wholes):
            starts.append(place)
    return [Clause(statement, range(*ends), mentions, context) for ends in pairwise([*starts, len(words)])]


def _span_of(value: TypedValue, words: list[Word]) -> range:
    first = bisect_right(words, value.start, key=lambda word: word.end)
    return range(first, bisect_left(words, value.end, key=lambda word: word.start))
