"""Relations as matrices: identities over symbols, then exact values on small graphs."""

import math
from itertools import pairwise, product
from random import Random

import networkx
import pytest
import sympy

from veritool.claims.operators import Operators

SIZE = 4


def _symbolic(name, size=3):
    return sympy.Matrix(size, size, lambda i, j: sympy.Symbol(f"{name}{i}{j}", nonnegative=True))


def _series(matrix, alpha, depth):
    return sum(((alpha * matrix) ** k for k in range(1, depth + 1)), sympy.zeros(*matrix.shape))


def _samples(count=25):
    """Matrices from sparse to dense, with rows that sum to at most 1."""
    random = Random(0)
    for number in range(count):
        cells = random.sample(list(product(range(SIZE), repeat=2)), 1 + number % 7)
        weights = {cell: sympy.Rational(random.randint(1, 4), 4 * SIZE) for cell in cells}
        yield sympy.Matrix(sympy.SparseMatrix(SIZE, SIZE, weights))


def _support(matrix):
    return {(str(i), str(j)) for i, j in product(range(SIZE), repeat=2) if matrix[i, j] > 0}


def _operators(**matrices):
    return Operators(
        (i, name, j, float(matrix[int(i), int(j)]))
        for name, matrix in matrices.items()
        for i, j in sorted(_support(matrix))
    )


def _row(matrix, subject):
    return pytest.approx({j: float(matrix[int(i), int(j)]) for i, j in _support(matrix) if i == subject})


def diffusion_is_positive_on_paths():
    weights, alpha, depth = _symbolic("p"), sympy.Symbol("alpha", positive=True), 3
    diffusion = _series(weights, alpha, depth)
    # An entry is a sum of one non-negative product for each walk, so it is positive just if one of them is.
    for start, end in product(range(3), repeat=2):
        walks = [(start, *stops, end) for count in range(depth) for stops in product(range(3), repeat=count)]
        total = sum(math.prod(alpha * weights[step] for step in pairwise(walk)) for walk in walks)
        assert sympy.expand(diffusion[start, end] - total) == 0
    for matrix, depth in product(_samples(12), (1, 2, 3)):
        exact, graph = _series(matrix, sympy.Rational(1, 2), depth), networkx.DiGraph(list(_support(matrix)))
        within = {
            (start, end)
            for start, first in graph.edges
            for end in networkx.single_source_shortest_path_length(graph, first, cutoff=depth - 1)
        }
        assert _support(exact) == within
        operators = _operators(r=matrix)
        for subject in operators.entities:
            assert operators.diffusion(subject, alpha=0.5, depth=depth) == _row(exact, subject)


def product_is_composition():
    for first, second in pairwise(_samples()):
        composed = {(a, d) for a, b in _support(first) for c, d in _support(second) if b == c}
        operators = _operators(r=first, s=second)
        assert _support(first * second) == composed == operators.pairs(operators.compose("r", "s"))
        reverse = {(b, a) for a, b in _support(first)}
        assert _support(first.T) == reverse == operators.pairs(operators.inverse("r"))


def powers_sum_to_closure():
    for matrix in _samples():
        closure = networkx.transitive_closure(networkx.DiGraph(list(_support(matrix))), reflexive=False)
        operators = _operators(r=matrix)
        assert (
            _support(_series(matrix, 1, SIZE)) == set(closure.edges) == operators.pairs(operators.closure())
        )


def acyclic_is_nilpotent():
    # An acyclic relation is strictly triangular in a topological order, whatever its weights.
    triangular = _symbolic("p", SIZE).upper_triangular(1)
    assert (triangular**SIZE).is_zero_matrix
    assert triangular.eigenvals() == {0: SIZE}
    outcomes = set()
    for matrix in _samples(40):
        acyclic = networkx.is_directed_acyclic_graph(networkx.DiGraph(list(_support(matrix))))
        radius_is_zero = not any(matrix.charpoly().all_coeffs()[1:])
        assert acyclic == (matrix**SIZE).is_zero_matrix == radius_is_zero
        operators = _operators(r=matrix)
        assert acyclic == operators.is_nilpotent() == (operators.spectral_radius() == 0)
        outcomes.add(acyclic)
    assert outcomes == {True, False}


def series_is_the_resolvent():
    weights, alpha, one = _symbolic("p", 2), sympy.Symbol("alpha", positive=True), sympy.eye(2)
    resolvent = (one - alpha * weights).inv()
    # What a partial sum lacks is (αP)ᴷ⁺¹ times the resolvent.
    for depth in (1, 2, 3):
        lacking = resolvent - one - _series(weights, alpha, depth)
        assert (lacking - (alpha * weights) ** (depth + 1) * resolvent).applyfunc(sympy.cancel) == 0 * one
    # That power tends to 0 only if αρ < 1. This matrix has ρ = 1/2, and cannot be diagonalised.
    depth = sympy.Symbol("depth", positive=True, integer=True)
    jordan = sympy.Matrix([[1, 1], [0, 1]]) / 2
    for rate, converges in ((sympy.Rational(19, 10), True), (2, False)):
        limits = [sympy.limit(entry, depth, sympy.oo) for entry in (rate * jordan) ** depth]
        assert (not any(limits)) == converges
    for matrix in _samples(12):
        exact = (sympy.eye(SIZE) - matrix / 2).inv() - sympy.eye(SIZE)
        operators = _operators(r=matrix)
        for subject in operators.entities:
            assert operators.katz(subject, alpha=0.5) == _row(exact, subject)
