"""The core form as `proofs/Checker/Actions/Core.lean` reads it."""

import dataclasses

from veritool.actions import core
from veritool.actions.values import to_number

STATUSES = ("running", "ok", "failed", "unknown")


def value(given):
    if given is None or isinstance(given, bool):
        return given
    if isinstance(given, core.Compound):
        return ["compound", given.code]
    return ["text", given, to_number(given)] if isinstance(given, str) else ["number", given]


def expression(node):
    """A term or condition, as its name and then its parts."""
    if isinstance(node, core.Constant):
        return ["constant", value(node.value)]
    if not dataclasses.is_dataclass(node):
        return node
    parts = [expression(getattr(node, field.name)) for field in dataclasses.fields(node)]
    return [type(node).__name__.lower(), *parts]


def _statuses(statuses):
    return sorted(statuses, key=STATUSES.index)


def _reset(reset):
    return {"relation": reset.relation, "by": reset.by._asdict(), "statuses": _statuses(reset.statuses)}


def _selector(selector):
    return selector._asdict() | {
        "role": selector.role._asdict(),
        "statuses": _statuses(selector.statuses),
        "resets": [_reset(reset) for reset in selector.resets],
    }


def core_rule(rule):
    return {
        "guards": rule.guards,
        "when": expression(rule.when),
        "check": expression(rule.check),
        "selectors": [_selector(selector) for selector in rule.selectors],
    }


def _row(row):
    return row._asdict() | {"fields": [value(field) for field in row.fields]}


def question(asked):
    return asked._asdict() | {
        "rule": core_rule(asked.rule),
        "atoms": [value(atom) for atom in asked.atoms],
        "rows": [[_row(row) for row in rows] for rows in asked.rows],
    }
