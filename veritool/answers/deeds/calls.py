"""A call, with its arguments and its result read into tokens."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, Protocol

from veritool.answers.deeds.verbs import Vocabulary, vocabulary
from veritool.answers.documents.trees import keys_of, walk
from veritool.answers.sentences import word_set
from veritool.answers.word_forms import singular
from veritool.errors import InputError
from veritool.regexes import regex

TOKEN = regex(r"[$€£#]?\w(?>(?:\w|[.@/+-](?=\w)|(?<=\d),(?=\d{3}\b))*)")
NUMBER = regex(r"\d[\d,]*(?:\.\d+)?")
MONEY_KEYS = word_set("amount total price cost value sum cent refund refunded fee usd")
# `order_id` and `order_number` are the order.
FILLERS = word_set("id number no")
_VERSION_KEYS = word_set("version tag release")


class CallLike(Protocol):
    @property
    def tool(self) -> str: ...
    @property
    def args(self) -> object: ...
    @property
    def outcome(self) -> str: ...
    @property
    def result(self) -> object: ...


class Tool(Protocol):
    @property
    def actions(self) -> Iterable[str]: ...
    @property
    def verbs(self) -> Iterable[str]: ...


class Entry(NamedTuple):
    key: frozenset[str]
    text: str
    tokens: frozenset[str]


class TokenizedCall:
    def __init__(self, call: CallLike, declared: Tool | None = None) -> None:
        self.call = call
        self.actions = tuple(declared.actions) if declared else ()
        self.words = spoken_of(call.tool, declared)
        args = call.args if isinstance(call.args, Mapping) else {}
        self.command = next((args[key] for key in ("command", "cmd", "script") if key in args), None)

    @cached_property
    def arguments(self) -> list[Entry]:
        return _entries(self.call.args)

    @cached_property
    def results(self) -> list[Entry]:
        return _entries(self.call.result)

    def given(self, keys: Iterable[str]) -> list[Entry]:
        """The arguments that have one of these words in their names."""
        return [entry for entry in self.arguments if entry.key.intersection(keys)]

    @property
    def amount(self) -> Decimal | None:
        """The sum of money that it was given, if there is just one."""
        amounts = [entry for entry in self.given(MONEY_KEYS) if NUMBER.fullmatch(entry.text)]
        if len(amounts) != 1:
            return None
        return Decimal(canonical(amounts[0].text)) / (100 if "cent" in amounts[0].key else 1)


def spoken_of(name: str, tool: Tool | None) -> Vocabulary:
    return vocabulary(name, tuple(tool.actions), tuple(tool.verbs or ())) if tool else vocabulary(name)


def canonical(token: str) -> str:
    token = token.lstrip("$€£#")
    if not NUMBER.fullmatch(token):
        return token
    token = token.replace(",", "")
    return token.rstrip("0").rstrip(".") if "." in token else token


def _entries(data: object) -> list[Entry]:
    try:
        leaves = [(keys_of(path), value) for path, value in walk(data, (0,), "") if value is not None]
    except InputError:
        leaves = [([], data)]
    entries = []
    for keys, value in leaves:
        key, text = frozenset(map(singular, "".join(keys[-1:]).split())), str(value).lower()
        found = TOKEN.findall(text)
        tokens = set(map(canonical, found))
        for token in [token for token in tokens if not NUMBER.fullmatch(token)]:
            # People shorten `ORD-12` to 12 and `src/app.py` to `app.py`.
            parts = token.split("/")[-9:]
            tokens.update("/".join(parts[start:]) for start in range(len(parts)))
            tokens.update(re.findall(r"[^\W_]+", token), re.findall(r"(?<=^[a-z])[\d.]+$", token))
        # A version is said with a "v" or without.
        tokens.update(f"v{one}" for one in found if one[0].isdigit() and ("." in one or key & _VERSION_KEYS))
        entries.append(Entry(key, text, frozenset(tokens)))
    return entries
