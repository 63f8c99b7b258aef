/* An encounter is a time of impact of two dynamic pieces that would go on to pass each other, or to overlap by more
 * than their leeway. Lesser overlaps are left to the solver, so that a jostling pile needs no sweeps.
 *
 * This file finds the encounters, and `yielding.c` changes the paths. That goes in rounds. Each round resolves the
 * earliest encounter of each body, and sweeps the changed paths against the walls. The next looks at those again. */
#include "collision/encounters.h"

#include "collision/broadphase.h"
#include "collision/one_way.h"
#include "collision/sweep.h"
#include "collision/yielding.h"
#include "dynamics/joints.h"

#define CANDIDATES_A_SEARCH 200 /* To go through so many takes as long as one search of a tree. */

/* Finds when two pieces are between half of `depth` and all of it deeper than the gap `level`. Returns 0 if never.
 *
 * A corner that swings close by leaves that undecided. The pieces are then followed in strides of their thickness, and
 * are stopped where those run out. */
static int reaches_depth(const SweptPair *pair, const Separation *first, double thickness, double level, double depth,
                         Impact *impact)
{
    Tolerances limits = {
        .near = -INFINITY,
        .target = level - depth,
        .enough = level - depth / 2,
        .latest = 1,
        .first = first,
    };
    int outcome = find_impact(pair, limits, impact);
    if (outcome == UNDECIDED) {
        limits.target = level - thickness;
        limits.more_advances = MOST_STRIDES;
        outcome = find_impact(pair, limits, impact);
    }
    if (outcome == UNDECIDED) {
        Separation last = separation_at(pair, impact->time);
        impact->gap = last.gap;
        impact->normal = last.normal;
    }
    return outcome != CLEAR;
}

/* Pieces that start in contact are the solver's to hold. They are stopped only on their way much deeper, as a spin or a
 * changed path can take them. Those that start deep in each other must be free to come out at any side. */
static int sinks_in(const World *world, const SweptPair *pair, const Separation *first, double thickness, double leeway,
                    Impact *impact)
{
    int is_changed = (world->status.items[pair->a->body] | world->status.items[pair->b->body]) & (BACKED | REROUTED);
    double level = least(first->gap, 0);
    double depth = is_changed ? leeway : PRESSED_LEEWAY * thickness;
    double room = thickness + level; /* Any deeper, and it may be through. */
    return room > 0 && reaches_depth(pair, first, thickness, level, least(depth, room / 2), impact);
}

/* Pieces that start apart are stopped where they meet, unless they would end in a shallow contact on that same face. */
static int runs_in(const SweptPair *pair, const Separation *first, double thickness, double leeway, double depth,
                   Impact *impact)
{
    if (!reaches_depth(pair, first, thickness, 0, depth, impact)) {
        return 0;
    }
    Separation last = separation_at(pair, 1);
    return last.gap > 0 || last.gap < -leeway || dot(last.normal, impact->normal) < SAME_FACE;
}

/* Whether a sweep has put a body on a dynamic one that is far heavier than the body that it may now be pressed into. */
static int is_driven_into(const World *world, int slot, int other)
{
    const Backing *backing = &world->notes.items[slot].backing;
    int is_on_dynamic_body = world->status.items[slot] & BACKED && backing->mass < STILL_MASS;
    return is_on_dynamic_body && backing->mass > FAR_HEAVIER * mass_with_figure(world, other);
}

/* How far two bodies may run into each other. */
static double leeway_of(const World *world, int a, int b, double thickness)
{
    uint32_t either = world->status.items[a] | world->status.items[b];
    uint32_t both = world->status.items[a] & world->status.items[b];
    if (either & BULLET) {
        return least(SWEEP_DEPTH * world->settings->unit, LIVELY_LEEWAY * thickness);
    }
    int is_driven = either & BACKED && (is_driven_into(world, a, b) || is_driven_into(world, b, a));
    if (!is_driven && both & (COUPLED | JOINTED)) {
        return PRESSED_LEEWAY * thickness;
    }
    return leeway_for(world, thickness, is_driven || either & LIVELY);
}

/* Whether a body still ends its step where it was put on another, since neither path has changed. */
static int rides_on(const World *world, int slot, int other)
{
    const BodyNotes *notes = world->notes.items;
    int was_put_on = world->status.items[slot] & BACKED && notes[slot].backing.carrier == other;
    return was_put_on && notes[slot].backing.revisions == notes[slot].revision + notes[other].revision;
}

