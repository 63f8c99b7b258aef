"""Finds the contacts and the joints that may need more effort at once, and cannot wait for a survey.

There are two kinds of demand, and each is worked out for an effort of 1.

Squash. A far heavier body can press sideways, or through a joint, which no survey of weights would show. So its
contacts' forces are measured. A force F presses a contact of reduced mass m and frequency w in by F / (m w^2).

Opening. Bodies move along chords. So a turn by an angle in one solve takes a joint's anchor off its circle by
angle^2 radius / 2.
"""

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import ANGLE, DISTANCE, MOTOR, RIGID, UPPER
from ecs_physics.engine.portable.body import Body, Joint, is_anchored, is_far_heavier, mass_with_figure
from ecs_physics.engine.portable.dynamics.joint_measures import is_angular, local_levers, movable_end_of
from ecs_physics.engine.portable.dynamics.shorthand import (
    SolverContact,
    head_on_speed,
    last_impulse_of,
    velocity_between,
)
from ecs_physics.engine.portable.dynamics.softness import contact_compliance, frequency_of, spring_between
from ecs_physics.engine.portable.dynamics.solver_contacts import Assignment
from ecs_physics.engine.portable.dynamics.survey import Demand
from ecs_physics.engine.portable.vector import ANGULAR, cross, divide, linear, to_world
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import JOINTED, MOVABLE
from ecs_physics.engine.tuning import (
    EARTH_GRAVITY,
    ISLAND_STRIDE,
    KEEP_MANIFOLD,
    LEANING,
    MOST_SQUASH,
    WIDEST_GAP,
    WIDEST_TURN,
)


def bears_on(acceleration: complex, direction: complex) -> bool:
    """Return whether a body with this acceleration puts weight on a contact that lies in this direction from it."""
    return dot(acceleration, direction) > LEANING * size(acceleration)


def measure_pressure(world: World, demands: list[Demand], entry: SolverContact, heavy: Body, substep: float) -> None:
    """Add what a contact with a far heavier body asks for.

    That body presses with the contact's last force, but counts for no more than its weight, since a harder blow is soon
    over. Seen from above nothing has weight, so it is at least that on Earth.
    """
    contact, a, b = entry.contact, entry.a, entry.b
    pull = linear(heavy.start.acceleration)
    weight = mass_with_figure(heavy) * max(size(pull), EARTH_GRAVITY * world.settings.unit)
    force = min(last_impulse_of(contact) / substep, weight)
    frequency = frequency_of(spring_between(a, b))
    depth = force * (a.row.inverse_mass + b.row.inverse_mass) * contact_compliance(substep) / (frequency * frequency)
    squash = divide(depth, 2 * min(a.inner_radius, b.inner_radius))

    # A weight that is about to land has no force to measure yet.
    to_lighter = turned(contact.normal if heavy is a else -contact.normal, a.frame.rotation)
    is_landing = force == 0 and not is_anchored(heavy) and bears_on(pull, to_lighter)
    if squash > MOST_SQUASH or is_landing or heavy.row.effort_level:
        demands.append(Demand(b, squash=squash, is_pressed=True, needs_survey=is_landing))


def measure_pressures(world: World, demands: list[Demand], contacts: list[SolverContact], substep: float) -> None:
    """Add what the contacts between bodies of very different masses ask for."""
    for entry in contacts:
        if not entry.a.status & MOVABLE:
            continue
        if is_far_heavier(entry.a, entry.b):
            measure_pressure(world, demands, entry, entry.a, substep)
        elif is_far_heavier(entry.b, entry.a):
            measure_pressure(world, demands, entry, entry.b, substep)


def measure_turn(world: World, demands: list[Demand], body: Body, angle: float, radius: float) -> None:
    """Add what a turn in one solve asks for."""
    allowed = min(WIDEST_GAP * world.settings.unit, radius * (WIDEST_TURN * WIDEST_TURN / 2))
    gap = angle * angle * radius / 2
    if gap > allowed and radius > KEEP_MANIFOLD * world.settings.unit:
        demands.append(Demand(body, opening=gap / allowed))


def motor_spin(world: World, joint: Joint, body: Body) -> float:
    """Return the spin that a hinge's motor can give one of its bodies within a step. A motor is the last constraint."""
    last = joint.constraints[-1]
    if last.mode != MOTOR or last.measure != ANGLE or not body.row.inverse_moment > 0:
        return 0.0
    return min(abs(joint.row.motor_speed), joint.row.max_effort * body.row.inverse_moment / world.steps_a_second)


def measure_swing(world: World, demands: list[Demand], joint: Joint, mode: int, h: float) -> bool:
    """Measure how the line of a rod or a rope turns. Return whether it is taut, or will be within a step."""
    lever_a, lever_b = local_levers(joint)
    line = to_world(joint.a.frame, lever_a) - to_world(joint.b.frame, lever_b)
    velocity = velocity_between(joint.a, joint.b)
    distance = size(line)
    is_slack = mode == UPPER and distance + size(velocity) / world.steps_a_second < joint.row.length
    if not distance > 0 or is_slack:
        return False
    angle = divide(cross(line, velocity) * h, distance * distance)
    measure_turn(world, demands, movable_end_of(joint), angle, distance)
    return True


def measure_opening(world: World, demands: list[Demand], joint: Joint, h: float) -> None:
    """Add what a joint asks for. Only one that holds its anchors rigidly, or as a rope does, can be opened."""
    body = movable_end_of(joint)
    if not joint.constraints or not body.status & MOVABLE:
        return
    first = joint.constraints[0]
    holds_anchors = not is_angular(first) and first.mode in (RIGID, UPPER)
    if not holds_anchors or (first.measure == DISTANCE and not measure_swing(world, demands, joint, first.mode, h)):
        return
    for end, lever in zip((joint.a, joint.b), local_levers(joint), strict=True):
        spin = max(abs(end.velocity[ANGULAR]), motor_spin(world, joint, end))
        if spin != 0:
            measure_turn(world, demands, body, spin * h, size(lever))


def measure_openings(world: World, demands: list[Demand], direct_contacts: list[SolverContact], h: float) -> None:
    """Add what the joints ask for. A jointed body that is about to strike a wall will be sent spinning."""
    for joint in world.joints:
        measure_opening(world, demands, joint, h)
    for entry in direct_contacts:
        reach = entry.b.reach
        if entry.is_speculative and entry.b.status & JOINTED and reach > 0:
            measure_turn(world, demands, entry.b, max(head_on_speed(entry), 0.0) * h / reach, reach)


def find_demands(world: World, assignment: Assignment, substep: float) -> list[Demand]:
    """Return all demands, given the substep at level 0."""
    demands: list[Demand] = []
    measure_pressures(world, demands, assignment.contacts, substep)
    measure_openings(world, demands, assignment.direct_contacts, ISLAND_STRIDE * substep)
    return demands
