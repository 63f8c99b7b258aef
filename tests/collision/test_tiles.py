"""Part tiles, digging, and the cells that hits and contacts name."""

import pickle
import random

import numpy as np
import pytest
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Circle,
    GeometryError,
    InvalidValueError,
    Polygon,
    Segment,
    Shape,
    Snapshot,
    TileGrid,
    Triangle,
    World,
)

TILES = {
    2: Triangle((0, 0), (1, 0), (1, 1)),
    3: Triangle((0, 0), (1, 0), (0, 1)),
    4: Box(1, 0.3, center=(0.5, 0.15)),
    5: Polygon([(0, 0), (1, 0), (1, 1), (0.6, 1), (0.6, 0.4), (0, 0.4)]),
    300: [Circle(0.2, center=(0.5, 0.7)), Box(0.2, 0.2, center=(0.1, 0.1))],
}


def cave(seed, rows=40, columns=70):
    return np.random.default_rng(seed).choice([0, 1, 7, *TILES], (rows, columns), p=[0.55, 0.2] + [0.25 / 6] * 6)


def ground_of(numbers, **options):
    world = World(**options)
    return world, world.spawn(Body("static"), Shape(TileGrid(numbers, tiles=TILES)))


def cell_by_cell(numbers):
    """The same cells as a body each, which is the independent answer."""
    world = World()
    for (row, col), number in np.ndenumerate(numbers):
        if number:
            parts = TILES.get(number, Box(1, 1, center=(0.5, 0.5)))
            shape = Shape(*parts) if isinstance(parts, list) else Shape(parts)
            world.spawn(Body("static", position=(col, row)), shape)
    return world


def test_rays_and_points_agree_with_a_body_for_each_cell_after_digging():
    numbers, rng = cave(0), random.Random(0)
    world, ground = ground_of(numbers)
    for _ in range(25):
        cell = rng.choice([rng.randrange(40), 31, 32]), rng.choice([rng.randrange(70), 31, 32, 63])
        numbers[cell] = rng.choice([0, 0, 1, *TILES])
        ground.set_tiles({cell: numbers[cell]})
    reference, hits = cell_by_cell(numbers), 0
    assert np.array_equal(ground.shape.parts[0].numbers, numbers)
    assert ground.shape.parts[0].area == approx(sum(p.area for body in reference.bodies for p in body.shape.parts))
    for _ in range(400):
        start, end = ((rng.uniform(-2, 72), rng.uniform(-2, 42)) for _ in range(2))
        found, expected = world.raycast(start, end), reference.raycast(start, end)
        assert bool(world.query_point(start)) == bool(reference.query_point(start))
        assert (found is None) == (expected is None)
        if found:
            hits += 1
            assert (found.distance, *found.normal) == approx((expected.distance, *expected.normal), abs=1e-9)
            assert found.cell[::-1] == tuple(expected.body.position) and expected.cell is None
    assert hits > 300


def test_mass_is_spread_as_over_the_cells_own_parts():
    numbers = np.array([[1, 2, 0], [3, 4, 1]])
    parts = [Box(1, 1, center=(0.5, 0.5)), Triangle((1, 0), (2, 0), (2, 1)), Triangle((0, 1), (1, 1), (0, 2))]
    parts += [Box(1, 0.3, center=(1.5, 1.15)), Box(1, 1, center=(2.5, 1.5))]
    world = World()
    grid, plain = (world.spawn(Body(), shape) for shape in (Shape(TileGrid(numbers, tiles=TILES)), Shape(*parts)))
    assert (grid.mass, grid.moment) == approx((plain.mass, plain.moment))


def test_the_outline_has_no_seams():
    [loop] = TileGrid([[2, 1, 3, 0], [0, 4, 0, 0]], tiles=TILES).outlines()
    assert set(loop) == {(0, 0), (3, 0), (2, 1), (2, 1.3), (1, 1.3), (1, 1)}


@pytest.mark.parametrize("geometry", [Box(0.6, 0.6), Circle(0.3)])
@pytest.mark.parametrize("floor", [1, 4])
def test_a_body_slides_over_tiles_and_chunks_without_a_bump(geometry, floor):
    world, top = World(), 2 if floor == 1 else 1.3
    world.spawn(Body("static"), Shape(TileGrid([[1] * 70, [floor] * 70], tiles=TILES), friction=0))
    body = world.spawn(Body(position=(25, top + 0.3)), Shape(geometry, friction=0))
    world.step(count=20)
    body.velocity = (8, 0)
    for _ in range(90):
        assert not world.step().ended
        assert body.velocity == approx((8, 0), abs=0.02)


def test_a_box_slides_down_a_slope_of_tiles_as_down_one_plane():
    numbers = np.triu(np.ones((40, 40), int), 1) + 2 * np.eye(40, dtype=int)
    speeds = []
    for geometry in (TileGrid(numbers, tiles=TILES), Triangle((0, 0), (40, 0), (40, 40))):
        world = World()
        world.spawn(Body("static"), Shape(geometry, friction=0))
        box = world.spawn(Body(position=(35 - 0.2121, 35 + 0.2121), angle=np.pi / 4), Shape(Box(0.6, 0.6), friction=0))
        world.step(count=100)
        speeds.append((*box.velocity, box.angular_velocity))
    assert speeds[0] == approx(speeds[1], abs=0.03) and box.position.x < 30


def test_a_body_that_is_buried_deep_comes_out():
    world = World(gravity=(0, 0))
    world.spawn(Body("static"), Shape(TileGrid(np.ones((100, 200)), size=(0.02, 0.02))))
    ball = world.spawn(Body(position=(2.1, 1.1)), Shape(Circle(0.05)))
    world.step(count=120)
    assert ball.position.y > 2.04


