"""Closes the joints that are far open by moving their bodies, which changes no velocity.

To undo a large error by a velocity, as after a teleport, would launch the bodies. So the error is projected out of
their positions instead, by Newton's method. With each row's violation C and stiffness D, a step is the shift x in

    (M + sum(J' D J) + G) x = -sum(J' D C).

G is the geometric stiffness: D |C| lever on a body's angle, and D |C| curvature across a rod. Without it, joints that
cannot close would thrash. Contacts take no part, so a snap ignores walls. A net is not snapped.
"""

from ecs_physics.engine.layout import RIGID
from ecs_physics.engine.portable.dynamics.block_matrix import add_to_matrix, clear_matrix, solve_matrix
from ecs_physics.engine.portable.dynamics.joint_measures import measure_joints, unit_of, violation_of
from ecs_physics.engine.portable.dynamics.rows import each_row, sideways_of
from ecs_physics.engine.portable.dynamics.system import Island, Row, System
from ecs_physics.engine.portable.vector import ANGULAR, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import MOST_SNAP_TURN, MOST_SNAPS, SNAP_ERROR, SNAPPED_ERROR


def find_violations(world: World, system: System, islands: list[Island], tolerance: float) -> list[Island]:
    """Set the joint rows' `violation` and `snap_stiffness`.

    Return those of some islands in which a row is violated by more than a tolerance, in metres or radians.
    """
    violated = set()
    for source in system.joints:
        for constraint, row in each_row(source):
            row.violation = violation_of(source.joint.row, constraint.mode, row.error)
            row.snap_stiffness = row.stiffness if row.violation != 0 or constraint.mode == RIGID else 0.0
            if row.snap_stiffness != 0 and abs(row.violation) > tolerance * unit_of(world, constraint):
                violated.add(row)
    return [island for island in islands if not violated.isdisjoint(island.rows)]


def add_violation(*rows: Row) -> None:
    """Add a row, or the two of a pin, to the equations of a Newton step."""
    pull = 0.0
    for row in rows:
        add_to_matrix(row, row.snap_stiffness, -row.snap_stiffness * row.violation)
        pull += row.snap_stiffness * abs(row.violation)
    for node, lever in ((row.a, row.lever_a), (row.b, row.lever_b)):
        if lever != 0:
            node.block[ANGULAR][ANGULAR] += pull * lever
    if row.curvature != 0:
        add_to_matrix(sideways_of(row), pull * row.curvature, 0.0)


def snap_island(island: Island) -> None:
    """Take one Newton step, which is cut short if it would turn a body by more than `MOST_SNAP_TURN`."""
    clear_matrix(island)
    rows = iter(island.rows)
    for row in rows:
        if row.is_pin:
            add_violation(row, next(rows))
        elif row.snap_stiffness != 0:
            add_violation(row)
    solve_matrix(island)
    widest_turn = max(MOST_SNAP_TURN, *[abs(node.change[ANGULAR]) for node in island.nodes])
    for node in island.nodes:
        node.body.shift = twist_plus(node.body.shift, node.change, MOST_SNAP_TURN / widest_turn)


def snap_joints(world: World, system: System) -> None:
    """Close the joints that are far open. Their rows must be measured and prepared, and are left measured."""
    snapping = [island for island in system.islands if not island.is_net]
    for snaps in range(MOST_SNAPS):
        snapping = find_violations(world, system, snapping, SNAP_ERROR if snaps == 0 else SNAPPED_ERROR)
        if not snapping:
            return
        for island in snapping:
            snap_island(island)
        measure_joints(world, system)
