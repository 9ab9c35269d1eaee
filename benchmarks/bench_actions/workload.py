"""The calls that every system is given. The peers' environments load this too, so it needs no package."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

AGENTS = [f"agent-{number}" for number in range(8)]
RESOURCES = [f"resource-{number}" for number in range(50)]
TOOLS = ("build", "test", "approve", "deploy", "write", "spend")
RULES: list[dict[str, Any]] = [
    {"ordering": "DEPLOY", "requires": ["BUILD", "TEST"]},
    {"approval": "DEPLOY", "by": "APPROVE"},
    {"exclusive": "WRITE", "hold": "release"},
    {"monotonic": "SPEND"},
]
# An agent makes this many calls in a row.
TURN = 60


class Call(NamedTuple):
    tool: str
    agent: str
    resource: str
    value: int


class System(Protocol):
    def load(self, history: Sequence[Call]) -> None:
        """Start afresh from these calls, all of which are allowed."""

    def decide(self, call: Call) -> bool:
        """Check the call, and record it if it is allowed."""

    def batch(self, calls: Sequence[Call]) -> Callable[[], object]:
        """What is timed: all of these calls, checked and recorded."""


def allowed_calls(start: int, count: int) -> list[Call]:
    """A stretch of one endless history in which every call is allowed, with each tool equally often."""
    opening = [("build", 0), ("test", 0), ("approve", 0), ("approve", 1)]
    calls = []
    for number in range(start, start + count):
        tool, agent = opening[number] if number < len(opening) else (TOOLS[number % 6], number // TURN % 8)
        own = RESOURCES[agent::8]
        calls.append(Call(tool, AGENTS[agent], own[number // 6 % len(own)], number))
    return calls


def denied_calls(count: int) -> list[Call]:
    """Writes to a resource that the first agent holds."""
    held = next(call for call in allowed_calls(0, 12) if call.tool == "write")
    return [held._replace(agent=AGENTS[1])] * count


def probes() -> Iterator[tuple[list[Call], Call]]:
    """Histories, each with one more call that may break any of the rules."""
    chance = random.Random(0)
    for length in (0, 1, 2, 3, 4, 30, 200):
        for tool in ("deploy", "write", "spend"):
            for agent in AGENTS[:2]:
                yield (
                    allowed_calls(0, length),
                    Call(tool, agent, chance.choice(RESOURCES[:2]), chance.randrange(120)),
                )


def verdicts(system: System) -> list[bool]:
    found = []
    for history, call in probes():
        system.load(history)
        found.append(system.decide(call))
    return found


class OneByOne:
    def decide(self, call: Call) -> bool:
        raise NotImplementedError

    def batch(self, calls: Sequence[Call]) -> Callable[[], object]:
        return lambda: [self.decide(call) for call in calls]
