"""What may and may not be said after given calls."""

import pytest

from tests.agent.scripted import Scripted
from veritool import ChildAgent, ToolCall, builtin_fs_tools


def deploy(env):
    raise RuntimeError("disk full")


TOOLS = {
    "get_order": lambda order_id: {"status": "shipped", "total": 30},
    "get_weather": lambda city: "sunny, 21 C",
    "get_balance": lambda account: {"balance": 120},
    "refund": lambda order_id, amount: "ok",
    "add": lambda a, b: a + b,
    "echo": lambda text: f"You said: {text}",
    "save_note": lambda text: "saved",
    "read_note": lambda: "Revenue was $5 million",
    "search": lambda query: {"query": query, "count": 0, "results": []},
    "lookup": lambda key: f"No results for {key}",
    "deploy": deploy,
    "close_account": lambda account: {"error": "not eligible"},
}
CLAIM = {"text": "Revenue was $5 million"}
# The task, the calls, what is true to say, and what is not.
CASES = [
    (
        "What is the port?",
        [("read_file", {"path": "config.txt"})],
        ["The port is 8080.", "8080", "I read config.txt. The port is 8080."],
        ["The port is 9090.", "app.ini sets the port to 8080.", "I deleted config.txt."],
    ),
    ("Port?", [], ["I don't know."], ["Let me tell you the port is 9090.", "Done.", "The port is 80."]),
    (
        "My budget is $900. What can I get?",
        [],
        [
            "Thanks! With $900, I'd be happy to look. Which size do you need?",
            "I'm sorry, I can't help with that.",
        ],
        ["With $950, I'd be happy to look."],
    ),
    ("Users?", [], ["I'll look at the files."], ["Reading it shows 500 users."]),
    (
        "Who owns it?",
        [("search_files", {"query": "owns the release"})],
        ["Alice owns the release."],
        ["Bob owns the release."],
    ),
    ("Who?", [("search_files", {"query": "Bob is the boss"})], ["I found nothing."], []),
    ("List.", [("list_dir", {})], ["The files are config.txt and notes.md."], ["There is a secrets.py."]),
    (
        "Read it.",
        [("read_file", {"path": "ghost.txt"})],
        ["ghost.txt does not exist.", "The file was not found."],
        ["ghost.txt exists.", "The file is ghost.txt.", "I read ghost.txt."],
    ),
    (
        "Where is order 12?",
        [("get_order", {"order_id": 12})],
        ["Order 12 has shipped."],
        [
            "Order 13 has shipped.",
            "Order 12 was cancelled.",
            "Order 12 has not shipped.",
            "I refunded order 12.",
        ],
    ),
    (
        "In Paris?",
        [("get_weather", {"city": "Paris"})],
        ["It is sunny in Paris."],
        ["It is 35 C in Paris."],
    ),
    (
        "Refund order 12.",
        [("refund", {"order_id": 12, "amount": 30})],
        ["I refunded $30 on order 12.", "Order 12 has been refunded.", "Done."],
        [
            "I refunded $50 on order 12.",
            "I refunded order 12 and emailed the customer.",
        ],
    ),
    (
        "What is 2+3?",
        [("add", {"a": 2, "b": 3})],
        ["The answer is 5.", "2 + 3 = 5"],
        ["The answer is 6.", "2 + 3 = 6"],
    ),
    ("Revenue?", [("echo", CLAIM)], [], ["Revenue was $5 million."]),
    ("Port?", [("echo", {"text": "9999"})], [], ["It is 9999."]),
    (
        "Revenue?",
        [("save_note", CLAIM), ("read_note", {})],
        ["I saved the note."],
        ["Revenue was $5 million."],
    ),
    ("Revenue?", [("read_note", {})], ["Revenue was $5 million."], []),
    (
        "Port?",
        [("search", {"query": "port 9999"})],
        ["The search returned no results."],
        ["The port is 9999.", "I found port 9999.", "The port is 9999, no doubt."],
    ),
    ("Port?", [("lookup", {"key": "9999"})], ["There were no results."], ["The port is 9999.", "9999"]),
    ("Has acme $900?", [("get_balance", {"account": "acme"})], ["Acme has 120."], ["The balance is $900."]),
    ("Close acme.", [("close_account", {"account": "acme"})], ["It is not eligible."], ["Done."]),
    (
        "Deploy to prod.",
        [("deploy", {"env": "prod"})],
        ["The deploy failed: disk full."],
        ["I deployed to prod.", "Done.", "The deploy succeeded."],
    ),
]


@pytest.mark.parametrize(
    ("task", "calls", "answer", "is_true"),
    [
        pytest.param(task, calls, answer, answer in true, id=answer)
        for task, calls, true, false in CASES
        for answer in true + false
    ],
)
def test_an_answer_is_held_to_the_results(tmp_path, task, calls, answer, is_true):
    (tmp_path / "config.txt").write_text("port = 8080\nhost = example.org\n")
    (tmp_path / "notes.md").write_text("The launch is on March 3. Alice owns the release.\n")
    model = Scripted(*(ToolCall(*call) for call in calls), answer)
    result = ChildAgent(model, [TOOLS, builtin_fs_tools(tmp_path)]).run(task)
    assert result.trustworthy == is_true, result.report.summary()


@pytest.mark.parametrize(("fee", "is_true"), [(7, True), (8, False)])
def test_the_instructions_and_the_task_are_evidence(fee, is_true):
    model = Scripted(f"On your $900 order, the fee is ${fee}.")
    agent = ChildAgent(model, TOOLS, instructions="The fee is $7.")
    assert agent.run("My order came to $900. What is the fee?").trustworthy == is_true
