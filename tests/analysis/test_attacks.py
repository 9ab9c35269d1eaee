"""No random trace breaks what prove, diff or lint calls proved. `make fuzz` runs many more seeds.

The bound is one call, so that the search cannot refute what a faulty argument would go on to prove.
"""

import contextlib
import os
import random
from typing import get_args

import pytest

from tests.analysis import attacks, language, random_traces
from veritool import PolicyError
from veritool.actions.engine.engine import Engine
from veritool.actions.engine.obligations import owed_calls
from veritool.actions.language import tree
from veritool.actions.language.calls import ROOTS
from veritool.actions.language.functions import FUNCTIONS
from veritool.actions.policy.policy_file import read_rule
from veritool.actions.policy.rules import Invariant
from veritool.actions.policy.tools import Tool
from veritool.analysis import induction, totals
from veritool.analysis.diff import diff
from veritool.analysis.lint import lint
from veritool.analysis.prove import prove
from veritool.analysis.sandbox import Sandbox

FIRST = int(os.environ.get("VERITOOL_FIRST_SEED", "0"))
SCALE = 150 if os.environ.get("VERITOOL_EXAMPLES") == "long" else 1
BOUNDS = {"max_calls": 1, "seconds": 20}


def strength(broken):
    return max((("observe", "ask", "deny").index(effect) for effect in broken.values()), default=0)


def is_not_denied(broken):
    return strength(broken) < 2


def some_setting(rng, rules):
    return attacks.setting_for(rng, rules, rng.choice([0, 0, 1, 2, 3]))


def against_goal(rng, rules, goal, setting):
    """The traces that break the goal, or None if it is not proved."""
    goal = goal | {"effect": "deny"}
    policy = attacks.policy(rules, setting)
    (result,) = prove(policy, [read_rule(goal)], **BOUNDS)
    if not result and not result.without_consent:
        return None
    admits = is_not_denied if result else lambda broken: strength(broken) == 0
    found = random_traces.calls(rng, [policy, attacks.policy([goal], setting)], admits)
    return [trace for trace, (broken, of_goal) in found if of_goal and admits(broken)]


def attack_prove(rng, make=attacks.rules_and_a_likely_consequence):
    *rules, goal = make(rng)
    traces = against_goal(rng, rules, goal, setting := some_setting(rng, [*rules, goal]))
    assert not traces, (rules, goal, setting, min(traces, key=len))
    return traces is not None


def attack_sums(rng):
    return attack_prove(rng, attacks.sums)


def attack_diff(rng):
    *others, one, other = rules = attacks.rules_and_a_likely_consequence(rng)
    settings = [some_setting(rng, rules)] * 2
    if rng.random() < 0.3:
        settings[1], other = attacks.setting_for(rng, rules, 1, settings[0]), rng.choice([one, one, other])
    old, new = attacks.policy([*others, one], settings[0]), attacks.policy([*others, other], settings[1])
    comparison = diff(old, new, **BOUNDS)
    for direction, policies in zip(comparison, ([new, old], [old, new]), strict=True):
        for trace, (own, theirs) in random_traces.calls(rng, policies, is_not_denied) if direction else ():
            assert strength(own) >= strength(theirs), (others, one, other, settings, trace)
    return sum(map(bool, comparison))


def attack_lint(rng):
    rules = attacks.rules_and_a_likely_consequence(rng)
    policy = attacks.policy(rules, setting := some_setting(rng, rules))
    proved = [finding for finding in lint(policy, **BOUNDS) if "(proved" in finding.message]
    for finding in proved:
        is_idle = finding.code in ("implied", "never-fires")
        for trace, (broken,) in random_traces.calls(rng, [policy], is_not_denied, well_formed=is_idle):
            assert not CONTRADICTS[finding.code](policy, finding.subject, trace, broken), (
                rules,
                setting,
                finding,
                trace,
            )
    return len(proved)


def runs(policy, tool, trace, broken):
    return trace[-1]["tool"] == tool and is_not_denied(broken)


