"""Cut a stream of text into sentences, at places that do not depend on how it was chunked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from veritool.answers.sentences import split_sentences

_STOPS = ".!?…\n。！？"
_WIDE_STOPS = "。！？"
# How far past a stop the splitter may need to see: a citation, a list marker, the next word.
_LOOKAHEAD = 80


def sentences(chunks: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each sentence with the space after it, and whether it is the last. Joined, they are the whole text.

    The text is read a character at a time, so the chunks leave no trace. A sentence is complete once the
    first word of the next has arrived, since "3." may go on as "3.5" and a citation may follow a full stop.
    """
    pending: list[str] = []
    since_stop = _LOOKAHEAD
    for chunk in chunks:
        for character in chunk:
            before = pending[-1] if pending else " "
            ends_word = before in _WIDE_STOPS or (character.isspace() and not before.isspace())
            pending.append(character)
            since_stop = 0 if character in _STOPS else since_stop + 1
            if since_stop < _LOOKAHEAD and ends_word:
                text = "".join(pending)
                if end := _complete(text):
                    yield text[:end], False
                    del pending[:end]
    yield "".join(pending), True


def _complete(text: str) -> int:
    """Where the sentences that are surely complete end, or 0."""
    found = split_sentences(text)
    if len(found) < 2 or (found[-1].text.startswith("[") and "]" not in found[-1].text):
        return 0
    return len(text) - len(text[found[-2].end :].lstrip())


def is_open(text: str) -> bool:
    """Inside a fenced block or a quotation, which can be checked only as a whole."""
    paragraph = text.rpartition("\n\n")[2]
    in_fence = text.count("```") % 2 or text.count("~~~") % 2
    return bool(in_fence or paragraph.count('"') % 2 or paragraph.count("“") > paragraph.count("”"))
