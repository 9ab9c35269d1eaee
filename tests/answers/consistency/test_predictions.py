import pytest

from veritool import InputError, Predictions


@pytest.fixture
def predictions():
    with Predictions() as record:
        yield record


@pytest.mark.parametrize(
    ("text", "result", "outcome"),
    [
        ("The build will pass", "The build passed", "right"),
        ("The build will pass", "The build failed", "wrong"),
        ("The build will pass", "The build did not pass", "wrong"),
        ("The build will not fail", "The build passed", "right"),
        ("The migration will take under 10 minutes", "The migration took 480 seconds", "right"),
        ("The migration will take under 10 minutes", "The migration took an hour", "wrong"),
        ("The order will arrive on May 3", "The order arrived on May 13", "wrong"),
        ("Revenue will be over $1M", "Revenue was $1,200,000", "right"),
        ("The build will pass", "The build will fail", "open"),
        ("The build will pass", "The build may have failed", "open"),
        ("The build will pass and the deploy will succeed", "The build passed", "open"),
    ],
)
def test_a_result_settles_a_prediction(predictions, text, result, outcome):
    assert predictions.settle(predictions.record(text, source="agent"), result).outcome == outcome
    assert predictions.trust("agent") == (0.5 if outcome == "wrong" else 1.0)
    assert len(predictions.pending()) == (outcome == "open")


def test_trust_follows_each_sources_record(predictions):
    trusts = []
    for was_right in (False, False, True):
        predictions.settle(predictions.record("It will rain", source="almanac").id, was_right)
        trusts.append(predictions.trust("almanac"))
    assert trusts == [1 / 2, 1 / 3, 2 / 4]
    assert predictions.trust("radar") == 1.0


def test_a_prediction_is_settled_once(predictions):
    prediction = predictions.record("It will rain", source="almanac")
    predictions.settle(prediction, False)
    with pytest.raises(InputError, match="settled already"):
        predictions.settle(prediction, True)
    with pytest.raises(InputError, match="no prediction"):
        predictions.settle("nope", True)
    with pytest.raises(InputError, match="asserts nothing"):
        predictions.record("Will it rain?", source="almanac")
