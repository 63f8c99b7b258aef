"""Works out from the weights in a heap how far its contacts would be squashed, and how near it is to buckling.

A contact is a spring of angular frequency w on the two bodies that it joins. So with their reduced mass m and reduced
moment of inertia I, its stiffness is m w^2 and, if it has two points, its stiffness against rocking is I w^2.

Squash. From the top down, each body hands its load L to its supports, by their stiffness k. It sinks by L / sum(k).

Buckling. A bed is a set of supports that share upper or lower bodies, as the mortar between two courses of bricks does.
It resists rocking with K = sum(I w^2) + sum(k |x - mean x|^2). What stands on it tips with T = sum(weight * height) for
each radian. By Dunkerley's formula a stack buckles when the sum of T / K over its beds reaches 1. A body that is held
from both sides cannot tip, so both T and that sum start anew below it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import TWO_POINTS
from ecs_physics.engine.portable.body import Body, is_anchored, mass_with_figure
from ecs_physics.engine.portable.dynamics.contact_solver import contact_compliance, frequency_between
from ecs_physics.engine.portable.dynamics.heaps import Heap, SolverContact, root_in, unite
from ecs_physics.engine.portable.vector import cross, divide, left_of, linear, over, times
from ecs_physics.engine.portable.world import World, least_gap
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import LEANING, MARGIN

FROM_LEFT, FROM_RIGHT, BRACED = 1, 2, 3
UNDERSIDE, TOP = range(2)


class Support(NamedTuple):
    """A support is a contact that a body rests on. Its stiffnesses leave out the square of the angular frequency."""

    point: complex
    stiffness: float
    rocking: float
    thickness: float
    lower: Body | None
    is_level: bool


@dataclass(slots=True)
class Member:
    """This is a body in a survey."""

    down: complex
    load: float
    """This is the body's weight, and its share of all that stands on it."""
    free_load: float
    """This part of the load is free to tip."""
    tipping: float = 0.0
    buckling: float = 0.0
    stiffness: float = 0.0
    supports: list[Support] = field(default_factory=list)
    waiting: int = 0
    """This many bodies have yet to hand their load to this one."""
    sides: int = 0


@dataclass(slots=True)
class Bed:
    """These are sums over the supports of a bed, with their points measured from `origin`."""

    origin: complex
    moment: complex = 0j
    stiffness: float = 0.0
    rocking: float = 0.0
    tipping: float = 0.0
    is_wide: bool = False


@dataclass(slots=True)
class Survey:
    """This is the work in progress."""

    heaps: dict[Body, Heap]
    substep: float
    compliance: float
    members: dict[Body, Member] = field(default_factory=dict)
    parents: dict[tuple[Body, int], tuple[Body, int]] = field(default_factory=dict)
    """A body's underside and its top are each in one bed."""
    beds: dict[tuple[Body, int], Bed] = field(default_factory=dict)
    top_down: list[Body] = field(default_factory=list)


def bears_on(acceleration: complex, direction: complex) -> bool:
    """Return whether a body with this acceleration puts weight on a contact that lies in this direction from it."""
    return dot(acceleration, direction) > LEANING * size(acceleration)


def enter_body(survey: Survey, body: Body, direction: complex) -> bool:
    """Note from which side a contact in this direction holds a body, and return whether the body rests on it."""
    if body not in survey.members:
        pull = linear(body.start.acceleration)
        weight = divide(size(pull), body.row.inverse_mass)
        survey.members[body] = Member(over(pull, size(pull)) if size(pull) > 0 else pull, weight, weight)
        survey.heaps[body].weight += weight
    member = survey.members[body]
    sideways = cross(member.down, direction)
    member.sides |= (sideways > LEANING) * FROM_RIGHT | (sideways < -LEANING) * FROM_LEFT
    return dot(member.down, direction) > LEANING


