import math

import pytest

from veritool import CalibrationWarning, ConformalReasoner, GroundedReasoner, InputError, Uncalibrated


def claims(scores, relation="r"):
    return [("x", relation, str(score)) for score in scores]


def checker_of(**options):
    return ConformalReasoner(GroundedReasoner(), score=lambda _, __, object: float(object), **options)


@pytest.mark.parametrize("engine", ["fast", "smt", "both"])
def test_coverage_accepts_at_its_threshold_and_false_accepts_only_above(engine):
    checker = checker_of(engine=engine)
    checker.calibrate(claims(range(1, 20)), claims(range(-10, 9)))
    candidates = [str(score) for score in range(10)]
    assert checker.predict_set("x", "r", candidates=candidates) == set("23456789")
    assert checker.predict_set("x", "r", candidates=candidates, guarantee="false_accepts") == {"8", "9"}


def test_each_group_has_its_own_threshold_or_none():
    checker = checker_of(groups="relation")
    with pytest.warns(CalibrationWarning, match="in the group 'rare', no guarantee"):
        checker.calibrate(claims(range(1, 20), "low") + claims(range(101, 120), "high") + claims([5], "rare"))
    assert checker.accept("x", "low", "50") and not checker.accept("x", "high", "50")
    for relation in ("rare", "new"):
        with pytest.raises(Uncalibrated, match=relation):
            checker.accept("x", relation, "50")


def test_it_never_answers_uncalibrated():
    checker = checker_of()
    with pytest.raises(Uncalibrated):
        checker.predict_set("x", "r")
    checker.calibrate(claims(range(1, 20)))
    with pytest.raises(Uncalibrated, match="false claims"):
        checker.accept("x", "r", "1", guarantee="false_accepts")
    with pytest.raises(InputError, match="finite"):
        checker.calibrate(claims([math.nan]))
    with pytest.raises(Uncalibrated):
        checker.accept("x", "r", "1")


@pytest.mark.parametrize(
    ("true", "false"),
    [([0] * 8 + [1] * 11, []), ([3] * 19, []), ([-5] * 8 + [1] * 11, [-5] * 20), ([1, 2], [])],
)
def test_a_threshold_that_accepts_everything_is_no_guarantee(true, false):
    checker = checker_of()
    with pytest.warns(CalibrationWarning, match="no guarantee"):
        checker.calibrate(claims(true), claims(false))
    with pytest.raises(Uncalibrated, match="no guarantee"):
        checker.accept("x", "r", "1")


def test_too_few_false_claims_accept_nothing():
    checker = checker_of(guarantee="false_accepts", engine="both")
    with pytest.warns(CalibrationWarning, match="nothing is accepted"):
        checker.calibrate(false_claims=claims([1, 2]))
    assert not checker.accept("x", "r", "1000")


def test_diffusion_on_a_chain_and_a_warning_about_stated_claims():
    reasoner = GroundedReasoner()
    reasoner.add_facts((number, "before", number + 1) for number in range(40))
    checker = ConformalReasoner(reasoner, score="diffusion")
    checker.calibrate([(number, "before", number + 2 + number % 2) for number in range(30)])
    assert checker.predict_set("5", "before") == {"6", "7", "8"}
    assert not checker.accept("5", "before", "nobody")
    with pytest.warns(CalibrationWarning, match="1 of 30 true claims are stated facts"):
        checker.calibrate(
            [(0, "before", 1)] + [(number, "before", number + 2 + number % 2) for number in range(29)]
        )


@pytest.mark.parametrize("has_other_facts", [False, True])
def test_the_default_score_follows_the_chains_of_a_hierarchy(has_other_facts):
    reasoner = GroundedReasoner()
    reasoner.add_facts((node, "is_a", node // 2) for node in range(2, 64))
    if has_other_facts:
        reasoner.add_facts((node, "colour", f"shade{node % 3}") for node in range(2, 12))
        reasoner.declare("is_a", transitive=True)
    checker = ConformalReasoner(reasoner)
    checker.calibrate([(node, "is_a", node // (4 if node % 2 else 8)) for node in range(16, 60)])
    assert checker.predict_set("63", "is_a") == {"31", "15", "7"}
    assert (checker.score("20", "colour", "shade2") > 0) == has_other_facts


def test_a_score_that_lets_false_claims_pass_as_often_as_true_ones_is_warned_of():
    with pytest.warns(CalibrationWarning, match="10 of 10 false claims pass too"):
        checker_of().calibrate(claims(range(1, 40)), claims(range(10, 20)))


def test_candidates_are_a_list_and_not_the_letters_of_a_name():
    checker = checker_of()
    checker.calibrate(claims(range(1, 20)))
    with pytest.raises(InputError, match="a list of candidates"):
        checker.predict_set("x", "r", candidates="55")
