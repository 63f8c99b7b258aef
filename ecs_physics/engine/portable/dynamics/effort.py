"""Gives more substeps to the heaps of bodies that need stiffer contacts or tighter joints.

A heap is all the movable bodies that contacts and joints tie together. With q times the substeps its contacts are q^2
times as stiff, and turning opens its joints q^2 times less. Each heap gets the least effort q at which

- no contact is squashed by more than its share of the thinner body,
- nothing in it is near to buckling, and
- no joint is opened by more than `WIDEST_GAP`.

Each of the three is worked out for q = 1 as a multiple of what is allowed, so the greatest is the q^2 that is needed. A
*survey* (`statics.py`) finds the first two from the weights. Weights change slowly, so most heaps are surveyed only now
and then. What cannot wait for that is measured at every step, as *demands* (`demands.py`).
"""

import math

from ecs_physics.engine.layout import ContactRow
from ecs_physics.engine.portable.body import Body, is_anchored
from ecs_physics.engine.portable.dynamics.demands import find_demands
from ecs_physics.engine.portable.dynamics.disjoint_sets import root_in, unite
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact, last_impulse_of, velocity_between
from ecs_physics.engine.portable.dynamics.solver_contacts import Assignment
from ecs_physics.engine.portable.dynamics.statics import survey_heaps
from ecs_physics.engine.portable.dynamics.survey import Demand, Heap
from ecs_physics.engine.portable.vector import magnitude
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import (
    CHURNING,
    EASING,
    HIGHEST_LEVEL,
    HUGE_HEAP,
    JOINT_WORK,
    LARGE_HEAP,
    LARGE_HEAP_BUCKLING,
    MOST_BUCKLING,
    MOST_SQUASH,
    MOST_WORK,
    SMALL_HEAP,
    STIRRED_SPEED,
    SURVEY_PERIOD,
)


def effort_at(level: int) -> int:
    """Return what a level multiplies the substeps by: 1, 2, 3, 4, 6, 8, 12 and so on."""
    return (2 if level & 1 else 3) << (level - 1) // 2 if level else 1


def join_heap(heaps: dict[Body, Heap], parents: dict[Body, Body], body: Body) -> Heap:
    """Return a body's heap, which is made if need be. A heap starts from the highest level that its bodies had."""
    if body not in heaps:
        heaps[body] = heaps.setdefault(root_in(parents, body), Heap())
    heap = heaps[body]
    heap.level = max(heap.level, body.row.effort_level)
    return heap


def find_heaps(world: World, contacts: list[SolverContact]) -> dict[Body, Heap]:
    """Return the heap of each movable body that has a contact to solve, or a joint."""
    parents: dict[Body, Body] = {}
    for a, b in [(entry.a, entry.b) for entry in contacts] + [(joint.a, joint.b) for joint in world.joints]:
        if a.status & b.status & MOVABLE:
            unite(parents, a, b)
    heaps: dict[Body, Heap] = {}
    for entry in contacts:
        heap = join_heap(heaps, parents, entry.b)
        heap.work += 1
        heap.stirred += magnitude(velocity_between(entry.a, entry.b)) > STIRRED_SPEED * world.settings.unit
        if entry.a.status & MOVABLE:
            join_heap(heaps, parents, entry.a)
        else:
            heap.is_grounded = True
    for body in world.jointed:
        if body.status & MOVABLE:
            heap = join_heap(heaps, parents, body)
            heap.work += JOINT_WORK
            heap.is_grounded |= is_anchored(body)
    return heaps


def is_churning(heap: Heap) -> bool:
    """Return whether a huge heap is being poured or stirred, and so is in no balance that a survey could keep."""
    return heap.work > HUGE_HEAP and heap.stirred > CHURNING * heap.work


def take_demands(heaps: dict[Body, Heap], demands: list[Demand], is_survey_due: bool) -> None:
    """Raise the heaps' measures to their demands, and say which need a survey. One above level 0 always does."""
    for demand in demands:
        heap = heaps[demand.body]
        # Of a huge heap's contacts some one is always pressed hard for a moment, so there a demand counts for half.
        heap.squash = max(heap.squash, demand.squash / 2 if heap.work > HUGE_HEAP else demand.squash)
        heap.opening = max(heap.opening, demand.opening)
        heap.needs_survey |= demand.needs_survey
        heap.is_pressed |= demand.is_pressed
    for heap in heaps.values():
        heap.needs_survey = (heap.needs_survey or is_survey_due or heap.level > 0) and not is_churning(heap)


def needed_effort(heap: Heap) -> float:
    """Return q. A larger heap is allowed more, as more effort would cost it more, and one contact shows less in it."""
    squash = heap.squash / (MOST_SQUASH * math.sqrt(max(heap.work / SMALL_HEAP, 1.0)))
    buckling = heap.buckling / (LARGE_HEAP_BUCKLING if heap.work > LARGE_HEAP else MOST_BUCKLING)
    return math.sqrt(max(heap.opening, max(squash, buckling) if heap.is_grounded else 0.0))


def level_for(heap: Heap, is_survey_due: bool) -> int:
    """Return the level that a heap gets.

    A measured force comes and goes as a load settles, so while there is one the level falls only by 1 at each survey.
    """
    effort, level = needed_effort(heap), heap.level
    if level > 0 and effort < EASING * effort_at(level - 1):
        level = level - is_survey_due if heap.is_pressed else 0
    while level < HIGHEST_LEVEL and effort_at(level) < effort:
        level += 1
    while level > 0 and effort_at(level) * heap.work > MOST_WORK:
        level -= 1
    return level


def forget_load(contact: ContactRow, heap: Heap, substep: float) -> None:
    """Keep a heap whose load has been taken off from starting its step with the force that carried that load."""
    most_impulse = heap.weight * substep
    if last_impulse_of(contact) > most_impulse:
        kept = most_impulse / last_impulse_of(contact)
        contact.impulse_0 *= kept
        contact.impulse_1 *= kept
        contact.friction_impulse *= kept


def apply_levels(heaps: dict[Body, Heap], contacts: list[SolverContact], substep: float) -> None:
    """Give the bodies the levels of their heaps."""
    for entry in contacts:
        if heaps[entry.b].has_eased:
            forget_load(entry.contact, heaps[entry.b], substep)
    for body, heap in heaps.items():
        body.row.effort_level = heap.level


def choose_levels(world: World, assignment: Assignment, substep: float) -> list[int]:
    """Set the level of every body that is to be solved, given the substep at level 0. Return the levels in use."""
    demands = find_demands(world, assignment, substep)
    is_survey_due = world.settings.tick % SURVEY_PERIOD == 0
    may_change = is_survey_due or demands or any(body.row.effort_level for body in world.active)
    if not may_change:
        return [0]
    heaps = find_heaps(world, assignment.contacts + assignment.direct_contacts)
    take_demands(heaps, demands, is_survey_due)
    survey_heaps(world, heaps, assignment.contacts, substep)
    for heap in dict.fromkeys(heaps.values()):
        level = level_for(heap, is_survey_due)
        heap.has_eased = level < heap.level
        heap.level = level
    apply_levels(heaps, assignment.contacts, substep)
    return sorted({heap.level for heap in heaps.values()})
