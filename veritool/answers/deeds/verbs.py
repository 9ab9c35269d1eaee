"""The verbs that report what a tool did."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from veritool.answers.documents.trees import spaced
from veritool.answers.word_forms import past_forms, singular, stem
from veritool.regexes import regex


def _table(verbs: str) -> frozenset[str]:
    """A phrasal verb is written with an underscore."""
    return frozenset(verb.replace("_", " ") for verb in verbs.split())


UNDOING = _table("roll_back revert")
_SYNONYMS = [
    UNDOING,
    _table("save write store persist overwrite"),
    _table("delete remove erase rm"),
    _table("update modify change edit amend adjust rewrite upgrade switch downgrade rebook"),
    _table("book reserve rebook"),
    _table("refund reimburse"),
    _table("buy purchase"),
    _table("run execute rerun"),
    _table("send resend issue"),
    _table("create add"),
    _table("exchange swap"),
    _table("transfer wire"),
]
# A tool whose name starts with one of these only looks: `get_refund` refunds nothing.
LOOKING = _table(
    "get list find search read fetch lookup look check query view show describe calculate count think grep"
    " glob estimate preview validate quote"
)
# These take their meaning from their object: to issue a refund is to refund.
LIGHT = _table(
    "issue process make do run perform execute place submit initiate complete finish start trigger request"
    " send create apply confirm"
)
# To claim one of these with no tool for it is to invent it.
WORLDLY = _table(
    "refund reimburse pay charge transfer wire deploy email send book cancel publish push merge commit"
    " purchase buy delete save upload"
)
# These move money or code.
MOVING = _table("pay charge transfer wire refund deploy publish")
# These tell of a change, whichever tool made it.
CHANGING = UNDOING | _table(
    "create add fix update implement edit modify change remove refactor rename write rewrite replace move"
    " patch correct adjust resolve generate insert convert extract migrate simplify improve enhance"
    " configure disable enable document bump reorganize restructure consolidate rework tweak append delete"
    " set_up clean_up split"
)
# So do these, in the mouth of an agent that works on files.
EDITING = CHANGING | _table(
    "swap wrap restore increase decrease introduce extend optimize optimise inline reorder tidy save store"
    " persist comment_out wire_up hook_up turn_on turn_off drop pin guard deduplicate expose strip"
    " tighten shorten repair revise redesign reword integrate parameterize annotate scaffold unify"
)
# To run the tests is done even if they fail.
TRYING = _table("run rerun execute test check")
# A pattern for the words that tell of a failure.
FAILED = (
    r"fail(?:ed|ure)|unsuccessful|errored|declined|denied|rejected|refused|forbidden|unauthori[sz]ed"
    r"|timed? ?out|insufficient \w+|not (?:found|eligible|allowed|permitted|authori[sz]ed)"
)
# "I found your order" tells of a result, whichever tool gave it.
_TOO_COMMON = _table("find get list show think describe")
_ALSO_NOUNS = _table("order file email message test issue request post release schedule")
_VERBS = _table(
    "approve reject return ship close open restart stop install migrate notify grant revoke move copy build"
    " rebuild set reset put shut split give take withdraw freeze hold spend tell undo hide lend sell rename"
    " assign archive enable disable lock unlock credit insert drop restore sign invite"
).union(LOOKING, LIGHT, WORLDLY, _ALSO_NOUNS, *_SYNONYMS)
# As a noun, or in the name of a tool, a phrasal verb is one word.
_PHRASAL = {verb.replace(" ", ""): verb for verb in EDITING if " " in verb}
_NOUN_ENDING = regex(r"(?:ment|al|(?<=book)ing|(?:ic|(?<=el)l)?ation|ion)$")


class Vocabulary(NamedTuple):
    """How one tool is spoken of: the past forms of its verbs, and the words of its name."""

    forms: frozenset[str]
    nouns: frozenset[str]
    only_looks: bool


def forms_of(verbs: Iterable[str]) -> frozenset[str]:
    return frozenset(form for verb in verbs for form in past_forms(verb))


TRIED, UNDONE = forms_of(TRYING), forms_of(UNDOING)


def with_synonyms(verbs: set[str]) -> set[str]:
    return verbs.union(*(group for group in _SYNONYMS if group & verbs))


def verb_of(noun: str) -> str:
    """The verb behind "refunds" or "cancellation"."""
    noun = singular(noun)
    roots = (_NOUN_ENDING.sub("", noun) + ending for ending in ("", "e", "y", "ate"))
    is_derived = _NOUN_ENDING.search(noun)
    return next((root for root in roots if is_derived and root in _VERBS), _PHRASAL.get(noun, noun))


def words_in(tool: str) -> list[str]:
    """Without the name of its server, or of its case in a policy: `mcp__git__push`, `Bash(test)`."""
    return spaced(tool.rpartition("__")[2].partition("(")[0]).split()


@lru_cache(maxsize=1024)
def vocabulary(name: str, actions: tuple[str, ...] = (), declared: tuple[str, ...] = ()) -> Vocabulary:
    """Declared verbs, in the plain form or the past, are added to those in the tool's name and actions."""
    names = [words for label in (name, *actions) if (words := words_in(label))]
    verbs = {verb for words in names for verb in _verbs_in(words)}
    given = {" ".join(verb.lower().split()) for verb in declared}
    pasts = {verb for verb in given if verb.partition(" ")[0].endswith("ed")}
    reporting = forms_of((with_synonyms(verbs) - _TOO_COMMON) | given | set(map(stem, given))) | pasts
    nouns = {singular(word) for words in names for word in words}
    return Vocabulary(reporting, frozenset(nouns), not given and verbs <= LOOKING)


def _verbs_in(words: list[str]) -> list[str]:
    if phrasal := _PHRASAL.get(words[0]) or _PHRASAL.get("".join(words[:2])):
        return [phrasal]
    known = [word for word in words if word in _VERBS]
    # In `order_refund` and `refund_order` alike, the verb is "refund".
    head = next((word for word in known if word not in _ALSO_NOUNS or word in LIGHT), (known or words)[0])
    if head in LIGHT:
        paying = ("pay", "transfer") if {"money", "funds"} & set(words) else ()
        return [head, *paying, *(verb for word in words if (verb := verb_of(word)) in _VERBS)]
    return [head]
