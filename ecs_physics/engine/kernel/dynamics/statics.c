/* A contact is a spring of angular frequency w on the two bodies that it joins. With their reduced mass m and reduced
 * moment of inertia I, its stiffness is k = m w^2. If it has two points, its stiffness against rocking is I w^2.
 *
 * Squash. From the top down, each body hands its load L to its supports, by their stiffness. It sinks by L / sum(k).
 *
 * Buckling. A *bed* is a set of supports that share upper or lower bodies, as the mortar between two courses of bricks
 * does. It resists rocking with K = sum(I w^2) + sum(k |x - mean x|^2). What stands on it tips with T = sum(weight *
 * height) for each radian. By Dunkerley's formula a stack buckles when the sum of T / K over its beds reaches 1. A body
 * that is held from both sides cannot tip, so both T and that sum start anew below it. */
#include "dynamics/statics.h"

#include "dynamics/disjoint_sets.h"
#include "dynamics/effort.h"
#include "dynamics/joints.h"
#include "dynamics/softness.h"

enum { FROM_LEFT = 1, FROM_RIGHT = 2, BRACED = FROM_LEFT | FROM_RIGHT };

/* A body's underside and its top are each in one bed. These are their numbers in `bed_parents`. */
INLINE int underside_of(int slot)
{
    return 2 * slot;
}

INLINE int top_of(int slot)
{
    return 2 * slot + 1;
}

INLINE Member *member_of(const World *world, int slot)
{
    ASSERT(is_movable(world, slot) && world->survey.members.items[slot].is_entered);
    return &world->survey.members.items[slot];
}

static void enter_body(World *world, int slot)
{
    Survey *survey = &world->survey;
    Vec pull = world->starts.items[slot].acceleration.linear;
    double size = length_of(pull);
    double weight = size / frame_of(world, slot)->inverse_mass;
    survey->members.items[slot] = (Member){
        .down = size > 0 ? over(pull, size) : pull,
        .load = weight,
        .free_load = weight,
        .first_support = NO_INDEX,
        .beds = {NO_INDEX, NO_INDEX},
        .is_entered = 1,
    };
    heap_of(world, slot)->weight += weight;
    survey->bed_parents.items[underside_of(slot)] = underside_of(slot);
    survey->bed_parents.items[top_of(slot)] = top_of(slot);
    PUSH(survey->bodies, slot);
}

/* Notes from which side a contact in this direction holds a body. Returns whether the body rests on that contact. */
INLINE int note_contact(World *world, int slot, Vec direction)
{
    if (!world->survey.members.items[slot].is_entered) {
        enter_body(world, slot);
    }
    Member *member = member_of(world, slot);
    double sideways = cross(member->down, direction);
    member->held_sides |= (sideways > LEANING) * FROM_RIGHT | (sideways < -LEANING) * FROM_LEFT;
    return dot(member->down, direction) > LEANING;
}

/* An anchored body's joints may carry it, so what it hands down must be measured. */
static void add_measured_load(World *world, const ContactRow *contact, int upper, int lower, double substep)
{
    double weight = mass_with_figure(world, upper) * length_of(world->starts.items[upper].acceleration.linear);
    member_of(world, lower)->load += least(last_impulse_of(contact) / substep, weight);
}

/* Notes that one body of a contact rests on the other. */
static void add_support(World *world, const SolverContact *entry, int upper, int lower, Vec normal, double substep)
{
    const ContactRow *contact = &world->contacts.items[entry->index];
    int is_on_wall = !is_movable(world, lower);
    if (is_anchored(world, upper)) {
        if (!is_on_wall) {
            add_measured_load(world, contact, upper, lower, substep);
        }
        return;
    }
    const Frame *a = frame_of(world, entry->a);
    const Frame *b = frame_of(world, entry->b);
    double frequency = frequency_of(spring_between(world, entry->a, entry->b));
    double square_frequency = frequency * frequency;
    double lever = (contact->lever_0 + contact->lever_1) / 2;
    Member *member = member_of(world, upper);
    Support support = {
        .point = add(a->pose.point, sub(times(normal, contact->tangent_lever), times(left_of(normal), lever))),
        .stiffness = square_frequency / (a->inverse_mass + b->inverse_mass),
        .rocking = entry->has_two_points ? square_frequency / (a->inverse_moment + b->inverse_moment) : 0,
        .thickness = 2 * (is_on_wall ? b->inner_radius : least(a->inner_radius, b->inner_radius)),
        .lower = is_on_wall ? NO_BODY : lower,
        .next = member->first_support,
        .is_level = fabs(cross(member->down, normal)) < LEANING,
    };
    member->first_support = world->survey.supports.count;
    member->stiffness += support.stiffness;
    PUSH(world->survey.supports, support);
    if (!is_on_wall) {
        member_of(world, lower)->waiting++;
        unite(world->survey.bed_parents.items, underside_of(upper), top_of(lower));
    }
}

/* Enters the bodies of the heaps that need a survey, with what each rests on. */
static void find_supports(World *world, double substep)
{
    EACH(entry, world->solver.contacts) {
        const ContactRow *contact = &world->contacts.items[entry->index];
        double thinner = least(frame_of(world, entry->a)->inner_radius, frame_of(world, entry->b)->inner_radius);
        int is_too_far = least_gap(contact) > least(MARGIN * world->settings->unit, thinner);
        if (!heap_of(world, entry->b)->needs_survey || is_too_far) {
            continue;
        }
        Vec normal = normal_of(world, contact);
        int a_rests = is_movable(world, entry->a) && note_contact(world, entry->a, normal);
        int b_rests = note_contact(world, entry->b, negated(normal));
        if (b_rests) {
            add_support(world, entry, entry->b, entry->a, normal, substep);
        } else if (a_rests) {
            add_support(world, entry, entry->a, entry->b, normal, substep);
        }
    }
}

