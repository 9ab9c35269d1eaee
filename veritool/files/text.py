"""Text from a file: plain or gzip, UTF-8, UTF-16 or UTF-32, any line ending."""

from __future__ import annotations

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, cast

from veritool.errors import InputError

MAX_LINE_CHARACTERS = 256 * 2**20
MAX_DIGITS = 400
FENCE = ("```", "~~~")
FENCE_CAUSE = "this line is a Markdown code fence; remove it, and the one at the end"

StrPath = str | os.PathLike[str]

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNDECODED = re.compile("[\udc80-\udcff]")


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 2 and (head[0] == 0) != (head[1] == 0):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def read_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """Stream `(line number, line)`, each line with its `\\n`. The path `-` is standard input."""
    name = os.fspath(path)
    number = 0
    damage: tuple[type[Exception], ...] = ()
    try:
        with ExitStack() as stack:
            source = sys.stdin.fileno() if name == "-" else name
            raw: io.BufferedReader | gzip.GzipFile
            raw = stack.enter_context(open(source, "rb", closefd=name != "-"))
            if raw.peek(2)[:2] == b"\x1f\x8b":
                import gzip
                import zlib

                damage = (gzip.BadGzipFile, EOFError, zlib.error)
                raw = stack.enter_context(gzip.GzipFile(fileobj=raw))
            if raw.peek(4)[:4] in _WORKBOOKS:
                raise InputError("this is a workbook or a zip archive; save the sheet as CSV in UTF-8", name)
            # Undecodable bytes are let through so that the error can name their line.
            text = io.TextIOWrapper(cast(IO[bytes], raw), _encoding(raw.peek(4)), errors="surrogateescape")
            while line := text.readline(MAX_LINE_CHARACTERS):
                number += 1
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(f"a line may hold {MAX_LINE_CHARACTERS:,} characters", name, number)
                if not line.isascii():
                    if _UNDECODED.search(line):
                        raise InputError("this is not UTF-8 text; save the file as UTF-8", name, number)
                    line = line.lstrip("\ufeff") or "\n"  # where files were joined, each brought its mark
                yield number, line
    except damage as error:
        raise InputError(f"the gzip data is damaged or cut off ({error})", name, number + 1) from None
    except UnicodeError:
        raise InputError("the text cannot be decoded; save the file as UTF-8", name, number + 1) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", name) from None


def read_text(path: StrPath, *, limit: int = MAX_LINE_CHARACTERS) -> str:
    """The whole file, refused once it passes `limit` characters."""
    lines = []
    size = 0
    for number, line in read_lines(path):
        size += len(line)
        if size > limit:
            raise InputError(f"the file may hold {limit:,} characters", os.fspath(path), number)
        lines.append(line)
    return "".join(lines)


def composed(text: str) -> str:
    """With each accent joined to its letter, as a keyboard types it. macOS may save them apart."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)
