"""Words as they are compared: folded, stemmed, and sorted into those that carry content and the rest."""

from __future__ import annotations

import functools
import re
import unicodedata
from typing import NamedTuple

from veritool.answers.sentences import word_set

FUNCTION_WORDS = word_set(
    """a an the this that these those some any each every such other another both either all several various
    i me my mine we us our ours you your yours he him his she her hers it its they them their theirs itself
    himself herself themselves yourself myself who whom whose which what when where why how there here
    am is are was were be been being have has had having do does did doing done will would shall should can
    could may might must of in on at to for from by with about as into onto over under between among through
    during before after up down out off than then so if whether while whereas because since until and or but
    nor yet also too very just quite rather really even still however although though despite thus therefore
    additionally furthermore moreover meanwhile overall finally lastly well like via per etc within upon
    s t d m ll re ve"""
)
NEGATIONS = word_set("not no never none neither nor nobody nothing nowhere without cannot non")
_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
    )
}
_IRREGULAR = {
    form: forms.split()[0]
    for forms in """say said, make made, take took taken, give gave given, go went gone goes, get got
        gotten, find found, tell told, see saw seen, come came, know knew known, think thought, buy
        bought, pay paid, sell sold, send sent, write wrote written, speak spoke spoken, win won, lose
        lost, leave left, meet met, run ran, hold held, keep kept, lead led, begin began begun, become
        became, bring brought, build built, catch caught, choose chose chosen, drive drove driven, eat
        ate eaten, fall fell fallen, feel felt, fight fought, fly flew flown, grow grew grown, hear
        heard, rise rose risen, shoot shot, show shown, sing sang sung, spend spent, stand stood, steal
        stole stolen, strike struck, teach taught, flee fled, throw threw thrown, wear wore worn, break
        broke broken, seek sought, die died dying dies death dead, child children, man men, woman women,
        person people, foot feet, tooth teeth, use used using uses, born birth""".split(",")  # noqa: SIM905
    for form in forms.split()
}
_ENDINGS = (
    *("ization", "isation", "ations", "ation", "ating", "ated", "ates", "ate", "ments", "ment", "ness"),
    *("ically", "ical", "ally", "ingly", "ings", "ing", "ities", "ity", "ions", "ion", "ive", "ers", "er"),
    *("ized", "ised", "ize", "ise", "ied", "ies", "edly", "ed", "ly", "al", "es", "s", "e", "y"),
)
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
_WORD = re.compile(
    rf"[{_UNSPACED}]|\d++(?>(?:,\d{{3}}(?!\d))*)(?:\.\d++)?|n['’]t\b|(?>(?:(?!n['’]t\b){_LETTER})+)",
    re.IGNORECASE,
)
_TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"'}
_TREEBANK_MARK = re.compile("|".join(_TREEBANK))
_STRAY_SPACE = re.compile(r" (?=[,.;:!?)\]](?: |$)|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[(\[]) ")


class Word(NamedTuple):
    text: str
    stem: str
    start: int
    end: int
    is_content: bool

    @property
    def is_number(self) -> bool:
        return self.stem[0].isdigit()


def tidy(text: str) -> str:
    """Undo tokenisation and Markdown emphasis, which models read worse than plain prose."""
    text = _TREEBANK_MARK.sub(lambda found: _TREEBANK[found[0]], text.replace("**", ""))
    return _STRAY_SPACE.sub("", " ".join(text.split()))


def words_of(text: str) -> list[Word]:
    return [
        Word(found[0], stem, found.start(), found.end(), is_content)
        for found in _WORD.finditer(text)
        for stem, is_content in [_read(found[0])]
    ]


def stem_of(word: str) -> str:
    return _read(word)[0]


def stems_of(words: str) -> frozenset[str]:
    return frozenset(stem_of(word) for word in words.split())


@functools.lru_cache(maxsize=2**16)
def _read(word: str) -> tuple[str, bool]:
    word = word.casefold()
    if not word.isascii():
        plain = "".join(c for c in unicodedata.normalize("NFKD", word) if not "\u0300" <= c <= "\u036f")
        word = plain.replace("’", "'") or word
    if word in ("n't", "cannot"):
        return "not", False
    # "ca" and "wo" are what is left of "can't" and "won't".
    if word in FUNCTION_WORDS or word in NEGATIONS or word == "wo":
        return word, False
    if word[0].isdigit():
        whole, _, fraction = word.replace(",", "").partition(".")
        return f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip("."), True
    stem = _NUMBER_WORDS.get(word) or _strip_ending(_IRREGULAR.get(word, word))
    # "Noted" must not come out as "not".
    return f"{stem}e" if stem in NEGATIONS or stem in FUNCTION_WORDS else stem, True


def _strip_ending(word: str) -> str:
    for ending in _ENDINGS:
        shortest = 3 if ending in ("s", "es", "e", "ed", "ing", "ies", "ied", "y") else 4
        if word.endswith(ending) and len(word) - len(ending) >= shortest and not word.endswith("ss"):
            word = word[: -len(ending)]
            break
    # "stopped" and "stop", "cancelled" and "canceled".
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word
