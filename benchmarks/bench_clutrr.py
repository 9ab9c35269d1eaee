"""Kinship composition on CLUTRR, from the given edges."""

from ast import literal_eval
from statistics import fmean

from benchmarks.report import plot, table
from veritool import CompositionTable
from veritool.files.tables import read_table


def examples(paths):
    rows = (row for path in sorted(paths) for _, row in read_table(path, {"edge_types": (), "target": ()}))
    return [(literal_eval(row["edge_types"]), row["target"]) for row in rows]


def share(count, total):
    return f"{count / total:.1%}" if total else "n/a"


def outcomes(folder):
    """For each test row: its length, whether it was answered, and whether the first relation is its label."""
    learned = CompositionTable.learn(examples(folder.glob("*_train.csv*")))
    return [
        (len(chain), learned.answer(chain) is not None, learned.compose(chain)[:1] == [label])
        for chain, label in examples(folder.glob("*_test.csv*"))
    ]


def summary(name, rows):
    answered = [is_right for _, is_answered, is_right in rows if is_answered]
    forced = share(sum(is_right for _, _, is_right in rows), len(rows))
    return [name, len(rows), share(len(answered), len(rows)), share(sum(answered), len(answered)), forced]


def run(options):
    folders = sorted(path for path in options.data_set("clutrr").iterdir() if path.is_dir())
    by_set = {f"`{folder.name}`": outcomes(folder) for folder in folders}
    everything = [row for rows in by_set.values() for row in rows]
    lengths = sorted({row[0] for row in everything})
    by_length = {f"{length} steps": [row for row in everything if row[0] == length] for length in lengths}
    groups = {**by_length, **by_set, "**all**": everything}
    curves = {
        label: {
            length: 100 * fmean(row[column] for row in everything if row[0] == length) for length in lengths
        }
        for column, label in ((1, "Answered"), (2, "Right, made to answer all"))
    }
    headers = ["Test rows", "Count", "Answered", "Right, of those", "Right, made to answer all"]
    return (
        "## Composition on CLUTRR\n\n"
        "Each set's table is learned from its training file and tried on its test files, from the given "
        "edges and not the stories. `answer` declines where the bracketings disagree, as the labels do: "
        "a wife's son's grandfather is a father in some rows and a father-in-law in others. Made to answer, "
        "the table gives the first relation of `compose`.\n\n"
        f"{table(headers, [summary(name, rows) for name, rows in groups.items()])}\n\n"
        f"{plot('depth', curves, x='Steps in the chain', y='Per cent of test rows')}"
    )
