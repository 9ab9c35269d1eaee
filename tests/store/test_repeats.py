"""Call ids and leases, on every store."""

import asyncio
import time

import pytest

from tests.store.helpers import LOCK, TESTED, Clock, call, cap, policy_of, rows, verdicts, verifier
from veritool import InputError, Verifier, open_store


def test_a_running_call_sent_again_is_charged_once(anywhere):
    guard = verifier(anywhere, cap(2))
    first, again = (guard.begin("pay", {"n": n}, id="a") for n in (7, "7.0"))
    assert (first.repeated, again.repeated, again.allowed, again.started) == (False, True, True, True)
    assert [guard.finish(again, "paid"), guard.finish(first, outcome="failed")] == ["ok", "ok"]
    assert [call(guard, "pay").allowed for _ in range(2)] == [True, False]
    assert [(record.id, record.result) for record in guard.history()] == [("a", "paid"), (None, None)]


@pytest.mark.parametrize("outcome", ["ok", "failed", "unknown"])
def test_a_call_that_has_ended_is_not_run_again(anywhere, outcome):
    guard = verifier(anywhere, cap(5))
    call(guard, "pay", result={"receipt": 9}, outcome=outcome, id="a")
    again = guard.begin("pay", id="a")
    assert (again.allowed, again.started, again.violations[0].kind) == (False, False, "repeat")
    assert (again.earlier.outcome, again.earlier.result) == (outcome, {"receipt": 9})
    assert guard.finish("a") == outcome


@pytest.mark.parametrize("other", [("pay", {"n": 2}, "p"), ("test", {"n": 1}, "p"), ("pay", {"n": 1}, "q")])
def test_the_same_id_for_another_call_is_refused(anywhere, other):
    guard = verifier(anywhere, cap(5))
    guard.begin("pay", {"n": 1}, id="a", agent="p")
    refused = guard.begin(other[0], other[1], agent=other[2], id="a")
    assert not refused.started and not refused.repeated
    assert "other arguments" in refused.reason


def test_a_denied_id_is_judged_afresh_and_ids_belong_to_their_session(anywhere):
    guard = verifier(anywhere, TESTED)
    assert not call(guard, "deploy", id="a")
    call(guard, "test")
    assert call(guard, "deploy", id="a")
    assert call(guard, "test", id="a", session="other")
    guard.reset()
    assert call(guard, "test", id="a")
    with pytest.raises(InputError, match="no call with the id 'b'"):
        guard.finish("b")


def test_observing_lets_a_repeat_run_and_counts_it(anywhere):
    guard = Verifier(policy=policy_of(cap(2)), store=anywhere, mode="observe")
    found = [call(guard, "pay", id="a") for _ in range(3)]
    assert [[v.kind for v in decision.violations] for decision in found] == [
        [],
        ["repeat"],
        ["repeat", "quota"],
    ]
    assert [record.outcome for record in guard.history()] == ["ok"] * 3


def test_a_fixed_lease_frees_the_lock_and_keeps_the_budget(anywhere):
    clock = Clock()
    guard = verifier(anywhere, LOCK, {"quota": "write", "max": 2}, clock=clock)
    write = guard.wrap(lambda path: None, "write")
    lapsing = guard.begin("write", {"path": "x"}, agent="p", lease=60)
    clock.now += 59
    assert not guard.check("write", {"path": "x"})
    clock.now += 1
    write("x")
    assert guard.finish(lapsing) == "unknown"
    assert [record.outcome for record in guard.history()] == ["unknown", "ok"]
    assert guard.check("write", {"path": "y"}).violations[0].kind == "quota"


def test_a_lapsed_edit_does_not_spoil_a_later_test(anywhere):
    clock = Clock()
    guard = verifier(anywhere, TESTED, clock=clock)
    test = guard.wrap(lambda: None, "test")
    test()
    for _ in range(1200 if anywhere is None else 15):
        guard.begin("edit", lease=5)
    clock.now += 5
    test()
    assert guard.check("deploy")


def test_the_clock_never_runs_backwards(anywhere):
    clock = Clock()
    guard = verifier(anywhere, cap(1, within=10), clock=clock)
    call(guard, "test")
    clock.now -= 500
    call(guard, "pay")
    clock.now += 505
    assert not guard.check("pay")
    assert [record.started for record in guard.history()] == [1000, 1000]


def test_another_process_finishes_by_id_and_succeeded_applies(location):
    tools = {"test": {"succeeded": "result.passed"}, "deploy": {}, "edit": {}}
    for id_, passed in (("red", False), ("green", True)):
        assert verifier(location, TESTED, tools=tools).begin("test", id=id_, lease=60, session="s").started
        assert verifier(location, TESTED, tools=tools).begin("test", id=id_, lease=60, session="s").repeated
        outcome = verifier(location, TESTED, tools=tools).finish(id_, {"passed": passed}, session="s")
        assert outcome == ("ok" if passed else "failed")
        assert Verifier(store=location).check("deploy", session="s").allowed is passed
    assert verdicts(location) == ["allowed"] * 4


def test_a_call_that_another_process_is_running_is_not_run_beside_it(location):
    running = verifier(location, cap(5))
    running.begin("pay", id="a")
    assert "another process is still running" in verifier(location, cap(5)).begin("pay", id="a").reason
    running.finish("a")


def test_a_lease_is_renewed_while_the_call_runs(location):
    clock = Clock()
    guard = Verifier(policy=policy_of(LOCK), store=open_store(location, lease=0.06, clock=clock))
    decision = guard.begin("write", {"path": "x"}, agent="p")
    clock.now += 3600
    deadline = time.monotonic() + 30
    while rows(location, "SELECT expires FROM veritool_running")[0][0] < clock.now * 10**9:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert not verifier(location, LOCK, clock=clock).check("write", {"path": "x"})
    assert guard.finish(decision) == "ok"


def test_the_async_forms(anywhere):
    guard = verifier(anywhere, cap(10))

    @guard.wrap
    async def pay():
        await asyncio.sleep(0)

    async def two_steps():
        decision = await guard.abegin("pay")
        return decision.started and await guard.afinish(decision) == "ok"

    async def race():
        with guard.acting_as("bot", session="s"):
            return await asyncio.gather(*(f() for f in [pay, two_steps] * 10), return_exceptions=True)

    assert sum(result in (None, True) for result in asyncio.run(race())) == 10
    assert {(record.agent, record.outcome) for record in guard.history("s")} == {("bot", "ok")}


def test_the_event_loop_runs_on_while_the_store_is_locked_and_a_cancelled_call_is_given_back(location):
    guard, ran = verifier(location, cap(1)), []
    call(guard, "test")

    @guard.wrap
    async def pay():
        ran.append(True)

    async def cancel_while_waiting():
        store = open_store(location)
        ledger = store.ledger
        with store.database.transaction() as sql:
            ledger.enter(sql, {b"store": True})
            task = asyncio.create_task(pay())
            await asyncio.sleep(0.05)
            assert not task.done()
            task.cancel()
            await asyncio.wait([task])
        for _ in range(3000):
            if [record.outcome for record in guard.history()] == ["ok", "failed"]:
                return await pay()
            await asyncio.sleep(0.01)
        raise AssertionError(guard.history())

    asyncio.run(cancel_while_waiting())
    assert ran == [True]
