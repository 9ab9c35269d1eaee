"""Cut what follows a verb into phrases: an object, places, times, conditions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from veritool.answers import lexicon
from veritool.answers.reading.senses import UNDROPPABLE
from veritool.answers.reading.tokens import USER, Token
from veritool.answers.reading.verbs import SUBORDINATE_TAGS, VerbGroup, is_adverb
from veritool.answers.word_forms import GRAMMAR, keys_of, listed

RATES = listed(GRAMMAR["rates"])
TIMES = listed(GRAMMAR["times"])
TIME_WORDS = listed(GRAMMAR["time_adverbs"]) | RATES
ROLES = lexicon.by_entry(GRAMMAR["roles"])
_TIME_POINTERS = listed(GRAMMAR["time_pointers"])
_LIMITING_ROLES = frozenset(lexicon.entries(GRAMMAR["limiting_roles"]))
_PORTIONS = listed(GRAMMAR["portions"])
_UNREAL = keys_of(GRAMMAR["unreal"])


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
    def head(self) -> Token:
        """The noun that the other words describe: the last before any "of". A glass of wine is wine."""
        head = self.terms[0]
        for term in self.terms[1:]:
            if term.word == "of" and not head.value and head.stem not in _PORTIONS:
                break
            head = head if term.value or term.word == "of" else term
        return head

    @property
    def is_indefinite(self) -> bool:
        return self.opener is not None and self.opener.word in ("a", "an")

    @property
    def is_name(self) -> bool:
        return self.head.is_name

    @property
    def is_limiting(self) -> bool:
        """Whether any clause would say more without this phrase: "if it rains", "partly", "in theory"."""
        if self.role == "how":
            return self.terms[0].key in UNDROPPABLE
        is_unreal = self.preposition in ("in", "as") and self.terms[-1].key in _UNREAL
        return self.role in _LIMITING_ROLES or is_unreal or (not self.whole and "not" in self.key.split())

    @property
    def is_time(self) -> bool:
        value = self.terms[0].value
        is_moment = self.terms[-1].key in TIME_WORDS or (value is not None and value.kind in ("date", "time"))
        return self.role == "when" or (not self.role and is_moment)

    @property
    def is_background(self) -> bool:
        """Whether the phrase leaves the place and occasion as they were: "since May", "for a year"."""
        value = self.terms[0].value
        is_period = self.role == "for" and value is not None and value.unit == "duration"
        return is_period or self.role in ("how", "since", "because", "because of")


def clause_phrase(role: str, tokens: Sequence[Token]) -> Phrase:
    """A clause within a clause, compared word by word."""
    terms = tuple(token for token in tokens if token.tag not in ("determiner", "filler"))
    return Phrase(ROLES.get(role, role), terms or tuple(tokens), role, whole=True)


def split_phrases(tokens: Sequence[Token], verb: VerbGroup, *, by_user: bool) -> list[Phrase]:
    """The phrases of `tokens`. Adverbs that negate, hedge or date the clause go into `verb`."""
    phrases: list[Phrase] = []
    preposition: Token | None = None
    opener: Token | None = None
    terms: list[Token] = []
    for position, token in enumerate(tokens):
        later = tokens[position + 1 :]
        if token.tag in SUBORDINATE_TAGS and later and (token.word != "that" or terms or later[1:]):
            return [*phrases, *_phrases(preposition, opener, terms), clause_phrase(token.word, later)]
        if token.tag == "preposition" and not (token.word == "of" and (terms or preposition)):
            phrases += _phrases(preposition, opener, terms)
            preposition, opener, terms = token, None, []
        elif token.tag == "determiner" or (token.tag == "possessive" and (token.key != USER or by_user)):
            opener = opener or (None if terms else token)
        elif is_adverb(token) and token.word != "not" and (token.tag or not later or later[0].tag):
            verb.absorb(token)
        elif token.tag != "colon":
            terms.append(token)
    return [*phrases, *_phrases(preposition, opener, terms)]


def _phrases(preposition: Token | None, opener: Token | None, terms: list[Token]) -> list[Phrase]:
    """The words after one preposition, with the times at their end set apart."""
    if not terms:
        # "Is down", "passed out", "vitamin a".
        return [Phrase("particle", (token,), whole=True) for token in (preposition, opener) if token]
    word = preposition.word if preposition else ""
    role, times = ROLES.get(word, word), list[Phrase]()
    while terms and (time := _final_time(terms, role)):
        terms, times = terms[: -len(time.terms)], [time, *times]
    if terms:
        is_clause = any(term.tag == "auxiliary" for term in terms[1:])
        return [Phrase(role, tuple(terms), word, opener, is_clause), *times]
    return [time._replace(role=time.role if role in ("", "at") else role, preposition=word) for time in times]


def _final_time(terms: list[Token], role: str) -> Phrase | None:
    """The time or frequency that ends `terms`, if one does."""
    last, before = terms[-1], terms[-2].word if terms[1:] else ""
    count = len(terms) - (3 if last.key in RATES else 2)
    if count >= 0 and terms[count].value and terms[count + 1].word == "times":
        return Phrase("often", tuple(terms[count:]), whole=True)
    if last.value is None:
        is_time = last.key in TIME_WORDS or (last.word == "ago" and bool(before))
        is_time |= last.stem in TIMES and (before in _TIME_POINTERS or (role, before) == ("at", ""))
    else:
        is_time = last.value.kind in ("date", "time") or (before, last.value.unit) == ("every", "duration")
        is_time |= not before and role not in ("", "of") and last.value.calendar is not None
    size = 1 + (before in _TIME_POINTERS or last.word == "ago")
    return Phrase("when", tuple(terms[-size:]), whole=True) if is_time and before != "of" else None
