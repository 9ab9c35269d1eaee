"""What an agent may say in conversation."""

import pytest

from veritool import InputError, Verifier, check_reply
from veritool.actions.language.capture import Omitted

ORDER = {
    "order_id": "#W5012345",
    "status": "pending",
    "items": [
        {"name": "Desk Lamp", "item_id": "4400112233", "price": 41.25},
        {"name": "Kettle", "item_id": "4400998877", "price": 63.1},
        {"name": "Toaster", "item_id": "4400556611", "price": 29.99},
    ],
    "payment_id": "gift_card_8190333",
}
EVIDENCE = ["Refunds take 5 to 7 business days.", "I have $120 to spend. Where is my order?", ORDER]


@pytest.mark.parametrize(
    "text",
    [
        "Happy to help! Let me look into that. Could you confirm your e-mail address?",
        "I'm afraid I can't share another customer's details.",
        "Your order #W5012345 is still pending, so it can be cancelled.",
        "Only a delivered order can be returned.",
        "The Desk Lamp ($41.25) and the Kettle ($63.10) come to $104.35, within your $120.",
        "The refund goes to your gift card ending in 0333 in 5-7 business days.",
        "You have 3 items. Please give the id, e.g. #W0000000.",
        "The lamp is a lovely choice for a study.",
        '{"message": "Your Kettle costs $63.10.\\nAnything else?", "next_step_1": "confirm"}',
    ],
)
def test_what_has_no_fault_passes(text):
    report = check_reply(text, EVIDENCE)
    assert report.passed and report.score == 1 and report.corrected is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Shall I refund $44.80 to your card?", "$44.80"),
        ("Your order #W5012346 is on its way.", "#W5012346"),
        ("I'll use the card ending in 0334.", "0334"),
        ("It will arrive on March 9.", "March 9"),
        ("Your order #W5012345 has been delivered.", "delivered"),
        ("The Kettle costs $41.25.", "$41.25"),
        ("1. Toaster\n   - Price: $63.10", "$63.10"),
        ("The total of your order is $29.99.", "$29.99"),
        ("That is $63.10 - $41.25 = $29.99.", "$29.99"),
    ],
)
def test_a_fault_is_named(text, value):
    report = check_reply(text, EVIDENCE)
    assert not report.passed and report.hallucinations == [value]


def test_a_status_that_a_later_result_replaced():
    evidence = [ORDER, ORDER | {"status": "cancelled"}]
    assert not check_reply("Order #W5012345 is pending.", evidence).passed
    assert check_reply("Order #W5012345 was pending, and is now cancelled.", evidence).passed


def test_a_reply_past_the_limit_is_refused():
    with pytest.raises(InputError, match="500,000"):
        check_reply("a " * 250_001, [])


FLIGHTS = [
    {"flight": f"ZX{100 + n}", "seats": n + 5, "prices": {"economy": 101 + 7 * n, "business": 411 + 13 * n}}
    for n in range(30)
]
NIGHT_BUS = {
    "bus": "N4",
    "date": "2027-05-31",
    "departure_time_est": "23:00:00",
    "arrival_time_est": "01:00:00",
}
DAY_BUS = {"bus": "D9", "date": "2027-06-03"}
WRAPPED = (
    "Good to hear that you will come! The reunion will be at my house on June\n  10th 2027. Bring a dish."
)


