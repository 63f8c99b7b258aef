import copy
import itertools
import math
import pickle
import random

import numpy as np
import pytest
import shapely
from pytest import approx

from ecs_physics import Body, Box, Circle, GeometryError, Polygon, Shape, Snapshot, World


def rectangle(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


SQUARE = rectangle(0, 0, 9, 9)
FRAME = Polygon(SQUARE, holes=[rectangle(2, 2, 7, 7)])


def is_allowed(outline, holes):
    """Shapely's rules, except that touching holes may cut the solid in two."""
    whole, *gaps = areas = [shapely.Polygon(ring) for ring in (outline, *holes)]
    return (
        all(area.is_valid for area in areas)
        and all(whole.covers(gap) for gap in gaps)
        and not any(a.relate_pattern(b, "T********") for a, b in itertools.combinations(gaps, 2))
        and not any(a.relate_pattern(b, "****1****") for a, b in itertools.combinations(areas, 2))
    )


def test_lattice_holes_are_accepted_exactly_when_they_fit(check_tiling):
    rng = random.Random(1)
    outlines = rectangle(0, 0, 8, 8), [(0, 0), (4, 2), (8, 0), (8, 8), (4, 6), (0, 8), (2, 4)]
    touching = refused = 0
    for _ in range(120):
        outline, holes = rng.choice(outlines), []
        for _ in range(25):
            x, y = rng.randint(-1, 6), rng.randint(-1, 6)
            hole = [(x + rng.randrange(4), y + rng.randrange(4)) for _ in range(rng.randint(3, 4))]
            if is_allowed(outline, [*holes, hole]):
                holes.append(hole)
                continue
            refused += 1
            with pytest.raises(GeometryError):
                Polygon(outline, [*holes, hole])
        polygon = Polygon(outline, holes)
        truth = shapely.Polygon(outline) - shapely.union_all([shapely.Polygon(hole) for hole in holes])
        check_tiling(polygon, truth)
        probes = [(rng.randrange(17) / 2, rng.randrange(17) / 2) for _ in range(40)]
        assert [polygon._contains(*probe) for probe in probes] == shapely.contains_xy(truth, probes).tolist()
        rings = [shapely.LinearRing(ring) for ring in (outline, *holes)]
        touching += any(a.intersects(b) for a, b in itertools.combinations(rings, 2))
    assert touching > 60 and refused > 1000


def test_as_many_holes_as_fit_the_limit():
    holes = [rectangle(x, y, x + 1, y + 1) for x in range(1, 102, 2) for y in range(1, 98, 2)]
    sieve = Polygon(rectangle(0, 0, 103, 99), holes)
    assert sum(shapely.Polygon(piece.points).area for piece in sieve._pieces()) == sieve.area == 103 * 99 - 2499
    with pytest.raises(GeometryError, match="10,000 points in all"):
        Polygon(SQUARE, itertools.repeat(holes[0]))


PETALS = [[(4, 4), *((4 + math.cos(a), 4 + math.sin(a)) for a in (i / 11, i / 11 + 0.05))] for i in range(65)]


@pytest.mark.parametrize(
    ("holes", "message"),
    [
        ([rectangle(1, 1, 2, 2), rectangle(11, 1, 12, 2)], r"holes\[1\] must lie inside the outline"),
        ([rectangle(-1, -1, 10, 10)], r"holes\[0\] must lie inside the outline"),
        ([rectangle(3, 3, 4, 4), rectangle(1, 1, 8, 8)], r"holes\[0\] must lie .* outside the other holes"),
        ([rectangle(8, 1, 10, 2)], r"points and holes\[0\] must not cross"),
        ([rectangle(1, 1, 2, 2), rectangle(2, 1, 3, 2)], r"holes\[0\] and holes\[1\] must not share an edge"),
        ([[(1, 1), (3, 3), (3, 1), (1, 3)]], r"holes\[0\] must not cross or touch"),
        ([[(1, 1), (2, 2)]], r"holes\[0\] must be at least 3 corners"),
        ([rectangle(1e-12, 1e-12, 9 - 1e-12, 9 - 1e-12)], "too thin"),
        (PETALS, "at most 64 rings"),
    ],
)
def test_a_bad_hole_is_named_with_the_remedy(holes, message):
    with pytest.raises(GeometryError, match=message + r".*levels\.polygons"):
        Polygon(SQUARE, holes)


@pytest.mark.parametrize("holes", [None, "none", rectangle(1, 1, 2, 2), [[(1, 1), (2, math.nan), (1, 2)]]])
def test_holes_must_be_rings_of_points(holes):
    with pytest.raises(GeometryError, match=r"^holes"):
        Polygon(SQUARE, holes)


def test_mass_and_inertia_are_those_of_the_bars_around_the_hole():
    world = World()
    whole = world.spawn(Body(), Shape(Polygon(SQUARE, [rectangle(1, 2, 4, 8)]), density=3))
    bars = Box(1, 9, (0.5, 4.5)), Box(5, 9, (6.5, 4.5)), Box(3, 2, (2.5, 1)), Box(3, 1, (2.5, 8.5))
    built = world.spawn(Body(), Shape(*bars, density=3))
    for body in whole, built:
        body.apply_impulse((0, 50), (20, 0))
    assert whole.mass == approx(3 * 63) and whole.angular_velocity == approx(built.angular_velocity)
    assert whole.angular_velocity > 0.1


def test_queries_see_the_hole():
    world = World()
    frame = world.spawn(Body("static"), Shape(FRAME))
    assert world.query_point((4, 4)) == [] and world.query_point((1, 4)) == [frame]
    inner = shapely.LinearRing(rectangle(2, 2, 7, 7))
    for angle in np.linspace(0, math.tau, 40):
        end = 4 + 20 * math.cos(angle), 5 + 20 * math.sin(angle)
        assert world.raycast((4, 5), end).point == approx(
            inner.intersection(shapely.LineString([(4, 5), end])).coords[0]
        )


@pytest.mark.parametrize("geometry", [Box(0.5, 0.5), Circle(0.25)], ids=["box", "ball"])
def test_nothing_catches_on_the_floor_of_a_hole(geometry):
    # The small holes touch the floor from below, so that its pieces meet there.
    notches = [[(x, 0), (x - 0.2, -0.5), (x + 0.2, -0.5)] for x in range(3, 18)]
    world = World()
    world.spawn(
        Body("static"), Shape(Polygon(rectangle(-1, -1, 21, 4), [rectangle(0, 0, 20, 3), *notches]), friction=0)
    )
    slider = world.spawn(Body(position=(1, 0.25), velocity=(5, 0)), Shape(geometry, friction=0))
    for _ in range(200):
        world.step()
        assert slider.velocity == approx((5, 0), abs=0.05)


def test_holes_are_part_of_the_value():
    assert Polygon(SQUARE) != FRAME and Polygon(SQUARE, []) == Polygon(SQUARE) and Polygon(SQUARE).holes == ()
    assert {FRAME} == {Polygon(np.array(SQUARE), np.array([rectangle(2, 2, 7, 7)]))}
    assert eval(repr(FRAME)) == pickle.loads(pickle.dumps(FRAME)) == copy.copy(FRAME) == FRAME


def test_scenes_and_snapshots_keep_the_holes(tmp_path):
    world = World()
    world.spawn(Body("static"), Shape(FRAME, Polygon(rectangle(20, 0, 21, 1))))
    world.save(tmp_path / "frame.json")
    assert (tmp_path / "frame.json").read_text().count("holes") == 1
    restored = World()
    restored.restore(Snapshot.from_bytes(world.snapshot().to_bytes()))
    for other in World.load(tmp_path / "frame.json"), restored:
        assert other.bodies[0].shape.parts[0].holes == (tuple(rectangle(2, 2, 7, 7)),)
