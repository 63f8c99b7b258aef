"""`spawn_many` makes the world that a loop of `spawn` does, or nothing."""

import gc
import pickle

import esper
import numpy as np
import pytest
from helpers import put
from interruptions import interrupt

from ecs_physics import (
    Body,
    Box,
    Circle,
    ForeignHandleError,
    Gravity,
    InvalidValueError,
    LayerMembership,
    Shape,
    StaleHandleError,
    TileGrid,
    UserData,
    World,
)


class Crate(Shape):
    pass


BALL = Shape(Circle(0.3))
SHAPES = {
    "ball": lambda _: BALL,
    "none": lambda _: None,
    "subclass": lambda _: Crate(Box(0.5, 0.5)),
    "grid": lambda _: Shape(TileGrid([[1, 1], [1, 0]], (0.3, 0.3))),
    "field": lambda _: Shape(Circle(1.5), field=Gravity((0, 30))),
    "sensor": lambda world: Shape(Box(0.4, 0.4), Shape(Circle(0.6), sensor=True, layer=world.layer("eyes"))),
}
OPTIONS = [
    {},
    {"motion": "static"},
    {"motion": "kinematic"},
    {"mass": 3, "fixed_rotation": True, "gravity_scale": 0.5, "collision_group": 4},
    {"center_of_mass": (0.1, 0), "bullet": True, "linear_damping": 0.2},
    {"enabled": False},
]


def used_world(seed):
    """It has sleepers, and free slots in no order, some of them above its last id."""
    world, random = World(sleep=True), np.random.default_rng(seed)
    world.create_layer("eyes"), world.create_layer("things")
    if seed % 5 == 0:
        world.track(UserData)
    put(world, Box(30, 1), (0, -0.5))
    bodies = [world.spawn(Body(position=(x - 3, 0.3)), BALL) for x in range(7)]
    world.step(count=35)
    if seed % 2:
        before = world.snapshot()
        for _ in range(6):
            world.spawn(Body())
        world.restore(before)
    for index in random.permutation(7)[:3]:
        world.destroy(bodies[index])
    return world


def in_a_loop(world, shape, positions, *, angles, velocities, angular_velocities, layer, **options):
    more = [each for each in (shape, layer and LayerMembership(layer)) if each]
    rows = zip(positions, *np.broadcast_arrays(angles, angular_velocities, positions[:, 0])[:2], strict=True)
    return world.group([
        world.spawn(Body(position=at, angle=angle, velocity=velocity, angular_velocity=spin, **options), *more)
        for (at, angle, spin), velocity in zip(rows, np.broadcast_to(velocities, positions.shape), strict=True)
    ])  # fmt: skip


def story(seed, shape, options, spawn):
    """All that can be seen of a world, from the spawn on."""
    world, random, told = used_world(seed), np.random.default_rng(seed), []
    count, before = [1, 2, 5, 14][seed % 4], world.snapshot()
    group = spawn(
        world,
        SHAPES[shape](world),
        np.column_stack([np.arange(count) - 3.2, random.uniform(0.5, 2, count)]),
        angles=random.uniform(-3, 3, count) if seed % 3 else 0.5,
        velocities=random.uniform(-2, 2, (count, 2)) if seed % 3 != 1 else (1, 0),
        angular_velocities=random.uniform(-2, 2, count),
        layer=world.layer("things") if seed % 2 else None,
        **options,
    )

    def look():
        with world.context():
            kinds = [[kind.__name__ for kind in map(type, esper.components_for_entity(b.entity))] for b in world.bodies]
            listed = [[entity for entity, _ in esper.get_component(kind)] for kind in (Body, Shape, LayerMembership)]
        numbers = [(b.id, b.entity, b.generation, b.layer.name, b.sleeping, b.mass) for b in world.bodies]
        hits = world.raycast_many([(x - 3.2, 5) for x in range(count)], (0, 0)).entity.tolist()
        told.append((world.snapshot().to_bytes(), kinds, listed, numbers, hits))

    look()
    assert list(group.bodies) == world.bodies[-count:]
    assert all(world.body(body.entity) is body is body.get(Body) for body in group.bodies)
    after = world.snapshot()
    told.append([(c.a.id, c.b.id, c.point, c.cell) for c in world.step(count=12).began])
    world.destroy(group.bodies[-1])
    world.spawn(Body(), BALL)
    look()
    world.restore(before)
    assert not any(body.alive for body in group.bodies)
    world.restore(after)
    assert all(body.alive for body in group.bodies)
    look()
    return told


