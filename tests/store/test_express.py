"""The express lane gives the verdicts of a scan of the history, and leaves the state of the general path."""

import queue
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.actions import naive
from tests.actions.strategies import KINDS, interleavings, policies
from veritool import Blocked, NeverAfterInvariant, OrderingInvariant, QuotaInvariant, Verifier
from veritool.store.memory import MemoryStore


class Run:
    """Plays steps through wrapped functions. A call that stays open waits in a thread of its own."""

    def __init__(self, policy, express):
        self.now, self.running, self.verdicts = 0, {}, []
        self.store = MemoryStore(clock=lambda: self.now)
        tools = {name: {**tool, "fails_on": "LookupError"} for name, tool in policy["tools"].items()}
        self.verifier = Verifier.from_policy({**policy, "tools": tools}, store=self.store)
        if not express:
            self.verifier.on_decision(lambda decision: None)
        self.tools = {name: self.verifier.wrap(self.tool, name) for name in tools}

    def tool(self, r=None, n=None):
        ending = self.ending()
        if ending["outcome"] != "ok":
            raise LookupError if ending["outcome"] == "failed" else OSError
        return ending["result"]

    def call(self, step, report):
        try:
            with self.verifier.acting_as(step["agent"], step["session"]):
                self.tools[step["tool"]](**step["args"])
        except Blocked as blocked:
            return report([violation.index for violation in blocked.decision.violations])
        except (LookupError, OSError):
            pass
        return report([])

    def open_call(self, step):
        verdict, ending = queue.SimpleQueue(), queue.SimpleQueue()
        self.ending = lambda: verdict.put([]) or ending.get()
        thread = threading.Thread(target=self.call, args=(step, verdict.put))
        thread.start()
        self.verdicts.append(verdict.get())
        self.running[step["id"]] = (thread, ending)

    def finish(self, id_, step):
        thread, ending = self.running.pop(id_)
        ending.put(step)
        thread.join()

    def play(self, steps):
        for step in steps:
            self.now = step["at"]
            if step.get("outcome") == "running":
                self.open_call(step)
            elif "tool" in step:
                self.ending = lambda step=step: step
                self.call(step, self.verdicts.append)
            elif "finish" in step:
                self.finish(step["finish"], step)
            elif "user" in step:
                self.verifier.user_message(step["user"], session=step["session"])
            elif "release" in step:
                self.verifier.release(step["release"], agent=step["agent"], session=step["session"])
            else:
                self.verifier.reset(step["reset"])
        state = {
            (session, slot.name, key): slot.summary.rows(cell)
            for session, scope in self.store.scopes.items()
            for slot in self.store.engine.slots
            if slot.summary
            for key, cell in scope[slot.name].items()
        }
        history = [self.verifier.history(session) for session in "st"]
        for id_ in list(self.running):
            self.finish(id_, {"outcome": "unknown"})
        return self.verdicts, state, history


@pytest.mark.parametrize("kind", KINDS[:6])
@given(data=st.data())
def test_the_lane_is_the_general_path(kind, data):
    policy, steps = data.draw(policies([kind], max_rules=2)), data.draw(interleavings(60))
    # A tool that raises has no result.
    steps = [
        {**step, "result": {}} if step.get("outcome") in ("failed", "unknown") else step for step in steps
    ]
    express = Run(policy, express=True).play(steps)
    assert express == Run(policy, express=False).play(steps)
    assert express[0] == naive.broken_rules(policy, steps)


def test_plain_calls_do_take_the_lane(monkeypatch):
    verifier = Verifier()
    pay = verifier.tool()(lambda amount: amount)
    verifier.add_invariant(QuotaInvariant("<lambda>", "amount", 10))
    pay(1)
    monkeypatch.setattr(verifier._store.engine, "prepare", None)
    assert [pay(4), pay(5)] == [4, 5]
    with pytest.raises(Blocked):
        pay(1)


def test_a_rule_added_later_closes_the_old_lane():
    verifier = Verifier()
    send = verifier.tool("send")(lambda: "sent")
    read = verifier.tool("read")(lambda: "secret")
    assert [send(), send(), read(), read()] == ["sent", "sent", "secret", "secret"]
    verifier.add_invariant(NeverAfterInvariant("send", "read"))
    with pytest.raises(Blocked):
        send()


def test_a_rule_added_while_a_call_runs_sees_it_finish():
    verifier = Verifier()
    verifier.register_tool("deploy")

    @verifier.tool
    def build(add_rule):
        if add_rule:
            verifier.add_invariant(OrderingInvariant("deploy", ["build"], same="args.add_rule"))
            assert not verifier.check("deploy", {"add_rule": True})

    build(False), build(False), build(True)
    assert verifier.check("deploy", {"add_rule": True})
