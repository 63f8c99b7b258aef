/* Puts the islands to sleep that have come to rest. Here an island is all the movable bodies that solid contacts and
 * joints tie together.
 *
 * A body is *idle* while it is slower than IDLE_SPEED and nothing drives it. An island falls asleep once all its bodies
 * have been idle for IDLE_TIME, unless it is only slow: that is, if it is gaining speed or is in free flight. */
#include "collision/broadphase.h"
#include "dynamics/disjoint_sets.h"
#include "dynamics/fields.h"
#include "dynamics/fluids.h"
#include "dynamics/joints.h"
#include "dynamics/shorthand.h"
#include "dynamics/sleep.h"

/* Whether a move in this time has no more energy than one at the idle speed. */
static int is_slow(const World *world, const BodyRow *body, Twist move, double time)
{
    double limit = IDLE_SPEED * world->settings->unit * time;
    return square_speed(body, move) <= limit * limit;
}

/* A body's last move counts as well as its velocity, since a push-out shows in no velocity. */
static int is_moving(const World *world, const BodyRow *body, double dt)
{
    if (!is_slow(world, body, twist(body->velocity, body->spin), 1)) {
        return 1;
    }
    Twist move = twist(sub(body->position, body->previous_position), body->angle - body->previous_angle);
    return body->moved_at == world->settings->tick && !is_slow(world, body, move, dt);
}

/* Returns whether any body has now been idle for long enough. */
static int count_idle_time(World *world, double dt)
{
    int any_ready = 0;
    EACH(slot, world->active) {
        BodyRow *body = &world->bodies[*slot];
        if (body->motion != DYNAMIC) {
            continue;
        }
        if (dt > 0) {
            body->idle = is_moving(world, body, dt) ? 0 : body->idle + dt;
        }
        any_ready |= body->idle >= IDLE_TIME;
    }
    return any_ready;
}

/* A solid contact or a joint. */
typedef struct {
    int a, b;
    int holds;     /* It is not just a contact that is about to touch. */
    int is_driven; /* A belt or a motor drives its bodies. */
} Tie;

/* A body that something drives is not at rest, however slowly it moves. */
INLINE void note_tie(World *world, int slot, int other, Tie tie)
{
    if (!is_movable(world, slot)) {
        return;
    }
    int is_with_wall = !is_movable(world, other);
    if (tie.is_driven || (is_with_wall && keeps_others_awake(world, other))) {
        world->bodies[slot].idle = 0;
    }
    if (is_with_wall) {
        world->notes.items[slot].is_held |= tie.holds;
    }
}

INLINE void tie_together(World *world, Tie tie)
{
    note_tie(world, tie.a, tie.b, tie);
    note_tie(world, tie.b, tie.a, tie);
    if (is_movable(world, tie.a) && is_movable(world, tie.b)) {
        unite(world->sleep.parents.items, tie.a, tie.b);
    }
}

static void find_islands(World *world)
{
    EACH(slot, world->active) {
        BodyNotes *notes = &world->notes.items[*slot];
        world->sleep.parents.items[*slot] = *slot;
        notes->gain = 0;
        notes->loss = 0;
        notes->is_held = 0;
    }
    EACH(contact, world->contacts) {
        if (!(contact->flags & (SENSOR_A | SENSOR_B))) {
            int holds = (contact->flags & TOUCHING) != 0;
            Tie tie = {.a = contact->a, .b = contact->b, .holds = holds, .is_driven = holds && contact->slip != 0};
            tie_together(world, tie);
        }
    }
    EACH(index, world->figures.joints) {
        const JointRow *joint = &world->joints[*index];
        Tie tie = {.a = joint->a, .b = slot_of_b(world, joint), .holds = 1, .is_driven = joint->driving};
        tie_together(world, tie);
    }
}

/* The notes of the body that stands for an active body's island. */
INLINE BodyNotes *root_of(World *world, int slot)
{
    return &world->notes.items[root_in(world->sleep.parents.items, slot)];
}

