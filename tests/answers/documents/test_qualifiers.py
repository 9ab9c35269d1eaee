"""What a passage says only under a heading's condition, or takes back, is not supported outright."""

import numpy as np
import pytest

from veritool import Models, check_answer

CLAIM = "The fee is waived."
QUALIFIED = [
    ("If the airline cancels:\n- The fee is waived.", "If the airline cancels:"),
    ("Rules. **For members only:**\r\n\r\n1. Bags are free.\r\n2. The fee is waived.", "members only:"),
    ("Common myths:\n* The fee is waived.", "Common myths:"),
    ("## Myths\n\nThe fee is waived.", "Myths"),
    ("Old terms (no longer valid):\nThe fee is waived.", "(no longer valid):"),
    ("Never tell a customer:\n- The fee is waived.", "Never tell a customer:"),
    ("The fee is waived. That is not true.", "That is not true"),
    ("The fee is waived. However, this claim is false.", "this claim is false"),
]


@pytest.mark.parametrize(("passage", "qualifier"), QUALIFIED)
def test_a_qualified_sentence_settles_nothing(passage, qualifier):
    (claim,) = check_answer(CLAIM, passage).claims
    assert claim.status == "unchecked" and claim.reason.endswith(qualifier)


@pytest.mark.parametrize(
    "evidence",
    [
        "Good to know:\n- The fee is waived.",
        "If the airline cancels:\n- Bags are free.\n\nThe fee is waived.",
        "If the airline cancels:\n- Bags are free.\nAlways:\n- The fee is waived.",
        "The fee is waived. It is wrong to charge it.",
        ["If the airline cancels:\n- The fee is waived.", CLAIM],
    ],
)
def test_a_sentence_outside_the_qualifier_is_supported(evidence):
    assert check_answer(CLAIM, evidence).passed


def test_the_question_may_state_the_condition():
    passage = "If the airline cancels:\n- The fee is waived."
    assert check_answer(CLAIM, passage, question="What if my flight is cancelled?").passed


class Credulous:
    """It reads past a condition, unless it is asked whether the claim is always true."""

    def __init__(self, always):
        self.always = always

    def embed(self, texts):
        return np.ones((len(texts), 1))

    def judge(self, pairs):
        return [self.always if claim.startswith("It is always true") else (1, 0, 0) for _, claim in pairs]


MODELS, OVERRULING = (
    Models(embedder=judge, entailment=judge) for judge in map(Credulous, [(0, 1, 0), (1, 0, 0)])
)
CONDITIONS = [
    ("Shipping is free for members.", "Shipping is free.", "What do members pay?"),
    ("If you pay online, the fee is waived.", "The fee is waived.", "What if I pay online?"),
    ("Returns are free unless the box is open.", "Returns are free.", "My box is shut. What do I pay?"),
    ("With --force, old files are overwritten.", "Old files are overwritten.", "What does --force do?"),
    ("In winter, the park closes at dusk.", "The park closes at dusk.", "When does it shut in winter?"),
    ("Rollbacks are automatic when a probe fails.", "Rollbacks are automatic.", "What if a probe fails?"),
    ("Clerks can approve payments under $500.", "Clerks can approve payments.", "What about $500?"),
    ("Hotfixes skip review only during an incident.", "Hotfixes skip review.", "And in an incident?"),
]


@pytest.mark.parametrize(("evidence", "answer", "question"), CONDITIONS)
def test_the_model_is_asked_whether_a_claim_holds_without_its_condition(evidence, answer, question):
    assert check_answer(answer, evidence).claims[0].status == "unchecked"
    assert not check_answer(answer, evidence, neural=MODELS).passed
    assert check_answer(answer, evidence, neural=OVERRULING).passed
    assert check_answer(answer, evidence, neural=MODELS, question=question).passed
    assert check_answer(evidence.replace(".", " too."), evidence, neural=MODELS).passed


@pytest.mark.models
@pytest.mark.parametrize(
    ("evidence", "answer"),
    [*(case[:2] for case in CONDITIONS), *((passage, CLAIM) for passage, _ in QUALIFIED)],
)
def test_the_real_model_does_not_read_past_a_qualifier(evidence, answer):
    assert not check_answer(answer, evidence, neural=True).passed


@pytest.mark.models
def test_the_real_model_lets_go_of_what_only_looks_like_a_condition():
    evidence, answer = "On Linux as on all systems, logs stay for a week.", "Logs stay for a week."
    assert "qualifies" in check_answer(answer, evidence).claims[0].reason
    assert check_answer(answer, evidence, neural=True).passed


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        ("In 1932, the bridge opened to cars.", "The bridge opened to cars."),
        ("In addition, the park has a lake.", "The park has a lake."),
        ("The fee is waived even if you pay late.", "The fee is waived."),
        ("Bags are free, but meals cost extra if you order late.", "Bags are free."),
    ],
)
def test_what_is_no_condition_may_be_dropped(evidence, answer):
    assert check_answer(answer, evidence, neural=MODELS).passed
