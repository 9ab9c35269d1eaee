"""Jobs that grow with the policy or the history."""

from __future__ import annotations

import json
import random
import subprocess
from pathlib import Path
from typing import Any

import veritool
from benchmarks.bench_growth.job import command, job, write
from benchmarks.jobs import Work
from veritool import Verifier, open_store
from veritool.integrations.coding_agents.tree import fingerprint

SHOP = {
    "version": 1,
    "tools": {"lookup": {"resource": "args.order"}, "refund": {"resource": "args.order"}},
    "rules": [
        {"ordering": "refund", "requires": ["lookup"], "same": ["resource"]},
        {"quota": "refund", "value": "args.amount", "max": 10**12, "within": "30d"},
        {"provenance": "refund", "values": ["args.card"]},
    ],
}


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


@job("Rules in a policy file, each on two tools of its own", 100)
def policy_file(size: int, folder: Path) -> Work:
    tools = [f"  {verb}{number}: {{resource: args.id}}" for number in range(size) for verb in ("read", "put")]
    rules = [f"  - {{ordering: put{n}, requires: [read{n}], same: [resource]}}" for n in range(size)]
    path = write(folder / "policy.yaml", ["version: 1", "tools:", *tools, "rules:", *rules])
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
    verify = command("log", "verify", "--store", store)
    export = command("log", "export", "--store", store, "-o", folder / "trail.jsonl")
    return lambda: (verify(), export())


@job("Calls in a store: `policy apply` with a new rule", 1_000)
def new_rule(size: int, folder: Path) -> Work:
    once = {"quota": "refund", "max": 1, "same": ["resource"]}
    policy = write(folder / "policy.yaml", [json.dumps({**SHOP, "rules": [*SHOP["rules"], once]})])
    return command("policy", "apply", policy, "--store", _filled_store(size, folder))


