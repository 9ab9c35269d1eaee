import functools
import itertools
import random

import pytest

from veritool import CompositionTable, GroundedReasoner, InputError

# The symmetries of a square, as permutations of its corners.
DIHEDRAL = [
    "".join(str((turn + sign * corner) % 4) for corner in range(4)) for turn in range(4) for sign in (1, -1)
]


def product(chain):
    return functools.reduce(lambda first, second: "".join(second[int(corner)] for corner in first), chain)


def random_chains(rng, count, lengths):
    return [rng.choices(DIHEDRAL, k=rng.choice(lengths)) for _ in range(count)]


@pytest.mark.parametrize("count", [10, 40, 400])
def test_a_table_is_sound_on_a_group_and_complete_once_covered(count):
    rng = random.Random(count)
    examples = [(chain, product(chain)) for chain in random_chains(rng, count, [2, 3, 3, 3, 4, 4])]
    table = CompositionTable.learn(examples)
    assert table.conflicts == []
    assert table.entries == CompositionTable.learn(examples[::-1]).entries
    for chain in [*itertools.product(DIHEDRAL, repeat=2), *random_chains(rng, 50, range(1, 12))]:
        assert table.compose(chain) in ([[product(chain)]] if count == 400 else [[product(chain)], []])


def test_inference_runs_to_a_fixpoint():
    table = CompositionTable.learn(
        [(list("dxy"), "e"), (list("abc"), "f"), (list("abdx"), "k"), (list("ab"), "g"), (list("dx"), "h")]
    )
    assert table.entries == {
        ("a", "b"): ["g"],
        ("d", "x"): ["h"],
        ("g", "c"): ["f"],
        ("g", "h"): ["k"],
        ("h", "y"): ["e"],
    }
    assert table.compose(["b", "a"]) == table.compose(["unheard of"]) == []


def test_conflicting_labels_are_reported_and_ranked():
    table = CompositionTable.learn([(["a", "b"], "c")] * 5 + [(["a", "b"], "d")])
    assert table.conflicts == [(("a", "b"), {"c": 5, "d": 1})]
    assert table.compose(["a", "b"]) == ["c", "d"]
    assert table.answer(["a", "b"]) is None


def test_the_majority_label_of_an_entry_carries_over_to_longer_chains():
    table = CompositionTable.learn(
        [(["a", "b"], "z")] * 50 + [(["a", "b"], "d"), (["same", "a"], "a"), (["x", "y"], "z")]
    )
    assert table.compose(["same", "a", "b"]) == ["z", "d"]


def test_a_label_that_the_table_contradicts_is_a_conflict():
    table = CompositionTable.learn([(["a", "a"], "a"), (["a", "a", "a"], "b")])
    assert table.conflicts == [(("a", "a", "a"), {"a": 0, "b": 1})]


def test_a_table_as_rules():
    reasoner = GroundedReasoner()
    reasoner.add_rules(CompositionTable.learn([(["wife", "father"], "father-in-law")]).rules())
    reasoner.add_facts([("al", "wife", "bea"), ("bea", "father", "cy")])
    assert reasoner.ask(("al", "father-in-law", "cy"))


@pytest.mark.parametrize("example", [("ab", "c"), ([], "c"), (["a"] * 201, "c"), (["a", None], "c"), "ab"])
def test_a_malformed_example_is_refused(example):
    with pytest.raises(InputError, match="example 1"):
        CompositionTable.learn([example])
