"""The checks that everything a tool-using model says must pass."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from veritool.answers.deeds.calls import Call
from veritool.answers.deeds.history import Deeds
from veritool.answers.deeds.outcomes import Stage, stage_of
from veritool.answers.deeds.verbs import Vocabulary
from veritool.answers.replies.calls import CallEvidence
from veritool.answers.replies.check import MAX_REPLY_CHARACTERS, reply_report
from veritool.answers.sentences import split_sentences
from veritool.answers.validators.bank import ValidationFailure, ValidationReport
from veritool.answers.validators.deeds import DeedValidator
from veritool.verifier import Verifier

if TYPE_CHECKING:
    from veritool.answers.models import Models

_DONE = re.compile(r"\W*(?:it['’]s |it is |all |task )?(?:done|finished|completed?)\W*", re.IGNORECASE)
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
    """`check_reply` on this run's instructions, task and results. Deeds are left to `DeedValidator`."""

    def __init__(self, evidence: CallEvidence[Any], verifier: Verifier, neural: bool | Models) -> None:
        self._evidence, self._verifier, self._neural = evidence, verifier, neural

    def validate(self, text: str) -> Iterator[ValidationFailure]:
        if len(text) > MAX_REPLY_CHARACTERS:
            yield ValidationFailure(f"it is too long to check: over {MAX_REPLY_CHARACTERS:,} characters")
            return
        for sentence in split_sentences(text):
            if _DONE.fullmatch(sentence.text) and not self._has_succeeded():
                yield ValidationFailure("it says that it is done, and the calls do not", sentence.span)
        deeds = Deeds(self._verifier.history(), self._verifier.policy.tools)
        unbacked = {span for span, fault in deeds.reported(text) if fault}
        for claim in reply_report(text, self._evidence, deeds, self._neural).faults:
            if claim.span not in unbacked:
                yield ValidationFailure(f"{claim.text!r} is {claim.status}: {claim.reason}", claim.span)

    def _has_succeeded(self) -> bool:
        """Whether a tool ran, and the last call of each went well."""
        last = {call.tool: call for call in self._evidence.calls if call.outcome != "refused"}
        return {stage_of(Call(call, Vocabulary(call.tool))) for call in last.values()} == {Stage.DONE}


def validators(
    evidence: CallEvidence[Any], verifier: Verifier, tools: Collection[str], neural: bool | Models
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
