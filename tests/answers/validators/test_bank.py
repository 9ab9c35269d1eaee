import asyncio
import subprocess
import sys

import pytest

from veritool import CitationValidator, EvidenceValidator, InputError, ValidationFailure, ValidatorBank


def run(bank, text):
    return bank.run(text)


def arun(bank, text):
    return asyncio.run(bank.arun(text))


def run_inside_a_loop(bank, text):
    async def main():
        return bank.run(text)

    return asyncio.run(main())


every_way = pytest.mark.parametrize("way", [run, arun, run_inside_a_loop])


async def no_shouting(text):
    await asyncio.sleep(0)
    return ["it shouts"] if text.isupper() else []


@every_way
def test_failures_come_in_the_validators_order(way):
    bank = ValidatorBank([no_shouting, CitationValidator(valid_source_ids=[1])])
    report = way(bank, "SEE [2]")
    assert not report.clean and not report
    assert [(f.validator, f.span) for f in report.failures] == [
        ("no_shouting", None),
        ("CitationValidator", (4, 7)),
    ]
    assert report.summary().splitlines()[0] == "no_shouting: it shouts"
    assert way(bank, "See [1]").summary() == "clean: 2 of 2 validators passed"


async def crashes_later(text):
    raise KeyError("late")


def crashes_midway(text):
    yield "first"
    raise ValueError("midway")


@every_way
@pytest.mark.parametrize(
    "check", [lambda text: 1 / 0, crashes_later, crashes_midway, sys.exit, lambda text: next(iter([])), len]
)
def test_a_crash_is_a_failure_and_the_rest_still_run(way, check):
    first, second = way(ValidatorBank([check, lambda text: "also wrong"]), "text").failures
    assert "crashed" in first.message
    assert second.message == "also wrong"


@pytest.mark.parametrize(
    ("outcome", "clean"),
    [(None, True), (True, True), ([], True), (False, False), (ValidationFailure("x"), False)],
)
def test_what_a_function_may_return(outcome, clean):
    assert ValidatorBank([lambda text: outcome]).run("text").clean is clean


def test_async_validators_run_side_by_side():
    async def main():
        barrier = asyncio.Barrier(2)

        async def meet(text):
            await asyncio.wait_for(barrier.wait(), 10)

        return await ValidatorBank([meet, meet]).arun("text")

    assert asyncio.run(main()).clean


def test_mistakes_are_refused():
    with pytest.raises(InputError, match="is a class"):
        ValidatorBank([CitationValidator])
    with pytest.raises(InputError, match="no validator"):
        ValidatorBank(["citations"])
    with pytest.raises(InputError, match="expected text"):
        ValidatorBank([]).run(None)


def test_evidence_may_be_asked_for_anew():
    results = []
    bank = ValidatorBank([EvidenceValidator(lambda: results)])
    assert not bank.run("The total is $40.").clean
    results.append({"total": 40})
    assert bank.run("The total is $40.").clean


def test_validators_load_nothing_heavy():
    program = (
        "import sys, veritool\n"
        "[getattr(veritool, name) for name in dir(veritool) if 'Validator' in name]\n"
        "print(sorted({'numpy', 'torch', 'z3', 'asyncio'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