/* Whether a body would go on moving if nothing held it. */
static int is_in_flight(const World *world, const BodyRow *body)
{
    double limit = DRIFT_SPEED * world->settings->unit;
    Twist undamped =
        twist(body->linear_damping == 0 ? body->velocity : vec(0, 0), body->angular_damping == 0 ? body->spin : 0);
    int falls = !is_zero(times(gravity_around(world->settings, body), body->gravity_scale));
    return falls || square_speed(body, undamped) > limit * limit;
}

/* Notes in its island's root how much energy a body has gained or lost in the last engine step. */
static void note_energy(World *world, int slot, BodyNotes *root)
{
    const BodyRow *body = &world->bodies[slot];
    double before = square_speed(body, world->starts.items[slot].velocity);
    double now = square_speed(body, twist(body->velocity, body->spin));
    double gain = (now - before) / body->inverse_mass;
    double dust = NEGLIGIBLE * world->settings->unit;
    if (now > dust * dust && now > before * (1 + NEGLIGIBLE)) {
        root->gain = most(root->gain, gain);
    }
    root->loss = most(root->loss, -gain);
}

/* Marks the roots of the islands that are not at rest, however slow they are. An island is gaining speed if the body
 * whose energy changed most in the last engine step gained. It is in free flight if no wall and no fluid holds it. */
static void mark_slow_movers(World *world, int restless, double dt)
{
    EACH(slot, world->active) {
        if (is_movable(world, *slot)) {
            BodyNotes *root = root_of(world, *slot);
            note_energy(world, *slot, root);
            root->is_held |= world->notes.items[*slot].is_held;
            root->is_held |= status_of(world, *slot) & IMMERSED && floats_at_rest(world, *slot, dt);
        }
    }
    EACH(slot, world->active) {
        if (is_movable(world, *slot)) {
            BodyNotes *root = root_of(world, *slot);
            int is_adrift = status_of(world, *slot) & IMMERSED;
            if (root->gain > root->loss ||
                (!root->is_held && (is_adrift || is_in_flight(world, &world->bodies[*slot])))) {
                root->mark = restless;
            }
        }
    }
}

/* Lists the bodies of the islands that are at rest, in the order of their slots. */
static void find_sleepers(World *world, Ints *sleepers, double dt)
{
    int restless = new_mark(world);
    if (dt > 0) {
        mark_slow_movers(world, restless, dt);
    }
    EACH(slot, world->active) {
        if (world->bodies[*slot].idle < IDLE_TIME) {
            root_of(world, *slot)->mark = restless;
        }
    }
    sleepers->count = 0;
    EACH(slot, world->active) {
        if (is_movable(world, *slot) && root_of(world, *slot)->mark != restless) {
            PUSH(*sleepers, *slot);
        }
    }
    sort_ints(sleepers->items, sleepers->count);
}

/* Adds a body at the end of its island's ring. An island's root has the mark once its ring has been begun. */
static void join_ring(World *world, int slot, int mark)
{
    int root = root_in(world->sleep.parents.items, slot);
    int *ring_end = &world->sleep.ring_ends.items[root];
    ASSERT(world->bodies[slot].next_sleeper == NO_BODY);
    if (world->notes.items[root].mark == mark) {
        world->bodies[slot].next_sleeper = world->bodies[*ring_end].next_sleeper;
        world->bodies[*ring_end].next_sleeper = slot;
    } else {
        world->bodies[slot].next_sleeper = slot;
        world->notes.items[root].mark = mark;
    }
    *ring_end = slot;
}

/* This follows a step of the length dt. With a dt of 0, only the bodies' stored times at rest count. */
void fall_asleep(World *world, double dt)
{
    if (!count_idle_time(world, dt)) {
        return;
    }
    find_islands(world);
    Ints *sleepers = &world->sleep.newly_asleep;
    if (!RESERVE(world->failed, *sleepers, world->active.count)) {
        return;
    }
    find_sleepers(world, sleepers, dt);
    int mark = new_mark(world);
    EACH(slot, *sleepers) {
        BodyRow *body = &world->bodies[*slot];
        join_ring(world, *slot, mark);
        body->velocity = vec(0, 0);
        body->spin = 0;
        body->lag = 0;
        update_status(world, *slot);
        load_body(world, *slot);
        fit_boxes(world, *slot, 0);
        ASSERT(is_asleep(world, *slot));
    }
}
