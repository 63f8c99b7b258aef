/* Chooses the contacts that are solved in an engine step. Each that can push goes one of three ways:
 *
 *   - to no solver, if its pieces are still apart and to stop them there would be wrong;
 *   - to the direct solver, if the contact solver would spoil a joint or a roll with it;
 *   - or else, as most do, to the contact solver. */
#include "dynamics/solver_contacts.h"

#include "collision/sweep.h"
#include "collision/touches.h"
#include "dynamics/approach.h"
#include "dynamics/integration.h"
#include "dynamics/joints.h"

INLINE int needs_start(const World *world, int slot)
{
    return (status_of(world, slot) & (ACTIVE | STARTED)) == ACTIVE;
}

INLINE int closes_hard(const World *world, const ContactRow *contact)
{
    return head_on_speed(world, contact) > HARD_IMPACT * world->settings->unit;
}

/* Notes how deep body b is in a wall. One that is leaving the wall, as after a bounce, does not count as sunk. */
static void note_depth(World *world, const ContactRow *contact, double gap, double dt)
{
    double leaving = most(dot(velocity_between(world, contact->b, contact->a), normal_of(world, contact)), 0);
    world->caches.items[contact->b].sunk = most(sunk_of(world, contact->b), -gap - leaving * dt);
    world->status.items[contact->b] |= SUNK;
}

/* Asks for what `start_body` will need of the body b of a contact that is still to come. */
INLINE void prefetch_start(const World *world, int index)
{
    if (index < world->contacts.count) {
        int slot = world->contacts.items[index].b;
        prefetch_bytes(&world->bodies[slot], 0, offsetof(BodyRow, disturbed_at));
        PREFETCH_AHEAD(&world->starts.items[slot], 0);
    }
}

/* Notes which of two bodies have different times to make up. */
static void compare_lags(World *world, int a, int b)
{
    if (is_active(world, a) && world->bodies[a].lag != world->bodies[b].lag) {
        world->status.items[a] |= OUT_OF_STEP;
        world->status.items[b] |= OUT_OF_STEP;
    }
}

/* Sets the bits of status that tell the later stages of a body's contact with a wall. Returns whether it closes hard.
 */
static int note_wall(World *world, const ContactRow *contact, double dt)
{
    double gap = least_gap(contact);
    if (gap < 0) {
        note_depth(world, contact, gap, dt);
    }
    int rolls = contact->flags & ROLLS && contact->impulse_0 > 0 && velocity_of(world, contact->b).angular != 0;
    world->status.items[contact->b] |= (rolls ? ROLLING : 0) | (last_impulse_of(contact) > 0 ? SUPPORTED : 0);
    return closes_hard(world, contact);
}

/* For a contact whose bodies are not both movable, started and on time. Returns whether it closes hard on a wall. */
static int note_bodies(World *world, const ContactRow *contact, double dt)
{
    int a = contact->a, b = contact->b;
    if (needs_start(world, a)) {
        start_body(world, a, dt);
    }
    if (needs_start(world, b)) {
        start_body(world, b, dt);
    }
    if ((status_of(world, a) | status_of(world, b)) & LAGGING) {
        compare_lags(world, a, b);
    }
    return !is_movable(world, a) && note_wall(world, contact, dt);
}

/* Lists the contacts that can push, and starts their bodies. Those that may be impacts already become `seeds`. */
void gather_contacts(World *world, double dt, int is_first_engine_step)
{
    world->solver.contacts.count = 0;
    world->impacts.seeds.count = 0;
    world->survey.any_uneven = 0;
    const int count = world->contacts.count;
    if (!RESERVE(world->failed, world->solver.contacts, count) ||
        !RESERVE(world->failed, world->impacts.seeds, count)) {
        return;
    }
    uint32_t *status = world->status.items;
    const Frame *frames = world->frames.items;
    SolverContact *entry = world->solver.contacts.items;
    ContactRow *contact = world->contacts.items;
    const int lasting_flags = is_first_engine_step ? ~FRESH : ~0;
    for (int index = 0; index < count; index++, contact++) {
        if (count > MANY_CONTACTS) {
            PREFETCH_AHEAD(contact, CONTACTS_AHEAD);
            prefetch_start(world, index + CONTACTS_AHEAD / 2);
        }
        const int a = contact->a, b = contact->b, flags = contact->flags &= lasting_flags;
        ASSERT(is_body_slot(world, a) && is_body_slot(world, b) && a != b);
        if (flags & INERT || !(status[b] & MOVABLE)) {
            continue;
        }
        if (is_first_engine_step) {
            contact->impulse = 0;
        }
        contact->rebound = 0;
        uint32_t either = status[a] | status[b];
        int is_plain = (status[a] & status[b] & (MOVABLE | STARTED)) == (MOVABLE | STARTED) && !(either & LAGGING);
        int is_seed = !is_plain && note_bodies(world, contact, dt);
        if (status[a] & MOVABLE) {
            if (frames[a].inverse_mass != frames[b].inverse_mass || either & JOINTED) {
                world->survey.any_uneven |= are_uneven(world, a, b);
            }
            uint32_t bits = last_impulse_of(contact) > 0 ? CROWDED | SUPPORTED : CROWDED;
            status[a] |= bits;
            status[b] |= bits;
        }
        if (is_seed || contact->restitution > 0) {
            PUSH(world->impacts.seeds, index);
        }
        entry->index = index;
        entry->a = a;
        entry->b = b;
        entry->has_two_points = flags & TWO_POINTS;
        entry->is_speculative = (least_gap(contact) > 0) & !(flags & TOUCHING);
        entry++;
    }
    world->solver.contacts.count = count ? (int)(entry - world->solver.contacts.items) : 0;
}

