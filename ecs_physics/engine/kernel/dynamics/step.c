/* A step, from top to bottom. It calls no Python and keeps no global state.
 *
 * A stage that runs out of memory, or finds too many pairs, sets `failed` and leaves the world consistent. The later
 * stages are then left out, and the step is taken back. */
#include "characters/stage.h"
#include "collision/broadphase.h"
#include "collision/narrowphase.h"
#include "collision/sweep.h"
#include "collision/touches.h"
#include "dynamics/bundles.h"
#include "dynamics/fields.h"
#include "dynamics/goals.h"
#include "dynamics/impacts.h"
#include "dynamics/integration.h"
#include "dynamics/joints.h"
#include "dynamics/late_hits.h"
#include "dynamics/loads.h"
#include "dynamics/shorthand.h"
#include "dynamics/sleep.h"
#include "dynamics/solver.h"
#include "dynamics/solver_contacts.h"

static void forget_last_step(World *world)
{
    world->failed = 0;
    world->queries.is_listed = 0;
    world->forest.sensor_searches = 0;
    world->loaded.count = 0;
    world->events.reports.count = 0;
    world->events.began.count = 0;
    world->events.ended.count = 0;
    world->events.late_hits.count = 0;
    world->events.broken.count = 0;
    world->events.runaways.count = 0;
}

/* Finds the contacts of the bodies that were spawned, moved or changed since the last step. */
static void collide_disturbed(World *world, double dt)
{
    /* Python sets a velocity without telling the kernel. */
    EACH(slot, world->active) {
        world->motions.items[*slot].velocity = twist(world->bodies[*slot].velocity, world->bodies[*slot].spin);
    }
    EACH(slot, world->figures.bodies) {
        if (is_movable(world, *slot)) {
            look_ahead(world, *slot, dt);
            fit_boxes(world, *slot, dt);
        }
    }
    if (!world->failed) {
        find_pairs(world);
    }
    if (!world->failed) {
        collide(world, dt, /* only_disturbed */ 1);
    }
}

/* Brings the caches up to date with what was changed since the last step. */
static void take_in_changes(World *world)
{
    forget_last_step(world);
    update_caches(world);
    update_joints(world);
    cast_characters(world);
}

/* Does the same for the contacts. */
static void catch_up(World *world, double dt)
{
    update_watchers(world);
    if (!world->failed) {
        partition_contacts(world);
    }
    if (world->settings->disturbed_at == world->settings->tick) {
        collide_disturbed(world, dt);
    }
    if (!world->failed) {
        wake_touched(world);
    }
}

/* Keeps what a runaway body has spread to its contacts and joints from reaching the next step. */
static void forget_impulses(World *world)
{
    BodyNotes *notes = world->notes.items;
    int ran_away = new_mark(world);
    EACH(slot, world->events.runaways) {
        notes[*slot].mark = ran_away;
    }
    EACH(contact, world->contacts) {
        if (notes[contact->a].mark == ran_away || notes[contact->b].mark == ran_away) {
            clear_warm_start(contact);
            contact->impulse = 0;
            contact->rebound = 0;
        }
    }
    EACH(index, world->figures.joints) {
        JointRow *joint = &world->joints[*index];
        if (notes[joint->a].mark != ran_away && notes[slot_of_b(world, joint)].mark != ran_away) {
            continue;
        }
        clear_forces(joint);
        for (int i = 0; i < joint->constraint_count; i++) {
            ConstraintRow *constraint = &constraints_of(world, *index)[i];
            constraint->impulse = 0;
            constraint->stiffening = 0;
            constraint->last_stiffening = 0;
        }
    }
    EACH(report, world->events.reports) {
        if (!(report->touch.impulse < INFINITY)) {
            report->touch.impulse = 0;
        }
    }
}

/* Lists the contacts to solve, and gives their bodies and the jointed ones the velocities that they start with. */
static void start_engine_step(World *world, double dt, int is_first)
{
    EACH(slot, world->active) {
        world->status.items[*slot] &= LASTING;
    }
    world->survey.any_raised = 0;
    world->solver.effort = 1;
    /* A large figure's own order jumps about in memory. */
    const Ints *slots = 2 * world->figures.bodies.count > world->active.count ? &world->active : &world->figures.bodies;
    EACH(slot, *slots) {
        if (is_active(world, *slot) &&
            (status_of(world, *slot) & JOINTED || first_joint_edge(world, *slot) != NO_INDEX)) {
            start_body(world, *slot, dt);
        }
    }
    world->fields.immersions.count = 0;
    if (world->fields.colliders.count) {
        apply_fields(world, dt);
    }
    gather_contacts(world, dt, is_first);

    /* A change of velocity since the last step may have brought impacts about. */
    if (world->impacts.seeds.count && !world->failed) {
        resolve_impacts(world, dt);
        EACH(slot, world->active) {
            if (status_of(world, *slot) & STARTED) {
                world->starts.items[*slot].velocity = velocity_of(world, *slot);
            }
        }
    }
    if (is_first) {
        EACH(slot, world->loaded) {
            kick_body(world, *slot);
        }
    }
}

