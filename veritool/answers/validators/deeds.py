"""Deeds that an answer reports and the history of calls does not bear out."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Protocol

from veritool.answers.validators.bank import ValidationFailure
from veritool.answers.validators.changes import (
    command_of,
    could_change,
    edits_files,
    is_file_tool,
    only_writes,
    runs_tests,
)
from veritool.answers.validators.deed_claims import Deed, deeds_in
from veritool.answers.validators.deed_details import (
    CURRENCY,
    DESTINATION,
    ENVIRONMENTS,
    MONEY,
    VERSION,
    CallLike,
    Detail,
    TokenizedCall,
    details_in,
    is_file,
)
from veritool.answers.validators.deed_outcomes import failed_tests, outcome_of
from veritool.answers.validators.deed_verbs import (
    CHANGING,
    EDITING,
    TRYING,
    WORLDLY,
    Vocabulary,
    forms_of,
    vocabulary,
    with_synonyms,
)
from veritool.answers.word_forms import past_forms, singular
from veritool.errors import InputError
from veritool.regexes import regex

_WORLDLY = {form: verb for verb in WORLDLY for form in past_forms(verb)}
_CHANGING, _TRYING = forms_of(CHANGING), forms_of(TRYING)
_EDITING = forms_of(EDITING) | _CHANGING
_PAYING_BACK = forms_of(["return", "refund", "reimburse", "credit"])
_PAYING, _CHARGING = forms_of(["pay", "send", "transfer", "wire"]), forms_of(["pay", "charge"])
_OF_MONEY = regex(r"[$€£¥]|\b(?:money|funds|payment|dollars|euros|usd|eur|gbp)\b", re.IGNORECASE)
_OF_THE_ANSWER = regex(
    r"\b(?:below|above|here|upstream|to-?dos?"
    r"|my (?:\w+ )?(?:answer|reply|response|mind|statement|understanding))\b"
    r"|^\W*(?:(?:an?|the|my|some) )?(?:\w+ )?"
    r"(?:plan|summary|explanation|overview|analysis|points|draft|outline|list)\b",
    re.IGNORECASE,
)
_NAMES_FILE = regex(r"\W*(?:(?:an?|the|new|file|your) +){0,3}\W*[\w./-]+\.\w")
_ALL_TESTS = regex(
    r"(?>(?:\W|\b(?:all(?: \d+)?|the|full|whole|tests?|suite|now|successfully)\b)*)", re.IGNORECASE
)
_TALLY = regex(r"\b\d+ (?:passed|passing|failed|failing)\b")
_FAILURES = regex(r"\b[1-9]\d* (?:failed|failing)\b")
_SOME = regex(r"\W*(?:one|some)\b", re.IGNORECASE)
_IN_ALL = regex(r"\b(?:total\w*|altogether|combined|together|in all)\b", re.IGNORECASE)
_UNDONE = ("rolled back", "reverted")
_UNDOING = regex(r"\b(?:rollback|undo|revert|reset|restore|checkout)\b")
_SHOWN = 300
_DENIAL = regex(r"\b(?:not|never|no|cannot|be|if)\b|n't|^false$")
_VAGUE = regex(
    r"(?>(?:\W|\b(?:it|they|them|this|that|the|your|any\w*|nothing|no|yet|but|so|i|has|have|been|was"
    r"|were|is|are|not|\w+n['’]t)\b)*)",
    re.IGNORECASE,
)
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


class Tool(Protocol):
    @property
    def actions(self) -> Iterable[str]: ...
    @property
    def verbs(self) -> Iterable[str]: ...


class _Policy(Protocol):
    @property
    def tools(self) -> Mapping[str, Tool]: ...


class History(Protocol):
    """What is needed of a `Verifier`."""

    @property
    def policy(self) -> _Policy: ...
    def history(self) -> Iterable[CallLike]: ...


class DeedValidator:
    """The answer "I refunded order 12" needs an `ok` refund of order 12 in the verifier's current session.

    A tool is reported by the verbs in its name and actions, and by those that it declares. With
    `only_declared`, a deed that no tool could have done, such as "I emailed you", is left alone.
    """

    def __init__(self, verifier: History, *, only_declared: bool = False) -> None:
        if not hasattr(verifier, "history"):
            raise InputError(f"DeedValidator needs a Verifier, not a {type(verifier).__name__}")
        self._verifier = verifier
        self._only_declared = only_declared

    def validate(self, text: str) -> list[ValidationFailure]:
        deeds = Deeds(
            self._verifier.history(), self._verifier.policy.tools, only_declared=self._only_declared
        )
        return [
            ValidationFailure(
                f"{text[start : min(end, start + _SHOWN)].strip()!r} is not backed: {fault}", (start, end)
            )
            for (start, end), fault in deeds.reported(text)
            if fault
        ]


class Deeds:
    """A history of calls, and the tools that a policy declares."""

    def __init__(
        self,
        calls: Iterable[CallLike],
        declared: Mapping[str, Tool],
        *,
        only_declared: bool = False,
        is_coding: bool = False,
    ) -> None:
        self._records = [TokenizedCall(call) for call in calls]
        self._declared, self._only_declared = declared, only_declared
        self._tools = {name: vocabulary(name, (), ()) for name in {r.call.tool for r in self._records}}
        self._tools |= {
            name: vocabulary(name, tool.actions, tool.verbs or ()) for name, tool in declared.items()
        }
        self.is_coding = is_coding or any(map(is_file_tool, self._tools))

    def reported(self, text: str) -> list[tuple[tuple[int, int], str | None]]:
        """The span of each deed in `text`, with why it is not backed, or None if it is."""
        forms = set() if self._only_declared else {*_WORLDLY, *_CHANGING}
        if self.is_coding:
            forms |= {"tested"} if self._only_declared else {"tested", *_EDITING}
        forms.update(*(words.forms for words in self._tools.values()))
        fault_in = functools.cache(self._fault)
        return list(
            dict.fromkeys(
                (span, fault_in(deed)) for deed, span in deeds_in(text, forms, is_coding=self.is_coding)
            )
        )

    def totals(self) -> list[str]:
        """What the calls of each tool came to."""
        totals: dict[str, Decimal] = defaultdict(Decimal)
        for record in self._records:
            if record.amount and outcome_of(record, "") in ("ok", "underway"):
                totals[record.call.tool] += record.amount
        return [f"{total:f}" for total in totals.values()]

    def _fault(self, deed: Deed) -> str | None:
        tools = _tools_for(deed, self._tools, self._records)
        if deed.form == "tested" and ((fault := self._fault_in_tally(deed)) or not tools):
            return fault
        if deed.is_outcome:
            # `MAY_TEST` is what a policy calls a run whose end says nothing of the tests.
            unsure = {name for name, tool in self._declared.items() if "MAY_TEST" in tool.actions}
            tools = {name: words for name, words in tools.items() if name not in unsure}
        # An agent that works on files has many ways to change one, whatever the verb.
        if self.is_coding and deed.form in _EDITING and not deed.denied:
            is_by_its_tool = (
                tools
                and _fault(deed, tools, [r for r in self._records if self._could_change(r, deed)]) is None
            )
            return None if is_by_its_tool else self._fault_in_change(deed)
        if tools or deed.form in _WORLDLY:
            return _fault(deed, tools, self._records)
        return self._fault_in_change(deed)

    def _fault_in_tally(self, deed: Deed) -> str | None:
        """A run that printed "1 failed" did not pass, even if it ended well, as `pytest | tail` does."""
        if not deed.is_outcome or deed.denied or not _ALL_TESTS.fullmatch(deed.about):
            return None
        runs = [r for r in self._records if runs_tests(r.call) or "tested" in self._tools[r.call.tool].forms]
        for record in runs[-1:]:
            lines = (line for entry in record.results for line in entry.text.splitlines())
            tallies = [line for line in lines if _TALLY.search(line)]
            tallies += (f"{count} failed" for count in failed_tests(record))
            if failures := _FAILURES.search("".join(tallies[-1:])):
                return f"the last run of the tests says {failures[0]!r}"
        return None

    def _could_change(self, record: TokenizedCall, deed: Deed) -> bool:
        tool = self._declared.get(record.call.tool)
        is_undone = deed.form in _UNDONE and _UNDOING.search(str(command_of(record.call)))
        return bool(is_undone) or could_change(record.call, tool.actions if tool else (), deed.about)

    def _fault_in_change(self, deed: Deed) -> str | None:
        """Any tool that changes things may have made it, but it must have touched a file that is named."""
        files = [detail for detail in details_in(deed.about, ()) if is_file(detail.value)]
        if deed.denied or not deed.is_news or (_OF_THE_ANSWER.search(deed.about) and not files):
            return None
        changes = [r for r in self._records if self._could_change(r, deed) and _has_run(r, deed)]
        if not changes:
            is_repeated = not deed.by_speaker and _was_read(deed, [], self._records)
            return None if is_repeated else "no call changed anything"
        if any(not edits_files(record.call.tool, record.call.args) for record in changes):
            return None
        if deed.form == "deleted" and _NAMES_FILE.match(deed.about):
            changes = [record for record in changes if not only_writes(record.call.tool)]
        is_touched = any(record.agrees(file) for file in files for record in changes)
        return (
            f"no call changed {files[0].value}"
            if files and not is_touched and _NAMES_FILE.match(deed.about)
            else None
        )


def _has_run(record: TokenizedCall, deed: Deed) -> bool:
    """A command line that ends in an error may have written its files first."""
    if command_of(record.call) is not None:
        return record.call.outcome in ("ok", "unknown")
    return outcome_of(record, deed.form) in ("ok", "underway", "held")


def _tools_for(
    deed: Deed, tools: dict[str, Vocabulary], records: list[TokenizedCall]
) -> dict[str, Vocabulary]:
    """The tools with this verb whose names fit best: `cancel_order` cancels no subscription."""
    said = {singular(word) for word in re.findall(r"[a-z]+", deed.about.lower())}
    able = {name for name, words in tools.items() if deed.form in words.forms}
    # Money is paid, sent or transferred alike, by a tool that takes an amount.
    if deed.form in _PAYING and deed.is_news and (deed.form == "paid" or _OF_MONEY.search(deed.about)):
        able |= {r.call.tool for r in records if tools[r.call.tool].forms & _PAYING and r.amounts}
    fits = {name: tools[name].nouns & said for name in able}
    return {
        name: tools[name] for name, fit in fits.items() if not any(fit < other for other in fits.values())
    }


def _fault(deed: Deed, tools: dict[str, Vocabulary], records: list[TokenizedCall]) -> str | None:
    if tools and all(words.only_looks for words in tools.values()) and not deed.by_speaker:
        return None
    calls = [record for record in records if record.call.tool in tools]
    details = details_in(deed.about, calls)
    # What is rolled back is not the version that the call names.
    if deed.form in _UNDONE:
        details = [d for d in details if d.kind != VERSION or f" to {d.value}" in deed.about]

    def outcome(record: TokenizedCall) -> str:
        return outcome_of(record, deed.form, tools[record.call.tool], records)

    if deed.denied:
        return _fault_in_denial(deed, details, calls, outcome)
    if not tools:
        return _fault_without_tool(deed, records) if deed.by_speaker else None
    if not deed.by_speaker and not deed.is_outcome and _was_read(deed, details, records):
        return None
    if (
        not any(outcome(record) == "ok" for record in calls)
        and not deed.by_speaker
        and _was_part(deed, details, records)
    ):
        return None
    if not calls:
        return f"{' or '.join(sorted(tools))} was not called"
    if _IN_ALL.search(deed.about):
        details = _less_total(details, [record for record in calls if outcome(record) in _backing(deed)])
    for wanted in _combinations(details):
        matching = [record for record in calls if all(map(record.agrees, wanted))]
        if not matching:
            named = " and ".join(detail.value for detail in _telling(wanted, calls))
            return f"no call of {' or '.join(sorted({record.call.tool for record in calls}))} was for {named}"
        # With nothing to say which call is meant, it is the last.
        is_last = (deed.is_outcome or not _particulars(wanted)) and not _SOME.match(deed.about)
        meant = matching[-1:] if is_last else matching
        if all(outcome(record) not in _backing(deed) for record in meant):
            return _ending(meant[-1], outcome(meant[-1]))
    return None


def _telling(details: list[Detail], calls: list[TokenizedCall]) -> list[Detail]:
    return [d for d in details if d.kind != CURRENCY or not all(record.agrees(d) for record in calls)]


def _less_total(details: list[Detail], calls: list[TokenizedCall]) -> list[Detail]:
    """An amount "in total" may be what several calls came to. They must fit the other details."""
    others = _combinations([detail for detail in details if detail.kind != MONEY])
    amounts = [r.amount for r in calls if r.amount and any(all(map(r.agrees, own)) for own in others)]
    return [d for d in details if d.kind != MONEY or len(amounts) < 2 or Decimal(d.value) != sum(amounts)]


def _backing(deed: Deed) -> tuple[str, ...]:
    is_attempt = deed.is_attempt or (deed.form in _TRYING and not deed.is_outcome)
    if is_attempt:
        return ("ok", *_AS_RESULT)
    if deed.is_outcome:
        return ("ok",)
    return ("ok", "underway", *["held"] * deed.is_start, *["dry run"] * deed.is_trial)


def _fault_in_denial(
    deed: Deed, details: list[Detail], calls: list[TokenizedCall], outcome: Callable[[TokenizedCall], str]
) -> str | None:
    """It is as wrong to say that nothing was paid when something was, or may have been."""
    if not _particulars(details) and not _VAGUE.fullmatch(deed.about):
        return None
    for wanted in _combinations(details):
        matching = [record for record in calls if all(map(record.agrees, wanted))]
        if matching and (ended := outcome(matching[-1])) in ("ok", "unknown"):
            return _ending(matching[-1], ended)
    return None


def _particulars(details: list[Detail]) -> list[Detail]:
    return [detail for detail in details if detail.kind != DESTINATION]


def _ending(record: TokenizedCall, outcome: str) -> str:
    if outcome != record.call.outcome:
        return f"the result of {record.call.tool} says that it {_AS_RESULT[outcome]}"
    return f"the call of {record.call.tool} {HOW_IT_ENDED[outcome]}"


def _combinations(details: list[Detail]) -> list[list[Detail]]:
    """What single calls must agree with: "orders 1 and 2" is two calls. Lists of one length pair off."""
    by_kind: dict[str, list[Detail]] = {}
    for detail in details:
        by_kind.setdefault(detail.kind, []).append(detail)
    shared = [group[0] for group in by_kind.values() if len(group) == 1]
    lists = [group for group in by_kind.values() if len(group) > 1]
    if len({len(group) for group in lists}) == 1:
        return [[*shared, *row] for row in zip(*lists, strict=True)]
    return [[*shared, detail] for group in lists for detail in group] or [shared]


def _was_read(deed: Deed, details: list[Detail], records: list[TokenizedCall]) -> bool:
    """To say "your order was cancelled" may repeat a status that a tool returned."""
    spellings = {deed.form, deed.form.replace("lled", "led"), deed.form.replace("eled", "elled")}
    stating = [
        record
        for record in records
        if record.call.outcome == "ok"
        and any(_states(entry.text, entry.key, spellings) for entry in record.results)
    ]
    return all(any(all(map(r.agrees, wanted)) for r in stating) for wanted in _combinations(details))


def _was_part(deed: Deed, details: list[Detail], records: list[TokenizedCall]) -> bool:
    """A cancellation whose result lists a refund backs "$20 has been returned"."""
    amounts = [detail for detail in details if detail.kind == MONEY]
    return deed.form in _PAYING_BACK and any(
        outcome_of(record, deed.form) in ("ok", "underway")
        and not vocabulary(record.call.tool, (), ()).only_looks
        and any("refund" in entry.key or entry.text == "refund" for entry in record.results)
        and bool(amounts)
        and all(map(record.agrees, amounts))
        for record in records
    )


def _states(value: str, key: frozenset[str], spellings: set[str]) -> bool:
    if value == "true":
        return bool(key & spellings)
    words = re.findall(r"\w+", value[:200])
    return len(words) <= 12 and not spellings.isdisjoint(words) and not _DENIAL.search(value)


def _fault_without_tool(deed: Deed, records: list[TokenizedCall]) -> str | None:
    """A shell's `git push` backs "I pushed", and a result that lists a refund backs "I refunded"."""
    verbs = with_synonyms({_WORLDLY[deed.form]})
    words = verbs | forms_of(verbs)
    acts = [record for record in records if not vocabulary(record.call.tool, (), ()).only_looks]
    tried = [r for r in acts if any(words & entry.tokens for entry in r.arguments) or _charges(deed, r)]
    # After a push that failed, `git status` still speaks of a push.
    told = words - verbs if tried else words
    tried = [r for r in acts if any(told & entry.tokens for entry in r.results)] + tried
    if elsewhere := _fault_in_environment(deed, tried, acts):
        return elsewhere
    if any(outcome_of(record, deed.form, history=records) in _backing(deed) for record in tried):
        return None
    return (
        _ending(tried[-1], outcome_of(tried[-1], deed.form)) if tried else "no tool that does this was called"
    )


def _fault_in_environment(deed: Deed, tried: list[TokenizedCall], acts: list[TokenizedCall]) -> str | None:
    """Each call that `tried` it names another environment, and none of the `acts` names this one."""
    said = {ENVIRONMENTS.get(d.value) for d in details_in(deed.about, ()) if d.kind == DESTINATION}
    missing = {name for name in said if name}.difference(*(record.environments for record in acts))
    if missing and tried and all(record.environments for record in tried):
        return f"the calls name {min(tried[-1].environments)}, and not {min(missing)}"
    return None


def _charges(deed: Deed, record: TokenizedCall) -> bool:
    """A call that is given a means of payment may charge it."""
    said = set(re.findall(r"\w+", deed.about.lower()))
    return (
        deed.form in _CHARGING
        and any(entry.key & {"payment", "card"} and entry.tokens & said for entry in record.arguments)
        and all(map(record.agrees, details_in(deed.about, [record])))
    )
