"""What the entailment model is given to read of a record."""

import numpy as np
import pytest

from veritool import Models, check_answer


class Listener:
    def __init__(self):
        self.premises = []

    def embed(self, texts):
        return np.ones((len(texts), 1))

    def judge(self, pairs):
        self.premises += [premise for premise, _ in pairs]
        return [(1, 0, 0)] * len(pairs)


def premise(claim, evidence):
    listener = Listener()
    check_answer(claim, evidence, neural=Models(embedder=listener, entailment=listener))
    return listener.premises[0]


@pytest.mark.parametrize(
    ("record", "claim", "told"),
    [
        ({"code": "FALL5", "valid": False}, "FALL5 won't work.", "Code: FALL5. It is not valid."),
        ({"room": "Elm", "has_sauna": "no"}, "Elm is plain.", "Room: Elm. It has no sauna."),
        ({"train": "S3", "delay": 0}, "S3 is punctual.", "Train: S3. It has no delay."),
        ({"job": "sync", "dry_run": True}, "Sync went ahead.", "Job: sync, dry run: yes. It did not happen."),
        ({"job": "sync", "exit": 0}, "Sync gave 0 back.", "Job: sync, exit: 0."),
        ({"box": "B1", "status": "in_transit"}, "B1 is moving.", "Box: B1, status: in transit."),
        ({"box": "B1", "weight_kg": 4}, "B1 is light.", "Box: B1, weight: 4 kg."),
        ({"fund": "Oak", "yield": 0.035}, "Oak pays 3.5%.", "Fund: Oak, yield: 3.5%."),
        (
            {"show": "Lear", "doors": "2027-02-03T20:00"},
            "Lear fills at 8 pm.",
            "Show: Lear, doors: 2027-02-03 8 pm.",
        ),
        ({"city": "Oslo", "temp_c": -3}, "Oslo enjoys 3°C.", "City: Oslo, temperature: -3°C."),
    ],
)
def test_a_record_is_told_in_prose(record, claim, told):
    assert premise(claim, record) == told


def test_a_plain_number_is_not_given_the_unit_that_is_claimed():
    assert premise("The Elm trail climbs 400 m.", {"trail": "Elm", "rise": 400}) == "Trail: Elm, rise: 400."


VANS = {"vans": [{"name": "Atlas", "price": 80, "qty": 2}, {"name": "Vento", "price": 65, "qty": 1}]}


@pytest.mark.parametrize(
    ("record", "claim", "working"),
    [
        ({"won": 7, "lost": 2}, "They won 7 of their total of 9 away games.", "Won: 7 of 9. Lost: 2 of 9."),
        ({"goal": 900, "saved": 640}, "You saved 640 of the goal and need 260 more.", "That leaves 260."),
        ({"data_gb": 20, "data_used_gb": 13}, "Little data is left.", "That leaves 7."),
        (
            VANS,
            "Two Atlas and a Vento will set you back a total of $225.",
            "2 Atlas and 1 Vento come to $225.",
        ),
        (VANS, "Atlas is the cheapest.", "Vento has the lowest price."),
        (
            {"talk": "Keynote", "start": "2027-02-03T09:00", "end": "2027-02-03T09:40"},
            "The keynote is over in 40 minutes.",
            "It lasts 40 minutes.",
        ),
    ],
)
def test_what_a_claim_works_out_is_worked_out_for_the_model(record, claim, working):
    assert working in premise(claim, record)


def test_a_tie_has_no_lowest():
    vans = {"vans": [{"name": "Atlas", "price": 80}, {"name": "Vento", "price": 80}]}
    assert "lowest" not in premise("Atlas is the cheapest.", vans)


def test_a_flag_that_the_claim_names_is_read_beside_the_prose():
    evidence = ["Roadside cover costs 9 dollars a day and includes towing.", {"booking": "B7", "cover": "no"}]
    assert premise("It includes roadside cover.", evidence).endswith("Booking: B7. It has no cover.")


def test_a_time_keeps_its_half_of_the_day():
    hours = {"desk": "Front", "weekdays": "9:00-21:00", "weekends": "9:00-21:00"}
    told = "Desk: Front, weekdays: 9 am-9 pm, weekends: 9 am-9 pm."
    assert premise("The front desk is staffed from 9 am to 9 pm.", hours) == told
    assert "9:00-21:00" in premise("The front desk is staffed from 9:00 to 21:00.", hours)
