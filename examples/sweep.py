"""One world, branched over many launch angles in parallel: which shot knocks the most crates off the shelf?"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from ecs_physics import Body, Box, Circle, Shape, World

ANGLES = range(24, 48, 2)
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


def fire(world, angle):
    velocity = (SPEED * math.cos(math.radians(angle)), SPEED * math.sin(math.radians(angle)))
    # The crates are dynamic, so only a bullet is sure to meet them at their surface.
    world.spawn(Body(position=(0, 0.5), velocity=velocity, mass=2, bullet=True), Shape(Circle(0.25)))


def branch(snapshot, angle):
    """Runs in a worker. A snapshot pickles as plain bytes, and every world made from it continues alike."""
    with World.from_snapshot(snapshot) as world:
        crates = world.group(body for body in world.bodies if body.motion == "dynamic")
        fire(world, angle)
        world.step(count=STEPS)
        return Outcome(angle, int(np.sum(crates.positions()[:, 1] < SHELF)), world.state_hash())


def sweep(executor, snapshot):
    """Any `concurrent.futures` executor will do, though only processes run in parallel."""
    return list(executor.map(partial(branch, snapshot), ANGLES))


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