def add_support(survey: Survey, link: SolverContact, upper: Body, lower: Body, normal: complex) -> None:
    """Note that one body of a link rests on the other."""
    contact, a, b, member = link.contact, link.a, link.b, survey.members[upper]
    is_loose, frequency = bool(a.status & MOVABLE), frequency_between(a, b)
    if is_anchored(upper):  # Its joints may carry it, so what it hands down must be measured.
        weight = mass_with_figure(upper) * size(linear(upper.start.acceleration))
        if is_loose:
            survey.members[lower].load += min((contact.impulse_0 + contact.impulse_1) / survey.substep, weight)
        return
    firmness, lever = frequency * frequency, (contact.lever_0 + contact.lever_1) / 2
    support = Support(
        point=a.frame.point + (times(normal, contact.tangent_lever) - times(left_of(normal), lever)),
        stiffness=divide(firmness, a.row.inverse_mass + b.row.inverse_mass),
        rocking=divide(firmness, a.row.inverse_moment + b.row.inverse_moment) if contact.flags & TWO_POINTS else 0.0,
        thickness=2 * (min(a.inner_radius, b.inner_radius) if is_loose else b.inner_radius),
        lower=lower if is_loose else None,
        is_level=abs(cross(member.down, normal)) < LEANING,
    )
    member.supports.insert(0, support)
    member.stiffness += support.stiffness
    if is_loose:
        survey.members[lower].waiting += 1
        unite(survey.parents, (upper, UNDERSIDE), (lower, TOP))


def find_supports(world: World, survey: Survey, links: list[SolverContact]) -> None:
    """Enter the bodies of the heaps that need a survey, with what each rests on."""
    for link in links:
        a, b = link.a, link.b
        near = min(MARGIN * world.settings.unit, a.inner_radius, b.inner_radius)
        if not survey.heaps[b].needs_survey or least_gap(link.contact) > near:
            continue
        normal = turned(link.contact.normal, a.frame.rotation)
        a_rests = bool(a.status & MOVABLE) and enter_body(survey, a, normal)
        if enter_body(survey, b, -normal):
            add_support(survey, link, b, a, normal)
        elif a_rests:
            add_support(survey, link, a, b, normal)


def bed_under(survey: Survey, body: Body) -> Bed:
    """Return the bed that a body stands on."""
    return survey.beds.setdefault(root_in(survey.parents, (body, UNDERSIDE)), Bed(body.frame.point))


def hand_down(survey: Survey, body: Body) -> None:
    """Hand a body's load to its supports, and list each lower body that has now had all of its own."""
    member, heap = survey.members[body], survey.heaps[body]
    if not member.supports:
        return
    bed, sink = bed_under(survey, body), divide(member.load, member.stiffness) * survey.compliance
    for support in member.supports:
        share, load, tipping = divide(support.stiffness, member.stiffness), 0.0, 0.0
        if member.sides != BRACED and support.is_level:
            load = share * member.free_load
            tipping = share * member.tipping + load * dot(support.point - body.frame.point, member.down)
        offset = support.point - bed.origin
        heap.squash = max(heap.squash, divide(sink, support.thickness))
        bed.tipping += tipping
        bed.stiffness += support.stiffness
        bed.moment += times(offset, support.stiffness)
        bed.rocking += support.rocking + support.stiffness * dot(offset, offset)
        bed.is_wide |= support.rocking > 0 or bed.stiffness > support.stiffness
        if support.lower:
            lower = survey.members[support.lower]
            lower.load += share * member.load
            lower.free_load += load
            lower.tipping += tipping + load * dot(support.lower.frame.point - support.point, member.down)
            lower.waiting -= 1
            if not lower.waiting:
                survey.top_down.append(support.lower)


def add_up_buckling(survey: Survey, body: Body) -> None:
    """Add a body's bed to the stack above it. What stands on one point is rolling, which no stiffness would prevent."""
    member, heap = survey.members[body], survey.heaps[body]
    if not member.supports or member.sides == BRACED:
        return
    bed = bed_under(survey, body)
    rocking = bed.rocking - divide(dot(bed.moment, bed.moment), bed.stiffness)
    if not bed.is_wide or not rocking > 0:
        return
    buckling = member.buckling + bed.tipping / rocking * survey.compliance
    heap.buckling = max(heap.buckling, buckling)
    for support in member.supports:
        if support.lower:
            survey.members[support.lower].buckling = max(survey.members[support.lower].buckling, buckling)


def survey_heaps(world: World, heaps: dict[Body, Heap], links: list[SolverContact], substep: float) -> None:
    """Raise the `squash` and the `buckling` of the heaps that need a survey, and set their `weight`."""
    survey = Survey(heaps, substep, contact_compliance(substep))
    find_supports(world, survey, links)
    survey.top_down += [body for body, member in survey.members.items() if not member.waiting]
    for body in survey.top_down:
        hand_down(survey, body)
    for body in survey.top_down:
        add_up_buckling(survey, body)
