import pytest

from veritool.actions import core
from veritool.actions.solving import solve
from veritool.smt.solver import Query, SolverError

AT_MOST_5 = core.CoreRule(("PAY",), core.ALWAYS, core.Compare("<=", core.Atom(0), core.Constant(5)), ())


def paying(*amounts):
    return [core.Question(AT_MOST_5, "ann", 0, True, (amount,), ()) for amount in amounts]


def test_each_question_gets_its_own_verdict():
    assert solve(paying(5, 6, "4", None, 0)) == [False, True, False, True, False]
    assert solve([]) == []


def test_unknown_is_an_error(monkeypatch):
    monkeypatch.setattr(Query, "_decide", lambda _: "unknown")
    with pytest.raises(SolverError, match="could not decide"):
        solve(paying(1))


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"broken.0": False}, "breaks no rule"),
        ({"number.0.0": 7}, "another call: number.0.0 is 7; expected 6"),
    ],
)
def test_a_model_that_is_not_of_the_question_is_an_error(monkeypatch, changed, cause):
    values = Query.values

    def altered(query, names):
        return {name: changed.get(name, value) for name, value in values(query, names).items()}

    monkeypatch.setattr(Query, "values", altered)
    with pytest.raises(SolverError, match=cause):
        solve(paying(6))
