"""From a statement's signals to its score: a logistic model, with weights fitted on labelled answers."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Mapping
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Weights = Mapping[str, Mapping[str, float]]


@functools.cache
def shipped(model: str) -> Weights:
    """The weights of the model "words" or "neural": for each setting, one for each signal."""
    weights: Weights = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))[model]
    return weights


def risk(signals: Mapping[str, float], setting: Mapping[str, float], weights: Weights) -> float:
    """The log-odds against the statement. `setting` says how far each set of weights applies."""
    return sum(
        share * sum(weights[name].get(signal, 0.0) * value for signal, value in signals.items())
        for name, share in setting.items()
        if share
    )


def score_of(risk: float) -> float:
    return 1 / (1 + math.exp(min(risk, 700)))
