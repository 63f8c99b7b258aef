"""`rasterize` against point queries, the twin, and plain worlds."""

import numpy as np
import pytest
from batch_stage import hopper, movers
from playground import portable

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Chain, Circle, LayerMembership, Shape, Vec2, World
from ecs_physics.arrays import memory

GREY, COLORS = (7, 8, 9), [(255, 0, 0), (0, 201, 0), (3, 0, 100)]
RING = ep.Polygon([(-1, -1), (1, -1), (1, 1), (0, 0.6), (-1, 1)], holes=[[(-0.4, -0.5), (0.4, -0.5), (0, 0.2)]])
GRID = ep.TileGrid([[1, 1, 0], [1, 2, 1], [0, 1, 1]], (0.7, 0.5), tiles={2: ep.Triangle((0, 0), (0.7, 0), (0, 0.5))})


def clutter(seed, unit=1, lines=()):
    """Return a world, and colors for three of its four layers, in another order than theirs."""
    rng, world = np.random.default_rng(seed), World(length_unit=unit)
    layers = [world.create_layer(name) for name in "abcd"]
    eye = Shape(Circle(0.4, (0.8, 0)), sensor=True, layer=layers[1])
    for index, part in enumerate([Circle(0.7), Box(2, 0.5), Capsule((-1, 0), (1, 0.4), 0.3), RING, GRID, *lines] * 2):
        body = Body(["dynamic", "static"][index % 2], position=rng.uniform(-3, 3, 2), angle=rng.uniform(-3, 3))
        world.spawn(body, Shape(part, eye), LayerMembership(layers[rng.integers(4)]))
    world.bodies[2].enabled = False
    return world, dict(zip([layers[2], layers[0], layers[1]], COLORS, strict=True))


@pytest.mark.parametrize("seed", range(6))
def test_a_pixel_is_the_mean_of_what_point_queries_find(seed):
    world, colors = clutter(seed)
    (left, bottom, right, top), samples = [(-4.01, -3, 4, 3.03), (3, 2.5, -2, -4.1)][seed % 2], [1, 2, 3][seed % 3]
    follow, turn = [None, *world.bodies[:2]][seed // 2], seed != 3
    origin, angle = (follow.position, follow.angle * turn) if follow else (Vec2(0, 0), 0)
    columns, rows = 36 // samples * samples, 24 // samples * samples
    wanted = np.empty((rows, columns, 3))
    for row, column in np.ndindex(rows, columns):
        seen = Vec2(left + (column + 0.5) / columns * (right - left), top + (row + 0.5) / rows * (bottom - top))
        point = origin + seen.rotated(angle)
        wanted[row, column] = [GREY, *(color for layer, color in colors.items() if world.query_point(point, layer))][-1]
    wanted = np.floor(wanted.reshape(rows // samples, samples, -1, samples, 3).mean(axis=(1, 3)) + 0.5)
    size, view = wanted.shape[1::-1], (left, bottom, right, top)
    picture = world.rasterize(size, view, colors, follow=follow, turn=turn, background=GREY, samples=samples)
    assert picture.dtype == np.uint8 and np.array_equal(picture, wanted) and len(np.unique(wanted[..., 0])) > 2


@pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")
@pytest.mark.parametrize(("size", "samples"), [((61, 47), 1), ((33, 20), 2), ((150, 90), 5), ((9, 7), 16)])
def test_the_twin_paints_the_same(size, samples):
    def paint():
        world, colors = clutter(samples, lines=[Chain([(-2, 0), (0, 0.5), (1, -1)]), ep.Segment((0, -1), (0, 1))])
        return world.rasterize(size, (-4, -3, 4, 3), colors, follow=world.bodies[0], background=GREY, samples=samples)

    with portable():
        theirs = paint()
    assert np.array_equal(paint(), theirs)


@pytest.mark.parametrize("angle", [0, np.pi / 4, np.pi / 2])
def test_no_seam_shows_and_an_outline_through_the_middles_keeps_its_area(angle):
    world = World()
    cells = np.ones((40, 40))
    cells[0, ::2] = 0
    body = world.spawn(Body("static", angle=angle), Shape(ep.TileGrid(cells, origin=(-32, -32))))
    assert world.rasterize((9, 9), (-4.5, -4.5, 4.5, 4.5), {body.layer: (1, 1, 1)}).all()
    body.shape, body.angle = Shape(Box(4, 2)), 0
    assert world.rasterize((9, 9), (-4.5, -4.5, 4.5, 4.5), {body.layer: (1, 0, 0)}).sum() == 8


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("y", [0, 0.13, 0.5, 4.9])
def test_a_line_is_a_pixel_wide(y, samples):
    world = World()
    layer = world.spawn(Body("static"), Shape(ep.Segment((-99, y), (99, y)))).layer
    assert world.rasterize((3, 10), (-1, -5, 1, 5), {layer: (200, 0, 0)}, samples=samples)[:, 1].sum() in (
        (200,) if y < 4 or samples == 1 else (100, 150)
    )


@pytest.mark.parametrize("threads", [1, 3])
def test_each_copy_is_painted_as_its_world_would_be(threads):
    world, count = hopper(), 40
    batch, where = world.batch(count, threads=threads), np.arange(count) % 3 > 0
    batch.group(movers(world)).set_velocities(np.random.default_rng(0).uniform(-3, 3, (count, 3, 2)))
    batch.step(count=20)

    def paint(owner, world, **options):
        colors = dict(zip(world.layers, COLORS, strict=False))
        return owner.rasterize(
            (200, 150), (-4, -3, 4, 3), colors, follow=world.body("trunk"), background=GREY, **options
        )

    pictures = paint(batch, world, where=where)
    assert pictures.shape == (count, 150, 200, 3) and np.all(pictures[~where] == GREY)
    for index in 1, 20, 38:
        copy = World.from_snapshot(batch.snapshot(index))
        assert np.array_equal(pictures[index], paint(copy, copy))


def test_bad_arguments_are_refused_by_name():
    world, other = hopper(), hopper()
    land = world.layer("land")
    good = {"size": (4, 4), "view": (0, 0, 1, 1), "colors": {land: GREY}}
    bad = {
        "size": [(0, 4), (4.5, 4), 4, (1, 2, 3), "44", (4, 10**6)],
        "view": [(0, 0, 0, 1), (0, 0, 1), None, (0, 0, 1, np.nan)],
        "colors": [[land], {"land": GREY}, {other.layer("land"): GREY}],
        "background": [(0, 0, 256), (0.5, 0.5, 0.5), "red", (0, 0)],
        "samples": [0, 17, 1.5],
        "follow": [other.body("ball"), "ball"],
        "turn": ["no"],
    }
    for owner in world, world.batch(2):
        for name, values in bad.items():
            for value in values:
                with pytest.raises(ep.PhysicsError, match=name):
                    owner.rasterize(**good | {name: value})
    with pytest.raises(ep.InvalidValueError, match=r"size must be small enough.*GB"):
        world.batch(1000).rasterize((60_000, 60_000), (0, 0, 1, 1), {})


def test_pictures_must_fit_in_the_memory_that_is_free(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "MEMORY_REPORT", tmp_path / "meminfo")
    memory.MEMORY_REPORT.write_text("MemTotal:  9000000 kB\nMemAvailable:   30000 kB\nSwapFree:  10000 kB\n")
    assert World().rasterize((4000, 3000), (0, 0, 1, 1), {}).shape == (3000, 4000, 3)
    with pytest.raises(ep.InvalidValueError, match="fit in memory"):
        World().rasterize((4000, 4000), (0, 0, 1, 1), {})
