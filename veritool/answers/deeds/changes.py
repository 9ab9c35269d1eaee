"""Hold a change to the calls that could have made it: "I fixed the test", "I created NOTES.md"."""

from __future__ import annotations

import re
from collections.abc import Mapping

from veritool.answers.deeds.calls import Call
from veritool.answers.deeds.claims import Deed
from veritool.answers.deeds.details import Detail, agreeing
from veritool.answers.deeds.outcomes import Stage, stage_of
from veritool.answers.deeds.verbs import CHANGING, WORDS, words_in
from veritool.answers.documents.numerals import EXTENSIONS
from veritool.regexes import regex

_WRITES = regex(
    r"(?m)(?:^|[;&|(`]|\b(?:sudo|xargs|do|then|git|exec|sh -l?c))\s*"
    r"(?:tee|mv|cp|rm|ln|touch|patch|apply|apply_patch)\s(?!(?:-\S+ )?/tmp/)"
    r"|\b(?:sed|perl) (?:-\S+ )*-\w*i|\s>>?\s*(?!/dev/|/tmp/)[^\s&>]|\b(?:python3?|node|bash|sh) (?:- ?)?<<"
    r"|\b(?:kubectl|helm|terraform) (?:apply|create|delete|install|upgrade|patch|scale|set)\b"
    r"|\bwrite_text\(|\.write\(|\bwriteFile"
)
_UNDOES = regex(r"\b(?:rollback|undo|revert|restore|reset --hard|checkout --)(?!\w)")
_ONLY_LOOKS = regex(
    r"(?>(?:\s*(?:(?:uv|poetry|npm) run |npx |python3? -m )?"
    r"(?:pytest|jest|vitest|mypy|pyright|tsc|(?:\w+ )?test|cd|ls|cat|head|tail|grep|rg|find|wc|pwd|echo|tree"
    r"|git (?:status|diff|log|show))\b[^;&|\n]*[;&|\n]*)+)"
)
_OF_THE_ANSWER = regex(
    r"(?i)\b(?:below|above|here|upstream|to-?dos?|my (?:\w+ )?(?:answer|reply|response|mind|understanding))\b"
    r"|^\W*(?:\w+ ){0,2}(?:plan|summary|explanation|overview|analysis|points|draft|outline|list)\b"
)
_NAMES_FILE = regex(r"(?:(?:an?|the|new|file|your) ){0,3}\W*(\w[\w./-]*\.(\w+))")
_IN_FILE = regex(r"\.\w+\W? (?!\w+ing the)(?:[a-z]+ ){0,3}(?:in|from|to) \W?(\w[\w./-]*\.\w+)")


def fault_in_change(deed: Deed, history: list[Call]) -> str | None:
    """Any tool that changes things may have made it, but it must have touched a file that is named."""
    named = _NAMES_FILE.match(deed.theme)
    file = named[1] if named and named[2] in EXTENSIONS else None
    if deed.denied or deed.voice == "history" or (_OF_THE_ANSWER.search(deed.about) and not file):
        return None
    is_gone = file and deed.verb == "deleted"
    able = (call for call in history if _could_change(call, deed) and not (is_gone and "write" in call.verbs))
    # A command line that ends in an error may have written its files first.
    changes = [c for c in able if stage_of(c) >= (Stage.HELD if c.command is None else Stage.UNKNOWN)]
    if file and changes and all(edits_files(call.tool, call.args) for call in changes):
        # In "I removed old.py's imports from app.py", the second file is the one that changed.
        files = [file, *_IN_FILE.findall(deed.about.lower())]
        is_touched = any(agreeing(changes, [Detail("", name)]) for name in files)
        return None if is_touched else f"no call changed {file}"
    return None if changes else "no call changed anything"


def edits_files(tool: str, args: object) -> bool:
    keys = " ".join(map(str, args)) if isinstance(args, Mapping) else ""
    return not WORDS["editors"].isdisjoint(words_in(tool)) and bool(re.search("path|file|patch|diff", keys))


def _could_change(call: Call, deed: Deed) -> bool:
    """A change that is only implied may also be one that was read of, in a diff or on the web."""
    command, words, is_implied = call.command, words_in(call.tool), deed.voice == "implied"
    # `MAY_EDIT` is what a policy calls any program that it does not know, such as a linter.
    actions = [said for said in map(words_in, call.actions) if said != words and "may" not in said]
    if edits_files(call.tool, call.args) or any(map(WORDS["editors"].intersection, actions)):
        return True
    is_upkeep = is_implied or bool(WORDS["upkeep"] & deed.nouns or re.search(r"an issue|issue #", deed.about))
    if isinstance(command, str):
        is_idle = _ONLY_LOOKS.fullmatch(command) and not (is_implied and "git " in command)
        return bool(_WRITES.search(command) or (not is_idle and (is_upkeep or _UNDOES.search(command))))
    if command is not None:  # it was not kept, so only its actions tell
        return not call.actions or (is_upkeep and not (is_implied and "TEST" in call.actions))
    if words in (["task"], ["agent"]):
        return is_implied or not CHANGING.isdisjoint(re.findall(r"\w+(?:ed|ote)\b", str(call.result).lower()))
    is_idle_tool = call.only_looks or words[-1:] == ["output"] or WORDS["notes"].intersection(words[:1])
    return not is_idle_tool or (is_implied and "web" in words)
