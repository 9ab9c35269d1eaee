"""Each file that a save writes holds its own checksum, so that a later one replaces no edited file."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from veritool.errors import InputError

# Stands in a text where its checksum is to go.
CHECKSUM = "sha256:" + "0" * 64
_CHECKSUMS = re.compile(rb"sha256:[0-9a-f]{64}")


def _with_checksum(name: str, content: bytes) -> bytes:
    """The last checksum is the file's own. It covers the name too, since a copy is the user's."""
    for own in list(_CHECKSUMS.finditer(content))[-1:]:
        before, after = content[: own.start()], content[own.end() :]
        digest = hashlib.sha256(ascii(name).encode() + before + after).hexdigest()
        return before + f"sha256:{digest}".encode() + after
    return b""


def write_saved(file: Path, text: str) -> None:
    """The text must end with a line or an entry that has `CHECKSUM`."""
    file.write_bytes(_with_checksum(file.name, text.encode()))


def check_replaceable(file: Path) -> None:
    """Raises unless the file is missing, empty, or as `write_saved` left it."""
    try:
        # Git may have changed the ends of its lines.
        content = file.read_bytes().replace(b"\r\n", b"\n") if file.is_file() else b""
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", str(file)) from None
    if content != _with_checksum(file.name, content):
        raise InputError("this file is not as an earlier save left it; move it, or save elsewhere", str(file))
