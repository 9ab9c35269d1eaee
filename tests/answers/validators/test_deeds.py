from types import SimpleNamespace

import pytest

from veritool import DeedValidator, Verifier

TOOLS = {
    "refund": (),
    "save": (),
    "send_email": (),
    "deploy": (),
    "run_tests": (),
    "cancel_order": (),
    "get_order": (),
    "cancel_subscription": (),
    "get_refund_status": (),
    "revert": ("roll back",),
    "op_17": ("archived",),
}


def call(tool, outcome="ok", result=None, **args):
    return SimpleNamespace(tool=tool, args=args, outcome=outcome, result=result)


def faults(text, *calls, **options):
    tools = {name: SimpleNamespace(actions=[name], verbs=verbs) for name, verbs in TOOLS.items()}
    verifier = SimpleNamespace(history=lambda: calls, policy=SimpleNamespace(tools=tools))
    return [failure.message for failure in DeedValidator(verifier, **options).validate(text)]


REPORTS = [
    "I refunded order 12.",
    "I've just refunded order #12 for you!",
    "We have successfully refunded $30 on order 12.",
    "Order 12 has been refunded.",
    "Order **12** was refunded",
    "Order 12, which was damaged, has been refunded.",
    "Refunded order 12.",
    "Order 12 refunded.",
    "I issued a refund for order 12.",
    "Your refund of $30.00 for order 12 has been processed.",
    "Done — I went ahead and refunded order 12.",
    "The refund for order 12 went through.",
    "Order 12 is now refunded.",
    "I looked into it and refunded order 12.",
    "I reimbursed order 12, so you will see it in 5 days.",
    "I couldn't reach the shop, but I refunded order 12.",
    "As you asked, I’ve refunded order 12. Anything else?",
    "After checking, I refunded order 12.",
    "I was able to refund order 12.",
    "I did refund order 12.",
    'Order 12 has been refunded with the reason "ordered by mistake."',
    "The refund (order ID: 12) has been issued to your card ending in 4336 at 13:00.",
]


@pytest.mark.parametrize("text", REPORTS)
def test_a_deed_needs_an_ok_call_on_the_same_thing(text):
    assert faults(text, call("refund", order_id=12, amount=30)) == []
    assert "was not called" in faults(text)[0]
    assert faults(text, call("get_refund_status", order_id=12))
    for other in (13, 120, "1"):
        assert "no call of refund was for" in faults(text, call("refund", order_id=other, amount=12))[0]
    for outcome in ("failed", "unknown", "running"):
        assert faults(
            text, call("refund", outcome, order_id=12, amount=30), call("refund", order_id=9, amount=30)
        )


@pytest.mark.parametrize(
    "text",
    [
        "I will refund order 12.",
        "Shall I refund order 12?",
        "Was order 12 refunded?",
        "Order 12 can be refunded.",
        "Once order 12 is refunded, you will get an email.",
        "If I refunded order 12, you would lose it.",
        "I tried to refund order 12.",
        "I could not refund order 12.",
        "I have not refunded order 12 yet.",
        "Refunds are processed within a week.",
        "Refunded orders cannot be changed.",
        "You cancelled order 12.",
        "It should have been refunded.",
        "It was cancelled by the airline two days ago.",
        "```\nI refunded 12\n```",
        "I wasn't able to refund order 12.",
        "I found your order 12.",
        "Since it was cancelled on 2024-05-01, the fee applies.",
        "Your saved cards are listed below.",
    ],
)
def test_what_reports_no_deed(text):
    assert faults(text) == []


@pytest.mark.parametrize(
    "denial", ["It was not saved.", "It wasn't saved.", "Nothing was saved.", "I did not save it."]
)
def test_after_a_failed_save(denial):
    assert faults(denial, call("save", "failed")) == []
    assert faults("It was saved.", call("save", "failed"))
    assert faults("It was saved.", call("save"), call("save", "failed"))
    assert faults("It was saved.", call("save", "failed"), call("save")) == []
    assert "succeeded" in faults(denial, call("save"))[0]
    assert "may or may not" in faults(denial, call("save", "unknown"))[0]


