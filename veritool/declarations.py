"""What a program declares step by step, and when that reaches its store."""

from __future__ import annotations

import functools
import threading
from typing import cast

from veritool.actions.cases import check_case
from veritool.actions.engine import Engine, EngineName
from veritool.actions.policy import Policy
from veritool.actions.rules import Invariant
from veritool.actions.tools import Tool
from veritool.store import Store


class Declarations:
    """Each step is checked at once. Until the store is first used, compiling the whole policy is put off.

    policy: as declared. A durable store may be enforcing a version that an operator applied.
    shared: others may hold the store, so nothing is put off
    """

    def __init__(self, compiled: Engine, store: Store, *, shared: bool) -> None:
        self.policy, self._store = compiled.policy, store
        self._engine_name = cast(EngineName, compiled.name)
        self._installed, self._unused = self.policy, not shared
        # Rules that came before any tool, and so could not be checked.
        self._waiting: list[Invariant] = []
        self._whole: Policy | None = None
        self._lock = threading.RLock()
        store.install(compiled)

    def add_tool(self, tool: Tool) -> None:
        with self._lock:
            policy = self.policy.with_tool(tool)
            # The rules name only actions that some tool has, so a tool with new ones rarely bears on them.
            if tool.redact or tool.adds or not self.policy.actions.isdisjoint(tool.actions):
                policy.check_rules(policy.rules)
            self._adopt(policy)

    def add_rule(self, rule: Invariant) -> None:
        with self._lock:
            if isinstance(rule, Invariant) and not self.policy.tools:
                self._waiting.append(rule)
                return
            policy = self.policy.with_rule(rule)
            policy.check_rules([rule])
            self._adopt(policy)

    def add_facts(self, text: str) -> None:
        with self._lock:
            self._install(self.policy.with_facts(text))

    def _adopt(self, policy: Policy) -> None:
        if self._unused:
            self.policy = policy
        else:
            self._install(policy)

    def _install(self, policy: Policy) -> None:
        self._store.install(Engine(policy, self._engine_name))
        self.policy = self._installed = policy

    def store(self) -> Store:
        """The store, with all that has been checked in force."""
        if self._unused:
            with self._lock:
                if self._installed is not self.policy:
                    self._install(self.policy)
                self._unused = False
        return self._store

    def in_force(self) -> Policy:
        """For a call, which no rule may miss: those that were waiting are checked and added too."""
        if self._waiting:
            with self._lock:
                if self._waiting:
                    self._install(functools.reduce(Policy.with_rule, self._waiting, self.policy))
                    self._waiting.clear()
        if self._whole is not (policy := self.policy):
            # Only now, since a case and the rules that bear on it come in any order.
            for cases in policy.cases.values():
                for name in filter(cases.get, cases):
                    check_case(policy, name)
            self._whole = policy
        return self.store().engine.policy

    def tool_names(self) -> set[str]:
        policies = self.policy, self._store.engine.policy
        return {name for policy in policies for name in (*policy.tools, *policy.cases)}
