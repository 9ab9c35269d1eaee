"""Refuse a rule that would not guard what it seems to."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from veritool.actions.core.lowering import Lowering, Recall
from veritool.actions.language.calls import USER
from veritool.actions.language.expressions import RESOURCE
from veritool.actions.language.syntax import source_of
from veritool.actions.policy import rules
from veritool.actions.policy.options import OptionError, Statement
from veritool.actions.policy.policy import Policy
from veritool.actions.policy.redaction import check_redaction
from veritool.actions.policy.sources import actions_of
from veritool.actions.policy.translate import Translation, translate
from veritool.errors import PolicyError, unknown_name

_NAMING_OPTIONS = ("requires", "by", "stale_after", "after", "then")


def check_rules(policy: Policy, checked: Iterable[rules.Invariant]) -> None:
    """As `check_rule`, with the name of the rule in the error."""
    for rule in checked:
        try:
            check_rule(policy, rule)
        except PolicyError as error:
            raise PolicyError(f"in the rule {rule.name!r}: {error.cause}") from None


def check_rule(policy: Policy, rule: rules.Invariant) -> None:
    if USER in rule.guards:
        raise OptionError(f"{USER} stands for a user's message, which no rule can guard", rule.kind)
    translation = translate(rule)
    selectors = translation.core.selectors
    named = [(rule.kind, rule.guards), *((name, getattr(rule, name, ())) for name in _NAMING_OPTIONS)]
    named.append(("sources", actions_of(rule.sources or ())))
    looks_back = "that" if isinstance(rule, rules.RequireInvariant) else "when"
    named += [(looks_back, recall.actions) for recall in translation.recalls if not recall.by_resource]
    _check_recalls(policy, translation.recalls, looks_back)
    for option, actions in named:
        _check_actions(policy, actions, option)
        if rule.same and USER in actions and len(actions) > 1 and option != "requires":
            raise OptionError(f"{USER} has no key, so with `same` it cannot be listed beside tools", option)
    for selector in selectors if rule.same else ():
        roles = (selector.role, *(reset.by for reset in selector.resets if reset.relation != "uses"))
        if len({role.actions == (USER,) for role in roles}) > 1:
            raise OptionError(f"{USER} has no key, so with `same` it cannot go stale or make stale", "same")
    if any("resource" in expression.roots for expression in rule.same):
        mentioned = tuple(action for _, actions in named for action in actions)
        _check_resources(policy, rule, translation, mentioned)
    if rule.kind != "obligation" and any("resource" in expression.roots for expression in rule.expressions):
        _check_known_at_start(policy, rule.guards, rule.kind)
    _check_parts_exist(policy, rule, translation)
    for name in getattr(rule, "approvers", None) or ():
        if isinstance(policy.definitions.constants.get(name), list):
            raise OptionError(f"approvers: a constant cannot stand here; write out {name}", "approvers")
    if policy.redacts:
        check_redaction(policy, rule, translation)
    if isinstance(rule, rules.EntailedInvariant):
        _check_claim(policy, rule)


def check_let(policy: Policy, names: Collection[str]) -> None:
    """So that a slip gets the line on which it stands, and is found even if no rule uses the name."""
    for name in names:
        with _in_let(name):
            policy.definitions.check_size(name)
    for name in names:
        lowering = Lowering(0)
        with _in_let(name):
            lowering.term(policy.definitions.expression_of(name))
        _check_recalls(policy, lowering.recalls, name)


@contextmanager
def _in_let(name: str) -> Iterator[None]:
    try:
        yield
    except PolicyError as error:
        raise OptionError(f"let: {error.cause}", name) from None


def _check_actions(policy: Policy, actions: Iterable[str], option: str) -> None:
    for action in actions:
        if action not in policy.actions and action != USER:
            raise OptionError(unknown_name("action", action, {*policy.actions, USER}), option)


def _check_recalls(policy: Policy, recalls: Iterable[Recall], option: str) -> None:
    for recall in recalls:
        _check_actions(policy, recall.actions, option)
        if recall.by_resource:
            without = [tool.name for tool in policy.tools_of(recall.actions) if tool.resource is None]
            for name in [USER] if USER in recall.actions else without:
                raise OptionError(
                    f"`resource=` would never find a call of {name}, which has no resource", option
                )
        if recall.by_resource and recall.kind == "attempted":
            _check_known_at_start(policy, recall.actions, option)


def _check_parts_exist(policy: Policy, rule: rules.Invariant, translation: Translation) -> None:
    """A limit that goes by an empty resource, or by a message's arguments, would never apply."""

    def check_resource(actions: Iterable[str], option: str) -> None:
        if not any(tool.resource for tool in policy.tools_of(tuple(actions))):
            raise OptionError(
                f"{option}: it reads `resource`, and {' or '.join(actions)} declares none", option
            )

    if any(place.key and source_of(place.key) == RESOURCE.source for place in translation.places.values()):
        check_resource(rule.guards, "that" if isinstance(rule, rules.RequireInvariant) else "when")
    roles = (role for selector in translation.core.selectors for role in selector.roles if role.filtered)
    if (
        rule.where
        and rule.where.node
        and (others := [*dict.fromkeys(a for role in roles for a in role.actions)])
    ):
        if "resource" in rule.where.roots:
            check_resource(others, "where")
        if "args" in rule.where.roots and others == [USER]:
            raise OptionError("where: a user's message has no `args`; its words are `text`", "where")


def _check_resources(
    policy: Policy, rule: rules.Invariant, translation: Translation, actions: tuple[str, ...]
) -> None:
    tools = policy.tools_of(actions)
    without = [tool.name for tool in tools if tool.resource is None]
    if 0 < len(without) < len(tools):
        other = next(tool.name for tool in tools if tool.resource is not None)
        cause = f"`same` has resource, which {other!r} declares and {without[0]!r} does not"
        raise OptionError(f"{cause}, so their calls would never match", "same")
    for option in ("stale_after", "after"):
        _check_known_at_start(policy, getattr(rule, option, ()), option)
    # While such a call ran, or if it was lost, `not happened(...)` would be true.
    for recall in translation.recalls:
        if recall.kind == "attempted":
            _check_known_at_start(policy, recall.actions, "same")


def _check_known_at_start(policy: Policy, actions: tuple[str, ...], option: str) -> None:
    for tool in policy.tools_of(actions):
        if tool.resource_from_result:
            raise OptionError(
                f"the resource of {tool.name!r} comes from its result, so it can only enable", option
            )


def _check_claim(policy: Policy, rule: rules.EntailedInvariant) -> None:
    """Refuses a claim that no fact, rule or tool could ever support, which must be a mistake."""
    from veritool.claims.parser import parse_rules

    heads = [clause.head for clause in parse_rules(policy.facts)]
    known = {f"{'-' * head.negated}{head.predicate}/{len(head.args)}" for head in heads}
    known |= {_signature(fact) for tool in policy.tools.values() for fact in tool.adds}
    if _signature(rule.claim) not in known:
        cause = unknown_name("predicate", _signature(rule.claim), known)
        raise OptionError(f"claim: no fact, rule or tool gives it: {cause}", "claim")


def _signature(statement: Statement) -> str:
    return f"{'-' * statement.negated}{statement.predicate}/{len(statement.terms)}"
