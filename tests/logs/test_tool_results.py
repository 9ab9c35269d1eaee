import pytest

from veritool.logs.conversation import result_of
from veritool.logs.tool_results import ending_of_result


def text(words):
    return [{"type": "text", "text": words}]


@pytest.mark.parametrize(
    ("result", "ending"),
    [
        ({"content": [*text("a"), {"type": "image"}, {"resource": {"text": "b"}}]}, ("ok", "a\nb")),
        ({"content": text("5"), "structuredContent": {"result": 5}}, ("ok", 5)),
        ({"content": text('{"result": 5}'), "structuredContent": {"result": 5}}, ("ok", {"result": 5})),
        ({"content": [], "structuredContent": False}, ("ok", False)),
        (
            {"content": text("Error executing tool t: no"), "isError": True},
            ("failed", "Error executing tool t: no"),
        ),
        ({"content": text("Error executing tool t"), "isError": True}, ("unknown", "Error executing tool t")),
    ],
)
def test_the_outcome_and_the_value_of_a_result(result, ending):
    assert ending_of_result(result) == ending


def test_a_logged_result_is_read_as_a_live_one():
    parts = [*text("a"), {"type": "resource", "resource": {"text": "b"}}, {"type": "text", "text": None}]
    assert result_of(parts) == ending_of_result({"content": parts})[1] == "a\nb"
    assert result_of([{"id": 1, "text": "a record"}]) == [{"id": 1, "text": "a record"}]
