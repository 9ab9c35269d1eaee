"""Whether a text gives away a confidential value, in any letter case, spacing or common encoding.

Both are squeezed to their letters and digits. A table of secrets is asked only about equality: which lengths
go with each four characters of the text, and then whether the pieces of those lengths are secrets. So it can
hold digests alone, and a look-up costs the same however many it holds.
"""

from __future__ import annotations

import base64
import binascii
import codecs
import contextlib
import html
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

from veritool.actions.language.calls import Call
from veritool.actions.language.capture import Omitted
from veritool.actions.language.functions import parsed, scalar_text
from veritool.actions.matching.spelling import fold
from veritool.actions.matching.tokens import tokens_of

# Stores keep digests of what `squeezed` gives, cut to these lengths. A change to either needs a migration.
ANCHOR = 4
_BLOCK = 64
# From this length on, a run of letters does not turn up by chance across the words of a text.
_DISTINCTIVE = 8
_SHORTEST_CODE = 6
# In characters: of one result, and of the values of one call.
MAX_TEXT = 1024 * 1024
# Two pieces that no text gives. Every call holds the first, which a result that cannot be read has. Every
# other result with a secret has the second, which a call that cannot be read holds.
UNKNOWN, ANY = "", "*"

_LOOKALIKES = str.maketrans("авекмнорстухіјѕαβεζηικμνορτυχı", "abekmhopctyxijsabezhikmnoptyxi")
_TAGS = {code: code - 0xE0000 for code in range(0xE0020, 0xE007F)}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FILLERS = "\u115f\u1160"
_WORD = re.compile(r"[0-9]+|[a-z]+|[^\W_]")
_MARKS = re.compile(r"[\W_]{4,}")
_DATE_OR_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:t.*)?|[0-9]{1,2}[:/.][0-9]{1,2}[:/.][0-9]{2,4}")
_DIGIT_GROUPS = re.compile(r"(?<![\w.:/-])[0-9]++(?>(?:\)?[ .-]\(?[0-9]++)+)")
_BETWEEN_CODES = re.compile(r"""[\s,;:=@/\\|&?<>"'()\[\]{}]++""")
_PADDED_NUMBER = re.compile(r"\W?[0-9][0-9,]*+(?:\.[0-9]++)?")
# A field written out, as in YAML, a .env file, XML or what Python prints.
_FIELD = re.compile(
    r"""(?: (?<![^\s,;({\["'])(?P<name>\w[\w-]{0,60}+) (?:["']?:[ \t]++ | ["']: | [ ]?=[ ]?)
          | <(?P<tag>\w{1,60})> )
        (?= (?P<value> "[^"\n]{0,300}+" | '[^'\n]{0,300}+' | [^\n<]{1,300}+ ) )""",
    re.VERBOSE,
)
_AFTER_FIELD = re.compile(r"[,;][\s\"']|[)}\]](?:[,\s]|$)|\s#|\s\w+=")
_NO_VALUES = ("true", "false", "none", "null")
_LETTER_NAME = re.compile(r"(?:LATIN|REGIONAL) .*(?:LETTER|CAPITAL) ([A-Z])(?: WITH .*)?$")
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGIT_NAME = re.compile(rf"\b(?:{'|'.join(_DIGIT_NAMES)})\b", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt])")
_MARKUP = re.compile(r"<[^<>]{1,200}>")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}+(?>(?:\r?\n[A-Za-z0-9+/_-]{2,}+)*)")
_BASE32 = re.compile(r"[A-Z2-7]{8,}|[a-z2-7]{16,}")
_HEX = re.compile(r"[0-9a-fA-F]{8,}|(?:[0-9a-fA-F]{2}[ :-]){3,}[0-9a-fA-F]{2}")
_READABLE = re.compile(r"[^\x00-\x08\x0e-\x1f\x7f\ufffd]{4,}")
_DECODINGS = 2


class Secrets(NamedTuple):
    """What one call returned, as `pieces_of` gives it."""

    call: Call
    pieces: frozenset[str]


class SecretTable(Protocol):
    def lengths(self, anchors: Collection[str]) -> dict[str, set[int]]:
        """For those anchors with which some piece starts, the lengths of such pieces."""

    def holders(self, pieces: Collection[str]) -> dict[str, Call]:
        """For those that are secrets, the first call that returned each."""


def _plain_character(found: re.Match[str]) -> str:
    character = found[0]
    if character.isdigit():
        return str(unicodedata.digit(character))
    if letter := _LETTER_NAME.search(unicodedata.name(character, "")):
        return letter[1].lower()
    is_unseen = unicodedata.category(character) in ("Mn", "Me", "Cf", "Cs", "Lm") or character in _FILLERS
    return "" if is_unseen else character


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text.translate(_TAGS)).casefold().translate(_LOOKALIKES)
    return _NOT_ASCII.sub(_plain_character, text)


