"""Looks through loose bodies for what carries them, or drives them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character
from ecs_physics.core.planar import dot, turned
from ecs_physics.core.vectors import Point
from ecs_physics.engine.bulk import kinematic_ids
from ecs_physics.engine.layout import DYNAMIC, KINEMATIC
from ecs_physics.engine.model import Surface
from ecs_physics.engine.rigid import Rigid
from ecs_physics.storage.registry import Registry

MOST_BETWEEN = 4
"""How many loose bodies in a row are looked through."""

BEHIND = 0.5
"""A contact is in a direction if its normal has this much of it."""


class Backing(NamedTuple):
    """A firm body, with the part and the point at which a loose one lies against it."""

    rigid: Rigid
    part: int
    point: Point
    normal: complex

    def velocity(self) -> complex:
        """The velocity of its surface there."""
        belts = (belt_of(self.rigid, each, self.normal) for each in self.rigid.model.surfaces if each.part == self.part)
        return complex(*self.rigid.velocity_at(self.point)) + next(belts, 0j)


def belt_of(rigid: Rigid, surface: Surface, normal: complex) -> complex:
    """The velocity at which a body's surface runs along itself, where it has this normal."""
    if not (belt := complex(*surface.material.surface_velocity)):
        return 0j
    belt = turned(belt, complex(*rigid.rotation()))
    return belt - normal * dot(belt, normal)


def backing_of(
    bodies: Mapping[int, BodyState], rigid: Rigid, direction: complex, is_loose: Callable[[Rigid], bool]
) -> Backing | None:
    """Follow the last step's contacts from a loose body in a direction, to the first body that is not loose."""
    for _ in range(MOST_BETWEEN):
        contacts = sorted((-dot(complex(*each[5:7]), direction), each) for each in rigid.contacts())
        behind = [each for slant, each in contacts if slant < -BEHIND]
        if not behind:
            break
        for other, _, part, x, y, nx, ny, _ in behind:
            if not is_loose(bodies[other].live()):
                return Backing(bodies[other].live(), part, (x, y), complex(nx, ny))
        rigid = bodies[behind[0][0]].live()
    return None


class Drivers:
    """Finds the kinematic bodies, other than characters, that drive dynamic ones."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._any: bool | None = None

    def forget(self) -> None:
        """Start a new step."""
        self._any = None

    def behind(self, rigid: Rigid, direction: complex) -> Backing | None:
        """The one that lies in a direction from a dynamic body, if any does."""
        bodies = self._registry.bodies.by_id
        if self._any is None:  # In a crowd, following the contacts is slow, and a world may have no such body.
            self._any = any(_can_drive(bodies[each]) for each in kinematic_ids(self._registry.space))
        if not self._any:
            return None
        found = backing_of(bodies, rigid, direction, lambda each: each.dynamics.motion == DYNAMIC)
        return found if found and _can_drive(bodies[found.rigid.id]) else None


def _can_drive(body: BodyState) -> bool:
    rigid = body.live()
    if rigid.dynamics.motion != KINEMATIC or Character in body.extras or not body.options.enabled:
        return False
    return not all(surface.material.sensor for surface in rigid.model.surfaces)
