import pytest
import regex

from veritool.analysis.patterns import samples


@pytest.mark.parametrize(
    "pattern",
    [
        r"^yes\b",
        r"@example[.]com$",
        r"^#W\d{7}$",
        r"(?<![\w.-])git(\s+-C\s+\S+)*\s+push(?![\w-])",
        r"[^a-z]x+?",
    ],
)
def test_every_sample_matches(pattern):
    assert samples(pattern) and all(regex.search(pattern, text) for text in samples(pattern))


@pytest.mark.parametrize("pattern", [r"\p{Greek}", "a(?!b)b"])
def test_there_may_be_none(pattern):
    assert samples(pattern) == ()