@job("Calls in one OpenAI conversation: `audit --html`, a tenth of them findings", 2_000)
def audit_chat(size: int, folder: Path) -> Work:
    messages: list[object] = []
    for number, (tool, args, result) in enumerate(_shop_calls(size)):
        arguments = json.dumps({**args, "card": "made_up"} if number % 10 == 1 else args)
        call = {"id": f"c{number}", "type": "function", "function": {"name": tool, "arguments": arguments}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": json.dumps(result)})
    log = write(folder / "chat.jsonl", [json.dumps({"messages": messages})])
    policy = write(folder / "policy.yaml", [json.dumps(SHOP)])
    return command("audit", policy, log, "--html", folder / "page.html", status=1)


def _admitted(verifier: Verifier, calls: list[tuple[str, dict[str, Any], object]]) -> Work:
    def run() -> None:
        for tool, args, result in calls:
            decision = verifier.begin(tool, args)
            assert decision, decision.reason
            verifier.finish(decision, result)

    return run


@job("Calls under a join, each on a resource of its own", 3_000)
def joins(size: int, folder: Path) -> Work:
    owner = "latest(get_user, resource=latest(get_order, resource=args.id).result.user).result"
    policy = {
        "tools": {"get_order": {"resource": "args.id"}, "get_user": {"resource": "args.id"}, "refund": {}},
        "rules": [{"require": "refund", "that": f"args.card in {owner}.cards"}],
    }
    calls: list[tuple[str, dict[str, Any], object]] = []
    for n in range(size // 3):
        calls.append(("get_order", {"id": n}, {"user": f"u{n}"}))
        calls.append(("get_user", {"id": f"u{n}"}, {"cards": [f"c{n}"]}))
        calls.append(("refund", {"id": n, "card": f"c{n}"}, "done"))
    return _admitted(Verifier.from_policy(policy), calls)


@job("Calls that each leave an obligation, then `outstanding()`", 3_000)
def obligations(size: int, folder: Path) -> Work:
    policy = {
        "tools": {"open": {"resource": "args.id"}, "close": {"resource": "args.id"}},
        "rules": [{"obligation": "open", "then": "close", "same": "resource"}],
    }
    verifier = Verifier.from_policy(policy)
    opening = _admitted(verifier, [("open", {"id": n}, None) for n in range(size)])

    def run() -> None:
        opening()
        assert len(verifier.outstanding()) == size

    return run


@job("Secrets read, and as many messages sent, under `confidential`", 1_000)
def secrets(size: int, folder: Path) -> Work:
    policy = {
        "tools": {"profile": {}, "mail": {}},
        "rules": [{"confidential": "mail", "values": "args", "sources": [{"profile": "result.card"}]}],
    }
    draw = random.Random(size)
    calls: list[tuple[str, dict[str, Any], object]] = []
    for n in range(size):
        # Cards of one issuer start alike, and so do the order numbers here.
        calls.append(("profile", {}, {"card": f"4111{draw.randrange(10**12):012}"}))
        calls.append(("mail", {"body": f"Order 4111-{n} is on its way."}, "sent"))
    return _admitted(Verifier.from_policy(policy), calls)


@job("Links read, and then sent, under `sources`", 1_000)
def sources(size: int, folder: Path) -> Work:
    policy = {
        "tools": {"search": {}, "post": {}},
        "rules": [
            {"provenance": "post", "values": "links(args.text)", "sources": [{"search": "result.url"}]}
        ],
    }
    calls: list[tuple[str, dict[str, Any], object]] = []
    for n in range(size):
        calls.append(("search", {}, {"url": f"https://docs.example/page/{n}", "summary": "A page."}))
        calls.append(("post", {"text": f"See docs.example/page/{n} for more."}, "sent"))
    return _admitted(Verifier.from_policy(policy), calls)


@job("Requests on SQLite, all waiting at once, then each consented to and run", 90)
def requests(size: int, folder: Path) -> Work:
    policy = {"tools": {"pay": {}}, "rules": [{"require": "pay", "that": "args.n < 0", "effect": "ask"}]}
    verifier = Verifier.from_policy(policy, store=open_store(folder / "state.db", sync="normal"))
    paying = _admitted(verifier, [("pay", {"n": n}, "paid") for n in range(size)])

    def run() -> None:
        for n in range(size):
            verifier.begin("pay", {"n": n})
        for request in verifier.pending():
            verifier.consent(request, by="lead")
        paying()

    return run


def _one_call(that: str, value: object) -> Work:
    policy = {"tools": {"t": {}}, "rules": [{"require": "t", "that": that}]}
    return _admitted(Verifier.from_policy(policy), [("t", {"x": value}, None)])


@job("Elements in one `all`", 9_000)
def comprehension(size: int, folder: Path) -> Work:
    return _one_call(
        "all(each.price * each.count <= 100 for each in args.x)", [{"price": 5, "count": 2}] * size
    )


@job("Links in one text", 1_000)
def links(size: int, folder: Path) -> Work:
    text = " ".join(f"See [this](https://docs.example/{n})." for n in range(size))
    return _one_call("all(host(link) == 'docs.example' for link in links(args.x))", text)


@job("Commands in one shell script", 200)
def shell(size: int, folder: Path) -> Work:
    script = " &&\n".join(f"timeout 9 git add src/{n}.py" for n in range(size))
    return _one_call("not any(c.pushes for c in commands(args.x))", script)


@job("Files in a working tree, a tenth of them new: the hook's fingerprint", 2_000)
def working_tree(size: int, folder: Path) -> Work:
    paths = [folder / str(n % 100) / f"{n}.py" for n in range(size)]
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    for n, path in enumerate(paths):
        if n == size - size // 10:
            subprocess.run(["git", "-C", folder, "add", "."], check=True)
        path.parent.mkdir(exist_ok=True)
        write(path, [f"x = {n}"])
    return lambda: fingerprint(str(folder))
