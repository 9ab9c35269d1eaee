"""Which of the basic scenarios' bad calls each system stops, and which good ones."""

from __future__ import annotations

import json
from collections.abc import Iterator

from benchmarks.bench_actions import rego
from benchmarks.bench_actions.opa import Server
from benchmarks.report import table
from tools.toolchain import ROOT
from veritool.files.yaml import parse_yaml
from veritool.testing import load_cases, play

SCENARIOS = ROOT / "tests" / "scenarios" / "basic.yaml"


def _opa_verdicts(server: Server, remembers: bool) -> Iterator[bool]:
    for case in parse_yaml(SCENARIOS.read_text()):
        server.install("scenario", rego.history_policy("scenario", case["policy"]["rules"]))
        history = []
        for step in case["steps"]:
            tool, args = case["policy"]["tools"][step["tool"]], step.get("args", {})
            resource = args.get(tool.get("resource", "").removeprefix("args."), "")
            call = {
                "action": tool.get("action"),
                "agent": step.get("agent", ""),
                "resource": resource,
                **args,
            }
            allowed = server.allows("scenario", json.dumps({**call, "history": history}))
            history += [call] if allowed and remembers else []
            yield allowed


def section(server: Server) -> str:
    cases = load_cases(SCENARIOS)
    good = [step.get("expect") != "deny" for case in cases for step in case.steps]
    systems = {
        "veritool": [decision.allowed for case in cases for _, decision in play(case)],
        "OPA, given the history": list(_opa_verdicts(server, remembers=True)),
        "OPA, stateless": list(_opa_verdicts(server, remembers=False)),
    }
    rows = []
    for name, allowed in systems.items():
        stopped = [is_good for is_good, passed in zip(good, allowed, strict=True) if not passed]
        rows.append(
            (
                name,
                f"{stopped.count(False)} of {good.count(False)}",
                f"{stopped.count(True)} of {good.count(True)}",
            )
        )
    return (
        f"### Detection\n\nThe {len(cases)} cases of `tests/scenarios/basic.yaml`. Stateless OPA has the\n"
        "same Rego and sees only the pending call, so it must deny every deploy or else allow them all.\n\n"
        + table(("System", "Bad calls stopped", "Good calls stopped"), rows)
    )
