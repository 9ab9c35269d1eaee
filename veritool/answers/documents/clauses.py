"""The clauses of a sentence, as far as commas and conjunctions show them."""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import pairwise

from veritool.answers.documents.words import Word

JOINT = re.compile(r"[,;](?!\d| \d{4}\b)|\b(?:and|but|while|whereas)\b")


def clauses_of(text: str, words: list[Word]) -> list[range]:
    """For each word, the positions of the words in its clause. An item of a list counts as a clause."""
    starts = [word.start for word in words]
    cuts = {0, len(words), *(bisect_left(starts, joint.start()) for joint in JOINT.finditer(text))}
    return [range(first, end) for first, end in pairwise(sorted(cuts)) for _ in range(first, end)]
