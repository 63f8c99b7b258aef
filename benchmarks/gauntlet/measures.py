"""A run records a scene's motion, and this module measures it."""

import math
import time
from contextlib import closing
from typing import NamedTuple

import numpy as np

from benchmarks.scenes import DT

SECOND = round(1 / DT)
"""This many steps make a second."""
STILL = 0.01
"""A body slower than this, in m/s, is at rest."""


class State(NamedTuple):
    """The pose of a body, with an angle that counts whole turns, and the velocity of its centre of mass."""

    x: float
    y: float
    angle: float
    vx: float
    vy: float
    spin: float


class Run:
    """Making a run steps the engine to the scene's end, and closes it.

    The arrays are indexed by step and then by moving body, with the start as step 0. Speeds come from differences
    of position, so that a push-out which never shows in a velocity still counts.
    """

    def __init__(self, scene, engine):
        self.scene, self.masses, self._rounding = scene, engine.masses, engine.rounding
        self.cpu_seconds = 0
        with closing(engine):
            states, events, asleep = [engine.state()], [], [engine.asleep()]
            for step in range(round(scene.seconds / DT)):
                if scene.script:
                    for action in scene.script(step, list(map(State._make, states[-1].tolist()))):
                        engine.act(action)
                start = time.process_time()
                stepped = engine.step()
                self.cpu_seconds += time.process_time() - start
                states.append(engine.state())
                if scene.events:
                    events.append(engine.count_events(stepped))
                if scene.sleep:
                    asleep.append(engine.asleep())
        self.asleep = np.array(asleep) if scene.sleep else None
        # Like the speeds, these counts have a row for each step and none for the start.
        self.touches, self.entries, self.exits = np.array(events).T if scene.events else [None] * 3
        self.x, self.y, self.angle, self.vx, self.vy, self.spin = np.moveaxis(np.array(states), 2, 0)
        self.dx, self.dy = self.x - self.x[0], self.y - self.y[0]
        self.speed = np.hypot(np.diff(self.x, axis=0), np.diff(self.y, axis=0)) / DT

    def beyond_rounding(self, error):
        """Return an error that should be none at all, or 0 if the engine's floats are enough to explain it."""
        return 0 if error <= self._rounding else error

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
        centers = np.array([complex(*body.center_of_mass or (0, 0)) for body in self.scene.moving])
        heights = self.y + (centers * np.exp(1j * self.angle)).imag
        return (kinetic + mass * self.scene.gravity * heights).sum(axis=1)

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
