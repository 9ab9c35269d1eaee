"""What a model has made up before."""

from __future__ import annotations

import hashlib
import json
import os
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from veritool.answers.memories.location import Location
from veritool.answers.validators.bank import ValidationFailure, ValidationReport
from veritool.errors import InputError

MAX_SIGNATURE_CHARACTERS = 300

_FORMATS = [
    [
        "CREATE TABLE veritool_rejections (model TEXT NOT NULL, digest TEXT NOT NULL, kind TEXT NOT NULL, "
        "signature TEXT NOT NULL, message TEXT NOT NULL, times BIGINT NOT NULL, "
        "PRIMARY KEY (model, digest, kind))"
    ]
]
_KINDS = {
    "CitationValidator": "citation",
    "PathValidator": "path",
    "QuoteValidator": "quotation",
    "SymbolValidator": "symbol",
    "DeedValidator": "deed",
    "EvidenceValidator": "claim",
    "ResultValidator": "claim",
    "ProseCallValidator": "call",
    "JsonBlockValidator": "JSON",
    "EchoValidator": "repetition",
    "CoverageValidator": "omission",
}


@dataclass(frozen=True, slots=True)
class Rejection:
    """`signature` is the rejected words, with case and spacing folded. `message` is the latest reason."""

    kind: str
    signature: str
    message: str
    times: int


class RejectionLedger:
    """Rejections, counted. Words that are rejected `threshold` times become a known signature.

    store: a SQLite path or a postgresql:// URL, which a verifier may share; without one nothing lasts
    model: whose rejections these are, so that one store can hold several models'
    """

    def __init__(
        self, store: str | os.PathLike[str] | None = None, *, model: str = "default", threshold: int = 2
    ) -> None:
        if isinstance(threshold, bool) or not isinstance(threshold, int) or threshold < 1:
            raise InputError(f"threshold is {threshold!r}; expected a whole number of at least 1")
        self._model, self._threshold = json.dumps(model), threshold
        self._location = Location(store, "rejections", _FORMATS)

    def record(self, text: str, report: ValidationReport) -> None:
        """Count each fault of `text` once. A cut-off reply or a crashed check is no fabrication."""
        found = {
            (_KINDS.get(failure.validator, failure.validator), signature): failure.message
            for failure in report.failures
            if failure.validator != "incomplete" and not failure.message.startswith("the validator crashed")
            if (signature := _signature(text, failure))
        }
        if not found:
            return
        with self._location.database.transaction() as transaction:
            # In one order, so that two writers cannot wait for each other.
            for (kind, signature), message in sorted(found.items()):
                stored = json.dumps(signature)
                digest = hashlib.sha256(stored.encode()).hexdigest()
                transaction.run(
                    "INSERT INTO veritool_rejections VALUES (?, ?, ?, ?, ?, 1) "
                    "ON CONFLICT (model, digest, kind) "
                    "DO UPDATE SET times = veritool_rejections.times + 1, message = excluded.message",
                    (self._model, digest, json.dumps(kind), stored, json.dumps(message[:1000])),
                )

    def rejections(self) -> list[Rejection]:
        """The most frequent first."""
        return self._rejections(1)

    def signatures(self) -> list[str]:
        """The words that have recurred."""
        return list(dict.fromkeys(found.signature for found in self._rejections(self._threshold)))

    def matches(self, text: str) -> list[str]:
        """The known signatures that `text` holds."""
        folded = _folded(text)
        return [known for known in self.signatures() if known in folded and _stands_alone(known, folded)]

    def kinds(self) -> dict[str, int]:
        """How often each kind of thing was rejected, the most frequent first."""
        counts: Counter[str] = Counter()
        for found in self.rejections():
            counts[found.kind] += found.times
        return dict(counts.most_common())

    def summary(self) -> str:
        """A line for each kind, with its commonest examples."""
        everything, lines = self.rejections(), []
        for kind, count in self.kinds().items():
            examples = [f"{found.signature!r} ({found.times})" for found in everything if found.kind == kind]
            lines.append(f"{kind}: {count}, such as {', '.join(examples[:3])}")
        return "\n".join(lines) or "nothing has been rejected"

    def close(self) -> None:
        self._location.close()

    def __enter__(self) -> RejectionLedger:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _rejections(self, least: int) -> list[Rejection]:
        with self._location.database.transaction(write=False) as transaction:
            rows = transaction.rows(
                "SELECT kind, signature, message, times FROM veritool_rejections "
                "WHERE model = ? AND times >= ? ORDER BY times DESC, kind, signature",
                (self._model, least),
            )
        return [Rejection(json.loads(row[0]), json.loads(row[1]), json.loads(row[2]), row[3]) for row in rows]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def _signature(text: str, failure: ValidationFailure) -> str:
    """The words at fault, or the whole text if the validator did not say where they are."""
    words = _folded(text if failure.span is None else text[failure.span[0] : failure.span[1]])
    if len(words) > MAX_SIGNATURE_CHARACTERS:
        words = words[:MAX_SIGNATURE_CHARACTERS].rsplit(" ", 1)[0]
    return words.rstrip(".!,; ")


def _stands_alone(signature: str, text: str) -> bool:
    """`a.py` is not in `data.py`, but `[9]` is in `so[9]`."""
    before = r"(?<![a-z0-9_])" if signature[0].isalnum() else ""
    after = r"(?![a-z0-9_])" if signature[-1].isalnum() else ""
    return re.search(before + re.escape(signature) + after, text) is not None
