import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agent.scripted import Scripted
from veritool import (
    CitationValidator,
    GroundedAgent,
    InputError,
    JsonBlockValidator,
    PathValidator,
    QuoteValidator,
    Reply,
    ValidatorBank,
)
from veritool.agent.pieces import sentences

BANK = ValidatorBank([CitationValidator([1]), PathValidator(["app.py"]), JsonBlockValidator()])


def test_a_clean_answer_is_generated_once():
    model = Scripted("See app.py [1].")
    result = GroundedAgent(model, BANK).run("Where?")
    assert (result.output, result.status, result.tier.name) == ("See app.py [1].", "verified", "low")
    assert result.trustworthy and model.asked == ["Where?"]


def test_the_one_regeneration_is_given_the_evidence_and_not_the_draft():
    model = Scripted("Surely ghost.py.", "In app.py.")
    result = GroundedAgent(model, BANK).run("Where?")
    assert (result.output, result.status) == ("In app.py.", "corrected")
    assert "ghost.py is not among the files" in model.asked[1] and "Surely" not in model.asked[1]


def test_a_second_failure_is_unresolved():
    model = Scripted("In ghost.py.", "In phantom.py.", "In app.py.")
    result = GroundedAgent(model, BANK).run("Where?")
    assert not result and result.status == "unresolved" and len(model.asked) == 2
    assert "phantom.py" in result.report.summary()


@pytest.mark.parametrize("reply", ["", " \n", Reply("In app.py", cut_off=True)])
def test_an_empty_or_cut_off_reply_fails(reply):
    assert GroundedAgent(Scripted(reply), BANK).run("Where?").status == "unresolved"


def test_with_no_validator_nothing_is_trusted_or_released():
    agent = GroundedAgent(Scripted("I checked this. It is right. Truly so."), [])
    assert agent.run("?").status == "unchecked" and not agent.run("?").trustworthy
    assert list(agent.stream("?")) == []


@pytest.mark.parametrize(
    ("text", "declared", "ran", "why"),
    [
        ("It is in app.py.", {}, ["cheap"], "neither"),
        ("It is 2100% more.", {}, ["cheap"], "neither"),
        ("It is in app.py.", {"external": True}, ["cheap", "medium"], "outside world"),
        ("Low risk, routine, harmless.", {"destructive": True}, ["cheap", "medium", "high"], "destructive"),
        ("It is 100% right.", {}, ["cheap", "medium"], "suspiciously perfect"),
        ("Trust me on this.", {}, ["cheap", "medium"], "untestable"),
        ("Trust me on this.", {"destructive": True}, ["cheap", "medium", "high"], "destructive"),
    ],
)
def test_the_tier_decides_which_checks_run(text, declared, ran, why):
    seen = []
    cheap, medium, high = (lambda _, name=name: seen.append(name) for name in ("cheap", "medium", "high"))
    agent = GroundedAgent(Scripted(text), [cheap], costly={"medium": [medium], "high": [high]})
    assert why in agent.run("?", **declared).tier.rationale
    assert seen == ran


def test_neither_a_correction_nor_a_call_lowers_the_tier():
    agent = GroundedAgent(Scripted("It is guaranteed.", "It may be."), BANK, costly=[lambda _: ["no"]])
    assert agent.run("?").status == "unresolved"
    assert (
        GroundedAgent(Scripted("Fine."), BANK, destructive=True).run("?", destructive=False).tier.level == 2
    )


def test_other_shapes_of_generate():
    async def later(prompt):
        return "In app.py."

    class Model:
        def generate(self, prompt):
            return iter(["In ", "app.py."])

    for model in (later, Model(), lambda _: {"text": "In app.py."}):
        assert GroundedAgent(model, BANK).run("?").output == "In app.py."
        assert list(GroundedAgent(model, BANK).stream("?")) == ["In app.py."]


def test_bad_input_is_named():
    with pytest.raises(InputError, match="did you mean 'high'"):
        GroundedAgent(Scripted(""), BANK, costly={"hihg": []})
    with pytest.raises(InputError, match="generate is a str"):
        GroundedAgent("gpt", BANK)
    with pytest.raises(InputError, match="returned a NoneType"):
        GroundedAgent(Scripted(None), BANK).run("?")


def test_a_sentence_is_released_before_the_model_has_finished():
    words = iter(["It is ", "in app.py. ", "That ", "is ", "all."])
    stream = GroundedAgent(lambda _: words, BANK).stream("?")
    assert next(stream) == "It is in app.py. "
    assert next(words) == "is "


@pytest.mark.parametrize("second", ["See line 2.", "Look at app.py. See line 2."])
def test_a_stream_holds_back_the_fault_and_goes_on_from_what_was_sent(second):
    model = Scripted(list("Look at app.py. Then see ghost.py. That is all."), second)
    stream = GroundedAgent(model, BANK).stream("?")
    assert list(stream) == ["Look at app.py. ", "See line 2."]
    assert (stream.result.output, stream.result.status) == ("Look at app.py. See line 2.", "corrected")


def test_a_check_of_the_whole_does_not_convict_a_beginning():
    text = "First this. Then that [1]. The end."
    stream = GroundedAgent(Scripted(text), [CitationValidator([1], required=True)]).stream("?")
    assert "".join(stream) == text and stream.result.status == "verified"


def test_a_quotation_is_not_released_in_part():
    model = Scripted('He wrote "All is lost. Sell it all now." Yes.')
    assert list(GroundedAgent(model, [QuoteValidator(["All is well."])]).stream("?")) == []


PARTS = [
    "See app.py",
    "ghost.py",
    ". ",
    ".",
    " ",
    "[1]",
    "[9]",
    "3.5",
    "Dr. ",
    "\n",
    "```json\n",
    "```",
    "。",
]


@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.lists(st.integers(0, 60), max_size=8))
def test_the_chunks_change_nothing(text, cuts):
    chunks = [text[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), None])]
    assert "".join(sentence for sentence, _ in sentences(chunks)) == text
    cut, whole = (GroundedAgent(Scripted(given), BANK).stream("?") for given in (chunks, text))
    released = list(cut)
    assert released == list(whole) and cut.result == whole.result
    assert cut.result.attempts[0] == GroundedAgent(Scripted(text), BANK).run("?").attempts[0]
    assert BANK.run("".join(released)).clean
