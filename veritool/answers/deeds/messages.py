"""The deeds that a whole message reports, and the ways in which a summary says that files were changed."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from veritool.answers.deeds.claims import UNREAL, Deed, deeds_of, folded
from veritool.answers.deeds.verbs import EDITING, WORLDLY, forms_of
from veritool.answers.markdown import outside_blocks, unescaped
from veritool.answers.sentences import Sentence, assertions
from veritool.regexes import regex

Report = tuple[Deed, tuple[int, int]]

_WORK = r"(?:fix(?:es)?|changes?|edits?|refactor(?:ing)?|implement(?:ation|ing)|rewrite)"
_MADE = r"(?:made|applied|changed|modified|created|added|updated|fixed|implemented|removed|renamed)"
_I = r"\b(?:i|we)(?:'ve| have)? (?:\w+ly |also |now )?"
_OWN_WORK = regex(
    rf"{_I}(?:made|applied|completed|finished|addressed) (?!no\b)(?:\w+ ){{0,3}}"
    rf"(?:{_WORK}|updates?|comments|feedback)\b|\b(?:{_WORK}|what) i(?:'ve| have)? {_MADE}\b"
)
_CHANGED = regex(
    rf"^\W*(?:(?:summary of )?(?:{_WORK}|files?) (?:{_MADE}|completed?)|{_MADE} files?|fixed)\W*$"
    rf"|^\W*(?:(?:the|your|all) (?:\w+ )?{_WORK} (?:is|are) (?:now )?(?:complete|done|in place)|my {_WORK})\b"
)
_IMPLIES_CHANGE = regex(
    r"^\W*(?:here(?:'s| is| are) )?(?:an? )?(?:summary of )?(?:the |key )?"
    r"(?:changes|new files|what(?:'s| has| was)? (?:changed|done|i did))\W*(?:$|:)"
    rf"|{_I}(?:made|put|built|switched) (?!sure|it\b|no\b)[^`,]{{0,40}}`"
    r"|^\W*(?:(?:this|that) should (?:fix|resolve)|with (?:this|these) (?:change|fix))"
)
# "Done! The header now stays in view." With no sign-off, such a sentence as often tells of a finding.
_SIGNING_OFF = regex(r"\W*(?:done|all (?:set|done)|perfect|excellent)(?:[.!]| [—–-])(?! i (?:found|see|now))")
_NOW_SO = regex(
    r"(?:^|— )(?:the |both |all |it |`\S+ )(?:(?!tests?\b)\S+ ){0,5}now (?!pass|succeed|that\b|clear\b)[a-z]"
)
_TASK_DONE = regex(r"\W*(?:the )?(?:task|work|step)(?: \S+)? (?:is )?(?:completed?|done|finished)\W*$")
_OTHERS_WORK = regex(r"\b(?:commits?|pr|pull request|release|version|changelog|diff|history|branch)\b")
# What follows these is the work of someone else, or is only proposed.
_NOT_DONE = regex(
    r"\b(?:you(?:'ve| have)? \w+ed|your (?:change|edit|fix|branch)\w*|review\w*|looks|yes|according"
    r"|if|try|would|could|i'd|propos\w+|suggest\w*|recommend\w*|plan|no|nothing)\b(?! longer)"
)
_YOURS = regex(r"\byou(?:'ve| have)? \w+ed\b|\b(?:for|right|by) now\b")
_OWN = regex(r"\b(?:i|we|my)\b")
_ITEM = regex(r"\n\s*(?:[-*•]|\d+\.) $")
_HEADING = regex(r"(?:^|\n)#+ $")
_WORKING = forms_of(EDITING | WORLDLY)


def deeds_in(text: str, forms: Collection[str], *, is_coding: bool) -> list[Report]:
    """Each deed, with the span of its clause. Plans, offers, conditions and questions report nothing."""
    sentences = list(_own_sentences(text))
    reports: list[Report] = []
    for sentence, is_item in sentences:
        lower = folded(sentence.text)
        if "changed" in forms and (own := _OWN_WORK.search(lower)) and not UNREAL.search(lower[: own.end()]):
            reports.append((Deed("changed", "", by_speaker=True, is_news=True), sentence.span))
        reports += deeds_of(sentence, text, forms, is_item)
    # Other work that is reported accounts for how things are now, and is checked itself.
    tells_of_work = any(deed.is_news and not deed.denied and deed.form in _WORKING for deed, _ in reports)
    if is_coding and "changed" in forms and not tells_of_work:
        reports += _summary(folded(text), [sentence for sentence, _ in sentences])
    return reports


def _own_sentences(text: str) -> Iterator[tuple[Sentence, bool]]:
    """With whether each is an item of a list. Under "The last commit:", a list tells what the commit did."""
    is_of_others = False
    for sentence in assertions(outside_blocks(unescaped(text))):
        lower, before = folded(sentence.text), text[max(0, sentence.start - 12) : sentence.start]
        is_item = bool(_ITEM.search(before))
        if text.startswith(":", sentence.end) or lower.rstrip().endswith(":") or _HEADING.search(before):
            is_of_others = bool(_OTHERS_WORK.search(lower)) and not _OWN.search(lower)
        elif is_of_others and is_item and not _OWN.search(lower):
            continue
        yield sentence, is_item


def _summary(lower: str, sentences: list[Sentence]) -> Iterator[Report]:
    """A change that is told with no verb for it: "Files modified:", "Here's what changed"."""
    if sentences and _TASK_DONE.match(lower):
        yield Deed("changed", "", is_news=True, is_implied=True), sentences[0].span
    framed = [found.start() for frame in (_NOT_DONE, _OTHERS_WORK) if (found := frame.search(lower))]
    signs_off = _SIGNING_OFF.match(lower)
    for sentence in sentences:
        said, is_own = lower[sentence.start : sentence.end], all(sentence.end <= at for at in framed)
        if (is_own and _CHANGED.search(said)) or (
            signs_off and _NOW_SO.search(said) and not _YOURS.search(said)
        ):
            yield Deed("changed", "", is_news=True), sentence.span
        elif is_own and _IMPLIES_CHANGE.search(said):
            yield Deed("changed", "", is_news=True, is_implied=True), sentence.span
