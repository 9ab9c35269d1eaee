import pytest

from veritool import CitationValidator, InputError

VALIDATOR = CitationValidator(valid_source_ids={1, "2", 3})


@pytest.mark.parametrize(
    "citation",
    [
        "[9]",
        "[1, 9]",
        "[1,9]",
        "[1-9]",
        "[1–4]",
        "[^9]",
        "[1; 9]",
        "[1 and 9]",
        "[3-1]",
        "[0]",
        "[Source 9]",
        "[^note]",
        "【9†source】",
        "[9, p. 4]",
        "[1-999999999999]",
    ],
)
def test_a_missing_source_is_caught(citation):
    [failure] = VALIDATOR.validate(f"It is so {citation}.")
    assert failure.span == (9, 9 + len(citation))


@pytest.mark.parametrize(
    "text",
    [
        "So [1][9].",
        "It is blue[9].",
        "It is blue[1][9].",
        "Paris[9] is big",
        "So.[9]",
        "In 2020[9].",
        "See [9](https://a.example)",
        "```\nnever closed [9]",
    ],
)
def test_wherever_it_stands(text):
    assert len(VALIDATOR.validate(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "So [1], [2, 3], [1-3], [^2] and [01].",
        "Use argv[0].",
        "sys.argv[9] is it",
        "matrix[7][8] = 1",
        "f(x)[9]",
        "Read scores[7] for it",
        "`see [9]`",
        "```\nx = [9]\n```",
        "- [x] done [sic]",
        "Smith [2020]",
        "On [2024-01-05]",
        "in the range [0, 1]",
        "https://a.example/?q=[9]",
    ],
)
def test_valid_citations_and_code_pass(text):
    assert VALIDATOR.validate(text) == []


def test_named_sources():
    validator = CitationValidator(["doc-1", "handbook"])
    assert validator.validate("So [doc-1], [Handbook] and [see below].") == []
    assert len(validator.validate("So [doc-7], [handbook, manual] and [4].")) == 3


def test_a_citation_may_be_required():
    assert CitationValidator([1], required=True).validate("No source.")
    with pytest.raises(InputError, match="expected a list"):
        CitationValidator("12")
