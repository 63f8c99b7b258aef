"""Works out from the weights in a heap how far its contacts would be squashed, and how near it is to buckling.

A contact is a spring of angular frequency w on the two bodies that it joins. With their reduced mass m and reduced
moment of inertia I, its stiffness is k = m w^2. If it has two points, its stiffness against rocking is I w^2.

Squash. From the top down, each body hands its load L to its supports, by their stiffness. It sinks by L / sum(k).

Buckling. A *bed* is a set of supports that share upper or lower bodies, as the mortar between two courses of bricks
does. It resists rocking with K = sum(I w^2) + sum(k |x - mean x|^2). What stands on it tips with T = sum(weight *
height) for each radian. By Dunkerley's formula a stack buckles when the sum of T / K over its beds reaches 1. A body
that is held from both sides cannot tip, so both T and that sum start anew below it.
"""

from dataclasses import dataclass, field

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.layout import TWO_POINTS, ContactRow
from ecs_physics.engine.portable.body import Body, is_anchored, mass_with_figure
from ecs_physics.engine.portable.dynamics.disjoint_sets import root_in, unite
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact, last_impulse_of, normal_of
from ecs_physics.engine.portable.dynamics.softness import contact_compliance, frequency_of, spring_between
from ecs_physics.engine.portable.dynamics.survey import Bed, Heap, Member, Support
from ecs_physics.engine.portable.vector import cross, divide, left_of, linear, over, times
from ecs_physics.engine.portable.world import World, least_gap
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import LEANING, MARGIN

FROM_LEFT, FROM_RIGHT = 1, 2
BRACED = FROM_LEFT | FROM_RIGHT
UNDERSIDE, TOP = range(2)


@dataclass(slots=True)
class Survey:
    """This is the work in progress."""

    heaps: dict[Body, Heap]
    substep: float
    compliance: float
    members: dict[Body, Member] = field(default_factory=dict)
    bed_parents: dict[tuple[Body, int], tuple[Body, int]] = field(default_factory=dict)
    """A body's underside and its top are each in one bed."""
    beds: dict[tuple[Body, int], Bed] = field(default_factory=dict)
    top_down: list[Body] = field(default_factory=list)


def enter_body(survey: Survey, body: Body) -> None:
    """Make a body a member of the survey, with only its own weight."""
    pull = linear(body.start.acceleration)
    weight = divide(size(pull), body.row.inverse_mass)
    survey.members[body] = Member(
        down=over(pull, size(pull)) if size(pull) > 0 else pull, load=weight, free_load=weight
    )
    survey.heaps[body].weight += weight


def note_contact(survey: Survey, body: Body, direction: complex) -> bool:
    """Note from which side a contact in this direction holds a body, and return whether the body rests on it."""
    if body not in survey.members:
        enter_body(survey, body)
    member = survey.members[body]
    sideways = cross(member.down, direction)
    member.held_sides |= (sideways > LEANING) * FROM_RIGHT | (sideways < -LEANING) * FROM_LEFT
    return dot(member.down, direction) > LEANING


def add_measured_load(survey: Survey, contact: ContactRow, upper: Body, lower: Body) -> None:
    """Load the body below an anchored one. That one's joints may carry it, so what it hands down must be measured."""
    weight = mass_with_figure(upper) * size(linear(upper.start.acceleration))
    survey.members[lower].load += min(last_impulse_of(contact) / survey.substep, weight)


def add_support(survey: Survey, entry: SolverContact, upper: Body, lower: Body, normal: complex) -> None:
    """Note that one body of a contact rests on the other."""
    contact, a, b = entry.contact, entry.a, entry.b
    is_on_wall = not lower.status & MOVABLE
    if is_anchored(upper):
        if not is_on_wall:
            add_measured_load(survey, contact, upper, lower)
        return
    frequency = frequency_of(spring_between(a, b))
    square_frequency = frequency * frequency
    lever = (contact.lever_0 + contact.lever_1) / 2
    inverse_moment = a.row.inverse_moment + b.row.inverse_moment
    member = survey.members[upper]
    support = Support(
        point=a.frame.point + (times(normal, contact.tangent_lever) - times(left_of(normal), lever)),
        stiffness=divide(square_frequency, a.row.inverse_mass + b.row.inverse_mass),
        rocking=divide(square_frequency, inverse_moment) if contact.flags & TWO_POINTS else 0.0,
        thickness=2 * (b.inner_radius if is_on_wall else min(a.inner_radius, b.inner_radius)),
        lower=None if is_on_wall else lower,
        is_level=abs(cross(member.down, normal)) < LEANING,
    )
    member.supports.insert(0, support)
    member.stiffness += support.stiffness
    if not is_on_wall:
        survey.members[lower].waiting += 1
        unite(survey.bed_parents, (upper, UNDERSIDE), (lower, TOP))


