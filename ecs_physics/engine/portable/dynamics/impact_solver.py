"""Solves the group of bodies and contacts that `impacts.py` has gathered, and applies its impulses.

The goal is the impulses with which each row reaches its target speed, within its bounds. A point that bounces must part
at its restitution times its closing speed, any other must stop, and a joint keeps the speeds that it has. An impact
takes no time, so nothing moves and no finite force acts.

With friction such a solution can gain energy. With the share s of the impulses, the gain is

    s sum(impulse J v) + s^2 sum(impulse J change) / 2,

and if that is positive at s = 1, the impulses are scaled until it is zero.

That is no bound where a kinematic body drives loose ones into a wall, and the only answer is to shoot one out of the
jam. There the impulses are scaled until no body gains more than `MOST_WEDGING` times the speed that a contact lacked,
and the solver, whose contacts give, does the rest.
"""

import math

from ecs_physics.core.planar import dot
from ecs_physics.engine.layout import FRESH, MOTOR, TOUCHING, ContactRow
from ecs_physics.engine.portable.body import Body, is_in_net
from ecs_physics.engine.portable.collision.touches import begin_touch, report_impulse
from ecs_physics.engine.portable.dynamics.approach import approach_of, room_of
from ecs_physics.engine.portable.dynamics.direct_solver import solve_island
from ecs_physics.engine.portable.dynamics.integration import store_velocity
from ecs_physics.engine.portable.dynamics.joint_measures import is_adjusting, measure_joint, movable_end_of
from ecs_physics.engine.portable.dynamics.joint_rows import add_joint_rows, aim_joint_for_impact
from ecs_physics.engine.portable.dynamics.late_hits import report_late_hit
from ecs_physics.engine.portable.dynamics.ordering import order_system
from ecs_physics.engine.portable.dynamics.rows import (
    add_contact_rows,
    add_up_impulses,
    change_of,
    each_row,
    push_along,
    response,
    set_contact_row,
    speed_of,
)
from ecs_physics.engine.portable.dynamics.shorthand import clear_warm_start
from ecs_physics.engine.portable.dynamics.solver_contacts import add_to_totals
from ecs_physics.engine.portable.dynamics.system import AT_HIGH, AT_LOW, ContactRows, Row, System
from ecs_physics.engine.portable.vector import clamped, divide, left_of, linear, twist_plus
from ecs_physics.engine.portable.world import World, points_of
from ecs_physics.engine.tuning import (
    GROUP_PASSES,
    IMPACT_STIFFNESS,
    KEEP_MANIFOLD,
    MOST_WEDGING,
    NEGLIGIBLE,
    PAIR_PASSES,
    STIFFEST_IMPACT,
)


def add_impact_joints(world: World, system: System, bodies: list[Body], dt: float) -> None:
    """Add each joint of a group's bodies once: from its body a, or from its body b if a is not movable."""
    for body in bodies:
        for joint in body.joints:
            if body is movable_end_of(joint) and not is_in_net(body):
                add_joint_rows(system, joint)
    for source in system.joints:
        measure_joint(world, source)
        aim_joint_for_impact(world, source, dt)


def target_speed_of(world: World, contact: ContactRow, gap: float, closing: float, bounces: bool, dt: float) -> float:
    """Return the speed at which a point must part."""
    room = room_of(contact, gap)
    if contact.rebound > 0 and room <= KEEP_MANIFOLD * world.settings.unit:
        return contact.rebound
    if bounces and closing > 0 and gap < closing * dt:
        return contact.restitution * closing
    return -room / dt  # A corner that has yet to land may go on down.


