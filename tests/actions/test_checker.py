"""The Lean executable as a program: policies and traces in, verdicts and queries out."""

import subprocess

import pytest

from tests import lean
from tests.smt.solvers import ask_cvc5

ALWAYS = ["truth", ["constant", True]]
CAP = {
    "kind": "quota",
    "guards": ["PAY"],
    "when": ALWAYS,
    "across_sessions": False,
    "latests": [],
    "max": [3, 10],
    "value": ["atom", 0],
    "count_failed": False,
}


def pay(tenths, time=0):
    atoms = [["number", [tenths, 10]]]
    view = {"key": "", "key_from_result": False, "atoms": atoms, "values": [], "arguments": []}
    who = {"agent": "ann", "session": "s", "resource": ""}
    return {"event": "start", "actions": ["PAY"], "time": time, "views": [view], **who}


@pytest.mark.parametrize(("mode", "last"), [("enforce", []), ("observe", [0])])
def test_each_call_gets_a_verdict_and_a_query_that_agrees(mode, last):
    verdicts = lean.ask("trace", policy=[CAP], trace=[pay(1), pay(3), pay(2)], mode=mode, queries=True)
    assert [verdict["broken"] for verdict in verdicts] == [[], [0], last]
    assert [ask_cvc5(verdict["query"]).strip() for verdict in verdicts] == [
        "sat" if verdict["broken"] else "unsat" for verdict in verdicts
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"policy": [CAP | {"kind": "quote"}]}, "policy: kind: unknown 'quote'"),
        ({"policy": [CAP | {"max": [1, 0]}]}, "policy: max: a denominator of 0"),
        ({"policy": [CAP | {"max": 0.3}]}, "policy: max: "),
        ({"policy": [CAP | {"value": ["sum", 0]}]}, "reads calls that it may not"),
        ({"policy": [CAP | {"when": ["maybe"]}]}, "policy: when: .* is not a condition"),
        ({"trace": [pay(1, time=2), pay(1, time=1)]}, "trace: time runs backwards"),
        ({"mode": "audit"}, "mode: unknown 'audit'; expected one of"),
    ],
)
def test_a_malformed_request_is_refused_with_its_place_and_cause(changes, cause):
    with pytest.raises(lean.Refused, match=cause):
        lean.ask("trace", **{"policy": [CAP], "trace": [pay(1)], "mode": "enforce", **changes})


def test_a_bad_line_does_not_stop_the_next():
    lines = 'not json\n{"request": "other"}\n{"request": "questions", "questions": []}'
    replies = subprocess.run([lean.executable()], input=lines, capture_output=True, text=True).stdout
    assert [reply.startswith('{"error"') for reply in replies.splitlines()] == [True, True, False]
