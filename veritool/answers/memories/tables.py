"""Memories and their index, as rows of the store."""

from __future__ import annotations

import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

from veritool.answers.memories.index import FactIndex, Query, keys_of
from veritool.answers.memories.memory import Memory, MemoryFact, entries_of
from veritool.answers.reading.senses import SYNONYMS
from veritool.answers.reading.slots import SLOT_OF_NOUN
from veritool.answers.reading.tokens import tokenize
from veritool.answers.sentences import split_sentences
from veritool.answers.word_forms import stem, word_root
from veritool.store.sql.database import Transaction

FORMATS = [
    [
        "CREATE TABLE veritool_memories (number {serial}, space BIGINT NOT NULL, id BIGINT NOT NULL,"
        " data TEXT NOT NULL, UNIQUE (space, id))",
        "CREATE TABLE veritool_memory_keys (space BIGINT, key BIGINT, memory BIGINT,"
        " PRIMARY KEY (space, key, memory)) {keyed}",
        "CREATE TABLE veritool_memory_counts (space BIGINT, key BIGINT, memories BIGINT NOT NULL,"
        " PRIMARY KEY (space, key)) {keyed}",
        "CREATE TABLE veritool_memory_spaces (space BIGINT PRIMARY KEY, name TEXT NOT NULL,"
        " reader BIGINT NOT NULL)",
    ]
]

_BATCH = 400
_MOST_NARROWING_KEYS = 4
_EVERY_MEMORY = "*"


@lru_cache(maxsize=1 << 12)
def _number(text: str | bytes) -> int:
    data = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


@cache
def _reader() -> int:
    """Stands for the code and word lists that made an index: another release may file differently."""
    package = Path(__file__).parent.parent
    patterns = ("*.py", "lexicon/*.toml", "reading/*.py", "memories/*.py")
    files = sorted(path for pattern in patterns for path in package.glob(pattern))
    return _number.__wrapped__(b"".join(path.read_bytes() for path in files))


def _encode(memory: Memory) -> str:
    return json.dumps([memory.id, memory.text, memory.trust, memory.timestamp])


@lru_cache(maxsize=1 << 12)
def _decode(data: str) -> Memory:
    return Memory(*json.loads(data))


def _search_keys(text: str) -> set[str]:
    tokens = [t for sentence in split_sentences(text) for t in tokenize(sentence.text) if not t.tag]
    words = (word_root(SYNONYMS.get(stem(token.word), token.word)) for token in tokens)
    slots = (SLOT_OF_NOUN[token.key].name for token in tokens if token.key in SLOT_OF_NOUN)
    return {f"*{key}" for key in (*words, *slots)}


def _filing(memory: Memory) -> set[int]:
    keys = _search_keys(memory.text) | {_EVERY_MEMORY}
    for _, fact in entries_of(memory):
        keys |= keys_of(fact) | {f"*{fact.slot}"}
    return set(map(_number, keys))


def _batches(numbers: Iterable[int]) -> Iterable[tuple[str, list[int]]]:
    listed = list(numbers)
    for start in range(0, len(listed), _BATCH):
        batch = listed[start : start + _BATCH]
        yield ", ".join("?" * len(batch)), batch


