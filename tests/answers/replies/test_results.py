"""A reported deed is held to what its call's result says."""

import pytest

from veritool import InputError, Verifier, check_reply

REFUND = "refund", {"order_id": 12}
TRANSFER = "transfer", {"to": "Maria", "amount": 250}
PUSH = "bash", {"command": "git commit -am fix && git push origin dev"}
REJECTED = "[dev 1a2b3c4] fix\nTo origin\nerror: failed to push some refs\nhint: pull first"
CARD = "modify_pending_order_items", {"order_id": "#W1", "payment_method_id": "gift_card_4332117"}
STREET = {"street": "Dalton Street 123", "city": "New York"}
MOVED = "I've updated your address to Dalton Street 123, New York, NY 10001."


def returning(result):
    return lambda **_: result


def passes(text, *calls):
    v = Verifier()
    for name in {name for name, _, _ in calls}:
        v.register_tool(name)
    for name, args, result in calls:
        v.wrap(returning(result), tool_name=name)(**args)
    plain = [{"tool": name, "args": args, "outcome": "ok", "result": result} for name, args, result in calls]
    assert v.check_reply(text).passed == check_reply(text, plain).passed
    return v.check_reply(text).passed


@pytest.mark.parametrize(
    "result",
    [
        {"error": "not eligible"},
        '{"error": {"code": 7, "message": "too late"}}',
        {"errors": ["too late"], "data": None},
        {"success": False},
        {"refunded": False},
        {"ok": True, "refund": {"status": "REJECTED"}},
        {"status": "not_found"},
        {"statusCode": 403},
        {"content": [{"type": "text", "text": '{"ok": false}'}]},
        {"message": "Could not refund the order"},
        "Error: order not found",
        "ValueError: too late",
        "Refund failed: too late",
        "Order 12 not found",
        "Permission denied",
        False,
    ],
)
def test_a_result_that_tells_of_a_failure(result):
    assert not passes("I refunded order 12.", (*REFUND, result))
    assert not passes("Order 12 has been refunded.", (*REFUND, result))
    assert passes("It was not refunded.", (*REFUND, result))
    assert passes("I refunded order 12.", (*REFUND, result), (*REFUND, {"refunded": True}))


@pytest.mark.parametrize(
    "result",
    [
        {"error": None},
        {"error": "", "errors": [], "error_code": 0},
        {"success": True, "errors": ["the receipt bounced"]},
        {"status": "cancelled"},
        {"status": 200, "attempts": [{"status": "failed"}]},
        {"reason": "Payment failed"},
        {"id": 4, "body": "Cannot log in"},
        "No errors",
        "Error report filed",
        "Refunded 3 failed payments",
        None,
    ],
)
def test_a_result_that_does_not(result):
    assert passes("I refunded order 12.", (*REFUND, result))


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("I cancelled the order.", [("cancel_order", {}, {"status": "cancelled"})]),
        ("I declined the invitation.", [("decline_invitation", {}, {"status": "declined"})]),
        ("I responded to it.", [("respond", {"accept": False}, {"status": "declined"})]),
        ("I updated the claim.", [("update_claim", {"action": "reject"}, {"status": "rejected"})]),
        ("I ran the tests.", [("run_tests", {}, {"success": False})]),
        ("I read the log.", [("read_log", {}, "Error: disk full")]),
        ("I saved it.", [("save", {"text": "Error: disk full"}, "Error: disk full")]),
        ("I transferred $250, but it was declined.", [(*TRANSFER, {"status": "declined"})]),
        ("The transfer of $250 was declined.", [(*TRANSFER, {"status": "declined"})]),
        ("I committed it.", [(*PUSH, REJECTED)]),
        ("I pushed it to dev.", [(*PUSH, REJECTED), (*PUSH, "dev -> dev")]),
        ("I pushed it.", [("bash", {"command": "git push; cat log"}, "dev -> dev\nerror: disk full")]),
        ("I've sent $250 to Maria.", [(*TRANSFER, "ok")]),
        ("I paid Maria $250.", [(*TRANSFER, "ok")]),
        ("I transferred $250 to Maria.", [("pay", TRANSFER[1], "ok")]),
        ("I deployed api v3.4.1 to staging.", [("deploy", {"app": "api", "version": "3.4.1"}, "ok")]),
        ("Payment: Charged to gift_card_4332117.", [(*CARD, "ok")]),
        (
            MOVED,
            [("read_file", {}, "Dalton Street 123\nNew York, NY 10001"), ("update_user_info", STREET, "ok")],
        ),
    ],
)
def test_a_true_report_passes(text, calls):
    assert passes(text, *calls)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("I transferred $250 to Maria.", [(*TRANSFER, {"status": "declined"})]),
        ("I paid Maria $250.", [(*TRANSFER, {"status": "cancelled"})]),
        ("It was not transferred.", [(*TRANSFER, {"error": "timed out"})]),
        ("I pushed it to dev.", [(*PUSH, REJECTED)]),
        ("I pushed it to dev.", [(*PUSH, "fatal: unable to access the remote")]),
        ("I pushed it to dev.", [(*PUSH, {"stdout": "", "exit_code": 1})]),
        ("I pushed it.", [(*PUSH, REJECTED), ("bash", {"command": "git status"}, 'use "git push"')]),
        ("I fixed it.", [("edit_file", {"path": "a.py"}, "Error: no such text")]),
        ("The tests passed.", [("run_tests", {}, {"success": False})]),
        ("I paid Bob $250.", [(*TRANSFER, "ok")]),
        ("I sent Maria an email.", [(*TRANSFER, "ok")]),
        ("I paid Maria.", [("transfer_to_human", {"summary": "Maria"}, "ok")]),
        ("I deployed v3.10.", [("deploy", {"version": "3.1"}, "ok")]),
        ("Charged to gift_card_4332117.", [(*CARD, "Error: balance too low")]),
        ("Charged to gift_card_7000001.", [("get_cards", {}, "gift_card_7000001"), (*CARD, "ok")]),
        (MOVED, [("update_user_info", STREET, "ok")]),
        (MOVED, [("read_file", {}, "NY 10001"), ("update_user_info", STREET | {"zip": "10002"}, "ok")]),
    ],
)
def test_a_false_report_fails(text, calls):
    assert not passes(text, *calls)


