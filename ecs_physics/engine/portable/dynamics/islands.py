"""The part of a step that the direct solver does: the joints, and the contacts that they would spoil.

An island is solved directly once for every two substeps of the contact solver, and moves by that answer in both.

A contact outside the island sees only the one body that it touches, so a car would sink on its light wheels. So the
contacts of a jointed body with immovable ones are inside, and so are those with loose bodies that would crush it.
Such a contact is a spring on the mass of the whole island. Its friction is bounded by its last normal impulse.
"""

import math

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import ANGLE, MOTOR, RIGID, ROLLS, ContactRow
from ecs_physics.engine.portable.body import Body, collider_with, is_anchored, mass_with_figure
from ecs_physics.engine.portable.dynamics.adjustment import bound_moving_row, is_on_the_move, plan_glide
from ecs_physics.engine.portable.dynamics.block_matrix import add_to_matrix, clear_matrix, solve_matrix
from ecs_physics.engine.portable.dynamics.contact_solver import ContactConstraint, contact_phase, store_impulses
from ecs_physics.engine.portable.dynamics.direct_solver import solve_island
from ecs_physics.engine.portable.dynamics.joint_rows import (
    add_joint_rows,
    add_up_impulses,
    aim_joint,
    each_row,
    fault_of,
    measure_joint,
    tune_joint,
    unit_of,
)
from ecs_physics.engine.portable.dynamics.ordering import order_system
from ecs_physics.engine.portable.dynamics.system import (
    AT_HIGH,
    AT_LOW,
    FREE,
    ContactRows,
    Island,
    JointRows,
    Node,
    System,
    across,
    along_row,
    change_of,
    point_row,
    push_along,
    speed_of,
)
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    STILL,
    Pose,
    Twist,
    cross,
    divide,
    left_of,
    linear,
    rotation_by,
    times,
    turned_back,
    twist,
    twist_plus,
)
from ecs_physics.engine.portable.world import World, points_of
from ecs_physics.engine.status import CROWDED, JOINTED, MOVABLE, ROLLING
from ecs_physics.engine.tuning import (
    CONTACT_DAMPING_RATIO,
    HEAVY_RATIO,
    ISLAND_PUSH_OUT_SPEED,
    ISLAND_STRIDE,
    JAM_EFFORT,
    JAM_LOAD,
    MOST_SNAP_TURN,
    MOST_SNAPS,
    SLOW_SHARE,
    SNAP_ERROR,
    STALLED_SPEED,
    WALL_FREQUENCY,
)


def phase_of(world: World, h: float) -> float:
    """Return the radians of an inside contact's spring in one solve. It is as stiff as a contact with a wall."""
    return WALL_FREQUENCY * ISLAND_STRIDE * contact_phase(h * world.effort / ISLAND_STRIDE)


def figure_mass_of(body: Body) -> float:
    """Return the mass of a movable body with all that is jointed to it, which is infinite if that is anchored."""
    return math.inf if is_anchored(body) else mass_with_figure(body)


def rolls_alone(body: Body) -> bool:
    """Return whether a body rolls on a wall about a point off its centre of mass, and has nothing else to do with."""
    return body.status & (ROLLING | CROWDED | JOINTED) == ROLLING


def belongs_inside(a: Body, b: Body) -> bool:
    """Return whether the direct solver takes a contact of a movable body b."""
    if not a.status & MOVABLE:
        return bool(b.status & JOINTED) or rolls_alone(b)
    if not (a.status | b.status) & JOINTED:
        return False
    lighter = divide(1.0, max(a.row.inverse_mass, b.row.inverse_mass))
    return min(figure_mass_of(a), figure_mass_of(b)) > HEAVY_RATIO * lighter


def build_islands(world: World, inside: list[ContactRow], level: int) -> System:
    """Return the ordered system of the awake joints at one level and of some contacts. Its rows are still blank."""
    system = System()
    for joint in world.joints:
        body = joint.a if joint.a.status & MOVABLE else joint.b
        if body.status & MOVABLE and body.row.effort_level == level:
            add_joint_rows(system, joint)
    for contact in inside:
        system.add_contact(contact, world.bodies[contact.a], world.bodies[contact.b])
    if system.rows:
        order_system(system)
    return system


