"""A real language model, with and without the checks.

VERITOOL_MODELS names the models, apart by spaces: `local:HUB_NAME`, or `PROVIDER:MODEL` for any provider
of `LLMClient`.
"""

import os

from benchmarks.bench_models import extracted, kinship, multihop
from benchmarks.bench_models.subject import LOCAL_TOKENS, Subject
from benchmarks.report import Unavailable, table


def run(options):
    names = os.environ.get("VERITOOL_MODELS", "").split()
    if not names or not all(":" in name for name in names):
        raise Unavailable("needs models, such as VERITOOL_MODELS='local:google/flan-t5-base ollama:llama3.2'")
    clutrr = options.data_set("clutrr")
    answers, graphs, depths = [], [], []
    for model in map(Subject, names):
        answers += multihop.rows(model)
        graphs += extracted.rows(model)
        depths.append(kinship.model_row(model, clutrr))
    return "\n\n".join(
        [
            "## With a language model",
            f'Run with `VERITOOL_MODELS="{" ".join(names)}"`. A local model decodes greedily, for at most '
            f"{LOCAL_TOKENS} tokens. The samples are small, so a difference of a few points means nothing.",
            "### Multi-hop questions",
            multihop.METHOD,
            table(multihop.HEADERS, answers),
            "### CLUTRR by depth",
            kinship.METHOD,
            table(kinship.HEADERS, [*depths, kinship.solver_row(clutrr)]),
            "### A graph that the model extracted",
            extracted.METHOD,
            table(extracted.HEADERS, graphs),
        ]
    )
