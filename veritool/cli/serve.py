"""`veritool serve`: the guard over HTTP, for agents in any language."""

from __future__ import annotations

import logging
from importlib.util import find_spec
from typing import Annotated

import typer

from veritool.actions.language.calls import DEFAULT_AGENT
from veritool.cli.arguments import (
    EngineChoice,
    EngineOption,
    ObserveOption,
    OptionalStore,
    PolicyArgument,
    TokensOption,
    WebhookOption,
)
from veritool.errors import MissingExtra

# In MiB.
DEFAULT_MAX_BODY = 8


def command(
    policy: PolicyArgument,
    store: OptionalStore = None,
    listen: Annotated[
        str, typer.Option(metavar="[HOST:]PORT", help="Beyond loopback it needs VERITOOL_TOKEN or --tokens.")
    ] = "8000",
    tokens: TokensOption = None,
    webhook: WebhookOption = None,
    observe: ObserveOption = False,
    engine: EngineOption = EngineChoice.fast,
    max_body: Annotated[
        int, typer.Option(min=1, metavar="MIB", help="The limit on a request's body.")
    ] = DEFAULT_MAX_BODY,
) -> None:
    """Check tool calls over HTTP, and serve a page for the people who watch over them."""
    if not all(map(find_spec, ("starlette", "uvicorn", "prometheus_client"))):
        raise MissingExtra("veritool serve", "serve")
    import asyncio

    from uvicorn.loops.auto import auto_loop_factory

    from veritool.server import listening
    from veritool.server.access import Bearer, read_access
    from veritool.server.app import application
    from veritool.server.bodies import MIB
    from veritool.server.guard import Guard
    from veritool.server.webhook import Webhook, telling

    logging.basicConfig(format="veritool: %(message)s", level=logging.WARNING)
    access = read_access(listen, tokens, Bearer("agent", DEFAULT_AGENT))
    receiver = None if webhook is None else Webhook.of(webhook)
    guard = Guard.open(policy, store, engine.value, observing=observe)
    try:
        with (
            telling(receiver, guard, whole_store=True),
            asyncio.Runner(loop_factory=auto_loop_factory()) as runner,
        ):
            app = application(guard, access, max_body * MIB)
            runner.run(listening.listen(app, access.address, f"serving {policy}"))
    finally:
        guard.verifier.close()
