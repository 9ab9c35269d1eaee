"""The queries on which an answer rests, and saving them for any solver to check again."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from veritool.analysis.saved_files import CHECKSUM, check_replaceable, write_saved
from veritool.errors import InputError
from veritool.files import StrPath
from veritool.smt.terms import Command, Script, render

FORMAT_VERSION = 1
INDEX = "queries.json"
_QUERY = re.compile(r"query-[0-9]{3,}\.smt2")


class Query(NamedTuple):
    """`shows` says what follows from the `answer`, which is Z3's."""

    script: Script
    answer: Literal["sat", "unsat"]
    shows: str

    @property
    def text(self) -> str:
        """SMT-LIB that stands alone. It holds no text of the policy's."""
        return render([Command(f"(set-info :status {self.answer})"), *self.script])

    def __repr__(self) -> str:
        return f"<{self.answer} query: {self.shows}>"


class Proof(NamedTuple):
    """What a proof treats as opaque, and its queries, all of them unsatisfiable."""

    opaque: tuple[str, ...] = ()
    queries: tuple[Query, ...] = ()

    @classmethod
    def of(cls, parts: Sequence[Proof]) -> Proof:
        opaque = dict.fromkeys(note for part in parts for note in part.opaque)
        return cls(tuple(opaque), tuple(query for part in parts for query in part.queries))


class Claim(NamedTuple):
    """A goal, or one direction of a comparison."""

    name: str
    verdict: str
    opaque: Sequence[str]
    queries: Sequence[Query]


def replaceable_files(folder: StrPath) -> list[Path]:
    """The queries and index that an earlier save left in the folder. Raises if one is not as it was left."""
    if not os.path.isdir(folder):
        return []
    try:
        found = sorted(f for f in Path(folder).iterdir() if f.name == INDEX or _QUERY.fullmatch(f.name))
    except OSError as error:
        raise InputError(f"cannot read this folder: {error.strerror}", str(folder)) from None
    for file in found:
        if file.is_symlink() or not file.is_file():
            raise InputError("this is not a file from an earlier save; move it, or save elsewhere", str(file))
        check_replaceable(file)
    return found


def save_claims(folder: StrPath, claims: Iterable[Claim]) -> None:
    """A file for each query, and an index of them. These replace what an earlier call wrote there."""
    files, listed = dict[str, str](), []
    for claim in claims:
        entries = []
        for query in claim.queries:
            files[name := f"query-{len(files) + 1:03}.smt2"] = f"{query.text}; {CHECKSUM}\n"
            entries.append({"file": name, "answer": query.answer, "shows": query.shows})
        listed.append({**claim._asdict(), "queries": entries})
    files[INDEX] = (
        json.dumps({"version": FORMAT_VERSION, "claims": listed, "checksum": CHECKSUM}, indent=2) + "\n"
    )
    path, earlier = Path(folder), replaceable_files(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        # The index goes first and comes last, so that a save which is cut short has none.
        for old in earlier:
            old.unlink()
        for name, text in files.items():
            write_saved(path / name, text)
    except OSError as error:
        raise InputError(f"cannot write this folder: {error.strerror}", str(folder)) from None
