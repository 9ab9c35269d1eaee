import itertools
import json
import random
import subprocess
import sys
from fractions import Fraction

import pytest

from tests.analysis.worlds import Clocked, seeds, small_rules
from veritool import InputError, OrderingInvariant, Range, Verifier

RELEASE = {
    "edit": {"resource": "args.svc"},
    "build": {"resource": "args.svc"},
    "test": {"resource": "args.svc", "succeeded": "result.passed"},
    "approve": {"resource": "args.svc"},
    "deploy": {"resource": "args.svc"},
}
TESTED = {"ordering": "deploy", "requires": "test", "same": "resource", "stale_after": "edit"}
APPROVED = {"approval": "deploy", "by": "approve", "same": "resource", "once": True, "within": "1h"}
API = {"svc": "api"}
SHOP = {"pay": {}, "look": {}, "read_secret": {}}

both_ways = pytest.mark.parametrize("solver", [False, True])


def follow(world, decision, way, running=()):
    """Does as the way says, for real, and tells whether the call is then allowed."""
    verifier = world.verifier
    for step in way.steps:
        if "tool" in step:
            world.run(step["tool"], step["args"], step.get("result"), agent=step["agent"])
        elif "user" in step:
            verifier.user_message(step["user"])
        elif "release" in step:
            verifier.release(step["release"], agent=step["agent"])
        elif "finish" in step:
            verifier.finish(next(d for d in running if d.call.start == step["finish"]))
        world.now += step.get("wait", 0)
    return verifier.check(decision.tool, way.args, agent=decision.agent).allowed


@both_ways
def test_missing_steps_are_named_for_a_model_and_work(solver):
    world = Clocked([TESTED, APPROVED], RELEASE)
    denied = world.verifier.check("deploy", API)
    repair = world.verifier.repair(denied, solver=solver)
    assert str(repair) == (
        'To let deploy through: call test with {"svc": "api"}, '
        'then have another agent call approve with {"svc": "api"}, then call deploy again.'
    )
    assert repair.shortest is solver
    assert world.verifier.history() == [] and not world.verifier.check("deploy", API)
    assert json.loads(json.dumps(repair.as_dict()))["ways"][0]["steps"][0]["tool"] == "test"
    assert follow(world, denied, repair.ways[0])


@both_ways
def test_only_what_is_still_missing_is_asked_for_and_in_an_order_that_works(solver):
    both = {"ordering": "deploy", "requires": ["test", "build"], "same": "resource"}
    world = Clocked([both, {**TESTED, "stale_after": "build"}, APPROVED], RELEASE)
    world.run("approve", API, agent="qa")
    repair = world.verifier.repair(world.verifier.check("deploy", API), solver=solver)
    assert [step["tool"] for step in repair.steps] == ["build", "test"]


def test_one_tool_that_does_two_jobs_is_preferred():
    tools = {"lint": {"action": "L"}, "unit": {"action": "U"}, "ci": {"action": ["L", "U"]}, "ship": {}}
    verifier = Clocked([{"ordering": "ship", "requires": ["L", "U"]}], tools).verifier
    assert [step["tool"] for step in verifier.repair(verifier.check("ship")).steps] == ["ci"]


@both_ways
def test_a_full_window_gives_the_wait_and_the_largest_amount(solver):
    world = Clocked([{"quota": "pay", "value": "args.amount", "max": 100, "within": "1h"}], SHOP)
    for world.now, amount in ((0, 10), (600, 50.25), (1200, 20)):
        world.run("pay", {"amount": amount})
    denied = world.verifier.check("pay", {"amount": 60})
    repair = world.verifier.repair(denied, solver=solver)
    assert (repair.wait, repair.amount) == (3000, Fraction("19.75"))
    assert "wait 50m" in repair.text and "amount at most 19.75" in repair.text
    assert not world.verifier.check("pay", {"amount": 19.76})
    assert follow(world, denied, repair.ways[1]) and follow(world, denied, repair.ways[0])


