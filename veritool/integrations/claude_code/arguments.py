"""The hook's command line, read without the cost of importing a parser."""

from __future__ import annotations

import os

from veritool.errors import InputError, unknown_name

DEFAULT_LEASE, DEFAULT_SECONDS = "15m", 10.0

_WITH_VALUES = ("--store", "--agent", "--lease", "--timeout", "--resident")


class Arguments:
    """`seconds` is the time for an event, and `resident` how long a resident process waits for one."""

    def __init__(self, words: list[str]) -> None:
        given: dict[str, str] = {}
        files, rest = [], iter(words)
        for word in rest:
            name, has_value, value = word.partition("=")
            if name in _WITH_VALUES:
                given[name] = value if has_value else next(rest, "")
            elif word == "--observe":
                given[word] = ""
            elif word.startswith("-"):
                raise InputError(unknown_name("option", name, (*_WITH_VALUES, "--observe")))
            else:
                files.append(word)
        store = given.get("--store") or os.environ.get("VERITOOL_STORE")
        if len(files) != 1 or not store:
            raise InputError("the command is `veritool hook POLICY --store FILE`")
        self.words, self.policy, self.store = words, files[0], store
        self.agent, self.lease = given.get("--agent"), given.get("--lease", DEFAULT_LEASE)
        self.seconds = _seconds(given, "--timeout", 3600) or DEFAULT_SECONDS
        self.resident = _seconds(given, "--resident", 86400)
        self.observe = "--observe" in given


def _seconds(given: dict[str, str], option: str, most: int) -> float | None:
    if option not in given:
        return None
    try:
        seconds = float(given[option])
    except ValueError:
        seconds = 0
    if not 0 < seconds <= most:
        raise InputError(f"{option}: expected seconds, up to {most}, got {given[option]!r}")
    return seconds
