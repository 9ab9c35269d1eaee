"""Find the numbers, money, measures, dates and times in a text, in one pass."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from veritool.answers import lexicon
from veritool.answers.dates import DATE_WORDS, read_date, read_time
from veritool.answers.sentences import word_set
from veritool.answers.values import Kind, TypedValue
from veritool.regexes import regex


class _Unit(NamedTuple):
    kind: Kind
    name: str
    size: Fraction = Fraction(1)
    system: str = ""


class _Number(NamedTuple):
    amount: Fraction
    end: int
    step: Fraction = Fraction(1)
    is_ordinal: bool = False


def _any_of(words: Iterable[str]) -> str:
    return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True))


def _numbered(listing: str, first: int, stride: int = 1) -> dict[str, int]:
    return {word: first + stride * place for place, word in enumerate(listing.split())}


_WORDS = lexicon.load("values")
_CARDINALS = _numbered(_WORDS["small"], 0) | _numbered(_WORDS["tens"], 20, 10)
_ORDINALS = _numbered(_WORDS["small_ordinals"], 1) | _numbered(_WORDS["tens_ordinals"], 20, 10)
_SCALES: dict[str, int] = _WORDS["scales"]
_BOUNDS_BEFORE = lexicon.by_entry(_WORDS["bounds_before"])
_BOUNDS_AFTER = lexicon.by_entry(_WORDS["bounds_after"])
_CURRENCIES = {word: _Unit("money", code) for word, code in lexicon.by_entry(_WORDS["currencies"]).items()}
_UNITS = _CURRENCIES | {
    word: _Unit("money", code, Fraction(1, 100))
    for word, code in lexicon.by_entry(_WORDS["hundredths"]).items()
}
_UNITS |= {
    word: _Unit("percent" if dimension == "percent" else "quantity", dimension, Fraction(size), system)
    for dimension, systems in _WORDS["units"].items()
    for system, sizes in systems.items()
    for word, size in lexicon.by_entry(sizes).items()
}
_PLAIN = _Unit("number", "")
_PREFIXES = [w for w, unit in _CURRENCIES.items() if not w[-1].isalpha() or w == unit.name.lower()]
_PREFIXES += _WORDS["before_amounts"].split()
_STARTERS = DATE_WORDS.union(_CARDINALS, _ORDINALS, _PREFIXES, word_set("a an half dozen minus negative"))

_FLAGS = re.IGNORECASE | re.ASCII
_CANDIDATE = regex(
    r"(?<![\w.])[-−]?\.?[0-9]|(?<=[0-9])T(?=[0-9])|(?<=[0-9]T)[0-9]|(?:(?<![\w.])[-−])?[A-Za-z]{0,2}[$€£¥₹₩₿]|[^\W\d]\w*+"
)
_CODE = regex(
    r"(?:[0-9]{1,4}[- ])?[0-9]{3}\)?[-. ][0-9]{3}[-. ][0-9]{4}\b|[0-9]{3}-[0-9]{4}\b"
    r"|(?P<version>[0-9]++(?>(?:\.[0-9]++){2,}))"
    r"|[0-9]++(?>(?:-[0-9]++){2,})|0[0-9]++(?![.,][0-9])|[0-9]{31,}+"
)
_DIGITS = regex(
    r"(?P<sign>[-−])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3}){1,9}(?![0-9])|[0-9]{1,30}+|(?=\.[0-9]))"
    r"(?:\.(?P<decimals>[0-9]{1,30}+)|(?P<ordinal>st|nd|rd|th)\b|/(?P<below>[2-9]|10|16)\b(?!/))?",
    _FLAGS,
)
_MOMENT_DIGITS = regex(r"[0-9]{1,2}(?![0-9])|[0-9]{4}[-/.]")
_SUFFIX = regex(rf"(?:{_any_of(_WORDS['suffixes'])})\b", _FLAGS)
_NEXT_WORD = regex(r"(?:[ -]and(?= ))?[ -]?([a-z]++)", _FLAGS)
_AND_A_HALF = regex(r" and a half\b| 1/2\b|½", _FLAGS)
_ARTICLE = regex(r"(half )?an? |(half)\b", _FLAGS)
_SIGN = regex(r"[-−](?![0-9.])|(?:minus|negative) ", _FLAGS)
_PREFIX = regex(rf"({_any_of(_PREFIXES)}) ?", _FLAGS)
_UNIT_WORDS = regex(
    r"[ \u00a0-]?(%|° ?[CFcf]\b|[^\w\s.,;:](?![0-9])|k?m[2²]"
    r"|(?>(?:[^\W\d]|/){1,15})(?:[ -][a-zA-Z]{1,12}+){0,2})"
)
_HEIGHT = regex(r"""([0-9])(?:['’′] ?| (?:foot|ft|feet) )([0-9]{1,2})(?:["”″]|''| inch(?:es)?| in\b|\b)""")
_JOINT = regex(r",? (?:and )?|")
_RANGE = regex(r" ?[-–] ?| to | through |( and )")
_BEFORE_ENDS = (*_BOUNDS_BEFORE, "between")
_BEFORE = regex(rf"(?<![\w>=<-])({_any_of(_BEFORE_ENDS)}) ?$", _FLAGS)
_AFTER = regex(rf"\+(?![\w+])| ({_any_of(_BOUNDS_AFTER)})\b", _FLAGS)
_NOT_A_COUNT = regex(r"\b(?:no|the|this|that|which|any|every|each|some|per|a|new|loved)[ -]$", _FLAGS)
_RATE = regex(r"(?:\b(?:once|twice|times)|[0-9]\S{0,9}(?: [a-z]{1,12})?) $", _FLAGS)
PLAIN_WORDS = regex(r"[A-Za-z ]++\.?")
_LOOK_BACK = 24


def read_values(text: str) -> list[TypedValue]:
    """The values in `text`, in order and without overlap. A span includes its bound: "at least 5 km"."""
    if PLAIN_WORDS.fullmatch(text) and _STARTERS.isdisjoint(text.lower().rstrip(".").split()):
        return []
    values: list[TypedValue] = []
    done = 0
    for candidate in _CANDIDATE.finditer(text):
        word, start = candidate[0].lower(), candidate.start()
        if start < done or ((word[0].isalpha() or word[-1].isalpha()) and word not in _STARTERS):
            continue
        if word in ("a", "an") and values and start == done + 1:
            continue
        if value := _read_value(text, start, word, done):
            values.append(value)
            done = value.end
    return values


def _read_value(text: str, start: int, word: str, floor: int) -> TypedValue | None:
    if _may_open_a_moment(text, start, word) and (moment := read_date(text, start) or read_time(text, start)):
        return moment
    if code := _CODE.match(text, start):
        digits = code[0] if code["version"] else re.sub(r"\D", "", code[0])
        return TypedValue("code", code[0], start, code.end(), unit=digits)
    value = _read_measure(text, start)
    return None if value is None else _with_bound(text, value, floor)


def _may_open_a_moment(text: str, start: int, word: str) -> bool:
    """A date or a time starts with a word, with one or two digits, or with a year and a mark."""
    return (
        _MOMENT_DIGITS.match(text, start) is not None
        if word.isdigit()
        else word.isalpha() and word not in ("a", "an")
    )


def _read_measure(text: str, start: int) -> TypedValue | None:
    """An amount, or several of falling size: "1 hour and 30 minutes"."""
    if height := _HEIGHT.match(text, start):
        inches = _Number(Fraction(12 * int(height[1]) + int(height[2])), height.end())
        return _value(text, start, inches, _UNITS["inch"], height.end())
    value = _read_amount(text, start)
    while value and value.kind == "quantity" and (joint := _JOINT.match(text, value.end)):
        rest = _read_amount(text, joint.end())
        if (
            not rest
            or rest.unit != value.unit
            or rest.scale >= value.scale
            or not 0 < rest.amount < value.scale
        ):
            break
        value = replace(rest, text=text[start : rest.end], start=start, amount=value.amount + rest.amount)
    return value


def _read_amount(text: str, start: int) -> TypedValue | None:
    sign = _SIGN.match(text, start)
    position = sign.end() if sign else start
    prefix = _PREFIX.match(text, position)
    position = prefix.end() if prefix else position
    number = _read_digits(text, position, is_money=bool(prefix)) or _read_words(text, position)
    if number is None:
        return _read_article(text, start)
    if sign:
        number = number._replace(amount=-number.amount)
    if number.is_ordinal:
        return TypedValue("ordinal", text[start : number.end], start, number.end, number.amount)
    unit, end = _read_unit(text, number.end)
    if prefix and unit.kind != "money":
        unit, end = _CURRENCIES[prefix[1].lower()], number.end
    if unit is _PLAIN and text[end : end + 1].isalnum():
        return None
    if unit.kind == "quantity" and (half := _AND_A_HALF.match(text, end)):
        number, end = number._replace(amount=number.amount + Fraction(1, 2)), half.end()
    return _value(text, start, number, unit, end)


def _value(text: str, start: int, number: _Number, unit: _Unit, end: int) -> TypedValue:
    amount = number.amount - 32 if unit.system == "fahrenheit" else number.amount
    step = number.step
    if unit.size != 1:
        amount, step = amount * unit.size, step * unit.size
    written = text[start:end]
    return TypedValue(
        unit.kind, written, start, end, amount, unit.name, scale=unit.size, system=unit.system, step=step
    )


def _read_article(text: str, start: int) -> TypedValue | None:
    """Both "an hour" and "half a mile" are amounts; "twice a day" and "$5 a month" hold a rate."""
    article = _ARTICLE.match(text, start)
    if article is None or _RATE.search(text, max(0, start - _LOOK_BACK), start):
        return None
    unit, end = _read_unit(text, article.end())
    if unit.name not in ("duration", "length", "mass", "volume") or end - article.end() < 3:
        return None
    if text[article.end() : end].lower() in ("second", "yard", "foot", "meter", "pound"):
        return None
    amount = Fraction(1, 2) if article.lastindex else Fraction(1)
    if half := _AND_A_HALF.match(text, end):
        amount, end = amount + Fraction(1, 2), half.end()
    return _value(text, start, _Number(amount, end), unit, end)


def _read_digits(text: str, position: int, *, is_money: bool) -> _Number | None:
    found = _DIGITS.match(text, position)
    if found is None:
        return None
    decimals, end = found["decimals"] or "", found.end()
    digits = int(found["whole"].replace(",", "") + decimals) * (-1 if found["sign"] else 1)
    if found["ordinal"]:
        return _Number(Fraction(digits), end, is_ordinal=True)
    divisor = int(found["below"] or 10 ** len(decimals))
    if found["below"] and digits >= divisor:
        divisor, end = 1, found.end("whole")
    if half := _AND_A_HALF.match(text, end):
        digits, divisor, end = 2 * digits + divisor, 2 * divisor, half.end()
    scale = 1
    if (suffix := _SUFFIX.match(text, end)) and (is_money or suffix[0] in ("k", "K", "M", "B", "bn")):
        scale, end = _WORDS["suffixes"][suffix[0].lower()], suffix.end()
    elif (word := _NEXT_WORD.match(text, end)) and word[0][1:].lower() in _SCALES:
        scale, end = _SCALES[word[1].lower()], word.end()
    if divisor == scale == 1:
        return _Number(Fraction(digits), end)
    return _Number(Fraction(digits * scale, divisor), end, Fraction(scale, divisor))


def _read_words(text: str, position: int) -> _Number | None:
    """A number in words. Each word must be smaller than the place that the one before left open."""
    total, group, room, end, largest = 0, 0, 100, position, 10**15
    if text[position : position + 2].lower() == "a ":
        group, room, end = 1, 0, position + 1
    first = end
    while found := _NEXT_WORD.match(text, end):
        word = found[1].lower()
        if len(found[0]) > len(word) + 1 and (room < 100 or word in _SCALES):
            break
        if word in _ORDINALS and _ORDINALS[word] < room and not (word == "second" and " " in found[0]):
            is_unit = word == "second" and _NOT_A_COUNT.search(text, max(0, end - 4), end)
            if is_unit and is_unit[0].lower().startswith("per"):
                return None
            return _Number(Fraction(total + group + _ORDINALS[word]), found.end(), is_ordinal=True)
        if word in _CARDINALS and _CARDINALS[word] < room:
            group, room = group + _CARDINALS[word], 10 if _CARDINALS[word] >= 20 else 0
        elif word in ("hundred", "dozen") and group < 100:
            group, room = (group or 1) * _SCALES[word], 100
        elif word in _SCALES and group and 100 < _SCALES[word] < largest:
            total, group, room, largest = total + group * _SCALES[word], 0, 100, _SCALES[word]
        else:
            break
        end = found.end()
    is_one = text[position:end].lower() == "one"
    if end == first or (is_one and _NOT_A_COUNT.search(text, max(0, position - 7), position)):
        return None
    if half := _AND_A_HALF.match(text, end):
        return _Number(total + group + Fraction(1, 2), half.end())
    return _Number(Fraction(total + group), end)


def _read_unit(text: str, position: int) -> tuple[_Unit, int]:
    """The longest unit name at `position`, and its end."""
    found = _UNIT_WORDS.match(text, position)
    name = found[1] if found else ""
    while found and name:
        unit = _UNITS.get(name) or (_UNITS.get(name.lower()) if len(name) > 1 or name == "L" else None)
        is_decade = name == "s" and found.start(1) == position and text[position - 4 : position].isdigit()
        if unit and not is_decade:
            return unit, found.start(1) + len(name)
        name = name[: max(0, *(name.rfind(mark) for mark in " -/"))]
    return _PLAIN, position


def _with_bound(text: str, value: TypedValue, floor: int) -> TypedValue:
    back = max(floor, value.start - _LOOK_BACK)
    may_be_bound = text[back : value.start].lower().rstrip().endswith(_BEFORE_ENDS)
    before = _BEFORE.search(text, back, value.start) if may_be_bound else None
    word = before[1].lower() if before else ""
    start = before.start() if before else value.start
    if ranged := _as_range(text, value, is_between=word == "between"):
        start = start if word == "between" else value.start
        return replace(ranged, text=text[start : ranged.end], start=start)
    if word in _BOUNDS_BEFORE:
        return replace(value, text=text[start : value.end], start=start, bound=_BOUNDS_BEFORE[word])
    if after := _AFTER.match(text, value.end):
        bound = _BOUNDS_AFTER[after[1].lower()] if after[1] else ">="
        return replace(value, text=text[value.start : after.end()], end=after.end(), bound=bound)
    return value


def _as_range(text: str, low: TypedValue, *, is_between: bool) -> TypedValue | None:
    joint = _RANGE.match(text, low.end)
    if joint is None or bool(joint[1]) != is_between or low.calendar or low.kind == "ordinal":
        return None
    # "From 5 to 10" tells of a change as often as of a range.
    if text[max(0, low.start - 5) : low.start].lower() == "from " or read_time(text, joint.end()):
        return None
    high = _read_amount(text, joint.end())
    if high is None:
        return None
    if low.kind == "number":
        amount = (low.amount - (32 if high.system == "fahrenheit" else 0)) * high.scale
    elif low.unit == high.unit or (low.kind == "money" and high.kind == "number"):
        amount, high = low.amount, replace(high, kind=low.kind, unit=low.unit)
    else:
        return None
    return replace(high, amount=amount, upper=high.amount, bound="..") if amount < high.amount else None
