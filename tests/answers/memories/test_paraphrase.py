import numpy as np
import pytest

from veritool import GroundCheck, Models
from veritool.answers.models import Entailment


class Credulous:
    """Finds everything alike and entailed, so that only the guards can refuse."""

    def embed(self, texts):
        return np.ones((len(texts), 1), dtype=np.float32)

    def judge(self, pairs):
        return [Entailment(0.99, 0.01, 0.0) for _ in pairs]


@pytest.mark.parametrize(
    ("memory", "answer", "passes"),
    [
        ("User works at Acme", "You draw a wage from Acme", True),
        ("User works at Acme", "You do not work at Acme", False),
        ("User works at Metallica", "You draw a wage from Meta", False),
        ("User lives in New Haven", "You call Haven home", False),
        ("User ran 5 km", "You jogged 50 km", False),
        ("User ran 5 km", "You jogged 5000 m", True),
        ("User's sister works at Acme", "You draw a wage from Acme", False),
        ("User might work at Acme", "You draw a wage from Acme", False),
        ("User no longer works at Acme", "You draw a wage from Acme", False),
        ("User works at Acme", "I draw a wage from Acme", False),
    ],
)
def test_a_model_cannot_change_a_name_a_number_or_the_subject(memory, answer, passes):
    checker = GroundCheck(neural=Models(embedder=Credulous(), entailment=Credulous()))
    report = checker.verify(answer, [memory])
    assert report.passed is passes
    assert report.claims[0].reason.endswith("(embedding match)") is passes


@pytest.mark.models
def test_the_real_models_read_paraphrases():
    memories = ["User works at Microsoft", "User does not eat any animal products", "User jogs every morning"]
    checker = GroundCheck(neural=True)
    assert checker.verify("You go running at the start of each day.", memories).passed
    assert not checker.verify("You eat cheese.", memories).passed
    assert not checker.verify("You founded Microsoft.", memories).passed
