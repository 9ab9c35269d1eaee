"""`--save DIR` writes queries that another solver decides as the index says."""

import json
import shutil
from pathlib import Path

import pytest

from tests.analysis.worlds import policy_of
from tests.smt.solvers import ask_cvc5, ask_z3
from veritool.actions.policy.policy_file import read_rule
from veritool.analysis.diff import diff
from veritool.analysis.prove import prove
from veritool.analysis.queries import Claim, Query, save_claims
from veritool.analysis.saved_files import CHECKSUM
from veritool.cli.app import run
from veritool.errors import InputError

RELEASED = Path(__file__).parents[1] / "fixtures" / "queries1"
POLICY = """version: 1
tools: {build: {}, test: {}, deploy: {}}
rules: [{ordering: deploy, requires: test}, {ordering: test, requires: build}]
"""
GOALS = """- {name: built first, ordering: deploy, requires: build, last_only: false}
- {name: one build, quota: build, max: 1}
"""


def checked(folder, ask=ask_cvc5):
    """Each claim's answers, once the solver has given them too."""
    index = json.loads((folder / "queries.json").read_text())
    queries = [query for claim in index["claims"] for query in claim["queries"]]
    assert index["version"] == 1
    assert sorted(path.name for path in folder.glob("*.smt2")) == [query["file"] for query in queries]
    for query in queries:
        status, text = f"(set-info :status {query['answer']})\n", (folder / query["file"]).read_text()
        assert status in text and query["shows"]
        assert ask(text.replace(status, "")).strip() == query["answer"]
    return {claim["name"]: [query["answer"] for query in claim["queries"]] for claim in index["claims"]}


def layout(folder):
    index = json.loads((folder / "queries.json").read_text())
    claims = [[*claim, *(name for query in claim["queries"] for name in query)] for claim in index["claims"]]
    return list(index), claims, (folder / "query-001.smt2").read_text().splitlines()[:2]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("policy.yaml").write_text(POLICY)
    Path("goals.yaml").write_text(GOALS)
    return lambda *options: run(["prove", "policy.yaml", "goals.yaml", "--calls", "3", *options])


def test_the_command_writes_format_1(command):
    assert command("--save", "out") == 1
    expected = {"built first": ["unsat"] * 2, "one build": ["unsat", "sat"]}
    assert checked(Path("out")) == checked(RELEASED) == checked(RELEASED, ask_z3) == expected
    assert layout(Path("out")) == layout(RELEASED)
    assert run(["test", "out/traces.yaml"]) == 0
    assert command("--save", str(shutil.copytree(RELEASED, "earlier"))) == 1


def test_saving_again_leaves_no_old_query_and_keeps_other_files(command):
    command("--save", "out")
    Path("out/notes.txt").write_text("mine")
    Path("goals.yaml").write_text(GOALS.splitlines()[0])
    assert command("--save", "out") == 0
    assert checked(Path("out")) == {"built first": ["unsat"] * 2}
    assert Path("out/notes.txt").read_text() == "mine"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("queries.json", '{"users": "select 1"}'),
        ("queries.json", '{"version": 2, "claims": []}'),
        ("queries.json", "["),
        ("query-001.smt2", "(check-sat)"),
        ("traces.yaml", "- mine"),
    ],
)
def test_a_file_of_the_users_is_not_replaced(command, capsys, name, text):
    Path("out").mkdir()
    Path("out", name).write_text(text)
    assert command("--save", "out") == 2
    assert f"{name}: this file is not as an earlier save left it" in capsys.readouterr().err
    assert contents("out") == {name: text.encode()}


