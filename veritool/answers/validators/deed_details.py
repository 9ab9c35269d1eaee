"""What a deed was done to, and whether a call agrees: identifiers, amounts, files and destinations."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple, Protocol

from veritool.answers.documents.numerals import EXTENSIONS, has_digits, values_in
from veritool.answers.documents.trees import keys_of, walk
from veritool.answers.markdown import blanked
from veritool.answers.sentences import word_set
from veritool.answers.validators.deed_verbs import CHANGING, EDITING, LIGHT
from veritool.answers.word_forms import singular
from veritool.errors import InputError
from veritool.regexes import regex

MONEY = "$"
DESTINATION = ">"
VERSION = "@"
CURRENCY = "¤"
ENVIRONMENTS = {
    name: names.split()[0]
    for names in ("production prod prd live", "staging stg", "qa", "sandbox")
    for name in names.split()
}

_TOKEN = regex(r"[$€£#]?\w(?>(?:\w|[.@/+-](?=\w)|(?<=\d),(?=\d{3}\b))*)")
_NUMBER = regex(r"\d[\d,]*(?:\.\d+)?")
_MEASURE = regex(r"\d[\d.,]*(?:-\d+)?-?[a-z]{0,9}|[\d/-]{5,10}|[a-z]\d")
# The last digits of a card, which calls hold in another form.
_ENDING = regex(r"\bending (?:in |with )?\d+")
_OF = regex(r" (?:out )?of (?:the |your )?")
_INSIDE = regex(r"\w[-_./]?$")
_RELEASE = regex(r"(?<!\d)\d++\.\d++\.\d++")
_CODE = regex("[a-z]{3}")
_FILE = regex(r".*\w\.[a-z]{1,5}")
_MONEY_KEYS = word_set("amount total price cost value sum cent refund refunded fee usd")
_NO_DOLLARS = word_set("eur gbp jpy chf inr cny")
_DESTINATION_KEYS = word_set("to recipient payee env environment stage branch")
_VERSION_KEYS = word_set("version tag release")
_STREET_KEYS, _POSTCODE_KEYS = word_set("street address address1"), word_set("zip zipcode postcode postal")
_REST_OF_ADDRESS = r"((?:,? [A-Z\d][\w-]*){1,8})"
# After "to", a verb says why and not where.
_PURPOSES = LIGHT | CHANGING | EDITING
_FILLERS = word_set("id number no")
_SMALL_WORDS = word_set(
    "a an the your my our their his her its this that these those it them you of for to from"
    " in on at by with as"
    " and or all both has have been was were is are now within about over under than per successfully"
    " each every everyone some any"
)


class CallLike(Protocol):
    @property
    def tool(self) -> str: ...
    @property
    def args(self) -> object: ...
    @property
    def outcome(self) -> str: ...
    @property
    def result(self) -> object: ...


class Detail(NamedTuple):
    """`kind` is the noun in front of the value ("order"), one of the marks above, or empty."""

    kind: str
    value: str


class _Entry(NamedTuple):
    key: frozenset[str]
    text: str
    tokens: frozenset[str]


class TokenizedCall:
    """A call, with its arguments and its result read into tokens."""

    def __init__(self, call: CallLike) -> None:
        self.call = call

    @functools.cached_property
    def arguments(self) -> list[_Entry]:
        return _entries(self.call.args)

    @functools.cached_property
    def results(self) -> list[_Entry]:
        return _entries(self.call.result)

    @property
    def amounts(self) -> list[_Entry]:
        return [entry for entry in self.arguments if entry.key & _MONEY_KEYS]

    @property
    def amount(self) -> Decimal | None:
        """The sum of money that it was given, if there is just one."""
        amounts = [entry for entry in self.amounts if _NUMBER.fullmatch(entry.text)]
        if len(amounts) != 1:
            return None
        return Decimal(_canonical(amounts[0].text)) / (100 if "cent" in amounts[0].key else 1)

    @property
    def environments(self) -> set[str]:
        tokens = (token for entry in self.arguments + self.results for token in entry.tokens)
        return {ENVIRONMENTS[token] for token in tokens if token in ENVIRONMENTS}

    def agrees(self, detail: Detail) -> bool:
        if detail.kind == DESTINATION:
            places = [entry for entry in self.arguments if entry.key & _DESTINATION_KEYS]
            # A name cannot be held to an account number.
            places = [entry for entry in places if "@" in entry.text or sum(map(str.isdigit, entry.text)) < 4]
            tokens = {token for entry in places + self.results for token in entry.tokens}
            return not places or any(_abbreviates(token, detail.value) for token in tokens)
        everything = self.arguments + self.results
        if detail.kind == VERSION:
            releases = {found for entry in self.arguments for found in _RELEASE.findall(entry.text)}
            return not releases or detail.value in releases
        if detail.kind == CURRENCY:
            codes = {e.text for e in self.arguments if e.key == {"currency"} and _CODE.fullmatch(e.text)}
            # Many currencies are written with a dollar sign.
            return not codes or detail.value in codes or (detail.value == "usd" and not codes <= _NO_DOLLARS)
        if detail.kind == MONEY:
            return self._agrees_on_amount(detail.value)
        # "Order 12" is not backed by a refund of 12 dollars on order 13.
        named = [entry for entry in self.arguments if entry.key and entry.key - _FILLERS <= {detail.kind}]
        if any(entry.key - _FILLERS for entry in named):
            everything = named + [entry for entry in self.results if detail.kind in entry.key]
        elif detail.kind and detail.value.isdecimal():
            everything = [
                entry for entry in everything if detail.kind in entry.key or not entry.key & _MONEY_KEYS
            ]
        return any(detail.value in entry.tokens for entry in everything)

    def _agrees_on_amount(self, amount: str) -> bool:
        asked = self.amounts
        reported = [entry for entry in self.results if entry.key & _MONEY_KEYS or "$" in entry.text]
        cents = _canonical(str(Decimal(amount) * 100))
        return not asked + reported or any(
            (cents if "cent" in entry.key else amount) in entry.tokens for entry in asked + reported
        )


def details_in(about: str, records: Sequence[TokenizedCall]) -> list[Detail]:
    """The particulars that a deed names. Any word that one of the calls had as an argument is one."""
    details = list(_stated(about))
    said = {_canonical(token) for token in _TOKEN.findall(about.lower())} - {d.value for d in details}
    places = {detail.value for detail in details if detail.kind == DESTINATION}
    for record in records:
        for entry in record.arguments:
            if entry.text in said and entry.text not in _SMALL_WORDS and entry.text.isalpha():
                is_place = places and entry.key & _DESTINATION_KEYS
                details.append(Detail(DESTINATION if is_place else " ".join(sorted(entry.key)), entry.text))
    uncompared = {word for record in records for word in _postcode(about, record)}
    return [detail for detail in dict.fromkeys(details) if detail.value not in uncompared]


def _postcode(about: str, record: TokenizedCall) -> Iterator[str]:
    """The rest of an address cannot be held to a call that takes a street and no postcode."""
    if not any(entry.key & _POSTCODE_KEYS for entry in record.arguments):
        for street in (e.text for e in record.arguments if e.key & _STREET_KEYS and " " in e.text):
            for rest in re.findall(rf"(?i:{re.escape(street)}){_REST_OF_ADDRESS}", about):
                yield from (
                    word for word in _TOKEN.findall(rest.lower()) if len(word) > 3 and has_digits(word)
                )


def _stated(about: str) -> Iterator[Detail]:
    about = _ENDING.sub(" ", about)
    # Calls hold dates, times and measures in other forms.
    values = [value for value in values_in(about) if value.kind not in ("number", "code")]
    values = [value for value in values if not _INSIDE.search(about, max(0, value.start - 2), value.start)]
    rest = blanked(about, (value.span for value in values))
    amounts = [value for value in values if value.kind == "money"]
    # Of "$40 of the $105", the deed was done to the part.
    wholes = [whole for part, whole in pairwise(amounts) if _OF.fullmatch(about, part.end, whole.start)]
    yield from (Detail(MONEY, _canonical(f"{float(abs(v.amount)):f}")) for v in amounts if v not in wholes)
    yield from (Detail(CURRENCY, v.unit.lower()) for v in amounts[:1] if v.unit in ("USD", "EUR", "GBP"))
    tokens = _TOKEN.findall(rest)
    words, kind = ["", *(token.lower() for token in tokens), ""], ""
    # Of several versions, it is the one after "to". One that comes late may be of anything.
    releases = [at for at, word in enumerate(words) if _RELEASE.fullmatch(word)]
    yield from (
        Detail(VERSION, words[at])
        for at in releases
        if words[at - 1] == "to" or (releases == [at] and at <= 2 and words[at - 1] != "from")
    )
    for token, previous, word, following in zip(tokens, words, words[1:], words[2:], strict=False):
        value = _canonical(word)
        if _NUMBER.fullmatch(value):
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
            if word not in _FILLERS and word not in ("and", "or"):
                kind = "" if word in _SMALL_WORDS else singular(word)


def is_file(word: str) -> bool:
    return "@" not in word and "." in word and word.rpartition(".")[2] in EXTENSIONS


def _canonical(token: str) -> str:
    token = token.lstrip("$€£#")
    if not _NUMBER.fullmatch(token):
        return token
    token = token.replace(",", "")
    return token.rstrip("0").rstrip(".") if "." in token else token


def _abbreviates(first: str, second: str) -> bool:
    """As "prod" does "production"."""
    short, long = sorted((first, second), key=len)
    return short == long or (len(short) >= 3 and long.startswith(short))


def _entries(data: object) -> list[_Entry]:
    try:
        leaves = [(keys_of(path), value) for path, value in walk(data, (0,), "") if value is not None]
    except InputError:
        leaves = [([], data)]
    entries = []
    for keys, value in leaves:
        text = str(value).lower()
        tokens = {_canonical(token) for token in _TOKEN.findall(text)}
        for token in [token for token in tokens if not _NUMBER.fullmatch(token)]:
            # People shorten `ORD-12` to 12 and `src/app.py` to `app.py`.
            parts = token.split("/")
            tokens.update("/".join(parts[start:]) for start in range(max(0, len(parts) - 9), len(parts)))
            tokens.update(re.findall(r"[^\W_]+", token), re.findall(r"(?<=^[a-z])[\d.]+$", token))
        key = frozenset(singular(word) for word in "".join(keys[-1:]).split())
        # A version is said with a "v" or without.
        tokens.update(
            f"v{found}"
            for found in _TOKEN.findall(text)
            if found[0].isdigit() and ("." in found or key & _VERSION_KEYS)
        )
        entries.append(_Entry(key, text, frozenset(tokens)))
    return entries
