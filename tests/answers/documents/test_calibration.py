import pytest

from veritool import InputError, calibrate_answers, check_answer

EVIDENCE = "The old stone bridge over the river opened to heavy traffic after long repairs last spring."
EXTRAS = [
    "quietly",
    "with music",
    "with loud music",
    "with a loud brass band",
    "amid cheers",
    "at dawn",
    "again",
]
FAULTY = [f"The old stone bridge over the river opened {extra}." for extra in EXTRAS]
FAULTY += ["The stone bridge opened to trams.", "The river opened the bridge.", "The bridge opened 9 times."]


def test_each_held_out_fault_passes_at_most_at_the_rate():
    passes = 0
    for held_out in FAULTY:
        examples = [(answer, EVIDENCE, False) for answer in FAULTY if answer != held_out]
        threshold = calibrate_answers(examples, false_accept_rate=0.2).threshold
        passes += check_answer(held_out, EVIDENCE, threshold=threshold).passed
    assert 0 < passes <= 0.2 * len(FAULTY)


def test_the_price_in_false_alarms_is_reported():
    examples = [(answer, EVIDENCE, False) for answer in FAULTY]
    assert calibrate_answers(examples, false_accept_rate=0.2).false_alarms is None
    examples += [(EVIDENCE, EVIDENCE, True), ("A crossing resumed service.", EVIDENCE, True)]
    assert calibrate_answers(examples, false_accept_rate=0.2).false_alarms == 0.5


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([(FAULTY[0], EVIDENCE, False)], "needs 9 faulty examples, not 1"),
        ([("Hello!", EVIDENCE, False)] * 9, "assert nothing"),
        ([(FAULTY[0], EVIDENCE, "no")], "example 1"),
    ],
)
def test_a_rate_that_cannot_be_promised_is_refused(examples, message):
    with pytest.raises(InputError, match=message):
        calibrate_answers(examples, false_accept_rate=0.1)
