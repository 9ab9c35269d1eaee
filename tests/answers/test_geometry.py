import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veritool import ForbiddenRegion, GeometryCheck, InputError, Neighbourhood, PolarityAxis

# Standard deviations of 2 along x and 1 along y, and nothing along z.
RECTANGLE = [[2, 1, 0], [2, -1, 0], [-2, 1, 0], [-2, -1, 0]]


def test_the_fit_in_closed_form():
    fit = Neighbourhood(RECTANGLE, floor=0.5).fit([6, 4, 6])
    assert (fit.inside, fit.residual, fit.distance) == pytest.approx((5, 6, 13))


def test_the_floor_widens_a_thin_axis():
    assert Neighbourhood(RECTANGLE, floor=2).fit([0, 4, 0]).inside == pytest.approx(2)


def test_a_dropped_axis_counts_as_residual():
    fit = Neighbourhood(RECTANGLE, rank=1).fit([2, 3, 4])
    assert (fit.inside, fit.residual) == pytest.approx((1, 5))


@pytest.mark.parametrize("copies", [1, 7])
def test_one_point_makes_a_ball(copies):
    fit = Neighbourhood([[0.1, 0.7]] * copies, floor=0.5).fit([3.1, 4.7])
    assert (fit.inside, fit.residual, fit.distance) == pytest.approx((0, 5, 10))


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 6))
def test_the_distance_is_mahalanobis_under_the_floored_covariance(seed, count, size):
    random = np.random.default_rng(seed)
    points, claim = random.normal(size=(count, size)), random.normal(size=size)
    variances, axes = np.linalg.eigh(
        np.atleast_2d(np.cov(points.T, bias=True)) if count > 1 else np.zeros((size, size))
    )
    covariance = axes @ np.diag(np.maximum(variances, 0.3**2)) @ axes.T
    offset = claim - points.mean(axis=0)
    expected = math.sqrt(offset @ np.linalg.solve(covariance, offset))
    assert Neighbourhood(points, floor=0.3).fit(claim).distance == pytest.approx(expected)


def test_the_best_fit_must_clear_the_threshold():
    check = GeometryCheck({"flat": RECTANGLE, "far": [[50, 0, 0]]})
    assert check.check([4, 0, 0]).passed
    report = check.check([0, 0, 4])
    assert (report.grounded, report.neighbourhood, report.residual) == (False, "flat", pytest.approx(4))
    assert not GeometryCheck([]).check([0, 0, 0])


@pytest.mark.parametrize(
    ("claim", "context", "inverted"),
    [(11, 13, True), (13, 11, True), (13, 14, False), (11.5, 14, False), (10, 12.5, False)],
)
def test_both_must_clear_the_dead_zone(claim, context, inverted):
    axis = PolarityAxis([14, 0], [[10, 1], [10, -1]], dead_zone=0.25)
    assert axis.inverted([claim, 99], [context, -99]) is inverted


def test_a_claim_can_be_grounded_and_inverted():
    check = GeometryCheck([np.add(RECTANGLE, [1, 0, 0])], polarity=PolarityAxis([1, 0, 0], [-1, 0, 0]))
    report = check.check([-1, 0, 0])
    assert report.grounded and report.inverted and not report.passed
    assert check.check([-1, 0, 0], context=[-2, 0, 0]).passed


def test_bounds():
    check = GeometryCheck(
        [RECTANGLE], forbidden=[ForbiddenRegion([2, 0, 0], 1, name="advice")], max_distance=4
    )
    assert check.check([1, 0, 0]).forbidden == ["advice"]
    assert check.check([-4, 0, 0]).passed
    report = check.check([-5, 0, 0])
    assert report.grounded and report.too_far and not report.passed


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: GeometryCheck([RECTANGLE]).check([0, 0, math.nan]), "NaN"),
        (lambda: GeometryCheck([RECTANGLE]).check([0, 0]), "2 dimensions; expected 3"),
        (lambda: GeometryCheck([RECTANGLE], threshold=math.nan), "threshold"),
        (lambda: Neighbourhood([]), "shape"),
        (lambda: Neighbourhood([[1, 2], [3]]), "rows of one length"),
        (lambda: Neighbourhood(RECTANGLE, floor=0), "floor"),
        (lambda: PolarityAxis([1, 1], [1, 1]), "same point"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
