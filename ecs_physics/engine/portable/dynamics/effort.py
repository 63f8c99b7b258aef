"""Gives more substeps to the heaps of bodies that need stiffer contacts or tighter joints.

With q times the substeps a heap's contacts are q^2 times as stiff, and turning opens its joints q^2 times less. Each
heap gets the least q at which

- no contact is squashed by more than its share of the thinner body,
- nothing in it is near to buckling, and
- no joint is opened by more than `WIDEST_GAP`.

Each of the three is worked out for q = 1 as a multiple of what is allowed, so the greatest is the q^2 that is needed.
`statics.py` finds the first two from the weights. Weights change slowly, so most heaps are surveyed only now and then.
A far heavier body can also press sideways, or through a joint, so its contacts are measured at every step.
"""

import math
from collections.abc import Iterator

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import ANGLE, DISTANCE, GEARED, MOTOR, RIGID, UPPER
from ecs_physics.engine.portable.body import Body, Joint, is_anchored, is_far_heavier, mass_with_figure
from ecs_physics.engine.portable.dynamics.contact_solver import contact_compliance, frequency_between
from ecs_physics.engine.portable.dynamics.heaps import Demand, Heap, SolverContact, root_in, unite
from ecs_physics.engine.portable.dynamics.statics import bears_on, survey_heaps
from ecs_physics.engine.portable.vector import ANGULAR, cross, divide, linear, to_world
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import JOINTED, MOVABLE
from ecs_physics.engine.tuning import (
    EARTH_GRAVITY,
    EASING,
    HIGHEST_LEVEL,
    ISLAND_STRIDE,
    JOINT_WORK,
    KEEP_MANIFOLD,
    LARGE_HEAP,
    LARGE_HEAP_BUCKLING,
    MOST_BUCKLING,
    MOST_SQUASH,
    MOST_WORK,
    SMALL_HEAP,
    SURVEY_PERIOD,
    WIDEST_GAP,
    WIDEST_TURN,
)


def effort_at(level: int) -> int:
    """Return what a level of effort multiplies the substeps by: 1, 2, 3, 4, 6, 8, 12 and so on."""
    return (2 if level & 1 else 3) << (level - 1) // 2 if level else 1


def measure_pressure(world: World, link: SolverContact, heavy: Body, substep: float) -> Iterator[Demand]:
    """Yield what a contact with a far heavier body asks for.

    That body presses with the contact's last force, but counts for no more than its weight, since a harder blow is soon
    over. Seen from above nothing has weight, so it is at least that on Earth.
    """
    contact, a, b, pull = link.contact, link.a, link.b, linear(heavy.start.acceleration)
    weight = mass_with_figure(heavy) * max(size(pull), EARTH_GRAVITY * world.settings.unit)
    force, frequency = min((contact.impulse_0 + contact.impulse_1) / substep, weight), frequency_between(a, b)
    depth = force * (a.row.inverse_mass + b.row.inverse_mass) * contact_compliance(substep) / (frequency * frequency)
    squash = divide(depth, 2 * min(a.inner_radius, b.inner_radius))
    away = turned(contact.normal if heavy is a else -contact.normal, a.frame.rotation)
    lands = force == 0 and not is_anchored(heavy) and bears_on(pull, away)
    if squash > MOST_SQUASH or lands or heavy.row.effort_level:
        yield Demand(b, squash=squash, is_pressed=True, needs_survey=lands)


def measure_pressures(world: World, links: list[SolverContact], substep: float) -> Iterator[Demand]:
    """Yield what the contacts between bodies of very different masses ask for."""
    for link in links:
        if link.a.status & MOVABLE and is_far_heavier(link.a, link.b):
            yield from measure_pressure(world, link, link.a, substep)
        elif link.a.status & MOVABLE and is_far_heavier(link.b, link.a):
            yield from measure_pressure(world, link, link.b, substep)


def measure_turn(world: World, body: Body, angle: float, radius: float) -> Iterator[Demand]:
    """Yield what a turn in one solve asks for. Along its chord a point leaves its circle by angle^2 radius / 2."""
    allowed = min(WIDEST_GAP * world.settings.unit, radius * (WIDEST_TURN * WIDEST_TURN / 2))
    gap = angle * angle * radius / 2
    if gap > allowed and radius > KEEP_MANIFOLD * world.settings.unit:
        yield Demand(body, whirl=gap / allowed)


def motor_spin(world: World, joint: Joint, body: Body) -> float:
    """Return the spin that a hinge's motor can give one of its bodies within a step."""
    last = joint.constraints[-1]
    if last.mode != MOTOR or last.measure != ANGLE or not body.row.inverse_moment > 0:
        return 0.0
    return min(abs(joint.row.motor_speed), joint.row.max_effort * body.row.inverse_moment / world.steps_a_second)


