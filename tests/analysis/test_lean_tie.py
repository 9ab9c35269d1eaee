"""The supports, slots, rows and claims of the queries that are really sent are Lean's, byte for byte."""

import itertools
import random

import pytest

from tests import lean
from tests.analysis import attacks, language
from tests.analysis.lean_tie import Watcher, monitor_record
from tests.analysis.worlds import SCALE, policy_of, seeds
from veritool.actions.engine.engine import Engine
from veritool.actions.language.calls import USER
from veritool.actions.policy.policy_file import read_rule
from veritool.analysis import induction
from veritool.analysis.diff import diff
from veritool.analysis.lint import lint
from veritool.analysis.prove import prove
from veritool.analysis.support import admitting_support, denying_support
from veritool.analysis.symbolic.events import RESET
from veritool.analysis.targets import TraceSpace

APPROVED = {"approval": "c", "by": "b", "where": "result.n > 1", "once": True, "stale_after": "b"}
JOINED = "latest(b, resource=args.r).result.n > 1 and happened(a, resource=context.role)"
RULES_AND_GOALS = [
    ([APPROVED | {"quorum": 2, "approvers": ["p", "q"]}], APPROVED),
    ([{"never_after": "c", "after": "c"}], {"quota": "c", "max": 2, "within": 5}),
    ([{"require": "c", "that": JOINED}], {"require": "c", "that": "happened(b, resource=args.r)"}),
    (
        [{"ordering": "c", "requires": "b", "within": 2}, {"ordering": "b", "requires": "a", "within": 2}],
        {"ordering": "c", "requires": "a", "last_only": False},
    ),
    ([{"exclusive": "c", "hold": "release"}], {"exclusive": "c"}),
    ([{"never_after": "c", "after": "b", "across_sessions": True}], {"never_after": "c", "after": "b"}),
    (
        [{"confidential": "c", "values": "args", "sources": ["a", "b"]}],
        {"confidential": "c", "values": "args", "sources": "a"},
    ),
    (
        [{"provenance": "c", "values": ["args.r", "args.xs"], "sources": "b", "when": "args.n > 0"}],
        {"provenance": "c", "values": ["args.xs", "args.r"], "when": "args.n > 1"},
    ),
]
VALUES = ["args.s", "resource", "args.xs", "args", "[e.r for e in args.xs]", "lower(args.s)"]
SOURCES = ["USER", "a", {"b": "result.s"}]
WHENS = ["args.n > 1", "happened(a)", "latest(b).result.n > 1", JOINED]
FORMS = {
    "one value": lambda rule: len(rule.values) == 1,
    "several values": lambda rule: len(rule.values) > 1,
    "a list": lambda rule: any(" for " in value.written for value in rule.values),
    "any source": lambda rule: rule.sources is None,
    "the user": lambda rule: any(entry.action == "USER" for entry in rule.sources or ()),
    "a part of a result": lambda rule: any(entry.parts for entry in rule.sources or ()),
    "echoes": lambda rule: rule.echoes,
    "across sessions": lambda rule: rule.across_sessions,
    "when": lambda rule: rule.when is not None and not rule.when.is_late,
    "a when that looks back": lambda rule: rule.when is not None and rule.when.is_late,
}


def provenance_and_a_weaker_one(rng):
    """No short trace tells the second from a consequence of the first, so an induction is tried."""
    values, sources = rng.sample(VALUES, rng.randint(1, 3)), rng.sample(SOURCES, rng.randint(0, 2))
    rule = {"provenance": "c", "values": values, **({"sources": sources} if sources else {})}
    rule |= {option: rng.random() < 0.4 for option in ("echoes", "across_sessions")}
    rule |= {"when": rng.choice(WHENS)} if rng.random() < 0.7 else {}
    weaker = rule | {"values": values[::-1][: rng.randint(1, 3)], "echoes": True, "name": "weaker"}
    return rule, weaker | ({"sources": [*sources, "c"]} if sources else {})


@pytest.fixture
def watcher(monkeypatch):
    return Watcher(monkeypatch)


@pytest.mark.parametrize("seed", seeds(4))
def test_python_chooses_the_supports_that_lean_does(seed):
    rng = random.Random(seed)
    for _ in range(20):
        space = TraceSpace(
            [engine := Engine(language.policy(language.loadable(lambda: [attacks.rule(rng)])))]
        )
        (monitor,) = engine.monitors
        answer = lean.ask("support", monitor=monitor_record(space, monitor))
        assert answer["well_formed"]
        assert answer["admitting"] == list(map(list, admitting_support(space, monitor)))
        assert answer["denying"] == list(map(list, denying_support(space, monitor)))


@pytest.mark.parametrize(("rules", "goal"), RULES_AND_GOALS)
def test_the_queries_of_a_proof(watcher, rules, goal):
    assert prove(language.policy(rules), [read_rule(goal)], max_calls=2)
    assert set(watcher.check_all()) == {"search", "induction"}


def test_the_queries_that_show_tools_never_to_run(watcher):
    findings = lint(
        policy_of([{"ordering": "a", "requires": "b"}, {"ordering": "b", "requires": "a"}]), max_calls=1
    )
    assert [finding.code for finding in findings].count("never-runs") == 2
    assert "induction" in watcher.check_all()


@pytest.mark.parametrize("seed", seeds(6))
def test_the_queries_of_prove_and_diff_over_the_whole_language(watcher, seed):
    *others, one, other = attacks.rules_and_a_likely_consequence(random.Random(seed))
    policy = language.policy([*others, one])
    if seed % 2:
        diff(policy, language.policy([*others, other]), max_calls=2)
    else:
        prove(policy, [read_rule(other)], max_calls=2)
    assert watcher.check_all() or seed  # some are settled with no search or induction


@pytest.mark.hypothesis
def test_the_queries_about_provenance_in_every_form(watcher):
    for seed in range(8 * SCALE):
        rule, weaker = provenance_and_a_weaker_one(random.Random(seed))
        if seed % 4:
            (answer,) = prove(language.policy([rule]), [read_rule(weaker)], max_calls=2)
            assert answer.status == "proved"
        else:
            diff(language.policy([rule]), language.policy([weaker]), max_calls=2)
    watcher.check_all()
    met = {(form, part) for rule, part in watcher.compared for form, has in FORMS.items() if has(rule)}
    assert met == set(itertools.product(FORMS, ["goal", "induction", "search"]))


def test_the_slots_of_a_proof_in_every_layout(watcher):
    lock = {"exclusive": "c", "hold": "release", "across_sessions": True}
    told = {"ordering": "c", "requires": ["USER", "a", "b"], "require_all": False}
    for rules, goal in (
        ([lock, told | {"within": 2}], told | {"within": 3}),
        ([told], told | {"when": "true"}),
    ):
        assert prove(language.policy(rules), [read_rule(goal)], max_calls=3)
    watcher.check_all()
    layouts = [
        watcher.slots[encoder.history].layout for encoder, built in watcher.built.items() if built.sent
    ]
    for option in ("timed", "sessions"):
        assert len({(layout["sparse"], layout[option]) for layout in layouts}) == 4
    assert {USER, RESET} <= {name for layout in layouts for names in layout["slots"] for name in names}


def test_a_slot_too_few_is_noticed(watcher, monkeypatch):
    monkeypatch.setattr(induction, "denying_support", lambda *given: denying_support(*given)[1:])
    prove(language.policy(RULES_AND_GOALS[0][0]), [read_rule(APPROVED)], max_calls=1)
    with pytest.raises(AssertionError):
        watcher.check_all()
