"""The kernel's short ways give what the Python beside them does."""

import functools
import math
import pickle

import esper
import numpy as np
import pytest
from interruptions import interrupt

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Circle,
    LayerMembership,
    PhysicsError,
    QueryFilter,
    Rope,
    Shape,
    SimulationError,
    StaleHandleError,
    TileGrid,
    Vec2,
    World,
)

BOX = Box(0.5, 0.5)


def test_a_bodys_readings_are_those_of_its_group():
    world = World()
    for x in range(20):  # The table of bodies grows meanwhile.
        world.spawn(Body(position=(3 * x, 1), angle=x, velocity=(x, -1), angular_velocity=-x), Shape(Box(1, 1)))
    world.advance(0.04)
    group = world.group()
    for one, many in [
        ("position", "positions"),
        ("angle", "angles"),
        ("velocity", "velocities"),
        ("angular_velocity", "angular_velocities"),
        ("render_position", "render_positions"),
        ("render_angle", "render_angles"),
    ]:
        assert np.array_equal([getattr(body, one) for body in group.bodies], getattr(group, many)())
        assert getattr(Body, one).__doc__
    position = group.bodies[3].position
    assert type(position) is Vec2 and hash(position) == hash((position.x, position.y))


def test_a_body_that_is_not_alive_is_read_as_ever():
    class Hollow(Body):
        def __init__(self):
            pass

    world, body = World(), Body(position=(1, 2), angle=3)
    assert (body.position, body.angle) == ((1, 2), 3)
    world.spawn(body)
    world.close()
    with pytest.raises(StaleHandleError):
        _ = body.position
    for thing in (Hollow(), object()):
        with pytest.raises(AttributeError):
            Body.angle.fget(thing)


@pytest.mark.parametrize("probe", [None, Circle(0.3), Box(1, 1), Capsule((0, 0), (1, 0), 0.2)], ids=repr)
def test_tuples_and_lists_as_points_give_the_same_hit(probe):
    """Only tuples go the short way. Whole numbers bring ties, and starts inside."""
    world, random = World(), np.random.default_rng(3)
    world.spawn(Body("static", position=(0, -3)), Shape(TileGrid(random.random((3, 9)) < 0.6)))
    for x, y in random.integers(0, 9, (25, 2)).tolist():
        world.spawn(Body("static", position=(x, y)), Shape(Box(1, 1), Circle(0.5)))
    hits = 0
    for start, end in random.integers(-4, 20, (120, 2, 2)) / 2:
        angle = {} if probe is None else {"angle": [0, math.pi / 4][int(start[0]) % 2]}
        cast = world.raycast if probe is None else lambda *ray, **more: world.shape_cast(probe, *ray, **more)
        short, long = cast(tuple(start.tolist()), tuple(end.tolist()), **angle), cast(list(start), list(end), **angle)
        assert short == long
        if short:
            hits += 1
            assert (short.layer, short.cell, hash(short)) == (long.layer, long.cell, hash(long))
            last = short
    copy = pickle.loads(pickle.dumps(last))
    assert hits > 60 and (copy.point, copy.normal, copy.fraction) == (last.point, last.normal, last.fraction)


def _nearest_by_brute_force(world, start, end, ignored):
    """The fraction at which a ray first enters any body, all of which are discs."""
    best, way = None, np.subtract(end, start)
    for body in world.bodies:
        if body.enabled and body is not ignored:
            offset, radius = np.subtract(start, body.position), body.shape.parts[0].radius
            a, b, c = way @ way, offset @ way, offset @ offset - radius**2
            share = 0 if c < 0 else (-b - math.sqrt(b * b - a * c)) / a if b * b > a * c else -1
            if 0 <= share <= 1 and (best is None or share < best):
                best = share
    return best


