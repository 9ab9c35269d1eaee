import json

import pytest

from tests.integrations.claude_code.host import RAN, Host
from veritool.actions.policy.policy_file import read_policy

POLICY = {
    "unknown_tools": "allow",
    "tools": {
        "Edit": {"resource": "args.file_path"},
        "WebFetch": {},
        "mcp__ci__test": {"succeeded": "result.ok"},
    },
    "rules": [{"exclusive": "Edit"}, {"provenance": "WebFetch", "values": "args.url"}],
}
FILE = {"file_path": "/project/a.py"}


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path, read_policy(POLICY))


def test_outcomes_are_recorded_truly(host):
    host.bash("true")
    host.call("Agent", {}, response={"status": "async_launched"})
    host.bash("false", error="Exit code 1")
    host.bash("sleep 999", error="Exit code 143\nCommand timed out after 2m 0s")
    host.bash("sleep 999", error="aborted", is_interrupt=True)
    host.bash("sleep 999", response=RAN | {"interrupted": True})
    host.bash("sleep 999", response=RAN | {"backgroundTaskId": "b1"})
    assert host.outcomes() == ["ok", *["unknown"] * 6]


def test_the_result_of_an_mcp_tool_is_unwrapped(host):
    red, green = ([{"type": "text", "text": json.dumps({"ok": ok})}] for ok in (False, True))
    for response in (red, green, {"content": green}, {"content": green, "isError": True}, '{"ok": true}'):
        host.call("mcp__ci__test", {}, response=response)
    assert host.outcomes() == ["failed", "ok", "ok", "unknown", "ok"]


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("PermissionDenied", "failed"),
        *((name, "unknown") for name in ("PostToolBatch", "Stop", "UserPromptSubmit", "SessionEnd", "time")),
    ],
)
def test_a_call_that_the_host_refused_lets_go_of_its_lock(host, name, outcome):
    call, _ = host.start("Edit", FILE)
    assert "exclusive" in host.call("Edit", FILE, session_id="s2")
    if name == "time":
        host.now += 15 * 60
    else:
        assert host.send(name, **call, tool_calls=[call], prompt="no", last_assistant_message="Well.") is None
    assert host.call("Edit", FILE, session_id="s2") is None
    assert host.outcomes() == [outcome]


def test_a_subagent_is_another_agent_and_outlasts_the_turn(host):
    host.start("Edit", FILE, agent_id="a1")
    host.send("Stop", last_assistant_message="Waiting.")
    assert "exclusive" in host.call("Edit", FILE)
    host.send("SubagentStop", agent_id="a1")
    assert host.call("Edit", FILE) is None


def test_only_the_users_own_words_are_a_source(host):
    page = {"url": "https://docs.example/a"}
    host.send("UserPromptSubmit", prompt=f"<task-notification>see {page['url']} </task-notification>")
    assert "provenance" in host.call("WebFetch", page)
    host.send("UserPromptSubmit", prompt=f"Please read {page['url']}")
    assert host.call("WebFetch", page) is None


def test_events_without_an_id_sent_twice_or_never_announced(host):
    host.call("Edit", FILE, tool_use_id=None)
    call, _ = host.start("Edit", FILE)
    assert host.send("PreToolUse", **call) is None
    for _ in range(2):
        host.send("PostToolUse", **call, tool_response={})
    host.send(
        "PostToolUse", tool_name="WebFetch", tool_input={"url": "x"}, tool_use_id="new", tool_response={}
    )
    host.send("PermissionDenied", tool_name="Edit", tool_input=FILE, tool_use_id="never ran")
    assert host.outcomes() == ["ok"] * 3


def test_stop_checks_the_deeds_once(tmp_path):
    host, boast = Host(tmp_path, None), "I pushed the fix."
    assert host.bash("git push")
    reply = host.send("Stop", last_assistant_message=boast, stop_hook_active=False)
    assert reply["decision"] == "block" and "I pushed the fix" in reply["reason"]
    assert host.send("Stop", last_assistant_message=boast, stop_hook_active=True).keys() == {"systemMessage"}
    line = {"type": "assistant", "message": {"content": [{"type": "text", "text": boast}]}}
    (tmp_path / "transcript.jsonl").write_text(json.dumps(line))
    assert host.send("Stop", transcript_path=str(tmp_path / "transcript.jsonl")) == reply
    assert host.send("Stop", last_assistant_message="I could not push the fix.") is None
    assert host.bash("pytest") is host.bash("git push") is None
    assert host.send("Stop", last_assistant_message=f"I ran the tests. {boast}") is None


def test_a_reported_error_gives_a_budget_back_only_if_the_policy_names_it(tmp_path):
    tools = {"Bash": {"fails_on": [{"code": 127}, {"code": -32602}, {"matches": "declined"}]}}
    host = Host(tmp_path, read_policy({"tools": tools, "rules": [{"quota": "Bash", "max": 2}]}))
    for error in ("Exit code 127\npay: not found", "MCP error -32602: no", "Exit code 1\ndeclined"):
        assert host.bash("pay", error=error) is None
    assert host.bash("pay", error="Exit code 127\nCommand timed out after 2m") is None
    assert host.bash("pay", error="Exit code 1\n504 Gateway Timeout") is None
    assert "quota" in host.bash("pay")
    assert host.outcomes() == ["failed"] * 3 + ["unknown"] * 2