@pytest.mark.parametrize(
    ("rules", "amount", "steps"),
    [
        ([{"require": "pay", "that": "args.amount + args.fee <= 50"}], 48, 0),
        ([{"require": "pay", "that": "args.amount < 50"}], 49, 0),
        (
            [
                {"require": "pay", "that": "args.amount <= 50"},
                {"quota": "pay", "value": "args.amount", "max": 30},
            ],
            30,
            0,
        ),
        (
            [{"quota": "pay", "value": "args.amount", "max": 30}, {"ordering": "pay", "requires": "look"}],
            30,
            1,
        ),
    ],
)
def test_the_largest_amount_meets_every_rule(rules, amount, steps):
    verifier = Clocked(rules, SHOP).verifier
    way = verifier.repair(verifier.check("pay", {"amount": 80, "fee": 2})).ways[0]
    assert (way.args["amount"], len(way.steps)) == (amount, steps)


def test_an_approval_is_not_dodged_with_a_smaller_amount():
    verifier = Clocked([{"approval": "pay", "by": "look", "when": "args.amount > 50"}], SHOP).verifier
    repair = verifier.repair(verifier.check("pay", {"amount": 80}))
    assert repair.amount is None and len(repair.steps) == 1


@both_ways
def test_a_holder_is_waited_for_and_asked_to_release(solver):
    world = Clocked([{"exclusive": "edit", "hold": "release"}], RELEASE)
    running = world.run("edit", API, outcome="running", agent="other", session="elsewhere")
    denied = world.verifier.check("edit", API)
    repair = world.verifier.repair(denied, solver=solver)
    assert 'wait for edit by "other" to finish' in repair.text and 'release "api"' in repair.text
    assert follow(world, denied, repair.ways[0], [running])


def test_a_step_that_depends_on_its_result_says_so():
    that = "latest(look).result.status == 'open' and matches(lower(latest(USER).text), '^yes')"
    world = Clocked([{"require": "pay", "that": that}], SHOP)
    denied = world.verifier.check("pay")
    repair = world.verifier.repair(denied, solver=False)
    assert repair.text.count("helps only if") == 2
    assert follow(world, denied, repair.ways[0])


def test_a_step_that_any_other_agent_may_take_names_none():
    verifier = Clocked([{"require": "pay", "that": "latest(look).agent != agent"}], SHOP).verifier
    assert "have another agent call look" in verifier.repair(verifier.check("pay"), solver=False).text


def test_a_case_is_called_with_arguments_that_fit_it():
    rules = [
        {"require": "sh(test)", "that": "matches(args.c, '^pytest')"},
        {"ordering": "pay", "requires": "sh(test)"},
    ]
    verifier = Clocked(rules, {"pay": {}, "sh(test)": {}}).verifier
    repair = verifier.repair(verifier.check("pay", {"c": "other"}), solver=False)
    assert 'call sh with something like {"c": "pytest"}' in repair.text


def test_a_model_is_told_of_its_tool_and_not_of_the_case():
    rules = [{"require": "sh(push)", "that": "args.c == 'push'"}, {"ordering": "sh(push)", "requires": "pay"}]
    verifier = Clocked(rules, {"pay": {}, "sh(push)": {}}).verifier
    repair = verifier.repair(verifier.check("sh", {"c": "push"}))
    assert repair.text == "To let sh through: call pay, then call sh again."


def test_the_solver_finds_what_working_back_cannot():
    rules = [
        {"ordering": "pay", "requires": "look"},
        {"require": "look", "that": "agent == 'auditor' and args.depth > 2"},
    ]
    world = Clocked(rules, SHOP)
    denied = world.verifier.check("pay")
    assert world.verifier.repair(denied, solver=False).status == "unknown"
    repair = world.verifier.repair(denied, seconds=60)
    assert 'have the agent "auditor" call look' in repair.text
    assert follow(world, denied, repair.ways[0])


def test_none_is_said_only_when_sure_and_with_its_bound():
    rules = [{"ordering": "pay", "requires": "look"}, {"never_after": "look", "after": "read_secret"}]
    world = Clocked(rules, SHOP)
    world.run("read_secret")
    verifier = world.verifier
    repair = verifier.repair(verifier.check("pay"), max_calls=5, seconds=60)
    assert (bool(repair), repair.status) == (False, "none") and "up to 5 calls" in repair.text
    assert verifier.repair(verifier.check("look"), solver=False).status == "none"
    assert verifier.repair(verifier.check("pay"), seconds=1e-9).status == "unknown"


def test_a_python_resource_is_matched_by_passing_the_same_arguments():
    verifier = Verifier(engine="both")
    for name in ("test", "deploy"):
        verifier.register_tool(name, resource_fn=lambda args: args.get("env"))
    verifier.add_invariant(OrderingInvariant("deploy", "test", same="resource"))
    assert verifier.repair(verifier.check("deploy", {"env": "prod"})).steps[0]["args"] == {"env": "prod"}


