"""Works out what an explosion does to the bodies around it."""

import math
from typing import NamedTuple

import numpy as np

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry.base import pieces_of
from ecs_physics.core.motion import Motion
from ecs_physics.core.planar import dot, size, turned
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine import access, rays
from ecs_physics.engine.model import POINT
from ecs_physics.engine.probe import RESTING, near
from ecs_physics.engine.protocol import Selection
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.tables import Slots
from ecs_physics.storage.registry import Registry


class Explosion(NamedTuple):
    """The arguments of `World.explode`, once they have been checked."""

    centre: Point
    radius: float
    impulse: float
    targets: Selection
    shields: Selection | None


def checked(
    center: object, radius: object, impulse: object, targets: Selection, shields: Selection | None
) -> Explosion:
    """Check an explosion's numbers."""
    numbers = (
        checks.point("center", center),
        checks.number("radius", radius, 0),
        checks.number("impulse", impulse, -checks.FINITE, checks.FINITE),
    )
    return Explosion(*numbers, targets, shields)


class Blast(NamedTuple):
    """The bodies that an explosion reaches, in creation order, and an impulse at a world point for each."""

    bodies: list[BodyState]
    slots: Slots
    impulses: Floats
    points: Floats


def blast_of(registry: Registry, explosion: Explosion) -> Blast:
    """Return what an explosion would do. It changes nothing."""
    centre, bodies, rows = complex(*explosion.centre), [], []
    for body, point in _nearest_points(registry, explosion):
        way = point - centre
        if (distance := size(way)) >= explosion.radius or _is_shielded(registry, explosion, body, way):
            continue
        if not distance:  # A blast inside a body pushes its centre of mass away.
            way = complex(*body.live().centre_of_mass()) - centre
        direction = complex(way.real / size(way), way.imag / size(way)) if size(way) else 0j
        strength = explosion.impulse * _width_across(body.live(), direction) * (1 - distance / explosion.radius)
        bodies.append(body)
        rows.append((direction.real * strength, direction.imag * strength, point.real, point.imag))
    table = np.array(rows, np.float64).reshape(-1, 4)
    return Blast(bodies, np.array([body.slot for body in bodies], np.int64), table[:, :2], table[:, 2:])


def explode(registry: Registry, explosion: Explosion) -> list[BodyState]:
    """Push the bodies that an explosion reaches, and return them."""
    blast = blast_of(registry, explosion)
    if blast.bodies and registry.space.kernel.edit(access.ADD_IMPULSE, *blast[1:]) is not None:
        raise too_strong(explosion.impulse)
    return blast.bodies


def too_strong(impulse: object) -> InvalidValueError:
    """Return the error for an explosion that the engine has refused."""
    return checks.refuse("impulse", f"small enough to leave speeds within ±{checks.LIMIT:g}", impulse)


def _nearest_points(registry: Registry, explosion: Explosion) -> list[tuple[BodyState, complex]]:
    """The nearest solid point of each dynamic body and character, which is the centre itself if that is inside."""
    points: dict[int, complex] = {}
    for hit in near(registry.space, POINT, explosion.centre, 0.0, explosion.targets, reach=explosion.radius):
        body = registry.bodies.by_id[hit.id]
        if hit.id not in points and _can_be_pushed(body) and not hit.surface_on(body.live()).material.sensor:
            points[hit.id] = complex(hit.x, hit.y) if hit.gap > 0 else complex(*explosion.centre)
    return [(registry.bodies.by_id[each], points[each]) for each in sorted(points)]


def _can_be_pushed(body: BodyState) -> bool:
    character = body.extras.get(Character)
    return body.options.motion == Motion.DYNAMIC or (isinstance(character, Character) and character.enabled)


def _is_shielded(registry: Registry, explosion: Explosion, body: BodyState, way: complex) -> bool:
    """What the blast or the body merely rests on is no shield."""
    distance, resting = size(way), RESTING * registry.space.settings.length_unit
    if explosion.shields is None or distance <= 2 * resting:
        return False
    (x, y), share = explosion.centre, resting / distance
    start, end = ((x + way.real * each, y + way.imag * each) for each in (share, 1 - share))
    return any(hit[0] != body.id for hit in rays.cast_through(registry.space, start, end, explosion.shields))


def _width_across(rigid: Rigid, direction: complex) -> float:
    """The width of the shadow that a body's solid parts cast in a direction."""
    across = turned(complex(-direction.imag, direction.real), complex(*rigid.rotation()).conjugate())
    low, high = math.inf, -math.inf
    for surface in rigid.model.surfaces:
        for piece in () if surface.material.sensor else pieces_of(surface.geometry):
            places = [dot(complex(*point), across) for point in piece.points]
            low, high = min(low, min(places) - piece.radius), max(high, max(places) + piece.radius)
    return high - low
