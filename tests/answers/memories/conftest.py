from pathlib import Path

import pytest


def read_cases():
    cases, memories = [], []
    for line in (Path(__file__).parent / "cases.txt").read_text(encoding="utf-8").splitlines():
        mark, _, answer = line.partition(" ")
        if mark in ("+", "-", "!", "+?", "!?"):
            cases.append((memories, answer.replace("\\n", "\n"), mark))
        elif line and not line.startswith("#"):
            memories = line.split(" | ")
    return cases


@pytest.fixture(scope="session")
def cases():
    return read_cases()


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("case", read_cases(), ids=lambda case: case[1])
