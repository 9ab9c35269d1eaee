"""What a program declares step by step, and when that reaches its store."""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from veritool.actions.engine.engine import Engine, EngineName
from veritool.actions.engine.violations import Violation
from veritool.actions.language.capture import SCALARS
from veritool.actions.policy.cases import check_case
from veritool.actions.policy.checks import check_rules
from veritool.actions.policy.policy import Policy
from veritool.actions.policy.rules import Invariant
from veritool.actions.policy.tools import Tool
from veritool.errors import PolicyError
from veritool.store.base import Store

if TYPE_CHECKING:
    from veritool.guard.named_results import Returns
    from veritool.guard.naming import Naming
    from veritool.guard.signatures import Signature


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
        self.signatures: dict[str, Signature] = {}
        self._results: dict[str, Returns] = {}
        # The tools that came in a list, or were wrapped. Other signatures came with a call.
        self.offered: set[str] = set()
        # The tools that, under this engine, have no cases and no slip in the names of their arguments.
        self.plain_tools: dict[str, Engine] = {}
        # For those of them, once it is known: whether the policy reads a field within an argument.
        self.reads_fields: dict[str, bool] = {}
        self._checked: dict[str, Policy] = {}
        self._namings: dict[str, tuple[Policy, Naming]] = {}
        self._lock = threading.RLock()
        store.install(compiled)

    def add_tool(self, tool: Tool) -> None:
        with self._lock:
            policy = self.policy.with_tool(tool)
            # A tool's facts bear on any rule with a claim. All else of it, only on the rules about it.
            check_rules(policy, policy.rules if tool.adds else policy.rules_about([tool]))
            self._adopt(policy)

    def add_rule(self, rule: Invariant) -> None:
        with self._lock:
            self.plain_tools = {}
            if isinstance(rule, Invariant) and not self.policy.tools:
                self.policy.with_rule(rule)  # a name that the policy lacks is refused at once
                self._waiting.append(rule)
                return
            policy = self.policy.with_rule(rule)
            check_rules(policy, added := policy.rules[-1:])
            self._check_names(policy, self.signatures, complete=False, rules=added)
            self._adopt(policy)

    def add_facts(self, text: str) -> None:
        with self._lock:
            self._install(self.policy.with_facts(text))

    def add_signatures(self, signatures: Mapping[str, Signature], results: Mapping[str, Returns]) -> None:
        """Raises PolicyError if the policy names an argument or a result's field that one of these lacks."""
        with self._lock:
            self._results.update(results)
            self.note_signatures(signatures)
            self.offered.update(signatures)
            self._check_names(self.policy, signatures, complete=False)

    def note_signatures(self, signatures: Mapping[str, Signature]) -> None:
        self.signatures.update(signatures)
        self.plain_tools, self._checked = {}, {}

    def slip_in(self, tool: str, policy: Policy) -> Violation | None:
        """The denial of every call of the tool, if the policy in force names an argument that it lacks."""
        if tool in self.signatures and self._checked.get(tool) is not policy:
            try:
                self._check_names(policy, [tool], complete=True)
            except PolicyError as error:
                return Violation("unknown_argument", "error", error.cause)
            self._checked[tool] = policy
        engine = self._store.engine
        if engine.policy is policy and tool in policy.tools and tool not in policy.cases:
            self.reads_fields.pop(tool, None)
            self.plain_tools[tool] = engine
        return None

    def add_aliases(self, tool: str, args: dict[str, Any], policy: Policy) -> None:
        """A model among the arguments may have, under another name, a field that the policy reads."""
        named_for, naming = self._namings.get(tool, (None, None))
        if naming is None or named_for is not policy:
            # A hook's process makes one call, and is quicker without the import.
            if "pydantic" not in sys.modules and tool not in self.plain_tools:
                return
            from veritool.guard.named_arguments import naming_of

            naming = naming_of(policy, tool)
            if tool in policy.tools or tool in policy.cases:
                self._namings[tool] = policy, naming
        if naming.reaches_fields:
            for name, value in args.items():
                if type(value) not in SCALARS:
                    args[name] = naming.of_instances(value, (name,))
        if tool in self.plain_tools:
            self.reads_fields[tool] = naming.reaches_fields

    def _check_names(
        self,
        policy: Policy,
        tools: Collection[str],
        *,
        complete: bool,
        rules: Sequence[Invariant] | None = None,
    ) -> None:
        if tools:
            from veritool.guard.named_arguments import check_named_arguments

            check_named_arguments(policy, self.signatures, tools, rules, complete=complete)
            if self._results:
                from veritool.guard.named_results import check_named_results

                check_named_results(policy, self._results, tools, rules)

    def _adopt(self, policy: Policy) -> None:
        if self._unused:
            self.policy = policy
        else:
            self._install(policy)

    def _install(self, policy: Policy) -> None:
        self._store.install(Engine(policy, self._engine_name))
        self.policy = self._installed = policy
        self.plain_tools = {}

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
