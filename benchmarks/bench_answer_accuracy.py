"""How well `check_answer` tells faulty answers from clean ones, on sets that people labelled."""

import importlib.util
import re

import numpy as np

from benchmarks.answer_accuracy import fitting, sets
from benchmarks.answer_accuracy.metrics import balanced_accuracy, best_cut, cross_fitted, margin
from benchmarks.report import Options, Unavailable, table
from veritool.answers.documents import scoring
from veritool.answers.documents.check import DEFAULT_THRESHOLD, score_with
from veritool.claims.thresholds import false_accept_threshold

# Without a model, and with one.
TARGETS = {
    "BEGIN": (0.85, 0.90),
    "FEVER-Symmetric": (0.72, 0.87),
    "QAGS CNN/DM": (0.72, 0.83),
    "RAGTruth QA": (0.73, 0.76),
    "RAGTruth summary": (0.66, 0.69),
    "RAGTruth data-to-text": (0.68, 0.72),
}
UNSEEN = ("QAGS XSum", "FaithBench")
FALSE_ACCEPT_RATE = 0.1

METHOD = """\
## Answers against documents and tool results

Balanced accuracy of `check_answer` on whole answers: 0.5 is chance, and ± is a 95% interval from resampling
sources. Each set is split in two by source. Weights are fitted on one half of all the sets, scored on the
other, and then the other way round. *Own threshold* also picks a threshold for the set on the fitting half;
*one threshold* keeps 0.5 everywhere. *Shipped* is the default as installed, whose weights were fitted on
both halves and so flatter it a little. False alarms are the share of clean answers that fail. The signals
were designed while reading the errors on one half, and chosen by the figures on both, so expect slightly
less on new data. {unseen} are never fitted on.
"""


def _scores(cases, weights):
    return np.array([min((score_with(s, weights) for s in case.statements), default=1.0) for case in cases])


def _word_overlap(example):
    said, given = (re.findall(r"\w+", str(text).lower()) for text in (example.answer, example.evidence))
    return np.mean(np.isin(said, given)) if said else 1.0


class Scored:
    """One set's answers, with their scores under the weights of each half and the shipped ones."""

    def __init__(self, cases, by_half):
        self.cases = cases
        self.clean = np.array([case.example.clean for case in cases])
        self.halves = np.array([case.example.half for case in cases])
        self.sources = [case.example.source for case in cases]
        self.by_half = [_scores(cases, weights) for weights in by_half]
        self.held_out = np.where(self.halves == 0, self.by_half[1], self.by_half[0])
        self.shipped = _scores(cases, scoring.shipped())

    def passes(self, choose_cut):
        """Each answer's verdict, under the weights and the threshold that the other half gave."""
        cuts = [choose_cut(self.by_half[h][self.halves == h], self.clean[self.halves == h]) for h in (0, 1)]
        return self.held_out > np.where(self.halves == 0, cuts[1], cuts[0])

    def accuracy(self, passes):
        return f"{balanced_accuracy(self.clean, passes):.3f}"

    def with_alarms(self, passes):
        return f"{self.accuracy(passes)} ({1 - passes[self.clean].mean():.0%})"

    def columns(self):
        own = self.passes(best_cut)
        return [
            f"{self.with_alarms(own)} ±{margin(self.clean, own, self.sources):.2f}",
            self.with_alarms(self.held_out > DEFAULT_THRESHOLD),
            self.with_alarms(self.shipped > DEFAULT_THRESHOLD),
        ]

    def baseline(self, scores):
        return self.accuracy(cross_fitted(np.array(scores), self.clean, self.halves))


def _conformal_row(name, scored):
    passes = scored.passes(
        lambda scores, clean: false_accept_threshold(scores[~clean].tolist(), FALSE_ACCEPT_RATE)
    )
    return [
        name,
        (~scored.clean).sum(),
        f"{passes[~scored.clean].mean():.0%}",
        f"{1 - passes[scored.clean].mean():.0%}",
    ]


def _half(cases, half):
    fitted = filter(cases.__contains__, fitting.SHARES)
    return {name: [case for case in cases[name] if case.example.half == half] for name in fitted}


def run(options: Options) -> str:
    if importlib.util.find_spec("torch") is None:
        raise Unavailable("needs the neural extra")
    plain, heard = fitting.measure_sets([*TARGETS, "everyday"], options)
    plain |= {name: [fitting.measured(example) for example in sets.load(name, options)] for name in UNSEEN}
    by_half = [fitting.fit_both(_half(plain, half), _half(heard, half)) for half in (0, 1)]
    headers = ["Own threshold (false alarms)", "One threshold", "Shipped", "Target"]
    words = {name: Scored(plain[name], by_half) for name in (*TARGETS, *UNSEEN)}
    without = [
        [
            name,
            len(s.cases),
            s.baseline([_word_overlap(c.example) for c in s.cases]),
            *s.columns(),
            TARGETS.get(name, "–")[0],
        ]
        for name, s in words.items()
    ]
    with_models = []
    for name, (_, target) in TARGETS.items():
        scored = Scored(heard[name], by_half)
        same = Scored([case for case in plain[name] if fitting.in_sample(name, case.example)], by_half)
        no_model = same.accuracy(same.held_out > DEFAULT_THRESHOLD)
        with_models.append([name, len(scored.cases), no_model, *scored.columns(), target])
    return "\n\n".join(
        [
            METHOD.format(unseen=" and ".join(UNSEEN)).strip(),
            table(["Without a model", "Answers", "Word overlap", *headers], without),
            "With `neural=True`. The model reads about 140 tokens a second on one core, so the larger"
            " sets are"
            " sampled by source, with a fixed seed. The first run takes about half an hour, and later"
            " ones read a cache.",
            table(["With the models", "Answers", "No model, one threshold", *headers], with_models),
            f"Calibrated on one half for a false-accept rate of {FALSE_ACCEPT_RATE:.0%}, and scored on"
            " the other,"
            " without a model. The promise is on average, and answers that share a source are not"
            " independent.",
            table(
                ["Set", "Faulty answers", "False accepts", "False alarms"],
                [_conformal_row(name, words[name]) for name in TARGETS],
            ),
        ]
    )