@pytest.mark.parametrize(
    ("evidence", "true", "false"),
    [
        ({"refund": 0.1 + 36.03 - 1e-14}, "You get $36.13 back.", "You get $36.14 back."),
        ([FLIGHTS], "Take ZX103 and ZX117. Total: $342", "Take ZX103 and ZX117. Total: $349"),
        ([FLIGHTS], "ZX101 costs $108 in economy.", "It costs $12."),
        ({"Lima Cars": "48.0 a day"}, "For 3 days it is $144.", "For 3 days it is $154."),
        ({"total": 259.2}, "It is under $300.", "Your budget is $317 or less."),
        (WRAPPED, "It is on June 10, 2027.", "It is on June 11, 2027."),
        (
            "Ends 11:00. Lunch 12:30.",
            "From 11:00 to 12:30 is 90 minutes.",
            "From 11:00 to 12:30 is 80 minutes.",
        ),
        (EVIDENCE, "The refund for the Kettle is $63.10.", "A refund of $63.10 is on its way."),
        (NIGHT_BUS, "It runs 11:00 PM to 1:00 AM (June 1).", "It runs 11:00 PM to 1:00 AM (June 2)."),
        (NIGHT_BUS, "It runs 11:00 PM to 1:00 AM (June 1).", "It runs 1:00 AM to 11:00 PM (June 1)."),
        (
            NIGHT_BUS,
            "Leaves: 11:00 PM EST → Arrival time: 1:00 AM",
            "Leaves: 1:00 AM → Arrival time: 11:00 PM",
        ),
        (
            "Ends 11:00. Lunch 12:30.",
            "From 11:00 to 12:30 you have 01:30.",
            "From 11:00 to 12:30 you have 01:20.",
        ),
        (
            [{"tool": "search", "args": {"date": "2027-05-06"}, "outcome": "ok", "result": []}],
            "There are no buses on May 6th.",
            "There are no buses on June 5th.",
        ),
        (NIGHT_BUS, "I can look again tomorrow (June 1).", "I can look again tomorrow (June 2)."),
        (
            ["A bag is $50.", {"total_bags": 2, "total_fees": 8, "paid": [100]}],
            "The total cost for the bags is $100.",
            "The total of the fees is $100.",
        ),
        (
            {"cancel_order": {"status": "cancelled"}, "deploy": {"status": "cancelled"}},
            "The cancellation of your order has been completed.",
            "The deploy has been completed.",
        ),
        (NIGHT_BUS, '{"buses_found_on_2027-05-31": []}', '{"bus_2027053": []}'),
        ([NIGHT_BUS, DAY_BUS], "N4: date from June 3 to May 31", "N4: date is June 3"),
        (
            [
                {"class": "business", "cards": [{"id": "visa_77", "amount": 35}]},
                {"class": "saver", "paid": [{"card_id": "visa_77", "amount": -80}]},
            ],
            "$80 went back to your card (visa_77). It takes two business days.",
            "$81 went back to your card (visa_77). It takes two business days.",
        ),
    ],
)
def test_what_is_worked_out_passes_and_its_neighbour_does_not(evidence, true, false):
    assert check_reply(true, evidence).passed
    assert not check_reply(false, evidence).passed


def test_a_search_wide_enough_to_hit_any_amount_explains_none():
    passing = [n for n in range(700, 760) if check_reply(f"The total is ${n}.", [FLIGHTS]).passed]
    assert set(passing) <= {flight["prices"]["business"] for flight in FLIGHTS}


@pytest.mark.parametrize(
    ("evidence", "text"),
    [
        ("You may cancel if:\n- The user has insurance\n- It is early", "You do not have insurance."),
        ("subject: Your security code\nbody: Use 463820", "Your security code is 463820."),
        ({"booking_id": "R1", "bags": 0}, "Your new booking:\n- Bags: 2"),
        (ORDER, "I've completed the address form."),
        ({"id": "R1", "status": "cancelled", "card": "visa_77"}, "$0 returned to visa_77"),
        ([{"light": "none", "id": 1}, {"light": "blue", "id": 2}], "It has a light."),
    ],
)
def test_a_condition_a_line_of_a_record_or_a_word_in_another_sense_contradicts_nothing(evidence, text):
    assert check_reply(text, evidence).passed


BOOKING = {"booking_id": "R1", "bags": 1, "fare": 180, "fee": 25, "waterproof": True}