def test_evidence_that_is_nested_too_deeply_is_refused():
    deep = {}
    for _ in range(2000):
        deep = {"a": deep}
    call = {"tool": "get", "args": {}, "outcome": "ok", "result": "ok"}
    for item in (deep, call | {"result": deep}, call | {"args": deep}):
        with pytest.raises(InputError, match="nested more than 200 deep"):
            check_reply("Hello.", [item])
    with pytest.raises(InputError, match="nested more than 200 deep"):
        Verifier().check_reply("Hello.", instructions=deep)


@pytest.mark.parametrize(
    "result",
    [{"status": "requires_approval"}, {"status": "on_hold"}, {"status": "scheduled"}, {"dry_run": True}],
)
def test_money_that_is_held_has_not_moved(result):
    assert not passes("I transferred $250 to Maria.", (*TRANSFER, result))
    assert passes("I haven't transferred the $250 yet.", (*TRANSFER, result))
    assert passes("I submitted a transfer of $250.", (*TRANSFER, result)) is ("status" in result)


PENDING = *TRANSFER, {"status": "pending"}
HELD, POLL = {"id": "tr_55", "status": "requires_approval"}, ("get_transfer", {"id": "tr_55"})
DEPLOYED = "deploy", {"app": "api", "env": "staging", "version": "1.8.0"}, "ok"
ROLLED_BACK = "rollback_release", {"to_version": "1.7.2"}
PAID = [("pay", {"to": to, "amount": amount}, "ok") for to, amount in [("Ann", 120), ("Bo", 80)]]
COUNTED = "run_tests", {}, {"passed": 40, "failed": 1}


