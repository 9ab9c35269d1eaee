"""Cut a sentence into words, values and marks, each with the part that it plays."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace

from veritool.answers import lexicon
from veritool.answers.reading.senses import SYNONYMS, key_of
from veritool.answers.value_reader import read_values
from veritool.answers.values import TypedValue
from veritool.answers.word_forms import GRAMMAR

USER = "user"
_TAGS = lexicon.by_entry(GRAMMAR["tags"]) | {",": "pause"}
_SAME = lexicon.by_entry(GRAMMAR["same"])
_PHRASES = frozenset(phrase for phrase in (*_TAGS, *SYNONYMS) if " " in phrase)
_PHRASE_STARTS = frozenset(phrase.split()[0] for phrase in _PHRASES)
_LONGEST_PHRASE = max(phrase.count(" ") for phrase in _PHRASES) + 1
_TOKEN = re.compile(
    r"(?P<opaque>(?:https?://|~?\.{0,2}/(?=[\w.-]{1,80}/)|--(?=\w)|[\w.+-]{1,64}+@)[^\s,;()\"'`]*[\w/])"
    r"|(?i:can't|won't|n't|'(?:m|re|ve|ll|d|s)\b)|(?:AB|[ABCDO])[-−](?!\w)"
    r"|(?:(?<!\S)\.)?(?>(?:(?!n't)\w)+)(?>(?:(?:[-./&]|:(?=\d))\w++)*)[+#]{0,2}"
    r"|(?<=s)'(?=\s)|(?<!\S)-(?!\S)|[,;:()=/—–&$€£¥<>≠≤≥¬%+❌✗✘🚫]|!(?==)"
)
# Citations, emphasis, a smile, "Inc." and "got" are idle. "32 years old" has the figure of "she is 32".
_IDLE = re.compile(
    r"(?<![\w\]])\[\^?[0-9][0-9, -]{0,20}\]|(?<!\w)_{1,2}(?=[^\W_]\w{0,40}_\b)|(?<=[^\W_])_{1,2}\b"
    r"| [:;]-?\)|(?<=\w) (?:Inc|Corp|Corporation|LLC|Ltd|GmbH)\b|[ -](?:years?|yrs?)[ -](?=old\b)"
    r"|(?<='ve|ave|has) got\b(?! \w+ed\b)"
)
# A capital shows no name in the first word, save that Will and May are people if a verb follows.
_NAMESAKE = re.compile(r"(?:Will|May)(?:'s| (?:and|was|[a-z]+(?:s|ed))\b)")
_NEVER_NAMES = frozenset({"i", USER, "the", "not", "never", "no", "you", "your", "and"})


# Never changed once made. It is not frozen only because that would double the cost of making one.
@dataclass(slots=True, eq=False)
class Token:
    """`word` is the folded spelling. `tag` is a class of lexicon/grammar.toml, or "" for a content word."""

    word: str
    key: str
    tag: str
    is_name: bool
    start: int
    end: int
    value: TypedValue | None = None


def tokenize(text: str, offset: int = 0) -> list[Token]:
    """The tokens of one sentence that starts at `offset` in its text."""
    text = _IDLE.sub(lambda found: " " * len(found[0]), text.replace("’", "'"))
    values, has_case = read_values(text)[::-1], not text.isupper()
    tokens: list[Token] = []
    position = 0
    while found := _TOKEN.search(text, position):
        while values and values[-1].start < position:
            values.pop()
        if values and _is_value(values[-1], found, tokens):
            value, position = values[-1], values[-1].end
            # "x > 5" has no verb of its own.
            tokens += said("is", offset + value.start) * (len(tokens) == 1 and value.text[0] in "<>≤≥")
            tokens.append(_figure(value, offset))
            continue
        written, position = found[0], found.end()
        place = offset + found.start(), offset + position
        if found["opaque"]:
            word = written.lower() if "@" in written else written
            tokens.append(Token(word, word, "", True, *place))
        elif spelt := GRAMMAR["spellings"].get(written.lower()):
            tokens += (replace(token, start=place[0], end=place[1]) for token in tokenize(spelt))
        else:
            is_first = (not tokens or tokens[-1].tag == "stop") and not _NAMESAKE.match(text)
            tokens.append(_word(written, *place, may_be_name=has_case and not is_first))
    return _with_phrases_joined(tokens)


def said(words: str, position: int) -> list[Token]:
    """Words that the text leaves out, read as if they stood at `position`."""
    return [_word(word, position, position, may_be_name=False) for word in words.split()]


def _is_value(value: TypedValue, found: re.Match[str], before: list[Token]) -> bool:
    """ "3rd-party" and "one-way" are words, and "$5 a week" gives no length of time."""
    is_rate = value.text.startswith(("a ", "an ")) and any(token.value for token in before[-3:])
    if value.start != found.start() or (is_rate and not before[-1].tag):
        return value.start < found.start()
    is_in_word = found.string[value.end : found.end()].startswith("-") and not value.text.isdigit()
    return not found["opaque"] and not (is_in_word and value.kind in ("number", "ordinal"))


def _figure(value: TypedValue, offset: int) -> Token:
    # As versions, 3.10 and 3.1 differ, so a plain decimal keeps its spelling.
    is_decimal = value.kind == "number" and "." in value.text and value.text.replace(".", "").isdigit()
    key = value.text if is_decimal else value.key
    return Token(value.text.casefold(), key, "", False, offset + value.start, offset + value.end, value)


def _word(written: str, start: int, end: int, *, may_be_name: bool) -> Token:
    word = written.casefold()
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not "\u0300" <= c <= "\u036f")
    if len(word) > 3 and not re.search(r"\d-\d", word):
        word = word.replace("-", "")
    is_name = may_be_name and written != written.lower() and word not in _NEVER_NAMES
    tag = "" if is_name else _TAGS.get(word, "")
    key = _SAME.get(word, word) if tag else SYNONYMS.get(written) or key_of(word)
    return Token(word, key, tag, is_name, start, end)


def _with_phrases_joined(tokens: list[Token]) -> list[Token]:
    """Make one token of each listed phrase, taking the longest."""
    joined: list[Token] = []
    at = 0
    while at < len(tokens):
        token, size = tokens[at], 1
        for length in range(2, _LONGEST_PHRASE + 1) if token.word in _PHRASE_STARTS else ():
            *first, last = tokens[at : at + length]
            for ending in (last.key, last.word) if len(first) == length - 1 else ():
                if (phrase := " ".join([*(one.word for one in first), ending])) in _PHRASES:
                    key = SYNONYMS.get(phrase) or _SAME.get(phrase, phrase)
                    tag, word = _TAGS.get(phrase) or _TAGS.get(key, ""), phrase.replace(" ", "")
                    token, size = Token(word, key, tag, last.is_name, first[0].start, last.end), length
        joined.append(token)
        at += size
    return joined
