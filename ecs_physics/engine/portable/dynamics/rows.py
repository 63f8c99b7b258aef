"""Makes the nodes and the rows of a system, and does arithmetic on them."""

import math
from collections.abc import Iterator

from ecs_physics.core.planar import size
from ecs_physics.engine.layout import ANGLE, GEARED, MOTOR, SERVO, TWO_POINTS, ConstraintRow, ContactRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.dynamics.system import ContactRows, Island, JointRows, Node, Row, System
from ecs_physics.engine.portable.vector import ANGULAR, STILL, Twist, divide, linear, times, twist, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE


def node_for(system: System, body: Body) -> Node:
    """Return the node of a body, which is made if need be."""
    if body in system.movable:
        return system.movable[body]
    row, is_movable = body.row, bool(body.status & MOVABLE)
    inverse_mass = (row.inverse_mass, row.inverse_mass, row.inverse_moment) if is_movable else STILL
    x, y, moment = (1 / each if each > 0 else 1.0 for each in inverse_mass)
    node = Node(
        body=body,
        is_movable=is_movable,
        pose=body.frame,
        angle=row.angle,
        inverse_mass=inverse_mass,
        mass=(x, y, moment),
        velocity=body.velocity,
        slow_velocity=body.velocity,
    )
    system.nodes.append(node)
    if is_movable:
        system.movable[body] = node
    return node


def add_rows(system: System, a: Body, b: Body, count: int) -> list[Row]:
    """Add and return blank rows between two bodies, of which one must be movable."""
    node_a, node_b = node_for(system, a), node_for(system, b)
    rows = [Row(node_a, node_b) for _ in range(count)]
    system.rows += rows
    return rows


def add_contact_rows(world: World, system: System, contact: ContactRow) -> ContactRows:
    """Add and return the blank rows of a contact."""
    point_count = 2 if contact.flags & TWO_POINTS else 1
    *points, friction = add_rows(system, world.bodies[contact.a], world.bodies[contact.b], point_count + 1)
    system.contacts.append(ContactRows(contact, points, friction))
    return system.contacts[-1]


def each_row(source: JointRows) -> Iterator[tuple[ConstraintRow, Row]]:
    """Yield each constraint of a joint with its row."""
    return zip(source.joint.constraints, source.rows, strict=True)


def is_effort(mode: int, is_last: bool) -> bool:
    """Return whether a constraint's impulse is its joint's effort. A servo's is if it has no motor."""
    return mode == MOTOR or (mode == SERVO and is_last)


def add_up_joint(world: World, source: JointRows) -> None:
    """Add a joint's impulses to its mean force and torque, which are those on its body a. A gear's torque is both."""
    joint, impulse, turning = source.joint.row, 0j, 0.0
    for constraint, row in each_row(source):
        impulse += times(linear(row.jacobian_a), row.impulse)
        if constraint.measure == GEARED:
            impulse = complex(row.jacobian_a[ANGULAR] * row.impulse, impulse.imag)
        if constraint.measure in (ANGLE, GEARED) and constraint.mode != MOTOR:
            turning += row.jacobian_a[ANGULAR] * row.impulse
        if is_effort(constraint.mode, row is source.rows[-1]):
            joint.effort += row.impulse * world.steps_a_second
    joint.force += size(impulse) * world.steps_a_second
    joint.torque += abs(turning) * world.steps_a_second


def add_up_impulses(world: World, system: System) -> None:
    """Add the rows' impulses to the joints' mean forces and to the contacts' totals."""
    for source in system.joints:
        add_up_joint(world, source)
    for rows in system.contacts:
        for point in rows.points:
            rows.total_impulse += point.impulse
        rows.total_friction += rows.friction.impulse


def island_of(system: System, row: Row) -> Island:
    """Return a row's island, in a system that has been ordered."""
    return system.islands_by_node[row.a if row.a.is_movable else row.b]


def along_row(row: Row, a: Twist, b: Twist) -> float:
    """Return a row's Jacobian times a twist for each of its two bodies."""
    of_a, of_b = row.jacobian_a, row.jacobian_b
    return (of_a[0] * a[0] + of_a[1] * a[1] + of_a[2] * a[2]) + (of_b[0] * b[0] + of_b[1] * b[1] + of_b[2] * b[2])


def speed_of(row: Row) -> float:
    """Return J v, which is a row's speed without the rows' impulses."""
    return along_row(row, row.a.velocity, row.b.velocity)


def change_of(row: Row) -> float:
    """Return what the present answer adds to a row's speed."""
    return along_row(row, row.a.change, row.b.change)


def response(one: Row, other: Row) -> float:
    """Return J1 M^-1 J2', which is the speed that a unit impulse on one row gives another between the same nodes."""
    inverses = one.a.inverse_mass + one.b.inverse_mass
    total = 0.0
    for inverse, of_one, of_other in zip(
        inverses, one.jacobian_a + one.jacobian_b, other.jacobian_a + other.jacobian_b, strict=True
    ):
        total += inverse * of_one * of_other
    return total


def push_along(row: Row, impulse: float) -> None:
    """Add an impulse on a row to its nodes' changes."""
    for node, (x, y, angular) in ((row.a, row.jacobian_a), (row.b, row.jacobian_b)):
        inverse = node.inverse_mass
        node.change = twist_plus(node.change, (inverse[0] * x, inverse[1] * y, inverse[ANGULAR] * angular), impulse)


def sideways_of(row: Row) -> Row:
    """Return the row that moves a rod's two ends sideways."""
    of_a, of_b = row.jacobian_a, row.jacobian_b
    return Row(row.a, row.b, jacobian_a=(-of_a[1], of_a[0], 0.0), jacobian_b=(-of_b[1], of_b[0], 0.0))


def stiffening_row_of(row: Row) -> Row:
    """Return the row that a rod's stiffening E is. Its impulse is min(E, last E) slow - E J (v + x), sideways."""
    sideways = sideways_of(row)
    slow = along_row(sideways, row.a.slow_velocity, row.b.slow_velocity)
    slow_momentum = min(row.stiffening, row.last_stiffening) * slow
    sideways.stiffness, sideways.trial = row.stiffening, slow_momentum - row.stiffening * speed_of(sideways)
    sideways.low, sideways.high = -math.inf, math.inf
    return sideways


def set_contact_row(row: Row, direction: complex, lever_a: float, lever_b: float) -> None:
    """Make a row that of a contact, which measures how fast body b leaves body a in a direction."""
    row.jacobian_a = twist(-direction, -lever_a)
    row.jacobian_b = twist(direction, lever_b)
    row.mass = divide(1.0, response(row, row))
    row.is_bounded = True
