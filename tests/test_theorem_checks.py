import re

import pytest

from theorems.checks.__main__ import CATALOGUE, listed, run


@pytest.mark.parametrize("name", listed())
def test_the_check_holds(name):
    run(name)


def test_each_theorem_has_a_check_and_says_whether_it_is_proved():
    _, *sections = re.split(r"^## ", CATALOGUE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    assert sections
    for section in sections:
        assert "\nCheck: `" in section
        assert ("\nLean: `" in section) != ("**Only checked.**" in section)
