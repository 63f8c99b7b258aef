"""The plain data that describes a scene to any engine. Units are metres, kilograms, seconds and radians."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

GRAVITY = 9.81

Point = tuple[float, float]


class Box(NamedTuple):
    width: float
    height: float
    center: Point = (0, 0)


class Disc(NamedTuple):
    radius: float


class Capsule(NamedTuple):
    a: Point
    b: Point
    radius: float


class Polygon(NamedTuple):
    """The points must outline a convex shape."""

    points: list[Point]


Part = Box | Disc | Capsule | Polygon


class Body(NamedTuple):
    """A body's shape is one part or a list of them, all of one material."""

    shape: Part | list[Part]
    position: Point
    angle: float = 0
    velocity: Point = (0, 0)
    spin: float = 0
    motion: str = "dynamic"
    density: float = 1
    friction: float = 0.6
    restitution: float = 0
    fixed_rotation: bool = False

    @property
    def parts(self):
        return self.shape if isinstance(self.shape, list) else [self.shape]


class Hinge(NamedTuple):
    """In every joint, `a` and `b` index the scene's moving bodies, and `b=None` is the world."""

    a: int
    b: int | None
    anchor: Point
    limits: tuple[float, float] | None = None
    brake: float | None = None
    """The torque of friction in the hinge."""


class Weld(NamedTuple):
    a: int
    b: int | None
    anchor: Point


class Wheel(NamedTuple):
    """The driven wheel `a` is sprung along the vertical of the chassis `b`."""

    a: int
    b: int
    anchor: Point
    motor_speed: float
    max_torque: float


class Mark(NamedTuple):
    """A measured value passes if it lies from `low` to `high`."""

    value: float
    low: float
    high: float

    @property
    def passed(self):
        return self.low <= self.value <= self.high


class Scene(NamedTuple):
    """A scene says what there is, how long it runs, and what counts as right."""

    static: list[Body]
    moving: list[Body]
    seconds: float
    marks: Callable
    """This function takes the finished `Run`, and returns each `Mark` by its label."""
    joints: Sequence[Hinge | Weld | Wheel] = ()
    gravity: float = GRAVITY


def at_most(value, limit):
    return Mark(float(value), -math.inf, limit)


def within(value, low, high):
    return Mark(float(value), low, high)


def fixed(shape, position, **options):
    """Return a static body."""
    return Body(shape, position, motion="static", **options)


def floor(**options):
    """Return a static floor of 200 m, whose top is at y = 0."""
    return fixed(Box(200, 2), (0, -1), **options)


def room(side, wall=1.0):
    """Return the four walls of a square about the origin, as the parts of one body."""
    middle = (side + wall) / 2
    across = [Box(side + 2 * wall, wall, (0, y)) for y in (-middle, middle)]
    return across + [Box(wall, side, (x, 0)) for x in (-middle, middle)]
