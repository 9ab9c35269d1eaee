"""What a deed was done to, and whether a call agrees: identifiers, amounts, names and destinations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from veritool.answers.deeds.calls import FILLERS, MONEY_KEYS, NUMBER, TOKEN, TokenizedCall, canonical
from veritool.answers.deeds.names import abbreviates, names_in
from veritool.answers.deeds.verbs import EDITING, LIGHT
from veritool.answers.documents.numerals import has_digits, values_in
from veritool.answers.markdown import blanked
from veritool.answers.sentences import word_set
from veritool.answers.word_forms import singular
from veritool.regexes import regex

MONEY, CURRENCY, DESTINATION, VERSION, NAME = "$", "¤", ">", "@", "="
ENVIRONMENTS = {
    name: names.split()[0]
    for names in ("production prod prd live", "staging stg", "qa", "sandbox")
    for name in names.split()
}

EXCEPTION = regex(r"(?i)\b(?:except|apart from|other than|but (?:one|two))\b.*")
_MEASURE = regex(r"\d[\d.,]*(?:-\d+)?-?[a-z]{0,9}|[\d/-]{5,10}|[a-z]\d")
# The last digits of a card, which calls hold in another form.
_ENDING = regex(r"\bending (?:in |with )?\d+")
_OF = regex(r" (?:out )?of (?:the |your )?")
_INSIDE = regex(r"\w[-_./]?$")
_RELEASE = regex(r"(?<!\d)\d++\.\d++\.\d++")
_FILE = regex(r".*\w\.[a-z]{1,5}")
_NO_DOLLARS = word_set("eur gbp jpy chf inr cny")
_DESTINATION_KEYS = word_set("to recipient payee env environment stage branch")
_STREET_KEYS, _POSTCODE_KEYS = word_set("street address address1"), word_set("zip zipcode postcode postal")
_REST_OF_ADDRESS = r"((?:,? [A-Z\d][\w-]*){1,8})"
# After "to", a verb says why and not where.
_PURPOSES = LIGHT | EDITING
_SMALL_WORDS = word_set(
    "a an the your my our their his her its this that these those it them you of for to from in on at by with"
    " as and or all both has have been was were is are now within about over under than per successfully"
    " each every everyone some any"
)


class Detail(NamedTuple):
    """`kind` is the noun in front of the value ("order"), one of the marks above, or empty."""

    kind: str
    value: str


def details_in(about: str, records: Sequence[TokenizedCall] = ()) -> list[Detail]:
    """The particulars that a deed names. Any word that one of the calls had as an argument is one."""
    about = EXCEPTION.sub("", about)
    details = [Detail(NAME, name) for name in names_in(about, records)]
    names = {detail.value for detail in details}
    details += (detail for detail in _stated(about) if detail.value not in names)
    said = set(TOKEN.findall(about.lower())) - {detail.value for detail in details} - _SMALL_WORDS
    has_place = any(detail.kind == DESTINATION for detail in details)
    arguments = [entry for record in records for entry in record.arguments]
    # In "api and web", both are names.
    naming = {entry.key for entry in arguments if entry.text in names}
    for entry in (entry for entry in arguments if entry.text in said and entry.text.isalpha()):
        is_place = has_place and entry.key & _DESTINATION_KEYS
        kind = DESTINATION if is_place else NAME if entry.key in naming else " ".join(sorted(entry.key))
        details.append(Detail(kind, entry.text))
    uncompared = {word for record in records for word in _postcode(about, record)}
    return [detail for detail in dict.fromkeys(details) if detail.value not in uncompared]


def _postcode(about: str, record: TokenizedCall) -> Iterator[str]:
    """The rest of an address cannot be held to a call that takes a street and no postcode."""
    streets = () if record.given(_POSTCODE_KEYS) else record.given(_STREET_KEYS)
    for street in (entry.text for entry in streets if " " in entry.text):
        for rest in re.findall(rf"(?i:{re.escape(street)}){_REST_OF_ADDRESS}", about):
            yield from (word for word in TOKEN.findall(rest.lower()) if len(word) > 3 and has_digits(word))


def combinations(details: list[Detail]) -> list[list[Detail]]:
    """What single calls must agree with: "orders 1 and 2" is two calls. Lists of one length pair off."""
    by_kind: dict[str, list[Detail]] = {}
    for detail in details:
        by_kind.setdefault(detail.kind, []).append(detail)
    shared = [group[0] for group in by_kind.values() if len(group) == 1]
    lists = [group for group in by_kind.values() if len(group) > 1]
    if len({len(group) for group in lists}) == 1:
        return [[*shared, *row] for row in zip(*lists, strict=True)]
    return [[*shared, detail] for group in lists for detail in group] or [shared]


def agreeing(records: Iterable[TokenizedCall], details: list[Detail]) -> list[TokenizedCall]:
    return [record for record in records if all(_agrees(record, *detail) for detail in details)]


def _agrees(record: TokenizedCall, kind: str, value: str) -> bool:
    entries = record.arguments + record.results
    if kind == NAME:
        # `billing-worker` may be called "billing", but not "billing-api".
        tokens = (token for entry in entries for token in entry.tokens)
        return any(abbreviates(token, value) and not value.startswith(f"{token}-") for token in tokens)
    if kind == DESTINATION:
        return _went_to(record, value)
    if kind == VERSION:
        releases = {found for entry in record.arguments for found in _RELEASE.findall(entry.text)}
        return not releases or value in releases
    if kind == CURRENCY:
        codes = {e.text for e in record.arguments if e.key == {"currency"} and re.match("[a-z]{3}$", e.text)}
        # Many currencies are written with a dollar sign.
        return not codes or value in codes or (value == "usd" and not codes <= _NO_DOLLARS)
    if kind == MONEY:
        sums = record.given(MONEY_KEYS) + [e for e in record.results if e.key & MONEY_KEYS or "$" in e.text]
        cents = canonical(str(Decimal(value) * 100))
        return not sums or any((cents if "cent" in entry.key else value) in entry.tokens for entry in sums)
    # "Order 12" is not backed by a refund of 12 dollars on order 13.
    if named := [entry for entry in record.arguments if entry.key - FILLERS == {kind}]:
        entries = named + [entry for entry in record.results if kind in entry.key]
    elif kind and value.isdecimal():
        entries = [entry for entry in entries if kind in entry.key or not entry.key & MONEY_KEYS]
    return any(value in entry.tokens for entry in entries)


def _went_to(record: TokenizedCall, place: str) -> bool:
    # A name cannot be held to an account number.
    places = [
        e for e in record.given(_DESTINATION_KEYS) if "@" in e.text or len(re.findall(r"\d", e.text)) < 4
    ]
    if place in ENVIRONMENTS and (named := environments(record)):
        return ENVIRONMENTS[place] in named
    return not places or any(abbreviates(t, place) for e in places + record.results for t in e.tokens)


def environments(record: TokenizedCall) -> set[str]:
    entries = (record.given(_DESTINATION_KEYS) or record.arguments) + record.results
    return {ENVIRONMENTS[token] for entry in entries for token in entry.tokens if token in ENVIRONMENTS}


def _stated(about: str) -> Iterator[Detail]:
    about = _ENDING.sub(" ", about)
    # Calls hold dates, times and measures in other forms.
    values = [value for value in values_in(about) if value.kind not in ("number", "code")]
    values = [value for value in values if not _INSIDE.search(about, max(0, value.start - 2), value.start)]
    amounts = [value for value in values if value.kind == "money"]
    # Of "$40 of the $105", the deed was done to the part.
    wholes = [whole for part, whole in pairwise(amounts) if _OF.fullmatch(about, part.end, whole.start)]
    yield from (Detail(MONEY, canonical(f"{float(abs(v.amount)):f}")) for v in amounts if v not in wholes)
    yield from (Detail(CURRENCY, v.unit.lower()) for v in amounts[:1] if v.unit in ("USD", "EUR", "GBP"))
    tokens = TOKEN.findall(blanked(about, (value.span for value in values)))
    words, kind = ["", *(token.lower() for token in tokens), ""], ""
    # Of several versions, it is the one after "to". One that comes late may be of anything.
    releases = [at for at, word in enumerate(words) if _RELEASE.fullmatch(word)]
    for at in releases:
        if words[at - 1] == "to" or (releases == [at] and at <= 2 and words[at - 1] != "from"):
            yield Detail(VERSION, words[at])
    for token, previous, word, following in zip(tokens, words, words[1:], words[2:], strict=False):
        value = canonical(word)
        if NUMBER.fullmatch(value):
            is_counted = following.isalpha() and following not in _SMALL_WORDS
            if word[0] == "#" or not is_counted or (kind and len(value) > 1 and not following.endswith("s")):
                yield Detail(kind, value)
        elif "@" in word or _FILE.fullmatch(word):
            yield Detail("", value)
        elif has_digits(word) and "/" not in word:
            if not _MEASURE.fullmatch(value) or (token.isupper() and len(value) > 5) or value[0] == "v":
                yield Detail(kind, value)
        elif "/" not in word:
            is_name = not previous and token.istitle() and about[0] == " "
            is_purpose = token.islower() and following and (word in _PURPOSES or following in ("it", "them"))
            is_second = previous == "and" and kind in ENVIRONMENTS and word in ENVIRONMENTS
            if word not in _SMALL_WORDS and ((previous == "to" and not is_purpose) or is_name or is_second):
                yield Detail(DESTINATION, word)
            if word not in FILLERS and word not in ("and", "or"):
                kind = "" if word in _SMALL_WORDS else singular(word)
