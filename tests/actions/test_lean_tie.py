"""On generated policies and interleavings: fast engine = Z3 = the compiled Lean spec."""

from collections import Counter
from itertools import starmap
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import lean
from tests.actions import lean_json
from tests.actions.lean_trace import engine_and_spec
from tests.actions.strategies import (
    KINDS,
    THATS,
    TOOLS,
    WHERES,
    case_of,
    interleavings,
    policies,
    with_answers,
    with_effects,
)
from tests.actions.swarm import swarm
from veritool.actions.encode import solving
from veritool.actions.language.calls import DEFAULT_AGENT
from veritool.actions.policy import rules
from veritool.actions.policy.policy_file import read_policy
from veritool.actions.policy.translate import translate
from veritool.certificates.policy import rule_record

MODES = st.sampled_from(["enforce", "observe"])
FLAGS = {"require_all", "last_only", "once", "strict", "count_failed", "echoes", "across_sessions"}


@pytest.fixture(autouse=True)
def no_warnings_of_observed_calls(caplog):
    caplog.set_level("ERROR", "veritool")


def share(fraction):
    return settings(max_examples=int(settings.default.max_examples * fraction))


def setting(name, value):
    """An option in use. Each value of a flag counts as a setting of its own."""
    return f"{name}: {value}" if name in FLAGS else name


def settings_of(kind):
    names = (kind, "when", "across_sessions", *rules.KINDS[kind].option_names)
    return {setting(name, value) for name in names for value in (False, True)}


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "obligation"])
@pytest.mark.hypothesis
def test_the_fast_engine_gives_the_verdicts_of_the_spec(kind):
    reached = {True: set(), False: set()}

    # These have the most options, and some faults show only where two of them meet.
    @share(3 if kind in ("ordering", "approval", "quota") else 1)
    @given(policies([kind], max_rules=1), swarm(), MODES)
    def holds(policy, steps, mode):
        case = case_of(policy, steps)
        decisions, found, expected = engine_and_spec(case, mode)
        assert found == expected
        for decision in decisions:
            if decision.call.compiled.tool.does(case.policy.rules[0].guards):
                reached[decision.allowed].update(starmap(setting, policy["rules"][0].items()))

    holds()
    assert reached[True] == reached[False] == settings_of(kind)


@share(0.25)
@given(steps=swarm(), hold=st.sampled_from([{}, {"hold": "release"}]))
def test_the_fast_engine_tells_apart_the_unnamed_callers_of_an_exclusive_tool(steps, hold):
    """Few generated traces have two at one lock, so here each agent is unnamed, in its own session."""
    steps = [s | {"agent": DEFAULT_AGENT, "session": s["agent"]} if "agent" in s else s for s in steps]
    rule = {"exclusive": "A", "same": [], "across_sessions": True, **hold}
    policy = {"tools": TOOLS, "unknown_tools": "allow", "rules": [rule]}
    _, found, expected = engine_and_spec(case_of(policy, steps), "observe")
    assert found == expected


FILTERED = (
    {"ordering": "C", "requires": "B"},
    {"approval": "C", "by": "B"},
    {"never_after": "A", "after": "B", "same": "agent"},
)
# Each of these matters in too few generated policies for a fault in it to show.
RARE = {
    **{f"where{n}": [rule | {"where": where} for rule in FILTERED] for n, where in enumerate(WHERES)},
    "happened": [{"require": "A", "that": "false", "when": "happened(B)", "same": "resource"}],
    "joins": [{"require": "A", "that": that} for that in THATS if "resource=" in that],
}


@pytest.mark.parametrize("name", RARE)
@share(0.25)
@given(steps=swarm())
def test_rare_options_give_the_verdicts_of_the_spec(name, steps):
    policy = {"tools": TOOLS, "unknown_tools": "allow", "rules": RARE[name]}
    _, found, expected = engine_and_spec(case_of(policy, steps), "observe")
    assert found == expected


@pytest.mark.hypothesis
def test_the_calls_that_are_owed_something_under_an_obligation_are_the_specs():
    reached = {True: set(), False: set()}

    @share(1.5)
    @given(policies(["obligation"], max_rules=1), swarm(), st.integers(5, 40))
    def holds(policy, steps, length):
        decisions, found, expected = engine_and_spec(case_of(policy, steps[:length]), "enforce")
        assert found == expected and all(decisions)
        reached[any(found.owed)].update(starmap(setting, policy["rules"][0].items()))

    holds()
    assert reached[True] == reached[False] == settings_of("obligation")


@pytest.mark.hypothesis
def test_effects_and_consent_give_the_verdicts_of_the_spec():
    reached = Counter()

    @given(with_effects(policies()), with_answers(interleavings(20)))
    def holds(policy, steps):
        decisions, found, expected = engine_and_spec(case_of(policy, steps), "enforce")
        assert found == expected
        reached.update((one.verdict, bool(one.consent), bool(one.violations)) for one in decisions)
        reached.update(violation.kind for one in decisions for violation in one.violations)

    holds()
    wanted = [
        ("allow", True, False),
        ("allow", False, True),
        ("ask", False, True),
        ("deny", False, True),
        "refusal",
    ]
    assert all(reached[one] >= 10 for one in wanted), reached


@share(0.6)
@given(policies(), interleavings() | swarm(), MODES)
def test_z3_gets_leans_query_and_gives_the_verdicts_of_the_spec(policy, steps, mode):
    case = case_of(policy, steps)
    with mock.patch.object(solving, "solve", wraps=solving.solve) as solve:
        _, found, expected = engine_and_spec(case, mode, "both")
    assert found == expected
    for (questions,), _ in solve.call_args_list:
        answer = lean.ask("questions", questions=[lean_json.question(question) for question in questions])
        assert solving.script_text(*questions) == answer["query"]


@pytest.mark.parametrize("kind", KINDS)
@share(0.4)
@given(data=st.data())
def test_python_translates_each_kind_as_lean_does(kind, data):
    policy = read_policy(data.draw(policies([kind], max_rules=1)))
    (rule,) = policy.rules
    core = lean_json.core_rule(translate(rule, tuple(policy.tools)).core)
    answer = lean.ask("translation", rule=rule_record(rule, policy), core=core)
    assert answer["given"] == answer["translated"]
    assert answer["equal"]


def test_every_rule_kind_is_generated():
    assert set(KINDS) == set(rules.KINDS)
