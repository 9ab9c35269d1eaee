"""The labelled sets, each read into one shape."""

import csv
import gzip
import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.report import Options


@dataclass(frozen=True)
class Example:
    source: str
    evidence: object
    answer: str
    clean: bool
    # Where people marked the fault, if the set says.
    spans: tuple[tuple[int, int], ...] | None = None
    is_of_memories: bool = False

    @property
    def half(self) -> int:
        """Answers that share a source fall in the same half. The checks were developed on half 0."""
        return draw("half", self.source) % 2


def draw(*key: str) -> int:
    """A number that looks random and is the same on every run."""
    return int.from_bytes(hashlib.sha256("\0".join(key).encode()).digest()[:6])


def records(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _prose(tokenised):
    """These sets are stored as tokens, and users have prose."""
    marks = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"'}
    text = re.sub("|".join(marks), lambda found: marks[found[0]], tokenised)
    return re.sub(r" (?=[,.;:!?)\]](?: |$)|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[(\[]) ", "", text)


def _begin(options):
    for path in sorted(options.data_set("begin_wow").glob("*.tsv.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row["begin_label"] != "Generic":
                    clean = row["begin_label"] == "Fully attributable"
                    yield Example(
                        row["knowledge"].lower(), _prose(row["knowledge"]), _prose(row["response"]), clean
                    )


def _fever(options):
    for path in sorted(options.data_set("fever_symmetric").glob("*.jsonl.gz")):
        for row in records(path):
            # The three pairs derived from a FEVER pair carry its id and a suffix.
            name = str(row["id"])
            source = name[:-7] if name[-7:-1] == "000000" else name
            yield Example(source, _prose(row["evidence"]), _prose(row["claim"]), row["label"] == "SUPPORTS")


def _qags(options, part):
    for row in records(options.data_set("qags") / f"mturk_{part}.jsonl.gz"):
        for sentence in row["summary_sentences"]:
            votes = [vote["response"] == "yes" for vote in sentence["responses"]]
            yield Example(row["article"], row["article"], sentence["sentence"], 2 * sum(votes) > len(votes))


def _ragtruth(options, part):
    for row in records(options.data_set("ragtruth") / f"{part}.jsonl.gz"):
        evidence = row["source"]["passages"] if part == "qa" else row["source"]
        for response in row["responses"]:
            spans = tuple((label["start"], label["end"]) for label in response["labels"])
            yield Example(str(row["source_id"]), evidence, response["response"], not spans, spans)


def _faithbench(options):
    for row in records(options.data_set("faithbench") / "samples.jsonl.gz"):
        labels = [label for note in row["annotations"] for label in note["label"]]
        clean = not any(label.startswith("Unwanted") for label in labels)
        yield Example(row["source"], row["source"], row["summary"], clean)


def _everyday(options):
    for case in yaml.safe_load(Path(__file__).with_name("everyday.yaml").read_text(encoding="utf-8")):
        for label in ("clean", "faulty"):
            for answer in case[label]:
                yield Example(answer, case["evidence"], answer, label == "clean")


def _pairs(file_name):
    kinds = yaml.safe_load(Path(__file__).with_name(file_name).read_text(encoding="utf-8"))
    for kind, rows in kinds.items():
        for evidence, *answers in rows:
            for answer, clean in zip(answers, (True, False), strict=True):
                yield Example(answers[0], evidence, answer, clean, is_of_memories=kind == "memories")


READERS = {
    "BEGIN": _begin,
    "FEVER-Symmetric": _fever,
    "QAGS CNN/DM": lambda options: _qags(options, "cnndm"),
    "RAGTruth QA": lambda options: _ragtruth(options, "qa"),
    "RAGTruth summary": lambda options: _ragtruth(options, "summary"),
    "RAGTruth data-to-text": lambda options: _ragtruth(options, "data2txt"),
    "QAGS XSum": lambda options: _qags(options, "xsum"),
    "FaithBench": _faithbench,
    "Everyday answers": _everyday,
    "Everyday pairs": lambda options: _pairs("pairs.yaml"),
    "Blind pairs": lambda options: _pairs("blind_pairs.yaml"),
}


def load(name: str, options: Options) -> list[Example]:
    return list(READERS[name](options))
