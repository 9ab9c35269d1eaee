"""The default models behind a cache on disk, since scoring the sets takes an hour or more on a CPU."""

import json
import os
import sqlite3
from pathlib import Path

import numpy as np

from veritool.answers.models import (
    DEFAULT_EMBEDDER,
    DEFAULT_ENTAILMENT,
    Entailment,
    Models,
    load_embedder,
    load_entailment,
)

_CHUNK = 64


class CachedModels:
    """Both an embedder and an entailment model. A model is loaded only for what the cache lacks."""

    def __init__(self, entailment=DEFAULT_ENTAILMENT):
        self._entailment = entailment
        folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "veritool"
        folder.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(folder / "model-outputs.db", timeout=300)
        self._database.execute("pragma journal_mode = wal")
        self._database.execute("create table if not exists outputs (input text primary key, output blob)")

    def as_models(self) -> Models:
        return Models(embedder=self, entailment=self)

    def embed(self, texts):
        return np.array(self._outputs(DEFAULT_EMBEDDER, texts, lambda new: load_embedder().embed(new)))

    def judge(self, pairs):
        rows = self._outputs(
            self._entailment, pairs, lambda new: load_entailment(self._entailment).judge(new)
        )
        return [Entailment(*row.tolist()) for row in rows]

    def _outputs(self, model, inputs, compute):
        missing = [given for given in dict.fromkeys(inputs) if self._stored(model, given) is None]
        missing.sort(key=lambda given: len(str(given)))
        for start in range(0, len(missing), _CHUNK):
            chunk = missing[start : start + _CHUNK]
            rows = [
                (json.dumps([model, given]), np.asarray(output, dtype=np.float32).tobytes())
                for given, output in zip(chunk, compute(chunk), strict=True)
            ]
            with self._database:
                self._database.executemany("insert or replace into outputs values (?, ?)", rows)
        return [self._stored(model, given) for given in inputs]

    def _stored(self, model, given):
        query = "select output from outputs where input = ?"
        row = self._database.execute(query, (json.dumps([model, given]),)).fetchone()
        return row and np.frombuffer(row[0], dtype=np.float32)