def pose_nodes(world: World, system: System) -> None:
    """Put the nodes where their bodies' shifts have taken them, and measure the joints there."""
    for node in system.nodes:
        start, shift = node.body.start, node.body.shift
        node.angle = start.angle + shift[ANGULAR]
        node.pose = Pose(start.centre + linear(shift), rotation_by(node.angle) if shift[ANGULAR] else start.rotation)
    for source in system.joints:
        measure_joint(world, source)


def axle_of(body: Body, contact: ContactRow, normal: complex) -> complex:
    """Return the way from the centre of mass to the corner of a round piece's core that is nearest to its wall."""
    collider = collider_with(body, contact.key_b)
    corners = (
        [turned(point - body.row.centre, body.frame.rotation) for point in collider.piece.hull.points]
        if collider
        else []
    )
    return min(corners, key=lambda corner: dot(corner, normal), default=0j)


def follow_axle(rows: ContactRows, h: float) -> tuple[float, complex]:
    """Bring a rolling contact's rows up to its axle. Return the gap, and the curving along the normal and the tangent.

    A round piece is held at its axle, which circles the centre of mass. Rows that stayed as they were for a whole step
    would take energy at each step's start, by turning the velocity to their new direction. So they follow the axle e,
    and allow for its curve: the chord that it takes in a solve has the velocity v + w x e - w^2 h e / 2.
    """
    point, friction, a, b = rows.points[0], rows.friction, rows.friction.a.body, rows.friction.b.body
    normal, axle = linear(point.jacobian_b), turned(rows.axle, rotation_by(b.shift[ANGULAR]))
    collider, spin = collider_with(b, rows.contact.key_b), b.velocity[ANGULAR]
    point.jacobian_b = twist(normal, cross(axle, normal))
    friction.jacobian_b = twist(
        linear(friction.jacobian_b), dot(axle, normal) - (collider.piece.radius if collider else 0.0)
    )
    gap = point.error + dot((linear(b.shift) - linear(a.shift)) + (axle - rows.axle), normal)
    return gap, times(turned_back(axle, normal), -spin * spin * h / 2)


def tune_contact(system: System, rows: ContactRows, geometry: ContactConstraint, scale: float, phase: float) -> None:
    """Set what lasts for a step in a contact's rows. A point's `error` stays its gap at the start of the step."""
    contact, friction, normal, load = rows.contact, rows.friction, complex(geometry.nx, geometry.ny), 0.0
    stiffness = system.island_of[friction.b].mass * (phase * (2 * CONTACT_DAMPING_RATIO + phase))
    for row, point, (_, _, impulse) in zip(rows.points, geometry.points, points_of(contact), strict=True):
        point_row(row, normal, point.lever_a, point.lever_b)
        row.stiffness, row.impulse, row.error, row.high = stiffness, impulse * scale, point.gap, math.inf
        row.side = FREE if row.impulse > 0 else AT_LOW
        load += row.impulse
    point_row(friction, left_of(normal), geometry.tangent_a, geometry.tangent_b)
    friction.stiffness, friction.impulse = stiffness, contact.friction_impulse * scale
    sticks = abs(friction.impulse) < 0.99 * contact.friction * load
    friction.side = FREE if sticks else AT_LOW if friction.impulse < 0 else AT_HIGH
    if contact.flags & ROLLS and rolls_alone(friction.b.body) and friction.a.body.velocity[ANGULAR] == 0:
        rows.axle = axle_of(friction.b.body, contact, normal)


def aim_contact(world: World, rows: ContactRows, h: float) -> None:
    """Set what lasts for one solve in a contact's rows."""
    friction, phase, load, curving = rows.friction, phase_of(world, h), 0.0, 0j
    rate = phase / (2 * CONTACT_DAMPING_RATIO + phase) / h
    for row in rows.points:
        gap = row.error + along_row(row, row.a.body.shift, row.b.body.shift)
        if rows.axle != 0:
            gap, curving = follow_axle(rows, h)
        bias = gap / h if gap > 0 else max(rate * gap, -ISLAND_PUSH_OUT_SPEED * world.settings.unit)
        row.base = -row.stiffness * (bias + curving.real)
        load += row.impulse
    friction.high = rows.contact.friction * load
    friction.low = -friction.high
    friction.base = friction.impulse - friction.stiffness * (rows.contact.slip + curving.imag)


