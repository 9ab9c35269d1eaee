"""What a memory store frees by itself, and what it must not."""

import pytest

from tests.store.helpers import Clock
from veritool import Blocked, PolicyError, QuotaInvariant, Verifier
from veritool.store.memory import store as memory
from veritool.store.memory.store import MemoryStore

SESSIONS = 1500
HOURLY = {"quota": "pay", "max": 1, "within": "1h"}
TOOLS = {"pay": {"resource": "args.id"}, "book": {"resource": "result.id"}, "ping": {}}


def crowd(rule):
    clock = Clock()
    store = MemoryStore(clock=clock, log_limit=100)
    v = Verifier.from_policy({"tools": TOOLS, "rules": [rule]}, store=store)
    return v, store, clock


def run(v, tool, session="busy", times=1):
    for _ in range(times):
        v.finish(v.begin(tool, {"id": 1}, session=session), {"id": 1})


def fill(v, *tools):
    for number in range(SESSIONS):
        for tool in tools:
            run(v, tool, f"s{number}")


def test_sessions_whose_windows_have_passed_are_freed():
    v, store, clock = crowd(HOURLY)
    fill(v, "pay")
    clock.now += 1800
    run(v, "ping", times=10)
    assert len(store.scopes) >= SESSIONS and not v.check("pay", {"id": 1}, session="s0")
    clock.now += 1801
    run(v, "ping", times=10)
    assert len(store.scopes) <= 1


def test_one_reading_that_is_ahead_frees_nothing():
    v, _, clock = crowd(HOURLY)
    fill(v, "pay")
    clock.now += 7200
    run(v, "ping")
    clock.now -= 7200
    assert not v.check("pay", {"id": 1}, session="s0")


def test_a_cut_is_kept_only_for_a_running_call_whose_key_comes_late():
    rule = {"ordering": "pay", "requires": "book", "same": "resource", "within": "1h", "stale_after": "pay"}
    v, store, clock = crowd(rule)
    fill(v, "book", "pay")
    run(v, "book", "slow")
    overlapping = v.begin("book", session="slow")
    run(v, "pay", "slow")
    clock.now += 7200
    run(v, "ping", times=10)
    assert len(store.scopes) < SESSIONS / 2
    v.finish(overlapping, {"id": 1})
    assert "stale" in v.check("pay", {"id": 1}, session="slow").reason


@pytest.mark.parametrize("relief", ["time", "reset"])
def test_a_full_store_says_so_and_recovers(monkeypatch, relief):
    v, _, clock = crowd(HOURLY)
    fill(v, "pay")
    monkeypatch.setattr(memory, "MAX_ENTRIES", SESSIONS)
    assert "reset the sessions" in v.check("pay", {"id": 1}, session="new").reason
    if relief == "time":
        clock.now += 3601
    for number in range(SESSIONS) if relief == "reset" else ():
        v.reset(f"s{number}")
    assert v.begin("pay", {"id": 1}, session="new")


def test_slow_traffic_over_state_that_stays_is_not_swept_at_each_call(monkeypatch):
    v, store, clock = crowd({"quota": "pay", "max": 1})
    v.add_invariant(QuotaInvariant("ping", max=9, within="1s"))
    fill(v, "pay")
    sweeps = []
    monkeypatch.setattr(store.scopes, "sweep", lambda *arguments: sweeps.append(arguments))
    for _ in range(50):
        clock.now += 100
        run(v, "ping")
    assert len(sweeps) <= 1


@pytest.mark.parametrize("limit", [100, 4, None])
def test_the_log_drops_its_oldest_calls_when_they_hold_too_much_text(monkeypatch, limit):
    monkeypatch.setattr("veritool.store.memory.log.MAX_CHARACTERS", 350)
    clock = Clock()
    v = Verifier.from_policy({"tools": TOOLS}, store=MemoryStore(clock=clock, log_limit=limit))
    for number in range(8):
        decision = v.begin("ping", {"n": number, "text": "a" * 50})
        clock.now += 2
        v.release("r")
        v.finish(decision, [{"text": "b" * 50}])
    clock.now += 2
    v.check("ping")
    assert [call.args["n"] for call in v.history()] == {100: [5, 6, 7], 4: [6, 7], None: [*range(8)]}[limit]
    if limit:
        with pytest.raises(PolicyError, match="a new rule must see the earlier calls"):
            v.add_invariant(QuotaInvariant("ping", max=1))


def test_a_call_does_not_run_if_the_store_has_no_memory_left_for_it(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    v, ran = crowd(HOURLY)[0], []
    pay = v.wrap(lambda id: ran.append(id), "pay")
    monkeypatch.setattr("veritool.store.memory.tables.Cell", exhausted)
    with pytest.raises(Blocked, match="the store failed"):
        pay(1)
    assert not ran and not v.begin("pay", {"id": 1}).started
