/* A step, from top to bottom. It calls no Python and keeps no global state. */
#include "collision/broadphase.h"
#include "collision/narrowphase.h"
#include "collision/sweep.h"
#include "collision/touches.h"
#include "dynamics/impacts.h"
#include "dynamics/integration.h"
#include "dynamics/joints.h"
#include "dynamics/loads.h"
#include "dynamics/sleep.h"
#include "dynamics/solver.h"

/* Each stage leaves the world consistent if memory runs out in it, and the later ones are then left out. */
#define THEN(stage) \
    do { \
        if (!world->failed) stage; \
    } while (0)

/* Brings the caches up to date, and the contacts of the bodies that were changed since the last step. */
static void catch_up(World *world, double dt)
{
    world->queries.is_listed = world->forest.sensor_searches = 0;
    world->failed = world->events.reports.count = world->loaded.count = world->events.began.count =
        world->events.ended.count = world->events.broken.count = world->events.runaways.count = 0;
    update_caches(world);
    update_joints(world);
    update_watchers(world);
    THEN(partition_contacts(world));
    if (world->settings->disturbed_at == world->settings->tick) {
        /* Python sets a velocity without telling the kernel. */
        EACH(slot, world->active) {
            world->motions.items[*slot].velocity = twist(world->bodies[*slot].velocity, world->bodies[*slot].spin);
        }
        EACH(slot, world->figures.bodies) {
            if (!(world->status.items[*slot] & MOVABLE)) {
                continue;
            }
            look_ahead(world, *slot, dt);
            fit_boxes(world, *slot, dt);
        }
        THEN(find_pairs(world));
        THEN(collide(world, dt, 1));
    }
    THEN(wake_touched(world));
}

/* What a runaway body has spread to its contacts and joints must not reach the next step. */
static void forget_impulses(World *world)
{
    int mark = new_mark(world);
    EACH(slot, world->events.runaways) {
        world->notes.items[*slot].mark = mark;
    }
    EACH(c, world->contacts) {
        if (world->notes.items[c->a].mark == mark || world->notes.items[c->b].mark == mark) {
            c->impulse_0 = c->impulse_1 = c->friction_impulse = c->impulse = c->rebound = 0;
        }
    }
    EACH(index, world->figures.joints) {
        JointRow *joint = &world->joints[*index];
        if (world->notes.items[joint->a].mark != mark && world->notes.items[slot_of_b(world, joint)].mark != mark) {
            continue;
        }
        joint->force = joint->effort = 0;
        for (ConstraintRow *row = constraints_of(world, *index), *end = row + joint->constraint_count; row < end;
             row++) {
            row->impulse = row->stiffening = row->last_stiffening = 0;
        }
    }
    EACH(report, world->events.reports) {
        if (!(report->touch.impulse < INFINITY)) {
            report->touch.impulse = 0;
        }
    }
}

static void engine_step(World *world, double dt, int first)
{
    EACH(slot, world->active) {
        world->status.items[*slot] &= LASTING;
    }
    world->survey.any_raised = 0;
    world->solver.effort = 1;
    EACH(slot, world->figures.bodies) {
        if (world->status.items[*slot] & ACTIVE) {
            start_body(world, *slot, dt);
        }
    }
    gather_contacts(world, dt, first);
    if (world->impacts.seeds.count && !world->failed) {
        resolve_impacts(world, dt); /* Those that a change of velocity since the last step has brought about. */
        EACH(slot, world->active) {
            if (world->status.items[*slot] & STARTED) {
                world->starts.items[*slot].velocity = world->motions.items[*slot].velocity;
            }
        }
    }
    if (first) {
        EACH(slot, world->loaded) {
            kick_body(world, *slot);
        }
    }
    THEN(solve(world, dt));
    THEN(move_bodies(world, dt, first));
    THEN(find_pairs(world));
    THEN(sweep_bodies(world, dt));
    THEN(partition_contacts(world));
    THEN(collide(world, dt, 0));
    THEN(wake_touched(world));
    THEN(resolve_impacts(world, dt));
    if (world->events.runaways.count) {
        forget_impulses(world);
    }
}

/* After a failure: the bodies go back to where they were, and the next step finds their contacts anew. */
static void take_back(World *world)
{
    int64_t tick = world->settings->tick;
    EACH(slot, world->active) {
        BodyRow *body = &world->bodies[*slot];
        if (body->moved_at != tick + 1) {
            continue;
        }
        Twist velocity = world->settings->engine_steps > 1 || is_loaded(body) ? world->notes.items[*slot].step_velocity
                                                                              : world->starts.items[*slot].velocity;
        body->position = body->previous_position, body->angle = body->previous_angle,
        body->rotation = rotation_by(body->angle);
        body->velocity = velocity.linear, body->spin = velocity.angular;
        body->moved_at = 0;
        body->disturbed_at = world->settings->disturbed_at = tick;
        outdate_body(world, *slot);
    }
    recount_touches(world);
    world->events.began.count = world->events.ended.count = world->events.runaways.count = 0;
}

/* The passes are touches that the caller has found for this step, already in the order of events. */
void step_world(World *world, double dt, const TouchRow *passes, int pass_count)
{
    WorldRow *settings = world->settings;
    world->steps_a_second = 1 / dt;
    catch_up(world, dt / settings->engine_steps);
    world->events.early_reports = world->events.reports.count;
    THEN(start_joints(world));
    for (int i = 0; i < settings->engine_steps && !world->failed && !world->events.runaways.count; i++) {
        engine_step(world, dt / settings->engine_steps, i == 0);
    }
    for (int i = 0; i < pass_count; i++) {
        APPEND(world->failed, world->events.reports, (Report){passes[i], 0, PASS});
    }
    THEN(settle_touches(world));
    if (world->failed) {
        take_back(world);
        return;
    }
    use_up_loads(world);
    settings->tick++;
    if (settings->sleep) {
        fall_asleep(world, dt);
    }
    break_joints(world);
    world->failed = 0; /* Bodies that lacked the memory to fall asleep stay awake. */
}

/* For a state that has touches but no contacts. Every body must be awake and disturbed, and those that have been at
 * rest for long enough fall asleep. Nothing moves, and no touch begins or ends. */
void find_contacts_afresh(World *world)
{
    catch_up(world, 0);
    EACH(c, world->contacts) {
        if (!(c->flags & (PASSING | GHOST)) && least_gap(c) <= PARTING * world->settings->unit) {
            c->flags |= TOUCHING;
        }
    }
    recount_touches(world);
    if (world->settings->sleep) {
        THEN(fall_asleep(world, 0));
    }
    if (world->failed == TOO_MANY_PAIRS) {
        world->failed = 0; /* A restore must not fail, so that is left to the next step. */
    }
}
