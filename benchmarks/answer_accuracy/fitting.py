"""Fit the weights of `check_answer`.

    python -m benchmarks.answer_accuracy.fitting --data FOLDER

rewrites the shipped weights. The fit is deterministic.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.answer_accuracy import sets
from benchmarks.answer_accuracy.cache import CachedModels
from benchmarks.answer_accuracy.measuring import Case, in_sample, lone_sentences, measured
from benchmarks.report import Options
from veritool.answers.documents import scoring

# How much each set counts. FaithBench and QAGS XSum are never fitted on.
SHARES = {
    "BEGIN": 1,
    "FEVER-Symmetric": 1,
    "QAGS CNN/DM": 1,
    "RAGTruth QA": 1,
    "RAGTruth summary": 1,
    "RAGTruth data-to-text": 1,
    "everyday": 0.5,
    "lone sentences": 0.7,
}
# Every other signal may only count against a statement.
_EITHER_SIGN = ("bias", "length", "copied")
_SHARPNESS = 3
_SPAN_SHARE = 0.5
_SHRINK = 2e-4
_TIE = 1e-3


def signals_of(statement, weights):
    """What the next model weighs: "words" if `weights` is empty, and else "neural"."""
    if not weights:
        return statement.comparison.signals
    risk = scoring.risk(statement.comparison.signals, statement.setting, weights["words"])
    return scoring.neural_signals(risk, statement.comparison, statement.opinion.signals)


def fit(cases: dict[str, list[Case]], earlier=None):
    """Logistic regression on each answer's riskiest statement, and on the marked spans where there are any.

    Within a set, clean and faulty answers count alike. Each setting's weights are drawn towards their mean.
    """
    cases = cases | {"lone sentences": lone_sentences([case for own in cases.values() for case in own])}
    rows, owners, answers, spans = _table(cases, earlier)
    names = sorted({name for signals, _ in rows for name in signals})
    settings = list(rows[0][1])
    values = np.array([[signals.get(name, 0.0) for name in names] for signals, _ in rows])
    shares = np.array([[setting[name] for name in settings] for _, setting in rows])
    (wrong, weight), (span_wrong, span_weight) = np.array(answers).T, np.array(spans).T
    is_shrunk = np.array([name != "bias" for name in names])
    # With little to go on, the model "neural" stays close to the model "words".
    prior = np.array([float(name == "risk by words") for name in names])

    def loss(flat):
        weights, span_bias = flat[:-1].reshape(len(settings), len(names)), flat[-1]
        risks = ((shares @ weights) * values).sum(axis=1)
        # A soft maximum, so that the gradient reaches more than one statement of an answer.
        raised = np.exp(_SHARPNESS * risks.clip(-30, 30))
        totals = np.bincount(owners, raised)
        worst = np.log(totals) / _SHARPNESS
        shrunk = (weights - prior) * is_shrunk
        apart = shrunk - shrunk.mean(axis=0)
        total = weight @ _log_loss(worst, wrong) + span_weight @ _log_loss(risks + span_bias, span_wrong)
        span_slopes = span_weight * (expit(risks + span_bias) - span_wrong)
        slopes = (weight * (expit(worst) - wrong))[owners] * raised / totals[owners] + span_slopes
        gradient = shares.T @ (values * slopes[:, None]) + 2 * _SHRINK * shrunk + 2 * _TIE * apart
        penalty = _SHRINK * (shrunk**2).sum() + _TIE * (apart**2).sum()
        return total + penalty, np.append(gradient, span_slopes.sum())

    bounds = [(None if name in _EITHER_SIGN else 0, None) for name in names] * len(settings) + [(None, None)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x[:-1]
    return {
        setting: {
            name: rounded for name, w in zip(names, row, strict=True) if (rounded := round(float(w), 2))
        }
        for setting, row in zip(settings, best.reshape(len(settings), -1), strict=True)
    }


def _log_loss(risks, wrong):
    return np.logaddexp(0, np.where(wrong, -risks, risks))


def _table(cases, earlier):
    """The statements that weights decide, the answer of each, and the label and weight of both."""
    rows, owners, answers, spans = [], [], [], []
    for name in filter(cases.__contains__, SHARES):
        share = SHARES[name] / 12
        labels = [case.example.clean for case in cases[name]]
        marks = [mark for case in cases[name] for mark in case.faulty or ()]
        answer_weight = {label: share / max(1, labels.count(label)) for label in (False, True)}
        span_weight = {mark: _SPAN_SHARE * share / max(1, marks.count(mark)) for mark in (False, True)}
        for case in cases[name]:
            kept = [i for i, s in enumerate(case.statements) if not s.fault and (s.opinion or not earlier)]
            for i in kept:
                rows.append((signals_of(case.statements[i], earlier), case.statements[i].setting))
                owners.append(len(answers))
                spans.append((case.faulty[i], span_weight[case.faulty[i]]) if case.faulty else (False, 0))
            if kept:
                is_open = len(kept) == len(case.statements)
                answers.append((not case.example.clean, is_open * answer_weight[case.example.clean]))
    return rows, np.array(owners), answers, spans


def fit_both(plain: dict[str, list[Case]], heard: dict[str, list[Case]]):
    weights = {"words": fit(plain)}
    return weights | {"neural": fit(heard, weights)}


def measure_sets(names, options: Options):
    """Each set whole without the models, and its sample with them."""
    models = CachedModels().as_models()
    examples = {name: sets.load(name, options) for name in names}
    plain = {name: [measured(example) for example in own] for name, own in examples.items()}
    heard = {name: [measured(e, models) for e in own if in_sample(name, e)] for name, own in examples.items()}
    return plain, heard


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the data sets")
    options = Options(parser.parse_args().data)
    weights = fit_both(*measure_sets([name for name in SHARES if name in sets.READERS], options))
    scoring.WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
