"""Before Python 3.11.5, `re` matches `(?:...)*+` wrongly, and checks built on it pass what they should fail.

`(?>(?:...)*)` means the same and is safe. So is a possessive repeat of one character.
"""

import re
from pathlib import Path

import veritool

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[0-9,]+\}+)\+(?!,-)")


def test_no_pattern_repeats_a_group_possessively():
    assert POSSESSIVE_GROUP.search(r"(?:a|bc)*+")
    lines = [
        f"{path.name}:{number}"
        for path in Path(veritool.__file__).parent.rglob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if POSSESSIVE_GROUP.search(line)
    ]
    assert lines == []
