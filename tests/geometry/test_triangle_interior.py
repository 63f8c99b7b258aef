from fractions import Fraction

import numpy as np
import pytest

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry import Triangle, point_in_triangle, points_in_triangle


def truth(corners, point):
    (ax, ay), (bx, by), (cx, cy) = (
        (Fraction(x) - Fraction(point[0]), Fraction(y) - Fraction(point[1])) for x, y in corners
    )
    areas = ax * by - ay * bx, bx * cy - by * cx, cx * ay - cy * ax
    return min(areas) > 0 or max(areas) < 0


def probes_near(corners, rng):
    """The corners, the middle, and points on the edges' lines, with the floats beside them."""
    along = np.array([0, 0.5, rng.random(), -1e-7, -1e-3, 2])[:, None, None]
    points = np.vstack([*(corners + along * (np.roll(corners, 1, axis=0) - corners)), corners.mean(axis=0)])
    return np.vstack([points, np.nextafter(points, rng.choice([-np.inf, np.inf], points.shape))])


def test_known_answers():
    corners = (0, 0), (10, 15), (36, 35)
    points = [(15, 17), (20, 10), (10, 15), (4, 6), (18, 17.5)]
    assert [point_in_triangle(*corners, point) for point in points] == [True, False, False, False, False]
    assert points_in_triangle(*corners[::-1], np.array(points)).tolist() == [True, False, False, False, False]
    assert not point_in_triangle((-2, -15), (8, -6), (-2, 10), (-2, -1))
    assert not point_in_triangle((0, 0), (1, 0), (2, 0), (5, 0))
    assert not point_in_triangle((0, 0), (0.1, 0.5), (0.3, 1.5), (1, 5))
    assert point_in_triangle((0, 0), (1.5e-323, 0), (0, 1.5e-323), (5e-324, 5e-324))
    assert Triangle((0, 0), (4, 0), (0, 4)).barycentric((1, 2)) == (0.25, 0.25, 0.5)
    with pytest.raises(GeometryError):
        Triangle((0, 0), (1, 1), (2, 2))


@pytest.mark.parametrize("scale", [1e-320, 1e-160, 1e-99, 1, 1e8])
@pytest.mark.parametrize("thickness", [1, 1e-4, 1e-10, 0])
def test_every_answer_is_exact(scale, thickness):
    rng = np.random.default_rng(4)
    for _ in range(6):
        a, b, off = rng.uniform(-1, 1, (3, 2))
        corners = np.array([a, b, a + 0.3 * (b - a) + thickness * off]) * scale
        points = probes_near(corners, rng)
        expected = [truth(corners, point) for point in points]
        assert [point_in_triangle(*corners, point) for point in points] == expected
        assert points_in_triangle(*corners, points).tolist() == expected


def test_a_triangle_agrees_with_the_functions():
    rng = np.random.default_rng(5)
    for _ in range(20):
        corners = rng.uniform(-9, 9, (3, 2))
        triangle = Triangle(*corners)
        for point in probes_near(corners, rng).tolist():
            weights = triangle.barycentric(point)
            assert triangle.contains(point) is triangle._contains(*point) is (min(weights) > 0)
            assert weights @ corners == pytest.approx(point)


def test_points_far_from_a_small_triangle_are_outside():
    for angle in range(100):
        assert not point_in_triangle((0, 0), (1e-9, 0), (0, 1e-9), (1e9 * np.cos(angle), 1e9 * np.sin(angle)))


def test_no_points_give_an_empty_answer():
    result = points_in_triangle((0, 0), (1, 0), (0, 1), np.empty((0, 2)))
    assert result.shape == (0,) and result.dtype == bool


@pytest.mark.parametrize("bad", [(np.nan, 0), (2e9, 0), (1, 2, 3), "xy"])
def test_bad_points_are_refused(bad):
    with pytest.raises(GeometryError, match="point"):
        point_in_triangle((0, 0), (1, 0), (0, 1), bad)
    with pytest.raises(GeometryError, match="points"):
        points_in_triangle((0, 0), (1, 0), (0, 1), [bad])
