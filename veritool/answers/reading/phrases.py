"""Cut what follows a verb into phrases: an object, places, times, conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from veritool.answers import lexicon
from veritool.answers.reading.tokens import USER, Token
from veritool.answers.reading.verbs import SUBORDINATE_TAGS, VerbGroup, is_adverb
from veritool.answers.reading.words import GRAMMAR, VERBS, keys_of, listed

RATES = listed(GRAMMAR["rates"])
UNDROPPABLE = keys_of(GRAMMAR["undroppable"]) | listed(GRAMMAR["undroppable"]) | {"'s"}
TIMES = listed(GRAMMAR["times"])
_TIME_ADVERBS = listed(GRAMMAR["time_adverbs"]) | RATES
_TIME_POINTERS = listed(GRAMMAR["time_pointers"])
_ROLES = lexicon.by_entry(GRAMMAR["roles"])
_LIMITING_ROLES = frozenset(
    {"if", "unless", "only if", "in case", "assuming", "whether", "except", "according to"}
)
_UNREAL = keys_of(GRAMMAR["unreal"])
_ARTICLES = frozenset({"a", "an"})


class Phrase(NamedTuple):
    """`role` is empty for an object, and else "when", "often", "how", or what the preposition says.

    `opener` is the article or possessive, which is not among the terms. A `whole` phrase cannot lose a word.
    """

    role: str
    terms: tuple[Token, ...]
    preposition: str = ""
    opener: Token | None = None
    whole: bool = False

    @property
    def span(self) -> tuple[int, int]:
        return min(term.start for term in self.terms), max(term.end for term in self.terms)

    @property
    def key(self) -> str:
        return " ".join([term.key for term in self.terms])

    @property
    def head_at(self) -> int:
        """Where the noun stands that the other words describe: the last before any "of" or number."""
        head = 0
        for position, term in enumerate(self.terms):
            if term.word == "of" and position:
                break
            if term.value is None:
                head = position
        return head

    @property
    def head(self) -> Token:
        return self.terms[self.head_at if len(self.terms) > 1 else 0]

    @property
    def is_indefinite(self) -> bool:
        return self.opener is not None and self.opener.word in _ARTICLES

    @property
    def is_name(self) -> bool:
        return self.head.is_name or (self.terms[0].is_name and self.terms[-1].value is not None)

    @property
    def is_limiting(self) -> bool:
        """Whether the clause would say more without this phrase: "if it rains", "a former" fan."""
        if not self.whole and any(term.tag == "negator" for term in self.terms):
            return True
        if self.role == "how":
            return any(term.key in UNDROPPABLE for term in self.terms)
        if self.preposition in ("in", "as") and self.terms[-1].key in _UNREAL:
            return True
        return self.role in _LIMITING_ROLES or self.role == "particle"

    @property
    def is_time(self) -> bool:
        value = self.terms[0].value
        if self.role:
            return self.role == "when"
        return self.terms[-1].key in _TIME_ADVERBS or (value is not None and value.kind in ("date", "time"))

    @property
    def is_period(self) -> bool:
        value = self.terms[0].value
        return self.role == "for" and value is not None and value.unit == "duration"

    @property
    def is_background(self) -> bool:
        """Whether the phrase leaves the place and occasion as they were: "since May", "happily"."""
        return self.role in ("how", "since", "because") or self.is_period

    @property
    def is_infinitive(self) -> bool:
        first = self.terms[0]
        return self.role == "to" and not self.opener and not first.is_name and first.word in VERBS

    def holding(self, terms: Sequence[Token]) -> Phrase:
        """An object with these terms."""
        return Phrase("", tuple(terms), "", self.opener, self.whole)


def clause_phrase(role: str, tokens: Sequence[Token]) -> Phrase:
    """A clause within a clause, compared word by word."""
    terms = tuple(token for token in tokens if token.tag not in ("determiner", "filler"))
    return Phrase(_ROLES.get(role, role), terms or tuple(tokens), role, whole=True)


def split_phrases(tokens: Sequence[Token], verb: VerbGroup, *, by_user: bool) -> list[Phrase]:
    """The phrases of `tokens`. Adverbs that negate, hedge or date the clause go into `verb`."""
    phrases: list[Phrase] = []
    preposition: Token | None = None
    opener: Token | None = None
    terms: list[Token] = []
    for position, token in enumerate(tokens):
        if token.word == "using" and (position or verb.passive) and tokens[position - 1].tag != "preposition":
            token = replace(token, word="with", tag="preposition")
        if not token.tag and not is_adverb(token):
            terms.append(token)
            continue
        following = tokens[position + 1] if position + 1 < len(tokens) else None
        is_pointer = token.word == "that" and not terms and position + 2 >= len(tokens)
        if token.tag in SUBORDINATE_TAGS and following and not is_pointer:
            _close(phrases, preposition, opener, terms)
            return [*phrases, clause_phrase(token.word, tokens[position + 1 :])]
        if token.tag == "preposition" and not (token.word == "of" and (terms or preposition)):
            _close(phrases, preposition, opener, terms)
            preposition, opener, terms = token, None, []
        elif token.tag == "determiner" or (token.tag == "possessive" and (token.key != USER or by_user)):
            opener = opener or (None if terms else token)
        elif is_adverb(token) and _is_about_the_verb(token, following):
            verb.absorb(token)
        elif token.tag != "colon":
            terms.append(token)
    _close(phrases, preposition, opener, terms)
    return phrases


def _is_about_the_verb(adverb: Token, following: Token | None) -> bool:
    if adverb.key in RATES or adverb.word == "not":
        return False
    return bool(adverb.tag) or following is None or following.tag == "preposition"


def _close(
    phrases: list[Phrase], preposition: Token | None, opener: Token | None, terms: list[Token]
) -> None:
    word = preposition.word if preposition else ""
    role = _ROLES.get(word, word)
    if not terms:
        # "Is down", "passed out", "vitamin a".
        phrases += [Phrase("particle", (token,), whole=True) for token in (preposition, opener) if token]
        return
    times: list[Phrase] = []
    while terms and (time := _final_time(terms, role)):
        terms = terms[: -len(time.terms)]
        times.insert(0, time)
    if terms:
        is_clause = len(terms) > 1 and any(term.tag == "auxiliary" for term in terms[1:])
        phrases.append(Phrase(role, _measure_first(terms), word, opener, is_clause))
    elif role not in ("", "at"):
        times = [time._replace(role=role, preposition=word) for time in times]
    else:
        times[0] = times[0]._replace(preposition=word)
    phrases += times


def _final_time(terms: list[Token], role: str) -> Phrase | None:
    """The time or frequency that ends `terms`, if one does."""
    last, size = terms[-1], 0
    before = terms[-2] if len(terms) > 1 else None
    count = len(terms) - (3 if last.key in RATES else 2)
    if count >= 0 and terms[count].value and terms[count + 1].word == "times":
        return Phrase("often", tuple(terms[count:]), whole=True)
    if before and before.word == "of":
        return None
    if last.value is not None:
        is_year = before is None and role not in ("", "of") and last.value.calendar is not None
        size = int(last.value.kind in ("date", "time") or is_year)
        size = size or int(last.value.unit == "duration" and before is not None and before.word == "every")
        size += bool(size and before and before.word in _TIME_POINTERS)
    elif before and (last.word == "ago" or (before.word in _TIME_POINTERS and last.stem in TIMES)):
        size = 2
    elif last.key in _TIME_ADVERBS or (before is None and role == "at" and last.stem in TIMES):
        size = 1
    return Phrase("when", tuple(terms[-size:]), whole=True) if size else None


def _measure_first(terms: list[Token]) -> tuple[Token, ...]:
    """Write "10 mg of aspirin" and "aspirin 10 mg" alike, as "10 mg aspirin"."""
    first, last = terms[0].value, terms[-1].value
    if len(terms) > 2 and first and first.kind in ("quantity", "money") and terms[1].word == "of":
        if terms[2].word != "age":
            return terms[0], *terms[2:]
    elif len(terms) > 1 and last and last.kind == "quantity" and not first and not terms[-2].tag:
        return terms[-1], *terms[:-1]
    return tuple(terms)
