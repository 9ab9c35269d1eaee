"""Each proof about a sum has the queries that Lean writes, byte for byte, and Lean's theorem applies."""

import random
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests import lean
from tests.analysis import attacks
from tests.analysis.lean_tie import Watcher, monitor_record
from tests.analysis.worlds import SCALE, policy_of
from veritool.actions.encode.encoder import rule_texts
from veritool.actions.engine.engine import Engine
from veritool.actions.language.calls import USER
from veritool.actions.policy.policy_file import load_policy, read_rule
from veritool.analysis import totals
from veritool.analysis.diff import diff
from veritool.analysis.limits import Limits
from veritool.analysis.lint import lint
from veritool.analysis.prove import load_goals, prove
from veritool.analysis.queries import Proof
from veritool.analysis.symbolic.builder import ScriptBuilder
from veritool.analysis.targets import Target, TraceSpace

BILLS = Path(__file__).parents[2] / "examples" / "bills"


class Proved(NamedTuple):
    attempt: totals.TotalsAttempt
    others: list
    proof: Proof


class TotalsWatcher(Watcher):
    """Also notes each proof about a sum, and all that `totals` itself asserts in its queries."""

    def __init__(self, monkeypatch):
        super().__init__(monkeypatch)
        self.proved, self._asserted, assume = [], {}, ScriptBuilder.assume

        def noted(builder, *formulas):
            before = len(builder.commands)
            assume(builder, *formulas)
            if sys._getframe(1).f_globals is vars(totals):
                self._asserted.setdefault(builder, []).extend(builder.commands[before:])

        monkeypatch.setattr(ScriptBuilder, "assume", noted)
        for name, after in (("covers", self._covered), ("prove", self._proved)):
            method = getattr(totals.TotalsAttempt, name)
            monkeypatch.setattr(totals.TotalsAttempt, name, self._followed(method, after))

    def _covered(self, proof, attempt, others):
        self._others = others
        return proof

    def _proved(self, proof, attempt):
        if proof is not None:
            self.proved.append(Proved(attempt, self._others, proof))
        return proof

    def _sequence(self, attempt, encoder, others):
        events, codes = encoder.history.events, encoder.history.builder.codes

        def judgement(monitor, slot):
            return self._judgement(attempt._space, encoder, monitor, events[slot])

        texts = {text for monitor in (attempt._goal, *attempt.kept) for text in rule_texts(monitor.core)}
        return {
            "query": self.built[encoder].sent,
            "layout": self.slots[encoder.history].layout,
            "codes": [(text, codes[text]) for text in {*texts, USER} if text in codes],
            "goal": judgement(attempt._goal, -1),
            "assumed": [judgement(monitor, slot) for monitor in attempt.kept for slot in range(len(events))],
            "others": [judgement(*pair) for pair in others],
        }

    def compare(self, attempt, others, proof):
        space, by_script = attempt._space, {id(one.history.builder.commands): one for one in self.built}
        alone, *grouping, covers = encoders = [by_script[id(query.script)] for query in proof.queries]
        groups = [
            {"monitor": monitor_record(space, other)}
            | {
                name: self._sequence(attempt, encoder, [(other, 0), (other, 1)])
                for name, encoder in zip(("pair", "triple"), grouping[2 * index :], strict=False)
            }
            for index, other in enumerate(others)
        ]
        assert len(grouping) == 2 * len(others)
        answer = lean.ask(
            "totals",
            goal=monitor_record(space, attempt._goal),
            kept=[monitor_record(space, monitor) for monitor in attempt.kept],
            alone=self._sequence(attempt, alone, []),
            groups=groups,
            covers=self._sequence(attempt, covers, [(other, 0) for other in others]),
        )
        assert answer["valid"]
        for encoder, written in zip(encoders, answer["queries"], strict=True):
            sent, asserted = self.built[encoder].sent, self._asserted[encoder.history.builder]
            if encoder is alone and attempt._target.well_formed:
                asserted = asserted[
                    : len(written["assertions"])
                ]  # the rest says that the call has its values
            assert asserted == written["assertions"] and set(asserted) <= set(sent)
            assert set(written["definitions"]) == {
                one for one in sent if one.startswith("(define-fun picked")
            }
            assert written["laid"] == self.slots[encoder.history].lines

    def compare_all(self):
        for proved in self.proved:
            self.compare(*proved)
        return self.proved


