"""An MCP server whose tools end in each way that a tool can."""

import os
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", log_level="CRITICAL")


@server.tool()
def stock(name: str, depot: str = "north") -> dict[str, Any]:
    """How many there are."""
    return {"name": name, "depot": depot, "count": 42}


@server.tool()
def end(how: str) -> int:
    if how == "refuse":
        raise ToolError("closed today")
    if how == "die":
        os._exit(1)
    return {"well": os.getpid()}[how]


server.run()