@pytest.mark.parametrize("seed", range(36))
def test_it_makes_the_world_that_a_loop_makes(seed):
    case = seed, list(SHAPES)[(seed + seed // 6) % 6], OPTIONS[seed // 6]
    assert story(*case, World.spawn_many) == story(*case, in_a_loop)


def test_each_body_is_its_own(space):
    first, second, third = space.spawn_many(BALL, [(0, 0), (2, 0), (4, 0)]).bodies
    second.mass, second.user_data, second.position, second.shape = 9, "mine", (7, 7), Shape(Box(1, 1))
    with space.context():
        esper.add_component(second.entity, 5)
    for other, x in ((first, 0), (third, 4)):
        assert (other.user_data, other.position, other.shape, other.get(int)) == (None, (x, 0), BALL, None)
        assert other.mass != 9
    assert pickle.loads(pickle.dumps(space)).state_hash() == space.state_hash()


def test_an_attached_world_gets_the_entities_after_those_of_plain_calls(attached):
    early = esper.create_entity(Body(), BALL)
    assert esper.get_component(Shape)
    group = attached.spawn_many(BALL, [(3, 0), (6, 0)])
    assert [(body.id, body.entity) for body in attached.bodies] == [(1, early), (2, early + 1), (3, early + 2)]
    assert len(esper.get_component(Shape)) == 3
    esper.delete_entity(group.bodies[1].entity, immediate=True)
    attached.sync()
    assert [body.alive for body in attached.bodies] == [True, True]


def test_no_rows_make_an_empty_group(space):
    assert len(space.spawn_many(BALL, [])) == 0 and space.bodies == [] and space.layers == []


@pytest.mark.parametrize(
    ("change", "error", "word"),
    [
        ({"shape": Circle(1)}, InvalidValueError, "Shape"),
        ({"positions": [(0, 0), (np.nan, 0)]}, InvalidValueError, r"positions\[1\]"),
        ({"positions": [1, 2, 3]}, InvalidValueError, "positions"),
        ({"angles": [1, 2, 3]}, InvalidValueError, "angles"),
        ({"velocities": [(0, 0), (0, 1e30)]}, InvalidValueError, r"velocities\[1\]"),
        ({"angular_velocities": "fast"}, InvalidValueError, "angular_velocities"),
        ({"layer": "things"}, InvalidValueError, "layer"),
        ({"layer": World().create_layer("other")}, ForeignHandleError, "layer"),
        ({"name": "twin"}, InvalidValueError, "name"),
        ({"mass": -1}, InvalidValueError, "mass"),
        ({"velocity": (1, 0)}, TypeError, "velocities"),
        ({"colour": "red"}, TypeError, "colour"),
    ],
)
def test_a_refused_call_changes_nothing(space, change, error, word):
    before = space.snapshot().to_bytes()
    with pytest.raises(error, match=word):
        space.spawn_many(**{"shape": BALL, "positions": [(0, 0), (1, 0)]} | change)
    assert space.snapshot().to_bytes() == before and space.spawn(Body()).entity == 1


def test_a_closed_world_refuses():
    world = World()
    world.close()
    with pytest.raises(StaleHandleError):
        world.spawn_many(BALL, [(0, 0)])


def test_an_interrupt_leaves_all_or_none():
    def attempt(at):
        world = World()
        world.destroy(world.spawn(Body()))
        reached = interrupt(at, lambda: world.spawn_many(BALL, [(0, 0), (0.5, 0), (3, 0)]))
        world.spawn(Body(position=(0, 0.5)), BALL)
        world.step()
        return reached, world.snapshot().to_bytes()

    places, whole = attempt(10**9)
    _, none = attempt(0)
    assert {attempt(at)[1] for at in range(0, places, 1 + places // 150)} == {whole, none}


def test_a_lack_of_memory_leaves_no_body(space, monkeypatch):
    def run_out(*_):
        raise MemoryError

    monkeypatch.setattr("ecs_physics.engine.quick.clones", run_out)
    with pytest.raises(MemoryError):
        space.spawn_many(BALL, [(0, 0), (1, 0)])
    assert space.bodies == [] and space.raycast((-5, 0), (5, 0)) is None and gc.isenabled()
