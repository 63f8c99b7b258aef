/* An encounter is a time at which two dynamic pieces meet, if they would go on to pass each other or to overlap by more
 * than their leeway. This file finds them, and `yielding.c` settles them. Each round settles the earliest encounter of
 * each body, and sweeps the changed paths against the walls. The next looks at those paths again. */
#include "collision/encounters.h"

#include "collision/broadphase.h"
#include "collision/sweep.h"
#include "collision/yielding.h"
#include "dynamics/joints.h"

/* Two pieces on their paths. */
typedef struct {
    const Collider *a, *b;
    Path path_a, path_b;
    double thickness; /* The inner radius of the smaller body. */
    double unit;
} Course;

static double separation_at(const Course *course, double time, Vec *normal)
{
    Corner room[MAX_CORNERS];
    Hull a, b;
    Pose pose = pose_at(&course->path_a, time);
    hulls_of(course->a->piece, course->b->piece, course->unit, &a, &b);
    double gap = separation(a, placed_hull(b, relative(pose, pose_at(&course->path_b, time)), room), normal);
    *normal = turned(*normal, pose.rotation);
    return gap;
}

/* Finds when the pieces are between half of a depth and all of it deeper than a level. A corner that swings close by
 * leaves that undecided. They are then followed in strides of their thickness, and are stopped where those run out. */
static int reach_depth(const Course *course, double level, double depth, Impact *impact)
{
    const PieceRow *a = course->a->piece, *b = course->b->piece;
    Tolerances limits = {.near = -INFINITY, .target = level - depth, .enough = level - depth / 2, .latest = 1};
    int outcome = time_of_impact(a, &course->path_a, b, &course->path_b, course->unit, limits, impact);
    if (outcome == UNDECIDED) {
        limits.target = level - course->thickness;
        limits.more_advances = MOST_STRIDES;
        outcome = time_of_impact(a, &course->path_a, b, &course->path_b, course->unit, limits, impact);
    }
    if (outcome == UNDECIDED) {
        impact->gap = separation_at(course, impact->time, &impact->normal);
    }
    return outcome != CLEAR;
}

/* Pieces that start in contact are the solver's to hold. They are stopped only on their way much deeper, as a spin or a
 * changed path can take them. Those that start deep in each other must be free to come out at any side. */
static int sinks_in(const World *world, const Course *course, double gap, double leeway, Impact *impact)
{
    int is_changed =
        (world->status.items[course->a->body] | world->status.items[course->b->body]) & (BACKED | REROUTED);
    double level = least(gap, 0), depth = is_changed ? leeway : PRESSED_LEEWAY * course->thickness;
    double room = course->thickness + level; /* Any deeper, and it may be through. */
    return room > 0 && reach_depth(course, level, least(depth, room / 2), impact);
}

static int runs_in(const Course *course, double leeway, double depth, Impact *impact)
{
    if (!reach_depth(course, 0, depth, impact)) {
        return 0;
    }
    Vec normal;
    double last_gap = separation_at(course, 1, &normal);
    return last_gap > 0 || last_gap < -leeway || dot(normal, impact->normal) < SAME_FACE;
}

/* Whether a sweep has put a body on a dynamic one that is far heavier than the body that it may now be pressed into. */
static int is_driven_into(const World *world, int slot, int other)
{
    const Backing *backing = &world->notes.items[slot].backing;
    return world->status.items[slot] & BACKED && backing->mass < STILL_MASS &&
           backing->mass > FAR_HEAVIER * mass_with_figure(world, other);
}

static double leeway_of(const World *world, int a, int b, double thickness)
{
    uint32_t either = world->status.items[a] | world->status.items[b];
    uint32_t both = world->status.items[a] & world->status.items[b];
    if (either & BULLET) {
        return least(SWEEP_DEPTH * world->settings->unit, LIVELY_LEEWAY * thickness);
    }
    if (either & BACKED && (is_driven_into(world, a, b) || is_driven_into(world, b, a))) {
        return leeway_for(world, thickness, 1);
    }
    if (both & (COUPLED | JOINTED)) {
        return PRESSED_LEEWAY * thickness;
    }
    return leeway_for(world, thickness, either & LIVELY);
}

/* Whether a body still ends its step where it was put on another. */
static int rides_on(const World *world, int slot, int other)
{
    const BodyNotes *notes = world->notes.items;
    return world->status.items[slot] & BACKED && notes[slot].backing.carrier == other &&
           notes[slot].backing.revisions == notes[slot].revision + notes[other].revision;
}