def find_faults(world: World, system: System, limit: float, islands: list[Island]) -> list[Island]:
    """Return those of some islands in which a joint has a fault of more than this.

    Each joint row's `trial` becomes its fault, and its `now` becomes its stiffness if it must be held.
    """
    faulty = set()
    for source in system.joints:
        for constraint, row in each_row(source):
            row.trial = fault_of(source.joint.row, constraint.mode, row.error)
            row.now = row.stiffness if row.trial != 0 or constraint.mode == RIGID else 0.0
            if row.now != 0 and abs(row.trial) > limit * unit_of(world, constraint):
                faulty.add(row)
    return [island for island in islands if not faulty.isdisjoint(island.rows)]


def snap(island: Island) -> None:
    """Move an island's bodies by one Newton step towards closing its joints, after `find_faults`.

    The terms in the faults are the geometric stiffness. Without them, joints that cannot close would thrash.
    """
    clear_matrix(island)
    for row in island.rows:
        if row.now == 0:
            continue
        add_to_matrix(row, row.now, -row.now * row.trial)
        for node, lever in ((row.a, row.lever_a), (row.b, row.lever_b)):
            if lever != 0:
                node.block[2][2] += row.now * abs(row.trial) * lever
        if row.bend != 0:
            add_to_matrix(across(row), row.now * abs(row.trial) * row.bend, 0.0)
    solve_matrix(island)
    turn = max(MOST_SNAP_TURN, *[abs(node.change[ANGULAR]) for node in island.nodes])
    for node in island.nodes:
        node.body.shift = twist_plus(node.body.shift, node.change, MOST_SNAP_TURN / turn)


def push_of(node: Node) -> Twist:
    """Return the part of a node's change that falls to one substep of the contact solver."""
    x, y, spin = node.change
    return x / ISLAND_STRIDE, y / ISLAND_STRIDE, spin / ISLAND_STRIDE


def start_glide(world: World, source: JointRows, dt: float) -> None:
    """Plan the glide of a joint that is adjusting. After a change, it starts from where the bodies are."""
    joint, last = source.joint.row, source.joint.constraints[-1]
    if changed := joint.adjusted:
        joint.adjusted, joint.settling, joint.glide_left = False, max(joint.settling, 2), 0.0
    measure_joint(world, source)
    for constraint, row in each_row(source) if changed else ():
        if constraint.measure == last.measure:
            joint.glide_left -= fault_of(joint, constraint.mode, row.error)
    row, metre = source.rows[-1], world.settings.unit
    if last.measure == ANGLE:  # The far end of the shorter arm must brake as gently as a lift does.
        ends = ((row.a, joint.anchor_a), (row.b, joint.anchor_b))
        arm = min(size(anchor - node.body.row.centre) + node.body.reach for node, anchor in ends if node.movable)
        metre /= max(arm, metre)
    plan_glide(world, joint, speed_of(row), metre, dt)


def start_islands(
    world: World, system: System, geometries: list[ContactConstraint], substep: float, impulse_scale: float, dt: float
) -> None:
    """Tune the rows, close the joints that are far open, and give the bodies the impulses of the last substep."""
    h, square = ISLAND_STRIDE * substep, world.effort * world.effort  # A stiffening goes with the substep's square.
    for source in system.joints:
        if source.rows and (source.joint.row.adjusted or source.joint.row.settling):
            start_glide(world, source, dt)
        measure_joint(world, source)
        tune_joint(world, source, h, impulse_scale)
    for rows, geometry in zip(system.contacts, geometries, strict=True):
        tune_contact(system, rows, geometry, ISLAND_STRIDE * impulse_scale, phase_of(world, h))

    snapping = system.islands
    for snaps in range(MOST_SNAPS):
        snapping = find_faults(world, system, SNAP_ERROR / 100 if snaps else SNAP_ERROR, snapping)
        if not snapping:
            break
        for island in snapping:
            snap(island)
        pose_nodes(world, system)

    for node in system.nodes:
        node.change = STILL
    for row in system.rows:
        if row.impulse != 0:
            push_along(row, row.impulse)
    for body, node in system.movable.items():
        node.push, node.slow = push_of(node), twist(body.row.slow_velocity, body.row.slow_spin)
        body.velocity = twist_plus(body.velocity, node.push, 1.0)
        if node.inverse[ANGULAR] > 0:
            node.stiffening, node.last_stiffening = body.row.stiffening / square, body.row.last_stiffening / square


