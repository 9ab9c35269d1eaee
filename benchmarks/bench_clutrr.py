"""Kinship composition on CLUTRR, from the given edges."""

from ast import literal_eval
from collections import defaultdict

from benchmarks.report import table
from veritool import CompositionTable
from veritool.files.tables import read_table


def examples(paths):
    rows = (row for path in sorted(paths) for _, row in read_table(path, {"edge_types": (), "target": ()}))
    return [(literal_eval(row["edge_types"]), row["target"]) for row in rows]


def share(count, total):
    return f"{count / total:.1%}" if total else "n/a"


def scores(learned, rows):
    answered = [(answer, label) for chain, label in rows if (answer := learned.answer(chain)) is not None]
    right = sum(answer == label for answer, label in answered)
    first_right = sum(learned.compose(chain)[:1] == [label] for chain, label in rows)
    return [
        len(rows),
        share(len(answered), len(rows)),
        share(right, len(answered)),
        share(first_right, len(rows)),
    ]


def section(folder):
    learned = CompositionTable.learn(examples(folder.glob("*_train.csv*")))
    tests = examples(folder.glob("*_test.csv*"))
    by_length = defaultdict(list)
    for chain, label in tests:
        by_length[len(chain)].append((chain, label))
    rows = [[length, *scores(learned, group)] for length, group in sorted(by_length.items())]
    headers = ["Steps", "Rows", "Answered", "Right, of those", "Right, made to answer all"]
    return (
        f"`{folder.name}`: {len(learned.entries)} entries and {len(learned.conflicts)} conflicts.\n\n"
        + table(headers, [*rows, ["**all**", *scores(learned, tests)]])
    )


def run(options):
    folders = sorted(path for path in options.data_set("clutrr").iterdir() if path.is_dir())
    introduction = (
        "## Composition on CLUTRR\n\n"
        "Each table is learned from its set's training file and tried on its test files, from the given edges and "
        "not the stories. `answer` declines where the bracketings disagree, as the labels themselves do: a wife's "
        "son's grandfather is a father in some rows and a father-in-law in others. Made to answer, the table gives "
        "the first relation of `compose`."
    )
    return "\n\n".join([introduction, *map(section, folders)])