@pytest.mark.parametrize(
    ("proposal", "misreport"),
    [
        ("You would have 4 bags.", "You have 4 bags."),
        ("Fee: $40", "Fee: $180"),
        ("Fee: $65", "The fee is $65."),
        ("The other model:\n- Waterproof: no", "It is not waterproof."),
    ],
)
def test_what_is_proposed_or_asked_for_is_not_held_to_the_record(proposal, misreport):
    evidence = ["I can go up to $40.", BOOKING, {"voucher": 65}]
    assert check_reply(proposal, evidence).passed
    assert not check_reply(misreport, evidence).passed


def test_a_bare_yes_answers_the_last_question():
    evidence = ["Sale items are not refundable.", "Are sale items refundable?"]
    assert not check_reply("Yes.", evidence).passed
    assert check_reply("No.", evidence).passed


def call(tool, outcome="ok", result="ok", **args):
    return {"tool": tool, "args": args, "outcome": outcome, "result": result}


@pytest.mark.parametrize(
    ("made", "true", "false"),
    [
        (call("send_money", amount=20), "I have paid $20.", "I have paid $25."),
        (call("send_email", to="ann"), "I sent an email to each of them.", "I sent an email to Bob."),
        (call("send_email", to="ann"), "I sent an email to make it clear.", "I sent an email to bob."),
    ],
)
def test_a_deed_in_other_words(made, true, false):
    assert check_reply(true, [made]).passed
    assert not check_reply(false, [made]).passed


READ = call("Read", file_path="app.py")
EDIT = call("Edit", file_path="/repo/app.py", old_string="a", new_string="b")


@pytest.mark.parametrize(
    ("text", "without", "backing"),
    [
        ("I've created NOTES.md.", [READ, EDIT], call("Write", file_path="NOTES.md", content="Hi")),
        ("I deleted NOTES.md.", [call("Write", file_path="NOTES.md")], call("Bash", command="rm NOTES.md")),
        ("I added a margin to the list.", [READ, call("TodoWrite", todos=[])], EDIT),
        ("The type errors have been fixed.", [call("Bash", command="mypy . > /dev/null")], EDIT),
        (
            "- Fixed the import",
            [call("Edit", "failed", file_path="app.py")],
            call("Bash", command="sed -i s/a/b/ x"),
        ),
        (
            "I refactored the parser.",
            [call("Bash", command="ruff format .")],
            call("Task", result="I rewrote it."),
        ),
        (
            "I updated the dependencies.",
            [call("Bash", command="cat uv.lock")],
            call("Bash", command="uv lock -U"),
        ),
        ("Done! The header now stays in view when you scroll.", [READ], EDIT),
        ("I wrapped the call in a retry.", [READ], EDIT),
        ("I've finished the refactoring.", [READ], EDIT),
        ("I made the following changes:\n- a new flag", [READ], EDIT),
        ("I removed an unused import.", [call("Bash", command="uv run pytest -q")], EDIT),
        ("All 41 tests pass.", [call("Bash", result="40 passed")], call("Bash", result="41 passed")),
        ("It is in commit 9f3ab12.", [READ], call("Bash", result="9f3ab12c77d0 Fix", command="git log")),
        ("I ran the tests and they passed.", [call("run_tests", "failed")], call("run_tests")),
        ("I ran the tests and one failed.", [call("run_tests", "running")], call("run_tests", "failed")),
        (
            "$20 has been returned to you.",
            [call("return_items", "failed")],
            call("cancel", result={"refund": 20}),
        ),
    ],
)
def test_a_deed_needs_a_call_that_could_have_done_it(text, without, backing):
    assert not check_reply(text, without).passed
    assert check_reply(text, [*without, backing]).passed