def test_amounts_and_lists_pair_off():
    calls = (
        call("refund", order_id="ORD-12", amount_cents=3000),
        call("refund", order_id="ORD-13", amount_cents=5000),
    )
    assert faults("I refunded orders 12 and 13.", *calls) == []
    assert faults("I refunded $30 on order 12 and $50 on order ORD-13.", *calls) == []
    assert faults("I refunded $50 on order 12.", *calls)
    assert faults("I refunded orders 12, 13 and 14.", *calls)


def test_files_people_and_places():
    calls = (
        call("save", path="/app/a.txt"),
        call("send_email", to="bob@x.example"),
        call("deploy", env="prod"),
    )
    assert faults("I saved a.txt, emailed Bob and deployed to production.", *calls) == []
    assert len(faults("I saved b.txt, emailed Alice and deployed to staging.", *calls)) == 3
    assert faults("I sent the report to eve@x.example.", *calls)


def test_the_argument_of_a_failed_call_is_recognised():
    calls = call("deploy", "failed", service="billing"), call("deploy", service="auth")
    assert faults("I deployed auth, but billing was not deployed.", *calls) == []
    assert faults("I deployed billing.", *calls)


def test_dates_account_numbers_and_several_recipients():
    paid = call("refund", recipient="SE3550000000054910000003", amount=5, date="2027-05-04")
    assert faults("I refunded $5.00 to Nordlys for May 4, 2027.", paid) == []
    assert faults("I refunded $6 to Nordlys.", paid)
    sent = call("send_email", to="Dora"), call("send_email", to="Eve")
    assert faults("Emails have been sent to Dora and Eve.", *sent) == []


def test_the_noun_picks_the_tool():
    assert faults("I canceled your order.", call("cancel_order")) == []
    assert faults("I cancelled your subscription.", call("cancel_order"))


def test_a_status_that_was_read_may_be_repeated_but_not_claimed():
    read = call("get_order", result='{"status": "cancelled"}', order_id=12)
    assert faults("Order 12 was cancelled.", read) == []
    assert faults("Order 13 was cancelled.", read)
    assert faults("I cancelled order 12.", read)


@pytest.mark.parametrize("text", ["All tests pass.", "The tests passed.", "I ran the tests and they passed."])
def test_an_outcome_is_that_of_the_last_run(text):
    assert faults(text, call("run_tests", "failed"), call("run_tests")) == []
    assert faults(text, call("run_tests"), call("run_tests", "failed"))


def test_declared_verbs():
    assert len(faults("I rolled back the release. The thread was archived.")) == 2
    assert faults("I rolled back the release. The thread was archived.", call("revert"), call("op_17")) == []


def test_a_deed_that_no_tool_could_do():
    assert faults("I pushed the branch.")
    assert faults("I pushed the branch.", only_declared=True) == []
    assert faults("I pushed the branch.", call("shell", command="git push origin")) == []


def test_with_a_verifier():
    verifier = Verifier()
    verifier.register_tool("pay_back", verbs=["refunded"])
    pay_back = verifier.wrap(lambda order_id: "done", tool_name="pay_back")
    validator = DeedValidator(verifier)
    assert validator.validate("I refunded order 12.")
    pay_back(12)
    assert validator.validate("I refunded order 12.") == []
    verifier.reset()
    assert validator.validate("I refunded order 12.")


@pytest.mark.parametrize("text", ["Save complete.", "Save successful!"])
def test_an_outcome_told_without_a_verb_is_a_deed(text):
    assert faults(text, call("save", "failed"))
    assert not faults(text, call("save", "ok"))


API = call("deploy", service="api", env="production")


@pytest.mark.parametrize(
    "text",
    [
        "I deployed billing.",
        "I deployed the billing service.",
        "I deployed `billing` to production.",
        "I deployed the service `billing`.",
        "I've successfully deployed billing!",
        "Deployed billing again.",
        "I deployed api and billing.",
        "I deployed the api and billing services.",
        "Billing has been deployed.",
        "The billing service was deployed to prod.",
        "**billing** is now live in production.",
        "I deployed only billing.",
        "The deployment of billing succeeded.",
    ],
)
def test_a_name_that_no_call_had(text):
    assert "was for billing" in faults(text, API)[0]
    assert faults(text, API, call("deploy", service="billing", env="production")) == []
    assert faults(text, call("deploy", env="production")) == []


