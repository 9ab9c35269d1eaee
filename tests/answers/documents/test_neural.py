"""How the models' opinions are used, with stand-ins for the models."""

import numpy as np

from veritool import InputError, Models, check_answer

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


def test_the_model_rejects_what_words_accept():
    assert check_answer("The flight was called.", EVIDENCE).passed
    assert claims("The flight was called.", Judge(0, 0.01, 0.99))[0].status == "contradicted"


def test_no_model_overrules_a_wrong_value():
    judge = Judge(1, 0, 0)
    assert claims("Meals cost $90.", judge)[0].status == "contradicted"
    assert judge.asked == []


def test_evidence_is_found_by_meaning():
    judge = Judge(1, 0, 0)
    claims("Food isn't complimentary.", judge, [f"Gate {n} is shut." for n in range(50)] + EVIDENCE)
    assert judge.asked == [("Meals cost $9.", "Food isn't complimentary.")]


def test_what_the_model_cannot_read_is_unchecked():
    found = claims("The flight was called off. It is overlong.", Judge(1, 0, 0))
    assert [claim.status for claim in found] == ["supported", "unchecked"]


def test_nothing_follows_from_no_evidence():
    assert not claims("The flight was called off.", Judge(1, 0, 0), [])[0].supported