def test_many_queries_between_changes_see_every_change():
    """So many rays make the kernel keep a grid of the shapes, which each change must outdate."""
    world, random = World(gravity=(0, 0)), np.random.default_rng(8)

    def add(motion):
        at, velocity = random.uniform(0, 12, (2, 2))
        return world.spawn(Body(motion, position=at, velocity=5 * velocity - 30), Shape(Circle(random.uniform(0.4, 1))))

    def pick(motion):
        return random.choice([body for body in world.bodies if body.motion == motion and body.enabled])

    def swap_kinds():
        pick("static").motion, pick("dynamic").motion = "dynamic", "static"

    for motion in ["static", "dynamic", "kinematic"] * 6:
        add(motion)
    start = world.snapshot()
    changes = [
        world.step,
        lambda: world.restore(start),
        swap_kinds,
        lambda: setattr(pick("static"), "motion", "kinematic"),
        lambda: (world.destroy(pick("static")), add("dynamic")),
        lambda: (world.destroy(pick("static")), add("static")),
        *(lambda kind=kind: setattr(pick(kind), "position", (6, 6)) for kind in ("static", "dynamic")),
        *(lambda kind=kind: setattr(pick(kind), "shape", Shape(Circle(2))) for kind in ("static", "kinematic")),
        *(lambda kind=kind: setattr(pick(kind), "enabled", False) for kind in ("static", "dynamic")),
        lambda: world.restore(start),
    ]
    for change in changes:
        change()
        for (begin, end), ignored in zip(random.uniform(-1, 13, (40, 2, 2)).tolist(), world.bodies * 3, strict=False):
            hit = world.raycast(tuple(begin), tuple(end), {"ignore": ignored})
            assert (hit and hit.fraction) == pytest.approx(_nearest_by_brute_force(world, begin, end, ignored))
            assert world.shape_cast(BOX, tuple(begin), tuple(end)) == world.shape_cast(BOX, begin, end)


def test_many_rays_see_a_cell_that_is_swapped_for_a_round_one():
    """A grid with round tiles is no terrain, and an edit replaces its pieces in place."""
    tiles = {1: Circle(0.2, (0.5, 0.5)), 2: Circle(0.4, (0.5, 0.5))}
    world = World()
    ground = world.spawn(Body("static"), Shape(TileGrid(np.ones((12, 12), int), tiles=tiles)))
    for number, radius in ((1, 0.2), (2, 0.4), (1, 0.2)):
        ground.set_tiles({(0, 3): number})
        for _ in range(20):
            assert world.raycast((3.8, -1), (3.8, 0.9)) is None or number == 2
            assert world.raycast((3.5, -1), (3.5, 1)).distance == pytest.approx(1.5 - radius)


def test_long_casts_stop_where_a_search_of_the_whole_way_does():
    world, random = World(), np.random.default_rng(9)
    world.spawn_many(Shape(Box(1, 1)), random.integers(0, 60, (150, 2)), motion="static")
    for start, end in random.integers(-5, 65, (150, 2, 2)).tolist():
        for goal in (end, [end[0], start[1]]):
            assert world.shape_cast(BOX, tuple(start), tuple(goal)) == world.shape_cast(BOX, start, goal)