/* Lists the encounter of two pieces whose bodies move further against each other than their leeway, if any. */
static void sweep_pair(World *world, const Pair *pair, double thickness, double leeway)
{
    Path path_a = path_of(world, pair->a);
    Path path_b = path_of(world, pair->b);
    SweptPair swept = swept_pair(world, pair, &path_a, &path_b);
    if (swept.a->piece->sensor || swept.b->piece->sensor) {
        return;
    }
    uint32_t either = world->status.items[pair->a] | world->status.items[pair->b];
    uint32_t both = world->status.items[pair->a] & world->status.items[pair->b];
    /* One that is sunk in a floor of loose bodies must not stop at the next of them. */
    double depth = least((either & COUPLED ? MARGIN / 2 : SWEEP_DEPTH) * swept.unit, leeway / 2);
    Impact impact;
    Separation first = separation_at(&swept, 0);
    int starts_in_contact = first.gap <= (both & COUPLED ? MARGIN * swept.unit : 0);
    int meets = starts_in_contact ? sinks_in(world, &swept, &first, thickness, leeway, &impact)
                                  : runs_in(&swept, &first, thickness, leeway, depth, &impact);
    if (meets && is_solid_hit(world, &swept, impact.normal)) {
        Encounter encounter = {
            .time = impact.time,
            .overlap = most(-impact.gap - depth, 0),
            .normal = impact.normal,
            .pair = *pair,
        };
        APPEND(world->failed, world->sweeps.encounters, encounter);
    }
}

/* Whether the circles around two pieces overlap at any time. Each is about its body's centre of mass, which moves in a
 * straight line. */
INLINE int circles_meet(const World *world, const Pair *pair)
{
    const Collider *colliders = world->colliders.items;
    double radius_a = world->frames.items[pair->a].reach + colliders[pair->collider_a].piece->radius;
    double radius_b = world->frames.items[pair->b].reach + colliders[pair->collider_b].piece->radius;
    double range = radius_a + radius_b + LINE_SKIN * world->settings->unit;
    Vec start = sub(world->starts.items[pair->b].centre, world->starts.items[pair->a].centre);
    Vec shift = sub(world->motions.items[pair->b].shift.linear, world->motions.items[pair->a].shift.linear);
    Vec nearest = from_segment(vec(0, 0), start, add(start, shift));
    return dot(nearest, nearest) <= range * range;
}

static void look_for_encounter(World *world, const Pair *pair)
{
    int a = pair->a, b = pair->b;
    ASSERT(is_dynamic_status(world->status.items[a]) && is_dynamic_status(world->status.items[b]));
    double thickness = thickness_between(world, a, b);
    if (world->status.items[a] & world->status.items[b] & JOINTED) {
        thickness *= JOINTED_LEEWAY; /* To stop a figure in the middle of its turns opens its joints a little. */
    }
    double leeway = leeway_of(world, a, b, thickness);
    if (!(travel_between(world, a, b) > leeway) || !circles_meet(world, pair)) {
        return;
    }
    int move_as_one = share_a_figure(world, a, b) || rides_on(world, a, b) || rides_on(world, b, a);
    if (!move_as_one) {
        sweep_pair(world, pair, thickness, leeway);
    }
}

/* A changed path may reach what the pairs do not hold, so the body searches the tree. */
static void look_around(World *world, int slot)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        int own_index = colliders_of(cache)[i];
        const Collider *own = &world->colliders.items[own_index];
        Box box = world->swept_boxes.items[own_index];
        SearchFilter filter = search_filter_of(world, own);
        world->failed |= !find_filtered_leaves(&world->forest, 1 << DYNAMIC, box, filter, &world->found);
        EACH(index, world->found) {
            const Collider *other = &world->colliders.items[*index];
            /* Of two changed bodies, only the older takes up their pair. */
            int is_left_to_other = world->status.items[other->body] & CHANGED && other->key < own->key;
            if (!is_left_to_other && boxes_meet(box, world->swept_boxes.items[*index]) &&
                may_collide(world, own, other)) {
                Pair pair = pair_of(world, own_index, *index);
                look_for_encounter(world, &pair);
            }
        }
    }
}

