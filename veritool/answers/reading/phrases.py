"""Split the words around a verb into phrases, each with the role that its preposition gives it."""

from __future__ import annotations

from typing import NamedTuple

from veritool.answers.reading.senses import JOBS, WORDS
from veritool.answers.reading.tokens import Token
from veritool.answers.reading.verbs import MARKS, SUBORDINATORS, VerbGroup
from veritool.answers.word_forms import VERBS, is_plural

NOUN_STARTS = ("determiner", "possessive", "pronoun")
_TIME_STARTS = WORDS["time_starts"] | WORDS["rates"]
_ADVERB_ROLES = {"adverb": "how", "limiter": "limit"}


class Phrase(NamedTuple):
    """`role` is a preposition, a conjunction, "when", "how", or "" for an object. `opener` is an article."""

    role: str
    terms: tuple[Token, ...]
    opener: Token | None = None

    @property
    def span(self) -> tuple[int, int]:
        return self.terms[0].start, self.terms[-1].end

    @property
    def key(self) -> str:
        """Equal for "mini van" and "minivan", and not for "minivans"."""
        endings = (";" if t.value else "s" * (is_plural(t.word) and t.key[-1] != "s") for t in self.terms)
        return "".join(term.key + ending for term, ending in zip(self.terms, endings, strict=True))

    @property
    def head(self) -> Token:
        """The last word, as in "red cars" and "Node 18", or else the figure."""
        return next((term for term in reversed(self.terms) if not term.value), self.terms[0])

    @property
    def is_indefinite(self) -> bool:
        return self.opener is not None and self.opener.key == "a"

    @property
    def is_dated(self) -> bool:
        return self.role == "when" and (self.terms[0].word == "last" or self.terms[0].value is not None)

    @property
    def is_kind(self) -> bool:
        """A bare plural: "members", "large groups"."""
        return is_plural(self.head.word) and not (self.opener or self.head.is_name or self.terms[0].value)


def split_phrases(tokens: list[Token], verb: VerbGroup) -> list[Phrase]:
    """A word such as "perhaps" goes into `verb`. A clause within the clause is one phrase, to the end."""
    groups: list[list[Token]] = [[]]
    adverbs: list[Phrase] = []
    for at, token in enumerate(tokens):
        if token.tag in SUBORDINATORS and tokens[at + 1 :]:
            adverbs.append(as_clause(token.key, tokens[at + 1 :]))
            break
        if token.tag in MARKS:
            verb.negated ^= token.key == "anymore"
            verb.mark(token.tag)
        elif token.tag in _ADVERB_ROLES:
            adverbs.append(Phrase(_ADVERB_ROLES[token.tag], (token,)))
        elif token.word == "of" and _is_joined(groups[-1], tokens[at + 1 : at + 2]):
            if groups[-1][-1].is_name:
                groups[-1].append(token)
        elif groups[-1] and _starts_anew(groups[-1][-1], token):
            groups.append([token])
        else:
            groups[-1].append(token)
    return [phrase for group in groups if group for phrase in _phrases(group)] + adverbs


def as_clause(role: str, tokens: list[Token]) -> Phrase:
    return Phrase(role, tuple(t for t in tokens if t.tag not in ("determiner", "filler")) or (*tokens,))


def _is_joined(before: list[Token], after: list[Token]) -> bool:
    """ "Bank of America" and "two cups of tea" are one phrase each, and "two of the orders" is not."""
    values = (token.value for token in before[-2:] if token.value and not token.value.calendar)
    is_amount = any(value.kind in ("quantity", "number") for value in values)
    is_name = (
        bool(before and after) and before[-1].is_name and after[0].is_name and before[-1].key not in JOBS
    )
    return is_name or (is_amount and not any(token.tag for token in after))


def _starts_anew(last: Token, token: Token) -> bool:
    """As in "sent Ann $5", "in 2019 you" and "at 10 am tomorrow"."""
    is_noun = token.tag in NOUN_STARTS and last.tag in ("", "pronoun") and last.word not in ("all", "another")
    is_gift = (last.is_name or last.tag == "pronoun") and token.value and token.value.kind == "money"
    is_after_clock = last.value and last.value.kind == "time" and token.key in _TIME_STARTS
    return token.tag == "preposition" or bool(is_noun or is_gift or is_after_clock)


def _phrases(group: list[Token]) -> list[Phrase]:
    """One, or two if its last words tell when: "coffee every morning", "10 km 3 times a week"."""
    role = group.pop(0).key if group[0].tag == "preposition" and group[1:] else ""
    opener = group.pop(0) if group[0].tag == "determiner" and group[1:] else None
    role += " do" * (role == "to" and not opener and group[0].word in VERBS and not group[0].is_name)
    cut = len(group)
    for at, token in reversed(list(enumerate(group))):
        value, is_counted = token.value, any(t.word in ("times", "ago") for t in group[at + 1 : at + 2])
        is_moment = value and (value.parts or is_counted or (value.calendar and role == "in"))
        if is_moment or token.key in _TIME_STARTS:
            cut = at
        elif token.key not in WORDS["times"]:
            break
    else:
        is_when = role in ("at", "on", "in", "during") or (cut == 0 and not role)
        return [Phrase("when" if is_when else role, (*group,), opener)]
    phrase = Phrase(role, (*group[:cut],), opener)
    return [phrase, Phrase("when", (*group[cut:],))] if cut < len(group) else [phrase]
