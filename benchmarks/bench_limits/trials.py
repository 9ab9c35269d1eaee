"""A trial is given a size and a folder, makes its input, and returns work that says if that was accepted."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import functools
import itertools
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import veritool
from benchmarks.jobs import Jobs
from tools.postgres import Server, running_server
from veritool import InputError, Verifier
from veritool.cli.serve import DEFAULT_MAX_BODY
from veritool.server.access import Access, Address
from veritool.server.app import application
from veritool.server.bodies import MIB
from veritool.server.guard import Guard

Attempt = Callable[[], bool]
_CHUNK = 2**16
_KEPT = 260_000_000
TRIALS = Jobs()
trial = TRIALS.add


def _unless_refused(work: Callable[[], object]) -> Attempt:
    def attempt() -> bool:
        try:
            work()
        except InputError:
            return False
        return True

    return attempt


def _guard(engine: str = "fast", store: Path | None = None, **rule: object) -> Verifier:
    policy = {"tools": {"read": {}, "send": {}}, "rules": [rule]}
    return Verifier.from_policy(policy, engine=engine, store=store)


def _sending(verifier: Verifier, value: object) -> Attempt:
    return lambda: verifier.check("send", {"x": value}).allowed


def _reading_then_sending(verifier: Verifier, result: object, value: object) -> Attempt:
    def attempt() -> bool:
        verifier.finish(verifier.begin("read", {}), result)
        return verifier.check("send", {"x": value}).allowed

    return attempt


def _text(size: int, pieces: Iterator[str]) -> str:
    """Whole pieces, up to that many characters but at least one. After the first 100,000 they repeat."""
    first = list(itertools.islice(pieces, min(size, 100_000)))
    rounds, rest = divmod(size, len("".join(first)))
    ends = itertools.takewhile(lambda end: end <= rest, itertools.accumulate(map(len, first)))
    return "".join(first) * rounds + "".join(first[: max(1, len(list(ends)))])


def _prose(size: int) -> str:
    return _text(
        size, (f"Order {n} was sent to depot D{n % 97} with {n % 13} boxes. " for n in itertools.count())
    )


def _linking(size: int) -> str:
    return _text(size, (f"See [this page](https://docs.example/{n}). " for n in itertools.count()))


@trial("Files that a policy includes", 199)
def includes(size: int, folder: Path) -> Attempt:
    for n in range(size):
        part = {"version": 1, "tools": {f"t{n}": {}}, "rules": [{"quota": f"t{n}", "max": 1}]}
        (folder / f"{n}.yaml").write_text(json.dumps(part))
    whole = {"version": 1, "include": [f"{n}.yaml" for n in range(size)]}
    (folder / "policy.yaml").write_text(json.dumps(whole))
    return _unless_refused(lambda: Verifier.from_policy(folder / "policy.yaml"))


@trial("Characters in an expression", 99_000)
def expression(size: int, folder: Path) -> Attempt:
    that = _text(size, (f"args.x == {n} or " for n in itertools.count())) + "false"
    return _unless_refused(lambda: _guard(require="send", that=that).check("send", {"x": 1}))


@trial("Parts of an expression, once its `let` names are written out", 130_000)
def lets(size: int, folder: Path) -> Attempt:
    depth = max(1, size.bit_length() - 2)
    names = {"n0": "args.x"} | {f"n{n + 1}": f"n{n} + n{n}" for n in range(depth)}
    return _unless_refused(
        lambda: _guard(require="send", let=names, that=f"n{depth} > 0").check("send", {"x": 1})
    )


@trial("Elements in an `all`", 99_000)
def elements(size: int, folder: Path) -> Attempt:
    return _sending(_guard(require="send", that="all(x >= 0 for x in args.x)"), list(range(size)))


@trial("The same on the `smt` engine", 19_000)
def unrolled(size: int, folder: Path) -> Attempt:
    return _sending(_guard("smt", require="send", that="all(x >= 0 for x in args.x)"), list(range(size)))


@trial("Values in the list that a comprehension makes", 990_000)
def built(size: int, folder: Path) -> Attempt:
    rows = list(range(size // 1000 + 1))
    that = "len([args.x.row for each in args.x.rows]) > 0"
    return _sending(_guard(require="send", that=that), {"rows": rows, "row": list(range(999))})


@trial("Texts given to `links` in one `all`, which has 1 s; each has 10,000 characters", 20)
def slow_elements(size: int, folder: Path) -> Attempt:
    texts = [f"{n} {_linking(10_000)}" for n in range(size)]
    return _sending(_guard(require="send", that="all(len(links(x)) > 0 for x in args.x)"), texts)


@trial("Characters given to `links`", 1_000_000)
def links(size: int, folder: Path) -> Attempt:
    return _sending(_guard(require="send", that="len(links(args.x)) > 0"), _linking(size))


@trial("Characters given to `emails`", 1_000_000)
def emails(size: int, folder: Path) -> Attempt:
    text = _text(size, (f"Write to user{n}@corp.example, " for n in itertools.count()))
    return _sending(_guard(require="send", that="len(emails(args.x)) > 0"), text)


def _running(script: str) -> Attempt:
    return _sending(_guard(require="send", that="all(c.known for c in commands(args.x))"), script)


@trial("Characters given to `commands`", 60_000)
def commands(size: int, folder: Path) -> Attempt:
    return _running(_text(size, (f"git add src/package/module_{n}.py\n" for n in itertools.count())))


@trial("Pipes in a script given to `commands`", 1_990)
def pipes(size: int, folder: Path) -> Attempt:
    return _running("ls" + "|wc" * size)


@trial("Levels of `$(...)` in such a script", 31)
def nesting(size: int, folder: Path) -> Attempt:
    return _running("echo $(" * size + "ls" + ")" * size)


@trial("Characters in a source for `provenance`", 32_000_000)
def source(size: int, folder: Path) -> Attempt:
    return _reading_then_sending(
        _guard(provenance="send", values="args.x"), _prose(size) + "ACC-12", "ACC-12"
    )


@trial("Characters in a field, such as a name with spaces, that `provenance` takes as one value", 260)
def field(size: int, folder: Path) -> Attempt:
    name = ("Ann Lee " * size)[: size - 1] + "x"
    return _reading_then_sending(_guard(provenance="send", values="args.x"), {"name": name}, name)


def _keeping(size: int, store: Path | None) -> Attempt:
    verifier, page = _guard(store=store, provenance="send", values="args.x"), _prose(min(size, 1_000_000))

    def attempt() -> bool:
        for n in range(max(1, size // len(page))):
            verifier.finish(verifier.begin("read", {}), f"ACC-{n} {page}")
        return verifier.check("send", {"x": "ACC-0"}).allowed

    return attempt


@trial("Characters that `provenance` keeps, in results of 1,000,000, of which the first is needed", _KEPT)
def kept(size: int, folder: Path) -> Attempt:
    return _keeping(size, None)


@trial("The same on SQLite, where the larger input ends at twice the size", _KEPT)
def kept_on_sqlite(size: int, folder: Path) -> Attempt:
    return _keeping(min(size, 2 * _KEPT), folder / "state.db")


@trial("Keys in a memory store, each made by a call, up to the first denial", 1_990_000)
def keys(size: int, folder: Path) -> Attempt:
    verifier = _guard(quota="send", max=1, same="args.x")

    def attempt() -> bool:
        for n in range(size):
            if not (decision := verifier.begin("send", {"x": n})):
                return False
            verifier.finish(decision)
        return True

    return attempt


@trial("Keys that one call joins on PostgreSQL; past 32, one lock serves", 32)
def locks(size: int, folder: Path) -> Attempt:
    that = "all(latest(read, resource=x).result.open for x in args.x)"
    policy = {
        "tools": {"read": {"resource": "args.x"}, "send": {}},
        "rules": [{"require": "send", "that": that}],
    }
    verifier = Verifier.from_policy(policy, store=_postgres().new_store())
    for n in range(size):
        verifier.finish(verifier.begin("read", {"x": n}), {"open": True})
    return lambda: verifier.begin("send", {"x": list(range(size))}).allowed


@functools.cache
def _postgres() -> Server:
    """It runs until this process ends."""
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(running_server())


def _confidential() -> Verifier:
    return _guard(confidential="send", values="args.x", sources=[{"read": "result.card"}])


@trial("Characters sent under `confidential`", 1_000_000)
def sent(size: int, folder: Path) -> Attempt:
    return _reading_then_sending(_confidential(), [{"card": "4111 1111 1111 1111"}], _prose(size))


@trial("Secrets of 16 digits in one result", 60_000)
def secrets(size: int, folder: Path) -> Attempt:
    draw = random.Random(size)
    cards = [{"card": f"4{draw.randrange(10**15):015}"} for _ in range(size)]
    return _reading_then_sending(_confidential(), cards, "Hello")


@trial("Requests that wait in one session", 1_000)
def requests(size: int, folder: Path) -> Attempt:
    verifier = _guard(require="send", that="args.x < 0", effect="ask")
    return lambda: all(verifier.begin("send", {"x": n}).verdict == "ask" for n in range(size))


def _posting(check: object, folder: Path) -> Attempt:
    policy = {"version": 1, "tools": {"send": {}}, "rules": [{"require": "send", "that": "len(args.x) > 0"}]}
    (folder / "policy.yaml").write_text(json.dumps(policy))
    guard = Guard.open(folder / "policy.yaml", None, "fast", observing=False)
    app = application(guard, Access(Address.of("80"), {}), DEFAULT_MAX_BODY * MIB)
    data = json.dumps(check).encode()
    headers = [(b"host", b"127.0.0.1"), (b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": "/v1/check", "headers": headers, "query_string": b""}
    scope["client"] = ("127.0.0.1", 1)
    starts, sent = iter(range(0, len(data), _CHUNK)), []

    async def receive() -> dict[str, Any]:
        end = (start := next(starts)) + _CHUNK
        return {"type": "http.request", "body": data[start:end], "more_body": end < len(data)}

    async def send(message: Any) -> None:
        sent.append(message)

    def attempt() -> bool:
        asyncio.run(app(scope, receive, send))
        return sent[0]["status"] == 200

    return attempt


@trial("Bytes in a request to the server", 8_000_000)
def body(size: int, folder: Path) -> Attempt:
    return _posting({"tool": "send", "args": {"x": [1.5] * (size // 5 + 1)}}, folder)


@trial("Characters in the name of a session, in such a request", 1_000)
def name(size: int, folder: Path) -> Attempt:
    return _posting({"tool": "send", "args": {"x": [1]}, "session": "s" * size}, folder)


@trial("Characters in a reply: `check_reply`", 490_000)
def reply(size: int, folder: Path) -> Attempt:
    text = _prose(size)
    return _unless_refused(lambda: veritool.check_reply(text, _prose(10_000)))


@trial("Characters in a session, for `v.check_reply` to look for an amount in", 990_000)
def session(size: int, folder: Path) -> Attempt:
    verifier = _guard(quota="send", max=1)
    verifier.finish(verifier.begin("read", {}), _prose(size))
    return lambda: not verifier.check_reply("Order 0 came to $12.34.").passed