/* The path that a body would take at its present velocity. */
INLINE Path path_ahead(const World *world, int slot, double dt)
{
    Path path = path_of(world, slot);
    path.shift = times(velocity_of(world, slot).linear, dt);
    path.turn = velocity_of(world, slot).angular * dt;
    return path;
}

/* Whether two pieces would pass each other untouched, though they head into the plane between them. */
static int is_near_miss(World *world, const ContactRow *contact, double dt)
{
    const Collider *a = collider_with(world, contact->a, contact->key_a);
    const Collider *b = collider_with(world, contact->b, contact->key_b);
    if (!a || !b) {
        return 0;
    }
    Path path_a = path_ahead(world, contact->a, dt);
    Path path_b = path_ahead(world, contact->b, dt);
    double unit = world->settings->unit;
    Tolerances tolerances = {.target = -TOUCH_DEPTH * unit, .latest = 1};
    Impact impact;
    return time_of_impact(a->piece, &path_a, b->piece, &path_b, unit, tolerances, &impact) == CLEAR;
}

/* How much faster the quicker of a contact's two points closes than a point that has this lever about body a. */
static double corner_speed(const World *world, const ContactRow *contact, double lever)
{
    double turning = velocity_of(world, contact->a).angular - velocity_of(world, contact->b).angular;
    return most(turning * (contact->lever_0 - lever), turning * (contact->lever_1 - lever));
}

/* Whether a loose body comes fast at a static or a far heavier one, from so far that a sweep would stop it. */
static int lands_fast(const World *world, const ContactRow *contact, double closing, double dt)
{
    double unit = world->settings->unit;
    int comes_fast = closing * dt > FAST * unit && least_gap(contact) > PARTING * unit;
    if (!comes_fast || is_either_jointed(world, contact->a, contact->b)) {
        return 0;
    }
    return is_movable(world, contact->a) ? are_uneven(world, contact->a, contact->b)
                                         : world->bodies[contact->a].motion == STATIC;
}

static int will_bounce(const World *world, const ContactRow *contact, Vec normal, double closing)
{
    double threshold = most(world->settings->bounce_speed, SETTLED_SPEED * world->settings->unit);
    return contact->restitution != 0 && arrives_at(world, contact, normal, closing, least_gap(contact), threshold);
}

/* Whether the solvers must leave a speculative contact alone. They would stop its pieces dead at the plane between
 * them, and that is wrong in three cases:
 *
 *   - A near miss, in which the pieces would never touch.
 *   - A bounce, whose speed would be lost. That is left to a sweep. But a sweep would open a joint, so a jointed body
 *     is stopped all the same, and is given its `rebound` afterwards.
 *   - A fast landing. That is left to a sweep too, since only an impact solves the two sides of a seam together. */
