"""Facts and rules as JSON data, in the form that `proofs/Checker/Claims/Read.lean` reads."""

from __future__ import annotations

from veritool.claims.syntax import Atom, Rule, Var


def atom_record(atom: Atom) -> object:
    parts = [atom.predicate, *({"var": term.name} if isinstance(term, Var) else term for term in atom.args)]
    return {"not": parts} if atom.negated else parts


def rule_record(rule: Rule) -> object:
    return {"head": atom_record(rule.head), "body": [atom_record(atom) for atom in rule.body]}
