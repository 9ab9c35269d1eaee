"""A policy: tools and rules that have been checked against each other."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any, Literal

from veritool.actions.language.definitions import Definitions
from veritool.actions.language.expressions import Expression
from veritool.actions.policy import options, rules
from veritool.actions.policy.tools import Tool, base_of, read_redact, read_succeeded
from veritool.actions.policy.translate import translate
from veritool.errors import PolicyError

# For each tool, its cases in the order of declaration. A malformed one has no definition.
Cases = Mapping[str, Mapping[str, Expression | None]]


class Policy:
    """Never changed once made: the `with_` methods give a new one.

    source:   the text of its file, with the files that it includes written in
    included: the paths of those
    """

    def __init__(
        self,
        *,
        unknown_tools: Literal["deny", "allow"] = "deny",
        succeeded: str | Callable[[Any], Any] | None = None,
        redact: str | Iterable[str] = (),
        constants: Mapping[str, Any] | None = None,
        let: Mapping[str, str] | None = None,
        timezone: str | None = None,
        consent_within: rules.Duration | None = None,
    ) -> None:
        self.consent_within = options.read(
            "consent_within", consent_within, options.optional(options.duration)
        )
        self.definitions = Definitions(
            options.read("constants", constants or {}, options.read_constants),
            {},
            options.read("timezone", timezone, options.optional(options.zone)),
        ).with_let(options.read("let", let or {}, options.read_let))
        self.unknown_tools = options.read("unknown_tools", unknown_tools, options.choice("deny", "allow"))
        unbound = options.read("succeeded", succeeded, read_succeeded)
        self.succeeded = options.read("succeeded", unbound, options.optional(self.definitions.bind))
        self.redact = options.read("redact", redact, read_redact)
        self.tools: Mapping[str, Tool] = {}
        # Each action's tools with their places among all, so that no rule has to go through them all.
        self._doers: Mapping[str, tuple[tuple[int, Tool], ...]] = {}
        self._case_names: tuple[str, ...] = ()
        self.redacts = bool(self.redact)
        self.rules: tuple[rules.Invariant, ...] = ()
        # How many rules are indexed, and the places of those that name each action. Extended on demand.
        self._readers: tuple[int, Mapping[str, tuple[int, ...]]] = 0, {}
        self.facts = ""
        self.source: str | None = None
        # Each rule has been checked against all its tools.
        self.is_checked = False
        self.included: tuple[str, ...] = ()
        # When its file was last saved, in nanoseconds.
        self.saved: int | None = None

    def _changed(self, **changes: object) -> Policy:
        policy = copy.copy(self)
        vars(policy).update(changes, source=None, is_checked=False)
        vars(policy).pop("cases", None)
        return policy

    def with_tool(self, tool: Tool) -> Policy:
        tool = options.bound(tool, self.definitions)
        if tool.name in self.tools:
            if vars(self.tools[tool.name]) != vars(tool):
                raise PolicyError(f"the tool {tool.name!r} is already declared, in another way")
            return self._changed()
        doing = {action: (*self._doers.get(action, ()), (len(self.tools), tool)) for action in tool.actions}
        return self._changed(
            tools={**self.tools, tool.name: tool},
            _doers={**self._doers, **doing},
            _case_names=self._case_names + ((tool.name,) if base_of(tool.name) != tool.name else ()),
            redacts=self.redacts or bool(tool.redact),
        )

    def with_rule(self, rule: rules.Invariant) -> Policy:
        if not isinstance(rule, rules.Invariant):
            raise options.expected("a rule such as OrderingInvariant(...)", rule)
        definitions = options.read("let", rule.let or {}, self.definitions.with_let)
        for check in (definitions.check_size, definitions.expression_of):
            for name in rule.let or ():
                options.read("let", name, check)
        return self._changed(rules=(*self.rules, options.bound(rule, definitions)))

    def with_facts(self, text: str) -> Policy:
        """Add facts and Horn rules for `entailed` to draw on."""
        from veritool.claims.parser import parse_rules

        parse_rules(text)
        return self._changed(facts=f"{self.facts}{text}\n")

    @functools.cached_property
    def cases(self) -> Cases:
        return _cases_in(self, self._case_names) if self._case_names else {}

    @property
    def actions(self) -> Set[str]:
        return self._doers.keys()

    def tools_of(self, actions: tuple[str, ...]) -> list[Tool]:
        """In the order of their declaration."""
        found = dict(doer for action in actions for doer in self._doers.get(action, ()))
        return [found[place] for place in sorted(found)]

    def tools_named(self, bases: Iterable[str]) -> list[Tool]:
        """With their cases."""
        names = (name for base in bases for name in (base, *self.cases.get(base, ())))
        return [self.tools[name] for name in names if name in self.tools]

    def rules_about(self, tools: Iterable[Tool]) -> list[rules.Invariant]:
        """Those that guard one of the tools or look back at it, in the order of their declaration."""
        indexed, readers = self._readers
        if indexed < len(self.rules):
            readers = dict(readers)  # the policy that this one was made from shares it
            for place, rule in enumerate(self.rules[indexed:], indexed):
                roles = (role for selector in translate(rule).core.selectors for role in selector.roles)
                for action in set(rule.guards).union(*(role.actions for role in roles)):
                    readers[action] = (*readers.get(action, ()), place)
            self._readers = len(self.rules), readers
        places = {place for tool in tools for action in tool.actions for place in readers.get(action, ())}
        return [self.rules[place] for place in sorted(places)]

    def succeeded_of(self, tool: Tool) -> Expression | None:
        return tool.succeeded or self.succeeded


def _cases_in(policy: Policy, names: Sequence[str]) -> Cases:
    """A case is defined by the first `require` rule on it alone."""
    first = {rule.guards: rule for rule in reversed(policy.rules) if isinstance(rule, rules.RequireInvariant)}
    defining = {name: first.get((name,)) for name in names}
    bases = {*policy.tools, *(base_of(name) for name in names if defining[name])}
    cases: dict[str, dict[str, Expression | None]] = {}
    for name, rule in defining.items():
        # Where undeclared tools run, a case that lacks its rule would silently guard nothing.
        if base_of(name) in bases or policy.unknown_tools == "allow":
            fit = rule and rule.when is None and rule.that.roots <= {"args", "agent"}
            cases.setdefault(base_of(name), {})[name] = rule.that if rule and fit else None
    return cases
