"""The server's tools, and the check of a call's arguments against their schemas."""

from __future__ import annotations

import asyncio
import functools
import itertools
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from mcp.shared.inbound import mcp_param_headers, x_mcp_header_map
from mcp.types import JSONRPCError, JSONRPCRequest
from referencing import Registry

from veritool.actions.patterns import REGEX_SECONDS
from veritool.errors import InputError, unknown_name
from veritool.integrations.mcp.link import Link, meta_of
from veritool.integrations.mcp.plain_schema import PlainSchema
from veritool.integrations.mcp.upstream import CONNECT_SECONDS, MAX_TOOL_PAGES

# The newest protocol tells of changes only a client that has subscribed to them.
_FRESH_SECONDS = 60
_SHOWN_FAULTS, _SHOWN_CHARACTERS = 5, 300


def _pattern(validator: Any, pattern: str, value: object, schema: object) -> Iterator[ValidationError]:
    """Unlike `re`, `regex` knows ECMAScript's \\p{L}, and can be given a time limit."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=REGEX_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


@functools.cache
def _dialect(base: Any) -> Any:
    return validators.extend(base, {"pattern": _pattern})  # type: ignore[no-untyped-call]


class Schema:
    def __init__(self, schema: object) -> None:
        self._schema: dict[str, Any] = schema if isinstance(schema, dict) else {}
        properties = self._schema.get("properties")
        self._properties: dict[str, Any] = properties if isinstance(properties, dict) else {}
        self._spellings = {name.casefold(): name for name in self._properties}
        self._defaults = {
            name: about["default"]
            for name, about in self._properties.items()
            if isinstance(about, dict) and about.get("default") is not None
        }

    @functools.cached_property
    def _plain(self) -> PlainSchema | None:
        return PlainSchema.of(self._schema)

    @functools.cached_property
    def _validator(self) -> Any:
        dialect = _dialect(validators.validator_for(self._schema, default=Draft202012Validator))
        # With an empty registry, a `$ref` to another document is an error and not a download.
        return dialect(self._schema, registry=Registry())

    def check(self, arguments: Mapping[str, Any]) -> None:
        if self._plain is not None and self._plain.fits(arguments):
            return
        faults = [
            f"{error.json_path.replace('$', 'args', 1)}: {error.message[-_SHOWN_CHARACTERS:]}"
            for error in itertools.islice(self._validator.iter_errors(arguments), _SHOWN_FAULTS)
        ]
        # Some servers read names in any letter case, and would take a value that no rule has seen.
        faults += [
            f"{name!r} must be spelt {self._spellings[name.casefold()]!r}"
            for name in arguments
            if name not in self._properties and name.casefold() in self._spellings
        ]
        if faults:
            raise InputError(f"its arguments do not fit the tool's schema: {'; '.join(faults)}")

    def with_defaults(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._defaults, **arguments}

    def headers(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        return mcp_param_headers(x_mcp_header_map(self._schema), arguments)


class Catalog:
    """`on_listed` is told the names each time that the whole list has been read."""

    def __init__(self, link: Link, on_listed: Callable[[set[str]], None]) -> None:
        self._link, self._on_listed = link, on_listed
        self._schemas: dict[str, Schema] = {}
        self._fresh_until = 0.0

    def forget(self) -> None:
        self._fresh_until = 0.0

    async def schema_for(self, tool: str, arguments: Mapping[str, Any], params: Mapping[str, Any]) -> Schema:
        """The tool's schema, which the arguments fit. Only a list that has just been read may refuse."""
        if time.monotonic() < self._fresh_until:
            try:
                return self._checked(tool, arguments)
            except InputError:
                pass
        await self._read(params)
        return self._checked(tool, arguments)

    def _checked(self, tool: str, arguments: Mapping[str, Any]) -> Schema:
        if tool not in self._schemas:
            raise InputError(f"the server does not list it: {unknown_name('tool', tool, self._schemas)}")
        self._schemas[tool].check(arguments)
        return self._schemas[tool]

    async def _read(self, params: Mapping[str, Any]) -> None:
        # The newest protocol wants the client's version and capabilities on every request.
        envelope = {
            key: value for key, value in meta_of(params).items() if key.startswith("io.modelcontextprotocol/")
        }
        asked: dict[str, Any] = {"_meta": envelope} if envelope else {}
        schemas: dict[str, Schema] = {}
        for _ in range(MAX_TOOL_PAGES):
            page = await self._page(asked)
            schemas |= {tool["name"]: Schema(tool.get("inputSchema")) for tool in page["tools"]}
            if not page.get("nextCursor"):
                self._schemas, self._fresh_until = schemas, time.monotonic() + _FRESH_SECONDS
                return self._on_listed(set(schemas))
            asked = {**asked, "cursor": page["nextCursor"]}
        raise InputError(f"the server's tool list has over {MAX_TOOL_PAGES:,} pages")

    async def _page(self, params: dict[str, Any]) -> dict[str, Any]:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                request = JSONRPCRequest(jsonrpc="2.0", id=0, method="tools/list", params=params)
                answer = await self._link.ask(request)
        except TimeoutError:
            raise InputError(f"the server did not list its tools in {CONNECT_SECONDS} s") from None
        if isinstance(answer, JSONRPCError):
            raise InputError(f"the server did not list its tools: {answer.error.message}")
        return answer.result
