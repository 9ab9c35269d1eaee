"""How a call ended, by its result. To the guard, one that returns is `ok`: it may have had an effect."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from veritool.answers.deeds.calls import Entry, TokenizedCall
from veritool.answers.deeds.claims import Deed
from veritool.answers.deeds.details import MONEY, Detail, agreeing, combinations
from veritool.answers.deeds.verbs import FAILED, MOVING, TRIED, Vocabulary, forms_of
from veritool.answers.documents.trees import parsed, spaced
from veritool.answers.sentences import word_set
from veritool.answers.word_forms import stem
from veritool.regexes import regex

HOW_IT_ENDED = {
    "ok": "succeeded",
    "failed": "failed",
    "running": "has not finished",
    "blocked": "was blocked",
    "refused": "was refused",
    "unknown": "may or may not have taken effect (only an error in its fails_on counts as a failure)",
}
_AS_RESULT = {
    "failed": "failed",
    "unknown": "timed out",
    "underway": "has not finished",
    "held": "has not gone ahead yet",
    "dry run": "was a dry run",
}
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
_MOVING = forms_of(MOVING)
_HELD = regex(
    r"(?:requires|needs|awaiting|pending|waiting for|in) (?:\w+ )?(?:approval|review|confirmation|action)"
    r"|on hold|held|scheduled"
)
_UNDERWAY = ("pending", "queued", "processing", "in progress")
_QUOTED = regex(r"'[^']*'|\"[^\"]*\"")
_DRY_RUN = regex(r"\s--dry-run(?:=(?:true|client|server))?(?!\S)[^&;|\n]*\Z")
_COUNTS_FAILURES = regex(r"(?:(?:num|tests) )?(?:failed|failures)(?: (?:tests|count))?")
_TESTING = regex(r"\b(?:(?:py|vi|unit|c|nex)?test|jest|mocha|rspec|tox|nox)\b")
_ALL_TESTS = regex(r"(?>(?:\W|\b(?:all(?: \d+)?|the|full|whole|tests?|suite|now|successfully)\b)*)", re.I)
_RED = regex(
    r"\b[1-9]\d* (?:tests? )?fail(?:ed|ing|ures?)\b(?! (?!in\b)[a-z])"
    r"|^(?:--- fail|fail(?:ed)?:?[ \t]+(?:\(|\S+[/.:]\w)).*",
    re.MULTILINE,
)
_PAYING_BACK = forms_of(["return", "refund", "reimburse", "credit"])
_DENIAL = regex(r"\b(?:not|never|no|cannot|be|if)\b|n't|^false$")
_DEEPEST = 5


def outcome_of(record: TokenizedCall, form: str, history: Sequence[TokenizedCall] = ()) -> str:
    """The outcome of the part of a call that the verb `form` reports.

    Beside a call's own outcomes, it may be a "dry run", or "underway" or "held" until a later call of the
    `history` tells how it went on.
    """
    call, words = record.call, record.words
    if call.outcome != "ok" or words.only_looks:
        return call.outcome
    outcome = _as_told(record, form, words)
    if outcome in ("held", "underway") and record in history:
        ids = {entry.text for entry in record.results if "id" in entry.key}
        for later in reversed(history[history.index(record) + 1 :]):
            entries = later.arguments + later.results
            is_of_it = any(entry.text in ids if ids else "status" in entry.key for entry in entries)
            if is_of_it and later.call.outcome == "ok":
                return _as_told(later, form, words)
    return outcome


def ending(record: TokenizedCall, outcome: str) -> str:
    if outcome != record.call.outcome:
        return f"the result of {record.call.tool} says that it {_AS_RESULT[outcome]}"
    return f"the call of {record.call.tool} {HOW_IT_ENDED[outcome]}"


def fault_in_tally(deed: Deed, records: list[TokenizedCall]) -> str | None:
    """A run that printed "1 failed" did not pass, even if it ended well, as `pytest | tail` does."""
    runs = [r for r in records if _TESTING.search(str(r.command)) or "tested" in r.words.forms]
    if not runs or not deed.is_outcome or deed.denied or not _ALL_TESTS.fullmatch(deed.about):
        return None
    # Each suite has a count of its own, so that a 0 clears no other.
    told = [
        f"{text} failed" if _COUNTS_FAILURES.fullmatch(key) and text.isdecimal() else text
        for key, text in _fields(runs[-1].call.result, "", _ENVELOPES | {"summary", "tests"}, 0)
    ]
    red = _RED.search("\n".join(told + [entry.text for entry in runs[-1].results]))
    return f"the last run of the tests says {red[0][:200]!r}" if red else None


def was_read(deed: Deed, details: list[Detail], records: list[TokenizedCall]) -> bool:
    """To say "your order was cancelled" may repeat a status that a tool returned."""
    if deed.by_speaker or deed.is_outcome:
        return False
    records = [record for record in records if record.call.outcome == "ok"]
    spellings = forms_of([stem(deed.form)]) | {deed.form}
    stating = [r for r in records if any(_states(entry, spellings) for entry in r.results)]
    # A cancellation whose result lists a refund backs "$20 has been returned".
    if deed.form in _PAYING_BACK and (amounts := [detail for detail in details if detail.kind == MONEY]):
        acts = (
            r for r in agreeing(records, amounts) if not r.words.only_looks and not r.words.forms & spellings
        )
        done = (record for record in acts if outcome_of(record, deed.form) in ("ok", "underway"))
        if any("refund" in {*entry.key, entry.text} for record in done for entry in record.results):
            return True
    return all(agreeing(stating, wanted) for wanted in combinations(details))


def _states(entry: Entry, spellings: frozenset[str]) -> bool:
    words = entry.key if entry.text == "true" else re.findall(r"\w+", entry.text[:200])
    return len(words) <= 12 and not spellings.isdisjoint(words) and not _DENIAL.search(entry.text)


def _as_told(record: TokenizedCall, form: str, words: Vocabulary) -> str:
    fields = list(_fields(record.call.result, "", _ENVELOPES | words.nouns, 0))
    if (command := record.command) is not None:
        failures = _of_command(str(command).lower(), fields, form)
        is_dry_run = bool(_DRY_RUN.search(_QUOTED.sub("", str(command).strip())))
    else:
        asked = {entry.text for entry in record.arguments}
        failures = _of_tool(fields, words.forms, asked | forms_of(filter(str.isalpha, asked)))
        is_dry_run = any(entry.key == {"dry", "run"} and entry.text == "true" for entry in record.arguments)
    if (failure := next(failures, None)) is not None:
        return "unknown" if re.search(r"timed? ?out", failure) else "failed"
    if is_dry_run or ("dry run", "true") in fields or ("executed", "false") in fields:
        return "dry run"
    # A ticket that awaits review has been made, but money that does has not been paid.
    is_done = any(text in words.forms or (key in words.forms and text == "true") for key, text in fields)
    if is_done or not words.forms & _MOVING:
        return "ok"
    statuses = [spaced(text[:200]) for key, text in fields if key in _STATUS]
    if any(map(_HELD.fullmatch, statuses)):
        return "held"
    return "underway" if any(status in _UNDERWAY for status in statuses) else "ok"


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
        elif form not in TRIED:  # tests print errors, and pass
            yield from (line for line in _PRINTED.findall(text) if is_last or names_it(line))
