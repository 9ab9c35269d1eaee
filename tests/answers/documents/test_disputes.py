import pytest

from veritool import EvidenceValidator, Memory, check_answer
from veritool.answers import Evidence

WINDOWS = ["The refund window is 30 days.", "The refund window is 60 days."]
JOBS = [Memory("a", "User works at Microsoft", 0.9, 1), Memory("b", "User works at Amazon", 0.9, 2)]
POLLS = [{"order_id": 1, "status": "pending"}, {"order_id": 1, "status": "cancelled"}]
BALANCES = [Evidence("bank", '{"balance": 5}', 0.9), Evidence("cache", '{"balance": 7}', 0.4)]


@pytest.mark.parametrize(
    ("evidence", "answer", "values", "must_disclose"),
    [
        (WINDOWS, "The refund window is 30 days.", {"30 days", "60 days"}, True),
        (WINDOWS, "The refund window is 30 days or 60 days.", {"30 days", "60 days"}, False),
        (" ".join(WINDOWS), "The refund window is 30 days.", {"30 days", "60 days"}, False),
        (JOBS, "You work at Amazon.", {"Amazon", "Microsoft"}, False),
        (JOBS, "You work at Microsoft.", {"Amazon", "Microsoft"}, True),
        (POLLS, "Order 1 is cancelled.", {"pending", "cancelled"}, False),
        (POLLS, "Order 1 is pending.", {"pending", "cancelled"}, True),
        ([{"balance": 5}, {"balance": 7}], "The balance is $7.", {"5", "7"}, False),
        (BALANCES, "The balance is $7.", {"5", "7"}, True),
    ],
)
def test_a_conflict_is_reported(evidence, answer, values, must_disclose):
    report = check_answer(answer, evidence)
    (detail,) = report.contradiction_details
    assert set(detail.values) == values
    assert report.requires_disclosure is must_disclose
    assert report.passed is not must_disclose


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        ([*WINDOWS, "Shipping is free."], "Shipping is free."),
        ([POLLS[0], {"order_id": 2, "status": "cancelled"}], "Order 1 is pending."),
        ([{"service": "api", "status": "ok"}, {"service": "web", "status": "failed"}], "The api is ok."),
        (
            [{"id": 1, "status": "shipped", "total": 5}, {"id": 1, "status": "active", "age": 9}],
            "It was shipped.",
        ),
        ([{"total": 40.5}, {"total": "40.50"}], "The total is $40.50."),
    ],
)
def test_other_subjects_and_other_spellings_are_no_conflict(evidence, answer):
    report = check_answer(answer, evidence)
    assert not report.faults and not report.contradiction_details


def test_the_detail_names_the_sources_and_the_latest_value():
    (detail,) = check_answer("Order 1 is pending.", POLLS).contradiction_details
    assert (detail.slot, detail.memory_ids, detail.most_recent_value) == ("status", ["1", "2"], "cancelled")


def test_the_validator_fails_on_an_undisclosed_conflict():
    (failure,) = EvidenceValidator(WINDOWS).validate("The refund window is 30 days.")
    assert "1 says 30 days, 2 says 60 days" in failure.message


@pytest.mark.parametrize(
    ("answer", "is_true"),
    [
        ("The balance of account A1 is 400.", True),
        ("The balance of account A1 is 900.", False),
        ("The owner of account A1 is Ann.", False),
        ("The balance of account A1 was 900.", True),
        ("The balance of account A1 went from 900 to 400.", True),
        ("The level on Monday is 12.", True),
    ],
)
def test_a_value_that_a_later_result_replaced(answer, is_true):
    results = [
        {"account_id": "A1", "owner": "Ann", "balance": 900},
        {"account_id": "A1", "owner": "Bo", "balance": 400},
        {"sensor_id": 4, "day": "Monday", "level": 12},
        {"sensor_id": 4, "day": "Tuesday", "level": 15},
    ]
    assert bool(check_answer(answer, results).faults) is not is_true


@pytest.mark.parametrize(
    ("key", "later", "earlier"),
    [("updated_at", "2026-03-02T10:05:00Z", "2026-03-02T11:00:00+01:00"), ("timestamp", 1000, 999)],
)
def test_results_are_ordered_by_the_times_that_they_give(key, later, earlier):
    polls = [{"id": "T-1", "status": "failed", key: later}, {"id": "T-1", "status": "pending", key: earlier}]
    assert check_answer("T-1 failed.", polls).passed
    assert check_answer("T-1 is pending.", polls).faults


def test_a_value_that_a_later_result_may_have_replaced_is_left_open():
    report = check_answer("The balance is $5.", [{"balance": 5}, {"balance": 7}])
    assert not report.passed and not report.faults
    invoices = [{"id": "INV-4", "status": "open", "due": 200}, {"id": "INV-4", "status": "paid", "due": 0}]
    assert not check_answer("The $200 due on INV-4 has been paid.", invoices).faults
