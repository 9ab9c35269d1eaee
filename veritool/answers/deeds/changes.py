"""Hold a change to the calls that could have made it: "I fixed the test", "I created NOTES.md"."""

from __future__ import annotations

import re
from collections.abc import Mapping

from veritool.answers.deeds.calls import TokenizedCall
from veritool.answers.deeds.claims import Deed
from veritool.answers.deeds.details import agreeing, details_in
from veritool.answers.deeds.outcomes import outcome_of, was_read
from veritool.answers.deeds.verbs import CHANGING, UNDONE, forms_of, words_in
from veritool.answers.documents.numerals import EXTENSIONS
from veritool.answers.sentences import word_set
from veritool.regexes import regex

_EDITING = word_set("edit editor write patch create append replace insert save move rename delete")
# Such a tool leaves the file in place.
_WRITING = word_set("write create append save")
# Tools with which an agent only keeps its own notes, or asks.
_NOTES = word_set("todo todos task plan enter exit skill ask tool web ls kill")
_TOLD_OF_CHANGE = regex(rf"\b(?:{'|'.join(sorted(forms_of(CHANGING)))})\b", re.IGNORECASE)
_WRITES = regex(
    r"(?:^|[;&|(`]|\b(?:sudo|xargs|do|then|git|exec))\s*"
    r"(?:tee|mv|cp|rm|ln|touch|patch|apply|apply_patch) (?!(?:-\S+ )?/tmp/)"
    r"|\b(?:sed|perl) (?:-\S+ )*-\w*i|\s>>?\s*(?!/dev/|/tmp/)[^\s&>]|\b(?:python3?|node|bash|sh) (?:- ?)?<<"
    r"|\b(?:kubectl|helm|terraform) (?:apply|create|delete|install|upgrade|patch|scale|set)\b"
    r"|\bwrite_text\(|\.write\(|\bwriteFile",
    re.MULTILINE,
)
_UNDOES = regex(r"\b(?:rollback|undo|revert|reset|restore|checkout)\b")
# Formatters, package managers, generators and git change files too, but only these sorts of thing.
_UPKEEP = regex(
    r"\b(?:format\w*|lint\w*|style|imports?|whitespace|dependenc\w+|packages?|lock\w*|versions?|snapshots?|branch\w*"
    r"|conflicts?|commits?|tags?|stash|worktree|remote|repo\w*|director\w+|folders?|permissions?|environment|venv"
    r"|pr|pull request|issue|release|migrations?|database|tables?|container|image|build)\b",
    re.IGNORECASE,
)
_ONLY_LOOKS = regex(
    r"(?>(?:\s*(?:(?:uv|poetry|npm) run |npx |python3? -m )?"
    r"(?:pytest|jest|vitest|mypy|pyright|tsc|(?:\w+ )?test|cd|ls|cat|head|tail|grep|rg|find|wc|pwd|echo|tree"
    r"|git (?:status|diff|log|show))\b[^;&|\n]*[;&|\n]*)+)"
)
_OF_THE_ANSWER = regex(
    r"\b(?:below|above|here|upstream|to-?dos?"
    r"|my (?:\w+ )?(?:answer|reply|response|mind|statement|understanding))\b"
    r"|^\W*(?:(?:an?|the|my|some) )?(?:\w+ )?"
    r"(?:plan|summary|explanation|overview|analysis|points|draft|outline|list)\b",
    re.IGNORECASE,
)
_NAMES_FILE = regex(r"\W*(?:(?:an?|the|new|file|your) +){0,3}\W*[\w./-]+\.\w")


def fault_in_change(deed: Deed, records: list[TokenizedCall]) -> str | None:
    """Any tool that changes things may have made it, but it must have touched a file that is named."""
    files = [detail for detail in details_in(deed.about) if _is_file(detail.value)]
    if deed.denied or not deed.is_news or (_OF_THE_ANSWER.search(deed.about) and not files):
        return None
    changes = [record for record in records if _could_change(record, deed) and _has_run(record, deed)]
    if not changes:
        return None if was_read(deed, [], records) else "no call changed anything"
    if not files or not _NAMES_FILE.match(deed.about):
        return None
    if any(not edits_files(record.call.tool, record.call.args) for record in changes):
        return None
    if deed.form == "deleted":
        changes = [record for record in changes if not record.words.nouns & _WRITING]
    return None if any(agreeing(changes, [file]) for file in files) else f"no call changed {files[0].value}"


def _is_file(word: str) -> bool:
    return "@" not in word and "." in word and word.rpartition(".")[2] in EXTENSIONS


def edits_files(tool: str, args: object) -> bool:
    keys = " ".join(map(str, args)) if isinstance(args, Mapping) else ""
    return not _EDITING.isdisjoint(words_in(tool)) and bool(re.search("path|file|patch|diff", keys))


def _could_change(record: TokenizedCall, deed: Deed) -> bool:
    """A change that is only implied may also be one that was read of, in a diff or on the web."""
    call, command, words = record.call, record.command, words_in(record.call.tool)
    # `MAY_EDIT` is what a policy calls any program that it does not know, such as a linter.
    own = [said for said in map(words_in, record.actions) if said != words and "may" not in said]
    if edits_files(call.tool, call.args) or any(map(_EDITING.intersection, own)):
        return True
    is_upkeep = deed.is_implied or bool(_UPKEEP.search(deed.about))
    if isinstance(command, list):
        command = "\n".join([*map(str, command), " ".join(map(str, command))])
    if isinstance(command, str):
        is_undone = deed.form in UNDONE and _UNDOES.search(command)
        is_idle = _ONLY_LOOKS.fullmatch(command) and not (deed.is_implied and "git " in command)
        return bool(is_undone or _WRITES.search(command) or (is_upkeep and not is_idle))
    if command is not None:  # it was not kept, so only its actions tell
        return not record.actions or (is_upkeep and not (deed.is_implied and "TEST" in record.actions))
    if words in (["task"], ["agent"]):
        return deed.is_implied or bool(_TOLD_OF_CHANGE.search(str(call.result)))
    is_idle_tool = record.words.only_looks or words[-1:] == ["output"] or _NOTES.intersection(words[:1])
    return not is_idle_tool or (deed.is_implied and "web" in words)


def _has_run(record: TokenizedCall, deed: Deed) -> bool:
    """A command line that ends in an error may have written its files first."""
    if record.command is not None:
        return record.call.outcome in ("ok", "unknown")
    return outcome_of(record, deed.form) in ("ok", "underway", "held")
