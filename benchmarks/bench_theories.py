"""Rule theories in templated English: ProofWriter (open world) and ProntoQA."""

import time

from benchmarks import templated_english
from benchmarks.report import figure, table
from veritool import GroundedReasoner, InputError
from veritool.files.jsonl import read_records

STATUSES = {
    "A": "supported",
    "B": "contradicted",
    "C": "unknown",
    True: "supported",
    False: "contradicted",
    "Unknown": "unknown",
}


def problems(path):
    """Each theory with its labelled questions."""
    for _, record in read_records(path):
        if "theory" in record:
            yield (
                record["theory"],
                [(each["question"], each["answer"]) for each in record["questions"].values()],
            )
        else:
            yield record["context"], [(record["question"], record["answer"])]


def statuses(theory, questions, engine):
    """None for a question that could not be read or decided, which counts as wrong."""
    reasoner = GroundedReasoner(engine=engine)
    try:
        reasoner.add_rules(templated_english.theory(theory))
        judgements = [reasoner.ask(templated_english.question(text)) for text, _ in questions]
    except (templated_english.Unreadable, InputError):
        return [None] * len(questions)
    return [None if judgement.problem else judgement.status for judgement in judgements]


def measure(path, engine):
    began = time.process_time()
    right = [
        status == STATUSES[label]
        for theory, questions in problems(path)
        for status, (_, label) in zip(statuses(theory, questions, engine), questions, strict=True)
    ]
    return (
        len(right),
        f"{sum(right) / len(right):.1%}",
        figure(1000 * (time.process_time() - began) / len(right)),
    )


def run(options):
    rows = []
    for name in ("proofwriter", "prontoqa"):
        for path in sorted(options.data_set(name).glob("*.jsonl*")):
            if "programs" not in path.name:
                label = f"`{name}/{path.name.partition('.')[0]}`"
                rows.append([label, *measure(path, "fast"), *measure(path, "both")[1:]])
    return (
        "## Rule theories: ProofWriter and ProntoQA\n\n"
        "`benchmarks/templated_english.py` turns each theory into rule text, and `ask` answers true, false "
        "or unknown. This measures the reasoning, not the reading of free text. A time is CPU time a "
        "question, reading and the proof included.\n\n"
    ) + table(["File", "Questions", "Right, fast engine", "ms", "Right, with Z3 too", "ms"], rows)
