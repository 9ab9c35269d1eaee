"""`veritool hook` as Claude Code runs it: without Typer or Rich, and with an answer whatever goes wrong.

Claude Code runs the tool if its hook crashes or is late. So the rest is imported only once the clock runs.
"""

from __future__ import annotations

import _thread
import contextlib
import gc
import json
import os
import sys
import time
from typing import Any, NamedTuple, NoReturn

from veritool.errors import InputError, VeritoolError, unknown_name
from veritool.integrations.claude_code.replies import Reply, on_failure

DEFAULT_LEASE, DEFAULT_SECONDS = "15m", 10.0
MAX_EVENT_BYTES = 64 * 2**20

_WITH_VALUES = ("--store", "--agent", "--lease", "--timeout")


class Arguments(NamedTuple):
    policy: str
    store: str
    agent: str | None
    lease: str
    seconds: float
    observe: bool


def read_arguments(words: list[str]) -> Arguments:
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
    try:
        seconds = float(given.get("--timeout", DEFAULT_SECONDS))
    except ValueError:
        seconds = 0
    if not 0 < seconds <= 3600:
        raise InputError(f"--timeout: expected seconds, up to 3600, got {given['--timeout']!r}")
    lease = given.get("--lease", DEFAULT_LEASE)
    return Arguments(files[0], store, given.get("--agent"), lease, seconds, "--observe" in given)


def run(words: list[str]) -> NoReturn:
    gc.disable()  # the process ends before a collection would pay
    _Process().run(words)


class _Process:
    def __init__(self) -> None:
        self._event_name: str | None = None
        self._observing = False
        self._answering = _thread.allocate_lock()

    def run(self, words: list[str]) -> NoReturn:
        try:
            reply = self._reply(words)
        except VeritoolError as error:
            self._fail(str(error))
        except BaseException as error:
            self._fail(f"{type(error).__name__}: {error}")
        self._answer(reply)

    def _reply(self, words: list[str]) -> Reply | None:
        try:
            arguments = read_arguments(words)
        except InputError:
            # The right way to refuse depends on the event.
            _thread.start_new_thread(self._watch, (DEFAULT_SECONDS,))
            with contextlib.suppress(InputError):
                self._read_event()
            raise
        self._observing = arguments.observe
        _thread.start_new_thread(self._watch, (arguments.seconds,))
        event = self._read_event()
        from veritool.integrations.claude_code.hook import HANDLERS

        if self._event_name in HANDLERS:
            return _handle(event, arguments)
        if "tool_input" in event and self._event_name != "PermissionRequest":
            self._event_name = None  # it may be a call that is about to run
            raise InputError(
                f"on standard input: {unknown_name('event', event['hook_event_name'], HANDLERS)}"
            )
        return None

    def _read_event(self) -> dict[str, Any]:
        from veritool.files.jsonl import loads

        data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
        if len(data) > MAX_EVENT_BYTES:
            raise InputError(f"an event may have {MAX_EVENT_BYTES:,} bytes")
        try:
            event = loads(data.decode(json.detect_encoding(data), "replace"))
        except ValueError as error:
            raise InputError(f"the event on standard input is not JSON: {error}") from None
        name = event.get("hook_event_name") if isinstance(event, dict) else None
        if not isinstance(name, str) or not name:
            raise InputError("the event on standard input has no hook_event_name")
        self._event_name = name
        return event  # type: ignore[no-any-return]

    def _watch(self, seconds: float) -> None:
        time.sleep(seconds)
        self._fail(f"it took over {seconds:g} s")

    def _fail(self, cause: str) -> NoReturn:
        if self._observing:
            self._answer(
                {"systemMessage": f"veritool failed, and is only observing: {cause}"}, complaint=cause
            )
        # Status 2 blocks whichever event this was.
        status = 2 if self._event_name is None else 0
        self._answer(on_failure(self._event_name, cause), complaint=cause, status=status)

    def _answer(self, reply: Reply | None, *, complaint: str = "", status: int = 0) -> NoReturn:
        self._answering.acquire()  # whoever comes second waits here for the end
        try:
            if reply is not None:
                print(json.dumps(reply), flush=True)
            if complaint:
                print(f"veritool: {complaint}", file=sys.stderr, flush=True)
        except BaseException:
            status = 2
        os._exit(status)


def _handle(event: dict[str, Any], arguments: Arguments) -> Reply | None:
    from veritool.integrations.claude_code.hook import Hook
    from veritool.integrations.claude_code.policy_cache import load_cached
    from veritool.store import open_store

    policy = load_cached(arguments.policy, arguments.store)
    store = open_store(arguments.store, timeout=arguments.seconds / 4)
    try:
        hook = Hook(
            event, policy, store, agent=arguments.agent, lease=arguments.lease, observing=arguments.observe
        )
        return hook.handle()
    finally:
        store.database.close()
