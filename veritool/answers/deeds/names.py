"""Tell a name from a description: "I deployed billing" names a service, and "I deployed the fix" does not."""

from __future__ import annotations

import re
from collections.abc import Sequence

from veritool.answers.deeds.calls import TokenizedCall
from veritool.answers.deeds.verbs import UNDOING, forms_of, verb_of
from veritool.answers.sentences import word_set
from veritool.answers.word_forms import GRAMMAR, is_participle, singular
from veritool.regexes import regex

_KINDS = word_set("service app application project site package stack function database table bucket cluster")
# These are done to such a thing itself. `rotate_keys(service=...)` is done to something within it.
_OPERATING = forms_of(
    UNDOING | word_set("deploy redeploy restart stop scale publish release promote install")
)
_KIND = rf"(?:{'|'.join(sorted(_KINDS))})s?"
# "Good, api was deployed", "the deployment of api", "the service `api`".
_AROUND_NAME = regex(
    rf"^\w+, |^the \w+ of |^\s*(?:only|just|both|service) |(?:the )?{_KIND} (?=[`'\"])|[`'\"*]"
)
_NAMED = regex(
    r"(?:^\s*| and (?=the ))(the |your )?([a-z][\w-]*(?:(?:, [a-z][\w-]*){0,20},? and [a-z][\w-]*)?)"
    rf"( {_KIND})?(?=[.!]*\s*$|,| \(| (?:and|to|in|on|at|with|without|for|as|from|again|back"
    r"|successfully|v?\d[\d.]*|version)\b"
    r"| (?:is|are|was|were|has|have)(?: been| now| both| \w+ly)*\s*(?:[.!]*$|(?:to|in|on|\w+ly)\b))"
)
_DESCRIPTIONS = _KINDS | word_set(
    "change fix hotfix patch update code build release version image commit work rollout all everything"
    " nothing none one two three each other same new old latest previous main master head whole entire"
    " right correct remaining existing failing running broken first second last web backend frontend"
    " production prod staging live today earlier twice anyway here there this that done and"
    " straight overnight capacity early late fine ok okay well something target core"
).union(re.findall(r"\w+", " ".join(GRAMMAR["tags"].values())))


def names_in(about: str, records: Sequence[TokenizedCall]) -> list[str]:
    """The names that are the object of a deed, if each of its calls names its own in an argument."""
    if not records or not all(map(_own_names, records)):
        return []
    text = _AROUND_NAME.sub("", about.lower())
    # After "the", a name stands beside the calls' own word for the thing: "the Node app" may be a service.
    kinds = records[0].words.nouns.union(*(entry.key for entry in records[0].arguments))
    lists = (names for the, names, kind in _NAMED.findall(text) if not the or singular(kind[1:]) in kinds)
    names = re.findall(r"[\w-]+", " ".join(lists))
    # In "I deployed caching to api", the name comes later.
    own = {name for record in records for name in _own_names(record)}
    is_described = not own.isdisjoint(re.findall(r"\b(?:to|on|in) (?:the )?([\w-]+)", text))
    return [] if is_described else [name for name in names if _is_name(name, records[0])]


def abbreviates(first: str, second: str) -> bool:
    """As "prod" does "production"."""
    short, long = sorted((first, second), key=len)
    return short == long or (len(short) >= 3 and long.startswith(short))


def _own_names(record: TokenizedCall) -> list[str]:
    if not record.words.forms & _OPERATING and not record.words.nouns & _KINDS:
        return []
    named = (entry.text for entry in record.arguments if entry.key and entry.key <= _KINDS | {"name"})
    return [name for name in named if re.fullmatch(r"[a-z][\w./-]*", name)]


def _is_name(word: str, record: TokenizedCall) -> bool:
    is_common = {word, singular(word)} & (_DESCRIPTIONS | record.words.nouns) or re.match(r"v\d", word)
    is_of_the_deed = forms_of([verb_of(word)]) & record.words.forms
    return not (is_common or is_of_the_deed or is_participle(word) or word.endswith("ly"))
