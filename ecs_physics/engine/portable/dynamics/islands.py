"""Fits the direct solver into the substeps of `solver.py`. It takes the joints, and the contacts that they need.

An island is solved once for every `ISLAND_STRIDE` substeps, which is two. So a solve has the length h = 2 substeps, and
the island moves by its answer in both. Its bodies may have contacts in the contact solver too. Those see the rows'
impulses as a `substep_change` of velocity in each substep, and the solve sees theirs in the velocity that it is given.

Each row is *prepared* once in an engine step, is *measured* at the present poses and *aimed* before each solve, and is
*stored* at the end. `joint_rows.py` and `contact_rows.py` do that for the two kinds.
"""

from ecs_physics.engine.portable.dynamics.adjustment import start_glide
from ecs_physics.engine.portable.dynamics.contact_constraints import ContactConstraint
from ecs_physics.engine.portable.dynamics.contact_rows import aim_contact_rows, prepare_contact_rows, store_contact_rows
from ecs_physics.engine.portable.dynamics.direct_solver import solve_island
from ecs_physics.engine.portable.dynamics.jams import limit_drives
from ecs_physics.engine.portable.dynamics.joint_measures import measure_joint, measure_joints, movable_end_of
from ecs_physics.engine.portable.dynamics.joint_rows import (
    add_joint_rows,
    aim_joints,
    mark_pin,
    prepare_joint,
    stiffening_scale,
    store_joints,
)
from ecs_physics.engine.portable.dynamics.nets import soften_nets
from ecs_physics.engine.portable.dynamics.ordering import order_system
from ecs_physics.engine.portable.dynamics.rows import add_contact_rows, add_up_impulses, push_along
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact
from ecs_physics.engine.portable.dynamics.snapping import snap_joints
from ecs_physics.engine.portable.dynamics.system import Node, System
from ecs_physics.engine.portable.vector import ANGULAR, STILL, Twist, linear, twist, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import ISLAND_STRIDE, SLOW_SHARE


def build_islands(world: World, direct_contacts: list[SolverContact], level: int) -> System:
    """Return the ordered system of one level's awake joints and direct contacts. Its rows are still blank."""
    system = System()
    for joint in world.joints:
        body = movable_end_of(joint)
        if body.status & MOVABLE and body.row.effort_level == level:
            add_joint_rows(system, joint)
            mark_pin(system.joints[-1])
    for entry in direct_contacts:
        add_contact_rows(world, system, entry.contact)
    order_system(system, with_nets=True)
    return system


def substep_change_of(node: Node) -> Twist:
    """Return the part of a node's change that falls to one substep of the contact solver."""
    x, y, spin = node.change
    return x / ISLAND_STRIDE, y / ISLAND_STRIDE, spin / ISLAND_STRIDE


def warm_start_islands(world: World, system: System) -> None:
    """Give the bodies their part of the impulses that the last engine step ended with."""
    for node in system.nodes:
        node.change = STILL
    for row in system.rows:
        if row.impulse != 0:
            push_along(row, row.impulse)
    scale = stiffening_scale(world)
    for body, node in system.movable.items():
        node.substep_change = substep_change_of(node)
        body.velocity = twist_plus(body.velocity, node.substep_change, 1.0)
        node.slow_velocity = twist(body.row.slow_velocity, body.row.slow_spin)
        if node.inverse_mass[ANGULAR] > 0:
            node.stiffening = body.row.stiffening / scale
            node.last_stiffening = body.row.last_stiffening / scale


def start_islands(
    world: World, system: System, geometries: list[ContactConstraint], substep: float, impulse_scale: float, dt: float
) -> None:
    """Prepare the rows, close the joints that are far open, and warm-start the bodies. The rows are left measured."""
    h = ISLAND_STRIDE * substep
    for source in system.joints:
        if source.rows and (source.joint.row.adjusted or source.joint.row.settling):
            start_glide(world, source, dt)
        measure_joint(world, source)
        prepare_joint(world, source, h, impulse_scale)
    # A contact keeps its impulses as for a substep, and a joint as for a solve.
    prepare_contact_rows(world, system, geometries, h, ISLAND_STRIDE * impulse_scale)
    soften_nets(system, h)
    snap_joints(world, system)
    warm_start_islands(world, system)


def predict_velocities(system: System) -> None:
    """Set each node's velocity to what its body would have after the second substep, without the rows' impulses.

    That substep will add to the body what the first has.
    """
    for body, node in system.movable.items():
        slow_gain = twist_plus(body.previous_velocity, node.slow_velocity, -1.0)
        node.slow_velocity = twist_plus(node.slow_velocity, slow_gain, SLOW_SHARE)
        axes = zip(body.velocity, body.damping, body.previous_velocity, node.substep_change, strict=True)
        x, y, spin = (now * kept + (now - previous) - ISLAND_STRIDE * by_rows for now, kept, previous, by_rows in axes)
        node.velocity = x, y, spin


def apply_answers(system: System) -> None:
    """Give each body one substep's part of the answer, in place of that of the last answer."""
    for body, node in system.movable.items():
        substep_change = substep_change_of(node)
        body.velocity = twist_plus(body.velocity, twist_plus(substep_change, node.substep_change, -1.0), 1.0)
        node.substep_change = substep_change
        node.move_velocity = twist_plus(node.velocity, node.change, 1.0)


def solve_islands(world: World, system: System, substep: float, *, is_first: bool) -> None:
    """Solve the islands, after the soft pass of the first of two substeps. `is_first` is for an engine step's first."""
    h = ISLAND_STRIDE * substep
    predict_velocities(system)
    if not is_first:
        measure_joints(world, system)
    limit_drives(world, system, h)
    aim_joints(world, system, h)
    aim_contact_rows(world, system, h)
    for island in system.islands:
        solve_island(island, h)
    apply_answers(system)
    add_up_impulses(world, system)


def integrate_island_positions(system: System, substep: float) -> None:
    """Move the islands' bodies by the last answer for a substep."""
    for body, node in system.movable.items():
        body.shift = twist_plus(body.shift, node.move_velocity, substep)


def finish_islands(world: World, system: System) -> None:
    """Put what the next engine step starts from in the rows of the bodies, the joints and the contacts."""
    scale = stiffening_scale(world)
    for body, node in system.movable.items():
        body.row.slow_velocity = linear(node.slow_velocity)
        body.row.slow_spin = node.slow_velocity[ANGULAR]
        body.row.stiffening = node.stiffening * scale
        body.row.last_stiffening = node.last_stiffening * scale
    store_joints(world, system)
    store_contact_rows(world, system)
