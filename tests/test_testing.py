from pathlib import Path

import pytest

from veritool import InputError
from veritool.testing import load_cases, run_case

ROOT = Path(__file__).parent.parent
FILES = [*ROOT.glob("tests/scenarios/*.yaml"), *ROOT.glob("examples/*/scenarios.yaml")]
CASES = [case for file in sorted(FILES) for case in load_cases(file)]
HEAD = "- name: n\n  policy: {tools: {a: {}}}\n  steps:\n"


@pytest.mark.parametrize("engine", ["fast", "smt", "both"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_scenario(case, engine):
    assert [str(miss) for miss in run_case(case, engine=engine)] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: n", "1: a scenario file is a list"),
        ("- name: n\n  policy: none.yaml\n  steps: []", "2: policy: there is no file"),
        ("- name: n\n  policy:\n    rules:\n    - exclusive: X\n  steps: []", "4: unknown action 'X'"),
        (HEAD + "  - {tool: a, expct: deny}", "4: .*did you mean 'expect'"),
        (HEAD + "  - {tool: a, expect: denied}", "4: .*did you mean 'deny'"),
        (HEAD + "  - {tol: a}", "4: .*did you mean 'tool'"),
        (HEAD + "  - {tool: a, args: [1]}", "4: args: expected a mapping"),
        (HEAD + "  - {tool: a, id: x}\n  - {finish: x}", "5: unknown running call 'x'"),
        (HEAD + "  - {tool: a, at: 5}\n  - {tool: a, at: 4}", "5: at: the clock cannot run backwards"),
    ],
)
def test_a_malformed_scenario_is_refused_at_its_line(tmp_path, text, message):
    (tmp_path / "s").write_text(text)
    with pytest.raises(InputError, match=f"s:{message}"):
        load_cases(tmp_path / "s")
