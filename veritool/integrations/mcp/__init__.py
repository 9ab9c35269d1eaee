"""The Model Context Protocol: a guard in front of any server, and the checks as a server of their own."""

from importlib.util import find_spec

from veritool.errors import MissingExtra

# `mcp_types` came with version 2 of the SDK.
if find_spec("mcp") is None or find_spec("mcp_types") is None:
    raise MissingExtra("MCP", "mcp")
