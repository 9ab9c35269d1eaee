import json
from pathlib import Path

import pytest

from veritool.cli.app import run

EXAMPLE = Path(__file__).parents[2] / "examples" / "claims"
FACTS, RULES = ["--facts", str(EXAMPLE / "family.csv")], ["--rules", str(EXAMPLE / "family.rules")]


@pytest.mark.parametrize(
    ("arguments", "status", "shown"),
    [
        (["ancestor(alice, Zoë)", *RULES, "--engine", "both"], 0, "    parent(bob, carol)  [fact]"),
        (["ancestor(alice, carol)", *RULES, "--mermaid"], 0, "flowchart BT"),
        (["parent(alice, carol)"], 1, "unknown: parent(alice, carol) does not follow"),
        (
            ["child(CAROL, Alice)", "--inverse", "parent=child", "--transitive", "child", "--ignore-case"],
            0,
            "supported",
        ),
        (["born_in(alice, Rome)", "--functional", "born_in"], 1, "contradicted: born_in is functional"),
        (["parent(alcie, bob)"], 1, "did you mean 'alice'"),
        (["parent(alice"], 2, "the claim, at column 13"),
        (["parent(alice, bob)", "--functional", "bornin"], 2, "did you mean 'born_in'"),
        (["parent(alice, bob)", "--rules", FACTS[1]], 2, "family.csv:1:8: expected"),
        (["parent(alice, bob)", "--facts", "missing.csv"], 2, "missing.csv: cannot be read"),
    ],
)
def test_status_and_output(arguments, status, shown, capsys):
    assert run(["ask", *arguments, *FACTS]) == status
    assert shown in capsys.readouterr()[status == 2]


def test_several_files_after_one_option_and_json_output(tmp_path, capsys):
    (tmp_path / "more.jsonl").write_text('["Zo\\u00eb", "parent", "dan"]')
    assert run(["ask", "ancestor(carol, dan)", *FACTS, str(tmp_path / "more.jsonl"), *RULES, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["proof"][-1]["atom"] == "ancestor(carol, dan)"
