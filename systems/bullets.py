"""The system that keeps fast bodies from passing through what they may collide with.

Each bullet is swept along its coming move, in the frame of each target. If it would hit, it is shifted so that the
engine's step ends just inside the target. The ordinary contact then gives the bounce and the event.
Vectors are complex numbers here.
"""

import cmath
import math

from ecs_physics.components.body import Body
from ecs_physics.core.layers import EVERY_LAYER, Layer
from ecs_physics.core.planar import dot, pair
from ecs_physics.engine import bulk, protocol
from ecs_physics.engine.probe import RESTING, Meeting, named
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.table import DYNAMIC, STATIC
from ecs_physics.systems.bullet_form import Form, form_of
from ecs_physics.systems.collision import CollisionSystem, pair_of
from ecs_physics.systems.contacts import oriented
from ecs_physics.systems.registry import Registry

GLANCING = 0.2
"""The sine of the steepest angle at which a bullet slides on along a surface that it already touches."""

MOST_TURN = 1.0
"""Radians a step, for a bullet that is held against a wall. At half a turn it could hang there for ever."""

MOST_TARGETS = 4


class BulletSystem:
    """Runs before each of the engine's steps."""

    def __init__(self, registry: Registry, collisions: CollisionSystem) -> None:
        self._registry, self._collisions = registry, collisions
        self.ids: set[int] = set()
        self._forms: dict[int, Form] = {}
        self._dt = self._margin = 0.0

    def forget_forms(self) -> None:
        """Call when the world's settings may have changed."""
        self._forms = {}

    def run(self, dt: float, margin: float, stamp: int) -> None:
        """Sweep every bullet, for the engine's step of this length within the step with this stamp.

        `margin` is how far any target can move in that time.
        """
        self._dt, self._margin, known = dt, margin, self._forms
        bodies = [self._registry.bodies[body_id] for body_id in sorted(self.ids)]
        self._forms = {
            body._id: form_of(rigid, known.get(body._id))
            for body in bodies
            if (rigid := body._live()).dynamics.motion != STATIC
        }
        flying = [body for body in bodies if body._id in self._forms]
        for body, motion in zip(flying, bulk.coming_motion([body._live() for body in flying]), strict=True):
            if shift := self._fly(body, self._forms[body._id], *motion):
                body._live().shift(pair(shift), stamp)

    def _fly(
        self, body: Body, form: Form, angle: float, vx: float, vy: float, spin: float, *push_out: float
    ) -> complex:
        """How far from the end of its free flight a bullet's step must end."""
        rigid, dt = body._live(), self._dt
        position, free = complex(*rigid.position()), complex(vx, vy) * dt
        if not (form.reach and (spin or any(push_out))):
            return self._clip(body, form, position, angle, free, 0.0) - free
        # It is swept as it will be turned at the end, about its centre of mass.
        turn = (spin + push_out[2]) * dt
        before, after = cmath.rect(1, angle), cmath.rect(1, angle + turn)
        start = position + complex(*rigid.local_centre()) * (before - after)
        move = self._clip(body, form, start, angle + turn, free, form.reach * min(abs(turn), 1.0))
        if abs(spin) * dt > 1.01 * MOST_TURN and abs(move) < min(form.reach, abs(free) / 4):
            rigid.set_angular_velocity(spin := math.copysign(MOST_TURN / dt, spin))
            return self._fly(body, form, angle, vx, vy, spin, *push_out)
        if form.core is not None and rigid.dynamics.motion == DYNAMIC:
            # Turned like that it may be astride a thin wall, and the engine may push it out on the wrong side.
            heart, end = position + form.heart * before, start + move + complex(*push_out[:2]) * dt
            move += self._hold_core(body, form.core, heart, end + form.heart * after - heart)
        return move - free

    def _clip(self, body: Body, form: Form, start: complex, angle: float, move: complex, swing: float) -> complex:
        """A move, ended at the first solid. `swing` is how much of an overlap at the start may be due to spin."""
        followed: set[tuple[int, int]] = set()
        for _ in range(MOST_TARGETS):
            found = [
                meeting
                for part, probe in form.probes
                for meeting in self._sweep(body, _layer_of(body, part), probe, start, angle, move, form.resting)
            ]
            met = [each for each in named(found) if not (swing and form.core and self._is_snag(each))] if found else []
            if not met or (stop := self._first_stop(body, form, met, move, followed)) is None:
                return move
            drift, normal = self._drift(stop), complex(stop.nx, stop.ny)
            rest = (move - drift) * (1 - stop.measure)
            slides = stop.gap <= form.resting and -dot(rest, normal) < GLANCING * abs(rest)
            move -= normal * dot(rest, normal) if slides else rest
            move -= normal * max(form.depth + min(stop.gap, 0.0), -swing)
            if not (drift or slides):
                return move
            # It goes on with that target, or along it, and so may meet another.
            followed.add((stop.id, stop.piece))
        return 0j

    def _first_stop(
        self, body: Body, form: Form, met: list[Meeting], move: complex, followed: set[tuple[int, int]]
    ) -> Meeting | None:
        """Report what it crosses, up to the first solid that must stop it."""
        entered = set()
        for meeting in met:
            target = self._registry.bodies[meeting.id]._live()
            approach = dot(self._drift(meeting) - move, complex(meeting.nx, meeting.ny))
            own_sensor, other_sensor = meeting.own_part in form.sensors, meeting.surface_on(target).sensor
            if own_sensor or other_sensor:
                if own_sensor != other_sensor:
                    self._report(body, meeting, own_sensor, other_sensor, approach)
            elif not self._is_solid(body._live(), meeting) or (meeting.id in entered and not meeting.on_outline):
                entered.add(meeting.id)
            elif body._live().dynamics.motion != DYNAMIC:
                self._report(body, meeting, False, False, approach)
            elif approach * (1 - meeting.measure) > form.depth and (meeting.id, meeting.piece) not in followed:
                return meeting  # A gentler approach, such as rolling along, is the engine's.
        return None

    def _hold_core(self, body: Body, core: memoryview, start: complex, move: complex) -> complex:
        """What must be added to the core's move to keep it out of solids."""
        held, followed = move, set()
        for _ in range(MOST_TARGETS):
            for meeting in named(self._sweep(body, body.layer, core, start, 0.0, held, 0.0)):
                sensor = meeting.surface_on(self._registry.bodies[meeting.id]._live()).sensor
                if not sensor and meeting.id not in followed and self._is_solid(body._live(), meeting):
                    break
            else:
                break
            drift = self._drift(meeting)
            held -= (held - drift) * (1 - meeting.measure)
            if not drift:
                break
            followed.add(meeting.id)
        return held - move

    def _sweep(
        self, body: Body, layer: Layer, probe: memoryview, start: complex, angle: float, move: complex, resting: float
    ) -> list[protocol.Meeting]:
        collisions = self._collisions
        found = self._registry.space.kernel.sweep(
            probe, start.real, start.imag, angle, move.real, move.imag, collisions._matrix.row(layer), body._id,
            False, resting, 0.0, self._margin, 0.0, self._dt,
        )  # fmt: skip
        return found and [
            each for each in found if each[0] not in self._forms and not collisions._kept_apart(body._id, each[0])
        ]

    def _is_snag(self, meeting: Meeting) -> bool:
        """Whether a corner is caught on an inner face. The engine drops such a contact, and would never free it."""
        if meeting.on_outline or meeting.gap >= 0:
            return False
        target = self._registry.bodies[meeting.id]._live()
        return meeting.surface_on(target).geometry._contains(*target.to_local((meeting.x, meeting.y)))

    def _drift(self, meeting: Meeting) -> complex:
        """How far the target moves in the step."""
        return complex(*self._registry.bodies[meeting.id]._live().velocity()) * self._dt

    def _is_solid(self, rigid: Rigid, meeting: Meeting) -> bool:
        """A one-way shape is not, from its open sides or for a bullet that is already passing through it."""
        target = self._registry.bodies[meeting.id]._live()
        if meeting.surface_on(target).one_way is None:
            return True
        if not meeting.is_solid_side_of(target):
            return False
        if (*pair_of(rigid.id, target.id), -1) in self._collisions._tracker.open and meeting.gap >= -self._resting():
            return True
        pose = *rigid.position(), rigid.angle()
        near = rigid.space.kernel.near(rigid.model.numbers, *pose, 0.0, EVERY_LAYER, rigid.id, False, 0.0, 0.0)
        sensors = self._forms[rigid.id].sensors
        return not any(
            each.id == target.id and each.part == meeting.part and each.gap < 0 and each.own_part not in sensors
            for each in named(near)
        )

    def _resting(self) -> float:
        return RESTING * self._registry.space.settings.length_unit

    def _report(self, body: Body, meeting: Meeting, own_sensor: bool, other_sensor: bool, approach: float) -> None:
        parts = meeting.own_part, meeting.part
        layers = _layer_of(body, meeting.own_part).number, meeting.layer
        touch = *parts, *layers, meeting.x, meeting.y, 0.0 - meeting.nx, 0.0 - meeting.ny, approach / self._dt
        sensor_parts = parts[0] if own_sensor else -1, parts[1] if other_sensor else -1
        key, turned = oriented(body._id, meeting.id, sensor_parts, touch)
        tracker = self._collisions._tracker
        if meeting.gap >= 0 or key not in tracker.open:  # The engine will see it leave what it is known to be in.
            tracker.report(key, turned)


def _layer_of(body: Body, part: int) -> Layer:
    return (body._shape and body._shape._sensor_layers.get(part)) or body.layer
