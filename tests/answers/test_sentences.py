import pytest
from hypothesis import given
from hypothesis import strategies as st

from veritool.answers.sentences import assertions, split_sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two! Three?", ["One.", "Two!", "Three?"]),
        ("Dr. J. Smith paid $3.50 on Jan. 5. He left.", ["Dr. J. Smith paid $3.50 on Jan. 5.", "He left."]),
        ("You work at Acme Inc. You like tea.", ["You work at Acme Inc.", "You like tea."]),
        ("Facts:\n- one\n2. two\n\n# three", ["Facts:", "one", "two", "three"]),
        ('He said "go." She went.[1] Done', ['He said "go."', "She went.[1]", "Done"]),
        ("it rained . we left .", ["it rained .", "we left ."]),
        (
            "Fällig am 15. Februar. It is 15. April is next.",
            ["Fällig am 15. Februar.", "It is 15.", "April is next."],
        ),
        ("你好。再见。", ["你好。", "再见。"]),
        (" \n ", []),
    ],
)
def test_splits(text, expected):
    assert [sentence.text for sentence in split_sentences(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Hello! I don't know where you live.",
        "Hi there, Sam! How can I help you today?",
        "Do you work at Amazon, Google or Meta?",
        "You work at Amazon?",
        "I’m sorry, but I don’t have any information about your employer.",
        "Thanks for asking. Let me know if you need anything else.",
        "Sure, happy to help 🙂",
        "Definitely! I agree. That's really frustrating.",
        "---",
    ],
)
def test_asserts_nothing(text):
    assert assertions(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Hello, you work at Amazon",
        "Hi Sam, you work at Amazon",
        "I don't know where you live, but you work at Amazon",
        "I don't know where you live and you work at Amazon",
        "I'm not sure, you work at Amazon",
        "you work at Amazon, but I don't know where you live.",
        "you work at Amazon, right?",
        "you work at Amazon, don't you?",
        "Did you know that you work at Amazon",
        "How is the commute, given that you work at Amazon",
    ],
)
def test_an_assertion_beside_a_courtesy_is_kept(text):
    question = "?" if text.startswith(("Did", "How")) else ""
    assert [part.text.rstrip("?") for part in assertions(text + question)] == ["you work at Amazon"]


@given(st.text(alphabet="ab A.!?\n,-1'", max_size=60))
def test_spans_point_into_the_text_and_no_letter_is_lost(text):
    sentences = split_sentences(text)
    assert all(text[part.start : part.end] == part.text for part in sentences + assertions(text))
    assert sum(sentence.text.count("a") for sentence in sentences) == text.count("a")
