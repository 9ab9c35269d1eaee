"""Conformal thresholds on CoDEx-S, whose false triples were checked by people."""

import math
import time
from functools import cache

from scipy.stats import mannwhitneyu

from benchmarks.report import figure, table
from veritool import ConformalReasoner, GroundedReasoner, PathRuleScore, Uncalibrated
from veritool.claims.fact_files import read_facts

ALPHA = 0.1


def triples(path):
    return [fact[:3] for fact in read_facts(path)]


def katz(facts):
    """Diffusion over all relations in both directions, which is the usual baseline."""
    reasoner = GroundedReasoner()
    reasoner.add_facts(
        edge for start, _, end in facts for edge in ((start, "near", end), (end, "near", start))
    )
    operators = reasoner.operators()
    row = cache(lambda subject: operators.diffusion_vector(subject, "near", alpha=0.6, depth=8))
    return lambda subject, _, object: row(subject)[operators.index(object)]


def rates(conformal, guarantee, true_scores, false_scores):
    try:
        threshold = conformal.threshold(guarantee=guarantee)
    except Uncalibrated:
        return ["refused: accepts everything"] * 2
    return [
        f"{sum(map(threshold.accepts, scores)) / len(scores):.1%}" for scores in (true_scores, false_scores)
    ]


def measure(reasoner, make_score, valid, test):
    began = time.process_time()
    conformal = ConformalReasoner(reasoner, alpha=ALPHA, score=make_score())
    conformal.calibrate(*valid)
    seconds = time.process_time() - began
    true_scores, false_scores = ([conformal.score(*claim) for claim in claims] for claims in test)
    auroc = mannwhitneyu(true_scores, false_scores).statistic / len(true_scores) / len(false_scores)
    coverage = rates(conformal, "coverage", true_scores, false_scores)
    return [
        f"{auroc:.3f}",
        *coverage,
        *rates(conformal, "false_accepts", true_scores, false_scores),
        figure(seconds),
    ]


def run(options):
    folder = options.data_set("kg") / "codex_s"
    facts = triples(folder / "train.tsv.gz")
    valid, test = (
        [triples(folder / f"{part}{kind}.tsv.gz") for kind in ("", "_negatives")]
        for part in ("valid", "test")
    )
    reasoner = GroundedReasoner()
    reasoner.add_facts(facts)
    scores = {
        "The default, which here is mined rules": lambda: "auto",
        "`PathRuleScore` trained on no false claims": lambda: PathRuleScore(reasoner),
        "Diffusion over all relations, both ways": lambda: katz(facts),
    }
    rows = [[name, *measure(reasoner, make, valid, test)] for name, make in scores.items()]
    headers = [
        "Score",
        "AUROC",
        "Coverage: true accepted",
        "false accepted",
        "Bounded: true accepted",
        "false accepted",
    ]
    error = 1.96 * math.sqrt(ALPHA * (1 - ALPHA) * (1 / len(valid[0]) + 1 / len(test[0])))
    return (
        "## Conformal thresholds on CoDEx-S\n\n"
        f"The graph is the {len(facts):,} training triples. The {len(valid[0])} true and {len(valid[1])} "
        f"false validation triples calibrate at α = {ALPHA}; the default score trains on half of the false "
        f"ones and is calibrated on the rest. The figures are for the {len(test[0])} true and {len(test[1])} "
        'false test triples. "Coverage" aims to accept 90% of the true ones, with a sampling error of '
        f'±{error:.1%} at 95%. "Bounded" aims to accept at most 10% of the false ones.\n\n'
    ) + table([*headers, "Calibration, CPU s"], rows)
