/* A contact is a spring of angular frequency w on the two bodies that it joins. So with their reduced mass m and
 * reduced moment of inertia I, its stiffness is m w^2 and, if it has two points, its stiffness against rocking is I
 * w^2.
 *
 * Squash. From the top down, each body hands its load L to its supports, by their stiffness k. It sinks by L / sum(k).
 *
 * Buckling. A bed is a set of supports that share upper or lower bodies, as the mortar between two courses of bricks
 * does. It resists rocking with K = sum(I w^2) + sum(k |x - mean x|^2). What stands on it tips with T = sum(weight *
 * height) for each radian. By Dunkerley's formula a stack buckles when the sum of T / K over its beds reaches 1. A body
 * that is held from both sides cannot tip, so both T and that sum start anew below it. */
#include "dynamics/statics.h"

#include "dynamics/joints.h"
#include "dynamics/solver.h"

enum { FROM_LEFT = 1, FROM_RIGHT = 2, BRACED = 3 };

/* A body's underside and its top are each in one bed. */
INLINE int underside_of(int slot)
{
    return 2 * slot;
}

INLINE int top_of(int slot)
{
    return 2 * slot + 1;
}

/* Enters a body in the survey, and notes from which side a contact in this direction holds it. Returns whether the
 * body rests on that contact. */
static int enter_body(World *world, int slot, Vec direction)
{
    Member *member = &world->survey.members.items[slot];
    if (!member->is_entered) {
        Vec pull = world->starts.items[slot].acceleration.linear;
        double size = length_of(pull), weight = size / world->frames.items[slot].inverse_mass;
        *member = (Member){.down = size > 0 ? over(pull, size) : pull,
                           .load = weight,
                           .free_load = weight,
                           .first = -1,
                           .is_entered = 1};
        heap_of(world, slot)->weight += weight;
        world->survey.bed_parents.items[underside_of(slot)] = underside_of(slot);
        world->survey.bed_parents.items[top_of(slot)] = top_of(slot);
        PUSH(world->survey.bodies, slot);
    }
    double sideways = cross(member->down, direction);
    member->sides |= (sideways > LEANING) * FROM_RIGHT | (sideways < -LEANING) * FROM_LEFT;
    return dot(member->down, direction) > LEANING;
}

static void add_support(World *world, const SolverContact *link, int upper, int lower, Vec normal, double substep)
{
    const ContactRow *contact = &world->contacts.items[link->contact];
    const Frame *a = &world->frames.items[link->a], *b = &world->frames.items[link->b];
    int is_loose = world->status.items[link->a] & MOVABLE;
    if (is_anchored(world, upper)) { /* Its joints may carry it, so what it hands down must be measured. */
        double weight = mass_with_figure(world, upper) * length_of(world->starts.items[upper].acceleration.linear);
        if (is_loose) {
            world->survey.members.items[lower].load +=
                least((contact->impulse_0 + contact->impulse_1) / substep, weight);
        }
        return;
    }
    double frequency = frequency_of(spring_between(world, link->a, link->b)), firmness = frequency * frequency;
    double lever = (contact->lever_0 + contact->lever_1) / 2;
    Member *member = &world->survey.members.items[upper];
    Support support = {
        .point = add(a->pose.point, sub(times(normal, contact->tangent_lever), times(left_of(normal), lever))),
        .stiffness = firmness / (a->inverse_mass + b->inverse_mass),
        .rocking = link->two_points ? firmness / (a->inverse_moment + b->inverse_moment) : 0,
        .thickness = 2 * (is_loose ? least(a->inner_radius, b->inner_radius) : b->inner_radius),
        .lower = is_loose ? lower : NO_BODY,
        .next = member->first,
        .is_level = fabs(cross(member->down, normal)) < LEANING,
    };
    member->first = world->survey.supports.count;
    member->stiffness += support.stiffness;
    PUSH(world->survey.supports, support);
    if (is_loose) {
        world->survey.members.items[lower].waiting++;
        unite(world->survey.bed_parents.items, underside_of(upper), top_of(lower));
    }
}

static void find_supports(World *world, double substep)
{
    EACH(link, world->solver.contacts) {
        const ContactRow *contact = &world->contacts.items[link->contact];
        double thinner = least(world->frames.items[link->a].inner_radius, world->frames.items[link->b].inner_radius);
        if (!heap_of(world, link->b)->needs_survey ||
            least_gap(contact) > least(MARGIN * world->settings->unit, thinner)) {
            continue;
        }
        Vec normal = turned(contact->normal, world->frames.items[link->a].pose.rotation);
        int a_rests = world->status.items[link->a] & MOVABLE && enter_body(world, link->a, normal);
        if (enter_body(world, link->b, negated(normal))) {
            add_support(world, link, link->b, link->a, normal, substep);
        } else if (a_rests) {
            add_support(world, link, link->a, link->b, normal, substep);
        }
    }
}

