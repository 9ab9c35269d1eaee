"""The verbs that report what a tool did. Each set holds the plain and the past forms of its verbs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Protocol

from veritool.answers import lexicon
from veritool.answers.documents.trees import spaced
from veritool.answers.word_forms import VERBS, past_forms, singular


def verb_set(verbs: str) -> frozenset[str]:
    """A phrasal verb is written with an underscore."""
    plain = {VERBS[verb].lemma if verb in VERBS else verb.replace("_", " ") for verb in verbs.split()}
    return frozenset(plain.union(*map(past_forms, plain)))


_LISTS = lexicon.load("deeds")
KINDS = {name: verb_set(verbs) for name, verbs in _LISTS["verbs"].items()}
WORDS = {name: frozenset(words.split()) for name, words in _LISTS["words"].items()}
MOVING, CHANGING, TRYING = KINDS["moving"], KINDS["changing"] | KINDS["editing"], KINDS["trying"]
LIGHT, WORLDLY = KINDS["starting"] | KINDS["light"], MOVING | KINDS["worldly"]
_SYNONYMS = [verb_set(group) for group in lexicon.entries(_LISTS["synonyms"])]
_IN_NAMES = KINDS["in_names"].union(KINDS["looking"], LIGHT, WORLDLY, KINDS["also_nouns"], *_SYNONYMS)
# As a noun, or in the name of a tool, a phrasal verb is one word.
_PHRASAL = {verb.replace(" ", ""): verb for verb in CHANGING if " " in verb}
# A pattern for the words that tell of a failure.
FAILED = (
    r"fail(?:ed|ure)|unsuccessful|errored|declined|denied|rejected|refused|forbidden|unauthori[sz]ed"
    r"|timed? ?out|insufficient \w+|not (?:found|eligible|allowed|permitted|authori[sz]ed)"
)


class Tool(Protocol):
    @property
    def actions(self) -> Iterable[str]: ...
    @property
    def verbs(self) -> Iterable[str]: ...


class Vocabulary:
    """How a tool is spoken of: by the verbs in its name and actions, and by those that it declares."""

    def __init__(self, name: str, declared: Tool | None = None) -> None:
        self.actions = tuple(declared.actions) if declared else ()
        names = [words for label in (name, *self.actions) if (words := words_in(label))]
        own = verb_set(" ".join(verb for words in names for verb in _verbs_in(words)))
        given = ["_".join(verb.lower().split()[:2]) for verb in (declared and declared.verbs) or ()]
        alike = own.union(*(group for group in _SYNONYMS if group & own))
        self.verbs = (alike - KINDS["common"]) | verb_set(" ".join(given))
        self.nouns = {singular(word) for words in names for word in words}
        self.only_looks = not given and own <= KINDS["looking"]


def verb_of(noun: str) -> str:
    """The verb behind "refunds" or "cancellation"."""
    noun, ending = singular(noun), r"(?:ment|al|ing|(?:ic|(?<=el)l)?ation|ion)$"
    guesses = (re.sub(ending, end, noun) for end in ("", "e", "y", "ate"))
    return next((verb for verb in guesses if verb in _IN_NAMES or verb in CHANGING), _PHRASAL.get(noun, noun))


def words_in(tool: str) -> list[str]:
    """Without the name of its server, or of its case in a policy: `mcp__git__push`, `Bash(test)`."""
    return spaced(tool.rpartition("__")[2].partition("(")[0]).split()


def _verbs_in(words: list[str]) -> list[str]:
    if phrasal := _PHRASAL.get(words[0]) or _PHRASAL.get("".join(words[:2])):
        return [phrasal.replace(" ", "_")]
    known = [word for word in words if word in _IN_NAMES and not word.endswith("ed")]
    # In `order_refund` and `refund_order` alike, the verb is "refund".
    head = next((word for word in known if word not in KINDS["also_nouns"]), (known or words)[0])
    meant = (verb_of("pay" if word in ("money", "funds") else word) for word in words if head in LIGHT)
    return [head, *(verb for verb in meant if verb in _IN_NAMES and not verb.endswith("ed"))]
