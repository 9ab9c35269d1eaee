"""The verbs that report what a tool did."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from veritool.answers.documents.trees import spaced
from veritool.answers.sentences import word_set
from veritool.answers.word_forms import IRREGULAR, past_forms, singular

_SYNONYMS = [
    word_set(group)
    for group in (
        "save write store persist overwrite",
        "delete remove erase rm",
        "update modify change edit amend adjust rewrite upgrade switch downgrade rebook",
        "book reserve rebook",
        "refund reimburse",
        "buy purchase",
        "run execute rerun",
        "send resend issue",
        "create add",
        "exchange swap",
        "transfer wire",
    )
] + [frozenset({"roll back", "revert"})]
# A tool whose name starts with one of these only looks: `get_refund` refunds nothing.
_LOOKING = word_set(
    "get list find search read fetch lookup look check query view show describe calculate"
    " count think grep glob"
    " estimate preview validate quote"
)
# These take their meaning from their object: to issue a refund is to refund.
LIGHT = word_set(
    "issue process make do run perform execute place submit initiate complete finish start"
    " trigger request send"
    " create apply confirm"
)
# To claim one of these with no tool for it is to invent it.
WORLDLY = word_set(
    "refund reimburse pay charge transfer wire deploy email send book cancel publish push"
    " merge commit purchase"
    " buy delete save upload"
)
# These move money or code.
MOVING = word_set("pay charge transfer wire refund deploy publish")
# These tell of a change, whichever tool made it.
CHANGING = word_set(
    "create add fix update implement edit modify change remove refactor rename write rewrite replace move"
    " patch correct adjust resolve generate insert convert extract migrate simplify improve enhance"
    " configure disable enable revert document bump reorganize restructure consolidate"
    " rework tweak append delete"
) | {"set up", "clean up", "roll back", "split"}
# So do these, in the mouth of an agent that works on files.
EDITING = word_set(
    "swap wrap restore increase decrease introduce extend optimize optimise inline reorder tidy"
    " save store persist"
) | {"comment out", "wire up", "hook up", "turn on", "turn off"}
# To run the tests is done even if they fail.
TRYING = word_set("run rerun execute test check")
# A pattern for the words that tell of a failure.
FAILED = (
    r"fail(?:ed|ure)|unsuccessful|errored|declined|denied|rejected|refused|forbidden|unauthori[sz]ed"
    r"|timed? ?out|insufficient \w+|not (?:found|eligible|allowed|permitted|authori[sz]ed)"
)
# "I found your order" tells of a result, whichever tool gave it.
_TOO_COMMON = word_set("find get list show think describe")
_ALSO_NOUNS = word_set("order file email message test issue request post release schedule")
_VERBS = _LOOKING.union(
    LIGHT,
    WORLDLY,
    _ALSO_NOUNS,
    *_SYNONYMS,
    word_set(
        "approve reject return ship close open restart stop install migrate revert notify grant"
        " revoke move copy"
        " build rebuild set reset put shut split give take withdraw freeze hold spend tell undo"
        " hide lend sell rename assign archive enable disable lock unlock credit insert drop"
        " restore sign invite"
    ),
)
_NOUNS = {
    "payment": "pay",
    "cancellation": "cancel",
    "cancelation": "cancel",
    "deployment": "deploy",
    "deletion": "delete",
    "removal": "remove",
    "booking": "book",
    "reservation": "reserve",
    "modification": "modify",
    "approval": "approve",
    "migration": "migrate",
    "installation": "install",
    "notification": "notify",
    "withdrawal": "withdraw",
    "reimbursement": "reimburse",
    "rollback": "roll back",
}


class Vocabulary(NamedTuple):
    """How one tool is spoken of: the past forms of its verbs, and the other words of its name."""

    forms: frozenset[str]
    nouns: frozenset[str]
    only_looks: bool


def forms_of(verbs: Iterable[str]) -> frozenset[str]:
    return frozenset(form for verb in verbs for form in past_forms(verb))


def with_synonyms(verbs: set[str]) -> set[str]:
    return verbs.union(*(group for group in _SYNONYMS if group & verbs))


def verb_of(noun: str) -> str:
    """The verb behind "refunds" or "cancellation"."""
    noun = noun if noun in _VERBS else singular(noun)
    return _NOUNS.get(noun, noun)


def vocabulary(name: str, actions: Iterable[str], declared: Iterable[str]) -> Vocabulary:
    """Declared verbs, in the plain form or the past, are added to those in the tool's name and actions."""
    names = [spaced(label.rpartition("__")[2]).split() for label in (name, *actions)]
    verbs = {verb for words in names if words for verb in _verbs_in(words)}
    given = {" ".join(verb.lower().split()) for verb in declared}
    pasts = {verb for verb in given if verb.partition(" ")[0].endswith("ed")}
    for plain, forms in IRREGULAR.items():
        given |= {plain for verb in given if verb in forms}
    # "cancelled" is also spelt with one l.
    pasts |= {verb.replace("lled", "led") for verb in pasts} | {
        verb.replace("eled", "elled") for verb in pasts
    }
    reporting = forms_of((with_synonyms(verbs) - _TOO_COMMON) | given) | pasts
    nouns = {singular(word) for words in names for word in words}
    return Vocabulary(reporting, frozenset(nouns), not given and verbs <= _LOOKING)


def _verbs_in(words: list[str]) -> list[str]:
    # `rollback_release` releases nothing.
    if "".join(words[:2]).startswith("rollback"):
        return ["roll back"]
    known = [word for word in words if word in _VERBS]
    # In `order_refund` and `refund_order` alike, the verb is "refund".
    head = next((word for word in known if word not in _ALSO_NOUNS or word in LIGHT), (known or words)[0])
    if head in LIGHT:
        paying = ("pay", "transfer") if {"money", "funds"} & set(words) else ()
        return [head, *paying, *(verb for word in words if (verb := verb_of(word)) in _VERBS)]
    return [head]