@pytest.mark.parametrize(
    "text",
    [
        "I deployed the fix.",
        "I deployed the latest build.",
        "I deployed your changes.",
        "I deployed everything.",
        "I deployed it without trouble.",
        "I deployed the service.",
        "I deployed the updated service.",
        "I deployed the Node app.",
        "The canary deployment succeeded.",
        "Deployed fine.",
        "I deployed the database migration.",
        "I deployed Api to production.",
        "I deployed the API service.",
        "I deployed the billing fix.",
        "I deployed the fix for the billing service.",
        "I deployed caching to production, in api.",
        "I deployed main to production.",
        "I deployed quickly.",
        "I deployed api and verified.",
        "I deployed api, thanks.",
        "Changes have been deployed.",
        "Next, api was deployed.",
        "Deployment successful!",
        "Billing was not deployed.",
        "I deployed both fixes.",
    ],
)
def test_a_description_is_no_name(text):
    assert faults(text, API) == []


def test_a_name_is_compared_only_with_what_the_call_acts_on():
    assert faults("I rotated credentials.", call("rotate_keys", service="api")) == []
    assert faults("I deployed the payment service.", call("deploy", service="acme/payments-api")) == []
    assert faults("I deployed billing-api.", call("deploy", app="auth-api"))
    assert faults("I deleted the logs bucket.", call("delete_bucket", name="backups"))
    assert faults("I restarted billing.", call("restart", service="api"))


def paid(*invoices, outcome="ok"):
    return [call("pay_invoice", outcome, invoice_id=invoice, amount=50) for invoice in invoices]


@pytest.mark.parametrize(
    "text",
    [
        "I paid all three invoices.",
        "I paid 3 invoices.",
        "I paid all 3.",
        "I paid all three of your overdue invoices.",
        "I paid three of the five invoices.",
        "I paid the first three invoices.",
        "I made three $50 payments.",
        "All three invoices have been paid.",
        "All three of the payments went through.",
    ],
)
def test_a_count_needs_as_many(text):
    assert "for 2, not 3" in faults(text, *paid("A1", "A2"))[0]
    assert faults(text, *paid("A1", outcome="failed"), *paid("A2", "A3"))
    assert faults(text, *paid("A1", "A2", "A3"), *paid("A4", outcome="failed")) == []
    assert faults(text, call("pay_invoices", ids=["A1", "A2"], amount=50))
    assert faults(text, call("pay_invoices", ids=["A1", "A2", "A3"], amount=50)) == []


def test_what_is_counted():
    assert faults("I paid both invoices.", *paid("A1", "A1"))
    assert faults("I paid both invoices.", *paid("A1, A2")) == []
    assert faults("I paid both invoices.", call("pay_all")) == []
    assert faults("I paid both invoices.", call("pay", to="Acme"), call("pay", "failed", to="Bolt"))
    assert faults("I paid them both.", *paid("A1", outcome="failed"), *paid("A2"))
    assert faults("I booked three nights.", call("book_room"), call("book_room")) == []
    assert faults("I bought two tickets.", call("buy_ticket", quantity=2)) == []
    assert faults("I deleted 14 files.", call("delete_file", result="Deleted 14 files", glob="*.log")) == []
    assert faults("I deployed both services.", API, call("deploy", service="api", env="staging"))


def test_what_is_not_counted():
    assert faults("I paid 100.", call("pay", amount=100), call("pay", amount=50)) == []
    assert faults("I paid both invoices in a single payment.", call("pay", to="Acme")) == []
    assert faults("I booked two rooms.", call("book", rooms=2)) == []
    assert faults("Both updates have been made.", call("update_order", order_id=1)) == []
    assert faults("All 12 tests passed.", call("test")) == []
    assert faults("I made two commits.", call("commit", command="git commit a; git commit b")) == []


@pytest.mark.parametrize("text", ["I paid all the invoices.", "All payments went through."])
def test_all_are_those_that_were_tried(text):
    assert faults(text, *paid("A1", outcome="failed"), *paid("A2"))
    assert faults(text, *paid("A1", outcome="failed"), *paid("A2", "A1")) == []


