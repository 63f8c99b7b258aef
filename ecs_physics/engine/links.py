"""The constraints that make up one joint."""

import math

from ecs_physics.core.vectors import Point
from ecs_physics.engine import hidden
from ecs_physics.engine.chipmunk import Pointer, address_of, ffi, lib
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.table import DYNAMIC

FAR = 1e6
"""Metres: the scale of the far anchors that make sliders, their motors and suspensions. No limit lies beyond it."""

CORRECTION = -60 * math.log(0.9)
"""The rate per second at which pymunk's joints correct their error: a tenth in each sixtieth of a second."""


class Link:
    """Holds body a to body b, or to the world. Points and axes are in the frame of the body that they belong to.

    A constraint that neither side can respond to divides by zero in pymunk, so such a one is left out.
    """

    def __init__(self, a: Rigid, b: Rigid | None, collide: bool) -> None:
        self._space, self._collide = a.space, collide
        self._rigids = (a,) if b is None else (a, b)
        self._a, self._b = a.pointer, a.space.ground if b is None else b.pointer
        self._far = FAR * a.space.settings.length_unit
        self._constraints: list[tuple[Pointer, str]] = []
        self._tallies: list[Pointer] = []
        self._motor: Pointer = None
        self._spring: Pointer = None
        # Every setter of pymunk's wakes the bodies, so only a change is passed on.
        self._tuning, self._correction = (0.0, 0.0), CORRECTION
        self._driving: object = None
        self.rhythm: tuple[float, float] | None = None
        """The frequency and the damping ratio that the spring was tuned for."""
        self.moves = any(rigid.dynamics.motion == DYNAMIC for rigid in self._rigids)
        self._turns = any(rigid.dynamics.motion == DYNAMIC and rigid.spins() for rigid in self._rigids)
        self._space.links[self] = None
        for rigid in self._rigids:
            rigid.links = rigid.links or {}
            rigid.links[self] = None

    def _add(self, kind: str, *arguments: object, turning: bool = False) -> Pointer:
        """Body b goes first, as pymunk measures the second body against the first."""
        if not (self._turns if turning else self.moves):
            return None
        create = lib.cpPivotJointNew2 if kind == "PivotJoint" else getattr(lib, f"cp{kind}New")
        constraint = create(self._b, self._a, *arguments)
        lib.cpConstraintSetCollideBodies(constraint, self._collide)
        lib.cpSpaceAddConstraint(self._space.pointer, constraint)
        self._constraints.append((constraint, kind))
        if not turning:
            self._tallies.append(ffi.new("double[]", (-1, 0, 0)))
            lib.cpConstraintSetUserData(constraint, self._tallies[-1])
            self._space.kernel.tally(address_of(constraint))
        return constraint

    def pin_together(self, anchor_a: Point, anchor_b: Point) -> None:
        """Make two points one."""
        self._add("PivotJoint", anchor_b, anchor_a)

    def lock_angle(self, angle: float) -> None:
        """Keep a's angle this far from b's."""
        self._add("GearJoint", angle, 1.0, turning=True)

    def limit_angle(self, low: float, high: float) -> None:
        """Keep a's angle, less b's, within limits."""
        self._add("RotaryLimitJoint", low, high, turning=True)

    def keep_distance(self, anchor_a: Point, anchor_b: Point, length: float, *, slack: bool) -> None:
        """Keep two points this far apart or, with `slack`, no further."""
        if slack:
            self._add("SlideJoint", anchor_b, anchor_a, 0.0, length)
        elif (pin := self._add("PinJoint", anchor_b, anchor_a)) is not None:
            lib.cpPinJointSetDist(pin, length)

    def keep_on_line(self, anchor_a: Point, anchor_b: Point, axis: Point, low: float, high: float) -> None:
        """Keep a's point on a stretch of the line through b's.

        Pymunk's groove lets sliding leak into its sideways impulse, and explodes on a light body. A rod from very far
        to the side does not, and a rope and a strut from far along the axis are the limits.
        """
        far = self._far
        if low > -math.inf or high < math.inf:
            behind = _along(anchor_b, axis, -2 * far)
            low, high = (2 * far + max(-far, min(each, far)) for each in (low, high))
            if low == high:
                self.keep_distance(anchor_a, behind, low, slack=False)
            else:
                self._add("SlideJoint", behind, anchor_a, low, high)
        self.keep_distance(anchor_a, _along(anchor_b, (-axis[1], axis[0]), 100 * far), 100 * far, slack=False)

    def add_spring(self, anchor_a: Point, anchor_b: Point, length: float, axis: Point | None = None) -> None:
        """Add a spring, to be tuned. With an axis it acts along that, from far off, so it cannot flip over."""
        if axis is not None:
            anchor_b, length = _along(anchor_b, axis, -self._far / 1000), self._far / 1000
        self._spring = self._add("DampedSpring", anchor_b, anchor_a, length, 0.0, 0.0)

    def tune_spring(self, stiffness: float, damping: float) -> None:
        """Set the spring's constants."""
        if self._spring is not None and (stiffness, damping) != self._tuning:
            self._tuning = stiffness, damping
            lib.cpDampedSpringSetStiffness(self._spring, stiffness)
            lib.cpDampedSpringSetDamping(self._spring, damping)

    def set_correction(self, rate: float) -> None:
        """Set the rate per second at which an error in the bodies' places is corrected."""
        if rate != self._correction:
            self._correction = rate
            for constraint, _ in self._constraints:
                if constraint is not self._motor:
                    lib.cpConstraintSetErrorBias(constraint, math.exp(-rate))

    def add_rotary_motor(self) -> None:
        """Add a motor that turns a against b."""
        self._motor = self._add("SimpleMotor", 0.0, turning=True)

    def add_linear_motor(self, anchor_a: Point, anchor_b: Point, axis: Point) -> None:
        """Pymunk has none. This is a rod from far along the axis, always of the wrong length, with a top speed."""
        self._motor = self._add("PinJoint", _along(anchor_b, axis, -2 * self._far), anchor_a)
        if self._motor is not None:
            lib.cpConstraintSetErrorBias(self._motor, 0.0)

    def drive(self, speed: float | None, max_effort: float) -> None:
        """Set the motor's speed, or None for no motor, and its greatest force or torque."""
        if speed is None:
            speed = max_effort = 0.0
        if self._motor is None:
            return
        if speed and max_effort:
            self.wake()  # Or what a slow motor moves would count as at rest, and fall asleep.
        if (speed, max_effort) == self._driving:
            return
        self._driving = speed, max_effort
        lib.cpConstraintSetMaxForce(self._motor, max_effort)
        if lib.cpConstraintIsSimpleMotor(self._motor):
            lib.cpSimpleMotorSetRate(self._motor, -speed)
        else:
            lib.cpPinJointSetDist(self._motor, 4 * self._far if speed > 0 else 0.0)
            lib.cpConstraintSetMaxBias(self._motor, abs(speed))

    def pull_to(self, target: Point, max_force: float) -> None:
        """Move b's side of the shared point, and limit the force."""
        if (target, max_force) == self._driving:
            return
        self._driving = target, max_force
        for pivot, _ in self._constraints:
            lib.cpPivotJointSetAnchorA(pivot, target)
            lib.cpConstraintSetMaxForce(pivot, max_force)

    def force(self) -> float:
        """What held the two together, as the mean over the last step. Its parts act at right angles."""
        impulses = [total / count for _, total, count in self._tallies if count > 0]
        return math.hypot(*impulses) / self._space.last_dt if self._space.last_dt else 0.0

    def impulses(self) -> tuple[float, ...]:
        """The accumulated impulses, which the next step starts from, and the tallies of the last."""
        return tuple(field[0] for field in self._impulse_fields())

    def set_impulses(self, impulses: tuple[float, ...]) -> None:
        """Put back what `impulses` gave. Those that are missing become zero."""
        values = iter(impulses)
        for field in self._impulse_fields():
            field[0] = next(values, 0.0)

    def _impulse_fields(self) -> list[Pointer]:
        fields = [field for constraint, kind in self._constraints for field in hidden.impulse_fields(constraint, kind)]
        return fields + [tally + at for tally in self._tallies for at in range(3)]

    def wake(self) -> None:
        """Wake both bodies."""
        for rigid in self._rigids:
            rigid.wake()

    def remove(self) -> None:
        """Leave the space."""
        while self._constraints:
            constraint, _ = self._constraints.pop()  # Given up first, so that an interrupt cannot free it twice.
            lib.cpSpaceRemoveConstraint(self._space.pointer, constraint)
            lib.cpConstraintFree(constraint)
        for rigid in self._rigids:
            rigid.links.pop(self, None)
        self._space.links.pop(self, None)
        self.free()

    def free(self) -> None:
        """Give the memory back, once no space refers to it."""
        constraints, self._constraints, self._motor, self._spring = self._constraints, [], None, None
        for constraint, _ in constraints:
            lib.cpConstraintFree(constraint)


def _along(point: Point, axis: Point, distance: float) -> Point:
    return point[0] + axis[0] * distance, point[1] + axis[1] * distance
