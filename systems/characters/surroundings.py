"""What one character can feel around it in one step. Vectors are complex numbers."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character
from ecs_physics.core.elementary import cos_sin, length
from ecs_physics.core.geometry.base import pieces_of
from ecs_physics.core.memo import new
from ecs_physics.core.planar import dot, pair, size, turned
from ecs_physics.core.vectors import unit
from ecs_physics.engine import rays
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.model import Surface
from ecs_physics.engine.probe import RESTING, ForwardProbe
from ecs_physics.engine.protocol import ShapeHitRecord
from ecs_physics.engine.rigid import Rigid
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.collision.contact_filter import ContactFilter

SKIN = 0.005
"""Metres: the gap that a character keeps to everything, so that it never catches."""

ONE_WAY_FACING = 0.5
"""A one-way shape is solid where its normal has this much of its direction.

It is more than for dynamic bodies, or a capsule would walk into the end of a platform at knee height.
"""

HEADROOM = 0.25
"""Metres: more than a dynamic floor can gain on its rider in one step, by setting off or by stopping dead."""

FLIGHT = 10.0
"""Metres a second. A faster bullet is no obstacle: its own sweep will stop it at the character."""


class Obstacle(NamedTuple):
    """A solid that was met."""

    share: float
    """The share of the sweep that came before it was met."""
    gap: float
    point: complex
    normal: complex
    rigid: Rigid
    surface: Surface
    layer: int


Passable: TypeAlias = Callable[[Obstacle], bool] | None
"""Picks the obstacles that one move may go through."""


class Surroundings:
    """Everything is taken where it will be at the end of the step, as the character itself will."""

    __slots__ = (
        "_bodies",
        "_dt",
        "_filter",
        "_geometry",
        "_id",
        "_probe",
        "floor_id",
        "part",
        "passed",
        "skin",
        "unit",
    )

    def __init__(
        self, registry: Registry, contact_filter: ContactFilter, body: BodyState, dt: float, margin: float
    ) -> None:
        rigid = body.live()
        self._bodies, self._filter, self._id, self._dt = registry.bodies.by_id, contact_filter, body.id, dt
        self.unit = registry.space.settings.length_unit
        self.skin = SKIN * self.unit
        self.floor_id = 0
        """While it gets free, the id of the body that it stood on."""
        self.passed: list[Rigid] = []
        """The dynamic bodies whose one-way shapes it was on its way through, when it last looked `around`."""
        for index, surface in enumerate(rigid.model.surfaces):
            if not surface.material.sensor:
                pieces, self._geometry, self.part = rigid.model.pieces_of(index), surface.geometry, surface.part
        angle, mask = rigid.angle() + rigid.angular_velocity() * dt, contact_filter.matrix[rigid.collision.layer - 1]
        self._probe = new(ForwardProbe, (registry.space, pieces, angle, mask, body.id, margin, dt))

    def first(self, start: complex, move: complex, passable: Passable = None, *, bare: bool = False) -> Obstacle | None:
        """What stops a move, a skin short of it unless the move is `bare`."""
        skin = 0.0 if bare else self.skin
        found = self._probe.sweep(start, move, skin=skin)
        if len(found) > 1:
            found.sort(key=_order)
        for hit in found:
            obstacle = self._obstacle(hit)
            if obstacle is None or (passable and passable(obstacle)):
                continue
            if obstacle.surface.material.one_way is None or (_faces(obstacle) and obstacle.gap >= -self.skin - skin):
                return obstacle
        return None

    def around(self, position: complex, reach: float) -> list[Obstacle]:
        """What is within reach of its bare shape, the deepest overlap first."""
        found, near, self.passed = self._probe.near(position, reach=reach), [], []
        if len(found) > 1:
            found.sort(key=_depth)
        for hit in found:
            if (each := self._obstacle(hit)) and (each.surface.material.one_way is None or self._holds(each)):
                near.append(each)
            elif each and each.rigid.dynamics.motion == DYNAMIC:
                self.passed.append(each.rigid)
        return near

    @property
    def margin(self) -> float:
        """The furthest that any body moves in the step."""
        return self._probe.margin

    def widen(self, travel: float) -> None:
        """Allow for bodies that have been set moving since, by up to this much in the step."""
        if travel > self._probe.margin:
            self._probe = self._probe._replace(margin=travel)

    def in_way_of(self, rigid: Rigid, carry: complex, move: complex) -> list[Obstacle]:
        """What another body would head into on a move that follows `carry`, nearest first, bar the character."""
        model, mask = rigid.model, self._filter.matrix[rigid.collision.layer - 1]
        pieces = b"".join(
            [model.pieces_of(index) for index, each in enumerate(model.surfaces) if not each.material.sensor]
        )
        probe = self._probe._replace(pieces=pieces, angle=rigid.angle(), mask=mask, ignored=rigid.id)
        found = probe.slide(complex(*rigid.position()) + carry, move, tolerance=RESTING * self.unit)
        met = [self._obstacle(hit, rigid.id) for hit in sorted(found, key=_order) if hit[0] != self._id]
        return [
            each
            for each in met
            if each and (each.surface.material.one_way is None or (_faces(each) and each.gap >= -self.skin))
        ]

    def gives_way(self, obstacle: Obstacle) -> bool:
        """Whether it is a dynamic body or another character."""
        return obstacle.rigid.dynamics.motion == DYNAMIC or Character in self._bodies[obstacle.rigid.id].extras

    def face_normal(self, obstacle: Obstacle, up: complex) -> complex:
        """The normal of the top of a ledge, where its corner is what was met. Zero if it has no top there."""
        outward = obstacle.normal - up * dot(obstacle.normal, up)
        if size(outward) < 1e-9:
            return 0j
        behind = obstacle.point - outward / size(outward) * self.skin - complex(*obstacle.rigid.velocity()) * self._dt
        reach = 4 * self.skin * up
        hits = rays.cast_through(
            self._probe.space, pair(behind + reach), pair(behind - reach), (1 << obstacle.layer - 1, self._id)
        )
        return next(
            (
                complex(hit[5], hit[6])
                for hit in hits
                if hit[0] == obstacle.rigid.id and hit[1] == obstacle.surface.part
            ),
            0j,
        )

    def depth_below(self, up: complex) -> float:
        """From the body's origin to the lowest point of its skin."""
        local_up = turned(up, complex(*cos_sin(-self._probe.angle)))
        piece = pieces_of(self._geometry)[0]
        return max(-dot(complex(*point), local_up) for point in piece.points) + piece.radius + self.skin

    def _obstacle(self, hit: ShapeHitRecord, mover_id: int = 0) -> Obstacle | None:
        body_id, _, layer, piece, _, _, share, gap, x, y, nx, ny = hit
        body = self._bodies[body_id]
        rigid = body.live()
        surface = rigid.model.surface_of[piece]
        if surface.material.sensor or self._filter.is_kept_apart(mover_id or self._id, body_id):
            return None
        if body.options.bullet and rigid.dynamics.motion == DYNAMIC and length(*rigid.velocity()) > FLIGHT * self.unit:
            return None
        return new(Obstacle, (share, gap, complex(x, y), complex(nx, ny), rigid, surface, layer))

    def _holds(self, one_way: Obstacle) -> bool:
        """Whether the character is on a one-way shape's solid side, or was before that moved."""
        rising = dot(complex(*one_way.rigid.velocity_at(pair(one_way.point))), one_way.normal) * self._dt
        if one_way.rigid.id == self.floor_id and one_way.rigid.dynamics.motion == DYNAMIC:
            rising = max(rising, HEADROOM * self.unit)
        return _faces(one_way) and one_way.gap >= -self.skin - max(rising, 0.0)


def _order(hit: ShapeHitRecord) -> tuple[object, ...]:
    return hit[6], -hit[5], hit


def _depth(hit: ShapeHitRecord) -> tuple[object, ...]:
    return hit[7], hit


def _faces(obstacle: Obstacle) -> bool:
    solid_side = turned(
        complex(*unit(obstacle.surface.material.one_way or (0, 1))), complex(*obstacle.rigid.rotation())
    )
    return dot(solid_side, obstacle.normal) > ONE_WAY_FACING