def add_impact_contact(world: World, system: System, contact: ContactRow, dt: float) -> None:
    """Add a contact's rows to an impact's system, with their target speeds."""
    rows = add_contact_rows(world, system, contact)
    approach = approach_of(world, contact, dt)
    for row, point, closing in zip(rows.points, points_of(contact), approach.closing, strict=True):
        set_contact_row(row, approach.normal, point.lever, point.lever - approach.aside)
        row.target_speed = target_speed_of(world, contact, point.gap, closing, approach.bounces, dt)
        row.high = math.inf
    lever = contact.tangent_lever
    set_contact_row(rows.friction, left_of(approach.normal), lever, lever - approach.along)
    rows.friction.target_speed = -contact.slip


def shortfall_of(row: Row) -> float:
    """Return by how much a row is slower than it must be, with the present answer."""
    return row.target_speed - (speed_of(row) + change_of(row))


def set_impulse(row: Row, impulse: float) -> None:
    """Change a row's impulse, and the answer with it."""
    push_along(row, impulse - row.impulse)
    row.impulse = impulse


def solve_two_points(first: Row, second: Row) -> None:
    """Of the four ways in which two points can push or not, take the one that leaves neither closing too fast.

    With k the rows' responses to each other, the points that push have k impulse = need.
    """
    k00, k11, k01 = divide(1.0, first.mass), divide(1.0, second.mass), response(first, second)
    determinant = k00 * k11 - k01 * k01
    need_0 = shortfall_of(first) + (k00 * first.impulse + k01 * second.impulse)
    need_1 = shortfall_of(second) + (k01 * first.impulse + k11 * second.impulse)
    impulse = max(divide(need_0, k00), 0.0)
    if need_1 > k01 * impulse:
        is_regular = determinant > NEGLIGIBLE * k00 * k11
        impulse = max((k11 * need_0 - k01 * need_1) / determinant, 0.0) if is_regular else 0.0
    set_impulse(first, impulse)
    set_impulse(second, max(divide(need_1 - k01 * impulse, k11), 0.0))


def bound_friction(rows: ContactRows) -> None:
    """Bound a contact's friction by its points' present impulses."""
    load = rows.points[0].impulse + rows.points[1].impulse if len(rows.points) == 2 else rows.points[0].impulse
    rows.friction.high = rows.contact.friction * load
    rows.friction.low = -rows.friction.high


def solve_pair(rows: ContactRows) -> None:
    """Solve the usual impact, which is one contact and needs no matrix. Its points and its friction go in turn."""
    first, friction = rows.points[0], rows.friction
    for passes in range(1, PAIR_PASSES + 1):
        if len(rows.points) == 2:
            solve_two_points(first, rows.points[1])
        else:
            set_impulse(first, max(first.impulse + first.mass * shortfall_of(first), 0.0))
        bound_friction(rows)
        if passes == PAIR_PASSES or friction.high == friction.impulse == 0:
            return
        wanted = friction.impulse + friction.mass * shortfall_of(friction)
        set_impulse(friction, clamped(wanted, friction.low, friction.high))


def impact_stiffness_of(row: Row, group_mass: float) -> float:
    """Return a row's stiffness. One that pushes is stiff against the group's mass, and one that turns its own."""
    pushes = linear(row.jacobian_a) != 0
    stiffness = min(IMPACT_STIFFNESS * group_mass * pushes, STIFFEST_IMPACT * row.mass)
    return max(stiffness, IMPACT_STIFFNESS * row.mass)


def solve_group(system: System) -> None:
    """Solve an impact of several contacts, or of joints, directly.

    Each pass starts from the impulses of the last, which makes up for the rows' give, and bounds the friction by them.
    """
    order_system(system, with_nets=False)
    for row in system.rows:
        row.stiffness = impact_stiffness_of(row, system.islands[0].mass)
    for _ in range(GROUP_PASSES):
        for rows in system.contacts:
            # Friction starts out against the sliding, since it cannot stop most of what an impact brings about.
            if rows.friction.high == 0:
                rows.friction.state = AT_LOW if shortfall_of(rows.friction) < 0 else AT_HIGH
            bound_friction(rows)
        for row in system.rows:
            row.base = row.impulse + row.stiffness * row.target_speed
        for island in system.islands:
            solve_island(island, 0.0)


