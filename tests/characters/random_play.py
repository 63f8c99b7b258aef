"""Random levels with all that a character can meet, and random commands that a world and a batch both take."""

import math
import random

import numpy as np
from character_stage import FIGURES, Stage

from ecs_physics import Circle, Hinge, Rod, Rope, Shape, Spring

RATES = [30, 60, 120, 240]


class Play:
    """A level with `characters` in it. The same seed gives the same level."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        unit, turn = rng.choice([(1, 0), (100, math.pi), (1, 0.8)])
        self.stage = stage = Stage("box", unit, turn, 1 / rng.choice(RATES), sleep=rng.random() < 0.5)
        self.world, self.bodies, self.characters = stage.world, [], []
        self._ground()
        for x in (-4, -1.5, 1, 3.5):
            rng.choice([self._crates, self._seesaw, self._press, self._ferry, self._ledges, self._crates])(x)
            self._actors(x)

    def _ground(self):
        stage, rng = self.stage, self.rng
        if rng.random() < 0.5:
            stage.tiles([[1] * 28, [rng.random() < 0.2 for _ in range(28)]], -7, -0.25, 0.5)
        else:
            for x in range(-7, 7, 2):
                belt = (rng.choice([0, 0, 2]) * stage.unit, 0)
                stage.block(x, -1, x + 2, rng.choice([0, 0, 0.2]), surface_velocity=belt)
        stage.line((-7, 6), (-7, 1), (-5, 0))
        stage.block(6, 0, 7, 6)

    def _crates(self, x):
        for index in range(2):
            mass = self.rng.choice([0.5, 10, 80])
            self.stage.block(x + 0.6, 0.3 + 0.7 * index, x + 1.2, 0.9 + 0.7 * index, "dynamic", mass=mass)
        self.stage.place(Shape(Circle(0.12 * self.stage.unit)), x - 0.7, 0.5, "dynamic")

    def _seesaw(self, x):
        plank = self.stage.block(x - 1, 0.35, x + 1, 0.45, "dynamic", mass=10, one_way=self.rng.choice([None, (0, 1)]))
        pivot = self.stage.out(x, 0.4)
        self.world.connect(Hinge(plank, None, pivot, limits=(-0.2, 0.2), target=self.rng.choice([None, 0])))

    def _press(self, x):
        if self.rng.random() < 0.5:
            self.stage.block(x - 0.6, 2, x + 0.6, 2.4, "kinematic", (0, -self.rng.choice([3, 8])))
        else:
            self.stage.block(x - 3, 0.3, x - 2.8, 2, "kinematic", (self.rng.choice([4, 30, 100]), 0))

    def _ferry(self, x):
        ferry = self.stage.block(x - 0.8, 0.3, x + 0.8, 0.45, "kinematic", (self.rng.uniform(-2, 2), 1))
        ferry.angular_velocity = self.rng.choice([0, 0.5])

    def _ledges(self, x):
        for column in range(3):
            self.stage.block(x - 0.5 + column / 2, 0.6, x + column / 2, 0.9, one_way=(0, 1))
        self.stage.block(x + 0.3, 2.1, x + 1, 2.4)

    def _actors(self, x):
        stage, rng = self.stage, self.rng
        for feet in rng.choice([[0.5], [0.5], [0.5, 1.51], [0.5] * 5]):
            stage.figure = rng.choice(list(FIGURES))
            body, character = stage.actor(
                x,
                feet,
                mass=rng.choice([None, 20, 70]),
                inherit=rng.random() < 0.4,
                max_fall=rng.choice([math.inf, 4 * stage.unit]),
                corner_nudge=rng.choice([0, 0.2 * stage.unit]),
                acceleration=rng.choice([math.inf, 30 * stage.unit]),
                air_acceleration=rng.choice([math.inf, 5 * stage.unit]),
            )
            body.linear_damping, body.gravity_scale = rng.choice([0, 0, 2]), rng.choice([1, 1, 1, 1, 0, 2])
            body.collision_group = rng.choice([None, None, 7])
            self.bodies.append(body)
            self.characters.append(character)
            for _ in range(rng.choice([0, 0, 0, 1, 2])):
                kind, anchor = rng.choice([Rope, Rope, Rod, Spring]), stage.out(x + rng.uniform(-1, 1), 3)
                other = rng.choice([None, None, self.bodies[0] if body is not self.bodies[0] else None])
                joint = self.world.connect(kind(body, other, body.position, anchor, break_force=5000 * stage.unit))
                joint.length *= rng.choice([1, 1, 0.7])

    def command(self, rng, maker):
        """Make one random call on the groups of a world or a batch."""
        walkers, bodies = maker.character_group(self.characters), maker.group(self.bodies)

        def vectors(size):
            return np.array([self.stage.out(rng.uniform(-size, size), rng.uniform(-size, size)) for _ in self.bodies])

        picked = np.array([rng.random() < 0.4 for _ in self.bodies])
        match rng.randrange(8):
            case 0 | 1 | 2:
                walkers.set_moves(vectors(5))
            case 3:
                walkers.jump(picked * 5.0 * self.stage.unit)
            case 4:
                walkers.drop(picked)
            case 5:
                bodies.set_velocities(np.where(picked[:, None], vectors(6), bodies.velocities()))
            case 6:
                bodies.apply_impulses(vectors(3) * picked[:, None])
            case 7:
                bodies.apply_forces(vectors(30))

    def flags(self, maker):
        walkers = maker.character_group(self.characters)
        return np.array([walkers.grounded(), walkers.on_wall(), walkers.on_ceiling(), walkers.crushed()])
