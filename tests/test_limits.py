"""What is just under a limit in docs/limits.md works, and the refusal of what is past it names the limit."""

import json

import pytest

from veritool import InputError, Verifier
from veritool.actions.language.definitions import Definitions
from veritool.actions.policy.policy_file import read_policy
from veritool.cli.app import run
from veritool.files.tables import read_table
from veritool.files.yaml import parse_yaml


def guard(**rule):
    return Verifier(policy=read_policy({"tools": {"t": {}}, "rules": [rule]}))


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def aliases(first, width, depth):
    lines = (f"- &a{level + 1} [{', '.join([f'*a{level}'] * width)}]\n" for level in range(depth))
    return parse_yaml(f"- &a0 {first}\n{''.join(lines)}")


def condition(text):
    return guard(require="t", that=text)


@pytest.mark.parametrize(
    ("make", "under", "past", "limit"),
    [
        (lambda n: parse_yaml("[" * n + "]" * n), 100, [102, 100_000], "nested 100 deep"),
        (lambda n: aliases("x", 1, n), 99, [100], "nested 100 deep"),
        (lambda n: aliases("x", 10, n), 6, [7, 50], "5,000,000 values"),
        (lambda n: aliases("x" * n, 1000, 2), 30, [50], "5,000,000 values"),
        (lambda n: condition("args.n" + " + 1" * n + " > 0"), 55, [60, 5000], "nested 60 deep"),
        (lambda n: condition("(" * n + "true" + ")" * n), 60, [300], "nested 60 deep"),
        (lambda n: condition("args.n < " + "9" * n), 400, [401, 5000], "the limit is 400"),
        (lambda n: condition(f"matches(args.s, '([a-z]{{{n}}}){{100}}')"), 100, [2001, 10**6], "200,000"),
        (lambda n: guard(quota="t", max=10**n - 1), 400, [401, 5000], "at most 400 digits"),
        (lambda n: guard(quota="t", max=1, value=10**n - 1), 400, [401, 5000], "at most 400 digits"),
        (lambda n: guard(quota="t", max=1, within="9" * n), 400, [401, 5000], "at most 400 digits"),
        (lambda n: guard(approval="t", by="t", quorum=10**n - 1), 400, [401, 5000], "at most 400 digits"),
    ],
)
def test_a_policy_past_a_limit_is_refused(make, under, past, limit):
    make(under)
    for size in past:
        with pytest.raises(InputError, match=limit):
            make(size)


@pytest.mark.parametrize(
    ("under", "past", "limit"),
    [
        (10**400 - 1, 10**400, "over 400 digits"),
        (1, 10**5000, "over 400 digits"),
        (nested(99), nested(100), "nested over 100 deep"),
    ],
    ids=["digits", "more digits than Python prints", "depth"],
)
def test_a_call_past_a_limit_is_denied(under, past, limit):
    v = guard(quota="t", max=1, same=["args.n", "args"])
    assert v.check("t", {"n": under})
    assert limit in json.loads(json.dumps(v.check("t", {"n": past}).as_dict()))["reason"]


def test_an_amount_in_text_has_the_same_limit():
    v = guard(quota="t", max=1, value="args.n")
    assert v.check("t", {"n": "0." + "9" * 399})
    assert "over 400 digits" in v.check("t", {"n": "0." + "9" * 400}).reason


@pytest.mark.parametrize("positional", [False, True])
def test_rows_above_a_header(tmp_path, positional):
    def read(titles):
        (tmp_path / "f").write_text("title\n" * titles + "a,b\n1,2\n")
        return [row for _, row in read_table(tmp_path / "f", {"a": (), "b": ()}, positional=positional)]

    assert read(50) == [{"a": "1", "b": "2"}]
    with pytest.raises(InputError, match="at most 50 rows"):
        read(51)


SPAN = {"spanId": "a", "attributes": {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "t"}}


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        (json.dumps({"tool": "t", "at": 10**20 - 1}), 1, ""),
        (json.dumps({"tool": "t", "at": -(10**399)}), 2, "may have 20 digits"),
        (json.dumps({**SPAN, "start_time": 10**399}), 2, "may have 20 digits"),
        (json.dumps({"tool": "t", "incomplete": True, "args": {"n": nested(500)}}), 1, ""),
        ('{"tool": "t", "args": ' + "[" * 100_000, 2, "nested 500 deep"),
    ],
    ids=["late", "too early", "late span", "deep", "too deep"],
)
def test_a_log_at_its_limits(tmp_path, capsys, line, status, message):
    policy, log = tmp_path / "policy", tmp_path / "log"
    policy.write_text("{version: 1, tools: {t: {}}, rules: [{quota: t, max: 0}]}")
    log.write_text(line)
    assert run(["audit", str(policy), str(log), "--html", str(tmp_path / "page")]) == status
    assert message in capsys.readouterr().err


def test_a_fault_of_our_own_is_no_finding(monkeypatch, capsys):
    monkeypatch.setattr("veritool.cli.test.load_cases", lambda file: 1 / 0)
    assert run(["test", "cases.yaml"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize("of_the_rule", [False, True])
def test_names_that_double_are_refused_before_any_is_written_out(monkeypatch, of_the_rule):
    names = {"let": {"n0": "args.x"} | {f"n{n + 1}": f"n{n} + n{n}" for n in range(20)}}
    rule = {"require": "t", "that": "n20 > 0"} | (names if of_the_rule else {})
    monkeypatch.delattr(Definitions, "_written_out")
    with pytest.raises(InputError, match="n16: an expression may have 200,000 parts"):
        read_policy({"tools": {"t": {}}, "rules": [rule]} | ({} if of_the_rule else names))
