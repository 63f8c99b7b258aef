"""A sampling planner pushes a crate past a post to a goal. Before each move, it tries many futures in a batch."""

import argparse
import math

import numpy as np

from ecs_physics import Body, Box, Circle, LayerMembership, Shape, World
from ecs_physics.draw import Recorder

GOAL, NEAR_ENOUGH, TOP_SPEED = (2.5, 1.5), 0.2, 2.0
SAMPLES, BEST, HORIZON, STEPS_PER_MOVE, MOST_MOVES = 128, 8, 10, 8, 150


def make_table():
    """A table seen from above, on which damping stands in for friction. The pusher starts on the wrong side."""
    world = World(gravity=(0, 0))
    pusher, crate, post, goal = (
        LayerMembership(world.create_layer(name)) for name in ("pusher", "crate", "post", "goal")
    )
    world.spawn(Body(position=(0, -1.5), mass=5, name="pusher"), Shape(Circle(0.2)), pusher)
    world.spawn(Body(position=(-2, -1), linear_damping=8, angular_damping=8, name="crate"), Shape(Box(0.7, 0.7)), crate)
    world.spawn(Body("static", position=(0.3, 0.3)), Shape(Circle(0.5)), post)
    world.spawn(Body("static", position=GOAL), Shape(Circle(0.6), sensor=True), goal)
    return world


def moves(world, seed):
    """Yield the pusher's next velocity, each time from the world as it is then."""
    random, plan = np.random.default_rng(seed), np.zeros((HORIZON, 2))
    with world.batch(SAMPLES) as batch:
        pushers, crates = batch.group([world.body("pusher")]), batch.group([world.body("crate")])
        while True:
            noise = random.normal(0, 0.7, (SAMPLES, HORIZON, 2)) + random.normal(0, 0.7, (SAMPLES, 1, 2))
            plans, costs = np.clip(plan + noise, -TOP_SPEED, TOP_SPEED), np.zeros(SAMPLES)
            batch.load(world.snapshot())  # Every copy starts from the present.
            for move in range(HORIZON):
                pushers.set_velocities(plans[:, move, None])
                batch.step(count=STEPS_PER_MOVE)
                crate, pusher = crates.positions()[:, 0], pushers.positions()[:, 0]
                costs += np.linalg.norm(crate - GOAL, axis=1) + 0.2 * np.linalg.norm(crate - pusher, axis=1)
            plan = plans[costs.argsort()[:BEST]].mean(axis=0)
            yield plan[0]
            plan = np.vstack([plan[1:], plan[-1:]])  # The rest of this plan is the first guess at the next.


def push(world, seed, after_step=lambda: None):
    """Follow the planner until the crate is at the goal or the moves run out, and return how far off it is."""
    for _, velocity in zip(range(MOST_MOVES), moves(world, seed), strict=False):
        world.body("pusher").velocity = velocity
        for _ in range(STEPS_PER_MOVE):
            world.step()
            after_step()
        if (off := math.dist(world.body("crate").position, GOAL)) < NEAR_ENOUGH:
            break
    return off


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gif", default="planner.gif", help="where to save the run (default: %(default)s)")
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    options = parser.parse_args()
    with make_table() as world:
        recorder = Recorder(world, (480, 360))
        off = push(world, options.seed, recorder.capture)
        print(f"After {world.time:.1f} s the crate is {off:.2f} m from the goal.")
        recorder.save(options.gif)
    print(f"Saved {options.gif}.")


if __name__ == "__main__":
    main()
