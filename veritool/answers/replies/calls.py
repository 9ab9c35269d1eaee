"""What tool calls are evidence of, once the model's own words are taken out of their results."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from veritool.actions.language.capture import Omitted, Secret
from veritool.answers.deeds.calls import CallLike
from veritool.answers.deeds.changes import edits_files
from veritool.answers.deeds.verbs import MOVING, Vocabulary, verb_set
from veritool.answers.documents.trees import parsed, printable
from veritool.regexes import regex

# An argument of this many words can state something. A shorter one only names a thing.
_STATEMENT_WORDS = 3
_LONGEST_ECHO = 2000
_MISS = regex(
    r"\b(?:(?:no|0) (?:\w+ )?(?:match|result|hit|such|record|file|row|entr)|not found|not exist|nothing)",
    re.IGNORECASE,
)
_IDENTIFIER = regex(r"(?:^|_)(?:id|no|number|key|code)$|Id$")
_TAKING_EFFECT = MOVING | verb_set("roll_back")
_SHORT = 200
_RECEIPT = regex(
    r"(?>(?:\W|\b(?:you|said|echo\w*|ok(?:ay)?|true|done|success\w*|saved|stored|noted?|recorded|received"
    r"|logged|remembered|got|it|set|to|as|value|result)\b)*)",
    re.IGNORECASE,
)


C = TypeVar("C", bound=CallLike)


class PlainCall(NamedTuple):
    tool: str
    args: Any
    outcome: str
    result: Any


def as_call(item: Any) -> PlainCall | None:
    """A `CallRecord`, or anything else that has its four parts as attributes or keys."""
    names = PlainCall._fields
    if not isinstance(item, Mapping):
        return PlainCall(*attrgetter(*names)(item)) if all(hasattr(item, name) for name in names) else None
    is_call = all(name in item for name in names) and isinstance(item["tool"], str)
    return PlainCall(*itemgetter(*names)(item)) if is_call else None


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(inner)
    else:
        yield printable(value, "a call")


def is_statement(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) >= _STATEMENT_WORDS


class _Echo:
    """Some words, as they may come back in a result."""

    def __init__(self, value: object) -> None:
        self._words = str(value).strip().rstrip(".").lower().split()
        self._longest = max(self._words, key=len, default="")

    def is_in(self, lower: str) -> bool:
        return bool(self._longest) and self._longest in lower and self.pattern.search(lower) is not None

    @property
    def pattern(self) -> re.Pattern[str]:
        words = r"(?:\s|\\n)+".join(map(re.escape, self._words))
        return re.compile(rf"(?<!\w){words}(?!\w)", re.IGNORECASE)


def _without(value: Any, echoes: Sequence[_Echo]) -> Any:
    """As plain data. What a store did not keep is left out."""
    if isinstance(value, Mapping):
        return {_without(str(key), echoes): _without(inner, echoes) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_without(inner, echoes) for inner in value]
    if isinstance(value, Omitted | Secret | bytes):
        return ""
    text = str(value)
    lower = text.lower()
    for echo in (echo for echo in echoes if echo.is_in(lower)):
        text = echo.pattern.sub("", text)
    return text if isinstance(value, str) else value if text else ""


def _is_miss(rest: Any) -> bool:
    """Whether a result, less its echoes, is empty, a mere receipt, or only tells of a miss."""
    said = [leaf for leaf in leaves(rest) if leaf is not None and not _RECEIPT.fullmatch(str(leaf)[:_SHORT])]
    if isinstance(rest, Mapping) and [] in rest.values():
        said = [leaf for leaf in said if leaf]  # a count of 0 beside an empty list
    return not said or (len(said) == 1 and len(str(said[0])) < _SHORT and bool(_MISS.search(str(said[0]))))


@lru_cache(maxsize=1024)
def _takes_effect(tool: str) -> bool:
    return not Vocabulary(tool).verbs.isdisjoint(_TAKING_EFFECT)


class CallEvidence(Generic[C]):
    """`items` grows with each thing that the agent was told, and each result.

    `arguments` are the model's own words, and back only a report of what it asked for. What it wrote to a
    file, deployed or paid is so now, and is in `written`. `is_whole` turns false once a result is known to be
    missing.
    """

    def __init__(self, told: Iterable[object] = ()) -> None:
        self.items: list[Any] = []
        self.calls: list[C] = []
        self.arguments: list[str] = []
        self.written: list[str] = []
        self.is_whole = True
        self._known: list[str] = []
        self._statements: list[_Echo] = []
        for item in told:
            self.tell(item)

    def tell(self, item: object) -> None:
        self.items.append(item)
        self._known.append(str(item).lower())

    def is_given(self, value: object) -> bool:
        """The model did not make this up: it was told it, or a tool has returned it."""
        return any(map(_Echo(value).is_in, self._known))

    def add(self, call: C, confirms: Collection[str] = ()) -> None:
        """`confirms` names the arguments that the tool returns only if it has found them."""
        self.calls.append(call)
        args = parsed(call.args) if isinstance(call.args, str) else call.args
        args = {str(k): v for k, v in args.items()} if isinstance(args, Mapping) else {"input": args}
        content = parsed(call.result) if isinstance(call.result, str) else call.result
        # A field that was redacted is not to be repeated anyway.
        lost = (leaf for leaf in leaves(content) if isinstance(leaf, Omitted))
        self.is_whole &= all(leaf is not content and leaf.what in ("redacted", "secret") for leaf in lost)
        is_ok = call.outcome == "ok"
        self.arguments += map(str, leaves(args))
        if is_ok and edits_files(call.tool, args):
            self.written += map(str, leaves(args))
            self.tell({call.tool: _without(content, [])})
            return
        if is_ok and _takes_effect(call.tool):
            self.written += (str(value) for value in leaves(args) if not is_statement(value))
        confirmed = confirms if is_ok else ()
        said = leaves([value for name, value in args.items() if name not in confirmed])
        own = [v for v in said if _is_wording(v) and len(str(v)) < _LONGEST_ECHO and not self.is_given(v)]
        # A statement stays the model's own when a later call reads it back.
        self._statements += [_Echo(value) for value in own if is_statement(value)]
        named = _without(content, self._statements)
        bare = _without(named, [_Echo(value) for value in own])
        # The larger of two numbers is one of them, and no echo.
        is_worked_out = isinstance(content, int | float) and len(args) > 1
        if is_ok and (is_worked_out or not _is_miss(bare)):
            # A name that comes back within a real result has been confirmed by it.
            labels = self._labels(call.tool, args, confirmed)
            self.tell({call.tool: labels | (named if isinstance(named, dict) else {"result": named})})
        elif call.outcome != "refused":
            self.items.append(bare if isinstance(bare, str) else {call.tool: bare})

    def _labels(self, tool: str, args: Mapping[str, Any], confirmed: Collection[str]) -> dict[str, Any]:
        """The arguments that say what a result is about. A bare figure could be taken for the result."""
        return {
            name: value
            for name, value in args.items()
            if _is_wording(value) and not is_statement(value)
            if name in confirmed
            or (
                (
                    not str(value)[:1].isdigit()
                    or "-" in str(value)
                    or _IDENTIFIER.search(name)
                    or name in tool.split("_")
                )
                and (self.is_given(value) or not str(value).isalnum())
            )
        }


def _is_wording(value: object) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)
