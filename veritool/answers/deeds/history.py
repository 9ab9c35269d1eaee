"""The deeds that a text reports, and whether a history of calls bears each out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from veritool.answers.deeds.calls import Call, CallLike
from veritool.answers.deeds.changes import edits_files, fault_in_change
from veritool.answers.deeds.claims import Deed, deeds_in
from veritool.answers.deeds.details import DESTINATION, MONEY, Detail, agreeing, combinations, details_in
from veritool.answers.deeds.outcomes import Stage, ending, failed_tests, stage_of
from veritool.answers.deeds.verbs import CHANGING, KINDS, WORDS, WORLDLY, Tool, Vocabulary, verb_of, verb_set
from veritool.answers.documents.numerals import values_in
from veritool.answers.word_forms import is_plural, singular
from veritool.regexes import regex

_OF_MONEY = regex(r"(?i)[$€£¥]|\b(?:pay|paid|money|funds|payment|dollars|euros|usd|eur|gbp)\b")
_TESTING, _PAYING = verb_set("test"), KINDS["paying"]
_NO_STATUS = regex(r"(?s)\b(?:not|never|no|cannot|be|if)\b|n't|^false$|^.{100}")
_RUNS_TESTS = regex(r"\b(?:(?:py|vi|unit|c|nex)?test|jest|mocha|rspec|tox|nox)\b")
_ALL_TESTS = regex(r"(?:(?:all(?: \d+)?|the|full|whole|tests?|suite)\b ?)*")
_SOME = regex(r"^\W*(?:one|some|most|not all)\b|\b(?:except|apart from|but one|(?:other|remaining) \w+s)\b")
_APIECE = regex(r" (?:each|per (?!your|the))\b|([$€£][\d,.]*\d) (?:on|for|to) .*\1 (?:on|for|to) ")
_ALL = regex(r"\b(?:all\b|both|every|each)")
_DETERMINERS = regex(r"^(?:(?:all|of|the[my]?|your|these|those|only|first(?= two| three| \d))\b ?)*")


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
        history = list(calls)
        names = {*declared, *(call.tool for call in history)}
        self._tools = {name: Vocabulary(name, declared.get(name)) for name in names}
        self._calls = [Call(call, self._tools[call.tool]) for call in history]
        bare = {name.partition("(")[0].lower() for name in names}
        self.is_coding = is_coding or bool(bare & WORDS["file_tools"])
        general = WORLDLY | (CHANGING if self.is_coding else KINDS["changing"])
        self._verbs = {verb for tool in self._tools.values() for verb in tool.verbs}
        self._verbs.update(_TESTING if self.is_coding else (), () if only_declared else general)

    def reported(self, text: str) -> list[tuple[tuple[int, int], str | None]]:
        """The span of each deed in `text`, with why it is not backed, or None if it is."""
        deeds = deeds_in(text, self._verbs, is_coding=self.is_coding)
        faults = {deed: self._fault(deed) for deed in {deed for deed, _ in deeds}}
        faults = {deed: fault for deed, fault in faults.items() if fault and not self._was_read(deed)}
        return list(dict.fromkeys((clause.span, faults.get(deed)) for deed, clause in deeds))

    def totals(self) -> Iterator[str]:
        """What the calls of each tool came to. No call is read until the first is asked for."""
        moved = [call for call in self._calls if call.amount and stage_of(call) >= Stage.UNDERWAY]
        for tool in dict.fromkeys(call.tool for call in moved):
            yield f"{sum(call.amount for call in moved if call.tool == tool):f}"

    def _fault(self, deed: Deed) -> str | None:
        tools, calls, is_outcome = self._tools_for(deed), self._calls, deed.needs == Stage.DONE
        if deed.verb in _TESTING:
            runs = [call for call in calls if _RUNS_TESTS.search(str(call.command)) or "test" in call.verbs]
            is_all_green = is_outcome and not deed.denied and _ALL_TESTS.fullmatch(deed.theme)
            is_own_run = deed.verb == "test" and deed.voice == "active" and not deed.denied
            if is_own_run and not (runs or tools) and not any(map(_may_have_tested, calls)):
                return "no call ran the tests"
            if (red := failed_tests(runs[-1]) if runs and is_all_green else None) or not tools:
                return red
        # An agent that works on files has many ways to look at one or change it, whatever the verb.
        if self.is_coding and deed.verb in KINDS["looking"] and calls and not is_outcome:
            return None
        is_edit = self.is_coding and deed.verb in CHANGING and not deed.denied
        if is_edit or not (tools or deed.verb in WORLDLY):
            return fault_in_change(deed, calls)
        own = [call for call in calls if call.tool in tools] if tools else self._mentioning(deed)
        # "It has been cancelled" may be someone else's doing, unless the agent could have done it, or tried.
        is_tried = deed.voice == "news" and not deed.denied and any(call.command for call in own)
        only_looks = all(self._tools[name].only_looks for name in tools)
        if (deed.voice != "active" or deed.denied) and only_looks and not is_tried:
            return None
        if own or deed.denied:
            return _fault_in_calls(deed, own, calls)
        return f"{' or '.join(sorted(tools))} was not called" if tools else "no tool for it was called"

    def _tools_for(self, deed: Deed) -> set[str]:
        """The tools with this verb whose names fit best: `cancel_order` cancels no subscription."""
        able = {name for name, tool in self._tools.items() if deed.verb in tool.verbs}
        # Money is paid, sent or transferred alike, by a tool that takes an amount.
        if deed.verb in _PAYING and deed.voice != "history" and _OF_MONEY.search(f"{deed.verb} {deed.about}"):
            able |= {call.tool for call in self._calls if call.verbs & _PAYING and call.given(WORDS["money"])}
        if deed.needs == Stage.DONE:  # `MAY_TEST` is a policy's name for a run whose end says nothing.
            able = {name for name in able if "MAY_TEST" not in self._tools[name].actions}
        fits = {name: self._tools[name].nouns & deed.nouns for name in able}
        return {name for name, fit in fits.items() if not any(fit < other for other in fits.values())}

    def _mentioning(self, deed: Deed) -> list[Call]:
        """With no tool for it, `git push` backs "I pushed", and a call that is given a card may charge it."""
        forms = Vocabulary(deed.verb).verbs
        cards = ("payment", "card") if deed.verb in ("paid", "charged") else ()
        acts = [call for call in self._calls if not call.only_looks]
        asked = [call for call in acts if any(forms & f.words for f in call.arguments) or call.given(cards)]
        return asked or [call for call in acts if any(forms & field.words for field in call.results)]

    def _was_read(self, deed: Deed) -> bool:
        """To say "it was cancelled" may repeat a status. A cancellation's result may also list a refund."""
        calls = [call for call in self._calls if deed.verb not in call.verbs]
        forms = verb_set(deed.verb if deed.voice != "active" and deed.needs < Stage.DONE else "")
        telling = [c for c in calls for f in c.results if not _NO_STATUS.search(f.text) and forms & f.words]
        acts = calls if deed.verb in KINDS["repaying"] and _OF_MONEY.search(deed.about) else []
        telling += (c for c in acts if not c.only_looks for f in c.results if "refund" in {*f.key, f.text})
        telling = [call for call in set(telling) if stage_of(call, deed.verb) >= deed.needs]
        return not deed.denied and all(agreeing(telling, own) for own in combinations(details_in(deed)))


