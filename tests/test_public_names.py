"""The public names are a promise, so each one loads and is in the manual."""

import re
from pathlib import Path

import pytest

import veritool
import veritool.answers

PAGE = Path(__file__).parent.parent / "docs" / "names.md"


@pytest.mark.parametrize("package", [veritool, veritool.answers], ids=lambda package: package.__name__)
def test_each_name_loads_and_is_documented(package):
    documented = set(re.findall(r"`(\w+)`", PAGE.read_text()))
    assert [name for name in package.__all__ if name not in documented or not hasattr(package, name)] == []
