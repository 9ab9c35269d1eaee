"""True answers that reword their evidence, and false ones that are made of the same words."""

from pathlib import Path

import pytest

from veritool import GroundCheck, Memory, PersistentMemory, check_answer

BLOCKS = Path(__file__).with_name("rewordings.txt").read_text(encoding="utf-8").split("\n\n")[1:]
ALLOWED = {"+": {"passes"}, "+?": {"passes", "open"}, "-": {"open", "fault"}}


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block[:40])
def test_a_rewording_passes_and_a_falsehood_does_not(block):
    (kind, evidence), *cases = (line.split(" ", 1) for line in block.splitlines())
    for mark, answer in cases:
        if kind == "M":
            report = GroundCheck().verify(answer, evidence.split(" | "))
        else:
            report = check_answer(answer, evidence)
        assert ("passes" if report.passed else "fault" if report.faults else "open") in ALLOWED[mark], answer


def test_a_rewording_does_not_get_round_a_conflict():
    fees = ["Parking costs $15.", "Parking costs $20."]
    assert check_answer("The price of parking is $15.", fees[:1]).passed
    assert not check_answer("The price of parking is $15.", fees).passed

    memories = [Memory("old", "User swims on Mondays", 0.5, 1), Memory("new", "User no longer swims", 0.9, 2)]
    assert GroundCheck().verify("You go swimming on Mondays.", memories[:1]).passed
    assert not GroundCheck().verify("You go swimming on Mondays.", memories).passed


def test_a_store_finds_the_memory_that_is_reworded():
    with PersistentMemory() as store:
        store.extend(Memory(f"m{n}", f"User likes item {n}") for n in range(50))
        store.add("Norvik acquired Brightline")
        assert store.verify("Brightline was bought by Norvik.").passed
