import pytest

from veritool import JsonBlockValidator


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('```json\n{"a": 1,}\n```', "not valid"),
        ('```json\n{"a": 1}', "never closed"),
        ("```python\nx = 1", "never closed"),
        ('```json\n{"a": 1}\n\n```json\n{"b": 2}\n```', "not valid"),
        ('```JSON\n{"a": NaN}\n```', "NaN"),
        ("~~~json\n[-Infinity]\n~~~", "Infinity"),
        ('```\n{"a": 1, "a": 2}\n```', "twice"),
        ('Here: ```json {"a": } ``` done', "not valid"),
        ("```json\n```", "not valid"),
        ('```jsonl\n{"a": 1}\n{\n```', "not valid"),
        ('{"a": ', "not valid"),
        ("```json\n" + "[" * 100_000 + "\n```", "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_faults(text, fault):
    [failure] = JsonBlockValidator().validate(text)
    assert fault in failure.message


@pytest.mark.parametrize(
    "text",
    [
        "No code.",
        '```json\r\n{"a": "NaN"}\r\n```\r\n',
        '```json\n{"a": "```"}\n```',
        "```python\n{'a': nan}\n```",
        "1. Send:\n   ```json\n   [1]\n   ```",
        "````md\n```json\n{\n```\n````",
        '```json\n{"a": 1}```',
        "```jsonl\n1\n2\n```",
        '{"a": 1} is what came back.',
        "Fences start with ``` and a language.",
    ],
)
def test_sound_answers(text):
    assert JsonBlockValidator().validate(text) == []


def test_required_keys():
    validator = JsonBlockValidator(required_keys=["id"])
    assert validator.validate('{"id": 1}') == []
    assert "lacks the keys id" in validator.validate('{"name": 1}')[0].message
    assert "no JSON" in validator.validate("Done.")[0].message
