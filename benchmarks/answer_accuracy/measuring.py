"""The signals of every statement of a set, ready for fitting."""

import functools
import json
from dataclasses import dataclass, replace

from benchmarks.answer_accuracy.sets import Example, draw
from veritool.answers.documents import scoring
from veritool.answers.documents.check import Measured, measure
from veritool.answers.documents.signals import Comparer

# The share of each set's sources that the models see. Any other set is seen whole.
SAMPLED = {"BEGIN": 0.28, "RAGTruth QA": 0.2, "RAGTruth summary": 0.3, "RAGTruth data-to-text": 0.5}


@dataclass(frozen=True)
class Case:
    """An answer. `faulty` says of each statement whether a marked span touches it, if the set has spans."""

    example: Example
    statements: list[Measured]
    faulty: list[bool] | None


def in_sample(name: str, example: Example) -> bool:
    return draw("sample", example.source) / 2**48 < SAMPLED.get(name, 1)


@functools.cache
def _comparer(evidence: str) -> Comparer:
    return Comparer(json.loads(evidence))


def measured(example: Example, models=None) -> Case:
    comparer = _comparer(json.dumps(example.evidence))
    statements = measure(example.answer, comparer, None)
    # A wrong value settles the answer's score at 0, so the models' time is not spent on it.
    if models and not any(statement.comparison.typed_fault for statement in statements):
        statements = measure(example.answer, comparer, models)
    if example.spans is None:
        return Case(example, statements, None)
    spans = [statement.comparison.alignment.statement.sentence.span for statement in statements]
    return Case(
        example, statements, [any(a < end and start < b for a, b in example.spans) for start, end in spans]
    )


def lone_sentences(cases: list[Case]) -> list[Case]:
    """Sentences of long answers as answers of their own: no set has short paraphrases of long evidence."""
    lone = []
    for case in cases:
        for statement, faulty in zip(case.statements, case.faulty or (), strict=False):
            setting = scoring.setting_of(statement.comparison, statements=1)
            example = replace(case.example, clean=not faulty, spans=None)
            lone.append(Case(example, [statement._replace(setting=setting)], None))
    return lone
