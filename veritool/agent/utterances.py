"""The checks that everything a tool-using model says must pass."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from veritool.agent.evidence import ToolEvidence, leaves
from veritool.answers.sentences import split_sentences
from veritool.answers.validators.bank import ValidationFailure, ValidationReport
from veritool.answers.validators.deed_claims import Deed, deeds_in
from veritool.answers.validators.deed_verbs import vocabulary
from veritool.answers.validators.deeds import DeedValidator
from veritool.answers.validators.evidence import EvidenceValidator
from veritool.verifier import Verifier

if TYPE_CHECKING:
    from veritool.answers.models import Models

# An intention asserts nothing, up to the point where it gives a reason or tells something.
_PLAN = re.compile(
    r"(?:(?:ok(?:ay)?|sure|now|first|next|then),? )*"
    r"(?:(?:i|we)(?:['’]ll| will| need to|(?:['’]m| am) going to) (?!have\b)|let me |let['’]s "
    r"|(?:checking|looking|searching|reading|listing)\b)"
    r"(?:(?![,;:—]|\b(?:because|since|as|that|which|who|but|is|are|was|were|has|have|had|tell|says?|note"
    r"|mention|shows?|showed|reveal\w+|gives|gave|found|return(?:s|ed)|contains)\b).)*",
    re.IGNORECASE,
)
_DONE = re.compile(r"\W*(?:it['’]s |it is |all |task )?(?:done|finished|completed?)\W*", re.IGNORECASE)
_GIVING_UP = re.compile(
    r"(?:sorry,? )?i (?:could ?n[o']t|can ?not|can't|(?:was|am) (?:unable|not able) to) "
    r"(?:do|find|finish|complete) (?:it|that|this|anything|the task)\W*|i found nothing\W*",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(
    r"\b(?:no|not|nothing|none|cannot|unable|fail\w*|error|blocked|denied|refused|missing|unknown|outside"
    r"|needs?|requires?|must)\b|n['’]t\b",
    re.IGNORECASE,
)
_CALL_MARKUP = r"<(?:tool_call|tool_use|function_calls?|invoke|function=)|\[TOOL_CALLS\]|^Action(?: Input)?:"


class ProseCallValidator:
    """A call that is only written out has not run, whatever the text around it suggests."""

    def __init__(self, tools: Collection[str]) -> None:
        names = "|".join(map(re.escape, tools)) or "(?!)"
        written = rf"(?<![\w.])(?:{names})\((?!s\))|[\"'](?:name|tool)[\"']\s*:\s*[\"'](?:{names})[\"']"
        self._pattern = re.compile(f"{written}|{_CALL_MARKUP}", re.MULTILINE)

    def validate(self, text: str) -> list[ValidationFailure]:
        found = self._pattern.search(text)
        return (
            [ValidationFailure("a call is written as text, and did not run", found.span())] if found else []
        )


class ResultValidator:
    """Each claim must rest on what the tools returned. A deed may also tell what its call was given."""

    def __init__(self, evidence: ToolEvidence, verifier: Verifier, neural: bool | Models) -> None:
        self._evidence, self._verifier, self._neural = evidence, verifier, neural

    def validate(self, text: str) -> Iterator[ValidationFailure]:
        results = self._evidence.results
        for sentence in split_sentences(text):
            if plan := _PLAN.match(sentence.text):
                text = _blanked(text, sentence.start, sentence.start + plan.end())
            elif _DONE.fullmatch(sentence.text):
                text = _blanked(text, *sentence.span)
                last = {result.tool: result.outcome for result in results if result.outcome != "refused"}
                if set(last.values()) != {"ok"}:
                    yield ValidationFailure("it says that it is done, and the calls do not", sentence.span)
            elif _GIVING_UP.fullmatch(sentence.text) and (self._evidence.misses or not results):
                text = _blanked(text, *sentence.span)
        for (start, end), told in self._deeds(text).items():
            if not self._unsupported(text[start:end], told):
                text = _blanked(text, start, end, ".")
        for failure in self._unsupported(text, []):
            claim = text[slice(*failure.span)] if failure.span else ""
            more = self._evidence.workings(claim) + (self._evidence.misses if _NEGATIVE.search(claim) else [])
            if not more or self._unsupported(claim, more):
                yield failure

    def _unsupported(self, text: str, told: list[Any]) -> list[ValidationFailure]:
        return EvidenceValidator([*self._evidence.items, *told], neural=self._neural).validate(text)

    def _deeds(self, text: str) -> dict[tuple[int, int], list[str]]:
        """For each clause that reports a deed, the calls that it may mean, put in its own verb."""
        found: dict[tuple[int, int], list[str]] = {}
        for result in self._evidence.results:
            declared = self._verifier.policy.tools.get(result.tool)
            actions, verbs = (declared.actions, declared.verbs) if declared else ((), ())
            words = vocabulary(result.tool, actions, verbs)
            # "I found that ..." tells of a result, so what was looked for is no part of it.
            args = {
                name: value
                for name, value in result.args.items()
                if not words.only_looks or all(map(self._evidence.is_given, leaves(value)))
            }
            for deed, span in deeds_in(text, words.forms):
                if deed.denied == (result.outcome != "ok") and (deed.by_speaker or not words.only_looks):
                    found.setdefault(span, []).append(_told(deed, result.tool, args, result.result))
        return found


def _told(deed: Deed, tool: str, args: dict[str, Any], result: Any) -> str:
    given = " ".join(f"{name} {' '.join(map(str, leaves(value)))}" for name, value in args.items())
    returned = "" if deed.denied or len(str(result)) > 200 else " ".join(map(str, leaves(result)))
    outcome = "not" if deed.denied else "successfully"
    return f"I have {outcome} {deed.form} {tool} {given} {returned}".replace("_", " ")


def _blanked(text: str, start: int, end: int, mark: str = "") -> str:
    """Spans keep their places."""
    return text[:start] + mark.ljust(end - start) + text[end:]


def validators(
    evidence: ToolEvidence, verifier: Verifier, tools: Collection[str], neural: bool | Models
) -> list[Any]:
    return [ProseCallValidator(tools), DeedValidator(verifier), ResultValidator(evidence, verifier, neural)]


def advice(report: ValidationReport) -> str:
    """What went wrong, without the rejected words, which must not get back into the context."""
    kinds = {
        "ProseCallValidator": "A call that is written as text does not run: make a real tool call.",
        "DeedValidator": "It reported something as done that no successful call did.",
        "ResultValidator": "It said something that the tool results do not show.",
        "incomplete": "It was empty or cut off: be brief.",
    }
    names = dict.fromkeys(failure.validator for failure in report.failures)
    faults = " ".join(kinds.get(name, f"It failed the check {name}.") for name in names)
    return f"A check rejected your last reply. {faults} Say only what the tools returned, or call a tool."
