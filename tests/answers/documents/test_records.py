"""Typed comparison with JSON: flags, states and figures, each within the record that is spoken of."""

import pytest

from veritool import InputError, check_answer

ORDERS = {
    "orders": [
        {
            "order_id": 12,
            "status": "delivered",
            "total": 50,
            "quantity": 4,
            "gift_wrap": True,
            "carrier": "UPS",
        },
        {
            "order_id": 13,
            "status": "pending",
            "total": 19.99,
            "quantity": 1,
            "gift_wrap": False,
            "carrier": "DHL",
        },
    ]
}
CAFE = {
    "name": "Juniper",
    "address": "9 State Street",
    "hours": {"Monday": "9:0-17:0", "Tuesday": "9:0-17:0", "Wednesday": "9:0-17:0", "Saturday": "10:30-14:0"},
    "parking": {"street": False, "garage": True},
    "OutdoorSeating": False,
    "TakeOut": True,
    "WiFi": "no",
    "Music": None,
    "stars": 4.5,
}
JOB = {"status": "failed", "timeout_ms": 1500, "cost_cents": 250, "error_rate": 0.05, "is_retryable": False}


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        (ORDERS, "Order 12 was delivered."),
        (ORDERS, "Order 13 has not been delivered."),
        (ORDERS, "The total of order 13 is $19.99."),
        (ORDERS, "Order 12 was delivered and order 13 is pending."),
        (ORDERS, "Order 12 has gift wrap."),
        (ORDERS, "The carrier for order 13 is DHL."),
        (CAFE, "Juniper is at 9 State Street."),
        (CAFE, "It offers takeout but no outdoor seating."),
        (CAFE, "Wi-Fi is not available."),
        (CAFE, "There is garage parking, but street parking is not available."),
        (JOB, "The job failed."),
        (JOB, "The timeout is 1.5 seconds."),
        (JOB, "It cost $2.50."),
        (JOB, "The error rate is 5%."),
        (JOB, "It is not retryable."),
        ({"success": True}, "It succeeded."),
        ({"results": []}, "There are no results."),
        ({"in_stock": True, "price": 19.99}, "The product is in stock and costs $19.99."),
        ({"in_stock": False}, "It is out of stock."),
    ],
)
def test_supported(evidence, answer):
    assert check_answer(answer, evidence).passed


@pytest.mark.parametrize(
    ("evidence", "answer", "reason"),
    [
        (ORDERS, "Order 13 was delivered.", "orders[1].status is pending"),
        (ORDERS, "Order 12 has not been delivered.", "orders[0].status is delivered"),
        (ORDERS, "Order 12 is pending and order 13 was delivered.", "status is"),
        (ORDERS, "The total of order 13 is $50.", "orders[1].total is 19.99"),
        (ORDERS, "The total of order 12 is $4.", "orders[0].total is 50"),
        (ORDERS, "Order 13 has gift wrap.", "orders[1].gift_wrap is false"),
        (ORDERS, "The carrier for order 13 is UPS.", "DHL"),
        (CAFE, "It has outdoor seating.", "OutdoorSeating is false"),
        (CAFE, "It does not offer outdoor seating or takeout.", "TakeOut is true"),
        (CAFE, "There is free WiFi.", "WiFi is no"),
        (CAFE, "Street parking is available.", "parking.street is false"),
        (CAFE, "It has 4 stars.", "stars is 4.5"),
        (JOB, "The job succeeded.", "status is failed"),
        (JOB, "The timeout is 1500 seconds.", "timeout_ms is 1500"),
        (JOB, "It cost $250.", "cost_cents is 250"),
        (JOB, "It is retryable.", "is_retryable is false"),
        ({"success": False}, "The payment succeeded.", "success is false"),
        ({"success": True}, "The payment failed.", "success is true"),
        ({"in_stock": False}, "It is in stock.", "in_stock is false"),
    ],
)
def test_contradicted(evidence, answer, reason):
    [claim] = check_answer(answer, evidence).claims
    assert claim.status == "contradicted"
    assert reason in claim.reason and claim.evidence


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        (CAFE, "It has music."),
        (CAFE, "It has no music."),
        (ORDERS, "Order 14 was delivered."),
        (ORDERS, "Order 2 was delivered."),
        (ORDERS, "Order 13 came to $50."),
        (ORDERS, "You have 3 orders."),
        ({"price": 20, "currency": "EUR"}, "The price is $20."),
        ({"email": "mia@example.com"}, "Your email is mia@example.org."),
        ({"flight": "UA123", "gate": "B12"}, "Your flight UA123 leaves from gate B14."),
        ({"balance": -1250.5}, "Your balance is $1,250.50."),
        ({"passed": 42, "failed": 0}, "42 tests failed."),
        ({"booking": "AB12CD"}, "Your booking is CD12AB."),
    ],
)
def test_not_backed(evidence, answer):
    assert not check_answer(answer, evidence).passed


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        (ORDERS, "You have 2 orders."),
        (ORDERS, "Your orders total $69.99."),
        (CAFE, "It has 4.5 out of 5 stars."),
        (CAFE, "It is open Monday to Wednesday from 9 am to 5 pm, and on Saturday from 10:30 am to 2 pm."),
        ({"passed": 42, "failed": 0}, "All 42 tests passed."),
    ],
)
def test_what_follows_from_the_fields_is_no_fault(evidence, answer):
    assert not check_answer(answer, evidence).faults


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        ({"pr": 3, "approvals": 1, "required_approvals": 2}, "PR 3 has the required approvals."),
        ({"title": "Dune", "copies": 3, "available": 0}, "Three copies of Dune are available."),
        ({"quantity": 4}, "The price is $4."),
        ({"min_price": 5, "balance_before": 900}, "The price is $5."),
        ({"min_price": 5, "balance_before": 900}, "The balance is $900."),
        ({"previous_plan": "basic"}, "The plan is basic."),
        ({"job": 12, "queue": "main"}, "Job 12 is running."),
        ([{"status": "completed"}, "A refund takes a week."], "The refund completed."),
    ],
)
def test_the_words_of_keys_alone_support_nothing(evidence, answer):
    assert not check_answer(answer, evidence).passed


