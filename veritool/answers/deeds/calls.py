"""A call, with its arguments and its result read into fields."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, Protocol

from veritool.answers.deeds.verbs import WORDS, Vocabulary
from veritool.answers.documents.trees import MAX_DIGITS, keys_of, walk
from veritool.answers.word_forms import singular
from veritool.errors import InputError

NUMBER = r"\d++(?>(?:,\d{3}\b)*)(?:\.\d++)?"


class CallLike(Protocol):
    @property
    def tool(self) -> str: ...
    @property
    def args(self) -> object: ...
    @property
    def outcome(self) -> str: ...
    @property
    def result(self) -> object: ...


class Field(NamedTuple):
    """One value, in lower case, with the words of its key."""

    key: frozenset[str]
    text: str

    @property
    def words(self) -> set[str]:
        return set(self.key if self.text == "true" else re.findall(r"[^\W_]+", self.text))

    @property
    def numbers(self) -> list[Decimal]:
        scale = 100 if "cent" in self.key else 1
        return [Decimal(number.replace(",", "")) / scale for number in re.findall(NUMBER, self.text)]


class Call:
    def __init__(self, call: CallLike, spoken: Vocabulary) -> None:
        self.tool, self.args, self.outcome, self.result = call.tool, call.args, call.outcome, call.result
        self.verbs, self.nouns = spoken.verbs, spoken.nouns
        self.actions, self.only_looks = spoken.actions, spoken.only_looks
        args = call.args if isinstance(call.args, Mapping) else {}
        command = next((args[key] for key in ("command", "cmd", "script") if key in args), None)
        self.command = " ".join(map(str, command)) if isinstance(command, list) else command

    @cached_property
    def arguments(self) -> list[Field]:
        return _fields(self.args)

    @cached_property
    def results(self) -> list[Field]:
        return _fields(self.result)

    def given(self, keys: Iterable[str]) -> list[Field]:
        """The arguments that have one of these words in their names."""
        return [field for field in self.arguments if field.key.intersection(keys)]

    def naming(self, noun: str) -> list[Field]:
        """The arguments that say which thing of a kind the call is for: `order`, `order_id`."""
        return [field for field in self.arguments if field.key - {"id", "number", "no"} == {noun}]

    @property
    def amount(self) -> Decimal:
        """The sum of money that it was given, if there is just one, and otherwise 0."""
        amounts = [field for field in self.given(WORDS["money"]) if re.fullmatch(NUMBER, field.text)]
        amounts = [field for field in amounts if len(field.text) <= MAX_DIGITS]
        return amounts[0].numbers[0] if len(amounts) == 1 else Decimal(0)


def _fields(data: object) -> list[Field]:
    try:
        leaves = [("".join(keys_of(path)[-1:]), v) for path, v in walk(data, (0,), "") if v is not None]
    except InputError:
        leaves = [("", data)]
    return [Field(frozenset(map(singular, key.split())), str(value).lower()) for key, value in leaves]
