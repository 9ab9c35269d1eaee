"""The particulars of a deed, and whether a call agrees with them.

An id or a file must be among the call's values. Any other particular has a role, such as the amount or the
recipient, and is compared only with the fields that have that role, if the call has any.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from veritool.answers.deeds.calls import NUMBER, Call
from veritool.answers.deeds.claims import SMALL_WORDS, Deed
from veritool.answers.deeds.verbs import KINDS, MOVING, WORDS, verb_of
from veritool.answers.documents.numerals import identifiers_in, values_in
from veritool.answers.markdown import blanked
from veritool.answers.word_forms import VERBS, singular
from veritool.regexes import regex

MONEY, CURRENCY, DESTINATION, VERSION, NAME = "<money>", "<currency>", "<destination>", "<version>", "<name>"
POSTCODE, _POSTCODE_KEYS = "<postcode>", ("zip", "zipcode", "postal", "postcode")
_ADDRESS_END = r", [A-Z]\w+,? (\d{5})\b"
# Exceptions, counts, the whole in "$40 of the $105", and the end of an address, which a call may lack.
_ASIDE = regex(
    r"\b(?:except|apart from|other than|but (?:one|two))\b.*"
    r"|(?:, not|rather than|instead of) (?:to |on |the )?(?:[a-z]+ )?[^\s,]+"
    r"|\b(?:and|then) (?:left|checked|tried)\b.*|\b(?:all|only) \d+\b|\b\d+ of \d+\b"
    rf"|(?<=\d) (?:out )?of (?:\w+ )?[$€£]{NUMBER}|{_ADDRESS_END}"
)
_NUMBERED = regex(rf"(?<![\w.,/-])#?({NUMBER})(?![\w/-]|\.\d)(?= ([a-z]+)|)")
_NOUN_BEFORE = regex(r"\b(?!(?:id|number|and)\b)([a-z]+)(?: id| number)?[ :(]+(?:\S*\d\w*(?:,|,? and) )*$")
_VERSION = r"(?:(?<![\w.])v(?=\d)|(?<![\d.])(?=\d+\.\d+\.\d))(\d++(?>(?:\.\d++)*))"
_ENVIRONMENTS = {"prod": "production", "prd": "production", "live": "production", "stg": "staging"}
_ENVIRONMENTS |= {name: name for name in ("production", "staging", "qa", "sandbox")}
# A name follows the verb or "to". In "to make it clear", a word with more to follow says why and not where.
_DESTINATION = regex(
    r"(?:^ +|\bto )(?>(?:[MD][rs]s?\.? )?)([A-Z][^\W\dA-Z]+)(?![\w@-]|\.\w)"
    rf"|\b(?:to|and) (?:the )?({'|'.join(_ENVIRONMENTS)})\b"
    r"|\bto ([^\W\d][\w-]*)(?=\W*$|[,;]| (?:and|for|at|on|in|with|as|from|today|just now|Ltd|Inc)\b)"
)
_NAMED = regex(
    r"(?:the \w+ of |only |just |both |the service )?(?P<the>the |your )?"
    r"(?P<names>[a-z][\w-]*(?:(?:, [\w-]+)*,? and (?:the )?[\w-]+)?)"
    rf"(?: (?P<kind>{'|'.join(WORDS['units'])})s?)?(?: v?\d\S*| version.*)?"
)
_DESCRIPTIONS = WORDS["descriptions"].union(WORDS["units"], SMALL_WORDS, _ENVIRONMENTS)


class Detail(NamedTuple):
    """`role` is one of those above, or the noun in front of a number ("order"), or empty."""

    role: str
    value: str


def details_in(deed: Deed, calls: Sequence[Call] = ()) -> list[Detail]:
    """Any word that one of the `calls` had as an argument is a particular too."""
    about, names = _ASIDE.sub(" ", re.sub("[*`]", "", deed.about)), _names(deed, calls)
    details = [Detail(NAME, name) for name in names] + [d for d in _stated(about) if d.value not in names]
    # Of several versions, it is the one after "to". What is rolled back is not the one that the call names.
    versions = re.findall(rf"(?:(?:to|at) (?:version )?|\(){_VERSION}", about)
    versions = versions or re.findall(_VERSION, "" if deed.verb in KINDS["undoing"] else deed.theme)
    versions = versions or re.findall(rf"(?:\b(?:with|as|on) (?:version )?|, version ){_VERSION}", about)
    details += (Detail(VERSION, version) for version in versions)
    # The old address may stand beside the new one, so the postcodes are one particular.
    postcodes = re.findall(_ADDRESS_END, deed.about)
    if postcodes and any(call.given(_POSTCODE_KEYS) for call in calls):
        details.append(Detail(POSTCODE, " or ".join(postcodes)))
    keys = {field.text: field.key for call in calls for field in call.arguments if field.text.isalpha()}
    # In "api and web", or "to Ann and Bo", the second has the role of the first.
    roles = {key: d.role for d in details for text, key in keys.items() if text.startswith(d.value)}
    taken = SMALL_WORDS.union(detail.value for detail in details)
    said = (word for word in re.findall(r"[\w-]+", about.lower()) if word in keys and word not in taken)
    details += (Detail(roles.get(keys[word], " ".join(sorted(keys[word]))), word) for word in said)
    return list(dict.fromkeys(details))


def combinations(details: list[Detail]) -> list[list[Detail]]:
    """What single calls must agree with: "orders 1 and 2" is two calls. Lists of one length pair off."""
    groups = [[d for d in details if d.role == role] for role in dict.fromkeys(d.role for d in details)]
    shared, lists = [group[0] for group in groups if len(group) == 1], [g for g in groups if len(g) > 1]
    if len(set(map(len, lists))) == 1:
        return [[*shared, *row] for row in zip(*lists, strict=True)]
    return [[*shared, detail] for group in lists for detail in group] or [shared]


def agreeing(calls: Iterable[Call], details: list[Detail]) -> list[Call]:
    return [call for call in calls if all(_agrees(call, *detail) for detail in details)]


def _agrees(call: Call, role: str, value: str) -> bool:
    fields = call.arguments + call.results
    if role == NAME:
        return any(_is_called(value, field.text) for field in fields)
    if role == DESTINATION:
        places = call.given(WORDS["destination"])
        words = {word for field in (places or call.arguments) + call.results for word in field.words}
        if value in _ENVIRONMENTS and (named := words.intersection(_ENVIRONMENTS)):
            return _ENVIRONMENTS[value] in map(_ENVIRONMENTS.get, named)
        # A name cannot be held to an account number.
        has_name = any("@" in field.text or len(re.findall(r"\d", field.text)) < 4 for field in places)
        return not has_name or any(_is_called(value, field.text) for field in places + call.results)
    if role == VERSION:
        versions = [found for field in call.arguments for found in re.findall(_VERSION, field.text)]
        versions += (field.text for field in call.given(["version"]) if field.text[:1].isdigit())
        return not versions or any(f"{version}.".startswith(f"{value}.") for version in versions)
    if role == POSTCODE:
        given = {field.text[:5].zfill(5) for field in call.given(_POSTCODE_KEYS) if field.text}
        return not given or not given.isdisjoint(value.split(" or "))
    if role == CURRENCY:
        codes = {field.text for field in call.naming("currency") if len(field.text) == 3}
        # Many currencies are written with a dollar sign.
        return not codes or value in codes or (value == "usd" and not codes <= WORDS["no_dollars"])
    if role == MONEY:
        sums = call.given(WORDS["money"]) + [
            f for f in call.results if f.key & WORDS["money"] or "$" in f.text
        ]
        return not sums or any(Decimal(value) in field.numbers for field in sums)
    if call.command is not None:  # It may not have been kept, and need not show what it acts on.
        return True
    # "Order 12" is not backed by a refund of 12 dollars on order 13.
    if own := call.naming(role):
        fields = own + [field for field in call.results if role in field.key]
    if re.fullmatch(NUMBER, value):
        fields = [field for field in fields if role in ("", *field.key) or not field.key & WORDS["money"]]
        return any(Decimal(value) in field.numbers for field in fields)
    return any(re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", field.text) for field in fields)


def _is_called(name: str, text: str) -> bool:
    """`payments-api` may be called "payment", and `postgres` "PostgreSQL"."""
    is_longer = any(name.startswith(word) for word in re.findall(r"[\w-]{3,}", text) if "-" not in name)
    return is_longer or bool(re.search(rf"(?<![^\W_]){re.escape(name)}", text))


def _names(deed: Deed, calls: Sequence[Call]) -> list[str]:
    """The names in "I deployed billing", if the calls name their services. "The fix" names nothing."""
    # `rotate_keys(service=...)` acts on something within a service.
    direct = [
        c for c in calls if c.verbs & (MOVING | KINDS["undoing"]) or c.nouns <= c.verbs | WORDS["units"]
    ]
    own = [f for call in direct for f in call.arguments if f.key and f.key <= WORDS["units"] | {"name"}]
    found, texts = _NAMED.fullmatch(deed.theme), {field.text for field in own if field.text[:1].isalpha()}
    # In "I deployed caching to api", the name comes later.
    if not found or not texts or texts.intersection(re.findall(r"\b(?:to|on|in) `?([\w-]+)", deed.about)):
        return []
    # After "the", a name stands beside the calls' own word for the thing: "the Node app" may be a service.
    kinds = direct[0].nouns.union(*(field.key for field in own))
    names = re.findall(r"[\w-]+", found["names"]) if not found["the"] or found["kind"] in kinds else []
    names = [name for name in names if not {name, verb_of(name)} & (_DESCRIPTIONS | kinds | direct[0].verbs)]
    return [name for name in names if not re.fullmatch(r"v\d.*|\w+(?:ly|[^e]ed)", name)]


def _stated(about: str) -> Iterator[Detail]:
    """Amounts, ids, files and recipients. Calls hold dates, measures and a card's ending in other forms."""
    values = [v for v in values_in(about) if not re.search(r"\w[-_./]?$", about[: v.start][-2:])]
    sums = [value for value in values if value.kind == "money"]
    yield from (Detail(MONEY, f"{Decimal(abs(v.amount.numerator)) / v.amount.denominator:f}") for v in sums)
    yield from (Detail(CURRENCY, v.unit.lower()) for v in sums[:1] if v.unit in ("USD", "EUR", "GBP"))
    ids = [one for one in identifiers_in(about, values) if one.is_ending or not one.key.isdigit()]
    named = {one.start: one.key for one in ids if not re.fullmatch(r"v[\d.]+|[a-z]\d|\d+", one.key)}
    rest = blanked(about, (value.span for value in values if value.kind != "number"))
    for found in _NUMBERED.finditer(blanked(rest, ((one.start, one.end) for one in ids))):
        after = found[2]  # A number in front of a noun counts it.
        if not after or after in SMALL_WORDS or (_noun_before(about, found.start()) and after[-1] != "s"):
            named[found.start()] = found[1].replace(",", "")
    for start, key in sorted(named.items()):
        yield Detail("" if "." in key else _noun_before(about, start), key)
    places = ("".join(groups) for groups in _DESTINATION.findall(rest))
    yield from (Detail(DESTINATION, p.lower()) for p in places if p not in VERBS and p not in SMALL_WORDS)


def _noun_before(about: str, start: int) -> str:
    """It is "order" for both numbers in "orders 12 and 13"."""
    found = _NOUN_BEFORE.search(about[max(0, start - 100) : start].lower())
    return singular(found[1]) if found and found[1] not in SMALL_WORDS else ""
