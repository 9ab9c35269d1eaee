"""Breaches of the declarations: those that a claim would make, and those already in the facts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, cast

from veritool.claims.declarations import Declarations
from veritool.claims.graph.digraph import Digraph
from veritool.claims.horn import HornProgram
from veritool.claims.proof import Proof
from veritool.claims.syntax import Atom, Var
from veritool.claims.verdict import Contradiction

_X, _Y = Var("X"), Var("Y")
_SHOWN = 6


def _listed(items: list[Any], separator: str) -> str:
    shown = items if len(items) <= _SHOWN else [*items[: _SHOWN - 1], "...", items[-1]]
    return separator.join(map(str, shown))


class Conflicts:
    """`graph_of(relation)` has the same paths as the relation has in `program`."""

    def __init__(
        self, program: HornProgram, declared: Declarations, graph_of: Callable[[str], Digraph]
    ) -> None:
        self._program = program
        self._declared = declared
        self._graph_of = graph_of

    def against(self, claim: Atom) -> Iterator[tuple[str, list[Atom]]]:
        """Each reason why the claim cannot hold, with the facts that rule it out."""
        if claim.negated:
            return
        if len(claim.args) != 2:
            yield from self._excluding(claim)
            return
        for name, flipped in self._declared.equivalents(claim.predicate):
            start, end = cast(tuple[str, str], claim.args[::-1] if flipped else claim.args)
            yield from self._excluding(Atom(name, (start, end)))
            if name in self._declared.functional:
                for other in self._program.query(Atom(name, (start, _Y))):
                    if other.args[1] != end:
                        yield f"{name} is functional, and {other} holds", [other]
            if name in self._declared.acyclic:
                back = [end] if start == end else self._graph_of(name).path(end, start)
                if back is not None:
                    reason = f"{name} is acyclic, and this closes the cycle {_listed([start, *back], ' -> ')}"
                    yield reason, [Atom(name, pair) for pair in pairwise(back)]

    def _excluding(self, claim: Atom) -> Iterator[tuple[str, list[Atom]]]:
        for name in self._declared.disjoint.get(claim.predicate, ()):
            other = Atom(name, claim.args)
            if self._program.follows(other):
                yield f"{claim.predicate} and {name} are disjoint, and {other} holds", [other]

    def all(self) -> list[Contradiction]:
        patterns = self._program.patterns()
        return [
            *self._negations(patterns),
            *self._second_values(),
            *self._cycles(),
            *self._overlaps(patterns),
        ]

    def _proofs(self, atoms: Iterable[Atom]) -> tuple[Proof, ...]:
        return tuple(cast(Proof, self._program.prove(atom)) for atom in atoms)

    def _negations(self, patterns: list[Atom]) -> Iterator[Contradiction]:
        for pattern in patterns:
            for denial in self._program.query(pattern) if pattern.negated else ():
                if self._program.follows(claim := denial.opposite()):
                    reason = f"both {claim} and {denial} follow"
                    yield Contradiction("negation", reason, self._proofs([claim, denial]))

    def _second_values(self) -> Iterator[Contradiction]:
        for name in self._declared.functional:
            by_subject = defaultdict(list)
            for fact in self._program.query(Atom(name, (_X, _Y))):
                by_subject[fact.args[0]].append(fact)
            for subject, facts in by_subject.items():
                if len(facts) > 1:
                    values = _listed([fact.args[1] for fact in facts], ", ")
                    reason = f"{name} is functional, but {subject} has {len(facts)} values: {values}"
                    yield Contradiction("functional", reason, self._proofs(facts))

    def _cycles(self) -> Iterator[Contradiction]:
        for name in self._declared.acyclic:
            # Rules can derive many cycles from one cycle of stated facts. It is reported once.
            reported = set()
            for cycle in self._graph_of(name).cycles():
                proofs = self._proofs(Atom(name, pair) for pair in pairwise(cycle))
                facts = frozenset(fact for proof in proofs for fact in proof.facts)
                if facts not in reported:
                    reported.add(facts)
                    reason = f"{name} is acyclic, but has the cycle {_listed(cycle, ' -> ')}"
                    yield Contradiction("acyclic", reason, proofs)

    def _overlaps(self, patterns: list[Atom]) -> Iterator[Contradiction]:
        def cost(name: str) -> tuple[bool, str]:
            """Of two relations, the one to list in full is the one that has no closure to compute."""
            return self._declared.is_transitive(name), name

        for pattern in patterns:
            for name in () if pattern.negated else self._declared.disjoint.get(pattern.predicate, ()):
                for fact in self._program.query(pattern) if cost(pattern.predicate) < cost(name) else ():
                    if self._program.follows(other := Atom(name, fact.args)):
                        reason = f"{fact.predicate} and {name} are disjoint, but {fact} and {other} both hold"
                        yield Contradiction("disjoint", reason, self._proofs([fact, other]))
