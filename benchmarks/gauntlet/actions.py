"""What a scene's script can do between two steps. Each `body` indexes the scene's moving bodies."""

from typing import NamedTuple

from benchmarks.gauntlet.description import Point


class Push(NamedTuple):
    """Apply a force at the centre of mass, and a torque, for the next step."""

    body: int
    force: Point = (0, 0)
    torque: float = 0


class Launch(NamedTuple):
    body: int
    velocity: Point


class Teleport(NamedTuple):
    body: int
    position: Point


class Destroy(NamedTuple):
    """From then on the body's state reads as NaN."""

    body: int


class Save(NamedTuple):
    """Take a snapshot of the world."""


class Rewind(NamedTuple):
    """Go back to the last snapshot."""


class Unsupported(Exception):
    """An engine has no way to do what a scene asks. The message names what it lacks."""


def timetable(actions):
    """Return a script that takes each action once, given by the number of steps that come before it."""
    return lambda step, bodies: [actions[step]] if step in actions else []
