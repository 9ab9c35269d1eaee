"""Chains, least models and table learning, against enumeration of all that their definitions range over."""

from itertools import combinations, pairwise, product
from random import Random

from sympy.combinatorics import DihedralGroup

from veritool import CompositionTable, GroundedReasoner
from veritool.claims.encode import closure, horn
from veritool.claims.horn import HornProgram
from veritool.claims.parser import parse_rules
from veritool.claims.syntax import Atom


def _subsets(items):
    return [set(chosen) for size in range(len(items) + 1) for chosen in combinations(items, size)]


def chains_are_reachability():
    """Every graph without loops on three entities."""
    for pairs in _subsets([(a, b) for a, b in product("abc", repeat=2) if a != b]):
        edges, reasoner = [(a, "r", b) for a, b in sorted(pairs)], GroundedReasoner()
        reasoner.add_facts(edges)
        for end in "ab":
            walks = (("a", *stops, end) for count in range(3) for stops in product("abc", repeat=count))
            exists = any(pairs.issuperset(pairwise(walk)) for walk in walks)
            assert exists == reasoner.verify("a", end).grounded == closure.decide(edges, "a", end).holds


def least_model_is_the_intersection():
    """Every set of facts over two constants, and every world that they and the rules allow."""
    rules = parse_rules("r(X, Z) :- r(X, Y), r(Y, Z). p(Y) :- p(X), r(X, Y). -p(X) :- r(X, X).")
    atoms = [Atom("r", pair) for pair in product("ab", repeat=2)]
    atoms += [Atom("p", (name,), negated) for name in "ab" for negated in (False, True)]
    bindings = [dict(zip("XYZ", values, strict=True)) for values in product("ab", repeat=3)]
    instances = [
        (head.substitute(values), {atom.substitute(values) for atom in body})
        for (head, body), values in product(rules, bindings)
    ]
    worlds = [
        world for world in _subsets(atoms) if all(head in world for head, body in instances if body <= world)
    ]
    for facts in _subsets(atoms[:5]):
        least = set.intersection(*(world for world in worlds if facts <= world))
        assert least in worlds
        assert least == set(HornProgram(rules, facts).least_model())
        assert least == {atom for atom in atoms if horn.decide(sorted(facts), rules, atom).holds}


def _dihedral():
    """The eight symmetries of a square, which do not commute: their names, and what a chain of them is."""
    elements = {str(element.array_form): element for element in DihedralGroup(4).generate()}
    table = {(a, b): str((elements[a] * elements[b]).array_form) for a, b in product(elements, repeat=2)}

    def multiply(chain):
        return chain[0] if len(chain) == 1 else table[chain[0], multiply(chain[1:])]

    return sorted(elements), multiply


def learning_is_sound():
    names, multiply = _dihedral()
    random, answered = Random(0), []
    for count in (10, 30, 60):
        chains = [random.choices(names, k=random.choice([2, 2, 3, 4])) for _ in range(count)]
        table = CompositionTable.learn((chain, multiply(chain)) for chain in chains)
        assert not table.conflicts
        for chain in (random.choices(names, k=random.randint(2, 6)) for _ in range(100)):
            assert table.compose(chain) in ([], [multiply(chain)])
            answered.append(bool(table.compose(chain)))
    assert any(answered)
    assert not all(answered)


def learning_is_complete():
    """Only 16 of the 64 pairs are given. The rest must come from longer examples."""
    names, multiply = _dihedral()
    generators = [str(element.array_form) for element in DihedralGroup(4).generators]
    chains = [*product(generators, names), *product(generators, names, names)]
    table = CompositionTable.learn((chain, multiply(chain)) for chain in chains)
    assert len(table.entries) == len(names) ** 2
    random = Random(0)
    for chain in (random.choices(names, k=random.randint(2, 10)) for _ in range(100)):
        assert table.compose(chain) == [multiply(chain)]
