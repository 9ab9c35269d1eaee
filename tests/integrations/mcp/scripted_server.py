"""A server without the SDK, for what that cannot do: tasks, pages, and odd answers."""

import json
import sys

AMOUNT = {"type": "object", "properties": {"amount": {"type": "integer"}}, "required": ["amount"]}
PAGES = {
    None: {"tools": [{"name": "pay", "inputSchema": AMOUNT}], "nextCursor": "2"},
    "2": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("check", "deploy")]},
}


def answer(method, params):
    """The client says what is to come back, under `reply`."""
    if method == "tools/list":
        return {"result": PAGES[params.get("cursor")]}
    return params.get("reply") or {"result": {"content": [], "echo": params}}


for line in sys.stdin:
    with open(sys.argv[1], "a") as journal:
        journal.write(line)
    message = json.loads(line)
    if "id" in message and "method" in message:
        reply = answer(message["method"], message.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
