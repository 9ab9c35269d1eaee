"""What a policy says about one tool."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from veritool.actions.language.calls import ROOTS, USER
from veritool.actions.language.expressions import RESULT_ROOTS
from veritool.actions.policy import options
from veritool.actions.policy.failures import read_known_failure
from veritool.actions.policy.options import many, optional, read
from veritool.errors import PolicyError

_Failure = str | type[BaseException] | Mapping[str, str | int]
# With a space before the bracket, as in "Check (manual)", it is just a name.
_CASE = re.compile(r"([^\s(]+)\(.+\)")
# It returns text that anyone may have written; it reads private data; it sends outside. For `lint`.
MARKS = ("untrusted", "private", "outbound")
read_succeeded = optional(options.condition(*ROOTS, function_of="result"))


def _redacted_name(value: Any) -> str:
    given = options.name(value)
    name = given.removeprefix("args.")
    if not all(name.split(".")) or any(sign in name for sign in "*[]()"):
        raise options.expected("a name such as password, card.number, result or result.token", value)
    # Without its prefix, such an argument would be taken for the result, or for all the arguments.
    return given if name == "args" or names_result(name) else name


read_redact = options.many(_redacted_name)


def names_result(name: str) -> bool:
    return name.partition(".")[0] == "result"


def base_of(tool: str) -> str:
    case = tool.endswith(")") and _CASE.fullmatch(tool)
    return case[1] if case else tool


class Tool:
    """A tool's own name always counts as one of its `actions`."""

    option_names = ("action", "resource", "succeeded", "fails_on", "verbs", "adds", "redact", "marks")

    def __init__(
        self,
        name: str,
        *,
        action: str | Iterable[str] = (),
        resource: str | Callable[[Mapping[str, Any]], Any] | None = None,
        succeeded: str | Callable[[Any], Any] | None = None,
        fails_on: _Failure | Iterable[_Failure] = (),
        verbs: str | Iterable[str] = (),
        adds: str | Iterable[str] = (),
        redact: str | Iterable[str] = (),
        marks: str | Iterable[str] = (),
        **unknown: object,
    ) -> None:
        options.refuse_unknown(unknown, self.option_names)
        self.name = read("name", name, options.name)
        self.actions = tuple(dict.fromkeys((*read("action", action, many(options.name)), self.name)))
        if USER in self.actions:
            raise PolicyError(f"{USER} is reserved for a user's messages; no tool can pose as it")
        self.resource = read(
            "resource",
            resource,
            optional(options.expression(*(root for root in ROOTS if root != "resource"))),
        )
        self.succeeded = read("succeeded", succeeded, read_succeeded)
        self.fails_on = read("fails_on", fails_on, many(read_known_failure))
        self.verbs = read("verbs", verbs, many(options.name))
        self.adds = read("adds", adds, many(options.statement(*ROOTS)))
        self.redact = read("redact", redact, read_redact)
        self.marks = read("marks", marks, many(options.choice(*MARKS)))

    def __repr__(self) -> str:
        return f"Tool({', '.join(f'{name}={value!r}' for name, value in vars(self).items() if value)})"

    @property
    def resource_from_result(self) -> bool:
        return self.resource is not None and not self.resource.roots.isdisjoint(RESULT_ROOTS)

    def does(self, actions: Iterable[str]) -> bool:
        return any(action in self.actions for action in actions)


def _built_in(name: str, actions: tuple[str, ...]) -> Tool:
    tool = Tool(name.lower())
    tool.name, tool.actions = name, actions
    return tool


USER_MESSAGE = _built_in(USER, (USER,))
UNDECLARED = _built_in("an undeclared tool", ())
