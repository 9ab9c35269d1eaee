"""How the models' opinions are used, with stand-ins for the models."""

import numpy as np
import pytest

from veritool import InputError, Models, check_answer, check_reply

EVIDENCE = ["The flight was called off.", "Meals cost $9."]


class Embedder:
    def embed(self, texts):
        return np.array(
            [[1.0, 0.0] if "meal" in text.lower() or "food" in text.lower() else [0.0, 1.0] for text in texts]
        )


class Judge:
    def __init__(self, *verdict):
        self.verdict, self.asked = verdict, []

    def judge(self, pairs):
        if any("overlong" in hypothesis for _, hypothesis in pairs):
            raise InputError("too long")
        self.asked += pairs
        return [self.verdict] * len(pairs)


def claims(text, judge, evidence=EVIDENCE):
    return check_answer(text, evidence, neural=Models(embedder=Embedder(), entailment=judge)).claims


def test_the_model_accepts_a_paraphrase():
    assert not check_answer("The flight got scrubbed.", EVIDENCE).passed
    assert claims("The flight got scrubbed.", Judge(0.99, 0.01, 0))[0].supported


def test_the_model_has_the_last_word_on_prose():
    evidence = ["Ann works at Acme."]
    assert check_answer("Ann is employed by Acme.", evidence).passed
    assert claims("Ann is employed by Acme.", Judge(0, 0.01, 0.99), evidence)[0].status == "contradicted"
    assert check_answer("Globex bought Acme.", "Acme bought Globex.").faults
    assert claims("Globex bought Acme.", Judge(0.8, 0.2, 0), ["Acme bought Globex."])[0].score == 0.8


def test_irrelevant_passages_do_not_reach_the_model():
    alone, padded = Judge(0.3, 0.7, 0), Judge(0.3, 0.7, 0)
    claims("Meals are cheap.", alone, EVIDENCE[1:])
    claims("Meals are cheap.", padded, [f"Gate {n} is shut." for n in range(10)] + EVIDENCE[1:])
    assert alone.asked == padded.asked != []


def test_one_word_in_common_does_not_make_a_passage_relevant():
    alone, padded = Judge(0.3, 0.7, 0), Judge(0.3, 0.7, 0)
    claims("Meals on the train are free.", alone, ["Meals are served on the train."])
    claims("Meals on the train are free.", padded, ["Meals are served on the train.", "Shipping is free."])
    assert alone.asked == padded.asked != []


def test_a_record_that_one_claim_names_is_read_for_the_others():
    judge = Judge(1, 0, 0)
    claims("Order 12 is on its way. It should land in Denver soon.", judge, [{"order": 12, "city": "Denver"}])
    assert ("Order: 12, city: Denver.", "It should land in Denver soon.") in judge.asked


def test_words_that_add_no_fact_are_not_put_to_the_model():
    judge = Judge(1, 0, 0)
    claims("The flight was also successfully scrubbed.", judge)
    assert judge.asked == [("The flight was called off.", "The flight was scrubbed.")]


@pytest.mark.parametrize(("second", "passes"), [((0.8, 0.2, 0), True), ((0.3, 0.7, 0), False)])
def test_a_failed_claim_is_read_on_a_wider_premise_with_no_room_for_doubt(second, passes):
    class ByPremise:
        def judge(self, pairs):
            return [second if "food" in premise else (0, 1, 0) for premise, _ in pairs]

    evidence = ["Meals are served on the train.", "Nobody pays for food."]
    found = claims("Meals on the train are free. " * 5, ByPremise(), evidence)
    assert [claim.supported for claim in found] == [passes] * 5


def test_another_language_gets_no_room_for_doubt():
    found = claims("Das Hotel hat eine Sauna. " * 5, Judge(0.3, 0.7, 0), ["Das Hotel hat einen Pool."])
    assert [claim.status for claim in found] == ["unsupported"] * 5


def test_records_are_read_as_prose_without_what_was_replaced():
    judge = Judge(1, 0, 0)
    claims("Job 7 fell over.", judge, [{"job_id": 7, "status": "running"}, {"job_id": 7, "status": "failed"}])
    assert judge.asked == [("Job id: 7, status: changed to failed. It did not happen.", "Job 7 fell over.")]


def test_a_long_answer_gets_room_for_doubt_and_none_for_an_invention_or_a_contradiction():
    answer = "The flight was scrubbed. " * 5
    assert all(claim.supported for claim in claims(answer, Judge(0.3, 0.7, 0)))
    assert not any(claim.supported for claim in claims(answer, Judge(0.1, 0.9, 0)))
    assert not any(claim.supported for claim in claims(answer, Judge(0.3, 0, 0.7)))
    assert not claims("The flight got scrubbed.", Judge(0.3, 0.7, 0))[0].supported


def test_a_reply_fails_only_if_the_model_is_sure_of_a_contradiction():
    def passes(*verdict):
        models = Models(embedder=Embedder(), entailment=Judge(*verdict))
        return check_reply("The flight was called on.", EVIDENCE, models).passed

    assert passes(0, 1, 0) and passes(0, 0.3, 0.7) and not passes(0, 0, 1)


