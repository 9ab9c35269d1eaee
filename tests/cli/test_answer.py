import json

import pytest

from veritool.cli.app import run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "order.json").write_text(
        '{"order_id": 12, "status": "pending", "total": 40}', encoding="utf-16"
    )
    (tmp_path / "policy.txt").write_text("Refunds take 5 days.\r\n")
    (tmp_path / "right.txt").write_text("Order 12 is pending. Refunds take 5 days.")
    (tmp_path / "wrong.txt").write_text("Hi! Order 12 was delivered. Refunds take 5 days. [red]\x1b[2J")


def test_a_supported_answer(capsys):
    assert run(["answer", "right.txt", "order.json", "policy.txt"]) == 0
    out = capsys.readouterr().out
    assert "policy.txt: Refunds take 5 days." in out and "2 of 2 claims supported" in out


def test_spans_are_coloured_and_the_text_stays_text(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert run(["answer", "wrong.txt", "order.json", "policy.txt"]) == 1
    out = capsys.readouterr().out
    assert out.startswith("Hi! \x1b[1;31mOrder 12 was delivered.\x1b[0m \x1b[32mRefunds take 5 days.")
    assert "[red]\\x1b[2J" in out


def test_json(capsys):
    assert run(["answer", "wrong.txt", "order.json", "--json"]) == 1
    claim = json.loads(capsys.readouterr().out)["claims"][0]
    assert (claim["status"], claim["span"], claim["evidence"][0]["id"]) == (
        "contradicted",
        [4, 27],
        "order.json",
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"a":\n}', "a.json:2:1: not valid JSON"),
        ("a.jsonl", '{"a": 1}\n\n{', "a.jsonl:3:2: not valid JSON"),
        ("a.txt", "", "a.txt: the file is empty"),
    ],
)
def test_bad_evidence(tmp_path, capsys, name, content, message):
    (tmp_path / name).write_text(content)
    assert run(["answer", "right.txt", name]) == 2
    assert message in capsys.readouterr().err


def test_evidence_with_a_key_given_twice_is_refused(tmp_path, capsys):
    (tmp_path / "order.json").write_text('{"total": 40, "total": 4}')
    assert run(["answer", "right.txt", "order.json"]) == 2
    assert "order.json:1: the key 'total' is given twice" in capsys.readouterr().err


@pytest.mark.parametrize(
    "table",
    [
        "order,status,total\n12,pending,40\n13,delivered,55\n",
        "order;status;total\n12,0;pending;40,00\n13,0;delivered;5,5E+01\n",
        "\ufeffOpen orders;;\r\n\r\nTotal;Status;Order\r\n40;pending;12\r\n55;delivered;13\r\n",
    ],
)
@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("Order 12 is pending.", 0),
        ("Order 12 is delivered.", 1),
        ("The total of order 13 is 40.", 1),
        ("The total of order 13 is 55.", 0),
    ],
)
def test_a_table_is_read_row_by_row(tmp_path, table, answer, status):
    (tmp_path / "orders.csv").write_text(table, encoding="utf-8")
    (tmp_path / "answer.txt").write_text(answer)
    assert run(["answer", "answer.txt", "orders.csv"]) == status


@pytest.mark.parametrize(
    ("table", "place"), [("a,a\n1,2\n", "orders.csv:1"), ("a,b\n1,2,3\n", "orders.csv:2")]
)
def test_a_table_that_would_lose_a_cell_is_refused(tmp_path, capsys, table, place):
    (tmp_path / "orders.csv").write_text(table)
    assert run(["answer", "right.txt", "orders.csv"]) == 2
    assert place in capsys.readouterr().err
