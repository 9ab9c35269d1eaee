import os
import sys
from pathlib import Path

import pytest

from tests.agent.scripted import Scripted
from veritool import ChildAgent, InputError, MCPServer, ToolCall, mcp_tools

pytestmark = pytest.mark.frameworks

COMMAND = [sys.executable, Path(__file__).with_name("shop_server.py")]


def test_a_servers_tools_serve_an_agent_and_the_server_stops():
    with MCPServer(COMMAND) as server:
        tools = mcp_tools(server)
        model = Scripted(ToolCall("stock", {"name": "bolts"}), "The count of bolts is 42.")
        result = ChildAgent(model, tools).run("How many bolts?")
        process = tools[1](how="well")
    assert result.trustworthy and result.calls[0].args == {"name": "bolts", "depot": "north"}
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_only_a_reported_error_is_known_to_have_failed():
    model = Scripted(*(ToolCall("end", {"how": how}) for how in ("refuse", "crash", "die")), "I don't know.")
    with MCPServer(COMMAND) as server:
        result = ChildAgent(model, mcp_tools(server)).run("?")
    assert [call.outcome for call in result.calls] == ["failed", "unknown", "unknown"]


@pytest.mark.parametrize(
    "command", ["./no-such-program", [sys.executable, "-c", ""], [sys.executable, "-c", "open(0).read()"]]
)
def test_a_server_that_does_not_start_is_named(command):
    with pytest.raises(InputError, match="did not start"):
        mcp_tools(MCPServer(command, timeout=0.5))
