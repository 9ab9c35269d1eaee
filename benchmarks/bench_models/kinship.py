"""CLUTRR by depth: the model reads the story, and the solver composes the same row's edges."""

import random
import re
from ast import literal_eval

from benchmarks.bench_clutrr import examples
from veritool import CompositionTable
from veritool.files.tables import read_table

DEPTHS = range(2, 11)
ROWS = 12
SET = "data_089907f8"
METHOD = (
    f"{ROWS} seeded test rows of `{SET}` at each depth, and the number answered rightly. A model reads the "
    "story, and its answer is the first kinship word that it writes. The solver is `CompositionTable`, "
    "made to answer. It is given the row's edges, so it is spared the reading."
)
HEADERS = ["Depth", *map(str, DEPTHS), "All"]
_COLUMNS = dict.fromkeys(("story", "query", "target", "edge_types"), ())


def sample(folder):
    chance = random.Random(0)
    files = [next((folder / SET).glob(f"1.{depth}_test.csv*")) for depth in DEPTHS]
    return [row for path in files for _, row in chance.sample(list(read_table(path, _COLUMNS)), ROWS)]


def _row(name, right):
    by_depth = [sum(right[start : start + ROWS]) for start in range(0, len(right), ROWS)]
    return [name, *by_depth, f"{sum(right) / len(right):.1%}"]


def solver_row(folder):
    table = CompositionTable.learn(examples((folder / SET).glob("*_train.csv*")))
    answers = [(table.compose(literal_eval(row["edge_types"])), row["target"]) for row in sample(folder)]
    return _row("solver", [answer[:1] == [target] for answer, target in answers])


def model_row(model, folder):
    kinship = re.compile(
        r"\b(?:(?:grand)?(?:father|mother|son|daughter)(?:-in-law)?|brother|sister|uncle|aunt|nephew|niece"
        r"|husband|wife)\b"
    )

    def is_right(row):
        first, second = literal_eval(row["query"])
        story = re.sub(r"[\[\]]", "", row["story"])
        answer = model(f"{story}\nWhat relative of {first} is {second}? Answer with one kinship word.")
        return kinship.findall(answer.lower())[:1] == [row["target"]]

    return _row(model.model, model.map(is_right, sample(folder))[0])
