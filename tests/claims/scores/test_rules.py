import random

import pytest

from veritool import ConformalReasoner, GroundedReasoner, InputError, PathRuleScore
from veritool.claims.scores.network import Network
from veritool.claims.scores.paths import strength
from veritool.claims.scores.traits import Traits

PEOPLE = [(f"p{number}", number % 6) for number in range(240)]
SPEAKS = random.Random(0).sample([(person, "speaks", f"l{land}") for person, land in PEOPLE], len(PEOPLE))
WRONG = [(person, "speaks", f"l{(land + shift) % 6}") for person, land in PEOPLE for shift in (1, 2)]


@pytest.fixture(scope="module")
def reasoner():
    reasoner = GroundedReasoner()
    reasoner.add_facts((person, "lives", f"c{land}") for person, land in PEOPLE)
    reasoner.add_facts([*((f"c{land}", "language", f"l{land}") for land in range(6)), *SPEAKS[:180]])
    return reasoner


def test_a_planted_rule_is_found_and_separates_missing_facts_from_false_ones(reasoner):
    score = PathRuleScore(reasoner)
    assert "speaks(X, Y) :- lives(X, A), language(A, Y)." in [str(rule) for _, rule in score.rules("speaks")]
    assert min(score(*claim) for claim in SPEAKS[180:]) > max(score(*claim) for claim in WRONG)
    assert "speaks(X, l0) :- lives(X, c0)." in [str(rule) for _, rule in score.explain("p0", "speaks", "l0")]
    assert (score(*SPEAKS[0]), score("nobody", "speaks", "l0"), score("p0", "sings", "l0")) == (1, 0, 0)


def test_false_claims_that_train_the_score_do_not_calibrate_it(reasoner):
    checker = ConformalReasoner(reasoner, guarantee="false_accepts")
    checker.calibrate(false_claims=WRONG[:300])
    assert len(checker.threshold().scores) == 150
    assert all(checker.accept(*claim) for claim in SPEAKS[180:])
    assert sum(checker.accept(*claim) for claim in WRONG[300:]) < 0.2 * len(WRONG[300:])


def test_a_path_weighs_its_facts_and_never_passes_through_the_claim():
    network = Network([("a", "r", "b", 0.5), ("b", "r", "c", 0.5), ("c", "r", "d", 0.5)])
    a, b, c, d = map(network.entities.get, "abcd")
    assert (strength(network, (0, 0), a, c), strength(network, (0, 0, 0), a, d)) == (0.25, 0.125)
    assert strength(network, (0, 1, 0), a, b) == 0


def test_a_stated_fact_has_the_features_it_would_have_if_missing(reasoner):
    def features(facts):
        network = Network(facts)
        person, language = network.entities[SPEAKS[0][0]], network.entities[SPEAKS[0][2]]
        return Traits(network).features(person, network.steps["speaks"], language)

    without = [fact for fact in reasoner.facts() if fact[:3] != SPEAKS[0]]
    assert features(reasoner.facts()) == pytest.approx(features(without), abs=0.02)


def test_the_smallest_graphs():
    reasoner = GroundedReasoner()
    with pytest.raises(InputError, match="no facts"):
        PathRuleScore(reasoner)
    reasoner.add_fact("a", "r", "a", weight=0.5)
    assert 0.5 <= PathRuleScore(reasoner)("a", "r", "a") < 1
