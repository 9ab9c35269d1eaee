import pytest

from tests.agent.scripted import Scripted
from veritool import GroundedReasoner, Reply, ask_facts, extract_facts

TEXT = "Beagles are dogs. A dog is a mammal."
FACTS = [("beagle", "is_a", "dog"), ("Dog", "is_a", "mammal")]


@pytest.mark.parametrize(
    "reply",
    [
        '[["beagle", "is_a", "dog"], ["Dog", "is_a", "mammal"]]',
        'Sure:\n```json\n{"facts": [["beagle", "is_a", "dog"], ["Dog", "is_a", "mammal"]]}\n```',
        '{"subject": "beagle", "relation": "is_a", "object": "dog"}\n["Dog", "is_a", "mammal"]',
    ],
)
def test_facts_are_read_and_chained(reply):
    found = extract_facts(Scripted(reply), TEXT)
    assert (found.facts, found.rejected) == (FACTS, [])
    assert found.reasoner.verify("beagle", "mammal", via="is_a")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ('[["dog", "is_a", "reptile"]]', "does not name 'reptile'"),
        ('[["dog", "eats", "mammal"]]', "not one of the relations"),
        ('[["dog", "mammal"]]', "expected a subject"),
        ('[["dog", "is_a", null]]', "object"),
        ("Dogs are nice.", "no triples"),
        (Reply('[["dog", "is_a", "mam', cut_off=True), "cut off"),
    ],
)
def test_what_is_dropped_is_listed(reply, cause):
    found = extract_facts(Scripted(reply), TEXT, relations=["is_a"])
    assert found.facts == [] and cause in found.rejected[0][1]


def test_a_long_text_is_read_whole_in_passages():
    model = Scripted("[]")
    extract_facts(model, f"{TEXT} " * 300)
    assert len(model.asked) == 3 and "".join(model.asked).count("Beagles") == 300


def test_one_hop_questions_fill_the_callers_reasoner():
    reasoner, model = GroundedReasoner(), Scripted("A beagle is a dog.", "Mammal", "I don't know.")
    names = ["beagle", "dog", "mammal"]
    found = ask_facts(model, "What is a {}?", names, relation="is_a", objects=names, reasoner=reasoner)
    assert model.asked[1] == "What is a dog?" and len(found.rejected) == 1
    assert reasoner.verify("beagle", "mammal", via="is_a").proof == names
