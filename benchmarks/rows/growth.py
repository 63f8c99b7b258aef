"""Things that users do by accident, at one size and at ten times that. Each case returns the work to be timed."""

import gc
import math
from statistics import fmean

from benchmarks.agreement import require
from benchmarks.table import Line
from benchmarks.timing import cpu_time
from ecs_physics import Body, Box, Circle, Hinge, LayerMembership, Shape, TileGrid, World

MOST = 15
BALL, CRATE = Shape(Circle(0.25)), Shape(Box(1, 1))


def look_around(world, steps=3):
    """The engine is lazy, so much of what a change costs is paid by the queries and the steps after it."""
    for _ in range(steps):
        world.raycast((-1, 0.1), (3, 0.2))
        world.step()


def scatter(world, count):
    side = math.isqrt(count)
    return [world.spawn(Body(position=(2 * (i % side), 2 * (i // side))), BALL) for i in range(count)]


def pile(world, count):
    """Crates, five deep, that have come to rest."""
    columns = max(count // 5, 1)
    world.gravity = (0, -10)
    world.spawn(Body("static", position=(columns / 2, -0.5)), Shape(Box(columns + 4, 1)))
    crates = [world.spawn(Body(position=(i % columns, 0.5 + i // columns)), CRATE) for i in range(count)]
    world.step(count=45 if world.sleep else 2)
    return crates


def placed_afterwards(world, count):
    def work():
        for i, body in enumerate([world.spawn(Body(), BALL) for _ in range(count)]):
            body.position = (i % 100, i // 100)

    return work


def placed_after_a_query(world, count):
    def work():
        bodies = [world.spawn(Body(), BALL) for _ in range(count)]
        world.raycast((-1, 0), (1, 0))
        for i, body in enumerate(bodies):
            body.position = (i % 100, i // 100)

    return work


def parked_pool(world, count):
    parked = world.create_layer("parked")
    for layer in world.layers:
        world.set_layer_collision(parked, layer, False)
    scatter(world, 50)
    world.gravity = (0, -10)

    def work():
        for _ in range(count):
            world.spawn(Body(position=(-50, 0)), BALL, LayerMembership(parked))
        world.step(count=30)

    return work


def disabled_pool(world, count):
    scatter(world, 50)
    return lambda: [world.spawn(Body(enabled=False), BALL) for _ in range(count)]


def volley(world, count, *components, **options):
    scatter(world, 50)

    def work():
        for i in range(count):
            velocity = 20 * math.cos(i), 20 * math.sin(i)
            world.spawn(Body(position=(-50, 0), velocity=velocity, **options), BALL, *components)

    return work


def shots_on_a_layer(world, count, **options):
    shots = world.create_layer("shots")
    world.set_layer_collision(shots, shots, False)
    return volley(world, count, LayerMembership(shots), **options)


def bullets_on_a_layer(world, count):
    return shots_on_a_layer(world, count, bullet=True)


def bullets_in_a_group(world, count):
    return volley(world, count, bullet=True, collision_group=1)


def stacked_statics(world, count):
    scatter(world, 50)
    return lambda: [world.spawn(Body("static"), CRATE) for _ in range(count)]


def chunks(world, count):
    shape = Shape(TileGrid([[(row + column) % 2 for column in range(8)] for row in range(8)], (1, 1)))
    world.spawn(Body(position=(4, 20), velocity=(1, 0)), BALL)

    def work():
        for i in range(count // 5):
            world.spawn(Body("static", position=(8 * i, 0)), shape)
            world.raycast((8 * i + 0.5, 12), (8 * i + 0.5, -12))
            world.step()

    return work


def moved_statics(world, count):
    row = [world.spawn(Body("static", position=(i, -3)), CRATE) for i in range(count)]
    scatter(world, count // 10 + 1)
    look_around(world, 45)

    def work():
        for shift in (0.3, 0.6, 5):
            for i, body in enumerate(row):
                body.position = (i + shift, -3)
            look_around(world, 1)

    return work


def made_static(world, count):
    crates = pile(world, count)

    def work():
        for crate in crates:
            crate.motion = "static"

    return work


def destroying(world, things):
    def work():
        for thing in things:
            world.destroy(thing)
        require(not any(thing.alive for thing in things), "all are destroyed")

    return work


def destroyed_pile(world, count):
    return destroying(world, pile(world, count))


def destroyed_with_forces(world, count):
    bodies = scatter(world, count)
    for body in bodies:
        body.apply_force((1, 0))
    world.advance(1.5 * world.dt)
    return destroying(world, bodies)


def hinged(world, count):
    hinges = [world.connect(Hinge(body, None, body.position)) for body in scatter(world, count)]
    world.step(count=45 if world.sleep else 2)
    return hinges


def destroyed_hinges(world, count):
    return destroying(world, hinged(world, count))


def destroyed_with_hinges(world, count):
    return destroying(world, [hinge.a for hinge in hinged(world, count)])


def destroyed_pegs(world, count):
    """Each peg is static, so what hangs from it must be woken."""
    pegs = []
    for body in scatter(world, count // 2 + 1):
        pegs.append(world.spawn(Body("static", position=body.position)))
        world.connect(Hinge(body, pegs[-1], body.position))
    world.step(count=45 if world.sleep else 2)
    return destroying(world, pegs)


def destroyed_kept_apart(world, count):
    loner, *others = scatter(world, count)
    for other in others:
        world.set_body_collision(loner, other, False)
    world.step()
    return destroying(world, [*others[::2], loner])


SPAWNING = {
    "spawning at the default position, and placing afterwards": placed_afterwards,
    "the same, with a ray in between": placed_after_a_query,
    "a parked pool on a layer that collides with nothing": parked_pool,
    "a pool of disabled bodies": disabled_pool,
    "shots from one point, on a layer": shots_on_a_layer,
    "bullets from one point, on a layer": bullets_on_a_layer,
    "bullets from one point, in a group": bullets_in_a_group,
    "static boxes at one point": stacked_statics,
    "grid chunks from left to right": chunks,
}
CHANGING = {
    "moving a row of static bodies": moved_statics,
    "making a pile static": made_static,
    "destroying a pile": destroyed_pile,
    "destroying bodies with forces carried over": destroyed_with_forces,
    "destroying hinges to the world": destroyed_hinges,
    "destroying bodies hinged to the world": destroyed_with_hinges,
    "destroying static bodies with hinges": destroyed_pegs,
    "destroying a body kept apart from all others": destroyed_kept_apart,
}


def _seconds(case, count, sleep):
    with World(gravity=(0, 0), sleep=sleep) as world:
        work = case(world, count)
        gc.collect()
        return cpu_time(lambda: (work(), look_around(world)))


def _turn(case, few, sleep):
    """The seconds at each size. The small one is a mean of ten, or it alone could fit in a machine's quick spell."""
    return fmean(_seconds(case, few, sleep) for _ in range(10)), _seconds(case, 10 * few, sleep)


def _lines(cases, effort):
    """A line for each case, with sleep off or on, whichever grows faster."""
    few = effort.count(500, least=5)
    for work, case in cases.items():
        lines = []
        for sleep in (False, True):
            turns = [_turn(case, few, sleep) for _ in range(effort.few_rounds)]
            small, large = map(min, zip(*turns, strict=True))
            lines.append(Line(work, large, "a tenth as many", small, floor=MOST, cost=True))
        yield max(lines, key=lambda line: line.ratio)


def spawning(effort):
    return _lines(SPAWNING, effort)


def changing(effort):
    return _lines(CHANGING, effort)
