"""What tool results are evidence of, once the model's own words are taken out of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from veritool.actions.functions import parsed
from veritool.agent.calling import ToolResult
from veritool.agent.tools import AgentTool

# An argument of this many words can state something. A shorter one only names a thing.
_STATEMENT_WORDS = 3
_MISS = re.compile(
    r"\b(?:no (?:\w+ )?(?:match|result|hit|such|record|file|row|entr)|not found|nothing|0 (?:match|result|hit))",
    re.IGNORECASE,
)
_ENDINGS = {
    "failed": "failed with an error, and could not be done",
    "unknown": "failed with an error, and its outcome is unknown",
    "blocked": "was blocked by a rule of the policy, did not run, and could not be done",
    "refused": "was refused, is not available, and could not be done",
}


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(inner)
    else:
        yield value


def is_statement(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) >= _STATEMENT_WORDS


def _spelling(value: object) -> re.Pattern[str]:
    words = r"(?:\s|\\n)+".join(map(re.escape, str(value).strip().rstrip(".").split()))
    return re.compile(rf"(?<!\w){words}(?!\w)" if words else "(?!)", re.IGNORECASE)


def _without(value: Any, echoes: Sequence[re.Pattern[str]]) -> Any:
    if isinstance(value, Mapping):
        return {_without(key, echoes): _without(inner, echoes) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_without(inner, echoes) for inner in value]
    if isinstance(value, str):
        for echo in echoes:
            value = echo.sub("", value)
        return value
    return "" if any(echo.fullmatch(str(value)) for echo in echoes) else value


def _says_nothing(rest: Any) -> bool:
    """Whether a result, less its echoes, is empty or only tells of a miss."""
    said = [leaf for leaf in leaves(rest) if leaf and re.search(r"\w", str(leaf))]
    return not said or (len(said) == 1 and len(str(said[0])) < 200 and bool(_MISS.search(str(said[0]))))


class ToolEvidence:
    """`items` is the evidence for `check_answer`, and grows with each result that is added."""

    def __init__(self, task: str) -> None:
        self.items: list[Any] = []
        self.results: list[ToolResult] = []
        self._task = task
        self._returned: list[str] = []
        self._statements: list[re.Pattern[str]] = []

    def was_returned(self, value: object) -> bool:
        spelling = _spelling(value)
        return any(spelling.search(text) for text in self._returned)

    def is_given(self, value: object) -> bool:
        """The model did not make this up: it stands in the task, or a tool has returned it."""
        return _spelling(value).search(self._task) is not None or self.was_returned(value)

    def add(self, result: ToolResult, tool: AgentTool | None) -> None:
        self.results.append(result)
        confirmed = tool.confirms if tool is not None and result.outcome == "ok" else ()
        unconfirmed = [value for name, value in result.args.items() if name not in confirmed]
        own = [leaf for leaf in leaves(unconfirmed) if _is_wording(leaf) and not self.was_returned(leaf)]
        # A statement stays the model's own when a later call reads it back.
        self._statements += [_spelling(leaf) for leaf in own if is_statement(leaf)]
        content = parsed(result.result) if isinstance(result.result, str) else result.result
        content = result.result if not isinstance(content, Mapping | list) else content
        bare = _without(content, [*self._statements, *map(_spelling, own)])
        is_hit = result.outcome == "ok" and not _says_nothing(bare)
        # A name that comes back within a real result has been confirmed by it.
        kept = _without(content, self._statements) if is_hit else bare
        labels = {
            name: value
            for name, value in result.args.items()
            if name in confirmed or (_is_wording(value) and not is_statement(value) and self.is_given(value))
        }
        if result.outcome != "ok":
            called = " ".join([result.tool.replace("_", " "), *map(str, labels.values())])
            self.items += [f"The call of the tool {called} {_ENDINGS[result.outcome]}.", kept]
            return
        self._returned += [
            str(leaf) for leaf in leaves([kept, [labels[n] for n in confirmed if n in labels]])
        ]
        self.items.append({result.tool: _labelled(kept, labels if is_hit else {})})


def _is_wording(value: object) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def _labelled(content: Any, labels: Mapping[str, Any]) -> Any:
    """A result such as "shipped" means little without the order that was asked about."""
    if not labels:
        return content
    return {**labels, **content} if isinstance(content, Mapping) else {**labels, "result": content}