/* Moves the bodies that have been solved, sweeps them, and finds the contacts and the impacts at the new poses. */
static void finish_engine_step(World *world, double dt, int is_first)
{
    if (!world->failed) {
        prefetch_some(&world->prefetches);
        move_bodies(world, dt, is_first);
    }
    if (!world->failed) {
        find_pairs(world);
    }
    if (!world->failed) {
        prefetch_some(&world->prefetches);
        sweep_bodies(world, dt);
    }
    if (!world->failed) {
        partition_contacts(world);
    }
    if (!world->failed) {
        collide(world, dt, /* only_disturbed */ 0);
    }
    if (!world->failed) {
        wake_touched(world);
    }
    if (!world->failed) {
        prefetch_some(&world->prefetches);
        resolve_impacts(world, dt);
    }
    if (world->events.runaways.count) {
        forget_impulses(world);
    }
}

INLINE double engine_step_of(const World *world, double dt)
{
    return dt / world->settings->engine_steps;
}

/* A step is one or more engine steps. This takes the one that has a number, in each world that has it still to take.
 * Returns whether any had. */
static int take_engine_step(World *const *worlds, int count, double dt, int number)
{
    World *going[MOST_LANES];
    int first_hits[MOST_LANES];
    int going_count = 0;
    for (int i = 0; i < count; i++) {
        World *world = worlds[i];
        if (number >= world->settings->engine_steps || world->failed || world->events.runaways.count) {
            continue;
        }
        double engine_dt = engine_step_of(world, dt);
        start_engine_step(world, engine_dt, /* is_first */ number == 0);
        first_hits[going_count] = world->events.reports.count;
        going[going_count++] = world;
        if (!world->failed) {
            foresee_late_hits(world, engine_dt);
            solve(world, engine_dt);
        }
    }
    if (!going_count) {
        return 0;
    }
    solve_waiting_figures(going, going_count);
    for (int i = 0; i < going_count; i++) {
        confirm_late_hits(going[i], first_hits[i]);
        finish_engine_step(going[i], engine_step_of(going[i], dt), /* is_first */ number == 0);
    }
    return 1;
}

/* Undoes a step that has failed. The bodies go back to where they were, and the next step finds their contacts anew. */
static void take_back(World *world)
{
    int64_t tick = world->settings->tick;
    EACH(slot, world->active) {
        BodyRow *body = &world->bodies[*slot];
        if (body->moved_at != tick + 1) {
            continue;
        }
        Twist velocity = keeps_step_velocity(world, is_loaded(body)) ? world->notes.items[*slot].step_velocity
                                                                     : world->starts.items[*slot].velocity;
        body->position = body->previous_position;
        body->angle = body->previous_angle;
        body->rotation = rotation_by(body->angle);
        body->velocity = velocity.linear;
        body->spin = velocity.angular;
        body->moved_at = 0;
        body->disturbed_at = tick;
        world->settings->disturbed_at = tick;
        outdate_body(world, *slot);
    }
    recount_touches(world);
    world->events.began.count = 0;
    world->events.ended.count = 0;
    world->events.late_hits.count = 0;
    world->events.runaways.count = 0;
}

static void start_step(World *world, double dt)
{
    WorldRow *settings = world->settings;
    ASSERT(dt > 0 && settings->engine_steps >= 1);
    world->steps_a_second = 1 / dt;
    take_in_changes(world);
    if (settings->arrives_at > settings->tick) {
        head_for_goals(world);
    }
    if (world->fields.are_outdated || world->fields.colliders.count || settings->field_count) {
        update_fields(world);
    }
    if (!world->failed) {
        move_characters(world, dt);
    }
    catch_up(world, engine_step_of(world, dt));
    world->events.early_reports = world->events.reports.count;
    world->spent.count = 0;
    if (!world->failed) {
        start_joints(world);
    }
}

static void finish_step(World *world, double dt)
{
    WorldRow *settings = world->settings;
    if (!world->failed) {
        settle_touches(world);
    }
    if (world->failed) {
        take_back(world);
        take_back_characters(world);
        return;
    }
    use_up_loads(world);
    settings->tick++;
    settings->last_step = dt;
    if (settings->sleep) {
        fall_asleep(world, dt);
    }
    finish_characters(world);
    if (settings->arrives_at >= settings->tick) {
        stop_at_goals(world);
    }
    break_joints(world);
    world->failed = 0; /* Bodies that lacked the memory to fall asleep stay awake. */
}

/* Steps up to MOST_LANES worlds, just as one after another would be. Their like figures can then share bundles. */
void step_worlds(World *const *worlds, int count, double dt)
{
    ASSERT(count <= MOST_LANES);
    for (int i = 0; i < count; i++) {
        start_step(worlds[i], dt);
    }
    int number = 0;
    while (take_engine_step(worlds, count, dt, number)) {
        number++;
    }
    for (int i = 0; i < count; i++) {
        finish_step(worlds[i], dt);
    }
}

void step_world(World *world, double dt)
{
    step_worlds(&world, 1, dt);
}

/* Finds the contacts of a state that has only its touches. Nothing moves, and no touch begins or ends. Every body must
 * be awake and disturbed, and those that have been at rest for long enough fall asleep. */
void find_contacts_afresh(World *world)
{
    take_in_changes(world);
    catch_up(world, 0);
    EACH(contact, world->contacts) {
        if (!(contact->flags & (PASSING | GHOST)) && least_gap(contact) <= PARTING * world->settings->unit) {
            contact->flags |= TOUCHING;
        }
    }
    recount_touches(world);
    if (world->settings->sleep && !world->failed) {
        fall_asleep(world, 0);
    }
    if (world->failed == TOO_MANY_PAIRS) {
        world->failed = 0; /* A restore must not fail, so that is left to the next step. */
    }
}
