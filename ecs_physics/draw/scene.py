"""What there is to draw at one moment, in world coordinates. This is the only place that reads the world."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from ecs_physics import Body, Hit, Joint, Layer, Motion, Vec2, World
from ecs_physics.core import checks
from ecs_physics.core.vectors import Point
from ecs_physics.draw.camera import Y_DOWN, Y_UP, Rect
from ecs_physics.draw.figures import Look, known_looks

Rays: TypeAlias = Iterable[Sequence[Any]]


class Item(NamedTuple):
    """A body, at its render position."""

    look: Look | None
    x: float
    y: float
    angle: float
    layer: Layer
    static: bool
    sleeping: bool


class Link(NamedTuple):
    """A joint: the name of its class, and its anchors."""

    kind: str
    a: Point
    b: Point


class Ray(NamedTuple):
    """A ray, and where it hit if it did."""

    start: Point
    end: Point
    point: Point | None
    normal: Point


class Scene(NamedTuple):
    """It holds no body or joint, so it stays as it is when the world moves on."""

    items: list[Item]
    links: list[Link]
    contacts: list[Point]
    rays: list[Ray]
    layers: list[Layer]


def describe(world: World, rays: list[Ray], contacts: bool, within: Rect | None = None) -> Scene:
    """The world as it is now, without the bodies that are surely not `within` a rectangle."""
    known, looks = known_looks.get(world, {}), {}
    items, points = [], []
    asked: set[Body] = set()
    left, bottom, right, top = within or (-1e300, -1e300, 1e300, 1e300)
    for body in world.bodies:
        look, reach = None, 0.0
        if (shape := body.shape) is not None:
            key = id(shape)
            look = known[key] = looks[key] = known.get(key) or Look(shape)
            reach = look.reach
        x, y = body.render_position
        if left - reach <= x <= right + reach and bottom - reach <= y <= top + reach:
            static = body.motion is Motion.STATIC
            sleeping = not static and body.sleeping
            items.append(Item(look, x, y, body.render_angle, body.layer, static, sleeping))
            if contacts and not static and not sleeping:
                asked.add(body)
                points += [contact.point for contact in body.contacts if contact.b not in asked]
    known_looks[world] = looks
    return Scene(items, [_link(joint) for joint in world.joints], list(points), rays, world.layers)


def cast(world: World, rays: Rays) -> list[Ray]:
    """Check a `rays` argument, and find where each one hits."""
    allowed = "(start, end) or (start, end, filter)"
    if not isinstance(rays, Iterable):
        raise checks.refuse("rays", f"a list of {allowed}", rays)
    found = []
    for index, ray in enumerate(rays):
        parts = tuple(ray) if isinstance(ray, Iterable) else ()
        if len(parts) not in (2, 3) or not isinstance(parts[0], Iterable):
            raise checks.refuse(f"rays[{index}]", allowed, ray)
        start, end = checks.point(f"rays[{index}][0]", parts[0]), checks.point(f"rays[{index}][1]", parts[1])
        hit: Hit | None = world.raycast(start, end, *parts[2:])
        found.append(Ray(start, end, hit.point, hit.normal) if hit else Ray(start, end, None, (0.0, 0.0)))
    return found


def checked_world(world: object) -> World:
    """A `world` argument."""
    if not isinstance(world, World):
        raise checks.refuse("world", "a World", world)
    return world


def upright(world: World) -> Point:
    """Which end of the y axis is down. With no gravity along it, a world that is not in metres counts as pixels."""
    pull = world.gravity.y
    return Y_DOWN if pull > 0 or (pull == 0 and world.length_unit > 1) else Y_UP


def _link(joint: Joint) -> Link:
    on_a, on_b = joint.anchors
    return Link(type(joint).__name__, _as_rendered(joint.a, on_a), _as_rendered(joint.b, on_b))


def _as_rendered(body: Body | None, point: Vec2) -> Point:
    if body is None:
        return point
    return body.render_position + (point - body.position).rotated(body.render_angle - body.angle)
