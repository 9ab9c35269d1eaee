import pytest
import yaml

from tests.analysis.worlds import TOOLS, policy_of, verdicts
from veritool.analysis.diff import diff

NEEDS_A = [{"ordering": "B", "requires": "A"}]


def compare(old, new, **limits):
    comparison = diff(old, new, **limits)
    for direction, admitting, denying in ((comparison.looser, new, old), (comparison.stricter, old, new)):
        for trace in filter(None, (direction.trace, direction.plain)):
            assert all(verdicts(admitting, trace))
            assert verdicts(denying, trace).index(False) == len(verdicts(denying, trace)) - 1
    return comparison


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (
            "[{ordering: C, requires: [A, B]}]",
            "[{ordering: C, requires: B}, {ordering: C, requires: A}]",
            "equivalent",
        ),
        ("[{require: A, that: args.n <= 5}]", "[{require: A, that: not args.n > 5}]", "equivalent"),
        ("[{require: A, that: args.n <= 5}]", "[{require: A, that: args.n < 5}]", "stricter"),
        ("[{require: A, that: len(args.to) <= 5}]", "[{require: A, that: len(args.to) < 6}]", "equivalent"),
        ("[{quota: A, max: 100}]", "[{quota: A, max: 101}]", "looser"),
        ("[{quota: A, max: 3, within: 1h}]", "[{quota: A, max: 3, within: 59m}]", "looser"),
        ("[{exclusive: A}]", "[{exclusive: A, across_sessions: false}]", "looser"),
        ("[{exclusive: A}]", "[{exclusive: A, hold: release}]", "stricter"),
        ("[{approval: A, by: B, approvers: [p]}]", "[{approval: A, by: B, approvers: [q]}]", "incomparable"),
        ("[{approval: A, by: B, once: true}]", "[{approval: A, by: B}]", "equivalent up to 2 calls"),
        ("[{approval: A, by: B, quorum: 9}]", "[{approval: A, by: B, quorum: 8}]", "unknown"),
        ("[{approval: A, by: B, quorum: 5}]", "[{approval: A, by: B, quorum: 6}]", "no looser"),
    ],
)
def test_rules(old, new, verdict):
    calls = 2 if "up to" in verdict else 5
    comparison = compare(policy_of(yaml.safe_load(old)), policy_of(yaml.safe_load(new)), max_calls=calls)
    assert comparison.verdict == verdict
    assert bool(comparison) == (verdict in ("equivalent", "stricter", "no looser"))


@pytest.mark.parametrize(
    ("tools", "more", "verdict"),
    [
        ({"d": {}}, {}, "looser"),
        ({}, {"unknown_tools": "allow"}, "looser"),
        ({"c": {"action": "A"}}, {}, "incomparable"),
        ({"a": {"action": "A", "succeeded": "result.fine"}}, {}, "stricter"),
        ({}, {"succeeded": "not matches(text, '^Error')"}, "stricter"),
        ({"a": {"action": ["A", "UNUSED"]}}, {}, "equivalent"),
    ],
)
def test_the_same_rule_over_other_tools(tools, more, verdict):
    assert compare(policy_of(NEEDS_A), policy_of(NEEDS_A, {**TOOLS, **tools}, **more)).verdict == verdict


def test_a_trace_is_found_where_lists_and_provenance_meet():
    grounded = {"provenance": "A", "values": "fields(args, '_id$')"}
    limited = {"require": "A", "that": "count(args.cards.card_id, '^gift') <= 1"}
    assert compare(policy_of([grounded, limited]), policy_of([grounded])).verdict == "looser"


def test_a_trace_is_found_where_a_pattern_is_counted_over_fields():
    rule = {
        "require": "A",
        "that": "count(fields(args, '^(path|glob)$'), '[.]env$') == 0",
        "when": "has(args.r)",
    }
    reversed_rule = {**rule, "that": rule["that"].replace("==", ">")}
    assert compare(policy_of([rule]), policy_of([reversed_rule])).verdict == "incomparable"


def test_a_narrower_case_does_not_pass_for_a_stricter_policy():
    def policy(that):
        rules = [{"require": "sh(push)", "that": that}, {"quota": "sh(push)", "max": 0}]
        return policy_of(rules, {"sh": {}, "sh(push)": {}})

    wide, narrow = policy("args.c in ['push', 'force']"), policy("args.c == 'push'")
    assert compare(wide, narrow).looser.status == "unknown"
    assert compare(wide, wide).verdict == "equivalent"


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ({"quota": "A", "max": 1}, "unknown"),
        ({"monotonic": "A"}, "unknown"),
        ({"exclusive": "A", "hold": "release"}, "unknown"),
        ({"require": "B", "that": "latest(A).result.fine"}, "unknown"),
        ({"quota": "A", "max": 1, "count_failed": True}, "never"),
        ({"quota": "B", "max": 1}, "never"),
        (NEEDS_A[0], "never"),
    ],
)
def test_more_exceptions_that_count_as_failures_do_not_pass_for_equivalent(rule, status):
    excusing = {**TOOLS, "a": {**TOOLS["a"], "fails_on": "TimeoutError"}}
    comparison = compare(policy_of([rule]), policy_of([rule], excusing))
    assert (comparison.looser.status, comparison.stricter.status) == (status, "never")


@pytest.mark.parametrize(
    ("effect", "within", "verdict"),
    [
        ("ask", "1d", "unknown"),
        ("ask", "1s", "unknown"),
        ("ask", "15m", "equivalent"),
        ("deny", "1d", "equivalent"),
    ],
)
def test_consents_that_last_otherwise_do_not_pass_for_equivalent(effect, within, verdict):
    rules = [{**NEEDS_A[0], "effect": effect}]
    assert compare(policy_of(rules), policy_of(rules, consent_within=within)).verdict == verdict


def test_other_facts():
    rules = [{"entailed": "A", "claim": "fine(args.r)"}]
    old, new = policy_of(rules, facts="fine(x)."), policy_of(rules, facts="fine(x). fine(y).")
    assert compare(old, new).looser.trace.steps[0]["args"] == {"r": "y"}


def test_a_shortest_trace_that_lacks_a_value_comes_with_one_that_does_not():
    looser = compare(policy_of([{**NEEDS_A[0], "same": "resource"}]), policy_of(NEEDS_A)).looser
    assert (looser.trace.calls, looser.plain.calls) == (1, 2)


def test_a_time_limit_ends_in_unknown():
    assert compare(policy_of(NEEDS_A), policy_of([]), seconds=1e-9).verdict == "unknown"
