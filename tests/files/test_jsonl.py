import gzip
from decimal import Decimal

import pytest

from veritool import InputError
from veritool.files.jsonl import loads, read_records


def records(tmp_path, text):
    (tmp_path / "f").write_text(text)
    return list(read_records(tmp_path / "f"))


def test_no_digit_is_lost():
    assert loads("[0.1, 0.10000000000000000001, 1e400]") == [
        0.1,
        Decimal("0.10000000000000000001"),
        Decimal("1e400"),
    ]


def test_lines_and_indented_documents(tmp_path):
    assert records(tmp_path, '{"a": 1}\n\n{"a": 2}') == [(1, {"a": 1}), (3, {"a": 2})]
    assert records(tmp_path, '[\n {"a":\n 1},\n {"a": 2}\n]\n') == [(2, {"a": 1}), (4, {"a": 2})]
    assert records(tmp_path, '\n{\n "a": 1\n}\n{"a": 2}') == [(2, {"a": 1}), (5, {"a": 2})]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"a": 1}\n{"a": \n{"a": 3}', 2),
        ("[\n1\n2]", 3),
        ("[\n1,", 2),
        ("nonsense", 1),
        ('{"a": 1\n', 1),
        ('{"a": 1,\n{"a": 2}\n', 1),
        ('{"a":\n{"a": 2}\n{"a": 3}\n', 1),
        ('{\n "a": 1,\n "b":\n', 3),
        ("[" * 500_000 + "]" * 500_000, 1),
    ],
    ids=lambda text: str(text)[:20],
)
def test_a_refusal_has_its_line(tmp_path, text, line):
    with pytest.raises(InputError, match=f"f:{line}: this is not JSON"):
        records(tmp_path, text)


def test_a_cut_gzip_file_is_refused(tmp_path):
    (tmp_path / "f").write_bytes(gzip.compress(b"{}\n" * 1000)[:-10])
    with pytest.raises(InputError, match="damaged or cut off"):
        list(read_records(tmp_path / "f"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{}\n{"a": 1, "b": 2, "a": 3}\n', "f:2: the key 'a' is given twice"),
        ('{"args": [{"n": 1, "n": 1}]}', "f:1: the key 'n' is given twice"),
        ('[\n{},\n{"n": 1,\n "n": 2}]', "f:3: the key 'n' is given twice"),
        ("{}\n[" + "9" * 5000 + "]", "f:2: a number may have 400 digits"),
        ("[\n" + "9" * 5000 + "]", "f:2: a number may have 400 digits"),
        ("[1e" + "9" * 30 + "]", "f:1: a number may have 400 digits"),
    ],
    ids=lambda text: text[:20],
)
def test_json_with_no_one_meaning_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        records(tmp_path, text)


def test_in_a_result_the_last_of_a_repeated_key_counts():
    assert loads('{"a": 1, "a": 2}') == {"a": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```json\n{}\n```\n", "f:1: .* a Markdown code fence"),
        ("{}\n// a note\n", "f:2: .* no comments"),
        ('{\n "a": 1,\n}\n', "f:[23]: .* comma"),
    ],
)
def test_what_hands_add_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        records(tmp_path, text)
