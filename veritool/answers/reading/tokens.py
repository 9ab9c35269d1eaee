"""Cut a sentence into words, values and marks, each with the part that it plays."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache

from veritool.answers import lexicon
from veritool.answers.value_reader import read_values
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import GRAMMAR, SYNONYMS, key_of, listed, stem


# Never changed once made. It is not frozen only because that would double the cost of making one.
@dataclass(slots=True, eq=False)
class Token:
    """`word` is the folded spelling, `stem` lacks its inflection, and `key` stands for all its synonyms.

    `tag` is empty for a word with a meaning of its own, and else a class from lexicon/grammar.toml, or
    "owner" for 's, "pause" for a comma or bracket, "stop" for a semicolon or dash, or "colon".
    """

    word: str
    stem: str
    key: str
    tag: str
    is_name: bool
    start: int
    end: int
    value: TypedValue | None = None

    def moved(self, position: int) -> Token:
        return replace(self, start=position, end=position)


USER = "user"
TAGS = lexicon.by_entry(GRAMMAR["tags"])
_MARKS = {",": "pause", "(": "pause", ")": "pause", ";": "stop", "—": "stop", "–": "stop", "-": "stop"}
_MARKS |= {":": "colon", "=": "colon", "/": "preposition", "'": "owner"}
_SIGNS = {"/": "per", "'": "'s", "&": "and"}
_TOKEN = re.compile(
    r"(?P<opaque>(?:https?://|~?\.{0,2}/(?=[\w.-]{1,80}/)|--(?=\w)|[\w.+-]{1,64}+@)[^\s,;()\"'`]*[\w/])"
    r"|(?P<word>(?:AB|[ABCDO])[-−](?!\w)|(?:(?<!\S)\.)?\w++(?>(?:(?:[-./&']|:(?=\d))\w++)*)[+#]{0,2})"
    r"|(?<=s)'(?=\s)|(?<!\S)-(?!\S)|[,;:()=/—–&$€£¥<>≠≤≥¬%+❌✗✘🚫]|!(?==)"
)
_VERSION = re.compile(r"v[0-9]++(?>(?:\.[0-9]++)*)")
_AGE = re.compile(r"(.{1,40}?)[ -](years?|yrs?)(?:[ -]old| of age)\b", re.IGNORECASE)
# Will and May are people when a verb of their own follows.
_NAMESAKE = re.compile(r"(?:Will|May)(?:'s| (?:and|was|[a-z]+(?:s|ed))\b)")
_CLITIC = re.compile(r"(.+?)(n't|'m|'re|'ve|'ll|'d|'s)")
_SAME_SMALL_WORDS = lexicon.by_entry(GRAMMAR["same"])
_WHOLES = listed(GRAMMAR["wholes"])
_NAME_SUFFIXES = listed(GRAMMAR["name_suffixes"])
_MARKUP = re.compile(
    r"(?<![\w\]])\[\^?[0-9][0-9, -]{0,20}\]|(?<!\w)_{1,2}(?=[^\W_]\w{0,40}_\b)|(?<=[^\W_])_{1,2}\b"
)
_TAKES_IS = frozenset({"he", "she", "it", "that", "there", "who", "here", "what"})
_NAMES_IN_CAPITALS = frozenset({"US", "IT", "WHO", "A", "OR", "IN", "ME"})
_NEVER_NAMES = frozenset({"i", USER, "the", "not", "never", "you", "your", "and"})
_PHRASES = frozenset(phrase for phrase in (*TAGS, *SYNONYMS) if " " in phrase)
_PHRASE_STARTS = {
    " ".join(phrase.split()[:size]) for phrase in _PHRASES for size in range(1, len(phrase.split()))
}


def tokenize(text: str, offset: int = 0) -> list[Token]:
    """The tokens of one sentence that starts at `offset` in its text. Citations and emphasis say nothing."""
    text = _MARKUP.sub(lambda found: " " * len(found[0]), text.replace("’", "'"))
    values, has_case = deque(read_values(text)), not text.isupper()
    tokens: list[Token] = []
    position = 0
    while found := _TOKEN.search(text, position):
        while values and values[0].start < position:
            values.popleft()
        if values and _value_wins(values[0], found):
            # "x > 5" has no verb of its own.
            tokens += said_at("is", offset + position) * (len(tokens) == 1 and values[0].text[0] in "<>≤≥")
            tokens.append(_value_token(_as_age(values[0], text), offset))
            position = values[0].end
        else:
            is_first = (not tokens or tokens[-1].tag == "stop") and not _NAMESAKE.match(text)
            tokens += _word_tokens(found, offset, tokens[-1:], may_be_name=has_case and not is_first)
            position = found.end()
    return _join_phrases(tokens)


def said_at(words: str, position: int) -> list[Token]:
    """Words that the text leaves out, read as if they stood at `position`."""
    return [Token(*_analyse(word, False), position, position) for word in words.split()]


def _value_wins(value: TypedValue, found: re.Match[str]) -> bool:
    if value.start != found.start():
        return value.start < found.start()
    if found["opaque"]:
        return False
    # "45-year-old" and "5/month" go on after their value; "3rd-party" and "one-way" are words.
    rest = found.string[value.end : found.end()]
    return not rest.startswith("-") or value.kind not in ("number", "ordinal") or value.text.isdigit()


def _value_token(value: TypedValue, offset: int) -> Token:
    word = value.text.casefold()
    # As versions, 3.10 and 3.1 differ, so a plain decimal keeps its spelling in a subject or a label.
    if value.kind == "number" and value.bound == "=" and value.amount.denominator == 1 and "." not in word:
        key = str(value.amount)
    else:
        key = word if value.kind == "number" and word.replace(".", "").isdigit() else value.key
    return Token(word, key, key, "", False, offset + value.start, offset + value.end, value)


def _as_age(value: TypedValue, text: str) -> TypedValue:
    """The figure of "32 years old" is a plain number, as it is in "she is 32"."""
    found = _AGE.match(text, value.start) if value.unit == "duration" else None
    plain = read_values(found[1]) if found and found.end(2) == value.end else []
    return replace(plain[0], start=value.start, end=value.start + plain[0].end) if plain else value


def _word_tokens(found: re.Match[str], offset: int, before: list[Token], *, may_be_name: bool) -> list[Token]:
    written, start, end = found[0], offset + found.start(), offset + found.end()
    lower, follows_name = written.lower(), any(token.is_name for token in before)
    if found["opaque"]:
        word = lower if "@" in written else written
        return [Token(word, word, word, "", True, start, end)]
    if not found["word"]:
        word = _SIGNS.get(written, written)
        return [Token(word, word, word, _MARKS.get(written, ""), False, start, end)]
    if lower in GRAMMAR["spellings"]:
        return [replace(token, start=start, end=end) for token in tokenize(GRAMMAR["spellings"][lower])]
    if lower in _NAME_SUFFIXES and follows_name:
        return []
    if lower == "but" and any(token.word in _WHOLES for token in before):
        return said_at("except", start)
    if _VERSION.fullmatch(lower):
        return said_at("version", start) * (not follows_name) + tokenize(written[1:], start + 1)
    if not (parts := _CLITIC.fullmatch(lower)):
        return [Token(*_analyse(written, may_be_name), start, end)]
    cut = start + parts.end(1)
    host = Token(*_analyse(written[: parts.end(1)], may_be_name), start, cut)
    if parts[2] != "'s" or host.word in _TAKES_IS:
        return [host, Token(*_analyse(GRAMMAR["contractions"][parts[2]], False), cut, end)]
    if host.word == USER:
        return [Token("user's", USER, USER, "possessive", False, start, end)]
    return [host, Token("'s", "'s", "'s", "owner", False, cut, end)]


@lru_cache(maxsize=1 << 14)
def _analyse(written: str, may_be_name: bool) -> tuple[str, str, str, str, bool]:
    word = written.casefold()
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not "\u0300" <= c <= "\u036f")
    if len(word) > 3 and not re.search(r"\d-\d", word):
        word = word.replace("-", "")
    tag = TAGS.get(word, "")
    is_name = may_be_name and not written.islower() and written != word and word not in _NEVER_NAMES
    if tag and written.isupper() and written not in _NAMES_IN_CAPITALS:
        is_name = False
    if is_name:
        return word, word, SYNONYMS.get(written) or SYNONYMS.get(word, word), "", True
    if tag:
        key = _SAME_SMALL_WORDS.get(word, word)
        return word, key, key, tag, False
    return word, stem(word), SYNONYMS.get(written) or key_of(word), "", False


def _join_phrases(tokens: list[Token]) -> list[Token]:
    """Make one token of each listed phrase, taking the longest."""
    joined: list[Token] = []
    position = 0
    while position < len(tokens):
        token, phrase, end = tokens[position], tokens[position].word, position + 1
        position += 1
        while phrase in _PHRASE_STARTS and end < len(tokens):
            last = tokens[end]
            whole = next((p for p in (f"{phrase} {last.word}", f"{phrase} {last.stem}") if p in _PHRASES), "")
            phrase, end = f"{phrase} {last.word}", end + 1
            if whole:
                word = whole if whole in TAGS else whole.replace(" ", "")
                key = SYNONYMS.get(whole, word)
                tag = TAGS.get(whole) or TAGS.get(key, "")
                token, position = Token(word, word, key, tag, last.is_name, token.start, last.end), end
        joined.append(token)
    return joined
