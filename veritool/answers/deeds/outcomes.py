"""How far a call got, by its result. To the guard, one that returns is `ok`: it may have had an effect."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from enum import IntEnum

from veritool.answers.deeds.calls import Call
from veritool.answers.deeds.verbs import FAILED, KINDS, MOVING, TRYING, WORDS, WORLDLY, verb_set
from veritool.answers.documents.trees import parsed, spaced
from veritool.answers.words import listed
from veritool.regexes import regex

_Said = tuple[str, str]  # a key of a result, and its text
# A deed needs a call that got as far as it claims.
Stage = IntEnum("Stage", "UNTRIED FAILED UNKNOWN DRY_RUN HELD UNDERWAY DONE")
HOW_IT_ENDED = {
    "ok": "succeeded",
    "failed": "failed",
    "running": "has not finished",
    "blocked": "was blocked",
    "refused": "was refused",
    "unknown": "may or may not have taken effect (only an error in its fails_on counts as a failure)",
}
_OF_OUTCOME = {"ok": Stage.DONE, "failed": Stage.FAILED, "unknown": Stage.UNKNOWN}
_TOLD = {Stage.FAILED: "failed", Stage.UNKNOWN: "timed out", Stage.DRY_RUN: "was a dry run"}
_STATUS = listed("status_keys") | {"code", "status code", "http status"}
_UNDONE, _NOT_DONE, _TRIALS = listed("undone"), listed("not_done"), listed("trials") - {"error"}
_EXIT = r"(?:exit|return) ?(?:code|status)"
_ERROR_KEY = regex(rf"(?:is )?(?:err|errors?|exception|failure)(?: (?:message|msg|code|reason))?|{_EXIT}")
_NOTHING = ("", "false", "0", "none", "null", "no", "ok")
_OPENS_AS_ERROR = regex(
    r"\W*(?:(?:an? )?\w*(?:error|exception)(?! (?!while|in\b|occurred|code|(?!handl)\w+ing\b)[a-z])|false$"
    r"|fatal(?=:)|traceback|http [45]\d\d|(?:sorry, )?(?:failed to|unable to|could ?n[o']t|cannot)"
    r"|(?:the|your) \w+ could ?n[o']t be"
    rf"|(?:[45]\d\d |(?:the |your )?(?!no )[a-z]+ (?:#?\w*\d\w* )?(?:(?!not )[a-z]+ )?)?(?:{FAILED})"
    r"(?! (?!(?:with|for|because|by|due)\b)\w|: 0\b))\b"
)
_PRINTED = regex(rf"(?m)^(?:(?:error|fatal) ?[:(\[]|npm err| ! \[(?:remote )?rejected|{_EXIT}: [1-9]).*")
_DRY_RUN = regex(r"\s--dry-run(?:=(?:true|client|server))?(?!\S)[^&;|\n'\"]*\Z")
_RED = regex(
    r"(?m)\b[1-9]\d* (?:tests? )?fail(?:ed|ing|ures?)\b(?! (?!in\b)[a-z])|^--- fail.*"
    r"|^fail(?:ed)?:?[ \t]+(?:\(|\S+[/.:]\w).*|^(?:num |tests )?fail(?:ed|ures)(?: tests| count)?: [1-9]\d*$"
)


def stage_of(call: Call, verb: str = "", history: Sequence[Call] = ()) -> Stage:
    """Of the part of a call that `verb` reports. If it is left waiting, `history` may tell how it went on."""
    if call.outcome != "ok" or call.only_looks:
        return _OF_OUTCOME.get(call.outcome, Stage.UNTRIED)
    stage = _as_told(call.result, call, verb)
    if stage in (Stage.HELD, Stage.UNDERWAY) and call in history:
        ids = {field.text for field in call.results if "id" in field.key}
        for later in reversed(history[history.index(call) + 1 :]):
            fields = later.arguments + later.results
            if later.outcome == "ok" and any(f.text in ids if ids else "status" in f.key for f in fields):
                return _as_told(later.result, call, verb)
    return stage


def ending(call: Call, stage: Stage) -> str:
    if call.outcome == "ok" and stage != Stage.DONE:
        return f"the result of {call.tool} says that it {_TOLD.get(stage, 'has not gone through')}"
    return f"the call of {call.tool} {HOW_IT_ENDED[call.outcome]}"


def failed_tests(run: Call) -> str | None:
    """A run that printed "1 failed" did not pass, even if it ended well, as `pytest | tail` does."""
    counts = [f"{key}: {text}" for key, text in _own_fields(run.result, WORDS["envelopes"] | {"tests"})]
    red = _RED.search("\n".join(counts + [field.text for field in run.results]))
    return f"the last run of the tests says {red[0][:200]!r}" if red else None


def _as_told(result: object, call: Call, verb: str) -> Stage:
    fields = list(_own_fields(result, WORDS["envelopes"] | call.nouns))
    errors = _errors(fields, call) if call.command is None else _errors_of_step(fields, call, verb)
    if errors:
        return Stage.UNKNOWN if re.search(r"timed?[ _]?out", errors[0]) else Stage.FAILED
    flags = [frozenset(key.split()) for key, text in fields if text == "true"]
    flags += (field.key for field in call.arguments if field.text == "true")
    is_trial = any(flag & _TRIALS and flag <= _TRIALS | {"is", "run"} for flag in flags)
    if is_trial or ("executed", "false") in fields or _DRY_RUN.search(str(call.command).strip()[-500:]):
        return Stage.DRY_RUN
    # A ticket that awaits review has been made, but money that does has not been paid.
    status = {word for key, text in fields if key in _STATUS for word in spaced(text[:200]).split()}
    if not call.verbs & MOVING or not status & _NOT_DONE or status == {"rolled", "out"}:
        return Stage.DONE
    return Stage.UNDERWAY if status <= {"pending", "queued", "processing", "in", "progress"} else Stage.HELD


def _own_fields(value: object, envelopes: Set[str], key: str = "", depth: int = 5) -> Iterator[_Said]:
    """Those that speak of the call. One of a record within it, or of one item among several, does not."""
    value = parsed(value) if isinstance(value, str) else getattr(value, "__dict__", value)
    is_open = depth and (not key or key in envelopes)
    if is_open and isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _own_fields(inner, envelopes, spaced(str(name)), depth - 1)
    elif is_open and isinstance(value, list | tuple) and len(value) == 1:
        yield from _own_fields(value[0], envelopes, key, depth - 1)
    else:
        yield key, str(value).lower() if value or value is False else ""


def _errors(fields: list[_Said], call: Call) -> list[str]:
    """What tells of a failure, unless it is what the call asked for."""
    done, asked = call.verbs | WORDS["success"], {field.text for field in call.arguments}
    asked |= call.verbs | verb_set(" ".join(filter(str.isalpha, asked)))
    asked |= KINDS["answering"] if call.verbs & KINDS["answering"] else set()
    statuses = [spaced(text[:200]) for key, text in fields if key in _STATUS and text not in asked - done]
    # Errors beside `imported: 98` are those of a part, and the text of a ticket may well tell of an error.
    is_done = done.intersection(statuses) or any(key in done and text not in _NOTHING for key, text in fields)
    counts = {key: float(text) for key, text in fields if text.isdecimal()}
    is_done = is_done or 0 < counts.get("errors", 0) < counts.get("total", 0)
    is_record = is_done or any(key in ("id", "number") and text for key, text in fields)
    messages = [text for key, text in fields if not key or (key in WORDS["envelopes"] and not is_record)]
    stopped = _UNDONE | WORDS["stopped"] if call.verbs & WORLDLY and not call.verbs & KINDS["undoing"] else ()
    return [
        *(text for text in statuses if text in stopped or re.fullmatch(r"[45]\d\d", text)),
        *(text for text in statuses + messages if text not in asked and _OPENS_AS_ERROR.match(text[:200])),
        *(text for key, text in fields if _ERROR_KEY.fullmatch(key) and text not in _NOTHING and not is_done),
        *(k for k, text in fields if (text == "false" and k in done) or (text == "true" and k in stopped)),
    ]


def _errors_of_step(fields: list[_Said], call: Call, verb: str) -> list[str]:
    """An error is of the step that it names, or of the last: `git commit && git push` may have committed."""
    last_step = re.split(r"&&|[;\n]", str(call.command).lower().strip())[-1]
    # Tests print errors, and pass.
    printed = [f"{key}: {text}" for key, text in fields if text not in _NOTHING]
    printed += (text for _, text in fields if verb not in TRYING)
    lines, forms = _PRINTED.findall("\n".join(printed)), verb_set(verb)
    return [line for line in lines if forms.intersection(re.findall(r"[a-z]+", f"{line} {last_step}"))]
