from veritool import CoverageValidator

EVIDENCE = [
    "The drug lowers blood pressure.",
    "The drug may damage the liver.",
    {"price": 40, "currency": "EUR"},
]


def test_ignored_evidence_is_named():
    [failure] = CoverageValidator(EVIDENCE).validate("The drug lowers blood pressure and costs 40 EUR.")
    assert "evidence 2" in failure.message and "liver" in failure.message


def test_evidence_is_used_by_its_words_or_by_citing_it():
    assert CoverageValidator(EVIDENCE).validate("It lowers pressure, risks liver damage and costs 40.") == []
    assert CoverageValidator(EVIDENCE).validate("It works, at some risk and cost [1-3].") == []


def test_a_share_may_be_enough():
    assert CoverageValidator(EVIDENCE, min_coverage=0.3).validate("It lowers blood pressure.") == []
    assert len(CoverageValidator(EVIDENCE, min_coverage=0.3).validate("It is a drug.")) == 3
    assert CoverageValidator([]).validate("Anything.") == []
