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


class Line(NamedTuple):
    """A line has no thickness, and so no mass."""

    a: Point
    b: Point


Part = Box | Disc | Capsule | Polygon | Line


class Body(NamedTuple):
    """A body's shape is one part or a list of them, all of one material. With no parts it needs a mass and a moment."""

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
    mass: float | None = None
    """It takes the place of the density."""
    moment: float | None = None
    center_of_mass: Point | None = None
    """It is in the body's frame, and the moment and the velocity are about it."""
    sensor: bool = False
    group: int | None = None
    """Bodies of one group, which is a positive number, pass through each other."""
    shot: bool = False
    """A user of Box2D would flag this body as a bullet. At their defaults, the engines are not told."""

    @property
    def parts(self):
        return self.shape if isinstance(self.shape, list) else [self.shape]


class Motor(NamedTuple):
    """A motor drives a joint at a speed, with a force or a torque up to its limit. At no speed it is friction."""

    speed: float
    limit: float = math.inf


class Hinge(NamedTuple):
    """In every joint, `a` and `b` index the scene's moving bodies, and `b=None` is the world."""

    a: int
    b: int | None
    anchor: Point
    limits: tuple[float, float] | None = None
    motor: Motor | None = None


class Slider(NamedTuple):
    a: int
    b: int | None
    anchor: Point
    axis: Point
    limits: tuple[float, float] | None = None
    motor: Motor | None = None


class Spring(NamedTuple):
    """An undamped spring runs from `anchor` on `a` to `far_anchor` on `b`, and starts at its rest length."""

    a: int
    b: int | None
    anchor: Point
    far_anchor: Point
    frequency: float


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


class Scene(NamedTuple):
    """A scene says what there is, how long it runs, and what counts as right."""

    static: list[Body]
    moving: list[Body]
    seconds: float
    marks: Callable
    """This function takes the finished `Run`, and returns each `Mark` by its label."""
    joints: Sequence[Hinge | Slider | Spring | Weld | Wheel] = ()
    gravity: float = GRAVITY
    script: Callable | None = None
    """Before each step, this takes the steps so far and each moving body's `State`, and returns some `actions`."""
    sleep: bool = False
    events: bool = False
    """Whether the run counts the touches that begin, and the bodies that enter and leave sensors."""
    view: tuple[Point, float] | None = None
    """The middle and the width of a picture, where showing all of the motion would hide what matters."""


def rider_of(body, moment):
    """Return a body with no shape, which has the place, the velocity and the mass of another."""
    return Body([], body.position, velocity=body.velocity, mass=body.mass, moment=moment)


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
