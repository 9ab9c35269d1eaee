"""Choose a threshold for `check_answer` that keeps false accepts to a stated rate."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from veritool.answers.documents.check import check_answer
from veritool.answers.models import Models
from veritool.claims.thresholds import Alpha, exact_alpha, false_accept_threshold, scores_needed
from veritool.errors import InputError


class AnswerCalibration(NamedTuple):
    """`false_alarms` is the share of the clean examples, if there were any, that `threshold` fails."""

    threshold: float
    false_alarms: float | None


def calibrate_answers(
    examples: Iterable[tuple[str, object, bool]], *, false_accept_rate: Alpha, neural: bool | Models = False
) -> AnswerCalibration:
    """A threshold from examples of `(answer, evidence, is it clean?)`.

    A new faulty answer, exchangeable with the faulty examples, passes it with probability at most the rate.
    """
    rate = exact_alpha(false_accept_rate)
    scores: dict[bool, list[float]] = {True: [], False: []}
    for number, example in enumerate(examples, 1):
        if not isinstance(example, tuple | list) or len(example) != 3 or example[2] not in (True, False):
            raise InputError(f"example {number} must be (answer, evidence, True or False)")
        scores[bool(example[2])].append(check_answer(example[0], example[1], neural=neural).score)
    faulty, clean = scores[False], scores[True]
    if len(faulty) < scores_needed(rate):
        raise InputError(
            f"a rate of {float(rate):g} needs {scores_needed(rate)} faulty examples, not {len(faulty)}"
        )
    threshold = float(false_accept_threshold(faulty, rate))
    if threshold >= 1:
        raise InputError("too many of the faulty examples assert nothing, and those pass at any threshold")
    false_alarms = sum(score <= threshold for score in clean) / len(clean) if clean else None
    return AnswerCalibration(threshold, false_alarms)
