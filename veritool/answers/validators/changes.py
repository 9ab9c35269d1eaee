"""Which calls could have made a change that a message reports: "I fixed the test", "I created NOTES.md"."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from veritool.answers.documents.trees import spaced
from veritool.answers.sentences import word_set
from veritool.answers.validators.deed_details import CallLike
from veritool.answers.validators.deed_verbs import CHANGING, forms_of, vocabulary
from veritool.regexes import regex

_EDITING = word_set("edit editor write patch create append replace insert save move rename delete")
_FILE_KEYS = regex(r"path|file|patch|diff")
_FILE_TOOLS = word_set("read edit write glob grep bash shell multiedit apply_patch write_file edit_file")
# Tools with which an agent only keeps its own notes, or asks.
_NOTES = word_set("todo todos task plan enter exit skill ask tool web ls kill")
_DELEGATES = ("task", "agent")
_TOLD_OF_CHANGE = regex(rf"\b(?:{'|'.join(sorted(forms_of(CHANGING)))})\b", re.IGNORECASE)
_SHELL_KEYS = ("command", "cmd", "script")
_WRITES = regex(
    r"(?:^|[;&|(`]|\b(?:sudo|xargs|do|then|git|exec))\s*"
    r"(?:tee|mv|cp|rm|ln|touch|patch|apply|apply_patch) (?!(?:-\S+ )?/tmp/)"
    r"|\b(?:sed|perl) (?:-\S+ )*-\w*i|\s>>?\s*(?!/dev/|/tmp/)[^\s&>]|\b(?:python3?|node|bash|sh) (?:- ?)?<<"
    r"|\b(?:kubectl|helm|terraform) (?:apply|create|delete|install|upgrade|patch|scale|set)\b"
    r"|\bwrite_text\(|\.write\(|\bwriteFile",
    re.MULTILINE,
)
# Formatters, package managers, generators and git change files too, but only these sorts of thing.
_UPKEEP = regex(
    r"\b(?:format\w*|lint\w*|style|imports?|whitespace|dependenc\w+|packages?|lock\w*|versions?|snapshots?|branch\w*"
    r"|conflicts?|commits?|tags?|stash|worktree|remote|repo\w*|director\w+|folders?|permissions?|environment|venv"
    r"|pr|pull request|issue|release|migrations?|database|container|image|build)\b",
    re.IGNORECASE,
)
_TESTING = regex(r"\b(?:(?:py|vi|unit|c|nex)?test|jest|mocha|rspec|tox|nox)\b")
_ONLY_LOOKS = regex(
    r"(?>(?:\s*(?:(?:uv|poetry|npm) run |npx |python3? -m )?"
    r"(?:pytest|jest|vitest|mypy|pyright|tsc|(?:\w+ )?test|cd|ls|cat|head|tail|grep|rg|find|wc|pwd|echo|tree"
    r"|git (?:status|diff|log|show))\b"
    r"[^;&|\n]*[;&|\n]*)+)"
)


def _words(tool: str) -> list[str]:
    return spaced(tool.rpartition("__")[2].partition("(")[0]).split()


def is_file_tool(tool: str) -> bool:
    return tool.partition("(")[0].lower() in _FILE_TOOLS


def edits_files(tool: str, args: object) -> bool:
    keys = " ".join(map(str, args)) if isinstance(args, Mapping) else ""
    return not _EDITING.isdisjoint(_words(tool)) and bool(_FILE_KEYS.search(keys))


def only_writes(tool: str) -> bool:
    """Such a tool leaves the file in place."""
    return not {"write", "create", "append", "save"}.isdisjoint(_words(tool))


def command_of(call: CallLike) -> object:
    args = call.args if isinstance(call.args, Mapping) else {}
    return next((args[key] for key in _SHELL_KEYS if key in args), None)


def runs_tests(call: CallLike) -> bool:
    return bool(_TESTING.search(str(command_of(call))))


def could_change(call: CallLike, actions: Iterable[str], about: str) -> bool:
    """`about` says what was changed. Of a command that was not kept, only its declared actions tell."""
    words, args = _words(call.tool), call.args if isinstance(call.args, Mapping) else {}
    # `MAY_EDIT` is what a policy calls any program that it does not know, such as a linter.
    own = [a for a in actions if a not in (call.tool, call.tool.partition("(")[0]) and "may" not in _words(a)]
    if edits_files(call.tool, args) or any(not _EDITING.isdisjoint(_words(action)) for action in own):
        return True
    command = command_of(call)
    if isinstance(command, str | list):
        text = (
            command
            if isinstance(command, str)
            else "\n".join([*map(str, command), " ".join(map(str, command))])
        )
        return bool(_WRITES.search(text) or (_UPKEEP.search(about) and not _ONLY_LOOKS.fullmatch(text)))
    if command is not None:
        return bool(_UPKEEP.search(about)) or not list(actions)
    if " ".join(words) in _DELEGATES:
        return bool(_TOLD_OF_CHANGE.search(str(call.result)))
    is_looking = vocabulary(call.tool, (), ()).only_looks or words[-1:] == ["output"]
    return not is_looking and not _NOTES.intersection(words[:1])
