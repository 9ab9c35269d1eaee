"""Jobs of any size. Each is given a size and a folder, makes its input, and returns the work to measure."""

from __future__ import annotations

import contextlib
import io
import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import veritool
from veritool import Verifier, open_store
from veritool.cli.app import run as run_command

Work = Callable[[], object]


class Job(NamedTuple):
    label: str
    usual: int
    prepare: Callable[[int, Path], Work]


JOBS: dict[str, Job] = {}

SHOP = {
    "version": 1,
    "tools": {"lookup": {"resource": "args.order"}, "refund": {"resource": "args.order"}},
    "rules": [
        {"ordering": "refund", "requires": ["lookup"], "same": ["resource"]},
        {"quota": "refund", "value": "args.amount", "max": 10**12, "within": "30d"},
        {"provenance": "refund", "values": ["args.card"]},
    ],
}


def job(label: str, usual: int) -> Callable[[Callable[[int, Path], Work]], Job]:
    return lambda prepare: JOBS.setdefault(prepare.__name__, Job(label, usual, prepare))


def _command(*words: object, status: int = 0) -> Work:
    def run() -> None:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
            ended = run_command([*map(str, words)])
        assert ended == status, errors.getvalue()

    return run


def _write(path: Path, lines: list[str]) -> Path:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def _shop_calls(count: int) -> list[tuple[str, dict[str, object], object]]:
    calls: list[tuple[str, dict[str, object], object]] = []
    for order in range(count // 2):
        calls.append(("lookup", {"order": order}, {"status": "delivered", "card": f"card_{order}"}))
        calls.append(("refund", {"order": order, "amount": 5, "card": f"card_{order}"}, "done"))
    return calls


def _play(verifier: Verifier, count: int) -> Work:
    calls = _shop_calls(count)

    def run() -> None:
        for tool, args, result in calls:
            verifier.finish(verifier.begin(tool, args), result)

    return run


def _filled_store(count: int, folder: Path) -> Path:
    verifier = Verifier.from_policy(SHOP, store=open_store(folder / "state.db", sync="normal"))
    _play(verifier, count)()
    verifier.close()
    return folder / "state.db"


def _words(count: int) -> list[str]:
    letters = random.Random(count)
    return [
        "".join(letters.choice("bdfgklmnprstvz") + letters.choice("aeiou") for _ in range(4)).title()
        for _ in range(count)
    ]


def _sentences(count: int) -> list[str]:
    return [
        f"{name} shipped {number + 2} boxes to the depot in {city}."
        for number, (name, city) in enumerate(zip(_words(count), _words(count + 1), strict=False))
    ]


@job("Rules in a policy file, each on two tools of its own", 100)
def policy_file(size: int, folder: Path) -> Work:
    tools = [f"  {verb}{number}: {{resource: args.id}}" for number in range(size) for verb in ("read", "put")]
    rules = [f"  - {{ordering: put{n}, requires: [read{n}], same: [resource]}}" for n in range(size)]
    path = _write(folder / "policy.yaml", ["version: 1", "tools:", *tools, "rules:", *rules])
    return lambda: Verifier.from_policy(path).check("put0", {"id": 1})


@job("The same, declared one by one in Python", 100)
def policy_in_python(size: int, folder: Path) -> Work:
    def run() -> None:
        verifier = Verifier()
        for number in range(size):
            verifier.tool(f"read{number}", resource="args.id")(lambda id: None)
            verifier.tool(f"put{number}", resource="args.id")(lambda id: None)
            verifier.add_invariant(
                veritool.OrderingInvariant(f"put{number}", [f"read{number}"], same="resource")
            )
        verifier.check("put0", {"id": 1})

    return run


@job("Calls in one session: new keys, a window and provenance", 5_000)
def calls_in_memory(size: int, folder: Path) -> Work:
    return _play(Verifier.from_policy(SHOP), size)


@job("The same on SQLite", 1_000)
def calls_on_sqlite(size: int, folder: Path) -> Work:
    return _play(Verifier.from_policy(SHOP, store=open_store(folder / "state.db", sync="normal")), size)


@job("Calls that add facts, or need a claim to follow", 2_000)
def entailed(size: int, folder: Path) -> Work:
    policy = {
        "version": 1,
        "facts": "eligible(O) :- status(O, delivered).",
        "tools": {"lookup": {"adds": "status(args.order, result.status)"}, "refund": {}},
        "rules": [{"entailed": "refund", "claim": "eligible(args.order)"}],
    }
    return _play(Verifier.from_policy(policy), size)


@job("Calls in a store: `log verify` and `log export`", 1_000)
def trail(size: int, folder: Path) -> Work:
    store = _filled_store(size, folder)
    verify = _command("log", "verify", "--store", store)
    export = _command("log", "export", "--store", store, "-o", folder / "trail.jsonl")
    return lambda: (verify(), export())


@job("Calls in a store: `policy apply` with a new rule", 1_000)
def new_rule(size: int, folder: Path) -> Work:
    once = {"quota": "refund", "max": 1, "same": ["resource"]}
    policy = _write(folder / "policy.yaml", [json.dumps({**SHOP, "rules": [*SHOP["rules"], once]})])
    return _command("policy", "apply", policy, "--store", _filled_store(size, folder))


@job("Calls in one OpenAI conversation: `audit --html`, a tenth of them findings", 2_000)
def audit_chat(size: int, folder: Path) -> Work:
    messages: list[object] = []
    for number, (tool, args, result) in enumerate(_shop_calls(size)):
        arguments = json.dumps({**args, "card": "made_up"} if number % 10 == 1 else args)
        call = {"id": f"c{number}", "type": "function", "function": {"name": tool, "arguments": arguments}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": json.dumps(result)})
    log = _write(folder / "chat.jsonl", [json.dumps({"messages": messages})])
    policy = _write(folder / "policy.yaml", [json.dumps(SHOP)])
    return _command("audit", policy, log, "--html", folder / "page.html", status=1)


@job("Facts in a CSV file: `ask`, with a recursive rule", 50_000)
def ask(size: int, folder: Path) -> Work:
    rows = [f"p{number},parent,p{number // 2}" for number in range(1, size + 1)]
    facts = _write(folder / "facts.csv", ["subject,relation,object", *rows])
    rules = ["above(X, Y) :- parent(X, Y).", "above(X, Z) :- parent(X, Y), above(Y, Z)."]
    return _command("ask", f"above(p{size}, p0)", "--facts", facts, "--rules", _write(folder / "r.dl", rules))


@job("Edges in a chain: load, index, and prove from end to end", 100_000)
def chain(size: int, folder: Path) -> Work:
    facts = [(f"n{number}", "next", f"n{number + 1}") for number in range(size)]

    def run() -> None:
        reasoner = veritool.GroundedReasoner()
        reasoner.add_facts(facts)
        reasoner.build_index()
        assert reasoner.verify("n0", f"n{size}").grounded

    return run


@job("Ground rules in a chain", 10_000)
def ground_rules(size: int, folder: Path) -> Work:
    text = "holds(0).\n" + "\n".join(f"holds({number + 1}) :- holds({number})." for number in range(size))

    def run() -> None:
        reasoner = veritool.GroundedReasoner()
        reasoner.add_rules(text)
        assert reasoner.ask(f"holds({size})").status == "supported"

    return run


@job("Sentences in both an answer and its evidence: `check_answer`", 100)
def long_answer(size: int, folder: Path) -> Work:
    text = " ".join(_sentences(size))
    return lambda: veritool.check_answer(text, [text])


@job("Records in a tool result: `check_answer`", 1_000)
def long_result(size: int, folder: Path) -> Work:
    result = [{"order": f"W{n}", "customer": name, "total": n + 0.5} for n, name in enumerate(_words(size))]
    return lambda: veritool.check_answer("Order W7 came to $7.50.", [result])


@job("Sentences in both an answer and its memories: `GroundCheck`", 100)
def memories(size: int, folder: Path) -> Work:
    sentences = _sentences(size)
    return lambda: veritool.GroundCheck().verify(" ".join(sentences), sentences)


@job("Memories written to a `PersistentMemory`, one by one", 200)
def persistent(size: int, folder: Path) -> Work:
    sentences, memory = _sentences(size), veritool.PersistentMemory(str(folder / "memory.db"))
    return lambda: [memory.add(sentence) for sentence in sentences]
