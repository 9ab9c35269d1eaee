from decimal import Decimal

import pytest

from veritool import InputError
from veritool.files.yaml import line_of, parse_yaml


def test_scalars_follow_yaml_1_2():
    parsed = parse_yaml("[no, 1:30, 2026-01-01, 007, '5', 1e3, 10_000, -.5, 0.12345678901234567890, True, ~]")
    exact = Decimal("0.12345678901234567890")
    assert parsed == ["no", "1:30", "2026-01-01", "007", "5", 1000, 10_000, -0.5, exact, True, None]


def test_a_merged_key_keeps_its_own_line():
    parsed = parse_yaml("base: &base\n  a: 1\n  b: 2\nmore:\n  <<: *base\n  b: 3\n")["more"]
    assert (parsed, line_of(parsed, "a"), line_of(parsed, "b")) == ({"a": 1, "b": 3}, 2, 6)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "f:8: aliases expand"),
        ("a: &a [*a]", "f:1: the alias"),
        ("[" * 500 + "]" * 500, "f:1: values may be nested"),
        ("a: 1\n---\nb: 2", "f:3: a second YAML document"),
        ("a: !!python/object:os.system x", "f:1: the tag"),
        ("a: 1\nb: \x00", "f:2: this is not YAML"),
        ("a:\n\t- b", "f:2: this is not YAML"),
        ("? [a]\n: b", "f:1: a key must be a plain value"),
        ("a: " + "9" * 5000, "f:1: a number may have 400 digits"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(text, "f")


@pytest.mark.parametrize(
    ("text", "hint"),
    [("a:\n\tb: 1\n", "line 2 is indented with a tab"), ("a:\xa01\nb: 2\n", "line 1 has a no-break space")],
)
def test_a_fault_that_cannot_be_seen_is_named(text, hint):
    with pytest.raises(InputError, match=hint):
        parse_yaml(text)


@pytest.mark.parametrize("number", ["1,500", "1,000.50", "1,5"])
def test_a_comma_in_a_number_does_not_cut_it_short(number):
    with pytest.raises(InputError, match=r"f:1: inside \{ \} a comma ends a value"):
        parse_yaml(f"args: {{amount: {number}}}", "f")
    assert parse_yaml("{a: 1, 500: null}") == {"a": 1, 500: None}


def test_json_is_read_with_its_pairs_of_escapes():
    assert parse_yaml(r'{"a": "\ud83d\ude00", "b": "\\ud83d\\ude00"}') == {"a": "😀", "b": r"\ud83d\ude00"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("```yaml\na: 1\n```\n", "code fence"), ("a:\xa01\n\nb: 2\n", "line 1 has a no-break space")],
)
def test_what_pasting_leaves_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_yaml(text)
