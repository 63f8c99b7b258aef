"""One world, branched over many launch angles: which shot knocks the most crates off the shelf?

Each worker gets a share of the angles, and tries them all at once in a batch.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from ecs_physics import Body, Box, Circle, Shape, Vec2, World

ANGLES, BATCH_SIZE = range(24, 48), 6
SPEED, SHELF, STEPS = 14, 2, 300


class Outcome(NamedTuple):
    angle: int
    fallen: int
    state_hash: str


def settled_world():
    """The part that all the branches share, simulated once."""
    world, crate = World(), Shape(Box(0.5, 0.5))
    world.spawn(Body("static", position=(10, -0.5)), Shape(Box(24, 1)))
    world.spawn(Body("static", position=(12, SHELF - 0.1)), Shape(Box(3.6, 0.2)))
    for row in range(6):
        for column in range(6 - row):
            world.spawn(Body(position=(10.6 + 0.55 * (column + row / 2), SHELF + 0.25 + 0.5 * row)), crate)
    world.step(count=60)
    return world


def load_cannon(world):
    # A bullet stops exactly where it meets a crate.
    return world.spawn(Body(position=(0, 0.5), mass=2, bullet=True), Shape(Circle(0.25)))


def launch_velocity(angle):
    return Vec2.from_polar(SPEED, math.radians(angle))


def fire(world, angle):
    load_cannon(world).velocity = launch_velocity(angle)


def branch(snapshot, angles):
    """Runs in a worker, on one thread, since the other cores have workers of their own."""
    with World.from_snapshot(snapshot) as world:
        crates = [body for body in world.bodies if body.motion == "dynamic"]
        ball = load_cannon(world)
        with world.batch(len(angles), threads=1) as batch:
            batch.group([ball]).set_velocities([[launch_velocity(angle)] for angle in angles])
            batch.step(count=STEPS)
            fallen = np.sum(batch.group(crates).positions()[..., 1] < SHELF, axis=1).tolist()
            return [Outcome(angle, fallen[index], hash_of(batch.snapshot(index))) for index, angle in enumerate(angles)]


def hash_of(snapshot):
    with World.from_snapshot(snapshot) as world:
        return world.state_hash()


def sweep(executor, snapshot):
    """Any `concurrent.futures` executor will do. A snapshot pickles, and every world made from it continues alike."""
    shares = [ANGLES[first : first + BATCH_SIZE] for first in range(0, len(ANGLES), BATCH_SIZE)]
    return [outcome for outcomes in executor.map(partial(branch, snapshot), shares) for outcome in outcomes]


def replay(snapshot, angle):
    """What a worker saw, once more in a window."""
    import window

    app, world = window.Window(f"The shot at {angle} degrees"), World.from_snapshot(snapshot)
    from ecs_physics.draw import draw_pygame

    fire(world, angle)
    view = None
    for elapsed in app.frames():
        world.paused = world.step_count >= snapshot.step_count + STEPS
        world.advance(elapsed)
        view = draw_pygame(app.screen, world, view)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, to use in place of a process pool")
    parser.add_argument("--headless", action="store_true", help="do not replay the best shot in a window")
    options, snapshot = parser.parse_args(), settled_world().snapshot()

    if options.scheduler:
        from dask.distributed import Client

        with Client(options.scheduler) as client, client.get_executor() as executor:
            outcomes = sweep(executor, snapshot)
    else:
        with ProcessPoolExecutor() as executor:
            outcomes = sweep(executor, snapshot)

    for angle, fallen, state_hash in outcomes:
        print(f"{angle:2} degrees: {fallen:2} crates fell, state {state_hash}")
    best = max(outcomes, key=lambda outcome: outcome.fallen)
    print(f"The best shot is at {best.angle} degrees.")
    if not options.headless:
        replay(snapshot, best.angle)


if __name__ == "__main__":
    main()
