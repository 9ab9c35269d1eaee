"""Cut a sentence at its commas and conjunctions, and fit a list's items into their clause."""

from __future__ import annotations

from typing import NamedTuple

from veritool.answers.reading.tokens import Token, said_at
from veritool.answers.reading.verbs import SUBORDINATE_TAGS, is_adverb
from veritool.answers.reading.words import VERB_LISTS, is_participle, listed

REPORTING = listed(VERB_LISTS["reporting"])
ATTACHED = listed(VERB_LISTS["attached"])
_BREAKS = frozenset({"joint", "pause", "stop", "contrast"})
NOUN_STARTS = frozenset({"determiner", "possessive", "pronoun"})


class Chunk(NamedTuple):
    """The words between two joints or commas, with those that lead to them."""

    joints: list[Token]
    tokens: list[Token]

    def follows(self, *words: str) -> bool:
        return any(joint.word in words or joint.tag in words for joint in self.joints)

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens[0].start, self.tokens[-1].end

    @property
    def joint(self) -> int:
        return (self.joints or self.tokens)[0].start


def split_chunks(tokens: list[Token]) -> list[Chunk]:
    chunks = [Chunk([], [])]
    is_governed = has_verb = False
    for position, token in enumerate(tokens):
        current = chunks[-1].tokens
        following = tokens[position + 1] if position + 1 < len(tokens) else token
        if following.tag == "preposition" and _defines(current, token):
            joint, verb = said_at("and is", token.start)
            chunks.append(Chunk([joint], [verb, token]))
            continue
        is_break = token.tag in _BREAKS or (token.word == "so" and following.tag in NOUN_STARTS)
        # A condition or a report governs all that "and" joins to it.
        if (
            is_break
            and not (is_governed and token.word in ("and", "or"))
            and not _is_one_phrase(current, token, following)
        ):
            if current:
                chunks.append(Chunk([], []))
            chunks[-1].joints.append(token)
            is_governed = has_verb = False
            continue
        if current and has_verb and _starts_attached_clause(token, following, current):
            chunks.append(Chunk([], []))
        chunks[-1].tokens.append(token)
        has_verb = has_verb or token.tag == "auxiliary"
        is_report = token.stem in REPORTING and bool(current) and following.tag in (*NOUN_STARTS, "relative")
        is_governed = is_governed or is_report or token.tag == "condition"
    return [chunk for chunk in chunks if chunk.tokens]


def _defines(current: list[Token], token: Token) -> bool:
    """In "it is a band formed in 1990", it was formed then. In "a fan of a band formed then", it was not."""
    if token.tag or token.is_name or token.word in ATTACHED or not is_participle(token.word):
        return False
    small = [earlier.word for earlier in current if earlier.tag and earlier.word != "it"]
    is_defined = [word for word in small if word != "the"] in (["is", "a"], ["is", "an"])
    return is_defined and not current[-1].tag and not is_adverb(current[-1])


def _is_one_phrase(current: list[Token], joint: Token, following: Token) -> bool:
    """As in "between Rome and Oslo", and "her favourite book is War and Peace"."""
    if joint.word != "and" or not current:
        return False
    words = [token.key for token in current]
    is_title = following.is_name and current[-1].is_name and "favorite" in words and "is" in words
    return is_title or "between" in words[-4:]


def _starts_attached_clause(token: Token, following: Token, current: list[Token]) -> bool:
    if any(earlier.tag == "negator" or earlier.word == "no" for earlier in current):
        return False
    if token.word == "who":
        return any(earlier.word in ("a", "an") for earlier in current)
    is_after_noun = not current[-1].tag and not is_adverb(current[-1])
    return token.word in ATTACHED and following.tag == "preposition" and is_after_noun


def substitute(rest: list[Token], item: list[Token]) -> tuple[list[Token], list[Token]]:
    """Put a list's next item in the place of the one before. Also give what the item adds at its end."""
    marks = [i for i, token in enumerate(rest) if token.tag == "preposition"]
    inner = next((i for i, t in enumerate(item) if t.tag == "preposition" or t.tag in SUBORDINATE_TAGS), None)
    twins = [i for i in marks if inner is not None and rest[i].word == item[inner].word]
    if inner == 0:
        return rest[: twins[-1] if twins else marks[-1] if marks else 0] + item, []
    starts = [0, *(mark + 1 for mark in marks if mark + 1 < len(rest))]
    if twins and twins[-1]:
        return rest[: max(start for start in starts if start <= twins[-1])] + item, []
    # Like goes with like: "a dog named Rex and a cat".
    alike = [start for start in starts if rest[start:] and _shape(rest[start]) == _shape(item[0])]
    if marks and rest[marks[-1]].word in ("named", "called") and not item[0].is_name:
        alike = alike or starts[:1]
    cut = (alike or starts)[-1]
    return rest[:cut] + item, [] if inner is None or item[inner].word == "of" else item[inner:]


def _shape(token: Token) -> str:
    if token.value is not None:
        return "counted" if token.value.kind == "number" and not token.value.calendar else token.value.kind
    return "counted" if token.word in ("a", "an") else "name" if token.is_name else ""
