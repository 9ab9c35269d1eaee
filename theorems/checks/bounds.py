"""The guarantees of self-grounding and of the conformal thresholds."""

import math
import warnings
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product
from random import Random

import sympy

from veritool import conformal_threshold, self_ground
from veritool.claims.encode import conformal


def _kept(facts, answers):
    return set(self_ground([(a, "before", b) for a, b in facts], answers))


def self_grounding_bounds():
    # The true pairs fall into four groups: answered, in the closure, both, or neither.
    both, answered, entailed, neither = sympy.symbols("both answered entailed neither", positive=True)
    total = both + answered + entailed + neither
    bound = (both + answered) / total + (both + entailed) / total - 1
    assert sympy.simplify(both / total - bound) == neither / total
    random, true, everything = Random(0), set(combinations("abcdef", 2)), list(product("abcdef", repeat=2))
    for _ in range(50):
        facts = random.sample(sorted(true), random.randint(1, 10))
        answers = random.sample(everything, random.randint(1, len(everything)))
        kept = _kept(facts, answers)
        assert kept <= true
        recalls = [
            Fraction(len(true & found), len(true)) for found in (set(answers), _kept(facts, everything))
        ]
        assert Fraction(len(kept), len(true)) >= sum(recalls) - 1
    # One false fact is enough to lose precision.
    assert not _kept([("a", "c"), ("c", "b"), ("b", "a")], everything) <= true


def _leave_one_out(accepts):
    """For every few scores, ties included: α(n+1) rounded down, and each score's fate under the others."""
    for size, alpha in product((2, 4, 5), (Fraction(1, 5), Fraction(1, 2), Fraction(3, 4))):
        for scores in (*combinations_with_replacement((0, 1, 2), size), tuple(range(size))):
            fates = [accepts(scores[:i] + scores[i + 1 :], alpha, score) for i, score in enumerate(scores)]
            yield math.floor(alpha * size), fates, len(set(scores)) == size


def conformal_coverage():
    def accepts(others, alpha, score):
        with warnings.catch_warnings(action="ignore"):
            accepted = score >= conformal_threshold(others, alpha)
        assert accepted == conformal.decide("coverage", others, alpha, score).holds
        return accepted

    for allowed, fates, distinct in _leave_one_out(accepts):
        assert fates.count(False) == allowed if distinct else fates.count(False) <= allowed


def conformal_false_accepts():
    def accepts(others, alpha, score):
        return conformal.decide("false_accepts", others, alpha, score).holds

    for allowed, fates, distinct in _leave_one_out(accepts):
        assert fates.count(True) == allowed if distinct else fates.count(True) <= allowed
