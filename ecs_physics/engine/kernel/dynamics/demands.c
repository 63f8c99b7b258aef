/* There are two kinds of demand, and each is worked out for an effort of 1.
 *
 * Squash. A far heavier body can press sideways, or through a joint, which no survey of weights would show. So its
 * contacts' forces are measured. A force F presses a contact of reduced mass m and frequency w in by F / (m w^2).
 *
 * Opening. Bodies move along chords. So a turn by an angle in one solve takes a joint's anchor off its circle by
 * angle^2 radius / 2. */
#include "dynamics/demands.h"

#include "dynamics/joint_measures.h"
#include "dynamics/softness.h"

/* Whether a body with this acceleration puts weight on a contact that lies in this direction from it. */
INLINE int bears_on(Vec acceleration, Vec direction)
{
    return dot(acceleration, direction) > LEANING * length_of(acceleration);
}

/* The heavier body presses with the contact's last force, but counts for no more than its weight, since a harder blow
 * is soon over. Seen from above nothing has weight, so it is at least that on Earth. */
static void measure_pressure(World *world, const SolverContact *entry, int heavy, double substep)
{
    const ContactRow *contact = &world->contacts.items[entry->index];
    const Frame *a = frame_of(world, entry->a);
    const Frame *b = frame_of(world, entry->b);
    Vec pull = world->starts.items[heavy].acceleration.linear;
    double weight = mass_with_figure(world, heavy) * most(length_of(pull), EARTH_GRAVITY * world->settings->unit);
    double force = least(last_impulse_of(contact) / substep, weight);
    double frequency = frequency_of(spring_between(world, entry->a, entry->b));
    double depth = force * (a->inverse_mass + b->inverse_mass) * contact_compliance(substep) / (frequency * frequency);
    double squash = depth / (2 * least(a->inner_radius, b->inner_radius));

    /* A weight that is about to land has no force to measure yet. */
    Vec to_lighter = turned(heavy == entry->a ? contact->normal : negated(contact->normal), a->pose.rotation);
    int is_landing = force == 0 && !is_anchored(world, heavy) && bears_on(pull, to_lighter);
    if (squash > MOST_SQUASH || is_landing || status_of(world, heavy) & RAISED) {
        Demand demand = {.slot = entry->b, .squash = squash, .needs_survey = is_landing, .is_pressed = 1};
        APPEND(world->failed, world->survey.demands, demand);
    }
}

static void measure_pressures(World *world, double substep)
{
    EACH(entry, world->solver.contacts) {
        if (!is_movable(world, entry->a)) {
            continue;
        }
        if (is_far_heavier(world, entry->a, entry->b)) {
            measure_pressure(world, entry, entry->a, substep);
        } else if (is_far_heavier(world, entry->b, entry->a)) {
            measure_pressure(world, entry, entry->b, substep);
        }
    }
}

static void measure_turn(World *world, int slot, double angle, double radius)
{
    double allowed = least(WIDEST_GAP * world->settings->unit, radius * (WIDEST_TURN * WIDEST_TURN / 2));
    double gap = angle * angle * radius / 2;
    if (gap > allowed && radius > KEEP_MANIFOLD * world->settings->unit) {
        APPEND(world->failed, world->survey.demands, (Demand){.slot = slot, .opening = gap / allowed});
    }
}

/* The spin that a hinge's motor can give one of its bodies within a step. A motor is a joint's last constraint. */
static double motor_spin(const World *world, const JointRow *joint, const ConstraintRow *last, int slot)
{
    double inverse_moment = frame_of(world, slot)->inverse_moment;
    if (last->mode != MOTOR || last->measure != ANGLE || !(inverse_moment > 0)) {
        return 0;
    }
    return least(fabs(joint->motor_speed), joint->max_effort * inverse_moment / world->steps_a_second);
}

/* Measures how the line of a rod or a rope turns. Returns whether it is taut, or will be within a step. */
static int measure_swing(World *world, const JointRow *joint, int mode, int slot, double h)
{
    int b = slot_of_b(world, joint);
    Vec anchor_a = to_world(frame_of(world, joint->a)->pose, local_lever(world, joint, 0));
    Vec anchor_b = to_world(frame_of(world, b)->pose, local_lever(world, joint, 1));
    Vec line = sub(anchor_a, anchor_b);
    Vec velocity = velocity_between(world, joint->a, b);
    double distance = length_of(line);
    int is_slack = mode == UPPER && distance + length_of(velocity) / world->steps_a_second < joint->length;
    if (!(distance > 0) || is_slack) {
        return 0;
    }
    measure_turn(world, slot, cross(line, velocity) * h / (distance * distance), distance);
    return 1;
}

/* Only a joint that holds its anchors rigidly, or as a rope does, can be opened. Its first constraint tells. */
static void measure_opening(World *world, int index, double h)
{
    const JointRow *joint = &world->joints[index];
    const ConstraintRow *first = constraints_of(world, index);
    int slot = movable_end_of(world, joint);
    if (!joint->constraint_count || !is_movable(world, slot)) {
        return;
    }
    int holds_anchors = !is_angular(first) && (first->mode == RIGID || first->mode == UPPER);
    if (!holds_anchors || (first->measure == DISTANCE && !measure_swing(world, joint, first->mode, slot, h))) {
        return;
    }
    const ConstraintRow *last = first + joint->constraint_count - 1;
    for (int end = 0; end < 2; end++) {
        int body = end ? slot_of_b(world, joint) : joint->a;
        double spin = most(fabs(velocity_of(world, body).angular), motor_spin(world, joint, last, body));
        if (spin != 0) {
            measure_turn(world, slot, spin * h, length_of(local_lever(world, joint, end)));
        }
    }
}

static void measure_openings(World *world, double h)
{
    EACH(index, world->figures.joints) {
        prefetch_joint(world, index, index_end);
        measure_opening(world, *index, h);
    }
    /* A jointed body that is about to strike a wall will be sent spinning. */
    EACH(entry, world->solver.direct_contacts) {
        double reach = frame_of(world, entry->b)->reach;
        if (entry->is_speculative && status_of(world, entry->b) & JOINTED && reach > 0) {
            double closing = head_on_speed(world, &world->contacts.items[entry->index]);
            measure_turn(world, entry->b, most(closing, 0) * h / reach, reach);
        }
    }
}

/* Lists the survey's `demands`, given the substep at level 0. */
void find_demands(World *world, double substep)
{
    world->survey.demands.count = 0;
    if (world->survey.any_uneven) {
        measure_pressures(world, substep);
    }
    measure_openings(world, ISLAND_STRIDE * substep);
}