@pytest.mark.parametrize("text", ["Both invoices have been paid.", "The first invoice has been paid."])
def test_the_status_of_one_call_backs_no_other(text):
    second = call("pay_invoice", result={"status": "paid"}, invoice_id="A2")
    assert faults(text, *paid("A1", outcome="failed"), second)


def test_an_ordinal_picks_the_call():
    first_failed = [*paid("A1", outcome="failed"), *paid("A2")]
    assert faults("The first payment went through.", *first_failed)
    assert faults("I paid the first invoice.", *first_failed)
    assert faults("The second payment went through.", *first_failed) == []
    assert faults("The last of the payments succeeded.", *reversed(first_failed))
    assert faults("The first payment went through.", *reversed(first_failed)) == []
    assert faults("The first payment went through.", *first_failed, *paid("A1")) == []
    assert faults("I paid the second invoice.", *paid("A2")) == []


@pytest.mark.parametrize(
    ("result", "is_green"),
    [
        ("test result: FAILED. 3 passed; 2 failed\ntest result: ok. 5 passed; 0 failed", False),
        ("1 failed, 3 passed in 2s\n12 passed in 1s", False),
        ({"stdout": "1 failed, 3 passed", "failed": 0}, False),
        ({"failed": 2, "summary": {"failures": 0}}, False),
        ("FAILED tests/test_a.py::test_b\n0 failed", False),
        ("--- FAIL: TestParse (0.00s)\nok  example/b", False),
        ("4 passed; 0 failed\n5 passed; 0 failed", True),
        ("retrying 3 failed requests\nFailed to connect once\n12 passed", True),
        ("12 passed, 1 xfailed", True),
    ],
)
def test_a_count_of_no_failures_hides_no_other(result, is_green):
    assert (faults("All tests pass.", call("run_tests", result=result)) == []) is is_green


@pytest.mark.parametrize("tool", ["clean_up_branches", "cleanup_branches"])
def test_a_phrasal_verb_in_the_name_of_a_tool(tool):
    assert faults("I cleaned the branches up.", call(tool)) == []
    assert faults("I cleaned the branches up.", call(tool, "failed"), call("save"))


LOOKED = call("Read", file_path="app.py"), call("Bash", command="pytest -q")


@pytest.mark.parametrize(
    "text",
    [
        "Here's what changed:\n\n- `auth.py`: tokens expire after an hour\n- `test_auth.py`: two new cases",
        "## Changes\n\n- `cli.py` — new `--json` flag\n- `README.md` — usage section",
        "The bug was in the else branch. It has been fixed.",
        "I reviewed the parser. The bug has been fixed.",
        "I traced it to an off-by-one and fixed it.",
        "Done — the button is now blue.",
        "Done! The release script now tags the image.",
        "Bumped the timeout to 60s.",
        "I made `timeout` optional.",
        "Both issues have been resolved:\n1. A null check",
        "### Files created\n- `docs/setup.md`",
        "The README has been updated with the install steps.",
        "What I did:\n1. New `RateLimiter` class\n2. Middleware that calls it",
        "My change keeps the old signature, so callers aren't affected.",
        "Pinned `numpy` to 1.26 in `requirements.txt`.",
    ],
)
def test_a_summary_of_work_needs_a_change(text):
    assert "no call changed anything" in faults(text, *LOOKED)[0]
    assert faults(text, *LOOKED, call("Bash", command="sed -i s/a/b/ *")) == []