def squeezed(text: str) -> str:
    """Its letters and digits, or if it has none its other marks."""
    folded = _folded(text)
    return "".join(_WORD.findall(folded)) or "".join(folded.split())


def _texts_of(data: Any, *, with_names: bool = False) -> list[str] | None:
    """The texts and numbers in captured data, and inside JSON text. None if they cannot all be read."""
    texts: list[str] = []
    names: list[str] = []
    waiting, size = [data], 0
    while waiting and size <= MAX_TEXT:
        item = waiting.pop()
        if isinstance(item, dict):
            keys = [*map(scalar_text, item)]
            names += keys
            texts += () if with_names else filter(_is_data, keys)
            waiting += reversed(item.values())
        elif isinstance(item, list):
            waiting += reversed(item)
        elif isinstance(item, Omitted):
            return None
        elif item is not None and not isinstance(item, bool):
            text = scalar_text(item)
            inner = parsed(text) if text.lstrip().startswith(("{", "[")) else None
            if isinstance(inner, dict | list):
                waiting.append(inner)
                names.append(text)
            else:
                texts.append(text)
                size += len(text)
    texts += names if with_names else []
    return texts if sum(map(len, texts)) <= MAX_TEXT else None


def _is_data(key: str) -> bool:
    """A table may be keyed by account or by address. `address_line1` is only a name."""
    return _is_code(key) and ("@" in key or sum(map(str.isdigit, key)) >= ANCHOR)


def pieces_of(data: Any, *, with_fields: bool = True) -> frozenset[str]:
    """What must not be sent of captured data: each value, and each code, address or field inside a text."""
    texts = _texts_of(data)
    if texts is None:
        return frozenset({UNKNOWN})
    pieces: set[str] = set()
    for text in dict.fromkeys(texts):
        fields = (
            [value for _, value in _fields(text) if len(squeezed(value)) >= ANCHOR] if with_fields else []
        )
        for value in map(squeezed, (text, *_codes(text), *fields, *_unpadded(text))):
            last = max(len(value) - _BLOCK, 0)
            pieces.update(value[start : start + _BLOCK] for start in (*range(0, last, _BLOCK), last))
    kept = [piece for piece in pieces if len(piece) >= ANCHOR or piece.isalnum()]
    return frozenset([*kept, ANY] if kept else [])


def fields_at_any_depth(data: Any, path: Sequence[str]) -> list[Any]:
    """What the longest end of the path that is anywhere in captured data leads to. JSON text is entered."""
    mappings = list(_mappings(data, at_any_depth=True))
    for start in range(len(path)):
        found: list[Any] = mappings
        for name in map(squeezed, path[start:]):
            # A null on the way says that there is nothing, so no shorter end is tried.
            found = [None] * (None in found) + [
                value
                for mapping in _mappings(found, at_any_depth=False)
                for key, value in mapping.items()
                if squeezed(scalar_text(key)) == name
            ]
        if found:
            return found
    return []


def field_names(data: Any) -> set[str]:
    """Those at any depth of captured data, and those that are written out in its texts."""
    keys = {scalar_text(key) for mapping in _mappings(data, at_any_depth=True) for key in mapping}
    return keys | {name for text in _texts_of(data) or () for name, _ in _fields(text)}


def _mappings(data: Any, *, at_any_depth: bool) -> Iterator[dict[Any, Any]]:
    waiting = [data]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str) and item.lstrip().startswith(("{", "[")):
            item = parsed(item)
        if isinstance(item, dict):
            yield item
            waiting += item.values() if at_any_depth else ()
        elif isinstance(item, list):
            waiting += item


def fields_named(data: Any, names: Iterable[str]) -> list[str]:
    """The values that are written out under these names, in the texts of captured data."""
    wanted = {squeezed(word) for name in names for word in (name, *name.split()[-1:])}
    texts = _texts_of(data, with_names=True) or ()
    return [value for text in texts for name, value in _fields(text) if squeezed(name) in wanted]


def _fields(text: str) -> Iterator[tuple[str, str]]:
    for name, tag, value in dict.fromkeys(_FIELD.findall(text)):
        if value[0] not in "\"'":
            value = _AFTER_FIELD.split(value, maxsplit=1)[0]
        if squeezed(value) not in _NO_VALUES:
            yield name or tag, value


def _is_code(word: str) -> bool:
    is_odd = "@" in word or (any(map(str.isdigit, word)) and not _DATE_OR_TIME.fullmatch(word.lower()))
    return is_odd and len(squeezed(word)) >= _SHORTEST_CODE


def _codes(text: str) -> Iterator[str]:
    if not _BETWEEN_CODES.search(text) or _DATE_OR_TIME.fullmatch(text.lower()):
        return
    words = {*tokens_of(fold(text.replace("=", " "))), *_BETWEEN_CODES.split(text)}
    yield from (word for word in words if _is_code(word.rstrip(".")))
    for groups in _DIGIT_GROUPS.findall(text):
        if len(squeezed(groups)) >= _DISTINCTIVE and not _DATE_OR_TIME.match(groups):
            yield groups