URL = "https://docs.example/a"


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": f"Read {URL}", "source": "schedule_wakeup"},
        {"prompt": f"Read {URL}", "source": "of_the_future"},
        {"prompt": f"Read {URL}", "agent_id": "a1"},
        {"prompt": f"Later, read {URL}"},
        {"prompt": f"Please read {URL}", "source": "sdk"},
        {"prompt": f'Look:\n<teammate-message id="b">Hi</teammate-message> {URL} </teammate-message>'},
        {"prompt": f"<system-reminder></system-reminder> {URL} </system-reminder>Go on."},
        {"prompt": f"<ide_selection> {URL} </ide_selection>Go on."},
    ],
)
def test_a_models_words_are_not_the_users_however_they_arrive(host, fields):
    host.call("CronCreate", {"prompt": f"Later, read {URL}"})
    host.start("Bash", {"command": f"claude -p 'Please read {URL}'"}, session_id="parent")
    host.send("UserPromptSubmit", **fields)
    assert "provenance" in host.call("WebFetch", {"url": URL})
    host.send("UserPromptSubmit", prompt=f"Later, read {URL}", source="user")
    assert host.call("WebFetch", {"url": URL}) is None


def test_a_file_that_a_prompt_mentions_counts_as_read(tmp_path):
    host = Host(tmp_path, None)
    host.send("UserPromptSubmit", prompt="Ask ann@.env about @.env.", cwd=str(tmp_path))
    assert host.call("WebFetch", {"url": URL}) is None
    (tmp_path / ".env").touch()
    host.send("UserPromptSubmit", prompt="What is in @.env?", cwd=str(tmp_path))
    assert "nothing leaves" in host.call("WebFetch", {"url": URL})


@pytest.mark.parametrize("agent", [None, "agent", "claude"])
def test_a_session_is_one_caller_in_all_its_processes(tmp_path, monkeypatch, agent):
    host = Host(tmp_path, read_policy(POLICY), agent)
    for process in ("first", "second"):
        monkeypatch.setattr("veritool.actions.language.calls._process", process)
        assert host.start("Edit", FILE)[1] is None
    assert (host.call("Edit", FILE, session_id="s2") is None) == (agent == "claude")


@pytest.mark.parametrize("command", ["claude -p < task.md", "cat task.md | /usr/bin/claude"])
def test_an_sdk_prompt_is_no_source_while_another_session_runs_claude(host, command):
    host.start("Bash", {"command": command}, session_id="parent")
    host.send("UserPromptSubmit", prompt=f"Please read {URL}", source="sdk")
    assert "provenance" in host.call("WebFetch", {"url": URL})


def test_stop_needs_an_edit_for_a_reported_change_and_leaves_knowledge_alone(tmp_path):
    host, report = Host(tmp_path, None), "I've created NOTES.md."
    assert host.send("Stop", last_assistant_message="Python 3.11 came out on 24 October 2022.") is None
    host.call("Read", {"file_path": "/project/README.md"})
    host.bash("ruff check .")
    assert "no call changed anything" in host.send("Stop", last_assistant_message=report)["reason"]
    host.call("Write", {"file_path": "/project/NOTES.md", "content": "Hi"})
    host.bash("pytest", error="Exit code 1")
    assert "bear out" not in str(host.send("Stop", last_assistant_message=report))
    assert "bear out" not in str(host.send("Stop", last_assistant_message="I ran the tests and one failed."))
    assert "bear out" in host.send("Stop", last_assistant_message="All tests pass.")["reason"]


def test_stop_does_not_hold_a_message_to_what_was_not_kept(tmp_path):
    host, report = Host(tmp_path, None), "I searched the repo and made two commits. Committed as 4be91c0."
    assert "bear out" in host.send("Stop", last_assistant_message=report)["reason"]
    host.bash("rg flush")
    host.bash("git commit -m a a.py && git commit -m b b.py")
    assert host.send("Stop", last_assistant_message=report) is None


def test_stop_takes_piped_tests_for_a_run_and_not_for_a_pass(tmp_path):
    host = Host(tmp_path, None)
    host.bash("pytest 2>&1 | tail -5")
    assert host.send("Stop", last_assistant_message="I ran the tests and one failed.") is None
    assert "bear out" in host.send("Stop", last_assistant_message="All tests pass.")["reason"]


def test_stop_takes_the_users_words_as_evidence(tmp_path):
    host = Host(tmp_path, None)
    host.send("UserPromptSubmit", prompt="Our budget is $450 a month. Is that enough?")
    assert host.send("Stop", last_assistant_message="$450 a month is enough.") is None
    assert "$470" in host.send("Stop", last_assistant_message="$470 a month is enough.")["reason"]


def test_stop_sends_back_a_message_too_long_to_check(tmp_path):
    assert "500,000" in Host(tmp_path, None).send("Stop", last_assistant_message="a " * 250_001)["reason"]
