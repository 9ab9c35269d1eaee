"""A policy: tools and rules that have been checked against each other."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, Literal

from veritool.actions import options, rules
from veritool.actions.cases import Cases, cases_in
from veritool.actions.core import USER
from veritool.actions.expressions import Expression
from veritool.actions.options import OptionError
from veritool.actions.redaction import check_redaction, read_redact
from veritool.actions.tools import Tool, read_succeeded
from veritool.actions.translate import translate
from veritool.errors import PolicyError, unknown_name

_NAMING_OPTIONS = ("requires", "by", "stale_after", "after")


class Policy:
    """Never changed once made: the `with_` methods give a new one. `source` is the text of its file."""

    def __init__(
        self,
        *,
        unknown_tools: Literal["deny", "allow"] = "deny",
        succeeded: str | Callable[[Any], Any] | None = None,
        redact: str | Iterable[str] = (),
    ) -> None:
        self.unknown_tools = options.read("unknown_tools", unknown_tools, options.choice("deny", "allow"))
        self.succeeded = options.read("succeeded", succeeded, read_succeeded)
        self.redact = options.read("redact", redact, read_redact)
        self.tools: Mapping[str, Tool] = {}
        # Each action's tools with their places among all, so that no rule has to go through them all.
        self._doers: Mapping[str, tuple[tuple[int, Tool], ...]] = {}
        self._redacts = bool(self.redact)
        self.rules: tuple[rules.Invariant, ...] = ()
        self.facts = ""
        self.source: str | None = None
        # When its file was last saved, in nanoseconds.
        self.saved: int | None = None

    def _changed(self, **changes: object) -> Policy:
        policy = copy.copy(self)
        vars(policy).update(changes, source=None)
        vars(policy).pop("cases", None)
        return policy

    def with_tool(self, tool: Tool) -> Policy:
        if tool.name in self.tools:
            if vars(self.tools[tool.name]) != vars(tool):
                raise PolicyError(f"the tool {tool.name!r} is already declared, in another way")
            return self._changed()
        doing = {action: (*self._doers.get(action, ()), (len(self.tools), tool)) for action in tool.actions}
        return self._changed(
            tools={**self.tools, tool.name: tool},
            _doers={**self._doers, **doing},
            _redacts=self._redacts or bool(tool.redact),
        )

    def with_rule(self, rule: rules.Invariant) -> Policy:
        if not isinstance(rule, rules.Invariant):
            raise options.expected("a rule such as OrderingInvariant(...)", rule)
        return self._changed(rules=(*self.rules, copy.copy(rule)))

    def with_facts(self, text: str) -> Policy:
        """Add facts and Horn rules for `entailed` to draw on."""
        from veritool.actions.entailment import parse_facts

        parse_facts(text)
        return self._changed(facts=f"{self.facts}{text}\n")

    @functools.cached_property
    def cases(self) -> Cases:
        return cases_in(self)

    @property
    def actions(self) -> Set[str]:
        return self._doers.keys()

    def tools_of(self, actions: tuple[str, ...]) -> list[Tool]:
        """In the order of their declaration."""
        found = dict(doer for action in actions for doer in self._doers.get(action, ()))
        return [found[place] for place in sorted(found)]

    def succeeded_of(self, tool: Tool) -> Expression | None:
        return tool.succeeded or self.succeeded

    def check_rules(self, checked: Iterable[rules.Invariant]) -> None:
        """As `check_rule`, with the name of the rule in the error."""
        for rule in checked:
            try:
                self.check_rule(rule)
            except PolicyError as error:
                raise PolicyError(f"in the rule {rule.name!r}: {error.cause}") from None

    def check_rule(self, rule: rules.Invariant) -> None:
        """Refuse a rule that would not guard what it seems to."""
        if USER in rule.guards:
            raise OptionError(f"{USER} stands for a user's message, which no rule can guard", rule.kind)
        translation = translate(rule)
        selectors = translation.core.selectors
        named = [(rule.kind, rule.guards), *((name, getattr(rule, name, ())) for name in _NAMING_OPTIONS)]
        looks_back = "that" if isinstance(rule, rules.RequireInvariant) else "when"
        named += [(looks_back, selector.role.actions) for selector in selectors[translation.own_selectors :]]
        for option, actions in named:
            for action in actions:
                if action not in self._doers and action != USER:
                    raise OptionError(unknown_name("action", action, {*self.actions, USER}), option)
            if rule.same and USER in actions and len(actions) > 1 and option != "requires":
                raise OptionError(
                    f"{USER} has no key, so with `same` it cannot be listed beside tools", option
                )
        for selector in selectors if rule.same else ():
            roles = (selector.role, *(reset.by for reset in selector.resets if reset.relation != "uses"))
            if len({role.actions == (USER,) for role in roles}) > 1:
                raise OptionError(
                    f"{USER} has no key, so with `same` it cannot go stale or make stale", "same"
                )
        if any("resource" in expression.roots for expression in rule.same):
            self._check_resources(rule, tuple(action for _, actions in named for action in actions))
        if any("resource" in expression.roots for expression in rule.expressions):
            self._check_known_at_start(rule.guards, rule.kind)
        if self._redacts:
            check_redaction(self, rule, translation)
        if isinstance(rule, rules.EntailedInvariant):
            from veritool.actions.entailment import check_claim

            check_claim(self, rule)

    def _check_resources(self, rule: rules.Invariant, actions: tuple[str, ...]) -> None:
        tools = self.tools_of(actions)
        without = [tool.name for tool in tools if tool.resource is None]
        if 0 < len(without) < len(tools):
            other = next(tool.name for tool in tools if tool.resource is not None)
            cause = f"`same` has resource, which {other!r} declares and {without[0]!r} does not"
            raise OptionError(f"{cause}, so their calls would never match", "same")
        for option in ("stale_after", "after"):
            self._check_known_at_start(getattr(rule, option, ()), option)

    def _check_known_at_start(self, actions: tuple[str, ...], option: str) -> None:
        for tool in self.tools_of(actions):
            if tool.resource_from_result:
                raise OptionError(
                    f"the resource of {tool.name!r} comes from its result, so it can only enable", option
                )