def crates_on(numbers):
    world, ground = ground_of(numbers, sleep=True)
    crates = [world.spawn(Body(position=(x + 0.5, 3.4)), Shape(Box(0.8, 0.8))) for x in (5, 100)]
    return world, ground, crates


def strata():
    numbers = np.ones((3, 130), int)
    numbers[0, ::2] = 0
    return numbers


def test_digging_wakes_what_is_near_and_keeps_the_events_balanced():
    world, ground, (near, far) = crates_on(strata())
    assert [each.cell for each in world.step(count=90).began] == [(2, 5), (2, 100)]
    assert near.sleeping and far.sleeping
    ground.set_tiles({(2, 5): 0})
    events = world.step(count=60)
    assert far.sleeping and near.position.y == approx(2.4, abs=0.02)
    assert [each.cell for each in events.ended] == [(2, 5)] and [each.cell for each in events.began] == [(1, 5)]
    assert [each.cell for each in near.contacts] == [(1, 5)]
    ground.set_tiles({(2, 20): 0})
    events = world.step(count=30)
    assert not events.began and not events.ended


def test_a_hit_names_the_cell_that_it_met_whatever_happens_next():
    world, ground = ground_of([[1, 1], [1, 0]])
    hits = world.raycast((1.5, 5), (1.5, 0)), world.raycast((5, 1.01), (0, 1.01))
    ground.set_tiles({(0, 1): 0, (1, 0): 0})
    ground.position = (50, 0)
    assert [hit.cell for hit in hits] == [(0, 1), (1, 0)]


@pytest.mark.parametrize("through", ["memory", "bytes", "pickle"])
def test_a_dug_world_goes_on_as_its_restored_copy_does(through):
    world, ground = ground_of(cave(1, 34, 40), sleep=True)
    for x in range(26, 38, 2):
        world.spawn(Body(position=(x, 34.5)), Shape(Box(0.5, 0.5)))

    def dig(world, rows):
        for row in rows:
            world.bodies[0].set_tiles({(row, col): 0 for col in range(27, 35)})
            world.step(count=12)

    dig(world, [33, 32])
    saved, copy, numbers = world.snapshot(), pickle.loads(pickle.dumps(world)), ground.shape.parts[0].numbers
    dig(world, [31, 30])
    expected = world.state_hash()
    if through != "pickle":
        world.restore(saved if through == "memory" else Snapshot.from_bytes(saved.to_bytes()))
        copy = world
    assert np.array_equal(copy.bodies[0].shape.parts[0].numbers, numbers)
    dig(copy, [31, 30])
    assert copy.state_hash() == expected


def test_tiles_and_numbers_survive_a_scene_file(tmp_path):
    world, ground = ground_of(cave(2, 5, 6))
    ground.set_tiles({(0, 0): 300, (0, 1): -7})
    world.save(tmp_path / "cave.json")
    loaded = World.load(tmp_path / "cave.json").bodies[0].shape
    assert loaded == ground.shape and loaded.parts[0].numbers[0, :2].tolist() == [300, -7]


def test_other_bodies_keep_the_old_shape_and_other_parts_stay():
    world, shape = World(), Shape(Circle(1), Shape(TileGrid([[1, 1]]), friction=0.1), Segment((0, 5), (1, 5)))
    one, other = (world.spawn(Body("static", position=(x, 0)), shape) for x in (0, 10))
    one.set_tiles({(0, 1): 0})
    assert other.shape is shape and one.shape.parts[1].friction == 0.1
    assert not world.query_point((1.5, 0.5)) and world.query_point((11.5, 0.5)) == [other]
    hit = world.raycast((0.5, 9), (0.5, 0))
    assert (hit.part, hit.cell) == (2, None)


@pytest.mark.parametrize(
    "changes", [{(0, 0): 0, (0, 2): 0}, {(-1, 0): 0}, {(0.5, 0): 0}, {0: 0}, {(0, 0): "1"}, {(0, 0): np.nan}, [(0, 0)]]
)
def test_a_refused_edit_changes_nothing(changes):
    _, ground = ground_of([[1, 1]])
    shape = ground.shape
    with pytest.raises(GeometryError):
        ground.set_tiles(changes)
    assert ground.shape is shape


def test_set_tiles_needs_one_grid():
    for shape in (Shape(Circle(1)), Shape(TileGrid([[1]]), TileGrid([[1]]))):
        with pytest.raises(InvalidValueError, match="one TileGrid"):
            World().spawn(Body("static"), shape).set_tiles({(0, 0): 0})


@pytest.mark.parametrize("tiles", [[Circle(1)], {0: Circle(1)}, {1.5: Circle(1)}, {1: "slope"}, {1: TileGrid([[1]])}])
def test_wrong_tiles_are_refused_by_name(tiles):
    with pytest.raises(GeometryError, match="tiles"):
        TileGrid([[1]], tiles=tiles)


@pytest.mark.parametrize(
    "clone",
    [
        lambda world: World.from_snapshot(world.snapshot()),
        lambda world: World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes())),
        lambda world: pickle.loads(pickle.dumps(world)),
    ],
)
def test_the_end_of_a_contact_names_its_cell_in_a_copy_though_that_was_dug_out(clone):
    world = World()
    ground = world.spawn(Body("static"), Shape(TileGrid([[1, 1, 1]])))
    world.spawn(Body(position=(1.5, 1.2)), Shape(Circle(0.2)))
    assert world.step(count=5).began[0].cell == (0, 1)
    ground.set_tiles({(0, 1): 0})
    assert [contact.cell for contact in clone(clone(world)).step(count=9).ended] == [(0, 1)]
