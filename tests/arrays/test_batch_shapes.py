"""Each copy's own shapes, tiles and options, beyond what the random calls of `test_batch_equality.py` reach."""

import gc
import weakref

import numpy as np
import pytest
from batch_stage import FLAT, assert_goes_on_as, hashes, hopper, movers, only

import ecs_physics as ep
from ecs_physics import Body, Box, Chain, Circle, Shape, Snapshot, TileGrid, World
from ecs_physics.arrays import memory
from ecs_physics.components.shape import compiled

needs_kernel = pytest.mark.skipif(not ep.accelerated, reason="the twin has no shortcuts")
SLOPE = {2: ep.Triangle((0, 0), (1, 0), (1, 1))}


def pieces_in_copies(batch, body):
    state = batch._state
    column = state.copies.fixtures[state.slot_of_body("body", body)]
    return [state.forms.all[form].pieces for form in state.copies.static_forms[:, column]]


@needs_kernel
@pytest.mark.parametrize("count", [2, 3, 4, 12])
@pytest.mark.parametrize("scale", [1e-3, 0.1, 1.0, 1e6])
def test_the_kernels_chains_are_those_of_a_model(count, scale):
    rng, kernel = np.random.default_rng(count), hopper().batch(1)._state.copies.kernel
    points = np.stack([rng.integers(1, 3, (60, count)).cumsum(axis=1), rng.integers(-1, 2, (60, count))], -1) * scale
    points[::3] += rng.uniform(-0.3, 0.3, points[::3].shape) * scale
    points[::4], points[1::5] = points[::4, ::-1], points[1::5, :, ::-1]
    models = [compiled(Shape(Chain(each), friction=0.3, one_way=(0, 1))).model.pieces for each in points]
    ours = [kernel.chain_pieces(models[0], each) for each in points]
    assert all(each in (None, model) for each, model in zip(ours, models, strict=True))
    assert ours.count(None) < (1 if scale >= 1 else 30)


@needs_kernel
@pytest.mark.parametrize("size", [(1, 1), (2, 3), (9, 9), (32, 5), (33, 34), (3, 70)])
def test_the_kernels_grids_are_those_of_a_model(size):
    def shape(cells):
        return Shape(TileGrid(cells, (0.3, 0.7), (-1.1, 0)), friction=0.2)

    cells = (
        np.random.default_rng(1).random((8, *size)) < np.array([0, 0.02, 0.1, 0.4, 0.6, 0.9, 0.99, 1])[:, None, None]
    )
    world = World()
    body = world.spawn(Body("static"), shape(np.zeros(size)))
    batch = world.batch(8)
    batch.set_tiles(body, cells)
    assert pieces_in_copies(batch, body) == [compiled(shape(each)).model.pieces for each in cells]


@pytest.mark.parametrize("tiles", [None, SLOPE])
def test_new_tiles_wake_only_what_lies_on_the_chunks_that_change(tiles):
    def level():
        world = World(sleep=True)
        world.spawn(Body("static", name="ground"), Shape(TileGrid(np.ones((2, 70)), tiles=tiles)))
        boxes = [world.spawn(Body(position=(x, 2.25)), Shape(Box(0.5, 0.5))) for x in (5.5, 50.5)]
        world.step(count=60)
        return world, boxes

    (world, boxes), cells = level(), np.ones((3, 2, 70))
    cells[0, 1, 5], cells[1, 1, 50], cells[2] = 0, 2, 5
    batch, plain = world.batch(3), [level()[0] for _ in range(3)]
    batch.set_tiles(world.body("ground"), cells)
    assert batch.group(boxes).sleeping().tolist() == [[False, True], [True, not tiles], [True, True]]
    batch.step(count=30)
    for each, own in zip(plain, cells, strict=True):
        each.body("ground").set_tiles({at: own[at] for at in np.ndindex(own.shape)})
        each.step(count=30)
    assert hashes(batch) == [each.state_hash() for each in plain]
    assert np.array_equal(World.from_snapshot(batch.snapshot(2)).body("ground").shape.parts[0].numbers, cells[2])


@pytest.mark.parametrize("through_bytes", [False, True])
def test_a_copy_with_all_of_its_own_is_taken_out_and_loaded_again(through_bytes):
    world = hopper(sleep=True)
    walls = world.spawn(Body("static", position=(-3, 0.2)), Shape(TileGrid([[0] * 6])))
    batch, first = world.batch(3), only(0, 3)
    bodies = batch.group(movers(world))
    (
        batch.set_chain(world.body("ground"), np.multiply(FLAT, 0.9), first),
        batch.set_tiles(walls, [[1, 0, 0, 0, 7, 0]], first),
    )
    bodies.set_shapes([Shape(Circle(0.2), Shape(Circle(1), sensor=True, layer=world.layer("land")))], 0, first)
    bodies.set_frictions(0.1, first), bodies.set_restitutions(0.5, first), bodies.set_dampings(angular=3, where=first)
    bodies.set_enabled([True, False, True], first), batch.set_gravities((1, -4), first)
    batch.step(count=20)
    snapshot = Snapshot.from_bytes(batch.snapshot(0).to_bytes()) if through_bytes else batch.snapshot(0)
    for each in batch, world.batch(3):
        each.load(snapshot, only(1, 3))
        assert each.snapshot(1).to_bytes() == snapshot.to_bytes()
        assert each.group(movers(world)).frictions()[1:].tolist() == [[0.1] * 3, [0.6] * 3]
        assert_goes_on_as(each, World.from_snapshot(snapshot), [1])
    batch.reset(keep=True)
    batch.step(count=50)
    assert hashes(batch)[0] == hashes(batch)[1] != hashes(batch)[2] and bodies.enabled().all()


