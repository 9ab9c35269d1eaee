import pytest

from veritool import EchoValidator


@pytest.mark.parametrize(
    "text", ["The order has shipped. Good. The order has shipped!", "It is " + "very " * 9, "and so on " * 4]
)
def test_repetition_is_caught_once(text):
    assert len(EchoValidator().validate(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Order 1 has shipped. Order 2 has shipped.",
        "Yes. Yes.",
        "```\nx = f(a, b)\nx = f(a, b)\n```",
        "0 " * 20,
        "- Cabin class: basic economy\n- Cabin class: basic economy",
    ],
)
def test_ordinary_answers_pass(text):
    assert EchoValidator().validate(text) == []


def test_echoing_an_earlier_message():
    validator = EchoValidator("What is the capital of France?")
    assert "100%" in validator.validate("what is the capital of France")[0].message
    assert validator.validate("Paris is the capital of France.") == []


def test_repeats_may_be_allowed():
    assert EchoValidator(max_repeats=2).validate("The order has shipped. " * 2) == []
