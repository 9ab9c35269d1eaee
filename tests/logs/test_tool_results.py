import pytest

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
