"""Finds which bodies the joints tie together, and starts and breaks the joints in a step.

A *figure* is all the dynamic bodies that are so tied.
"""

from ecs_physics.engine.layout import DYNAMIC, GRIP, MOST_CONSTRAINTS, NO_BODY, JointRow
from ecs_physics.engine.portable.body import Body, Figure, Joint, other_end
from ecs_physics.engine.portable.dynamics.adjustment import start_reeling
from ecs_physics.engine.portable.dynamics.nets import is_net
from ecs_physics.engine.portable.tables import rows_of
from ecs_physics.engine.portable.vector import divide
from ecs_physics.engine.portable.world import World, id_pair
from ecs_physics.engine.status import ASLEEP, JOINTED


def is_in_force(world: World, row: JointRow) -> bool:
    """Return whether a row holds a joint that has not broken, between two bodies that exist and are not disabled."""
    has_slots = 0 <= row.a < len(world.bodies) and NO_BODY <= row.b < len(world.bodies) and row.a != row.b
    if not (row.serial > 0 and has_slots and 0 <= row.constraint_count <= MOST_CONSTRAINTS):
        return False
    return not any(world.tables.bodies["disabled"][slot] for slot in (row.a, row.b) if slot != NO_BODY)


def find_figure(world: World, first: Body) -> None:
    """Go through a dynamic body's figure, breadth first, and mark its bodies as jointed."""
    figure = Figure([first])
    first.status |= JOINTED
    for body in figure.members:
        body.figure = figure
        figure.mass += divide(1.0, body.row.inverse_mass)
        for joint in body.joints:
            other = other_end(joint, body)
            if other.row.motion != DYNAMIC:
                # A grip is only friction, and holds its body no more than a floor does.
                figure.is_anchored |= int(world.tables.constraints["mode"][joint.slot, 0]) != GRIP
            elif not other.status & JOINTED:
                other.status |= JOINTED
                figure.members.append(other)
    figure.is_net = is_net(figure)


def forget_figures(world: World) -> None:
    """Take their joints from all bodies."""
    for body in world.jointed:
        body.joints, body.lookahead = [], 0.0
        body.status &= ~JOINTED


def list_joints(world: World) -> None:
    """List the joints that are in force, in creation order, and give each body its own."""
    world.joints = [
        Joint(slot, row, world.bodies[row.a], world.ground if row.b == NO_BODY else world.bodies[row.b])
        for slot, row in enumerate(rows_of(world.tables.joints, JointRow))
        if is_in_force(world, row)
    ]
    world.joints.sort(key=lambda joint: joint.row.serial)
    for joint in world.joints:
        joint.a.joints.append(joint)
        joint.b.joints.append(joint)


def update_joints(world: World) -> None:
    """Take up a change to the table of joints, or to a jointed body."""
    if not world.joints_outdated:
        return
    forget_figures(world)
    list_joints(world)
    world.jointed = list(dict.fromkeys(body for joint in world.joints for body in (joint.a, joint.b)))
    world.joined = {id_pair(joint.a.row.id, joint.b.row.id) for joint in world.joints if not joint.row.collide}
    for body in world.jointed:
        if body.row.motion == DYNAMIC and not body.status & JOINTED:
            find_figure(world, body)
    world.joints_outdated = False


def start_joints(world: World) -> None:
    """Start the joints' mean forces from zero, and share out their changes. A sleeping joint keeps its last force."""
    for joint in world.joints:
        row = joint.row
        if not (joint.a.status | joint.b.status) & ASLEEP:
            row.force = row.torque = row.effort = 0.0
        start_reeling(world, row)


def break_joints(world: World) -> list[Joint]:
    """Take the joints whose force or torque has passed its limit out of the step, and return them in creation order."""
    broken = [
        each
        for each in world.joints
        if each.row.force > each.row.break_force or each.row.torque > each.row.break_torque
    ]
    for joint in broken:
        joint.row.serial = -joint.row.serial
        world.joints_outdated = True
    return broken
