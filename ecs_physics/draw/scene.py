"""What there is to draw at one moment, in world coordinates."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from ecs_physics import Body, Joint, Layer, Motion, Pulley, Tire, Vec2, World
from ecs_physics.core import checks
from ecs_physics.core.vectors import Point
from ecs_physics.draw.camera import Y_DOWN, Y_UP, View
from ecs_physics.draw.figures import Look, known_looks, look_of, remember_looks
from ecs_physics.draw.paths import MARGIN

FEW_BODIES = 40

Rays: TypeAlias = Iterable[Sequence[Any]]
_Carry: TypeAlias = Callable[[Body | None, Vec2], Point]


class Item(NamedTuple):
    """A body."""

    look: Look | None
    x: float
    y: float
    angle: float
    layer: Layer
    static: bool
    sleeping: bool


class JointLine(NamedTuple):
    """A joint: the name of its class, and its anchors. A tire's second is a point ahead of it."""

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
    links: list[JointLine]
    contacts: list[Point]
    rays: list[Ray]
    layers: list[Layer]


def describe(world: World, view: View | None, rays: Rays, contacts: bool | None, blended: bool) -> Scene:
    """The world as it is now, or `blended` as its render positions are, without what a view surely cannot show.

    `contacts=None` finds them only while few bodies are awake in the view, since asking for them is slow.
    """
    left, bottom, right, top = view.bounds if view else (-math.inf, -math.inf, math.inf, math.inf)
    margin = MARGIN / view.scale if view else 0.0
    known, looks = known_looks(world), {}
    items, awake = [], []
    bodies = world.bodies
    for body, ((x, y), angle) in zip(bodies, _poses(world, bodies, blended), strict=True):
        if not body.enabled:
            continue
        look, reach = None, margin
        if (shape := body.shape) is not None:
            key = id(shape)
            known[key] = looks[key] = known.get(key) or (shape, look_of(shape))
            look = looks[key][1]
            reach += look.reach
        if left - reach <= x <= right + reach and bottom - reach <= y <= top + reach:
            static = body.motion is Motion.STATIC
            sleeping = not static and body.sleeping
            items.append(Item(look, x, y, angle, body.layer, static, sleeping))
            if not static and not sleeping:
                awake.append(body)
    remember_looks(world, looks)
    carry = _as_rendered if blended else _as_simulated
    wanted = len(awake) <= FEW_BODIES if contacts is None else contacts
    links = [link for joint in world.joints for link in _links(joint, carry)]
    return Scene(items, links, _contacts(awake, carry) if wanted else [], _cast(world, rays, carry), world.layers)


def _links(joint: Joint, carry: _Carry) -> list[JointLine]:
    """A pulley is drawn as three ropes, and a joint that lies dormant not at all."""
    if not joint.a.enabled or (joint.b and not joint.b.enabled):
        return []
    on_a, on_b = map(carry, (joint.a, joint.b), joint.anchors)
    if isinstance(joint, Pulley):
        return [JointLine("Rope", *ends) for ends in pairwise((on_a, joint.over_a, joint.over_b, on_b))]
    if isinstance(joint, Tire):
        on_b = carry(joint.a, joint.anchors[0] + joint.heading)
    kind = next(kind for kind in type(joint).__mro__ if kind.__module__.startswith("ecs_physics."))
    return [JointLine(kind.__name__, on_a, on_b)]


def checked_world(world: object) -> World:
    """A `world` argument."""
    if not isinstance(world, World):
        raise checks.refuse("world", "a World", world)
    return world


def upright(world: World) -> Point:
    """Which end of the y axis is down. With no gravity along it, a world that is not in metres counts as pixels."""
    pull = world.gravity.y
    return Y_DOWN if pull > 0 or (pull == 0 and world.length_unit > 1) else Y_UP


def _poses(world: World, bodies: list[Body], blended: bool) -> Iterable[tuple[Sequence[float], float]]:
    if not blended:
        return [(body.position, body.angle) for body in bodies]
    group = world.group()
    return zip(group.render_positions().tolist(), group.render_angles().tolist(), strict=True)


def _contacts(bodies: list[Body], carry: _Carry) -> list[Point]:
    asked: set[int] = set()
    points = []
    for body in bodies:
        asked.add(body.id)
        points += [carry(body, contact.point) for contact in body.contacts if contact.b.id not in asked]
    return points


def _cast(world: World, rays: Rays, carry: _Carry) -> list[Ray]:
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
        hit = world.raycast(start, end, *parts[2:])
        found.append(
            Ray(start, end, carry(hit.body, hit.point), hit.normal) if hit else Ray(start, end, None, (0.0, 0.0))
        )
    return found


def _as_simulated(_: Body | None, point: Vec2) -> Point:
    return point


def _as_rendered(body: Body | None, point: Vec2) -> Point:
    if body is None:
        return point
    return body.render_position + (point - body.position).rotated(body.render_angle - body.angle)