def is_needed(policy, name, trace, broken):
    others = {other: effect for other, effect in broken.items() if other != name}
    return name in broken and (broken[name] == "observe" or strength(others) < strength(broken))


def fires(policy, name, trace, broken):
    return name in broken


def meets_where(policy, name, trace, broken):
    engine, last = Engine(policy), trace[-1]
    call = Sandbox(engine).call(last)
    engine.conclude(call, last["outcome"].replace("running", "unknown"), last.get("result"))
    (monitor,) = (monitor for monitor in engine.monitors if monitor.rule.name == name)
    roles = (role for selector in monitor.core.selectors for role in selector.roles if role.filtered)
    is_read = any(call.tool in role.actions for role in roles) and call.outcome == "ok"
    return is_read and is_not_denied(broken) and monitor.rule.where.evaluate(call) is True


def discharges(policy, name, trace, broken):
    sandbox, (*earlier, last) = Sandbox(Engine(policy)), trace
    (monitor,) = (monitor for monitor in sandbox.engine.monitors if monitor.rule.name == name)
    for step in earlier:
        sandbox.play(step, enforcing=())
    owed = {call.start for call in owed_calls(monitor, sandbox.scopes[last["session"]])}
    sandbox.play(last)
    return not owed <= {call.start for call in owed_calls(monitor, sandbox.scopes[last["session"]])}


CONTRADICTS = {
    "never-runs": runs,
    "implied": is_needed,
    "never-fires": fires,
    "never-holds": meets_where,
    "never-met": discharges,
}


@pytest.mark.parametrize("batch", range(FIRST, FIRST + SCALE))
@pytest.mark.parametrize(
    ("attack", "size"), [(attack_prove, 8), (attack_sums, 3), (attack_diff, 4), (attack_lint, 2)]
)
def test_no_trace_breaks_a_proof(attack, size, batch, record_property):
    proofs = sum(attack(random.Random(f"{attack.__name__} {batch} {each}")) for each in range(size))
    record_property("proofs attacked", proofs)
    assert proofs or batch


def test_a_proof_that_overlooks_the_support_is_caught(monkeypatch):
    rng, rule = random.Random(0), {"ordering": "c", "requires": "a"}
    monkeypatch.setattr(induction, "denying_support", lambda *_: [])
    assert against_goal(rng, [rule], rule | {"stale_after": "b"}, attacks.setting_for(rng, [rule], 0))


def test_so_is_a_sum_with_a_window_too_few(monkeypatch):
    rng, rule = random.Random(0), {"quota": "c", "max": 1, "within": 2}
    monkeypatch.setattr(totals.TotalsAttempt, "_pieces", lambda *_: 1)
    assert against_goal(rng, [rule], rule | {"within": 3}, attacks.setting_for(rng, [rule], 0))


def parts_of(written, rule):
    yield from (*written, *((rule.kind, option) for option in written))
    for expression in filter(None, (*rule.expressions, rule.where)):
        yield from expression.roots if expression.form else ["a Python function"]
        for form in tree.forms_in(expression.form) if expression.form else ():
            yield from (type(form), getattr(form, "function", None))


def test_the_policies_have_the_whole_language():
    lacking = {(kind.kind, option) for kind in Invariant.__subclasses__() for option in kind.option_names}
    lacking |= {*Invariant.common_option_names, *Tool.option_names, *FUNCTIONS, *ROOTS, *get_args(tree.Form)}
    lacking |= {"a Python function", "unknown_tools", "facts", "constants", "timezone"}
    # `has` is a form, and `fails_on` decides an outcome, which a trace gives. The others bear on no verdict.
    lacking -= {"has", "fails_on", "message", "name", "verbs", "marks", "redact"}
    rng = random.Random(0)
    setting = attacks.setting_for(rng, [], 40)
    lacking -= {*setting, *(option for tool in setting["tools"].values() for option in tool)}
    for written in (attacks.rule(rng) for _ in range(3000) if lacking):
        with contextlib.suppress(PolicyError):
            lacking -= set(parts_of(written, *language.policy([written]).rules))
    assert not lacking and attacks.policy([], setting).cases
