"""What `provenance` has seen, with a digest in place of every word, and an index of words and their pairs."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator

from veritool.actions.calls import Call
from veritool.actions.corpus import Source, appears, is_unspaced, split_words
from veritool.store.durable.calls import StoredCall, stub_of
from veritool.store.durable.codec import dumps, loads
from veritool.store.durable.ledger import Ledger, Work

_DIGITS = 14
_TOKEN = re.compile(rf"[x01]_([0-9a-f]{{{_DIGITS}}})[x0]")
_SIGNS = str.maketrans("0123456789abcdef", "!#$%&()*+,-:;<=>")
_NONZERO = re.compile("0*[1-9]")
_FIRST_PROBE = 8
_ROWS = "FROM veritool_words WHERE owner = ? AND slot = ? AND word = ?"


class _Disguise:
    """One text appears in another just when it does so in disguise.

    `appears` looks at the edges of words, to tell 5 from 1.5, so a token starts and ends as its word does.
    """

    def __init__(self, digest: Callable[[str], bytes]) -> None:
        self._digest = digest
        self._word, self._gap = functools.cache(self._hide_word), functools.cache(self._hide_gap)

    def __call__(self, text: str) -> str:
        hiders = itertools.cycle((self._gap, self._word))
        return "".join(hide(piece) for hide, piece in zip(hiders, split_words(text), strict=False))

    def _hide_word(self, word: str) -> str:
        first = "1" if _NONZERO.match(word) else "0" if word[0] == "0" else "x"
        token = f"{first}_{self._digest(word).hex()[:_DIGITS]}{'0' if '0' <= word[-1] <= '9' else 'x'}"
        return f"~{token}~" if is_unspaced(word) else token

    def _hide_gap(self, gap: str) -> str:
        return gap if gap in ("", " ", ".", "\n") else self._digest(gap).hex()[:8].translate(_SIGNS)


def _words(disguised: str) -> list[int]:
    return [int(digits, 16) for digits in _TOKEN.findall(disguised)]


def _pairs(words: list[int]) -> set[int]:
    return {(first * 31 + second) | 1 << 62 for first, second in itertools.pairwise(words)}


class StoredSource:
    def __init__(self, call: Call, text: str, arguments: str, disguise: _Disguise) -> None:
        self.call, self._text, self._arguments, self._disguise = call, text, arguments, disguise

    def mentions(self, wanted: str) -> bool:
        return appears(self._disguise(wanted), self._text)

    def echoes(self, wanted: str) -> bool:
        return appears(self._disguise(wanted), self._arguments)


class StoredSources:
    def __init__(self, ledger: Ledger, work: Work, owner: bytes, slot: int) -> None:
        self._sql, self._digest, self._table = work.sql, ledger.digest, (owner, slot)
        self._disguise = _Disguise(ledger.digest)

    def add(self, source: Source) -> None:
        # The whole source is indexed like a word, so that it is kept only once.
        whole = -int(self._digest(dumps([source.text, source.arguments])).hex()[:15], 16)
        if self._sql.rows(f"SELECT 1 {_ROWS} LIMIT 1", (*self._table, whole)):
            return
        text, position = self._disguise(source.text), source.call.finish
        if words := _words(text):
            data = dumps([stub_of(source.call), text, self._disguise(source.arguments)])
            self._sql.run("INSERT INTO veritool_sources VALUES (?, ?, ?, ?)", (*self._table, position, data))
            indexed = sorted({whole, *words, *_pairs(words)})
            self._sql.insert("veritool_words", ((*self._table, word, position) for word in indexed))

    def candidates(self, wanted: str) -> Iterator[StoredSource]:
        """Reads the list of each pair of words a little further in turn, until the shortest has run out."""
        words = _words(self._disguise(wanted))
        needed = _pairs(words) or words
        query = f"SELECT position {_ROWS} AND position < ? ORDER BY position DESC LIMIT ?"
        limit, given = _FIRST_PROBE, 2**62
        while True:
            lists = {}
            for word in needed:
                lists[word] = [row[0] for row in self._sql.rows(query, (*self._table, word, given, limit))]
                if not lists[word]:
                    return
            # The list that reaches furthest back has the fewest sources on the way.
            rarest = min(lists.values(), key=lambda positions: (len(positions), positions[-1]))
            yield from map(self._source, rarest)
            if len(rarest) < limit:
                return
            limit, given = min(4 * limit, 2048), rarest[-1]

    def _source(self, position: int) -> StoredSource:
        query = "SELECT data FROM veritool_sources WHERE owner = ? AND slot = ? AND position = ?"
        stub, text, arguments = loads(self._sql.rows(query, (*self._table, position))[0][0])
        return StoredSource(StoredCall(stub, self._sql), text, arguments, self._disguise)

    def save(self) -> None:
        """`add` has written everything."""