@pytest.mark.parametrize(
    ("destination", "name", "old", "new"),
    [
        ("out", "traces.yaml", 'expect: "allow"', 'expect: "deny"'),
        ("out/cases.yaml", "cases.yaml", 'expect: "allow"', 'expect: "deny"'),
        ("out/cases.yaml", "cases.yaml", "sha256", "mine"),
        ("out", "query-004.smt2", "(check-sat)", "(check-sat)(get-model)"),
        ("out", "queries.json", '"proved"', '"proved, and audited"'),
    ],
)
def test_nor_is_one_that_was_edited(command, capsys, destination, name, old, new):
    Path("out").mkdir()
    assert command("--save", destination) == command("--save", destination) == 1
    file = Path("out", name)
    file.write_text(file.read_text().replace(old, new))
    before = contents("out")
    Path("goals.yaml").write_text(GOALS.splitlines()[1])
    assert command("--save", destination) == 2
    assert f"{name}: this file is not as an earlier save left it" in capsys.readouterr().err
    assert contents("out") == before


@pytest.mark.parametrize("destination", ["out", "out/traces.yaml"])
def test_an_edited_trace_stays_and_hinders_nothing_once_all_is_proved(command, destination):
    Path("out").mkdir()
    command("--save", destination)
    Path("out/traces.yaml").write_text(edited := Path("out/traces.yaml").read_text() + "# mended\n")
    Path("goals.yaml").write_text(GOALS.splitlines()[0])
    assert command("--save", destination) == 0
    assert Path("out/traces.yaml").read_text() == edited


def test_what_is_no_edit(command):
    Path("goals.yaml").write_text(GOALS.replace("one build", f'"{CHECKSUM}"'))
    Path("out").mkdir()
    Path("out/traces.yaml").touch()
    assert command("--save", "out") == 1
    saved = contents("out")
    for name, content in saved.items():
        Path("out", name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert command("--save", "out") == 1
    assert contents("out") == saved and CHECKSUM in checked(Path("out"))


@pytest.mark.parametrize("link", [False, True])
def test_nor_is_one_that_was_put_among_saved_queries(tmp_path, link):
    claims = [Claim("goal", "proved", (), [Query([], "sat", "nothing")])]
    save_claims(tmp_path, claims)
    if link:
        (tmp_path / "query-001.smt2").rename(tmp_path / "mine")
        (tmp_path / "query-001.smt2").symlink_to("mine")
    else:
        shutil.copy(tmp_path / "query-001.smt2", tmp_path / "query-007.smt2")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="earlier save"):
        save_claims(tmp_path, claims * 2)
    assert contents(tmp_path) == before


def test_a_thousand_old_queries_all_go(tmp_path):
    save_claims(tmp_path, [Claim("goal", "proved", (), [Query([], "sat", "nothing")] * 1001)])
    save_claims(tmp_path, [])
    assert list(contents(tmp_path)) == ["queries.json"]


def test_a_folder_that_cannot_be_made(command, capsys):
    assert command("--save", "policy.yaml/out") == 2
    assert "cannot write this folder" in "".join(capsys.readouterr())


def test_sums_bounds_and_consent(tmp_path):
    rules = [{"quota": "a", "max": 2, "within": 2}, {"require": "b", "that": "args.n < 5", "effect": "ask"}]
    goals = [
        {"name": "sum", "quota": "a", "max": 4, "within": 4},
        {"name": ")\n(assert false)", "require": "b", "that": "args.n < 9"},
        {"name": "bounded", "exclusive": "c", "same": []},
    ]
    results = prove(policy_of(rules), map(read_rule, goals), max_calls=1)
    results.save(tmp_path)
    assert [result.status for result in results] == ["proved", "refuted", "bounded"]
    assert list(checked(tmp_path).values()) == [["unsat"] * 4, ["sat"], ["unsat"], ["unsat"]]
    assert "queries" not in results[0].as_dict()


def test_a_comparison(tmp_path):
    rule = {"ordering": "a", "requires": "b"}
    diff(policy_of([rule]), policy_of([rule | {"within": 5}]), max_calls=2).save(tmp_path)
    answers = checked(tmp_path)
    assert set(answers["looser"]) == {"unsat"} and answers["stricter"] == ["unsat", "sat"]
