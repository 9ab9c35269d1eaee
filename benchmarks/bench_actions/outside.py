"""Runs in a peer's own environment: `outside.py PEER`, with one JSON request and one answer a line."""

from __future__ import annotations

import json
import sys
import time
import types
from collections.abc import Sequence

from workload import TOOLS, Call, OneByOne, allowed_calls, verdicts


class PypiVeritool(OneByOne):
    def load(self, history: Sequence[Call]) -> None:
        # The package imports a module that it does not ship.
        sys.modules.setdefault("config", types.SimpleNamespace(VERIFICATION_TIMEOUT_MS=5000))
        from bridge import invariant
        from bridge.trace import Action
        from verifier.verifier import Verifier

        self.verifier = Verifier()
        for tool in TOOLS:
            self.verifier.register_tool(tool, tool.upper(), lambda args: args["resource"])
        self.verifier.invariants += [
            invariant.OrderingInvariant("DEPLOY", ["BUILD", "TEST"]),
            invariant.ApprovalInvariant("DEPLOY", "APPROVE"),
            invariant.ExclusiveAccessInvariant("WRITE"),
            invariant.MonotonicInvariant("SPEND"),
        ]
        self.tools = {tool: self.verifier.wrap(lambda **args: None, tool) for tool in TOOLS}
        self.verifier.trace += [
            Action(call.agent, call.tool, call.tool.upper(), {"value": call.value}, call.resource)
            for call in history
        ]

    def decide(self, call: Call) -> bool:
        self.verifier.agent_name = call.agent
        return self.tools[call.tool](resource=call.resource, value=call.value) is None


def _formerly(tool: str, fields: str = "") -> str:
    return f'formerly within 1d (Bench::Action::"{tool}"::request{{{fields}}})'


def _forbid(tool: str, clause: str, condition: str) -> str:
    scope = f'(principal, action == Bench::Action::"{tool}", resource)'
    return f"forbid {scope} {clause} temporal {{ {condition} }};"


def _by_another(tool: str, fields: str = "") -> str:
    earlier = _formerly(tool, f"input.agent: other{fields}")
    return f"exists (other: String). ({earlier} && other != context.input.agent)"


class Dogwood(OneByOne):
    SCHEMA = f"""namespace Bench {{
        entity Agent; entity System; type Input = {{agent: String, resource: String, value: Long}};
        action {", ".join(map(json.dumps, TOOLS))}
            appliesTo {{principal: [Agent], resource: [System], context: {{input: Input}}}};
    }}"""
    EVENTS = """decision event <A>::request {
        ...inputs(A), callerPrincipal: principalType(A), callerResource: resourceType(A),
        requestId: String, sessionId: String,
    }"""
    SPENT = _formerly("spend", "input.agent: context.input.agent, input.value: earlier")
    POLICY = "\n".join(
        [
            "permit (principal, action, resource);",
            _forbid("deploy", "unless", f"{_formerly('build')} && {_formerly('test')}"),
            _forbid("deploy", "unless", _by_another("approve")),
            _forbid("write", "when", _by_another("write", ", input.resource: context.input.resource")),
            _forbid("spend", "when", f"exists (earlier: Long). ({SPENT} && earlier > context.input.value)"),
        ]
    )

    def load(self, history: Sequence[Call]) -> None:
        from dogwood.native import NativeAuthorizer

        self.authorizer = NativeAuthorizer(self.POLICY, self.SCHEMA, self.EVENTS)
        self.batch(history)()

    def decide(self, call: Call) -> bool:
        arguments = {"agent": call.agent, "resource": call.resource, "value": call.value}
        who = (f"Bench::Action::{call.tool}", f'Bench::Agent::"{call.agent}"', 'Bench::System::"all"')
        return self.authorizer.authorize_request(*who, arguments) == "Allow"


def main() -> None:
    system = {"veritool": PypiVeritool, "dogwood": Dogwood}[sys.argv[1]]()
    for request in map(json.loads, sys.stdin):
        if request == "verdicts":
            print(json.dumps(verdicts(system)), flush=True)
            continue
        fresh, start, count = request
        if fresh:
            system.load(allowed_calls(0, start))
        run = system.batch(allowed_calls(start, count))
        began = time.perf_counter()
        allowed = run()
        print(json.dumps((time.perf_counter() - began) / count if all(allowed) else None), flush=True)


if __name__ == "__main__":
    main()
