"""Record predictions, settle them against what happened, and trust their sources accordingly."""

from __future__ import annotations

import json
import os
import uuid
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

from veritool.answers.memories.index import MemoryIndex
from veritool.answers.memories.judge import judge
from veritool.answers.memories.location import Location
from veritool.answers.memories.memory import Memory, MemoryFact, require_text
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.facts import read_facts
from veritool.answers.report import ClaimStatus
from veritool.errors import InputError
from veritool.store.sql.database import Transaction

Outcome = Literal["open", "right", "wrong"]

_FORMATS = [
    [
        "CREATE TABLE veritool_predictions (number {serial}, id TEXT NOT NULL UNIQUE, source TEXT NOT NULL,"
        " outcome TEXT NOT NULL, data TEXT NOT NULL)",
        "CREATE INDEX veritool_predictions_by_source ON veritool_predictions (source, outcome)",
    ]
]


@dataclass(frozen=True, slots=True)
class Prediction:
    id: str
    text: str
    source: str
    outcome: Outcome = "open"
    result: str | None = None


class Predictions:
    """A record of predictions, kept where a PersistentMemory's memories can be."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self._location = Location(location, "predictions", _FORMATS)
        self._database = self._location.database

    def record(self, text: str, *, source: str) -> Prediction:
        require_text(text, "the prediction")
        require_text(source, "source")
        if not read_facts(text):
            raise InputError(f"the prediction {text[:80]!r} asserts nothing")
        prediction = Prediction(uuid.uuid4().hex[:16], text, source)
        with self._database.transaction() as transaction:
            transaction.run(
                "INSERT INTO veritool_predictions (id, source, outcome, data) VALUES (?, ?, 'open', ?)",
                (json.dumps(prediction.id), json.dumps(source), json.dumps(asdict(prediction))),
            )
        return prediction

    def settle(self, prediction: Prediction | str, result: str | bool) -> Prediction:
        """Settle a prediction, or the one with this id, by a text of what happened or by True or False.

        A text that neither bears it out nor contradicts it leaves it open.
        """
        id = prediction.id if isinstance(prediction, Prediction) else prediction
        if not isinstance(result, bool):
            require_text(result, "the result")
        with self._database.transaction() as transaction:
            transaction.lock("predictions")
            found = _load(transaction, "id", json.dumps(id))
            if not found:
                raise InputError(f"there is no prediction with the id {id!r}")
            if found[0].outcome != "open":
                raise InputError(f"the prediction {id!r} was settled already: it was {found[0].outcome}")
            return _settle(transaction, found[0], result)

    def observe(self, result: str) -> list[Prediction]:
        """Settle every open prediction that `result` decides, and return those."""
        require_text(result, "the result")
        with self._database.transaction() as transaction:
            transaction.lock("predictions")
            settled = [_settle(transaction, one, result) for one in _load(transaction, "outcome", "open")]
        return [prediction for prediction in settled if prediction.outcome != "open"]

    def pending(self) -> list[Prediction]:
        with self._database.transaction(write=False) as transaction:
            return _load(transaction, "outcome", "open")

    def trust(self, source: str) -> float:
        """The share of the source's settled predictions that were right, counting one more as right."""
        require_text(source, "source")
        sql = "SELECT outcome, count(*) FROM veritool_predictions WHERE source = ? GROUP BY outcome"
        with self._database.transaction(write=False) as transaction:
            counts: dict[str, int] = dict(transaction.rows(sql, (json.dumps(source),)))
        right = counts.get("right", 0) + 1
        return right / (right + counts.get("wrong", 0))

    def close(self) -> None:
        self._location.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _load(transaction: Transaction, column: str, value: str) -> list[Prediction]:
    sql = f"SELECT data FROM veritool_predictions WHERE {column} = ? ORDER BY number"
    return [Prediction(**json.loads(data)) for (data,) in transaction.rows(sql, (value,))]


def _settle(transaction: Transaction, prediction: Prediction, result: str | bool) -> Prediction:
    if isinstance(result, bool):
        settled = replace(prediction, outcome="right" if result else "wrong")
    elif (outcome := _outcome(prediction.text, result)) != "open":
        settled = replace(prediction, outcome=outcome, result=result)
    else:
        return prediction
    sql = "UPDATE veritool_predictions SET outcome = ?, data = ? WHERE id = ?"
    transaction.run(sql, (settled.outcome, json.dumps(asdict(settled)), json.dumps(settled.id)))
    return settled


def _outcome(prediction: str, result: str) -> Outcome:
    index, memory = MemoryIndex(), Memory("result", result)
    happened = (
        fact for fact in read_facts(result) if fact.tense != "future" and not (fact.hedged or fact.mood)
    )
    index.file(MemoryFact(memory, _timeless(fact)) for fact in happened)
    statuses = {judge(index, _timeless(one), speaker_is_user=True).status for one in read_facts(prediction)}
    if ClaimStatus.CONTRADICTED in statuses:
        return "wrong"
    return "right" if statuses == {ClaimStatus.SUPPORTED} else "open"


def _timeless(fact: Fact) -> Fact:
    """The prediction and the result tell of one time, from before and from after."""
    tense = fact.tense if fact.tense == "former" else "present"
    return fact._replace(tense=tense, mood=fact.mood.replace("should", ""))
