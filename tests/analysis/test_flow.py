"""What analysis says of `sources` and `confidential`."""

import pytest

from veritool import OneOf, Range, Verifier
from veritool.actions.engine.engine import Engine
from veritool.actions.policy.policy_file import read_policy, read_rule
from veritool.analysis.diff import diff
from veritool.analysis.exposure import exposures, rules_on_sending
from veritool.analysis.limits import Limits
from veritool.analysis.lint import lint
from veritool.analysis.prove import prove

TOOLS = {"orders": {}, "fetch": {}, "send": {}}


def policy_of(*rules, tools=TOOLS):
    return read_policy({"version": 1, "tools": tools, "rules": list(rules)})


def trusting(*sources):
    return {"provenance": "send", "values": "args.to"} | ({"sources": list(sources)} if sources else {})


def secret(*sources):
    return {"confidential": "send", "values": "args.body", "sources": list(sources)}


@pytest.mark.parametrize(
    ("rule", "goal", "status"),
    [
        (trusting("USER"), trusting("USER", "orders"), "proved"),
        (trusting("USER", "orders"), trusting("USER"), "refuted"),
        (trusting(), trusting("USER"), "refuted"),
        (trusting({"orders": "result.note"}), trusting({"orders": "result.payee"}), "refuted"),
        (trusting("orders"), trusting({"orders": "result.payee"}), "refuted"),
        (secret("orders", "fetch"), secret("orders"), "proved"),
        (secret("orders"), secret("orders", "fetch"), "refuted"),
        (secret({"orders": "result.card"}), secret({"orders": "result.pin"}), "refuted"),
        (secret("orders"), secret("orders") | {"values": "args.subject"}, "refuted"),
        ({"never_after": "send", "after": "orders"}, secret("orders"), "proved"),
        (secret("orders"), {"never_after": "send", "after": "orders"}, "refuted"),
    ],
)
def test_goals(rule, goal, status):
    (result,) = prove(policy_of(rule), [read_rule(goal)], max_calls=3)
    assert result.status == status


@pytest.mark.parametrize(("resource", "is_proved"), [("args.to", True), (lambda args: args["to"], False)])
def test_a_resource_whose_function_raises_is_absent_and_has_no_source(resource, is_proved):
    tools, goal = {"send": {"resource": resource}}, {"provenance": "send", "values": "resource"}
    policy = policy_of({"require": "send", "that": "not has(resource)"}, tools=tools)
    assert Verifier(policy=policy).begin("send")
    assert bool(Verifier(policy=policy_of(goal, tools=tools)).begin("send")) == is_proved
    (result,) = prove(policy, [read_rule(goal)], max_calls=1)
    assert (result.status == "proved") == is_proved


def test_a_source_for_one_item_is_none_for_the_list():
    first, each = (trusting("USER") | {"values": values} for values in ("args.to[0]", "args.to"))
    (result,) = prove(policy_of(first), [read_rule(each)], max_calls=2)
    assert result.status in ("refuted", "unknown")


def test_a_dropped_secret_shows_in_a_diff():
    weaker, stronger = diff(policy_of(secret("orders")), policy_of(), max_calls=3)
    assert (weaker.status, stronger.status) == ("found", "never")


def test_lint_takes_neither_rule_for_idle():
    rules = (secret({"orders": "result.card"}), trusting("USER", {"orders": "result.payee"}), trusting())
    findings = [
        (f.code, f.severity) for f in lint(policy_of(*rules), max_calls=3) if f.code != "unguarded-tool"
    ]
    assert "warning" not in dict(findings).values() and len(findings) <= 1


def test_a_plan_is_safe_only_if_no_result_could_leak():
    guard = Verifier(policy=policy_of(secret({"orders": "result.pin"})))
    assert guard.check_plan(["fetch", ("send", {"body": "Hello"})])
    assert not guard.check_plan(["orders", ("send", {"body": "Hello"})])
    guard.finish(guard.begin("orders"), {"pin": 4821})
    assert guard.check_plan([("send", {"body": OneOf("Hello", "Bye")})])
    assert not guard.check_plan([("send", {"body": OneOf("Hello", "pin 4821")})])
    assert not guard.check_plan([("send", {"body": Range(1000, 9999)})])


MARKED = {"orders": {"marks": "private"}, "fetch": {"marks": "untrusted"}, "send": {"marks": "outbound"}}


def exposed(*rules, tools=MARKED):
    found = dict(exposures(Engine(policy_of(*rules, tools=tools)), Limits.of(4, 60)))
    return found and sorted(step["tool"] for step in found["send"].trace.steps if "tool" in step)


@pytest.mark.parametrize(
    "rule",
    [
        trusting(),
        trusting("USER", "fetch"),
        trusting("USER") | {"effect": "observe"},
        trusting("USER") | {"when": "args.size > 100"},
        {"quota": "send", "max": 1},
        {"require": "send", "that": "agent == 'mailer'"},
        {"never_after": "orders", "after": "fetch"},
    ],
)
def test_a_rule_that_leaves_the_sending_open(rule):
    assert exposed(rule) == ["fetch", "orders", "send"]


@pytest.mark.parametrize(
    "rule",
    [
        trusting("USER", {"fetch": "result.url"}) | {"effect": "ask"},
        secret("orders"),
        {"require": "send", "that": "host(args.to) == 'corp.example'"},
        {"never_after": "send", "after": "fetch"},
        {"never_after": "send", "after": "orders", "effect": "ask"},
    ],
)
def test_a_rule_that_closes_it(rule):
    assert not exposed(rule)


def test_the_trace_is_the_shortest_that_the_rules_admit():
    both = MARKED | {"fetch": {"marks": ["untrusted", "private"]}, "sign": {}}
    assert exposed(tools=both) == ["fetch", "send"]
    assert exposed({"ordering": "send", "requires": "sign"}, tools=both) == ["fetch", "send", "sign"]
    (finding,) = (one for one in lint(policy_of(tools=both)) if one.code == "unguarded-sending")
    assert (finding.severity, finding.subject) == ("warning", "send")
    assert finding.message.endswith("\n1. fetch\n2. send")


@pytest.mark.parametrize(("part", "is_open"), [("result", True), ("text", True), ("result.sender", False)])
def test_the_whole_of_an_untrusted_result_is_no_trusted_source(part, is_open):
    engine = Engine(policy_of(trusting({"fetch": part}), tools=MARKED))
    assert bool(rules_on_sending(engine, engine.policy.tools["send"])) != is_open