static void look_at_candidates(World *world, const Candidate *candidates, int count)
{
    for (int i = 0; i < count; i++) {
        if (world->colliders.items[candidates[i].a].motion == DYNAMIC) {
            Pair pair = ordered_pair(world, candidates[i].a, candidates[i].b);
            look_for_encounter(world, &pair);
        }
    }
}

/* As `look_around` for all the changed bodies at once, by going through the candidates. */
static void look_through_candidates(World *world)
{
    Sweeps *sweeps = &world->sweeps;
    int is_ready = !world->broadphase.unpaired.count || update_candidates(world);
    if (!is_ready || !RESERVE(world->failed, sweeps->is_changed, world->colliders.count)) {
        return;
    }
    unsigned char *is_changed = memset(sweeps->is_changed.items, 0, (size_t)world->colliders.count);
    EACH(slot, sweeps->bodies) {
        BodyCache *cache = &world->caches.items[*slot];
        for (int i = 0; i < cache->collider_count; i++) {
            is_changed[colliders_of(cache)[i]] = 1;
        }
    }

    enum { RUN_LENGTH = 256 };

    const Box *boxes = world->swept_boxes.items;
    Candidate near[RUN_LENGTH];
    int near_count = 0;
    EACH_WHERE(each, world->broadphase.candidates, is_changed[each->a] | is_changed[each->b]) {
        /* Whether the boxes meet is a coin toss, so those that do are gathered without a branch. */
        near[near_count] = *each;
        near_count += boxes_are_near(&boxes[each->a], &boxes[each->b], 0);
        if (near_count == RUN_LENGTH) {
            look_at_candidates(world, near, near_count);
            near_count = 0;
        }
    }
    look_at_candidates(world, near, near_count);
}

/* Lists the encounters on the changed paths, in whichever way is quicker. */
static void look_again(World *world)
{
    int most_searches = (world->broadphase.candidates.count + world->colliders.count / 32) / CANDIDATES_A_SEARCH;
    if (world->sweeps.bodies.count > most_searches) {
        look_through_candidates(world);
        return;
    }
    EACH(slot, world->sweeps.bodies) {
        look_around(world, *slot);
    }
}

/* Ties go by the order of pairs, so that no result depends on the order in which a tree was searched. */
static int by_time(const void *first, const void *second)
{
    const Encounter *a = first, *b = second;
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    return compare_pairs(&a->pair, &b->pair);
}

/* Uses up the listed encounters, and leaves in `sweeps.bodies` those whose paths that has changed. */
static void resolve_round(World *world, double dt)
{
    Sweeps *sweeps = &world->sweeps;
    EACH(slot, sweeps->bodies) {
        world->status.items[*slot] &= ~CHANGED;
    }
    sweeps->bodies.count = 0;
    qsort(sweeps->encounters.items, (size_t)sweeps->encounters.count, sizeof(Encounter), by_time);
    EACH(encounter, sweeps->encounters) {
        resolve_encounter(world, encounter, dt);
    }
    EACH(slot, sweeps->bodies) {
        world->status.items[*slot] |= CHANGED;
        sweep_against_walls(world, *slot, dt);
    }
    sweeps->encounters.count = 0;
}

/* The pairs are up to date before and after. */
void sweep_dynamic_pairs(World *world, double dt)
{
    Sweeps *sweeps = &world->sweeps;
    if (!sweeps->any_brisk || world->failed) {
        return;
    }
    ASSERT(!are_pairs_outdated(world));
    const uint32_t *status = world->status.items;
    const Box *boxes = world->swept_boxes.items;
    sweeps->encounters.count = 0;
    EACH_WHERE(pair, world->broadphase.pairs,
               (status[pair->a] | status[pair->b]) & BRISK &&
                   boxes_are_near(&boxes[pair->collider_a], &boxes[pair->collider_b], 0)) {
        if (is_dynamic_status(status[pair->a])) {
            look_for_encounter(world, pair);
        }
    }
    for (int round = 1; sweeps->encounters.count && !world->failed; round++) {
        resolve_round(world, dt);
        if (round == MOST_ENCOUNTER_ROUNDS) {
            break;
        }
        look_again(world);
    }
    if (are_pairs_outdated(world)) {
        find_pairs(world);
    }
}
