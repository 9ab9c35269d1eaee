"""From rules with variables to the ground clauses that could bear on one claim.

Grounding works backwards from the claim. It looks up stated facts, but never works out whether a
derived atom is true: the solver does that. `proofs/Encode/Claims/Horn.lean` lists the same clauses in
the same order, with plain loops where this has indexes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from veritool.claims.syntax import Atom, Rule, Term, Var
from veritool.errors import VeritoolError

MAX_STEPS = 500_000

Signature = tuple[str, int, bool]
Binding = dict[str, str]


class GroundingTooLarge(VeritoolError):
    """The ground query would pass the limit."""


def signature(atom: Atom) -> Signature:
    return atom.predicate, len(atom.args), atom.negated


def unify(atom: Atom, fact: Atom, binding: Binding) -> Binding | None:
    """Extend the binding so that the atom becomes the fact, which has the same signature."""
    longer = dict(binding)
    for term, value in zip(atom.args, fact.args, strict=True):
        assert isinstance(value, str)
        if (longer.setdefault(term.name, value) if isinstance(term, Var) else term) != value:
            return None
    return longer


class _Tables:
    """Atoms in their given order, found by their constants. An index is built when first needed."""

    def __init__(self, facts: Sequence[Atom]) -> None:
        self._facts = facts
        self._rows: dict[Signature, list[int]] = defaultdict(list)
        for row, fact in enumerate(facts):
            self._rows[signature(fact)].append(row)
        self._indexes: dict[tuple[Signature, tuple[int, ...]], dict[tuple[Term, ...], list[int]]] = {}

    def rows_like(self, pattern: Atom) -> Sequence[int]:
        columns, key = _constant_part(pattern)
        index = self._indexes.get((signature(pattern), columns))
        if index is None:
            index = self._indexes[signature(pattern), columns] = defaultdict(list)
            for row in self._rows[signature(pattern)]:
                index[tuple(self._facts[row].args[column] for column in columns)].append(row)
        return index.get(key, ())


def _constant_part(atom: Atom) -> tuple[tuple[int, ...], tuple[Term, ...]]:
    columns = tuple(column for column, term in enumerate(atom.args) if not isinstance(term, Var))
    return columns, tuple(atom.args[column] for column in columns)


class Grounder:
    def __init__(self, facts: Iterable[Atom], rules: Iterable[Rule], *, max_steps: int = MAX_STEPS) -> None:
        self._facts = list(facts)
        self._rules = list(rules)
        self._stated = set(self._facts)
        self._tables = _Tables(self._facts)
        self._heads: dict[Signature, dict[tuple[int, ...], dict[tuple[Term, ...], list[int]]]] = {}
        for position, (head, _) in enumerate(self._rules):
            columns, key = _constant_part(head)
            shapes = self._heads.setdefault(signature(head), {})
            shapes.setdefault(columns, {}).setdefault(key, []).append(position)
        atoms = [*self._facts, *(rule.head for rule in self._rules)]
        self._constants = dict.fromkeys(term for atom in atoms for term in atom.args if isinstance(term, str))
        self._max_steps = max_steps
        self._steps = 0

    def clauses(self, claim: Atom) -> list[tuple[Atom, tuple[Atom, ...]]]:
        """The clauses for the claim, then for their premises, and so on breadth first."""
        self._steps = 0
        clauses = []
        needed, seen = [claim], {claim}
        for wanted in needed:
            for body in self._bodies(wanted):
                clauses.append((wanted, body))
                for premise in body:
                    if premise not in seen:
                        seen.add(premise)
                        needed.append(premise)
        return clauses

    def _bodies(self, wanted: Atom) -> Iterator[tuple[Atom, ...]]:
        if wanted in self._stated:
            yield ()
            return
        for rule in self._rules_for(wanted):
            binding = unify(rule.head, wanted, {})
            if binding is None:
                continue
            lookups = {
                place: atom for place, atom in enumerate(rule.body) if signature(atom) not in self._heads
            }
            derived = [atom for place, atom in enumerate(rule.body) if place not in lookups]
            names = dict.fromkeys(variable.name for atom in derived for variable in atom.variables)
            for joined in self._join(lookups, binding):
                for values in self._range(names, joined):
                    yield tuple(atom.substitute(values) for atom in rule.body)

    def _rules_for(self, wanted: Atom) -> list[Rule]:
        positions = [
            position
            for columns, index in self._heads.get(signature(wanted), {}).items()
            for position in index.get(tuple(wanted.args[column] for column in columns), ())
        ]
        self._spend(len(positions))
        return [self._rules[position] for position in sorted(positions)]

    def _join(self, lookups: dict[int, Atom], binding: Binding) -> list[Binding]:
        """Join the atom with the fewest rows first, then restore the order of the plain loops."""
        found: list[tuple[list[tuple[int, int]], Binding]] = []
        partial: list[tuple[dict[int, int], Binding]] = [({}, binding)]
        while partial:
            chosen, binding = partial.pop()
            options = {
                place: self._tables.rows_like(atom.substitute(binding))
                for place, atom in lookups.items()
                if place not in chosen
            }
            if not options:
                found.append((sorted(chosen.items()), binding))
                continue
            place, rows = min(options.items(), key=lambda option: len(option[1]))
            self._spend(len(rows))
            for row in rows:
                longer = unify(lookups[place], self._facts[row], binding)
                if longer is not None:
                    partial.append(({**chosen, place: row}, longer))
        return [binding for _, binding in sorted(found, key=lambda match: match[0])]

    def _range(self, names: Iterable[str], binding: Binding) -> Iterator[Binding]:
        """Let the variables that are still free take each of the constants."""
        if any(name in binding and binding[name] not in self._constants for name in names):
            return
        free = [name for name in names if name not in binding]
        if not free:
            yield binding
            return
        self._spend(len(self._constants) ** len(free))
        for values in product(self._constants, repeat=len(free)):
            yield binding | dict(zip(free, values, strict=True))

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > self._max_steps:
            raise GroundingTooLarge(
                f"grounding the rules for the solver takes more than {self._max_steps:,} steps; "
                "bind each variable of a rule by its head or by a predicate that no rule derives, "
                'or use engine="fast"'
            )
