"""A run records a scene's motion, and this module measures it."""

import math
from contextlib import closing

import numpy as np

from benchmarks.scenes import DT
from benchmarks.timing import cpu_time

SECOND = round(1 / DT)
"""This many steps make a second."""
STILL = 0.01
"""A body slower than this, in m/s, is at rest."""


class Run:
    """Making a run steps the engine to the scene's end, and closes it.

    The arrays are indexed by step and then by moving body, with the start as step 0. Speeds come from differences
    of position, so that a push-out which never shows in a velocity still counts.
    """

    def __init__(self, scene, engine):
        self.scene, self.masses = scene, engine.masses
        with closing(engine):
            states, costs = [engine.state()], []
            for _ in range(round(scene.seconds / DT)):
                costs.append(cpu_time(engine.step))
                states.append(engine.state())
        self.cost = float(np.mean(costs))
        """The mean CPU time of a step, in seconds."""
        self.x, self.y, angle, self.vx, self.vy, self.spin = np.moveaxis(np.array(states), 2, 0)
        self.angle = np.unwrap(angle, axis=0)
        self.dx, self.dy = self.x - self.x[0], self.y - self.y[0]
        self.speed = np.hypot(np.diff(self.x, axis=0), np.diff(self.y, axis=0)) / DT

    def time_to_rest(self):
        """Return the seconds until all is at rest for good, or infinity if the last half second is not still."""
        busy = np.flatnonzero(~(self.speed.max(axis=1) <= STILL))
        steps = busy[-1] + 1 if len(busy) else 0
        return steps * DT if steps <= len(self.speed) - SECOND // 2 else math.inf

    def jitter(self):
        """Return the root mean square speed over the last second, in cm/s."""
        return 100 * math.sqrt((self.speed[-SECOND:] ** 2).mean())

    def energy(self):
        """Return the total of kinetic and potential energy at each step, with heights counted from y = 0."""
        mass, moment = self.masses.T
        kinetic = mass * (self.vx**2 + self.vy**2) / 2 + moment * self.spin**2 / 2
        return (kinetic + mass * self.scene.gravity * self.y).sum(axis=1)

    def path(self, body, point):
        """Return the path of a point that is fixed to a body from the start, as complex numbers. None is the world."""
        if body is None:
            return complex(*point)
        origin, turn = self.x[:, body] + 1j * self.y[:, body], self.angle[:, body] - self.angle[0, body]
        return origin + (complex(*point) - origin[0]) * np.exp(1j * turn)

    def gaps(self):
        """Return how far apart the two anchors are, by joint and then by step."""
        return np.abs([self.path(a, anchor) - self.path(b, anchor) for a, b, anchor, *_ in self.scene.joints])

    def seen_from(self, body):
        """Return every body's positions in the frame of one of them, as complex numbers."""
        positions = self.x + 1j * self.y
        return (positions - positions[:, [body]]) * np.exp(-1j * self.angle[:, [body]])