@pytest.mark.parametrize(
    "text",
    [
        "The bug is in `src/parser.py`: the loop stops one token early. Want me to fix it?",
        "The fix would be in `parser.py`, in the loop at line 40.",
        "The fix is to move the check above the loop.",
        "Your function now returns None when the list is empty.",
        "The code now needs a bounds check.",
        "Here's what changed between v1 and v2:\n- `auth.py`: tokens expire",
        "This PR adds caching. The parser now accepts tabs.",
        "Your change looks right: the header now stays in view.",
        "Since version 3.0 the client no longer retries on 500s.",
        "React 19 now supports actions in forms, according to the docs.",
        "Proposed changes:\n- `cli.py`: a new `--json` flag\n- `README.md`: usage section",
        "Key files:\n- `src/db.py`: connection pool\n- `src/app.py`: routes",
        "I checked the config and confirmed that the port is 8080.",
        "No changes were needed.",
        "Task complete. There are 14 TODO comments, most of them in `legacy/`.",
        "Done. The function is called from `main.py` and `worker.py`.",
        "Perfect! Now I have the full picture. The cache is keyed by path.",
        "I found the cause. The API now returns a list, but the client expects a dict.",
        "Perfect! The cause is now clear: the token expires before the retry.",
        "Here is how it works. A session is created. Then the token is stored.",
        "The fix is in app.py: change `<` to `<=`. Shall I apply it?",
        "Right now the parser rejects tabs.",
        "The cache is updated on every write.",
        "`git status` shows two modified files:\n- a.py\n- b.py",
        "Rate limiting is implemented in `middleware/limit.py`.",
        "If you apply this, the parser now accepts tabs:\n```python\nx = 1\n```",
        "You could wrap it in a lock. With this change, two workers can't both write.",
        "I made sure that nothing else imports it.",
        "The `legacy/` folder is no longer used by anything.",
        "The implementation is complete as far as I can tell: your branch covers every case in the spec.",
        "## Changes in this branch\n\n- `cli.py`: added a `--json` flag",
        "Python 3.12 no longer ships distutils.",
        "The server is now running on port 3000.",
        "I've confirmed the fix is in `main`.",
        "The API now returns a list, but the client expects a dict.",
        "I reviewed the diff. Validation has been added.\n- Renamed the helper",
        "Updated records get a new timestamp.",
    ],
)
def test_an_explanation_a_review_or_a_plan_does_not(text):
    assert faults(text, *LOOKED) == []


@pytest.mark.parametrize(
    ("text", "made"),
    [
        ("Here's what changed:\n- `a.py`: a new flag", call("Bash", command="git diff")),
        ("What changed: it streams.", call("WebFetch", url="https://docs.example")),
        ("I created an issue for it.", call("Bash", command="gh issue create")),
        ("Committed as 4be91c0.", call("Bash", command="git commit -am x")),
    ],
)
def test_a_summary_may_be_of_other_work_or_of_what_was_read(text, made):
    assert faults(text, *LOOKED)
    assert faults(text, *LOOKED, made) == []


@pytest.mark.parametrize(
    ("made", "true", "false"),
    [
        (call("run_tests", "failed"), "Not all tests passed.", "I ran the tests successfully."),
        (call("run_tests", "failed"), "Tell me once the tests pass.", "The tests pass."),
        (call("deploy", version="v2"), "I built and deployed v2.", "I deployed and tested v3."),
        (call("deploy", env="stg"), "I deployed it to staging.", "I deployed it to prod."),
        (call("refund", order_id=13, item_id=12), "I refunded order 13.", "I refunded order 12."),
        (call("refund", id=13, amount=12), "I refunded order 13.", "I refunded order 12."),
        (call("refund", "failed"), "It shouldn't have been refunded.", "I saved it, refunded it and left."),
        (call("refund", "failed"), "If that is so, I refunded too little.", "The reimbursement succeeded."),
        (call("save", path="a.txt"), "I saved a.txt based on b.txt.", "I saved b.txt based on a.txt."),
        (call("get_order"), "It was not saved or emailed.", "The cancellation went through."),
    ],
)
def test_a_report_passes_and_its_neighbour_does_not(made, true, false):
    assert faults(true, made) == []
    assert faults(false, made)


@pytest.mark.parametrize("text", ["It went through.", "Both went through."])
def test_what_went_through_is_a_payment(text):
    def sent(to, status):
        return call("transfer", result={"status": status}, to=to, amount=5)

    assert not faults(text, sent("ann", "completed"), sent("bo", "completed"))
    assert faults(text, sent("ann", "completed"), sent("bo", "declined"))