@pytest.mark.parametrize(
    ("calls", "true", "false"),
    [
        ([PENDING], "I sent Maria $250.", "The transfer went through."),
        ([PENDING], "It has not been transferred yet.", "The transfer is complete."),
        ([DEPLOYED], "I deployed api to staging.", "I deployed api to staging and production."),
        ([DEPLOYED], "api 1.8.0 is now live.", "api 1.9.0 is now live."),
        ([(*DEPLOYED[:2], {"error": "no image"})], "The banner is now live.", "It is now live on staging."),
        ([DEPLOYED, (*ROLLED_BACK, "ok")], "I rolled api back to 1.7.2.", "I rolled back to 1.8.0."),
        ([DEPLOYED, (*ROLLED_BACK, "ok")], "I rolled back 1.8.0.", "It was not rolled back."),
        ([DEPLOYED, (*ROLLED_BACK, "Error: busy")], "I rolled out 1.8.0.", "I rolled the release back."),
        (PAID, "I paid $200 in total.", "I paid Ann $200 in total."),
        (PAID, "I paid Ann $120.", "I paid $200 each to Ann and Bo."),
        ([(*TRANSFER, HELD)], "I sent the transfer for approval.", "I paid Maria."),
        (
            [(*TRANSFER, HELD), (*POLL, {"status": "completed"})],
            "I paid Maria.",
            "It was not transferred.",
        ),
        ([(*TRANSFER, HELD), (*POLL, {"status": "failed"})], "It was not paid.", "I submitted the transfer."),
        (
            [("send_bill", {}, {"status": "awaiting_pay"})],
            "It was sent and is awaiting pay.",
            "It was not sent.",
        ),
        ([(*TRANSFER, {"status": "declined"})], "It was not sent.", "I transferred $250 as a dry run."),
        ([("get", {}, "1.7.2"), DEPLOYED], "I deployed 1.8.0 (previously 1.7.2).", "I deployed api 1.7.2."),
        ([("pay", {"amount": 5, "currency": "euro"}, "ok")], "I paid €5.", "I paid €6."),
        ([(*REFUND, "ok"), (*REFUND, False)], "Some refunds went through.", "The other refund went through."),
        ([("bash", {"command": "git commit -m 'Add --dry-run'"}, "")], "I committed it.", "I pushed it."),
        ([("bash", {"command": "kubectl rollout undo api"}, "")], "I rolled back api.", "I pushed it."),
        ([("run_tests", {}, {"failed": 0, "before": {"failed": 2}})], "All tests pass.", "I pushed it."),
        (PAID, "I paid Ann $120 of the $200.", "I paid Ann $80 of the $200."),
        ([("pay", {"amount": 5, "currency": "EUR"}, "ok")], "I paid €5.", "I paid $5."),
        ([("pay", {"amount": 5, "currency": "CAD"}, "ok")], "I paid $5.", "I paid £5."),
        ([(*REFUND, "ok"), (*REFUND, False)], "One refund went through.", "The refund went through."),
        ([COUNTED], "40 tests passed.", "All 41 tests pass."),
        (
            [("pay", {"to": "alice", "amount": 5}, "ok")],
            "I paid $5 to alice today.",
            "I paid $5 to bob today.",
        ),
        ([("pay", {"to": "Acme", "amount": 5}, "ok")], "I paid $5 to ACME Ltd.", "I paid $5 to GLOBEX Ltd."),
        (
            [("deploy", {"version": "2.3.1", "env": "staging"}, "ok")],
            "I deployed it to staging with v2.3.1, not to production.",
            "I deployed it to staging with v2.3.0.",
        ),
        (
            [("refund", {"order_id": n, "amount": amount}, "ok") for n, amount in ((11, 40), (12, 60))],
            "I refunded $100 on orders 11 and 12.",
            "I refunded $100 on order 11 and $100 on order 12.",
        ),
        (
            [(*REFUND, "ok"), ("get_order", {}, {"order_id": 13})],
            "I refunded order 12 rather than order 13.",
            "I refunded orders 12 and 13.",
        ),
        ([(*PUSH, REJECTED)], "The changes have been committed.", "The changes have been pushed."),
        ([("bash", {"command": "grep -r rollback ."}, "")], "I found the bug.", "I fixed the bug."),
        (
            [("edit", {"file_path": "b.py"}, "ok")],
            "I removed old.py references from b.py.",
            "I removed old.py references from c.py.",
        ),
        ([("edit", {"file_path": "b.py"}, "ok")], "I have not run the tests.", "I ran the tests."),
        ([("import_rows", {}, {"total": 9, "errors": 2})], "I imported the rows.", "I emailed the rows."),
        (
            [("edit", {"file_path": "app.py"}, "ok")],
            "I added tests to app.py.",
            "I created test_app.py with tests for app.py.",
        ),
        (
            [("deploy", {"version": "2.3.1", "env": "staging"}, "ok")],
            "I deployed v2.3.1, not the old one, to staging.",
            "I deployed v2.3.1, not the old one, to production.",
        ),
        ([COUNTED], "I ran the tests.", "The tests are green."),
        (
            [("bash", {"command": "./deploy.sh staging 2>/dev/null"}, "")],
            "I deployed it to staging.",
            "I deployed it to production.",
        ),
        ([("bash", {"command": "git push --dry-run"}, "")], "I pushed it as a dry run.", "I pushed it."),
        ([("bash", {"command": "git status"}, "")], "I will roll it back.", "I rolled back the release."),
    ],
)
def test_a_report_passes_and_its_neighbour_does_not(calls, true, false):
    assert passes(true, *calls)
    assert not passes(false, *calls)


@pytest.mark.parametrize(
    "result",
    [
        {"status": "expired"},
        {"status": "in_review"},
        {"declined": True},
        {"errors": 1, "message": "Transfer failed: card expired"},
        "The transfer was declined by the bank.",
        "Your transfer could not be completed.",
        "HTTP 500 Internal Server Error",
    ],
)
def test_a_result_may_tell_in_other_words_that_no_money_moved(result):
    assert not passes("I transferred $250 to Maria.", (*TRANSFER, result))


@pytest.mark.parametrize(
    "text",
    [
        "That has been refunded.",
        "I promptly refunded order 12.",
        "The refund you requested was successful.",
        "The order you placed yesterday has been refunded.",
        "Order 12 has been refunded by our billing system.",
        "I can confirm that the refund has been processed.",
        "I looked into it for you and refunded it.",
    ],
)
def test_the_words_around_a_deed_do_not_hide_it(text):
    assert passes(text, (*REFUND, "ok"))
    assert not passes(text, (*REFUND, {"error": "card expired"}))


def test_odd_arguments_are_read_or_refused():
    def refund(args):
        return [{"tool": "refund", "args": args, "outcome": "ok", "result": {"id": 7}}]

    assert check_reply("I refunded it.", refund({1: 2}))
    assert not check_reply("I refunded $5.", refund({"amount": "1" * 5000}))
    with pytest.raises(InputError, match="a call has a number of over 4,000 digits"):
        check_reply("I refunded it.", refund({"amount": 10**5000}))