def limit_drives(world: World, system: System, h: float) -> None:
    """Bound the motors and the winches of the islands that are jammed. Nothing else would stop them at a wall."""
    unit, wall_loads = world.settings.unit, dict.fromkeys(map(id, system.islands), 0.0)
    for row in (row for rows in system.contacts for row in rows.points if not row.a.movable):
        wall_loads[id(system.island_of[row.b])] += row.impulse
    for source in system.joints:
        joint = source.joint.row
        for constraint, row in each_row(source):
            moves = is_on_the_move(source.joint, constraint)
            if row.mass == 0 or not (moves or constraint.mode == MOTOR):
                continue
            ends = [node for node in (row.a, row.b) if node.movable]
            island, limit = system.island_of[ends[0]], joint.max_effort * h if constraint.mode == MOTOR else math.inf
            sizes = (node.body.reach + min(node.body.inner_radius, unit) for node in ends)
            lever = max(sizes) if constraint.measure == ANGLE else 1.0
            if wall_loads[id(island)] > JAM_LOAD * unit * h * island.mass:
                limit = min(limit, JAM_EFFORT * unit * h * island.mass * lever)
                joint.adjusted |= moves
            if constraint.mode == MOTOR:
                row.low, row.high = -limit, limit
            else:
                bound_moving_row(joint, constraint.mode, row, unit_of(world, constraint), limit)


def solve_islands(world: World, system: System, substep: float, *, posed: bool) -> None:
    """Solve the islands in the first of two substeps. `posed` says that the joints are already measured.

    The second substep will add to each body what this one has, so the solve allows for that, and gives the body half
    of its answer now.
    """
    h = ISLAND_STRIDE * substep
    for body, node in system.movable.items():
        node.slow = twist_plus(node.slow, twist_plus(body.before, node.slow, -1.0), SLOW_SHARE)
        x, y, spin = (
            now * kept + (now - before) - ISLAND_STRIDE * push
            for now, kept, before, push in zip(body.velocity, body.damping, body.before, node.push, strict=True)
        )
        node.velocity = x, y, spin
    if not posed:
        pose_nodes(world, system)
    limit_drives(world, system, h)
    for source in system.joints:
        aim_joint(world, source, h)
    for rows in system.contacts:
        aim_contact(world, rows, h)
    for island in system.islands:
        solve_island(island, h)
    for body, node in system.movable.items():
        push = push_of(node)
        body.velocity = twist_plus(body.velocity, twist_plus(push, node.push, -1.0), 1.0)
        node.push, node.drive = push, twist_plus(node.velocity, node.change, 1.0)
    add_up_impulses(world, system)


def advance_islands(system: System, substep: float) -> None:
    """Move the islands' bodies by the last answer for a substep."""
    for body, node in system.movable.items():
        body.shift = twist_plus(body.shift, node.drive, substep)


def finish_islands(world: World, system: System) -> None:
    """Put what the next step starts from in the rows of the bodies, the joints and the contacts."""
    square = world.effort * world.effort
    for body, node in system.movable.items():
        body.row.slow_velocity, body.row.slow_spin = linear(node.slow), node.slow[ANGULAR]
        body.row.stiffening, body.row.last_stiffening = node.stiffening * square, node.last_stiffening * square
    for source in system.joints:
        joint = source.joint.row
        joint.driving = False
        for constraint, row in each_row(source):
            constraint.impulse = row.impulse * world.effort
            constraint.stiffening, constraint.last_stiffening = row.stiffening * square, row.last_stiffening * square
            if constraint.mode == MOTOR:
                is_slow = abs(speed_of(row) + change_of(row)) <= STALLED_SPEED * unit_of(world, constraint)
                joint.driving = not (row.side != FREE and is_slow) and abs(row.rate) > abs(joint.motor_speed) / 2
    for rows in system.contacts:
        impulses = [row.impulse / ISLAND_STRIDE for row in rows.points]
        store_impulses(world, rows.contact, impulses, rows.friction.impulse / ISLAND_STRIDE, rows.total)