@pytest.fixture
def watcher(monkeypatch):
    return TotalsWatcher(monkeypatch)


def test_the_sum_in_the_readme(watcher):
    policy = load_policy(BILLS / "policy.yaml")
    (result,) = prove(policy, load_goals(BILLS / "goals.yaml", policy))
    ((attempt, others, proof),) = watcher.compare_all()
    assert result and result.queries == proof.queries
    assert [other.rule.name for other in others] == ["four a day"] and attempt._pieces(*others) == 7


def test_the_sums_of_diff_and_lint(watcher):
    short, long = {"quota": "a", "max": 1, "within": 2}, {"quota": "a", "max": 2, "within": 3}
    assert diff(policy_of([long]), policy_of([short]), max_calls=1)
    findings = lint(policy_of([rule | {"value": "args.n"} for rule in (short, long)]), max_calls=1)
    assert "implied" in [finding.code for finding in findings]
    assert {proved.attempt._target.well_formed for proved in watcher.compare_all()} == {False, True}


def cases(attempt, others, proof):
    goal = attempt._goal.rule
    yield f"{min(len(others), 2)} other quotas"
    yield from (
        option for option in ("when", "same", "count_failed", "across_sessions") if getattr(goal, option)
    )
    yield from ["several tools"] * (len(goal.guards) > 1)
    yield from ["a limit on each call"] * any(monitor.rule.kind == "require" for monitor in attempt.kept)
    yield from ["nothing allowed"] * (bool(others) and not any(other.rule.max for other in others))
    for other in others:
        if other.rule.within is None:
            yield "no window"
        else:
            yield "a piece left over" if goal.within % other.rule.within else "whole pieces"


@pytest.mark.hypothesis
@pytest.mark.parametrize("batch", range(SCALE))
def test_generated_sums(watcher, batch):
    rng, lacking = random.Random(batch), {f"{count} other quotas" for count in (1, 2)}
    lacking |= {"when", "same", "count_failed", "across_sessions", "several tools", "a limit on each call"}
    lacking |= {"nothing allowed", "no window", "a piece left over", "whole pieces"}
    for rules in (attacks.sums(rng) for _ in range(400) if lacking):
        setting = attacks.setting_for(rng, rules, rng.choice([0, 2]))
        engine = Engine(attacks.policy([*rules[:-1], rules[-1] | {"effect": "deny"}], setting))
        space = TraceSpace([engine])
        *kept, goal = space.monitors
        if totals.bounded_by_other_quotas(
            space, Target(space.judged_by(goal), (*kept,), (goal,)), Limits.of(1, 60)
        ):
            lacking -= set(cases(*watcher.proved[-1]))
    watcher.compare_all()
    assert not lacking


def test_a_sum_that_needs_no_other_quota(watcher):
    goal = {"quota": "a", "max": 1, "value": "args.n - args.m"}
    assert prove(
        policy_of([{"require": "a", "that": "args.n - args.m == 0"}]), [read_rule(goal)], max_calls=1
    )
    assert [proved.others for proved in watcher.compare_all()] == [[]]


def test_a_piece_too_few_is_noticed(watcher, monkeypatch):
    monkeypatch.setattr(totals.TotalsAttempt, "_pieces", lambda *_: 1)
    rule = {"quota": "a", "max": 1, "within": 2}
    assert prove(policy_of([rule]), [read_rule(rule | {"within": 3})], max_calls=1)
    with pytest.raises(AssertionError):
        watcher.compare_all()