def test_quantities_count_in_a_total_and_two_times_give_a_duration():
    basket = {"items": [{"name": "Pen", "price": 3.5, "qty": 4}, {"name": "Pad", "price": 6, "qty": 1}]}
    assert not check_answer("It all comes to $20.", basket).faults
    call = {"from": "2027-01-04T09:10:00", "until": "2027-01-04T10:00:00"}
    assert not check_answer("It lasts 50 minutes.", call).faults
    assert check_answer("It lasts 55 minutes.", call).faults


@pytest.mark.parametrize(
    ("key", "earlier", "later", "answer"),
    [
        ("balance", 500, 20, "The balance is $500."),
        ("status", "in_progress", "failed", "A1 is still in progress."),
        ("status", "active", "frozen", "A1 is active."),
    ],
)
def test_a_later_result_replaces_what_a_code_names(key, earlier, later, answer):
    results = [{"account": "A1", key: earlier}, {"account": "A1", key: later}]
    assert check_answer(answer, results).faults
    assert not check_answer(answer, results[::-1]).faults


@pytest.mark.parametrize("row", ["| {} | ${} |", "- {}: ${}"])
def test_each_row_is_held_to_its_own_record(row):
    items = [{"name": "Kettle", "price": 40}, {"name": "Lamp", "price": 25}]
    assert not check_answer(f"{row.format('Kettle', 40)}\n{row.format('Lamp', 25)}", {"items": items}).faults
    assert check_answer(f"{row.format('Kettle', 25)}\n{row.format('Lamp', 40)}", {"items": items}).faults


def test_a_number_too_long_to_print_is_refused():
    with pytest.raises(InputError, match="4,000 digits"):
        check_answer("It is 5.", {"n": 10**5000})


def test_a_version_is_not_supported_after_a_later_result_gives_another():
    results = [{"service": "api", "version": "1.2.0"}, {"service": "api", "version": "1.3.0"}]
    assert check_answer("The api is on version 1.3.0.", results).passed
    assert not check_answer("The api is on version 1.2.0.", results).passed
    assert check_answer("The api is on version 1.2.0.", [results[0], {"service": "web", "version": "2.0.0"}])
    assert check_answer(
        "Version 1.2.0 passed.",
        [{"version": "1.2.0", "status": "passed"}, {"version": "1.3.0", "status": "failed"}],
    )
    named = [{"service_id": "svc-1", "version": "1.2.0"}, {"service_id": "svc-1", "version": "1.3.0"}]
    assert check_answer("svc-1 is running version 1.2.0.", named).faults
    assert not check_answer("The previous version is 1.2.0.", named).faults