class Tables(FactIndex):
    """One namespace, in one transaction. Keys are 64-bit hashes; a collision only adds a candidate."""

    def __init__(self, transaction: Transaction, namespace: str) -> None:
        self._transaction, self._namespace, self._space = transaction, namespace, _number(namespace)

    def lock(self) -> None:
        self._transaction.lock(f"memory {self._space}")

    def is_current(self) -> bool:
        sql = "SELECT reader FROM veritool_memory_spaces WHERE space = ?"
        return all(reader == _reader() for (reader,) in self._transaction.rows(sql, (self._space,)))

    def file_again(self) -> None:
        for table in ("keys", "counts", "spaces"):
            self._transaction.run(f"DELETE FROM veritool_memory_{table} WHERE space = ?", (self._space,))
        sql = "SELECT number, data FROM veritool_memories WHERE space = ?"
        self._file([(number, _decode(data)) for number, data in self._transaction.rows(sql, (self._space,))])

    def add(self, memories: Sequence[Memory]) -> None:
        by_id = {_number(memory.id): memory for memory in memories}
        numbered = []
        for _, ids in _batches(by_id):
            marks = ", ".join(["(?, ?, ?)"] * len(ids))
            sql = f"INSERT INTO veritool_memories (space, id, data) VALUES {marks} RETURNING number, id"
            cells = [cell for id in ids for cell in (self._space, id, _encode(by_id[id]))]
            numbered += [(number, by_id[id]) for number, id in self._transaction.rows(sql, cells)]
        self._file(numbered)

    def remove(self, id: str) -> bool:
        sql = "DELETE FROM veritool_memories WHERE space = ? AND id = ? RETURNING number, data"
        rows, run = self._transaction.rows(sql, (self._space, _number(id))), self._transaction.run
        for number, data in rows:
            for marks, keys in _batches(_filing(_decode(data))):
                where, values = f"WHERE space = ? AND key IN ({marks})", (self._space, *keys)
                run(f"DELETE FROM veritool_memory_keys {where} AND memory = ?", (*values, number))
                run(f"UPDATE veritool_memory_counts SET memories = memories - 1 {where}", values)
                run(f"DELETE FROM veritool_memory_counts {where} AND memories = 0", values)
        return bool(rows)

    def get_all(self, ids: Iterable[str]) -> dict[str, Memory]:
        found: list[Memory] = []
        for marks, numbers in _batches(map(_number, ids)):
            sql = f"SELECT data FROM veritool_memories WHERE space = ? AND id IN ({marks})"
            found += (_decode(data) for (data,) in self._transaction.rows(sql, (self._space, *numbers)))
        return {memory.id: memory for memory in found}

    def count(self) -> int:
        return sum(self._counts([_number(_EVERY_MEMORY)]).values())

    def memories(self) -> list[Memory]:
        sql = "SELECT data FROM veritool_memories WHERE space = ? ORDER BY number"
        return [_decode(data) for (data,) in self._transaction.rows(sql, (self._space,))]

    def find(self, queries: Iterable[Query], limit: int | None = None) -> list[MemoryFact]:
        numbered = {frozenset(map(_number, query)) for query in queries}
        counts = self._counts(frozenset().union(*numbered))
        found: dict[int, str] = {}
        for query in numbered:
            if query <= counts.keys():
                found.update(self._filed_under(sorted(query, key=counts.__getitem__), limit))
        return [entry for number in sorted(found) for entry in entries_of(_decode(found[number]))]

    def search(self, query: str, limit: int) -> list[Memory]:
        """Rank by the words in common, a rare word counting for more, and then by how late it was added."""
        total = self.count()
        weights: dict[int, float] = defaultdict(float)
        for key, count in self._counts(map(_number, _search_keys(query))).items():
            sql = "SELECT memory FROM veritool_memory_keys WHERE space = ? AND key = ?"
            for (number,) in self._transaction.rows(sql, (self._space, key)):
                weights[number] += math.log(1 + total / count)
        # A common word matches most of the store, so only the best memories are fetched.
        best = sorted(weights, key=lambda number: (weights[number], number), reverse=True)[:limit]
        data: dict[int, str] = {}
        for marks, numbers in _batches(best):
            sql = f"SELECT number, data FROM veritool_memories WHERE number IN ({marks})"
            data.update(self._transaction.rows(sql, numbers))
        return [_decode(data[number]) for number in best if number in data]

    def _file(self, numbered: Sequence[tuple[int, Memory]]) -> None:
        rows = sorted((self._space, key, number) for number, memory in numbered for key in _filing(memory))
        self._transaction.insert("veritool_memory_keys", rows)
        counts = Counter(key for _, key, _ in rows)
        for _, keys in _batches(counts):
            marks = ", ".join(["(?, ?, ?)"] * len(keys))
            self._transaction.run(
                f"INSERT INTO veritool_memory_counts VALUES {marks} ON CONFLICT"
                " (space, key) DO UPDATE SET memories = veritool_memory_counts.memories + excluded.memories",
                [cell for key in keys for cell in (self._space, key, counts[key])],
            )
        self._transaction.run(
            "INSERT INTO veritool_memory_spaces VALUES (?, ?, ?) ON CONFLICT (space) DO NOTHING",
            (self._space, json.dumps(self._namespace), _reader()),
        )

    def _counts(self, keys: Iterable[int]) -> dict[int, int]:
        counts: dict[int, int] = {}
        for marks, batch in _batches(keys):
            sql = f"SELECT key, memories FROM veritool_memory_counts WHERE space = ? AND key IN ({marks})"
            counts.update(self._transaction.rows(sql, (self._space, *batch)))
        return counts

    def _filed_under(self, keys: list[int], limit: int | None) -> list[tuple[int, str]]:
        """Walk the rarest key, which comes first, and look each memory up under the others."""
        keys = keys[:_MOST_NARROWING_KEYS]
        also = (
            " AND EXISTS (SELECT 1 FROM veritool_memory_keys o"
            " WHERE o.space = k.space AND o.key = ? AND o.memory = k.memory)"
        )
        sql = (
            "SELECT m.number, m.data FROM veritool_memory_keys k CROSS JOIN veritool_memories m"
            f" WHERE m.number = k.memory AND k.space = ? AND k.key = ?{also * (len(keys) - 1)}"
        )
        return self._transaction.rows(sql if limit is None else f"{sql} LIMIT {limit}", (self._space, *keys))
