import json
from pathlib import Path

import pytest

from veritool import InputError, load_policy
from veritool.actions.policy.policy_file import read_policy
from veritool.cli.app import run
from veritool.logs.audit import Auditor
from veritool.logs.readers.formats import read_log

POLICIES = Path(__file__).parents[2] / "benchmarks" / "bench_traffic" / "policies"


@pytest.fixture
def audit(tmp_path):
    def findings(policy, *records):
        log = tmp_path / "log"
        log.write_text("".join(json.dumps(record) + "\n" for record in records))
        loaded = read_policy(policy) if isinstance(policy, dict) else load_policy(POLICIES / f"{policy}.yaml")
        return [
            (f.line, f.decision.tool, f.violation.rule) for f in Auditor(loaded).audit("log", read_log(log))
        ]

    return findings


def user(text):
    return {"role": "user", "content": text}


def calls(*made):
    """Each is (id, tool, arguments), with the arguments as text."""
    listed = [
        {"id": id_, "function": {"name": tool, "arguments": json.dumps(args)}} for id_, tool, args in made
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def result(id_, content):
    return {
        "role": "tool",
        "tool_call_id": id_,
        "content": content if isinstance(content, str) else json.dumps(content),
    }


ORDER = {"order_id": "#W1"}
SIGN_IN = [
    user("I am ann@example.com, about w1."),
    calls(("c", "find_user_id_by_email", {})),
    result("c", "ann_1"),
]
LOOK = [
    calls(("c", "get_order_details", ORDER)),
    result("c", {**ORDER, "status": "pending", "items": ["i1"]}),
]
CANCEL = [calls(("c", "cancel_pending_order", ORDER)), result("c", {**ORDER, "status": "cancelled"})]


def test_each_line_is_a_conversation_of_its_own(audit):
    assert audit(
        "retail",
        {"traj": SIGN_IN + LOOK + CANCEL},
        {"messages": SIGN_IN + LOOK + CANCEL + CANCEL},
        {"messages": [*SIGN_IN[:2], result("c", "Error: user not found"), *LOOK]},
        SIGN_IN + CANCEL,
    ) == [
        (2, "cancel_pending_order", "wrong_status"),
        (3, "get_order_details", "read_before_auth"),
        (4, "cancel_pending_order", "wrong_status"),
        (4, "cancel_pending_order", "write_unread"),
    ]


def test_one_message_a_line_with_calls_that_start_together(audit):
    change = {**ORDER, "item_ids": ["i1"], "new_item_ids": ["made-up"]}
    together = calls(
        ("x", "modify_pending_order_address", ORDER), ("y", "modify_pending_order_items", change)
    )
    assert audit("retail", *SIGN_IN, *LOOK, together) == [
        (6, "modify_pending_order_items", "wrong_status"),
        (6, "modify_pending_order_items", "ungrounded_id"),
    ]


def test_arguments_as_an_object_and_results_by_id(audit):
    def booking(*kinds):
        methods = [{"payment_id": f"{kind}_{number}"} for number, kind in enumerate(kinds)]
        call = {
            "id": "b",
            "name": "book_reservation",
            "arguments": {"payment_methods": methods, "passengers": [{}]},
        }
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "id": "b", "content": '{"reservation_id": "R1"}'},
        ]

    known = user([{"type": "text", "text": "Use certificate_0, certificate_1 or gift_card_1."}])
    cancel = calls(("c", "cancel_reservation", {"reservation_id": "R1"}))
    assert audit(
        "airline",
        [known, *booking("certificate", "gift_card"), cancel],
        [known, *booking("certificate", "certificate")],
    ) == [(2, "book_reservation", "payment_limits")]


ORDERED = {
    "tools": {"test": {}, "deploy": {}},
    "rules": [{"name": "r", "ordering": "deploy", "requires": "test", "within": 60}],
}


def test_a_reused_id_belongs_to_the_newer_call(audit):
    unanswered, deploy = calls(("c", "test", {})), calls(("c", "deploy", {}))
    assert audit(ORDERED, unanswered, deploy, result("c", ""), deploy) == [
        (2, "deploy", "r"),
        (4, "deploy", "r"),
    ]


def test_arguments_that_are_not_json_are_no_arguments(audit):
    message = calls(("c", "pay", {}))
    message["tool_calls"][0]["function"]["arguments"] = '{"amount": 5'
    policy = {
        "tools": {"pay": {}},
        "rules": [{"name": "r", "require": "pay", "that": "not has(args.amount)"}],
    }
    assert audit(policy, message, calls(("d", "pay", {"amount": 5}))) == [(2, "pay", "r")]


def test_a_call_that_breaks_a_rule_enters_the_history_but_gives_no_budget_back(audit):
    policy = {"tools": {"pay": {}}, "rules": [{"name": "r", "quota": "pay", "value": "args.n", "max": 10}]}
    log = [{"tool": "pay", "args": {"n": n}} for n in (11, -11, 0)]
    assert audit(policy, *log) == [(1, "pay", "r"), (2, "pay", "r"), (3, "pay", "r")]


def test_our_own_format(audit):
    assert audit(
        ORDERED,
        {"tool": "test", "outcome": "running", "id": 1, "session": "late", "at": "2026-01-01T10:00:00+02:00"},
        {"tool": "deploy", "session": "late"},
        {"finish": 1},
        {"tool": "deploy", "session": "late", "at": "2026-01-01 08:00:59Z", "trace": "anything"},
        {"tool": "test", "session": "early", "at": 0},
        {"tool": "deploy", "session": "early", "at": 60},
        {"reset": "late"},
        {"tool": "deploy", "session": "late"},
        {"tool": "deploy", "denied": True},
        {"tool": "ship"},
    ) == [(2, "deploy", "r"), (6, "deploy", "r"), (8, "deploy", "r"), (10, "ship", "unknown_tool")]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"tool": "test"}, {"tool": "test", "sesion": "s"}, "did you mean 'session'"),
        ({"tool": "test"}, {"tool": "test", "outcome": "fine"}, "outcome: unknown value"),
        ({"tool": "test"}, {"tool": ["test"]}, "tool: expected a name"),
        ({"tool": "test"}, {"tool": "test", "at": "noon"}, "ISO 8601"),
        ({"tool": "test"}, {"finish": "x"}, "no running call"),
        ({"tool": "test"}, {"format": "veritool-log", "version": 3}, "versions 1 to 2"),
        ({"tool": "test"}, 5, "expected an object"),
        ([], {"messages": [user("hi"), {"role": "robot"}]}, "message 2: role"),
        ([], {"messages": [{"role": "assistant", "tool_calls": [{"id": "c"}]}]}, "message 1: the name"),
        ([user("hi")], {"messages": "hello"}, "expected a chat message"),
    ],
)
def test_a_malformed_line_is_refused(audit, first, second, message):
    with pytest.raises(InputError, match=f"log:2: .*{message}"):
        audit(ORDERED, first, second)


def test_a_tools_name_cannot_pose_as_another_finding(tmp_path, capsys):
    (tmp_path / "log").write_text(json.dumps({"tool": "t\nlog:9: forged"}))
    assert run(["audit", str(POLICIES / "retail.yaml"), str(tmp_path / "log")]) == 1
    assert "log:1: t\\nlog:9: forged unknown_tool" in capsys.readouterr().out
