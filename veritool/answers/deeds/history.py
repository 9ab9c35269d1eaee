"""The deeds that a text reports, and whether a history of calls bears each out."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from veritool.answers.deeds.backing import fault_in_calls, fault_without_tool
from veritool.answers.deeds.calls import MONEY_KEYS, CallLike, TokenizedCall, Tool, spoken_of
from veritool.answers.deeds.changes import fault_in_change
from veritool.answers.deeds.claims import Deed
from veritool.answers.deeds.messages import deeds_in
from veritool.answers.deeds.outcomes import fault_in_tally, outcome_of
from veritool.answers.deeds.verbs import CHANGING, EDITING, LOOKING, WORLDLY, forms_of
from veritool.answers.sentences import word_set
from veritool.answers.word_forms import singular
from veritool.regexes import regex

_WORLDLY, _CHANGING, _EDITING = forms_of(WORLDLY), forms_of(CHANGING), forms_of(EDITING)
_LOOKING = forms_of(LOOKING)
_PAYING = forms_of(["pay", "send", "transfer", "wire"])
_OF_MONEY = regex(r"[$€£¥]|\b(?:money|funds|payment|dollars|euros|usd|eur|gbp)\b", re.IGNORECASE)
_FILE_TOOLS = word_set("read edit write glob grep bash shell multiedit apply_patch write_file edit_file")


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
        self._records = [TokenizedCall(call, declared.get(call.tool)) for call in calls]
        self._declared, self._only_declared = declared, only_declared
        names = {*declared, *(record.call.tool for record in self._records)}
        self._tools = {name: spoken_of(name, declared.get(name)) for name in names}
        self.is_coding = is_coding or any(name.partition("(")[0].lower() in _FILE_TOOLS for name in names)

    def reported(self, text: str) -> list[tuple[tuple[int, int], str | None]]:
        """The span of each deed in `text`, with why it is not backed, or None if it is."""
        forms = {form for words in self._tools.values() for form in words.forms}
        forms |= {"tested"} if self.is_coding else set()
        if not self._only_declared:
            forms |= _WORLDLY | (_EDITING if self.is_coding else _CHANGING)
        fault_in = functools.cache(self._fault)
        deeds = deeds_in(text, forms, is_coding=self.is_coding)
        return list(dict.fromkeys((span, fault_in(deed)) for deed, span in deeds))

    def totals(self) -> Iterator[str]:
        """What the calls of each tool came to. No call is read until the first is asked for."""
        totals: dict[str, Decimal] = defaultdict(Decimal)
        for record in self._records:
            if record.amount and outcome_of(record, "") in ("ok", "underway"):
                totals[record.call.tool] += record.amount
        yield from (f"{total:f}" for total in totals.values())

    def _fault(self, deed: Deed) -> str | None:
        tools, records = self._tools_for(deed), self._records
        if deed.form == "tested" and ((fault := fault_in_tally(deed, records)) or not tools):
            return fault
        if deed.is_outcome:
            # `MAY_TEST` is what a policy calls a run whose end says nothing of the tests.
            tools -= {name for name, tool in self._declared.items() if "MAY_TEST" in tool.actions}
        # An agent that works on files has many ways to look at one or change it, whatever the verb.
        elif self.is_coding and deed.form in _LOOKING and records:
            return None
        if self.is_coding and deed.form in _EDITING and not deed.denied:
            return fault_in_change(deed, records)
        if not tools:
            return (fault_without_tool if deed.form in _WORLDLY else fault_in_change)(deed, records)
        only_looks = all(self._tools[name].only_looks for name in tools)
        return None if only_looks and not deed.by_speaker else fault_in_calls(deed, tools, records)

    def _tools_for(self, deed: Deed) -> set[str]:
        """The tools with this verb whose names fit best: `cancel_order` cancels no subscription."""
        said = {singular(word) for word in re.findall(r"[a-z]+", deed.about.lower())}
        able = {name for name, words in self._tools.items() if deed.form in words.forms}
        # Money is paid, sent or transferred alike, by a tool that takes an amount.
        if deed.form in _PAYING and deed.is_news and (deed.form == "paid" or _OF_MONEY.search(deed.about)):
            able |= {r.call.tool for r in self._records if r.words.forms & _PAYING and r.given(MONEY_KEYS)}
        fits = {name: self._tools[name].nouns & said for name in able}
        return {name for name, fit in fits.items() if not any(fit < other for other in fits.values())}
