"""How well `check_answer` tells faulty answers from clean ones, on data that it was not developed on."""

import importlib.util

import numpy as np

from benchmarks.answer_accuracy import sets
from benchmarks.answer_accuracy.cache import CachedModels
from benchmarks.answer_accuracy.metrics import balanced_accuracy, f1, share, with_margin
from benchmarks.report import Options, Unavailable, table
from veritool import GroundCheck, check_answer

# The most answers of a set that the model reads. None is all of them.
SAMPLES = {
    "RAGTruth QA": None,
    "RAGTruth summary": None,
    "RAGTruth data-to-text": None,
    "BEGIN": 75,
    "FEVER-Symmetric": 115,
    "QAGS CNN/DM": 45,
    "QAGS XSum": 45,
    "FaithBench": 30,
    "Everyday answers": None,
    "Everyday pairs": None,
    "Blind pairs": None,
}

SMALLER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

METHOD = """\
## Answers against documents and tool results

Each set is split in two by source. The checks were developed on one half, and these figures are for the
other, at the default threshold. That half is not wholly unseen: it has been scored more than once, and its
totals showed which sets needed work. No weights are fitted, and the rule that turns the model's
probabilities into scores was chosen on the first half. The public sets were
labelled by people. The two everyday sets are model-written and model-labelled, by the checks' own author;
the pairs are in nine languages, and those about memories go to `GroundCheck`. The blind pairs are of the same
sort, and not split: a model wrote and labelled them without sight of the checks. They have been scored twice,
and neither a change nor the choice of model rests on them.

Without a model, most prose is `unchecked` and does not pass. What counts is how far the other verdicts
can be trusted: few faulty answers should pass, and few clean ones should be given a fault."""

WITH_MODEL = """\
With `neural=True`, on the whole half of RAGTruth and of the everyday sets, and on a seeded sample of the
others. Balanced accuracy is 0.5 by chance, F1 is that of finding the faulty answers, and ± is a 95%
interval from resampling sources. The entailment model was trained on MNLI, ANLI and FEVER, and
FEVER-Symmetric is derived from FEVER, so that row may flatter it. On RAGTruth, the authors of LettuceDetect
report an F1 of 0.63 for GPT-4 as a judge, and 0.77 to 0.79 for their own models, which were trained on it.
Those figures are for its whole test set, and were not measured here."""


def unseen(name, options):
    return [example for example in sets.load(name, options) if example.half == 1 or name == "Blind pairs"]


def checked(example, neural):
    if example.is_of_memories:
        return GroundCheck(neural=neural).verify(example.answer, example.evidence)
    return check_answer(example.answer, example.evidence, neural=neural)


def _exact_row(name, examples):
    reports = [(example.clean, checked(example, False)) for example in examples]
    clean, faulty = ([report for label, report in reports if label is wanted] for wanted in (True, False))
    cells = [
        f"{np.mean([bool(outcome(report)) for report in own]):.1%}"
        for own in (faulty, clean)
        for outcome in (lambda report: report.passed, lambda report: report.faults)
    ]
    return [name, len(faulty), *cells[:2], len(clean), *cells[2:]]


def _model_row(name, judged):
    clean, passes, sources = map(
        np.array, zip(*((e.clean, passed, e.source) for e, passed in judged), strict=True)
    )
    measures = [with_margin(measure, clean, passes, sources) for measure in (balanced_accuracy, f1)]
    return [
        name,
        len(judged),
        *measures,
        f"{1 - passes[~clean].mean():.0%}",
        f"{1 - passes[clean].mean():.0%}",
    ]


def run(options: Options) -> str:
    if importlib.util.find_spec("torch") is None:
        raise Unavailable("needs the neural extra")
    models, examples = CachedModels().as_models(), {name: unseen(name, options) for name in SAMPLES}
    judged = {
        name: [
            (example, checked(example, models).passed)
            for example in sorted(examples[name], key=lambda e: sets.draw("sample", e.answer))[:size]
        ]
        for name, size in SAMPLES.items()
    }
    pooled = [one for name in SAMPLES if name.startswith("RAGTruth") for one in judged[name]]
    rights = {
        name.lower(): [example.clean == passed for example, passed in judged[name]]
        for name in ("Everyday pairs", "Blind pairs")
    }
    smaller = CachedModels(SMALLER).as_models()
    rights[f"blind pairs, with `{SMALLER}`"] = [
        example.clean == checked(example, smaller).passed for example in examples["Blind pairs"]
    ]
    return "\n\n".join(
        [
            METHOD,
            table(
                [
                    "Without a model",
                    "Faulty answers",
                    "Pass",
                    "Fault found",
                    "Clean answers",
                    "Pass",
                    "Fault found",
                ],
                [_exact_row(name, own) for name, own in examples.items()],
            ),
            WITH_MODEL,
            table(
                ["With the model", "Answers", "Balanced accuracy", "F1", "Caught", "False alarms"],
                [_model_row(name, own) for name, own in {"**RAGTruth**": pooled, **judged}.items()],
            ),
            " ".join(f"Right on the {name}: {share(sum(own), len(own))}." for name, own in rights.items()),
        ]
    )
