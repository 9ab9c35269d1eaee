import itertools
import json
import random
from fractions import Fraction

import pytest

from tests.analysis.worlds import Clocked, seeds, small_rules
from veritool import InputError, OneOf, QuotaInvariant, Range, Verifier

SHOP = {"pay": {"resource": "args.order"}, "look": {"resource": "args.order"}, "sign": {}}
BUDGET = {"quota": "pay", "value": "args.amount", "max": 100, "within": "1h"}


def pay(amount, order="A"):
    return ("pay", {"order": order, "amount": amount})


def test_the_first_step_that_fails_is_named_and_nothing_is_recorded():
    verifier = Clocked([{"ordering": "pay", "requires": "look", "same": "resource"}], SHOP).verifier
    report = verifier.check_plan([("look", {"order": "A"}), pay(1), pay(1, "B"), pay(1, "C")])
    assert (bool(report), report.step, report.tool) == (False, 3, "pay")
    assert str(report).startswith("step 3 (pay) fails: ordering pay: needs look first")
    assert verifier.history() == [] and not verifier.check(*pay(1))
    assert verifier.check_plan([]) and verifier.check_plan(["sign"]) and not verifier.check_plan(["nothing"])


@pytest.mark.parametrize("durable", [False, True])
def test_ranges_are_added_to_the_live_state(durable, tmp_path):
    world = Clocked([BUDGET], SHOP, tmp_path / "state.db" if durable else None)
    world.run(*pay(30))
    check_plan = world.verifier.check_plan
    assert check_plan([pay(Range(0, 35)), pay(Range(0, 35))])
    report = check_plan([pay(Range(0, 35)), pay(Range(0, 35.01)), pay(500)])
    assert report.step == 2 and sum(map(Fraction, map(str, report.values.values()))) > 70
    assert list(json.loads(json.dumps(report.as_dict()))["values"]) == [
        "args.amount of step 1",
        "args.amount of step 2",
    ]
    assert check_plan([{"wait": "1h"}, pay(Range(0, 100))])
    assert check_plan([pay(Range(0, 100))], session="another")


def test_the_text_for_a_long_plan_is_short_and_the_report_has_every_value():
    report = Clocked([BUDGET], SHOP).verifier.check_plan([pay(Range(0, 10))] * 11)
    assert len(report.values) == 11
    assert "4 more values and args.amount of step 11 = " in str(report)


def test_a_failure_inside_a_range_is_found_though_both_ends_pass():
    verifier = Clocked([{"require": "pay", "that": "args.amount < 40 or args.amount > 40.5"}], SHOP).verifier
    report = verifier.check_plan([pay(Range(0, 100))])
    assert 40 <= report.values["args.amount of step 1"] <= 40.5


@pytest.mark.parametrize("durable", [False, True])
def test_a_range_as_a_key_meets_the_cells_in_the_store(durable, tmp_path):
    world = Clocked(
        [{"quota": "pay", "max": 1, "same": "resource"}], SHOP, tmp_path / "s.db" if durable else None
    )
    world.run(*pay(1, "7"))
    assert world.verifier.check_plan([pay(1, Range(1, 10))]).values == {"args.order of step 1": 7}
    assert world.verifier.check_plan([pay(1, Range(8, 10))])
    for order in range(100, 200):
        world.run(*pay(1, order))
    assert world.verifier.check_plan([pay(1, Range(99, 300))]).status != "safe"


def test_a_name_makes_two_ranges_one_value():
    verifier = Clocked([{"approval": "pay", "by": "sign", "same": "args"}], SHOP).verifier

    def plan(amount):
        return [{"tool": "sign", "args": pay(amount)[1], "agent": "lead"}, pay(amount)]

    assert verifier.check_plan(plan(Range(1, 9, name="total")))
    assert verifier.check_plan(plan(Range(1, 9))).step == 2


def test_a_result_that_is_not_given_may_be_anything_that_succeeds():
    tools = {**SHOP, "look": {"succeeded": "result.found"}}

    def check(that, **look):
        return Clocked([{"require": "pay", "that": that}], tools).verifier.check_plan(
            [{"tool": "look", **look}, pay(5)]
        )

    assert check("latest(look).result.found")
    report = check("not has(latest(look).result.error)")
    assert report.step == 2 and "error" in report.values["the result of step 1"]
    enough = "latest(look).result.left >= args.amount"
    assert check(enough, result={"found": True, "left": Range(5, 9)})
    assert not check(enough, result={"found": True, "left": Range(4, 9)})
    assert not check(enough, result={"found": False, "left": 9})