@pytest.mark.models
def test_the_real_models():
    evidence = [
        "Guests may cancel free of charge up to 48 hours before check-in.",
        {"room": "Elm", "booked": True},
    ]
    assert check_answer("Cancelling two days before check-in costs nothing.", evidence, neural=True).passed
    assert not check_answer("Breakfast is served in the room.", evidence, neural=True).passed
    assert not check_reply("Guests must pay a charge to cancel.", evidence, neural=True).passed


@pytest.mark.models
def test_the_real_models_see_a_change_and_ignore_a_stray_word():
    orders = [{"order_id": "A1", "address": "9 Elm Way"}, {"order_id": "A1", "address": "4 Oak Row"}]
    assert check_answer("Order A1's address has been successfully updated.", orders, neural=True).passed
    evidence = [{"memory_used_gb": 14, "memory_total_gb": 16}, "Premium members get free shipping."]
    assert not check_answer("14 GB of memory is free.", evidence, neural=True).passed


def test_no_model_overrules_a_wrong_value():
    judge = Judge(1, 0, 0)
    assert claims("Meals cost $90.", judge)[0].status == "contradicted"
    assert judge.asked == []


def test_evidence_is_found_by_meaning():
    judge = Judge(1, 0, 0)
    claims("Food isn't complimentary.", judge, [f"Gate {n} is shut." for n in range(50)] + EVIDENCE)
    assert judge.asked == [("Meals cost $9.", "Food isn't complimentary.")]


def test_what_the_model_cannot_read_is_unchecked():
    found = claims("The flight was called off. The flight is overlong.", Judge(1, 0, 0))
    assert [claim.status for claim in found] == ["supported", "unchecked"]


def test_nothing_follows_from_no_evidence():
    assert not claims("The flight was called off.", Judge(1, 0, 0), [])[0].supported


def test_the_model_decides_a_changed_foreign_word_unless_it_is_a_denial():
    assert claims("Die Brücke ist offen.", Judge(0.98, 0.02, 0), ["Die Brücke ist geöffnet."])[0].supported
    assert not claims("Die Brücke ist nicht offen.", Judge(0.98, 0.02, 0), ["Die Brücke ist offen."])[
        0
    ].supported


@pytest.mark.models
@pytest.mark.parametrize(
    ("evidence", "right", "wrong"),
    [
        (
            ["Towing costs 9 dollars a day and includes a lift home.", {"booking": "B7", "towing": "no"}],
            "It does not include towing.",
            "It includes towing.",
        ),
        (
            {"voucher": "FALL5", "valid": False},
            "The voucher FALL5 won't work.",
            "You can use the voucher FALL5.",
        ),
        (
            {"vans": [{"name": "Atlas", "price": 80}, {"name": "Vento", "price": 65}]},
            "Vento is the cheapest van.",
            "Atlas is the cheapest van.",
        ),
        (
            {"data_gb": 20, "data_used_gb": 13},
            "You have 7 GB of data left.",
            "You have 13 GB of data left.",
        ),
        ("Smlouva už platí.", "Smlouva platí.", "Smlouva už neplatí."),
    ],
)
def test_the_real_models_read_records_and_a_denial_within_a_word(evidence, right, wrong):
    assert check_answer(right, evidence, neural=True).passed
    assert not check_answer(wrong, evidence, neural=True).passed


def test_a_passage_on_another_subject_lends_no_figure():
    judge, warranty = Judge(0, 1, 0), "The warranty covers defects."
    claims("The warranty lasts 5 years.", judge, [warranty, "A parliament lasts 5 years."])
    assert {premise for premise, _ in judge.asked} == {warranty}
    claims("The warranty lasts 5 years.", judge, [warranty, "Cover for defects lasts 5 years."])
    assert judge.asked[-1][0] == f"{warranty} Cover for defects lasts 5 years."


@pytest.mark.parametrize(
    ("reply", "evidence"),
    [
        (
            "I am unable to cancel the trip for a change of plans.",
            "The trip is cancelled for a change of plans.",
        ),
        ("The origin cannot be changed.", "Trips are modified without a change of origin."),
        ("The booking is confirmed.", "Before the booking is confirmed, list its details."),
        (
            "The new mug is a large one.",
            {"items": [{"mug": "new", "size": "small"}, {"mug": "old", "size": "large"}]},
        ),
    ],
)
def test_in_a_reply_the_model_is_not_asked_about_what_cannot_conflict(reply, evidence):
    judge = Judge(0, 0, 1)
    assert check_reply(reply, [evidence], Models(embedder=Embedder(), entailment=judge)).passed
    assert judge.asked == []


def test_in_a_reply_a_flag_outweighs_a_sentence_on_the_general_case():
    class ByPremise:
        def judge(self, pairs):
            return [(1, 0, 0) if "has no towing" in premise else (0, 0, 1) for premise, _ in pairs]

    models, terms = (
        Models(embedder=Embedder(), entailment=ByPremise()),
        "Full cover includes towing and a lift.",
    )
    assert not check_reply("Your cover does not include towing.", [terms], models).passed
    assert check_reply("Your cover does not include towing.", [terms, {"towing": "no"}], models).passed


def test_a_record_of_another_thing_lends_no_figure():
    judge = Judge(0, 1, 0)
    claims("The fee is $25.", judge, ["There is a fee.", {"book": "Emma", "price": 25}])
    assert {premise for premise, _ in judge.asked} == {"There is a fee."}
