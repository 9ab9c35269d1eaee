"""An expression that cannot be worked out counts against its own rule, and no other."""

import pytest

from veritool import Verifier
from veritool.actions.language import evaluation

ENGINES = pytest.mark.parametrize("engine", ["fast", "both"])
KINDS = pytest.mark.parametrize(
    "rule",
    [{"provenance": "send"}, {"confidential": "send", "sources": ["look"]}],
    ids=["provenance", "confidential"],
)
HEAVY, ARGS = "all(x >= 0 for x in args.xs)", {"to": "ann@corp.com", "xs": [1] * 20}


def raises(args):
    return args["missing"]


def guard(engine, *rules, **send):
    v = Verifier.from_policy({"tools": {"send": send, "look": {}}, "rules": [*rules]}, engine=engine)
    v.user_message("Write to ann@corp.com")
    v.finish(v.begin("look"), "4111 1111 1111 1111")
    return v


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(evaluation, "MAX_STEPS", 10)


@ENGINES
@KINDS
@pytest.mark.parametrize("that", [raises, HEAVY])
def test_a_fault_of_an_observed_rule_denies_nothing(engine, rule, that):
    observed = {"require": "send", "that": that, "effect": "observe"}
    assert guard(engine, observed, rule | {"values": "args.to"}, resource=raises).check("send", ARGS)


@ENGINES
@KINDS
@pytest.mark.parametrize("values", [raises, "resource", f"args.to if {HEAVY} else args.cc"])
def test_a_fault_in_its_own_values_denies(engine, rule, values):
    (violation,) = guard(engine, rule | {"values": values}, resource=raises).check("send", ARGS).violations
    assert violation.kind in rule


@ENGINES
@KINDS
def test_a_resource_that_fails_only_at_first_denies(engine, rule):
    tries = []

    def flaky(args):
        tries.append(args)
        return raises(args) if len(tries) == 1 else args["to"]

    assert not guard(engine, rule | {"values": "resource"}, resource=flaky).check("send", ARGS)
