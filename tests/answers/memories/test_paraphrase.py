import numpy as np
import pytest

from veritool import GroundCheck, Models
from veritool.answers.models import Entailment


class Credulous:
    """Finds everything alike and entailed, so that only the guards can refuse."""

    def __init__(self, entailed=0.99):
        self.entailed = entailed

    def embed(self, texts):
        return np.ones((len(texts), 1), dtype=np.float32)

    def judge(self, pairs):
        return [Entailment(self.entailed, 1 - self.entailed, 0.0) for _ in pairs]


@pytest.mark.parametrize(
    ("memory", "answer", "passes"),
    [
        ("User works at Acme", "You draw a wage from Acme", True),
        ("User works at Acme", "You do not work at Acme", False),
        ("User works at Metallica", "You draw a wage from Meta", False),
        ("User's budget is £38,000", "You have set £38k aside", True),
        ("User translates from Dutch", "You do Dutch-to-English work", True),
        ("User ran 5 km", "You jogged 50 km", False),
        ("User ran 5 km", "You jogged 5000 m", True),
        ("User drives a Toyota Corolla", "You get about in a Toyota", True),
        ("User's daughter turns 6 in May", "Her sixth birthday is in May", True),
        ("User's daughter turns 6 in May", "Her 7th birthday is in May", False),
        ("User flies out on 2027-05-01", "You take off on May 1", True),
        ("User flies out on 2027-05-01", "You take off on May 11", False),
        ("User's class is at 18:00", "You sit down to learn at 6 pm", True),
        ("User's class is at 18:00", "You sit down to learn at 7 pm", False),
        ("Sam is a pilot", "You fly planes for a living", False),
        ("User works at Acme", "I draw a wage from Acme", False),
    ],
)
def test_a_model_cannot_change_a_name_a_number_or_the_subject(memory, answer, passes):
    checker = GroundCheck(neural=Models(embedder=Credulous(), entailment=Credulous()))
    report = checker.verify(answer, [memory])
    assert report.passed is passes
    assert report.claims[0].reason.endswith("(embedding match)") is passes


def test_the_model_must_be_fairly_sure():
    checker = GroundCheck(neural=Models(embedder=Credulous(), entailment=Credulous(0.8)))
    assert not checker.verify("You draw a wage from Acme", ["User works at Acme"]).passed


@pytest.mark.models
@pytest.mark.parametrize(
    ("memory", "answer"),
    [
        ("User's sister works at Acme", "You draw a wage from Acme"),
        ("User might work at Acme", "You draw a wage from Acme"),
        ("User no longer works at Acme", "You draw a wage from Acme"),
        ("User will move to Denver if she gets the job", "You will move to Denver"),
        ("User doesn't drink coffee after noon", "You don't drink coffee"),
        ("User's daughter turns 6 in May", "Her seventh birthday is in May"),
    ],
)
def test_the_real_model_refuses_what_a_memory_does_not_quite_say(memory, answer):
    assert not GroundCheck(neural=True).verify(answer, [memory]).passed


@pytest.mark.models
@pytest.mark.parametrize(
    ("memory", "true", "false"),
    [
        ("User's sister Ana lives in Madrid", "You have a sister in Madrid.", "You have a home in Madrid."),
        ("User is saving up to buy a house", "You're putting money aside for a home.", "You own a home."),
        ("Пользователь живёт в Казани.", "Вы живёте в Казани.", "Вы живёте в Москве."),
        ("Der Nutzer raucht nicht.", "Du rauchst nicht.", "Du rauchst."),
    ],
)
def test_the_real_model_has_the_last_word(memory, true, false):
    checker = GroundCheck(neural=True)
    assert checker.verify(true, [memory]).passed and not checker.verify(false, [memory]).passed


@pytest.mark.models
def test_the_real_models_read_paraphrases():
    memories = ["User works at Microsoft", "User does not eat any animal products", "User jogs every morning"]
    checker = GroundCheck(neural=True)
    assert checker.verify("You go running at the start of each day.", memories).passed
    assert not checker.verify("You eat cheese.", memories).passed
    assert not checker.verify("You founded Microsoft.", memories).passed


@pytest.mark.models
def test_what_has_ended_is_not_so_now():
    checker, memories = GroundCheck(neural=True), ["User was a nurse until 2020"]
    assert not checker.verify("You work in nursing.", memories).passed
    assert checker.verify("You have worked in nursing.", memories).passed


@pytest.mark.models
def test_a_clause_may_rest_on_two_memories():
    checker, memories = GroundCheck(neural=True), ["User has asthma", "User runs three times a week"]
    assert checker.verify("You run three times a week despite having asthma.", memories).passed
    assert not checker.verify("You have asthma attacks three times a week.", memories).passed
    memories = ["User has applied for a job at Northwind", "Has not heard back yet"]
    assert checker.verify("You are still waiting to hear from Northwind.", memories).passed


def test_the_model_is_told_the_sum_that_a_figure_rests_on():
    class Literal(Credulous):
        def judge(self, pairs):
            self.entailed = float(pairs[0][0].endswith("$1,450 plus $300 is $1,750."))
            return super().judge(pairs)

    checker = GroundCheck(neural=Models(embedder=Credulous(), entailment=Literal()))
    memories = ["User's rent is $1,450", "User saves $300"]
    assert checker.verify("Rent and savings take $1,750.", memories).passed
    assert not checker.verify("Rent and savings take $1,850.", memories).passed


def test_the_model_is_asked_whether_a_claim_holds_without_its_condition():
    class Listener(Credulous):
        def judge(self, pairs):
            self.asked = pairs
            return super().judge(pairs)

    model = Listener()
    checker = GroundCheck(neural=Models(embedder=model, entailment=model))
    assert checker.verify("You don't drink coffee", ["User doesn't drink coffee after noon"]).passed
    assert model.asked == [
        ("You don't drink coffee after noon.", "It is always true that you don't drink coffee.")
    ]
