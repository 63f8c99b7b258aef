"""Calls that are made for many bodies: reading a pose, and spawning in bulk."""

import gc

import numpy as np

from benchmarks import scenes
from benchmarks.agreement import require, same_numbers
from benchmarks.peers import BOX2D, ENGINES, OURS, build
from benchmarks.table import against_peers
from benchmarks.timing import Prepared, race
from ecs_physics import Body, Box, Shape, World

IN_PYTHON = "their getters in Python"


class _Plain(Body):
    """A body that is read as it is without the kernel's short way. A short way's `__self__` is the getter in Python."""

    position, angle = (property(getattr(each.fget, "__self__", each.fget)) for each in (Body.position, Body.angle))


def pose(effort):
    scene = scenes.bouncing(effort.count(2_000))
    engines, world = build(scene), World()
    bodies = {name: engine.bodies for name, engine in engines.items()}
    bodies[IN_PYTHON] = [world.spawn(_Plain(position=item.position)) for item in scene.dynamic]

    def reader(listed):
        def read():
            for body in listed:
                body.position, body.angle  # noqa: B018

        return read

    for name, listed in bodies.items():
        poses = [[(*body.position, body.angle) for body in each] for each in (bodies[OURS], listed)]
        same_numbers(f"poses of {name}", *poses, 1e-4)
    seconds = race(
        {name: reader(listed) for name, listed in bodies.items()}, effort.rounds, calls=5, per=len(scene.dynamic)
    )
    return against_peers(f"`position` and `angle`, a body of {len(scene.dynamic):,}", seconds, {IN_PYTHON: (3, 4)})


def spawn_many(effort):
    count, side = effort.count(10_000), 0.5
    points = np.array([item.position for item in scenes.bouncing(count).dynamic])
    listed, shape, worlds, made = list(map(tuple, points.tolist())), Shape(Box(side, side)), {}, {}

    def rival(name, new_world, spawn):
        def empty():
            if name in worlds:
                (worlds[name].destroy if name == BOX2D else worlds[name].close)()
            worlds[name], made[name] = new_world(), None
            gc.collect()

        def work():
            made[name] = spawn(worlds[name])
            gc.collect(0)  # The collector's first look at the new objects is a part of their cost.

        return Prepared(empty, work)

    rivals = {
        OURS: rival(OURS, World, lambda world: world.spawn_many(shape, points).bodies),
        "a loop of `spawn`": rival(
            "loop", World, lambda world: [world.spawn(Body(position=at), shape) for at in listed]
        ),
    }
    if BOX2D in ENGINES:
        from benchmarks.peers.on_box2d import b2d, spawn_boxes

        rivals[BOX2D] = rival(BOX2D, b2d.World, lambda world: spawn_boxes(world, listed, side))
    seconds = race(rivals, effort.rounds, per=count)
    for name, bodies in made.items():
        same_numbers(
            f"bodies of {name}",
            [(*body.position, body.mass) for body in bodies],
            np.c_[points, [side**2] * count],
            1e-3,
        )
    require(worlds[OURS].state_hash() == worlds["loop"].state_hash(), "both ways make the same world")
    if BOX2D in worlds:
        worlds[BOX2D].destroy()
    return against_peers(f"`spawn_many`, a box of {count:,}", seconds, {BOX2D: (0.6, 1)})