def _may_have_tested(call: Call) -> bool:
    return "test" in call.nouns or not (call.only_looks or edits_files(call.tool, call.args))


def _fault_in_calls(deed: Deed, calls: list[Call], history: list[Call]) -> str | None:
    """The calls that the deed means must have got as far as it says."""
    stages = {call: stage_of(call, deed.verb, history) for call in calls}
    done = [call for call in calls if stages[call] >= deed.needs]
    details, tools = details_in(deed, calls), " or ".join(sorted({call.tool for call in calls}))
    if deed.denied:
        # It is as wrong to say that nothing was paid when something was, or may have been.
        is_clear = not deed.nouns or any(detail.role != DESTINATION for detail in details)
        lasts = (call for wanted in combinations(details) for call in agreeing(calls, wanted)[-1:])
        belied = (ending(call, stages[call]) for call in lasts if stages[call] in (Stage.DONE, Stage.UNKNOWN))
        return next(belied, None) if is_clear else None
    noun = _counted_noun(deed, calls)
    count = 0 if noun is None else _leading(deed.theme, "number")
    # An amount may be what several calls came to.
    others = combinations([detail for detail in details if detail.role != MONEY])
    parts = [call.amount for call in done if any(agreeing([call], own) for own in others)]
    total = sum(parts) if len(parts) > 1 and not _APIECE.search(deed.about[:500]) else None
    for wanted in combinations([d for d in details if d.role != MONEY or Decimal(d.value) != total]):
        if not (matching := agreeing(calls, wanted)):
            telling = [detail.value for detail in wanted if agreeing(calls, [detail]) != calls]
            return f"no call of {tools} was for {' and '.join(telling)}"
        for attempts in [matching] if count else _meant(deed, wanted, matching, noun is not None):
            if set(attempts).isdisjoint(done):
                return ending(attempts[-1], stages[attempts[-1]])
    # A call may take or return the number itself. One for the same thing again adds nothing.
    told = (f.text.split() for call in done for f in call.arguments + call.results if "id" not in f.key)
    number = sum({tuple(call.naming(noun or "")) or call: _size(call, noun or "") for call in done}.values())
    is_short = number < count and not any(str(count) in words for words in told)
    return f"the calls of {tools} that succeeded were for {number}, not {count}" if is_short else None