static int skips_speculation(World *world, ContactRow *contact, double dt)
{
    int is_jointed = is_either_jointed(world, contact->a, contact->b);
    Vec normal = normal_of(world, contact);
    Vec point = contact_point(world, contact);
    Vec arm_a = sub(point, frame_of(world, contact->a)->pose.point);
    Vec arm_b = sub(point, frame_of(world, contact->b)->pose.point);
    Vec velocity =
        sub(velocity_at(velocity_of(world, contact->a), arm_a), velocity_at(velocity_of(world, contact->b), arm_b));
    double closing = dot(velocity, normal);

    int would_be_stopped = SPECULATION_REACH * closing * dt > least_gap(contact);
    int slides_past = fabs(cross(velocity, normal)) * dt > MARGIN / 2 * world->settings->unit;
    if (would_be_stopped && slides_past && is_near_miss(world, contact, dt)) {
        return 1;
    }
    if (contact->restitution > 0 && contact->flags & TWO_POINTS && !is_jointed) {
        closing += corner_speed(world, contact, cross(arm_a, normal));
    }
    if (!lands_fast(world, contact, closing, dt) && !will_bounce(world, contact, normal, closing)) {
        return 0;
    }
    if (is_jointed) {
        contact->rebound = contact->restitution * closing;
        return 0;
    }
    if (is_movable(world, contact->a)) {
        world->status.items[contact->a] |= MUST_SWEEP;
    }
    world->status.items[contact->b] |= MUST_SWEEP;
    return 1;
}

/* Whether a jointed body and a loose one are about to hit hard, or did so in the last engine step, which the flag
 * STRUCK remembers. Stopped by itself, the jointed one would be thrown back by the rest of its figure. */
static int strikes_figure(World *world, const SolverContact *entry)
{
    ContactRow *contact = &world->contacts.items[entry->index];
    int has_hit = contact->flags & STRUCK;
    contact->flags &= ~STRUCK;
    int is_just_one_jointed = (status_of(world, entry->a) ^ status_of(world, entry->b)) & JOINTED;
    if (!is_just_one_jointed) {
        return 0;
    }
    int will_hit = entry->is_speculative && closes_hard(world, contact) &&
                   least_gap(contact) * world->steps_a_second < head_on_speed(world, contact);
    if (will_hit) {
        contact->flags |= STRUCK;
    }
    return will_hit || has_hit;
}

/* The mass that a movable body has behind it. */
static double figure_mass_of(const World *world, int slot)
{
    return is_anchored(world, slot) ? INFINITY : mass_with_figure(world, slot);
}

/* The contact solver sees only the two bodies that touch, so a car would sink on its light wheels. So the direct solver
 * takes a jointed body's contacts with walls, and those in which the masses on both sides would crush the lighter body.
 * It also takes those of a body that rolls alone, since only its rows follow the roll. */
static int needs_direct_solver(World *world, const SolverContact *entry)
{
    int a = entry->a;
    int b = entry->b;
    if (!((status_of(world, a) | status_of(world, b)) & (JOINTED | ROLLING))) {
        return 0;
    }
    if (strikes_figure(world, entry)) {
        return 1;
    }
    if (!is_movable(world, a)) {
        return status_of(world, b) & JOINTED || rolls_alone(world, b);
    }
    if (!is_either_jointed(world, a, b)) {
        return 0;
    }
    double lighter_mass = 1 / most(frame_of(world, a)->inverse_mass, frame_of(world, b)->inverse_mass);
    return least(figure_mass_of(world, a), figure_mass_of(world, b)) > HEAVY_RATIO * lighter_mass;
}

/* Keeps in the solver's `contacts` those for the contact solver, and moves those for the direct solver to its
 * `direct_contacts`. Both stay in the world's order. */
void assign_contacts(World *world, double dt)
{
    Solver *solver = &world->solver;
    const uint32_t *status = world->status.items;
    SolverContact *kept = solver->contacts.items;
    int kept_count = 0;
    solver->direct_contacts.count = 0;
    EACH(entry, solver->contacts) {
        if (!entry->is_speculative && !((status[entry->a] | status[entry->b]) & (JOINTED | ROLLING))) {
            kept[kept_count++] = *entry;
            continue;
        }
        ContactRow *contact = &world->contacts.items[entry->index];
        /* An impact may have made it touch since it was gathered. */
        int is_still_apart = entry->is_speculative && !(contact->flags & TOUCHING);
        if (is_still_apart && skips_speculation(world, contact, dt)) {
            clear_warm_start(contact);
        } else if (needs_direct_solver(world, entry)) {
            APPEND(world->failed, solver->direct_contacts, *entry);
        } else {
            kept[kept_count] = *entry;
            kept_count++;
        }
    }
    solver->contacts.count = kept_count;
}

/* A contact that a solver has pushed with touches, even if its pieces are apart again by the end of the step. */
void report_push(World *world, ContactRow *contact, double impulse)
{
    if (!(contact->flags & TOUCHING)) {
        begin_touch(world, contact, world->starts.items[contact->a].velocity, world->starts.items[contact->b].velocity);
    }
    report_impulse(world, contact, impulse);
}