static void look_for_encounter(World *world, const Pair *pair)
{
    const Frame *a = &world->frames.items[pair->a], *b = &world->frames.items[pair->b];
    Twist of_a = world->motions.items[pair->a].shift, of_b = world->motions.items[pair->b].shift;
    double thickness = thickness_between(world, pair->a, pair->b), unit = world->settings->unit;
    if (world->status.items[pair->a] & world->status.items[pair->b] & JOINTED) {
        thickness *= JOINTED_LEEWAY; /* To stop a figure in the middle of its turns opens its joints a little. */
    }
    double leeway = leeway_of(world, pair->a, pair->b, thickness);
    double travel =
        length_of(sub(of_a.linear, of_b.linear)) + (fabs(of_a.angular) * a->reach + fabs(of_b.angular) * b->reach);
    if (!(travel > leeway) || share_a_figure(world, pair->a, pair->b) || rides_on(world, pair->a, pair->b) ||
        rides_on(world, pair->b, pair->a)) {
        return;
    }
    Course course = {
        .a = &world->colliders.items[pair->collider_a],
        .b = &world->colliders.items[pair->collider_b],
        .path_a = path_of(world, pair->a),
        .path_b = path_of(world, pair->b),
        .thickness = thickness,
        .unit = unit,
    };
    if (course.a->piece->sensor || course.b->piece->sensor) {
        return;
    }
    uint32_t status_a = world->status.items[pair->a], status_b = world->status.items[pair->b];
    /* One that is sunk in a floor of loose bodies must not stop at the next of them. */
    double depth = least(((status_a | status_b) & COUPLED ? MARGIN / 2 : SWEEP_DEPTH) * unit, leeway / 2);
    Impact impact;
    double gap = separation_at(&course, 0, &impact.normal);
    int in_contact = gap <= (status_a & status_b & COUPLED ? MARGIN * unit : 0);
    int meets = in_contact ? sinks_in(world, &course, gap, leeway, &impact) : runs_in(&course, leeway, depth, &impact);
    if (meets && is_stopped_by(world, course.b, &course.path_b, course.a, &course.path_a, &impact)) {
        Encounter encounter = {
            .time = impact.time,
            .overlap = most(-impact.gap - depth, 0),
            .normal = impact.normal,
            .pair = *pair,
        };
        APPEND(world->failed, world->sweeps.encounters, encounter);
    }
}

static int by_time(const void *one, const void *other)
{
    const Encounter *a = one, *b = other;
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    return pair_precedes(&b->pair, &a->pair) - pair_precedes(&a->pair, &b->pair);
}

/* A changed path may reach what the pairs do not hold, and few bodies have one. So those search for themselves. */
static void look_around(World *world, int slot)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        int own_index = colliders_of(cache)[i];
        const Collider *own = &world->colliders.items[own_index];
        Box box = world->swept_boxes.items[own_index];
        world->failed |= !sift_leaves(&world->forest, 1 << DYNAMIC, box, sieve_for(world, own), &world->found);
        EACH(index, world->found) {
            const Collider *other = &world->colliders.items[*index];
            int is_theirs = world->status.items[other->body] & CHANGED && other->key < own->key;
            if (!is_theirs && boxes_meet(box, world->swept_boxes.items[*index]) && may_collide(world, own, other)) {
                Pair pair = pair_of(world, own_index, *index);
                look_for_encounter(world, &pair);
            }
        }
    }
}

/* Leaves in `swept` the bodies whose paths it has changed. */
static void settle_round(World *world, double dt)
{
    EACH(slot, world->sweeps.bodies) {
        world->status.items[*slot] &= ~CHANGED;
    }
    world->sweeps.bodies.count = 0;
    qsort(world->sweeps.encounters.items, (size_t)world->sweeps.encounters.count, sizeof(Encounter), by_time);
    EACH(encounter, world->sweeps.encounters) {
        settle(world, encounter, dt);
    }
    EACH(slot, world->sweeps.bodies) {
        world->status.items[*slot] |= CHANGED;
        sweep_against_walls(world, *slot, dt);
    }
    world->sweeps.encounters.count = 0;
}

/* The pairs are up to date before and after. */
void sweep_dynamic_pairs(World *world, double dt)
{
    const uint32_t *status = world->status.items;
    const Box *boxes = world->swept_boxes.items;
    if (!world->sweeps.any_brisk || world->failed) {
        return;
    }
    world->sweeps.encounters.count = 0;
    EACH_WHERE(pair, world->broadphase.pairs,
               (status[pair->a] | status[pair->b]) & BRISK &&
                   boxes_are_near(&boxes[pair->collider_a], &boxes[pair->collider_b], 0)) {
        if (status[pair->a] & (MOVABLE | ASLEEP)) {
            look_for_encounter(world, pair);
        }
    }
    for (int round = 1; world->sweeps.encounters.count && !world->failed; round++) {
        settle_round(world, dt);
        for (int at = 0; round < MOST_ENCOUNTER_ROUNDS && at < world->sweeps.bodies.count; at++) {
            look_around(world, world->sweeps.bodies.items[at]);
        }
    }
    if (world->broadphase.unpaired.count) {
        find_pairs(world);
    }
}
