"""Tunes the rows of springs and of servos.

In a solve of length h, a spring of stiffness k and damping c gives the impulse

    -h k (C + theta h J v) - h c J v.

It is explicit, with theta = 0, and so lossless, while h^2 k / m is at most 1 for the least mass m that it may move.
Beyond that, theta makes it just implicit enough to be stable.
"""

import math
from typing import NamedTuple

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import ConstraintRow
from ecs_physics.engine.portable.body import Joint
from ecs_physics.engine.portable.dynamics.joint_measures import is_angular, is_suspension, local_levers
from ecs_physics.engine.portable.dynamics.system import Node, Row
from ecs_physics.engine.portable.vector import ANGULAR, cross, divide, rotation_by
from ecs_physics.engine.tuning import RIGID_STIFFNESS


class SprungMass(NamedTuple):
    """A spring has its frequency with `mass`. Its `mobility` is the greatest 1 / m, when all springs pull together."""

    mass: float
    mobility: float


def mobility_of(node: Node, lever: float) -> float:
    """Return a body's inverse mass if all of its springs pull together, each at right angles to its lever."""
    return node.spring_count * (node.inverse_mass[0] + lever * lever * node.inverse_mass[ANGULAR])


def along_a_line(constraint: ConstraintRow, row: Row) -> SprungMass:
    """Return a wheel's share of the chassis, or for any other spring the reduced mass."""
    a, b = row.a, row.b
    carries_chassis = is_suspension(constraint) and b.is_movable
    return SprungMass(
        mass=b.mass[0] / b.wheel_count if carries_chassis else divide(1.0, a.inverse_mass[0] + b.inverse_mass[0]),
        mobility=mobility_of(a, row.lever_a) + mobility_of(b, row.lever_b),
    )


def bending_of(a: Node, b: Node, u: complex, w: complex) -> float:
    """Return how fast a unit of angular impulse bends a hinge whose pin holds.

    With the levers u and w to the pin, the sum m of the inverse masses, and the inverse moments i and j, that is

        m (m (i + j) + i j |u - w|^2) / (m (m + i |u|^2 + j |w|^2) + i j (u x w)^2).
    """
    m, i, j = a.inverse_mass[0] + b.inverse_mass[0], a.inverse_mass[ANGULAR], b.inverse_mass[ANGULAR]
    area = cross(u, w)
    determinant = m * (m + i * dot(u, u) + j * dot(w, w)) + i * j * area * area
    return divide(m * (m * (i + j) + i * j * dot(u - w, u - w)), determinant)


def about_a_pin(joint: Joint, a: Node, b: Node) -> SprungMass:
    """Return the inertia of a hinge. It is that at its target, so that its stiffness does not change as it swings."""
    u, w = local_levers(joint)
    at_target = bending_of(a, b, turned(u, rotation_by(joint.row.angle + joint.row.target)), w)
    now = bending_of(a, b, turned(u, a.pose.rotation), turned(w, b.pose.rotation))
    return SprungMass(mass=divide(1.0, at_target), mobility=max(a.spring_count, b.spring_count) * now)


def prepare_spring(joint: Joint, constraint: ConstraintRow, row: Row, h: float) -> None:
    """Tune a row whose mass and levers have been set."""
    if row.mass == 0:
        row.spring_rate = 0.0
        return
    mass, mobility = about_a_pin(joint, row.a, row.b) if is_angular(constraint) else along_a_line(constraint, row)
    frequency = joint.row.frequency
    wanted = 2 * math.pi * frequency if frequency > 0 else math.sqrt(divide(joint.row.stiffness, mass))
    omega = min(wanted, math.sqrt(RIGID_STIFFNESS) / h)
    k = mass * omega * omega
    c = 2 * joint.row.damping_ratio * mass * omega
    square_phase = h * h * k * mobility
    theta = 1 - 1 / square_phase if square_phase > 1 else 0.0
    row.spring_rate = h * k
    row.stiffness = min(h * (c + theta * h * k), 2 * RIGID_STIFFNESS * mass)
