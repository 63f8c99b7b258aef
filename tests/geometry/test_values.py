import copy
import inspect
import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import shapely

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry import Box, Capsule, Chain, Circle, Polygon, Segment, TileGrid, Triangle
from ecs_physics.core.vectors import Vec2

SOLIDS = [
    Circle(0.5, (1, 2)),
    Box(3, 1, (1, 2), 0.3),
    Capsule((0, 1), (2, 3), 0.5),
    Capsule((1, 1), (1, 1), 2),
    Triangle((0, 0), (0, 3), (2, 1)),
    Polygon([(0, 0), (2, 0), (1, 1), (2, 2), (0, 2)]),
    TileGrid([[1, 1], [1, 0]], (2, 1), (-1, 0)),
]
ALL = [*SOLIDS, Segment((0, 0), (1, 2)), Chain([(0, 0), (1, 0), (1, 1)], loop=True)]


@pytest.mark.parametrize("geometry", ALL, ids=repr)
def test_geometries_are_immutable_values(geometry):
    names = list(inspect.signature(type(geometry)).parameters)
    rebuilt = type(geometry)(**{name: getattr(geometry, name) for name in names})
    for twin in rebuilt, pickle.loads(pickle.dumps(geometry)), copy.deepcopy(geometry), copy.copy(geometry):
        assert twin == geometry and hash(twin) == hash(geometry) and twin._pieces() == geometry._pieces()
    assert ALL.count(geometry) == 1 and geometry != "text"
    assert geometry._pieces() is geometry._pieces()
    assert all(isinstance(corner, Vec2) for outline in geometry.outlines() for corner in outline)
    for name in *names, "area", "other":
        with pytest.raises(AttributeError):
            setattr(geometry, name, 1)


@pytest.mark.parametrize("geometry", SOLIDS, ids=repr)
def test_mass_data_and_interior_match_the_outline(geometry):
    (outline,) = geometry.outlines()
    assert outline[0] == outline[-1] and shapely.LinearRing(outline).is_ccw
    mass, drawn = geometry._mass_data(), Polygon(outline)._mass_data()
    assert (mass.amount, mass.gyration) == pytest.approx((drawn.amount, drawn.gyration), rel=4e-3)
    assert mass.centroid == pytest.approx(drawn.centroid)
    truth = shapely.Polygon(outline)
    for probe in np.random.default_rng(0).uniform(-1, 4, (200, 2)).tolist():
        if truth.exterior.distance(shapely.Point(probe)) > 0.01:
            assert geometry._contains(*probe) is bool(shapely.contains_xy(truth, *probe))


def test_rims_are_outside_and_the_next_float_is_inside():
    for geometry, x, y in (Circle(5), 3, 4), (Capsule((0, 0), (8, -6), 5), 7, 1), (Box(2, 4), 1, 0):
        assert not geometry._contains(float(x), float(y))
        assert geometry._contains(math.nextafter(x, 0), float(y))
    for angle in range(300):
        x, y = math.cos(angle), math.sin(angle)
        assert Circle(1)._contains(x, y) == (Fraction(x) ** 2 + Fraction(y) ** 2 < 1)


def test_a_capsule_without_length_is_a_disc():
    assert Capsule((1, 1), (1, 1), 2)._pieces() == Circle(2, (1, 1))._pieces()


def test_any_sensible_unit_is_accepted():
    assert Box(1e9, 0.01).area and Box(1e-6, 1e-6).area and Circle(0.01, (1e9, 0)).area
    assert Triangle((0, 0), (1e-6, 0), (0, 1e-6)).area and Polygon([(0, 0), (1e6, 0), (0, 1e-3)]).area


def test_repr_is_short():
    assert repr(Circle(1)) == "Circle(radius=1.0, center=(0.0, 0.0))"
    assert repr(Chain((x, x * x) for x in range(99))) == "Chain(points=<99 points>, loop=False)"


@pytest.mark.parametrize(
    ("name", "kind", "arguments"),
    [
        *(("radius", Circle, [bad]) for bad in (0, -1, math.nan, math.inf, 2e9, "1", True, None)),
        ("radius", Circle, [1e-8, (1e9, 0)]),
        ("center", Circle, [1, (0, 0, 0)]),
        ("height", Box, [1, 0]),
        ("width", Box, [1e-8, 1e9]),
        ("angle", Box, [1, 1, (0, 0), math.nan]),
        ("b", Capsule, [(0, 0), "xy", 1]),
        ("a and b", Segment, [(1, 1), (1, 1)]),
        ("a, b and c", Triangle, [(0, 0), (0.1, 0.5), (0.3, 1.5)]),
        ("a, b and c", Triangle, [(1, 1), (1, 1), (1, 1)]),
        *(
            ("points", kind, [bad])
            for kind in (Polygon, Chain)
            for bad in (None, "abc", [], [(0, 0)], {(0, 0), (1, 1)})
        ),
        *(("points", kind, [itertools.cycle([(0, 0), (1, 0), (0, 1)])]) for kind in (Polygon, Chain)),
        (r"points\[1\]", Polygon, [[(0, 0), (math.nan, 0), (0, 1)]]),
        ("points", Chain, [[(0, 0), (1, 0)], True]),
        ("loop", Chain, [[(0, 0), (1, 0)], "no"]),
        *(("size", TileGrid, [[[1, 1]], bad]) for bad in ((0, 1), (1, -1), 1, (1e9, 1))),
    ],
)
def test_bad_arguments_are_refused_by_name(name, kind, arguments):
    with pytest.raises(GeometryError, match=f"^{name} must be .*, got "):
        kind(*arguments)