/* Returns the bed that a body stands on, which is made if need be. */
static Bed *bed_under(World *world, int slot)
{
    Survey *survey = &world->survey;
    int root = root_in(survey->bed_parents.items, underside_of(slot));
    int *number = &member_of(world, root / 2)->beds[root % 2];
    if (*number == NO_INDEX) {
        *number = survey->beds.count;
        PUSH(survey->beds, (Bed){.origin = frame_of(world, slot)->pose.point});
    }
    return &survey->beds.items[*number];
}

INLINE void add_to_bed(Bed *bed, const Support *support, double tipping)
{
    Vec offset = sub(support->point, bed->origin);
    bed->tipping += tipping;
    bed->stiffness += support->stiffness;
    bed->moment = add(bed->moment, times(offset, support->stiffness));
    bed->rocking += support->rocking + support->stiffness * dot(offset, offset);
    bed->is_wide |= support->rocking > 0 || bed->stiffness > support->stiffness;
}

/* Hands a body's load to its supports, and lists each lower body that has now had all of its own. */
static void hand_down(World *world, int slot, double compliance)
{
    Survey *survey = &world->survey;
    const Member *member = member_of(world, slot);
    ASSERT(member->waiting == 0);
    if (member->first_support == NO_INDEX) {
        return;
    }
    Heap *heap = heap_of(world, slot);
    Bed *bed = bed_under(world, slot);
    Vec centre = frame_of(world, slot)->pose.point;
    double sink = member->load / member->stiffness * compliance;
    for (int at = member->first_support; at != NO_INDEX; at = survey->supports.items[at].next) {
        const Support *support = &survey->supports.items[at];
        double share = support->stiffness / member->stiffness;
        double free_load = 0;
        double tipping = 0;
        if (member->held_sides != BRACED && support->is_level) {
            free_load = share * member->free_load;
            tipping = share * member->tipping + free_load * dot(sub(support->point, centre), member->down);
        }
        heap->squash = most(heap->squash, sink / support->thickness);
        add_to_bed(bed, support, tipping);
        if (support->lower == NO_BODY) {
            continue;
        }
        Member *lower = member_of(world, support->lower);
        double drop = dot(sub(frame_of(world, support->lower)->pose.point, support->point), member->down);
        lower->load += share * member->load;
        lower->free_load += free_load;
        lower->tipping += tipping + free_load * drop;
        lower->waiting--;
        if (lower->waiting == 0) {
            PUSH(survey->top_down, support->lower);
        }
    }
}

/* Adds a body's bed to the stack above it. What stands on one point is rolling, which no stiffness would prevent. */
static void add_up_buckling(World *world, int slot, double compliance)
{
    const Member *member = member_of(world, slot);
    if (member->first_support == NO_INDEX || member->held_sides == BRACED) {
        return;
    }
    const Bed *bed = bed_under(world, slot);
    double rocking = bed->rocking - dot(bed->moment, bed->moment) / bed->stiffness;
    if (!bed->is_wide || !(rocking > 0)) {
        return;
    }
    double buckling = member->buckling + bed->tipping / rocking * compliance;
    Heap *heap = heap_of(world, slot);
    heap->buckling = most(heap->buckling, buckling);
    const Support *supports = world->survey.supports.items;
    for (int at = member->first_support; at != NO_INDEX; at = supports[at].next) {
        if (supports[at].lower != NO_BODY) {
            Member *lower = member_of(world, supports[at].lower);
            lower->buckling = most(lower->buckling, buckling);
        }
    }
}

/* Makes room for a survey, and empties it. */
static void start_survey(World *world)
{
    Survey *survey = &world->survey;
    (void)RESERVE(world->failed, survey->members, world->slot_count);
    (void)RESERVE(world->failed, survey->bed_parents, 2 * (size_t)world->slot_count);
    (void)RESERVE(world->failed, survey->supports, world->solver.contacts.count);
    (void)RESERVE(world->failed, survey->beds, world->active.count);
    (void)RESERVE(world->failed, survey->bodies, world->active.count);
    (void)RESERVE(world->failed, survey->top_down, world->active.count);
    survey->supports.count = 0;
    survey->beds.count = 0;
    survey->bodies.count = 0;
    survey->top_down.count = 0;
}

/* Raises the `squash` and the `buckling` of the heaps that need a survey, and sets their `weight`. Bodies that rest on
 * each other in a cycle never have their turn, and are left out with all that is below them. */
void survey_heaps(World *world, double substep)
{
    Survey *survey = &world->survey;
    start_survey(world);
    if (world->failed) {
        return;
    }
    EACH(slot, world->active) {
        survey->members.items[*slot].is_entered = 0;
    }
    find_supports(world, substep);
    EACH(slot, survey->bodies) {
        if (member_of(world, *slot)->waiting == 0) {
            PUSH(survey->top_down, *slot);
        }
    }
    double compliance = contact_compliance(substep);
    for (int at = 0; at < survey->top_down.count; at++) { /* The list grows as this goes. */
        hand_down(world, survey->top_down.items[at], compliance);
    }
    EACH(slot, survey->top_down) {
        add_up_buckling(world, *slot, compliance);
    }
}