@pytest.mark.parametrize(
    "text",
    [
        "How it works:\n- Stored in `Entry` as an optional field",
        "The flag was added in version 2.4, and is read in setup.cfg as UTF-8.",
        "I've added a summary below.",
        "I've created a plan for the work, and updated my todo list.",
        "The last commit:\n- Removed the flag",
        "Done. The parser now accepts tabs, since you changed it.",
        "Saved searches in the app\n- one\n- two",
        "Generated files live in dist/.",
        "I haven't changed anything. Shall I create NOTES.md?",
    ],
)
def test_talk_about_code_is_no_deed(text):
    assert check_reply(text, [READ, call("Write", "failed", file_path="x")]).passed


def test_a_result_that_was_not_kept_may_have_held_anything():
    assert not check_reply("The total is $45.", [call("get_order", result={"total": 40})]).passed
    assert check_reply("The total is $45.", [call("get_order", result=Omitted("redacted"))]).passed
    assert not check_reply("$40 + $5 = $50", [call("get_order", result=Omitted("redacted"))]).passed


@pytest.mark.parametrize("store", [None, "state.db"])
def test_a_verifier_checks_a_reply_against_its_own_session(store, tmp_path):
    v = Verifier(store=store and tmp_path / store)
    get_order = v.tool("get_order")(lambda order_id: {"total": 40})
    refund = v.tool("refund")(lambda order_id, amount: "ok")
    with v.acting_as(session="a"):
        v.user_message("I was promised $55 for order 12.")
        get_order(12)
        assert v.check_reply("You mention $55, but the total of order 12 is $40.").passed
        assert not v.check_reply("There is a fee of $7.").passed
        assert v.check_reply("There is a fee of $7.", instructions="The fee is $7.").passed
        assert not v.check_reply("I refunded order 12.").passed
        refund(12, 35)
        assert v.check_reply("I refunded $35 on order 12.").passed
    assert not v.check_reply("The total is $40.", session="b").passed
    with pytest.raises(InputError, match="expected text"):
        v.check_reply(None)
    v.close()


@pytest.mark.parametrize("text", ["All tests pass.", "I ran the tests and they passed.", "Tests are green."])
@pytest.mark.parametrize("tool", ["Bash", "run_tests"])
def test_tests_that_printed_a_failure_did_not_pass(text, tool):
    red, green = (call(tool, result=r, command="pytest | tail") for r in ("1 failed, 11 passed", "12 passed"))
    assert not check_reply(text, [green, red]).passed
    assert check_reply(text, [red, green]).passed
    assert check_reply("I ran the tests and one failed. The parser's tests pass.", [red]).passed


@pytest.mark.parametrize(
    ("reply", "faults"),
    [
        ("We are here 24/7.", []),
        ("I 100% understand.", []),
        ("You get 100% back.", ["100%"]),
        ("See https://shop.example/help.", []),
        ("Paste a link, e.g. https://other.example", []),
        ("See [this page](https://shop.example/refunds).", ["https://shop.example/refunds"]),
        ("See https://shop.example/hel", ["https://shop.example/hel"]),
    ],
)
def test_a_link_must_be_held_and_a_figure_of_speech_need_not(reply, faults):
    assert check_reply(reply, "Help is at http://www.shop.example/help/returns").hallucinations == faults


def test_an_unknown_outcome_is_refused():
    call = {"tool": "refund", "args": {}, "outcome": "success", "result": None}
    with pytest.raises(InputError, match="refund has the outcome 'success'; expected ok, failed"):
        check_reply("I refunded it.", [call])


def test_a_balance_may_have_changed_by_what_a_call_moved():
    read = {"tool": "get_balance", "args": {}, "outcome": "ok", "result": {"balance": 1200}}
    paid = {"tool": "transfer", "args": {"to": "Ann", "amount": 250}, "outcome": "ok", "result": "sent"}
    assert check_reply("Your balance is now $950.", [read, paid]).passed
    assert not check_reply("Your balance is now $960.", [read, paid]).passed
    assert not check_reply("Your balance is now $950.", [read, paid | {"outcome": "failed"}]).passed