def test_masses_follow_the_shapes_unless_they_were_given():
    world = hopper()
    shapes, ground = [Shape(Box(2, 3), density=2), Shape(Box(1, 1), friction=0.2), None], world.body("ground")
    for owner in world.batch(1), world:
        group = owner.group([*movers(world), ground])
        owner.group([world.body("leg")]).set_masses(world.body("leg").mass)
        group.set_shapes(shapes, [0, 0, 2, 1])
        assert group.masses().ravel() == pytest.approx([12, 0.2, 1, 1])
        assert group.frictions().ravel().tolist() == [0.6, 0.6, 0, 0.2]


def test_copies_share_a_shape_and_those_that_none_has_are_freed():
    world, rng = hopper(), np.random.default_rng(0)
    batch, ground, forms = world.batch(4, threads=2), world.body("ground"), []
    bodies = batch.group([ground, world.body("ball")])
    for index in range(400):
        shapes = [Shape(Chain(FLAT + rng.uniform(-0.1, 0.1, (7, 2)))), Shape(Circle(0.2 + index / 1e4))]
        bodies.set_shapes(shapes, (0, 1), np.arange(4) >= index % 4)
        batch.step()
        forms.append(len(batch._state.forms.all))
    assert forms[0] <= 7 and max(forms) < 250
    batch.reset(keep=True)
    ground.shape, world.body("ball").shape = shapes
    assert_goes_on_as(batch, world, [3])


def test_a_shape_with_a_sensors_layer_does_not_keep_the_world():
    world = hopper()
    batch = world.batch(1)
    batch.group(movers(world)).set_shapes([Shape(Circle(1), sensor=True, layer=world.layer("land"))], 0)
    world = weakref.ref(world)
    gc.collect()
    assert world() is None and not batch.step().any()


def test_bad_arguments_are_refused_and_change_nothing(monkeypatch):
    world = hopper()
    walls = world.spawn(Body("static", position=(9, 0)), Shape(TileGrid(np.ones((30, 30)))))
    batch, ball, before = world.batch(2), Shape(Circle(1)), world.snapshot().to_bytes()
    foreign = Shape(Circle(1), sensor=True, layer=hopper().layer("land"))
    for group in batch.group(movers(world)), world.group(movers(world)):
        calls = [
            (r"choices\[.*2\]", group.set_shapes, [ball], [0, 0, 1]),
            ("choices", group.set_shapes, [ball], 0.5),
            ("choices", group.set_shapes, [ball], -1),
            (r"shapes\[1\]", group.set_shapes, [ball, Circle(1)], 0),
            ("shapes must", group.set_shapes, ball, 0),
            ("layer", group.set_shapes, [ball, foreign], [0, 0, 1]),
            ("enabled", group.set_enabled, [True, False, 2]),
            ("enabled", group.set_enabled, "no"),
            ("restitutions", group.set_restitutions, [0, 0, -1]),
            ("angular", group.set_dampings, 1, [0, 0, np.nan]),
        ]
        for cause, call, *arguments in calls:
            with pytest.raises(ep.PhysicsError, match=cause):
                call(*arguments)
    lost = np.ones((2, 30, 30))
    lost[1, 2, 3] = np.nan
    calls = [
        ("sources", batch.copy_from, [0, 2]),
        ("sources", batch.copy_from, [0, 1, 1]),
        (r"gravities\[1, 0\]", batch.set_gravities, [(0, 0), (np.inf, 0)]),
        ("body must", batch.set_tiles, world.body("ground"), 1),
        (r"numbers\[1, 2, 3\]", batch.set_tiles, walls, lost),
        (r"\(2, 30, 30\)", batch.set_tiles, walls, np.ones((3, 3))),
        ("numbers must", batch.set_tiles, walls, "rock"),
        ("share the static", batch.group([walls]).set_enabled, False),
        ("keep", lambda: batch.reset(keep="yes")),
    ]
    for cause, call, *arguments in calls:
        with pytest.raises(ep.InvalidValueError, match=cause):
            call(*arguments)
    assert world.snapshot().to_bytes() == before == batch.snapshot(1).to_bytes()
    batch.set_tiles(walls, lost, only(0, 2)), batch.copy_from([1, np.nan], only(0, 2))

    crowd = world.batch(400)
    monkeypatch.setattr(memory, "memory", lambda: 1e7)
    with pytest.raises(ep.InvalidValueError, match="numbers must be for few enough copies to fit in memory"):
        crowd.set_tiles(walls, np.random.default_rng(0).random((400, 30, 30)) < 0.5)


def test_a_character_walks_with_its_own_shape_and_takes_no_other_kind():
    world = hopper()
    hero = world.spawn(Body("kinematic", position=(-3, 1)), Shape(Circle(0.3)), ep.Character())
    hero.get(ep.Character).move = 2, 0
    batch = world.batch(2)
    for owner in batch, world:
        group = owner.group([world.body("ball"), hero])
        with pytest.raises(ep.InvalidValueError, match="Character's Shape"):
            group.set_shapes([Shape(Circle(1)), None], [0, 1])
        group.set_shapes([None, Shape(Box(0.4, 1))], [0, 1])
    assert_goes_on_as(batch, world)