static Bed *bed_under(World *world, int slot, Vec origin)
{
    int root = root_in(world->survey.bed_parents.items, underside_of(slot));
    int *number = &world->survey.members.items[root / 2].beds[root % 2];
    if (!*number) {
        PUSH(world->survey.beds, (Bed){.origin = origin});
        *number = world->survey.beds.count;
    }
    return &world->survey.beds.items[*number - 1];
}

/* Hands a body's load to its supports, and lists each lower body that has now had all of its own. */
static void hand_down(World *world, int slot, double compliance)
{
    Member *member = &world->survey.members.items[slot];
    Vec centre = world->frames.items[slot].pose.point;
    if (member->first < 0) {
        return;
    }
    Heap *heap = heap_of(world, slot);
    Bed *bed = bed_under(world, slot, centre);
    double sink = member->load / member->stiffness * compliance;
    for (int at = member->first; at >= 0; at = world->survey.supports.items[at].next) {
        const Support *support = &world->survey.supports.items[at];
        double share = support->stiffness / member->stiffness, load = 0, tipping = 0;
        if (member->sides != BRACED && support->is_level) {
            load = share * member->free_load;
            tipping = share * member->tipping + load * dot(sub(support->point, centre), member->down);
        }
        Vec offset = sub(support->point, bed->origin);
        heap->squash = most(heap->squash, sink / support->thickness);
        bed->tipping += tipping;
        bed->stiffness += support->stiffness;
        bed->moment = add(bed->moment, times(offset, support->stiffness));
        bed->rocking += support->rocking + support->stiffness * dot(offset, offset);
        bed->is_wide |= support->rocking > 0 || bed->stiffness > support->stiffness;
        if (support->lower != NO_BODY) {
            Member *lower = &world->survey.members.items[support->lower];
            double drop = dot(sub(world->frames.items[support->lower].pose.point, support->point), member->down);
            lower->load += share * member->load;
            lower->free_load += load;
            lower->tipping += tipping + load * drop;
            if (--lower->waiting == 0) {
                PUSH(world->survey.top_down, support->lower);
            }
        }
    }
}

/* What stands on one point is rolling or falling, which no stiffness would prevent. */
static void add_up_buckling(World *world, int slot, double compliance)
{
    Member *member = &world->survey.members.items[slot];
    if (member->first < 0 || member->sides == BRACED) {
        return;
    }
    const Bed *bed = bed_under(world, slot, vec(0, 0));
    double rocking = bed->rocking - dot(bed->moment, bed->moment) / bed->stiffness;
    if (!bed->is_wide || !(rocking > 0)) {
        return;
    }
    double buckling = member->buckling + bed->tipping / rocking * compliance;
    Heap *heap = heap_of(world, slot);
    heap->buckling = most(heap->buckling, buckling);
    for (int at = member->first; at >= 0; at = world->survey.supports.items[at].next) {
        int lower = world->survey.supports.items[at].lower;
        if (lower != NO_BODY) {
            world->survey.members.items[lower].buckling = most(world->survey.members.items[lower].buckling, buckling);
        }
    }
}

/* Raises the `squash` and the `buckling` of the heaps that need a survey, and sets their `weight`. */
void survey_heaps(World *world, double substep)
{
    int bodies = world->active.count;
    if (!RESERVE(world->failed, world->survey.members, world->slot_count) ||
        !RESERVE(world->failed, world->survey.bed_parents, 2 * (size_t)world->slot_count) ||
        !RESERVE(world->failed, world->survey.supports, world->solver.contacts.count) ||
        !RESERVE(world->failed, world->survey.beds, bodies) || !RESERVE(world->failed, world->survey.bodies, bodies) ||
        !RESERVE(world->failed, world->survey.top_down, bodies)) {
        return;
    }
    world->survey.supports.count = world->survey.beds.count = world->survey.bodies.count =
        world->survey.top_down.count = 0;
    EACH(slot, world->active) {
        world->survey.members.items[*slot].is_entered = 0;
    }
    find_supports(world, substep);
    EACH(slot, world->survey.bodies) {
        if (!world->survey.members.items[*slot].waiting) {
            PUSH(world->survey.top_down, *slot);
        }
    }
    double compliance = contact_compliance(substep);
    for (int at = 0; at < world->survey.top_down.count; at++) {
        hand_down(world, world->survey.top_down.items[at], compliance);
    }
    EACH(slot, world->survey.top_down) {
        add_up_buckling(world, *slot, compliance);
    }
}