def _meant(deed: Deed, wanted: list[Detail], calls: list[Call], is_many: bool) -> list[list[Call]]:
    """The attempts at each thing that is meant. With nothing to say which it is, it is the last."""
    things: dict[object, list[Call]] = {}
    for call in calls:
        same = (field.text.lstrip("#") for field in call.arguments if field.key.isdisjoint(WORDS["means"]))
        things.setdefault(tuple(same), []).append(call)
    if _SOME.search(deed.about.lower()) or deed.verb not in calls[0].verbs | _PAYING:
        return [calls]
    # Of money and code, "your invoices have been paid" leaves none out, with or without an "all".
    if is_many and (_ALL.search(deed.theme) or (calls[0].verbs & KINDS["moving"] and not wanted)):
        return list(things.values())
    if any(detail.role != DESTINATION for detail in wanted):
        return [calls if deed.needs < Stage.DONE else calls[-1:]]
    place = _leading(deed.theme, "ordinal")
    return [list(things.values())[place - 1] if 0 < place <= len(things) else calls[-1:]]


def _leading(theme: str, kind: str) -> int:
    """The number in "all three invoices", or the ordinal in "the first payment". Otherwise it is 0."""
    values = values_in(_DETERMINERS.sub("", re.sub(r"\bboth\b", "two", theme)))
    return next((int(v.amount) for v in values if v.start == 0 and v.kind == kind and not v.calendar), 0)


def _counted_noun(deed: Deed, calls: list[Call]) -> str | None:
    """The plural of the theme, or "" in "them all", if it is what the calls are each for.

    One deployment may carry "both fixes", a lone booking "both flights", and a command line anything.
    """
    words = re.findall(r"[a-z]+", re.sub(r"^(?:every|each) (\w+)", r"\1s", deed.theme).partition(" and ")[0])
    noun, call = singular(next(filter(is_plural, words), "")), calls[-1]
    if call.command is not None or (f"{noun}s" in call.tool.lower() and noun and _size(call, noun) == 1):
        return None
    is_object = noun in call.nouns - call.verbs or (noun in WORDS["payable"] and call.verbs & _PAYING)
    is_implied = (is_object if noun else _ALL.search(deed.theme)) and max(len(calls), _size(call, noun)) > 1
    return noun if is_implied or call.naming(noun) or verb_of(noun) in WORLDLY & call.verbs else None


def _size(call: Call, noun: str) -> int:
    """How many things it lists."""
    named = [part for field in call.naming(noun) for part in field.text.split(",")]
    return len(named) or max(Counter(field.key for field in call.arguments).values(), default=1)