def test_it_starts_from_a_durable_store_and_leaves_it_as_it_was(tmp_path):
    first = Clocked([TESTED, APPROVED, {"ordering": "test", "requires": "build"}], RELEASE, tmp_path / "s.db")
    first.run("approve", API, agent="qa")
    second = Verifier(policy=first.verifier.policy, store=tmp_path / "s.db", clock=lambda: 0)
    repair = second.repair(second.check("deploy", API), seconds=60)
    assert [step["tool"] for step in repair.steps] == ["build", "test"] and repair.shortest
    assert len(second.history()) == 1 and not second.check("test", API)


@pytest.mark.parametrize("durable", [False, True])
def test_a_wait_behind_many_calls_is_exact(durable, tmp_path):
    rule = {"quota": "pay", "value": "args.amount", "max": 20, "within": 100}
    world = Clocked([rule], SHOP, tmp_path / "s.db" if durable else None)
    for world.now in range(20):
        world.run("pay", {"amount": 1})
    assert world.verifier.repair(world.verifier.check("pay", {"amount": 4})).wait == 103 - 19
    assert world.verifier.check_plan([{"wait": 84}, ("pay", {"amount": Range(0, 4)})])
    assert not world.verifier.check_plan([{"wait": 83}, ("pay", {"amount": Range(0, 4)})])


@pytest.mark.parametrize("same", ["resource", []])
def test_a_hold_in_a_durable_store_is_released_only_in_the_replay(same, tmp_path):
    world = Clocked([{"exclusive": "edit", "hold": "release", "same": same}], RELEASE, tmp_path / "s.db")
    running = world.run("edit", API, outcome="running", agent="other")
    denied = world.verifier.check("edit", API)
    way = world.verifier.repair(denied, solver=False).ways[0]
    assert not world.verifier.check("edit", API) and follow(world, denied, way, [running])


def test_the_common_repairs_do_not_load_the_solver():
    program = (
        "import sys; from veritool import Verifier;"
        f"v = Verifier.from_policy({ {'tools': RELEASE, 'rules': [TESTED, APPROVED]} });"
        f"assert v.repair(v.check('deploy', {API}), solver=False).found and 'z3' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_call_that_has_been_made_already_is_not_advised_again():
    verifier = Clocked([], SHOP).verifier
    verifier.finish(verifier.begin("pay", id="1"))
    assert verifier.repair(verifier.begin("pay", id="1")).text == ""


def test_bad_input_is_refused():
    verifier = Clocked([], SHOP).verifier
    assert verifier.repair(verifier.check("pay")).steps == ()
    with pytest.raises(InputError, match="expected a Decision"):
        verifier.repair("pay")
    with pytest.raises(InputError, match="from 1 to 64"):
        verifier.repair(verifier.check("pay"), max_calls=0)


@pytest.mark.parametrize("seed", seeds(10))
def test_generated_repairs_work_and_brute_force_finds_none_shorter(seed):
    rng, rules = random.Random(seed), small_rules(2000 + seed)
    calls = [
        {"tool": tool, "args": {"r": r, "n": n}, "agent": agent}
        for tool, r, n, agent in itertools.product("abc", "xy", (1, 2), "pq")
    ]
    world = Clocked(rules)
    verifier = world.verifier
    for call in rng.choices(calls, k=rng.randrange(5)):
        if decision := verifier.begin(call["tool"], call["args"], agent=call["agent"]):
            verifier.finish(decision, outcome=rng.choice(["ok", "ok", "failed"]))
    denials = [(call, verifier.check(call["tool"], call["args"], agent=call["agent"])) for call in calls]
    for call, denied in rng.sample(denials, len(denials)):
        if denied:
            continue
        repair = verifier.repair(denied, max_calls=2, seconds=60)
        unchanged = repair.ways[0] if repair.ways and repair.ways[0].amount is None else None
        length = sum("tool" in step for step in unchanged.steps) if unchanged else 3
        for shorter in range(1, length) if repair.status != "unknown" else ():
            assert not any(
                verifier.check_plan([*steps, call]) for steps in itertools.product(calls, repeat=shorter)
            )
        assert not repair.ways or follow(world, denied, repair.ways[0])
        break
