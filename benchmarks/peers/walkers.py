"""Capsules that walk the corridors of `scenes.storeys`. They climb ledges, and turn at walls and at one another."""

import numpy as np
import pymunk

from benchmarks import scenes
from benchmarks.peers import on_pymunk
from benchmarks.peers.on_ecs_physics import step_with_events
from benchmarks.scenes import CELL, DT
from ecs_physics import Body, Capsule, Character, Shape, TileGrid, World

ENDS, RADIUS = ((0, -0.5), (0, 0.5)), 0.4
HALF_HEIGHT = ENDS[1][1] + RADIUS
FOOT = 0.95 * RADIUS
"""The rays for the ground are this far to each side, where they miss a neighbour that touches."""
GRAVITY = 9.81
STEP_HEIGHT, SNAP, SKIN = 0.3, 0.3, 0.005
"""These are what a `Character` has by default."""


class OnEcsPhysics:
    def __init__(self, cells, starts, speeds):
        self.world = world = World(gravity=(0, -GRAVITY), dt=DT)
        self.level = world.spawn(Body("static"), Shape(TileGrid(cells, size=CELL)))
        self.walkers, shape, bodies = [Character() for _ in starts], Shape(Capsule(*ENDS, RADIUS)), []
        for walker, start, speed in zip(self.walkers, starts, speeds, strict=True):
            bodies.append(world.spawn(Body("kinematic", position=start), shape, walker))
            walker.move = (speed, 0)
        self.positions, self.on_wall = world.group(bodies).positions, world.character_group(self.walkers).on_wall

    def step(self):
        step_with_events(self.world)
        for index in np.flatnonzero(self.on_wall()).tolist():
            walker = self.walkers[index]
            speed = abs(walker.move.x)
            walker.move = (speed if walker.wall_normal.x > 0 else -speed, 0)

    def grounded(self):
        return [walker.ground is self.level for walker in self.walkers]


class OnPymunk:
    """A walker casts one ray ahead above the height of a step, and one down from each side.

    That is the least which walks this level, and much less than a `Character` does: it knows no slopes, ceilings,
    platforms or pushing.
    """

    def __init__(self, cells, starts, speeds):
        self.space = on_pymunk.OnPymunk(scenes.Scene((0, 0), scenes.boxes(cells, CELL), [])).space
        self.walkers = [
            _RayWalker(self.space, start, speed, group)
            for group, (start, speed) in enumerate(zip(starts, speeds, strict=True), 1)
        ]

    def step(self):
        query = self.space.segment_query_first
        for walker in self.walkers:
            walker.walk(query)
        self.space.step(DT)  # This files the capsules at their new places, for one another's rays.

    def positions(self):
        return np.array([walker.body.position for walker in self.walkers])

    def grounded(self):
        return [walker.grounded for walker in self.walkers]


class _RayWalker:
    def __init__(self, space, start, speed, group):
        (self.x, self.y), self.speed, self.fall, self.grounded = start, speed, 0.0, False
        self.body, self.others = pymunk.Body(body_type=pymunk.Body.KINEMATIC), pymunk.ShapeFilter(group=group)
        self.body.position = start
        capsule = pymunk.Segment(self.body, *ENDS, RADIUS)
        capsule.filter = self.others
        space.add(self.body, capsule)

    def walk(self, query):
        x, y, others, stride = self.x, self.y, self.others, self.speed * DT
        knee, reach = y - HALF_HEIGHT + STEP_HEIGHT, stride + (RADIUS + SKIN if stride > 0 else -RADIUS - SKIN)
        if query((x, knee), (x + reach, knee), 0, others):
            self.speed = -self.speed
        else:
            x += stride

        self.fall = 0.0 if self.grounded else self.fall + GRAVITY * DT
        lowest = y - HALF_HEIGHT - (SNAP if self.grounded else self.fall * DT)
        left = query((x - FOOT, knee), (x - FOOT, lowest), 0, others)
        right = query((x + FOOT, knee), (x + FOOT, lowest), 0, others)
        self.grounded = bool(left or right)
        if self.grounded:
            y = max(left.point.y if left else lowest, right.point.y if right else lowest) + HALF_HEIGHT + SKIN
        else:
            y -= self.fall * DT
        self.body.position = self.x, self.y = x, y
