"""The system that keeps fast bodies from passing through what they may collide with.

Each bullet is swept along its coming move, in the frame of each target. If it would hit, it is shifted so that the
engine's step ends just inside the target. The ordinary contact then gives the bounce and the event.
"""

import math

from ecs_physics.components.body import Body
from ecs_physics.core.vectors import rotated
from ecs_physics.engine import bulk
from ecs_physics.engine.probe import RESTING, Meeting, named
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.table import DYNAMIC
from ecs_physics.systems.collision import CollisionSystem
from ecs_physics.systems.contacts import oriented
from ecs_physics.systems.registry import Registry

DEPTH = 0.002
"""Metres: how far inside its target a bullet's step ends."""


class BulletSystem:
    """Runs before each of the engine's steps."""

    def __init__(self, registry: Registry, collisions: CollisionSystem) -> None:
        self._registry, self._collisions = registry, collisions
        self.ids: set[int] = set()

    def margin(self, dt: float) -> float:
        """How far any target can move. Bullets are no targets, and would make every search a wide one."""
        bodies = self._registry.bodies
        return bulk.top_speed(self._registry.space, but=[bodies[body_id]._slot for body_id in self.ids]) * dt

    def run(self, dt: float, stamp: int) -> None:
        """Sweep every bullet, for the engine's step of this length within the step with this stamp."""
        margin, bodies = self.margin(dt), self._registry.bodies
        for body_id in sorted(self.ids):
            body = bodies[body_id]
            rigid = body._live()
            if rigid.dynamics.motion and (met := self._sweep(body, rigid, dt, margin)):
                self._meet(body, rigid, met, dt, stamp)

    def _sweep(self, body: Body, rigid: Rigid, dt: float, margin: float) -> list[Meeting]:
        (x, y), angle, (vx, vy), spin = rigid.kinematics()
        if spin:
            # It is swept as it will be turned at the end, about its centre of mass.
            centre = rigid.local_centre()
            (old_x, old_y), angle = rotated(centre, *rigid.rotation()), angle + spin * dt
            new_x, new_y = rotated(centre, math.cos(angle), math.sin(angle))
            x, y = x + old_x - new_x, y + old_y - new_y
        space, model, found = rigid.space, rigid.model, []
        resting = RESTING * space.settings.length_unit
        own_layers = body._shape._sensor_layers if body._shape else {}
        for index, surface in enumerate(model.surfaces):
            row = self._collisions._matrix.row(own_layers.get(surface.part) or body.layer)
            found += space.kernel.sweep(
                model.numbers_of(index),
                x,
                y,
                angle,
                vx * dt,
                vy * dt,
                row,
                rigid.id,
                False,
                resting,
                0.0,
                margin,
                0.0,
                dt,
            )
        return named([each for each in found if each[0] not in self.ids]) if found else []

    def _meet(self, body: Body, rigid: Rigid, met: list[Meeting], dt: float, stamp: int) -> None:
        """Report the sensors on the way, up to the first solid, and stop there."""
        depth = min(
            DEPTH * rigid.space.settings.length_unit, math.sqrt(rigid.dynamics.moment / rigid.dynamics.mass) / 2
        )
        sensor_parts = {surface.part for surface in rigid.model.surfaces if surface.sensor}
        for meeting in met:
            target = self._registry.bodies[meeting.id]._live()
            if self._collisions._kept_apart(rigid.id, target.id):
                continue
            velocity = rigid.velocity() - target.velocity()
            speed, share = -velocity.dot(meeting.normal), meeting.measure
            own_sensor, other_sensor = meeting.own_part in sensor_parts, meeting.surface_on(target).sensor
            if own_sensor != other_sensor:
                if meeting.gap >= 0:
                    self._report(body, meeting, own_sensor, speed)
            elif own_sensor or rigid.dynamics.motion != DYNAMIC or not self._is_solid(rigid, target, meeting):
                continue
            elif speed * dt * (1 - share) > depth:  # A gentler approach, such as rolling along, is the engine's.
                inward = max(depth + min(meeting.gap, 0.0), 0.0)
                rigid.shift(velocity * (dt * (share - 1)) - (meeting.nx * inward, meeting.ny * inward), stamp)
                return

    def _is_solid(self, rigid: Rigid, target: Rigid, meeting: Meeting) -> bool:
        """A one-way shape is not, from its open sides or for a bullet that is already passing through it."""
        if meeting.surface_on(target).one_way is None:
            return True
        return meeting.is_solid_side_of(target) and meeting.gap >= -RESTING * rigid.space.settings.length_unit

    def _report(self, body: Body, meeting: Meeting, own_sensor: bool, speed: float) -> None:
        layer = (body._shape and body._shape._sensor_layers.get(meeting.own_part)) or body.layer
        touch = (
            meeting.own_part,
            meeting.part,
            layer.number,
            meeting.layer,
            meeting.x,
            meeting.y,
            -meeting.nx,
            -meeting.ny,
            speed,
        )
        sensor_parts = (meeting.own_part, -1) if own_sensor else (-1, meeting.part)
        self._collisions._tracker.report(*oriented(body._id, meeting.id, sensor_parts, touch))
