"""Hold a deed to the calls of the tools that do it."""

from __future__ import annotations

import re
from decimal import Decimal

from veritool.actions.language.capture import Omitted
from veritool.answers.deeds.calls import TokenizedCall
from veritool.answers.deeds.claims import Deed
from veritool.answers.deeds.counts import attempts, count_in, ordinal_in, things_done
from veritool.answers.deeds.details import (
    DESTINATION,
    ENVIRONMENTS,
    MONEY,
    VERSION,
    Detail,
    agreeing,
    combinations,
    details_in,
    environments,
)
from veritool.answers.deeds.outcomes import ending, outcome_of, was_read
from veritool.answers.deeds.verbs import UNDONE, forms_of, with_synonyms
from veritool.answers.word_forms import stem
from veritool.regexes import regex

_SOME = regex(r"\W*(?:one|some)\b", re.IGNORECASE)
_IN_ALL = regex(r"\b(?:total\w*|altogether|combined|together|in all)\b", re.IGNORECASE)
_VAGUE = regex(
    r"(?>(?:\W|\b(?:it|they|them|this|that|the|your|any\w*|nothing|no|yet|but|so|i|has|have|been|was"
    r"|were|is|are|not|\w+n['’]t)\b)*)",
    re.IGNORECASE,
)


def fault_in_calls(deed: Deed, tools: set[str], records: list[TokenizedCall]) -> str | None:
    calls = [record for record in records if record.call.tool in tools]
    ended = {record: outcome_of(record, deed.form, records) for record in calls}
    done = [record for record in calls if ended[record] in deed.backed_by]
    details = details_in(deed.about, calls)
    # What is rolled back is not the version that the call names.
    if deed.form in UNDONE:
        details = [d for d in details if d.kind != VERSION or f" to {d.value}" in deed.about]
    if deed.denied:
        return _fault_in_denial(deed, details, ended)
    # A command that was not kept, or its output, may have held any hash or file.
    if any(r.command is not None and Omitted in (type(r.command), type(r.call.result)) for r in done):
        details = [detail for detail in details if detail.kind == DESTINATION]
    count = count_in(deed.about, calls)
    # One call's status of "paid" does not say how many were paid, or which.
    others = [r for r in records if r not in ended] if count or ordinal_in(deed.about) else records
    if was_read(deed, details, others):
        return None
    if not calls:
        return f"{' or '.join(sorted(tools))} was not called"
    if _IN_ALL.search(deed.about):
        details = _less_total(details, done)
    if count:
        details = [
            d
            for d in details
            if d.kind not in ("", "only") or d.value not in (str(count.number), str(len(calls)))
        ]
    named = " or ".join(sorted({record.call.tool for record in calls}))
    for wanted in combinations(details):
        if not (matching := agreeing(calls, wanted)):
            telling = [detail for detail in wanted if agreeing(calls, [detail]) != calls]
            return f"no call of {named} was for {' and '.join(detail.value for detail in telling)}"
        meant = matching if count else _meant(deed, wanted, matching)
        if set(meant).isdisjoint(done):
            return ending(meant[-1], ended[meant[-1]])
    if count and (number := things_done(count, done)) < count.number:
        return f"the calls of {named} that succeeded were for {number}, not {count.number}"
    return None


def _meant(deed: Deed, wanted: list[Detail], calls: list[TokenizedCall]) -> list[TokenizedCall]:
    """With nothing to say which call is meant, it is the last. "The first" may have been tried again."""
    if (place := ordinal_in(deed.about)) and place <= len(calls) and not _has_particulars(wanted):
        things = attempts(calls)
        return things[place - 1] if place <= len(things) else [calls[place - 1]]
    is_any = _SOME.match(deed.about) or (_has_particulars(wanted) and not deed.is_outcome)
    return calls if is_any else calls[-1:]


def _has_particulars(details: list[Detail]) -> bool:
    return any(detail.kind != DESTINATION for detail in details)


def _less_total(details: list[Detail], calls: list[TokenizedCall]) -> list[Detail]:
    """An amount "in total" may be what several calls came to. They must fit the other details."""
    others = combinations([detail for detail in details if detail.kind != MONEY])
    total = sum(r.amount for r in calls if r.amount and any(agreeing([r], own) for own in others))
    return [detail for detail in details if detail.kind != MONEY or Decimal(detail.value) != total]


def _fault_in_denial(deed: Deed, details: list[Detail], ended: dict[TokenizedCall, str]) -> str | None:
    """It is as wrong to say that nothing was paid when something was, or may have been."""
    if _has_particulars(details) or _VAGUE.fullmatch(deed.about):
        for wanted in combinations(details):
            if (matching := agreeing(ended, wanted)) and ended[matching[-1]] in ("ok", "unknown"):
                return ending(matching[-1], ended[matching[-1]])
    return None


def fault_without_tool(deed: Deed, records: list[TokenizedCall]) -> str | None:
    """A shell's `git push` backs "I pushed", and a result that lists a refund backs "I refunded"."""
    if deed.denied or not deed.by_speaker:
        return None
    verbs = with_synonyms({stem(deed.form)})
    words = verbs | forms_of(verbs)
    acts = [record for record in records if not record.words.only_looks]
    tried = [r for r in acts if any(words & entry.tokens for entry in r.arguments) or _charges(deed, r)]
    # After a push that failed, `git status` still speaks of a push.
    told = words - verbs if tried else words
    tried = [r for r in acts if any(told & entry.tokens for entry in r.results)] + tried
    if not tried:
        return "no tool that does this was called"
    said = {ENVIRONMENTS.get(d.value) for d in details_in(deed.about) if d.kind == DESTINATION}
    missing = {name for name in said if name}.difference(*map(environments, acts))
    if missing and all(map(environments, tried)):
        return f"the calls name {min(environments(tried[-1]))}, and not {min(missing)}"
    ended = [outcome_of(record, deed.form, records) for record in tried]
    return ending(tried[-1], ended[-1]) if deed.backed_by.isdisjoint(ended) else None


def _charges(deed: Deed, record: TokenizedCall) -> bool:
    """A call that is given a means of payment may charge it."""
    said = set(re.findall(r"\w+", deed.about.lower()))
    is_given = any(entry.tokens & said for entry in record.given(["payment", "card"]))
    return deed.form in ("paid", "charged") and is_given and bool(agreeing([record], details_in(deed.about)))
