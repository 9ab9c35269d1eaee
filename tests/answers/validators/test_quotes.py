import pytest

from veritool import QuoteValidator

VALIDATOR = QuoteValidator(
    ["We won't raise prices by 1.5% this year, she said.", {"note": "Ships in\ntwo days"}]
)
MARKS = ['"{}"', "“{}”", "‘{}’", "'{}'", "«{}»", "„{}“", "\n> {}\n"]


@pytest.mark.parametrize("marks", MARKS)
@pytest.mark.parametrize(
    "words",
    ["we won’t raise prices", "We won't ... this year.", "ships in two days", "[They] won't raise prices"],
)
def test_a_true_quotation_passes(marks, words):
    assert VALIDATOR.validate(f"It says {marks.format(words)} there") == []


@pytest.mark.parametrize("marks", MARKS)
@pytest.mark.parametrize(
    "words",
    ["we will raise prices", "prices by 15%", "this year ... raise prices", "aise prices", "she said ships"],
)
def test_an_altered_one_fails(marks, words):
    assert len(VALIDATOR.validate(f"It says {marks.format(words)} there")) == 1


@pytest.mark.parametrize(
    "text",
    ["It's the users' choice, isn't it", 'A 15" or a 17" screen', '`print("hello there")`', 'A "fair" price'],
)
def test_other_uses_of_the_marks(text):
    assert VALIDATOR.validate(text) == []