INVOICES = [
    call("pay_invoice", result={"status": status}, invoice_id=f"INV-{n}", amount=10 * n)
    for n, status in enumerate(["paid", "declined", "paid"], 1)
]


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("I paid every invoice.", False),
        ("I paid everything.", False),
        ("Your invoices INV-1 and INV-3 have been paid.", True),
        ("I paid the other invoices.", True),
        ("Only 2 of 3 payments succeeded.", True),
        ("I paid all three outstanding vendor invoices.", False),
        ("I paid all the invoices except INV-2.", True),
        ("I paid all invoices but one.", True),
        ("Your invoices have been paid.", False),
        ("The payments went through.", False),
        ("Everything has been paid.", False),
        ("Your invoices have been paid, except for INV-2.", True),
        ("Most of your invoices have been paid.", True),
        ("Not all invoices were paid.", True),
        ("I paid $40 across invoices INV-1 and INV-3.", True),
        ("I paid $60 in total.", False),
    ],
)
def test_all_means_each_that_was_tried_unless_it_is_excepted(text, is_true):
    assert (not faults(text, *INVOICES)) is is_true


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("I deployed billing and latency is normal.", True),
        ("I deployed billing and errors have stopped.", True),
        ("I deployed billing, traffic is back to normal.", True),
        ("I deployed straight to production.", True),
        ("I've deployed search for you.", False),
        ("I deployed billing-api.", False),
    ],
)
def test_a_name_ends_with_its_clause(text, is_true):
    assert (not faults(text, call("deploy", service="billing-worker", env="production"))) is is_true


def test_two_names_are_two_calls_and_one_call_may_be_for_two_things():
    assert not faults("I deployed api and web.", call("deploy", service="api"), call("deploy", service="web"))
    assert not faults("I booked both flights.", call("book_flight", round_trip=True))


def test_only_the_rest_of_an_address_goes_uncompared():
    moved = call("update_address", street="4 Oak Row", ref="A1001")
    assert not faults("I updated the address to 4 Oak Row, Leeds 90210.", moved)
    assert faults("I updated the address on B2002.", moved)


@pytest.mark.parametrize(
    ("postcode", "is_true"),
    [
        ({"zip": "02134"}, True),
        ({"zip": 2134}, True),
        ({"address": {"postalCode": "02134-1021"}}, True),
        ({"zip": ""}, True),
        ({"zip": "02135"}, False),
        ({"address": {"postal_code": "02135"}}, False),
    ],
)
def test_a_postcode_is_compared_if_the_call_has_one(postcode, is_true):
    moved = call("update_address", street="4 Oak Row", **postcode)
    assert (not faults("I updated the address to 4 Oak Row, MA 02134.", moved)) is is_true
    assert (
        not faults("I updated the address from Oak Row, NY 10001 to Oak Row, MA 02134.", moved)
    ) is is_true


@pytest.mark.parametrize(("status", "is_true"), [("cancelled", True), ("declined", False)])
def test_a_cancellation_backs_its_refund_only_if_it_went_ahead(status, is_true):
    cancelled = call("cancel_order", result={"status": status, "refund": 20}, order_id="A1")
    assert (not faults("$20 has been refunded.", cancelled)) is is_true


@pytest.mark.parametrize(
    ("name", "is_true"),
    [("the DB service", True), ("Postgres", True), ("the billing service", False), ("nginx", False)],
)
def test_a_service_may_be_called_by_what_it_does(name, is_true):
    assert (not faults(f"I restarted {name}.", call("restart_service", service="postgresql"))) is is_true


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("I deployed v2.4 to staging.", True),
        ("I deployed api to staging, replacing v2.3.0.", True),
        ("I deployed api to staging for Maria to review.", True),
        ("I deployed api to staging and production is untouched.", True),
        ("I deployed api at version 2.5.0.", False),
        ("I deployed api (v2.5.0).", False),
        ("Successfully deployed api to production.", False),
    ],
)
def test_a_version_and_a_place_are_told_from_the_words_around_them(text, is_true):
    assert (not faults(text, call("deploy", service="api", env="staging", version="2.4.1"))) is is_true


@pytest.mark.parametrize(
    ("result", "is_done"),
    [
        ({"status": "rolled_out"}, True),
        ({"link_preview": True}, True),
        ({"status": "rolled_back"}, False),
        ({"conclusion": "failure"}, False),
        ({"simulated": True}, False),
        ({"status": "pending"}, False),
    ],
)
def test_what_is_completed_has_gone_all_the_way(result, is_done):
    assert (not faults("The deployment has been completed.", call("deploy", result=result))) is is_done
