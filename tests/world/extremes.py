"""A script that feeds worlds extreme and invalid values. Only the library's own errors may come out."""

import contextlib
import math
import random
import sys

import numpy as np

from ecs_physics import Body, Box, Capsule, Circle, PhysicsError, Segment, Shape, World

NUMBERS = [0, 0, 1, 1, -1, 0.5, 2, 1e-300, 1e-12, 1e-6, 1e3, 1e9, -1e9, 1e30, 1e308, math.nan, math.inf]
OPTIONS = ["angle", "angular_velocity", "mass", "gravity_scale", "linear_damping", "angular_damping", "fixed_rotation"]


def play(rng):
    def number():
        return rng.choice(NUMBERS)

    def point():
        return number(), number()

    def shape():
        make = rng.choice(
            [
                lambda: Circle(number()),
                lambda: Box(*point()),
                lambda: Segment(point(), point()),
                lambda: Capsule(point(), point(), number()),
            ]
        )
        return Shape(make(), **{rng.choice(["density", "friction", "restitution", "sensor"]): number()})

    world = World(sleep=rng.random() < 0.5, length_unit=rng.choice([1, 1, 1e-6, 1e6]), simd=rng.random() < 0.5)
    world.spawn(Body("static"), Shape(Box(20, 1)))
    for level in range(3):
        world.spawn(Body(position=(0, 1 + level)), Shape(Box(1, 1)))
    calls = [
        lambda _: world.spawn(Body(position=point()), shape()),
        lambda body: setattr(body, "shape", shape()),
        lambda body: setattr(body, rng.choice(OPTIONS), number()),
        lambda body: setattr(body, rng.choice(["position", "velocity"]), point()),
        lambda body: setattr(body, "motion", rng.choice(["static", "kinematic", "dynamic"])),
        lambda body: rng.choice([body.apply_force, body.apply_impulse])(point(), point()),
        lambda body: len(world.bodies) > 3 and world.destroy(body),
        lambda _: setattr(world, "gravity", point()),
        lambda _: world.step(number()),
        lambda _: world.advance(number()),
        lambda _: world.step(count=rng.choice([1, 40])),
        lambda _: check_finite(world.scan(point(), range(16), number())),
        lambda _: check_finite(world.raycast_many(point(), [point()] * 64)),
        lambda _: world.query_point(point()),
    ]
    for _ in range(80):
        with contextlib.suppress(PhysicsError):
            rng.choice(calls)(rng.choice(world.bodies))
        for body in world.bodies:
            if not all(map(math.isfinite, (*body.position, *body.velocity, body.angle, body.angular_velocity))):
                sys.exit(f"{body!r} is not finite")


def check_finite(hits):
    if not np.isfinite(np.column_stack([hits.point, hits.normal, hits.distance, hits.fraction])).all():
        sys.exit(f"a hit is not finite: {hits}")


if __name__ == "__main__":
    for seed in range(40):
        play(random.Random(seed))
    print("survived")
