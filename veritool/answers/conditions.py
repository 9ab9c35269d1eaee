"""The conditions that a sentence sets.

A model reads past one that a claim merely leaves out, so it is asked whether that claim is always true.
"""

from __future__ import annotations

from collections.abc import Iterator

from veritool.answers.word_forms import VERBS, is_participle
from veritool.answers.words import content_of, words_of
from veritool.regexes import regex

_JOINT = regex(r";|, (?:and|but|while|whereas) ")
_CONDITION = regex(r"(?i)(?<!even )(?<!as )\b((?:if|unless|provided|(?:as|so) long as|except)\b[^,;.]+)")
# In a rule, these are conditions too: "in winter, it is shut", "free for members", "not open at night".
_SETTING = regex(
    r"^((?:(?:In|On|At) (?!(?:the|an?|fact|addition|general|short|total)\b)"
    r"|(?:With|Without|During|For) (?!example|instance))[^,]{1,40}),"
    r"|(?:free|able|waived|allowed|required|only) ((?:for|with|within|on|after|before|during)\b[^,;.]+)"
    r"|\b(?:is|are) \w+ (when [^,;.]+)|\b(?:can|may) [^,;.]{1,60}? ((?:under|over|below|above) [$€£][^;]*)"
    r"|(?:\bnot|n['’]t) [^,;.]{1,60}? ((?:after|before|during|on|in|with|without) [^,;.]+)"
)


def dropped_conditions(sentence: str, claim: frozenset[str], context: frozenset[str]) -> Iterator[str]:
    """Those of a clause that has all the stems of `claim`, if `context` has no stem of theirs."""
    for clause in _JOINT.split(sentence):
        words = words_of(clause)
        # What happened in 2019 happened, so it may be told without its setting.
        said = {word.folded for word in words}
        is_past = said.isdisjoint(("is", "are")) and any(map(_is_past, said))
        for found in (*_CONDITION.finditer(clause), *(() if is_past else _SETTING.finditer(clause))):
            condition = content_of(words_of(found[found.lastindex or 0]))
            if condition and context.isdisjoint(condition) and claim <= content_of(words):
                yield found[found.lastindex or 0]


def as_general(claim: str) -> str:
    return f"It is always true that {claim[:1].lower()}{claim[1:]}"


def _is_past(word: str) -> bool:
    return word in ("was", "were") or is_participle(word) or (word in VERBS and VERBS[word].form == "past")
