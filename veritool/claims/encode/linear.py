"""Rewriting transitivity, so that it grounds to a query of linear size instead of cubic.

`r(X, Z) :- r(X, Y), r(Y, Z)` gives way to rules that take one step and then follow `r`. Symmetry and
inverses would hide that step behind `r` again, so they are first applied to the steps themselves.
This follows `proofs/Encode/Claims/Linear.lean`, which is proved to keep the least model.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from veritool.claims.syntax import Atom, Rule, Term, Var


class _Relation(NamedTuple):
    """A predicate, when it has two arguments."""

    predicate: str
    negated: bool

    @classmethod
    def of(cls, atom: Atom) -> _Relation:
        return cls(atom.predicate, atom.negated)

    def atom(self, subject: Term, object: Term) -> Atom:
        return Atom(self.predicate, (subject, object), self.negated)

    def is_transitivity(self, rule: Rule) -> bool:
        if len(rule.body) != 2 or not self._has_plain_head(rule):
            return False
        first, last = rule.head.args
        return any(
            set(rule.body) == {self.atom(first, middle), self.atom(middle, last)}
            for middle in rule.body[0].variables
            if middle not in (first, last)
        )

    def is_flip(self, source: _Relation, rule: Rule) -> bool:
        """`r(X, Y) :- source(Y, X)`, which is symmetry if the two are the same."""
        return self._has_plain_head(rule) and rule.body == (source.atom(*reversed(rule.head.args)),)

    def _has_plain_head(self, rule: Rule) -> bool:
        return _Relation.of(rule.head) == self and len(rule.head.args) == len(rule.head.variables) == 2

    def links(self, facts: Sequence[Atom], rules: Iterable[Rule]) -> Iterator[Rule]:
        """The facts and rules that give this relation."""
        yield from (Rule(fact) for fact in facts if self._fits(fact))
        yield from (rule for rule in rules if self._fits(rule.head))

    def _fits(self, atom: Atom) -> bool:
        return atom.predicate == self.predicate and atom.negated == self.negated and len(atom.args) == 2


def _unflip(facts: Sequence[Atom], rules: list[Rule], relation: _Relation, source: _Relation) -> list[Rule]:
    rest = [rule for rule in rules if not relation.is_flip(source, rule)]
    if len(rest) == len(rules) or not any(map(relation.is_transitivity, rest)):
        return rules
    steps = [rule for rule in rest if not (source.is_flip(relation, rule) or source.is_transitivity(rule))]
    return rest + [
        Rule(relation.atom(*reversed(head.args)), body) for head, body in source.links(facts, steps)
    ]


def _extended(link: Rule, relation: _Relation) -> Rule:
    subject, object = link.head.args
    last = Var("".join(variable.name for atom in link.body for variable in atom.variables) + "'")
    return Rule(relation.atom(subject, last), (*link.body, relation.atom(object, last)))


def _unroll(facts: Sequence[Atom], rules: list[Rule], relation: _Relation) -> list[Rule]:
    rest = [rule for rule in rules if not relation.is_transitivity(rule)]
    if len(rest) == len(rules):
        return rules
    return rest + [_extended(link, relation) for link in relation.links(facts, rest)]


def linear(facts: Sequence[Atom], rules: Iterable[Rule]) -> list[Rule]:
    """Rules with the same least model over these facts."""
    rewritten = list(rules)
    transitive = [
        _Relation.of(rule.head) for rule in rewritten if _Relation.of(rule.head).is_transitivity(rule)
    ]
    flips = [
        (relation, _Relation.of(rule.body[0]))
        for rule in rewritten
        if len(rule.body) == 1
        and (relation := _Relation.of(rule.head)).is_flip(_Relation.of(rule.body[0]), rule)
    ]
    for relation, source in flips:
        rewritten = _unflip(facts, rewritten, relation, source)
    for relation in transitive:
        rewritten = _unroll(facts, rewritten, relation)
    return rewritten