def _story(step):
    """A small game in which most steps are quiet, and each kind of work comes up between two such steps."""
    world, told, ball = World(sleep=True), [], Shape(Circle(0.5), restitution=0.5)
    floor = world.spawn(Body("static", position=(0, -0.5)), Shape(Box(40, 1)))
    first, second, bob = (world.spawn(Body(position=at), ball) for at in ((0, 0.6), (3, 0.5), (9, 5)))
    rope, start = world.connect(Rope(bob, None, (9, 5), (9, 7), break_force=100)), world.snapshot()
    counter = type("Counter", (esper.Processor,), {"process": lambda _, dt: told.append(dt)})()

    def in_context(call):
        with world._registry.context.opened():  # Unlike `world.context`, this leaves the sync to the step.
            call()

    doings = {
        20: lambda: first.apply_force((50, 0)),
        24: lambda: world.spawn(Body(position=(20, 20)), ball),
        28: lambda: world.destroy(second),
        34: lambda: bob.apply_force((0, -1e4)),
        38: lambda: in_context(lambda: esper.create_entity(Body(position=(-9, 0.5)), ball)),
        42: lambda: in_context(lambda: esper.delete_entity(world.bodies[-1].entity)),
        46: lambda: world.add_system(counter),
        48: lambda: world.remove_system(counter),
        52: lambda: world.destroy(floor),
        56: lambda: world.restore(start),
        58: lambda: first.apply_force((1e300, 0)),
        62: lambda: setattr(floor, "shape", Shape(TileGrid([[1] * 9], origin=(-1, -0.4)))),
        64: lambda: world.spawn(Body(position=(6.5, 0.7), velocity=(0, -3)), ball),
        72: lambda: setattr(floor, "shape", Shape(Circle(0.1))),
    }
    for frame in range(80):
        doings.get(frame, int)()
        try:
            events = step(world)
            assert world.events is events
            told.append(
                [
                    [(c.a.id, c.b.id, c.step, c.point, c.cell) for c in each]
                    for each in (events.began, events.ended, events.hits)
                ]
            )
            told.append([joint is rope for joint in events.broken])
            told.append(len(events.between(floor.layer, floor.layer).ended))
            events.began.append("The next step's list is another.")
        except SimulationError as error:
            told.append(str(error))
        told.append((world.time, world.step_count, world.snapshot().to_bytes()))
    return told


def test_a_step_is_the_same_on_the_short_way():
    short = _story(World.step)
    assert short == _story(lambda world: world.step(world.dt))
    assert [True] in short and any("ran away" in each for each in short if isinstance(each, str))


def test_an_interrupt_on_the_short_way_loses_no_step_and_no_event():
    def attempt(at):
        world = World()
        world.spawn(Body("static", position=(0, -0.5)), Shape(Box(9, 1)))
        world.spawn(Body(position=(0, 0.52), velocity=(0, -1)), Shape(Circle(0.5)))
        world.step(0.001)
        began = []
        reached = interrupt(at, lambda: began.append(world.step()))
        began += [world.step(count=3 - world.step_count)]
        return reached, (world.state_hash(), world.time, [c.step for events in began for c in events.began])

    places, whole = attempt(10**9)
    assert whole[2] == [2] and all(attempt(at)[1] == whole for at in range(0, places, 1 + places // 50))


def test_every_form_of_filter_means_the_same_on_the_short_way():
    world, other = World(), World()
    red, blue, gone = (world.create_layer(name) for name in ("red", "blue", "gone"))
    near, _, _, dead = (
        world.spawn(Body(position=(x, 0)), Shape(Circle(0.4)), *membership)
        for x, membership in enumerate([[LayerMembership(red)], [LayerMembership(blue)], [], []])
    )
    stale_filter = QueryFilter(gone)
    world.destroy(dead), world.destroy_layer(gone)
    layers = [None, red, blue, [], [blue], (blue, red), {blue}, gone, [red, 3], other.create_layer("red"), "red"]
    masks = [None, 0, 2, 2.0, 1 << 31, 1 << 32, -1, 1 << 70, True]
    ignores = [None, near, dead, Body(), other.spawn(Body()), 1, [near]]
    filters = [*layers, *masks, near, stale_filter, {}, {"layer": red}, {1: 2}, QueryFilter([red, blue], ignore=near)]
    filters += [QueryFilter(mask=2), QueryFilter(ignore=dead), *({"ignore": each} for each in ignores)]
    filters += [{"layers": a, "mask": b, "ignore": c} for a in layers for b in masks for c in ignores[:3]]

    def answer(query, *arguments):
        try:
            return query(*arguments)
        except PhysicsError as error:
            return type(error), str(error)

    for query in (world.raycast, world.queries.raycast, functools.partial(world.shape_cast, BOX)):
        for given in filters:
            assert answer(query, (-5, 0), (5, 0), given) == answer(query, [-5, 0], [5, 0], given), given
