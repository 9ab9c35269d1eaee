"""PersistentMemory: memories that last, indexed as they are written."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple, Self

from veritool.answers.memories.conflicts import details_of, disputes_of
from veritool.answers.memories.groundcheck import GroundCheck, Mode
from veritool.answers.memories.index import FactIndex, MemoryIndex, Query
from veritool.answers.memories.location import Location
from veritool.answers.memories.memory import Memory, MemoryFact, entries_of, require_text
from veritool.answers.memories.tables import FORMATS, Tables
from veritool.answers.models import Models
from veritool.answers.report import AnswerReport, ContradictionDetail
from veritool.errors import InputError


class Stored(NamedTuple):
    """A memory that was added, and its conflicts with the others. Both sides of a conflict are kept."""

    memory: Memory
    conflicts: list[ContradictionDetail]


class PersistentMemory(FactIndex):
    """The memories of one `namespace` in a SQLite file or at a postgresql:// URL. Processes can share them.

    Without a location they are kept in a temporary file, which goes when the store is closed.
    """

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        *,
        namespace: str = "default",
        neural: bool | Models = False,
    ) -> None:
        require_text(namespace, "namespace")
        self._namespace = namespace
        self._checker = GroundCheck(neural)
        self._location = Location(location, "memory", FORMATS)
        self._database = self._location.database

    def add(
        self,
        text: str,
        *,
        trust: float = 1.0,
        timestamp: float | datetime | None = None,
        id: str | None = None,
    ) -> Stored:
        """Keep a memory, by default with a new id and the present time, and report its conflicts."""
        when = time.time() if timestamp is None else timestamp
        memory = Memory(uuid.uuid4().hex[:16] if id is None else id, text, trust, when)
        return Stored(memory, self.extend([memory]))

    def extend(self, memories: Iterable[Memory]) -> list[ContradictionDetail]:
        """Keep all the memories or none, and report their conflicts. One that is here already is skipped."""
        listed = list(memories)
        for place, memory in enumerate(listed):
            if not isinstance(memory, Memory):
                raise InputError(f"memories[{place}] is of type {type(memory).__name__}; expected a Memory")
        entries = [entry for memory in listed for entry in entries_of(memory)]
        with self._writing() as tables:
            kept = tables.get_all(memory.id for memory in listed)
            new: dict[str, Memory] = {}
            for memory in listed:
                earlier = new.get(memory.id) or kept.get(memory.id)
                if earlier is None:
                    new[memory.id] = memory
                elif earlier != memory:
                    raise InputError(f"another memory has the id {memory.id!r}; forget it first")
            # The new memories meet each other in this process, which spares reading them back.
            added = MemoryIndex(new.values())
            indexes = (tables, added) if tables.count() else (added,)
            conflicts = details_of(disputes_of(entries, *indexes))
            tables.add(list(new.values()))
            return conflicts

    def forget(self, id: str) -> bool:
        """Remove a memory. False if there was none with this id."""
        require_text(id, "id")
        with self._writing() as tables:
            return tables.remove(id)

    def get(self, id: str) -> Memory | None:
        require_text(id, "id")
        with self._database.transaction(write=False) as transaction:
            return Tables(transaction, self._namespace).get_all([id]).get(id)

    def search(self, query: str, *, limit: int = 10) -> list[Memory]:
        """The memories that share words or slots with `query`, best first."""
        require_text(query, "the query")
        if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
            raise InputError(f"limit is {limit!r}; expected a whole number from 1 up")
        with self._reading() as tables:
            return tables.search(query, limit)

    def verify(self, text: str, mode: Mode = "strict") -> AnswerReport:
        return self._checker.verify(text, self, mode)

    def conflicts(self) -> list[ContradictionDetail]:
        return self._checker.conflicts(self)

    def find(self, queries: Iterable[Query], limit: int | None = None) -> Sequence[MemoryFact]:
        with self._reading() as tables:
            return tables.find(queries, limit)

    def memories(self) -> Sequence[Memory]:
        """Every memory, in the order of adding."""
        with self._database.transaction(write=False) as transaction:
            return Tables(transaction, self._namespace).memories()

    def close(self) -> None:
        self._location.close()

    def __len__(self) -> int:
        with self._reading() as tables:
            return tables.count()

    def __bool__(self) -> bool:
        """An empty store is still a store."""
        return True

    def __iter__(self) -> Iterator[Memory]:
        return iter(self.memories())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _reading(self) -> Iterator[Tables]:
        with self._database.transaction(write=False) as transaction:
            tables = Tables(transaction, self._namespace)
            if tables.is_current():
                yield tables
                return
        with self._writing() as tables:
            yield tables

    @contextmanager
    def _writing(self) -> Iterator[Tables]:
        with self._database.transaction() as transaction:
            tables = Tables(transaction, self._namespace)
            tables.lock()
            if not tables.is_current():
                tables.file_again()
            yield tables