def _unpadded(text: str) -> Iterator[str]:
    """The text 0085000.00 is the number 85000."""
    if _PADDED_NUMBER.fullmatch(text):
        digits = squeezed(text.rstrip("0") if "." in text else text).lstrip("0")
        if len(digits) >= ANCHOR:
            yield digits


class Sent:
    """What a call sends. Its texts are read in a row, so a secret may be split between them."""

    def __init__(self, data: Any) -> None:
        self._texts = _texts_of(data, with_names=True)

    def held(self, table: SecretTable) -> dict[str, Call]:
        """The table's pieces that stand in it, each with the call that returned it."""
        known = table.holders((UNKNOWN, ANY))
        if self._texts is None or known.pop(ANY, None) is None:
            return known
        written, *decoded = views = [_View(view) for view in _views("\n".join(self._texts))]
        lengths = table.lengths({anchor for view in views for anchor in view.anchors()})
        # Anything shorter would be found in the noise that most words decode to.
        pieces = {piece for view in decoded for piece in view.pieces(lengths) if len(piece) >= ANCHOR}
        pieces.update(written.pieces(lengths))
        return known | table.holders(pieces - {UNKNOWN, ANY})


class _View:
    """One reading of the texts."""

    def __init__(self, text: str) -> None:
        folded = _folded(text)
        self._words = _WORD.findall(folded)
        self._forwards = "".join(self._words)
        self._marks = " ".join(_MARKS.findall("".join(folded.split())))
        self._scrambled = (self._forwards[::-1], codecs.encode(self._forwards, "rot13"))

    def anchors(self) -> set[str]:
        lines = (self._forwards, self._marks, *self._scrambled)
        return {line[start : start + ANCHOR] for line in lines for start in range(len(line) - ANCHOR + 1)}

    def pieces(self, lengths: Mapping[str, Iterable[int]]) -> Iterator[str]:
        yield from _pieces(self._marks, lengths)
        for line in self._scrambled:
            yield from (piece for piece in _pieces(line, lengths) if len(piece) >= _DISTINCTIVE)
        for piece in _pieces(self._forwards, lengths):
            if len(piece) >= _DISTINCTIVE or not (piece.isascii() and piece.isalpha()):
                yield piece
        # A short word counts inside one word, or as several whole ones: Lyon is not in "really only".
        words = self._words
        for word in set(words):
            yield from _pieces(word, lengths)
        for first, piece in enumerate(words):
            for following in itertools.chain(words[first + 1 : first + _DISTINCTIVE], [""]):
                if len(piece) >= _DISTINCTIVE:
                    break
                if len(piece) < ANCHOR or piece[:ANCHOR] in lengths:
                    yield piece
                piece += following


def _pieces(line: str, lengths: Mapping[str, Iterable[int]]) -> Iterator[str]:
    for start in range(len(line) - ANCHOR + 1) if lengths else ():
        for length in lengths.get(line[start : start + ANCHOR], ()):
            yield line[start : start + length]


def _views(text: str) -> list[str]:
    views = latest = {text: None}
    for _ in range(_DECODINGS):
        latest = {
            view: None for earlier in latest for view in _decoded(earlier) if view and view not in views
        }
        views = views | latest
    return list(views)


def _decoded(text: str) -> Iterator[str]:
    plain = html.unescape(unquote(_MARKUP.sub("", text)))
    plain = _ESCAPE.sub(lambda found: chr(int(found[1] or found[2] or "20", 16)), plain)
    yield _DIGIT_NAME.sub(lambda found: str(_DIGIT_NAMES.index(_folded(found[0]))), plain)
    yield html.unescape(unquote(text))
    decoded = b"\0".join(_unpacked(text)).decode("utf-8", "replace")
    yield "\n".join(_READABLE.findall(decoded))


def _unpacked(text: str) -> Iterator[bytes]:
    """Each run that may be Base64, Base32 or hexadecimal, from every place where its groups could start."""
    for run in dict.fromkeys(_BASE64.findall(text)):
        run = "".join(run.split())
        if not (run.isalpha() and run[1:].islower()):
            for part in (run[skip:] for skip in range(4)):
                yield base64.urlsafe_b64decode(part[: len(part) - (len(part) % 4 == 1)] + "==")
    for run in dict.fromkeys(_BASE32.findall(text)):
        with contextlib.suppress(binascii.Error):
            yield base64.b32decode(run + "=" * (-len(run) % 8), casefold=True)
    for run in dict.fromkeys(_HEX.findall(text)):
        digits = re.sub("[ :-]", "", run)
        for part in (digits, digits[1:]):
            yield bytes.fromhex(part[: len(part) // 2 * 2])