def measure_whirl(world: World, joint: Joint, h: float) -> Iterator[Demand]:
    """Yield what the turning of a joint's bodies asks for."""
    a, b = joint.a, joint.b
    body = a if a.status & MOVABLE else b
    if not joint.constraints or not body.status & MOVABLE:
        return
    first = joint.constraints[0]
    if first.measure in (ANGLE, GEARED) or first.mode not in (RIGID, UPPER):
        return
    levers = joint.row.anchor_a - a.row.centre, joint.row.anchor_b - b.row.centre
    if first.measure == DISTANCE:
        span = to_world(a.frame, levers[0]) - to_world(b.frame, levers[1])
        distance, against = size(span), linear(a.velocity) - linear(b.velocity)
        is_slack = first.mode == UPPER and distance + size(against) / world.steps_a_second < joint.row.length
        if not distance > 0 or is_slack:
            return
        yield from measure_turn(world, body, divide(cross(span, against) * h, distance * distance), distance)
    for end, lever in zip((a, b), levers, strict=True):
        if spin := max(abs(end.velocity[ANGULAR]), motor_spin(world, joint, end)):
            yield from measure_turn(world, body, spin * h, size(lever))


def measure_whirls(world: World, inside: list[SolverContact], h: float) -> Iterator[Demand]:
    """Yield what the joints ask for, and the links that are about to strike a wall and be sent spinning."""
    for joint in world.joints:
        yield from measure_whirl(world, joint, h)
    for _, contact, a, b, apart in inside:
        if apart and b.status & JOINTED and b.reach > 0:
            closing = dot(linear(a.velocity) - linear(b.velocity), turned(contact.normal, a.frame.rotation))
            yield from measure_turn(world, b, max(closing, 0.0) * h / b.reach, b.reach)


def find_heaps(world: World, links: list[SolverContact]) -> dict[Body, Heap]:
    """Return the heap of each movable body that has a link or a joint."""
    parents: dict[Body, Body] = {}
    for a, b in [(link.a, link.b) for link in links] + [(joint.a, joint.b) for joint in world.joints]:
        if a.status & b.status & MOVABLE:
            unite(parents, a, b)
    heaps: dict[Body, Heap] = {}

    def join_heap(body: Body) -> Heap:
        heap = heaps[body] = heaps.setdefault(root_in(parents, body), Heap())
        heap.level = max(heap.level, body.row.effort_level)
        return heap

    for link in links:
        heap = join_heap(link.b)
        heap.work += 1
        if link.a.status & MOVABLE:
            join_heap(link.a)
        else:
            heap.is_grounded = True
    for body in world.jointed:
        if body.status & MOVABLE:
            heap = join_heap(body)
            heap.work += JOINT_WORK
            heap.is_grounded |= is_anchored(body)
    return heaps


def level_for(heap: Heap, is_survey_due: bool) -> int:
    """Return the level of effort that a heap gets.

    A larger heap is allowed more, since more effort would cost it more, and one contact shows less in it. A measured
    force comes and goes as a load settles, so while there is one the level falls only by a rung at each survey.
    """
    squash = heap.squash / (MOST_SQUASH * math.sqrt(max(heap.work / SMALL_HEAP, 1.0)))
    buckling = heap.buckling / (LARGE_HEAP_BUCKLING if heap.work > LARGE_HEAP else MOST_BUCKLING)
    effort, level = math.sqrt(max(heap.whirl, max(squash, buckling) if heap.is_grounded else 0.0)), heap.level
    if level and effort < EASING * effort_at(level - 1):
        level = level - is_survey_due if heap.is_pressed else 0
    while level < HIGHEST_LEVEL and effort_at(level) < effort:
        level += 1
    while level and effort_at(level) * heap.work > MOST_WORK:
        level -= 1
    return level


def forget_load(link: SolverContact, heap: Heap, substep: float) -> None:
    """Keep a heap whose load has been taken off from starting its step with the force that carried that load."""
    contact = link.contact
    if (impulse := contact.impulse_0 + contact.impulse_1) > heap.weight * substep:
        kept = heap.weight * substep / impulse
        contact.impulse_0 *= kept
        contact.impulse_1 *= kept
        contact.friction_impulse *= kept


def choose_levels(world: World, outside: list[SolverContact], inside: list[SolverContact], substep: float) -> list[int]:
    """Set the level of every body that is to be solved, and return the levels in use."""
    demands = [*measure_pressures(world, outside, substep), *measure_whirls(world, inside, ISLAND_STRIDE * substep)]
    is_survey_due = world.settings.tick % SURVEY_PERIOD == 0
    if not (is_survey_due or demands or any(body.row.effort_level for body in world.active)):
        return [0]
    heaps = find_heaps(world, outside + inside)
    for demand in demands:
        heap = heaps[demand.body]
        heap.squash, heap.whirl = max(heap.squash, demand.squash), max(heap.whirl, demand.whirl)
        heap.needs_survey |= demand.needs_survey
        heap.is_pressed |= demand.is_pressed
    for heap in heaps.values():
        heap.needs_survey |= is_survey_due or heap.level > 0
    survey_heaps(world, heaps, outside, substep)
    for heap in dict.fromkeys(heaps.values()):
        level = level_for(heap, is_survey_due)
        heap.level, heap.has_eased = level, level < heap.level
    for link in outside:
        if heaps[link.b].has_eased:
            forget_load(link, heaps[link.b], substep)
    for body, heap in heaps.items():
        body.row.effort_level = heap.level
    return sorted({heap.level for heap in heaps.values()})
