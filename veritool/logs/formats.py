"""Tell a log's format from its first record, and stream its events."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator

from veritool.errors import InputError
from veritool.files.jsonl import read_records
from veritool.files.text import StrPath
from veritool.logs import native, openai_chat
from veritool.logs.events import Event

_READERS = (openai_chat, native)


def read_log(path: StrPath) -> Iterator[Event]:
    file, records = os.fspath(path), read_records(path)
    first = next(records, None)
    if first is None:
        return iter(())
    for reader in _READERS:
        if reader.recognises(first[1]):
            return reader.read(file, itertools.chain([first], records))  # type: ignore[no-any-return]
    raise InputError("this is neither a veritool log nor OpenAI chat messages", file, first[0])