def test_sums_over_a_list_of_ranges_are_exact():
    verifier = Clocked(
        [{"require": "pay", "that": "sum(args.lines.price) <= 10 and len(args.lines) < 3"}], SHOP
    ).verifier
    assert verifier.check_plan([("pay", {"lines": [{"price": Range(0, 5)}, {"price": Range(0, 5)}]})])
    assert not verifier.check_plan([("pay", {"lines": [{"price": Range(0, 5)}, {"price": Range(0, 6)}]})])


def test_provenance_is_checked_for_each_choice_beside_a_range():
    verifier = Clocked([BUDGET, {"provenance": "pay", "values": "fields(args, 'order')"}], SHOP).verifier
    verifier.user_message("Refund W1 or W2")
    assert verifier.check_plan([pay(Range(1, 9), OneOf("W1", "W2"))])
    assert verifier.check_plan([pay(Range(1, 9), OneOf("W1", "W3"))]).values["args.order of step 1"] == "W3"
    assert verifier.check_plan([{"user": "and W3"}, pay(Range(1, 9), "W3")])


def test_a_python_function_of_a_range_is_never_called_safe():
    verifier = Verifier()
    verifier.register_tool("pay", resource_fn=lambda args: args["order"])
    verifier.add_invariant(QuotaInvariant("pay", "amount", 10, same="resource"))
    assert verifier.check_plan([pay(Range(0, 10)), pay(Range(0, 10), "B")])
    verifier.add_invariant(QuotaInvariant("pay", max=0, when=lambda args: args["amount"] == 7.77))
    report = verifier.check_plan([pay(Range(0, 10))])
    assert report.status == "unknown" and "Python function" in str(report)


def test_a_time_limit_ends_in_unknown():
    report = Clocked([BUDGET], SHOP).verifier.check_plan([pay(Range(0, 1))] * 50, seconds=1e-9)
    assert report.status == "unknown" and "time limit" in report.reason


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("pay", "a list of steps"),
        ([{"tool": "pay", "arg": {}}], "step 1: unknown key 'arg'; did you mean 'args'"),
        (["pay", ("pay", 3)], "step 2: args"),
        ([7], "step 1: expected"),
        ([{"wait": -1}], "step 1: wait"),
        ([pay(Range(0, 1, name="x")), pay(Range(0, 2, name="x"))], "'x' is both"),
        (["pay"] * 1001, "1,000 steps"),
    ],
)
def test_a_malformed_plan_is_refused(steps, complaint):
    with pytest.raises(InputError, match=complaint):
        Clocked([], SHOP).verifier.check_plan(steps)


def test_a_malformed_range_is_refused():
    for make in (lambda: Range(2, 1), lambda: Range("a", 1), OneOf, lambda: OneOf([1])):
        with pytest.raises(InputError):
            make()


@pytest.mark.parametrize("seed", seeds(12))
def test_generated_plans_agree_with_trying_every_value(seed):
    rng = random.Random(seed)
    hole = {"require": rng.choice("ABC"), "that": "args.n != 1", "when": "args.r == 'y'"}
    world = Clocked(
        [rule for rule in small_rules(3000 + seed) if "requires" not in rule and "by" not in rule] + [hole]
    )

    def drawn():
        return {
            "tool": rng.choice("abc"),
            "agent": rng.choice("pq"),
            "args": {"r": rng.choice("xxy"), "n": 0},
        }

    for step in (drawn(), drawn()):
        if decision := world.verifier.begin(step["tool"], step["args"], agent=step["agent"]):
            world.verifier.finish(decision)
    steps, highs = [drawn() for _ in range(3)], [rng.choice([0.5, 2]) for _ in range(3)]

    def check(numbers):
        plan = [{**step, "args": {**step["args"], "n": n}} for step, n in zip(steps, numbers, strict=True)]
        return world.verifier.check_plan(plan, seconds=60)

    grid = itertools.product(*([n / 2 for n in range(int(2 * high) + 1)] for high in highs))
    first = min((report.step for report in map(check, grid) if not report), default=None)
    assert check([Range(0, high) for high in highs]).step == first