def forget_joints_drift(system: System) -> None:
    """Clear the idle joints' speeds, which are only drift. As given speeds they would be motors without a limit."""
    for source in system.joints:
        for constraint, row in each_row(source):
            if constraint.mode != MOTOR and not is_adjusting(source.joint.row):
                row.target_speed = 0.0


def share_without_gain(system: System) -> float:
    """Return the share of the impulses at which the bodies gain no energy."""
    forget_joints_drift(system)
    first_contact_row = system.rows.index(system.contacts[0].points[0])
    first_order = second_order = 0.0
    for index, row in enumerate(system.rows):
        # The speeds of a motor, a winch and a belt are given from outside, and are not the bodies' to keep.
        is_contact_point = index >= first_contact_row and row.high == math.inf
        given = 0.0 if is_contact_point else row.target_speed
        first_order += row.impulse * (speed_of(row) - given)
        second_order += row.impulse * change_of(row)
    gains = second_order > max(-2 * first_order * (1 + NEGLIGIBLE), 0.0)
    return max(-2 * first_order / second_order, 0.0) if gains else 1.0


def share_without_wedging(system: System) -> float:
    """Return the share of the impulses at which a kinematic body shoots no loose one out of a jam."""
    is_driven = any(any(node.velocity) for node in system.nodes if not node.is_movable)
    if len(system.contacts) == 1 or system.joints or not is_driven:
        return 1.0
    changes = [linear(node.change) for node in system.movable.values()]
    gain = math.sqrt(max(0.0, *[dot(change, change) for change in changes]))
    lack = 0.0
    for row in system.rows:
        short_by = row.target_speed - speed_of(row)
        lack = max(lack, short_by if row.high == math.inf else abs(short_by))
    return MOST_WEDGING * lack / gain if gain > MOST_WEDGING * lack else 1.0


def may_give_energy(system: System) -> bool:
    """Return whether a contact is meant to give energy, as one that is owed its rebound is."""
    return any(rows.contact.rebound > 0 or rows.contact.restitution > 1 for rows in system.contacts)


def store_impact(world: World, rows: ContactRows) -> None:
    """Put an impact's impulse in a contact, and report it. The bodies must still have their old velocities."""
    contact = rows.contact
    contact.rebound = 0.0
    if not rows.total_impulse > 0:
        return
    if not contact.flags & TOUCHING:
        begin_touch(world, contact, world.bodies[contact.a].velocity, world.bodies[contact.b].velocity)
    if contact.flags & FRESH:
        report_impulse(world, contact, rows.total_impulse)
    else:
        report_late_hit(world, contact, rows.total_impulse)
    add_to_totals(world, contact, rows.total_impulse, rows.total_friction)
    has_bounced = any(point.target_speed > 0 for point in rows.points)
    if has_bounced:
        clear_warm_start(contact)  # Its last push is no guide to the next.


def apply_solution(world: World, system: System) -> None:
    """Give an impact's impulses to its bodies, and report them."""
    share = 1.0 if may_give_energy(system) else share_without_gain(system)
    share = min(share, share_without_wedging(system))
    if share < 1:
        for row in system.rows:
            row.impulse *= share
    add_up_impulses(world, system)
    for rows in system.contacts:
        store_impact(world, rows)
    for body, node in system.movable.items():
        body.velocity = twist_plus(body.velocity, node.change, share)
        store_velocity(world, body)


def solve_impact(world: World, bodies: list[Body], contacts: list[ContactRow], dt: float, *, with_joints: bool) -> None:
    """Solve a group of bodies and contacts."""
    system = System()
    if with_joints:
        add_impact_joints(world, system, bodies, dt)
    for contact in contacts:
        add_impact_contact(world, system, contact, dt)
    if len(system.contacts) == 1 and not system.joints:
        solve_pair(system.contacts[0])
    else:
        solve_group(system)
    apply_solution(world, system)