def find_supports(world: World, survey: Survey, contacts: list[SolverContact]) -> None:
    """Enter the bodies of the heaps that need a survey, with what each rests on."""
    for entry in contacts:
        a, b = entry.a, entry.b
        is_too_far = least_gap(entry.contact) > min(MARGIN * world.settings.unit, a.inner_radius, b.inner_radius)
        if not survey.heaps[b].needs_survey or is_too_far:
            continue
        normal = normal_of(entry)
        a_rests = bool(a.status & MOVABLE) and note_contact(survey, a, normal)
        b_rests = note_contact(survey, b, -normal)
        if b_rests:
            add_support(survey, entry, b, a, normal)
        elif a_rests:
            add_support(survey, entry, a, b, normal)


def bed_under(survey: Survey, body: Body) -> Bed:
    """Return the bed that a body stands on, which is made if need be."""
    return survey.beds.setdefault(root_in(survey.bed_parents, (body, UNDERSIDE)), Bed(origin=body.frame.point))


def add_to_bed(bed: Bed, support: Support, tipping: float) -> None:
    """Add a support to a bed's sums."""
    offset = support.point - bed.origin
    bed.tipping += tipping
    bed.stiffness += support.stiffness
    bed.moment += times(offset, support.stiffness)
    bed.rocking += support.rocking + support.stiffness * dot(offset, offset)
    bed.is_wide |= support.rocking > 0 or bed.stiffness > support.stiffness


def hand_down(survey: Survey, body: Body) -> None:
    """Hand a body's load to its supports, and list each lower body that has now had all of its own."""
    member, heap = survey.members[body], survey.heaps[body]
    if not member.supports:
        return
    bed = bed_under(survey, body)
    sink = divide(member.load, member.stiffness) * survey.compliance
    for support in member.supports:
        share = divide(support.stiffness, member.stiffness)
        free_load = tipping = 0.0
        if member.held_sides != BRACED and support.is_level:
            free_load = share * member.free_load
            tipping = share * member.tipping + free_load * dot(support.point - body.frame.point, member.down)
        heap.squash = max(heap.squash, divide(sink, support.thickness))
        add_to_bed(bed, support, tipping)
        if support.lower is None:
            continue
        lower = survey.members[support.lower]
        drop = dot(support.lower.frame.point - support.point, member.down)
        lower.load += share * member.load
        lower.free_load += free_load
        lower.tipping += tipping + free_load * drop
        lower.waiting -= 1
        if lower.waiting == 0:
            survey.top_down.append(support.lower)


def add_up_buckling(survey: Survey, body: Body) -> None:
    """Add a body's bed to the stack above it. What stands on one point is rolling, which no stiffness would prevent."""
    member, heap = survey.members[body], survey.heaps[body]
    if not member.supports or member.held_sides == BRACED:
        return
    bed = bed_under(survey, body)
    rocking = bed.rocking - divide(dot(bed.moment, bed.moment), bed.stiffness)
    if not bed.is_wide or not rocking > 0:
        return
    buckling = member.buckling + bed.tipping / rocking * survey.compliance
    heap.buckling = max(heap.buckling, buckling)
    for support in member.supports:
        if support.lower is not None:
            lower = survey.members[support.lower]
            lower.buckling = max(lower.buckling, buckling)


def survey_heaps(world: World, heaps: dict[Body, Heap], contacts: list[SolverContact], substep: float) -> None:
    """Raise the `squash` and the `buckling` of the heaps that need a survey, and set their `weight`.

    Bodies that rest on each other in a cycle never have their turn, and are left out with all that is below them.
    """
    survey = Survey(heaps=heaps, substep=substep, compliance=contact_compliance(substep))
    find_supports(world, survey, contacts)
    survey.top_down += [body for body, member in survey.members.items() if member.waiting == 0]
    for body in survey.top_down:  # The list grows as this goes.
        hand_down(survey, body)
    for body in survey.top_down:
        add_up_buckling(survey, body)
