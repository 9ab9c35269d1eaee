"""How a call ended, by its result. To the guard, one that returns is `ok`: it may have had an effect."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from veritool.answers.documents.trees import parsed, spaced
from veritool.answers.sentences import word_set
from veritool.answers.validators.changes import command_of
from veritool.answers.validators.deed_details import TokenizedCall
from veritool.answers.validators.deed_verbs import FAILED, TRYING, Vocabulary, forms_of, vocabulary
from veritool.regexes import regex

_SAYS_SO = regex(
    r"\W*(?:(?:an? )?\w*(?:error|exception)(?! (?!while|in\b|occurred|code|(?!handl)\w+ing\b)[a-z])"
    r"|fatal(?=:)|traceback|(?:sorry, )?(?:failed to|unable to|could ?n[o']t|cannot)"
    rf"|(?:[45]\d\d |(?!no )[a-z]+ (?:#?\w*\d\w* )?(?:(?!not )[a-z]+ )?)?(?:{FAILED})"
    r"(?! (?!(?:with|for|because|by|due)\b)\w|: 0\b))\b"
)
_PRINTED = regex(r"^(?:(?:error|fatal)\b ?[:(\[]|npm err| ! \[(?:remote )?rejected).*", re.MULTILINE)
_ERROR_KEY = regex(r"(?:is )?(?:err|errors?|exception|failure)(?: (?:message|msg|code|reason))?")
_ENVELOPES = word_set("result data response body content text output stdout stderr message detail")
_STATUS = word_set("status state outcome code") | {"status code", "http status"}
_SUCCESS = word_set("ok success succeeded successful")
_EXIT = {"exit code", "exit status", "returncode", "return code"}
# "Declined" is what these tools are for, and "cancelled" is a failure only of the others.
_ANSWERING = forms_of(["decline", "reject", "deny", "refuse", "respond", "reply", "rsvp", "review", "decide"])
_SUPPLYING = forms_of(["pay", "charge", "transfer", "deploy", "send", "book", "buy", "publish", "upload"])
_REFUSAL = regex(r"\b(?:declined|denied|rejected|refused)\b")
_STOPPED = word_set("cancelled canceled aborted blocked expired reversed bounced")
_MOVING = _SUPPLYING | forms_of(["refund"])
_HELD = regex(r"\b(?:requires|needs|awaiting|approval|review|hold|held|scheduled|draft)\b")
_WAITING = regex(rf"{_HELD.pattern}|\b(?:pending|queued|processing|in progress)\b")
_DEEPEST = 5


def outcome_of(record: TokenizedCall, form: str, words: Vocabulary | None = None) -> str:
    """The outcome of the part of a call that the verb `form` reports. `words` are those of its tool.

    Beside a call's own outcomes, it may be "underway", "held" or a "dry run".
    """
    call = record.call
    words = words or vocabulary(call.tool, (), ())
    if call.outcome != "ok" or words.only_looks:
        return call.outcome
    fields = list(_fields(call.result, "", _ENVELOPES | words.nouns, 0))
    if (command := command_of(call)) is not None:
        failures = _of_command(str(command).lower(), fields, form)
    else:
        asked = {entry.text for entry in record.arguments}
        failures = _of_tool(fields, words.forms, asked | forms_of(filter(str.isalpha, asked)))
    if (failure := next(failures, None)) is not None:
        return "unknown" if re.search(r"timed? ?out", failure) else "failed"
    if _is_dry_run(record, fields):
        return "dry run"
    # A ticket that awaits triage has been made, but money that awaits approval has not been paid.
    statuses = (spaced(text[:200]) for key, text in fields if key in _STATUS and words.forms & _MOVING)
    for status in (status for status in statuses if status not in words.forms):
        if _WAITING.search(status):
            return "held" if _HELD.search(status) else "underway"
    return "ok"


def _is_dry_run(record: TokenizedCall, fields: list[tuple[str, str]]) -> bool:
    if (command := command_of(record.call)) is not None:
        return "--dry-run" in re.split(r"&&|[;\n]", str(command).strip())[-1]
    is_asked = any(entry.key == {"dry", "run"} and entry.text == "true" for entry in record.arguments)
    return is_asked or not {("dry run", "true"), ("executed", "false")}.isdisjoint(fields)


def _fields(value: object, key: str, envelopes: Iterable[str], depth: int) -> Iterator[tuple[str, str]]:
    """Those that speak of the call. One of a record within it, or of one item among several, does not."""
    value = parsed(value) if isinstance(value, str) else getattr(value, "__dict__", value)
    is_open = depth < _DEEPEST and (not key or key in envelopes)
    if is_open and isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _fields(inner, spaced(str(name)), envelopes, depth + 1)
    elif is_open and isinstance(value, list | tuple) and len(value) == 1:
        yield from _fields(value[0], key, envelopes, depth + 1)
    else:
        yield key, str(value).lower() if value or value is False else ""


def _of_tool(fields: list[tuple[str, str]], forms: frozenset[str], asked: set[str]) -> Iterator[str]:
    done = _SUCCESS | forms
    # Errors beside `imported: 98` are those of a part.
    is_done = any(
        (key in done and text not in ("", "false")) or (key in _STATUS and text in done)
        for key, text in fields
    )
    # The text of a ticket or a mail may well tell of an error.
    is_record = any(key in ("id", "number") and text for key, text in fields)
    for key, text in fields:
        said = spaced(text[:200])
        if key in done or _ERROR_KEY.fullmatch(key):
            is_error = said not in ("", "false", "0", "none", "null", "ok") and not (
                key == "errors" and said.isdigit()
            )
            has_failed = text == "false" if key in done else is_error and not is_done
        elif text in asked or said in forms or (forms & _ANSWERING and _REFUSAL.search(said)):
            continue
        elif key in _STATUS and (
            re.fullmatch(r"[45]\d\d", text) or (said in _STOPPED and forms & _SUPPLYING)
        ):
            has_failed = True
        elif key in _STATUS or not key or (key in _ENVELOPES and not is_done and not is_record):
            has_failed = text == "false" or bool(_SAYS_SO.match(said if key in _STATUS else text[:200]))
        else:
            has_failed = key in _EXIT and text not in ("", "0")
        if has_failed:
            yield said


def _of_command(command: str, fields: list[tuple[str, str]], form: str) -> Iterator[str]:
    """An error is of the step that it names, or of the last: `git commit && git push` may have committed."""

    def names_it(text: str) -> bool:
        return form in forms_of(re.findall(r"[a-z]+", text[:200]))

    is_last = names_it(re.split(r"&&|[;\n]", command.strip())[-1])
    for key, text in fields:
        if key in _EXIT and text not in ("", "0") and is_last:
            yield key
        elif form not in forms_of(TRYING):  # tests print errors, and pass
            yield from (line for line in _PRINTED.findall(text) if is_last or names_it(line))
