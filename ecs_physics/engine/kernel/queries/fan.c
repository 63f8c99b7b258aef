/* A fan works outwards from its origin in rounds, and stops once every beam is blocked.
 *
 * Each round asks the broadphase for the box around the next stretch of the beams that are still open, and hands the
 * shapes that are new to `fan_sectors.c`. So a fan in a crowd pays for its neighbours, and not for all that is within
 * its range. The first round learns its radius from fan to fan. None of that changes an answer. */
#include "queries/fan.h"

#define FEWEST_BEAMS 3        /* Fewer are quicker through the tree, one by one. */
#define MOST_SHAPES_A_BEAM 16 /* And so are the open beams, if a round would find more shapes than this for each. */
#define FIRST_SHAPES_A_BEAM 4 /* The most that the first round learns to find. */
#define FEW_SHAPES 32         /* A world of no more needs only one round. */
#define GROWTH 3              /* Of the radius, from one round to the next. */
#define LAST_GROWTH 1.5       /* A later round goes all the way if the range is no more than this many radii. */
#define SAMPLED_BEAMS 16
#define BLOCKED_TO_OPEN 3 /* The first round should block this many beams for each that it leaves open. */

/* What the first radius is multiplied by if it was long enough, too short, and found next to nothing. */
#define SHORTER 0.9
#define LONGER 1.1
#define FAR_LONGER 1.5

/* Finds the box around the open beams between two distances. Returns how many those are. */
static int next_region(const Fan *fan, double from, double to, Box *region)
{
    Box box = EMPTY_BOX;
    int open_count = 0;
    for (const Beam *beam = fan->beams; beam < fan->beams + fan->count; beam++) {
        if (beam->best.distance < from) {
            continue;
        }
        Vec direction = beam->ray.direction;
        box = box_joined(box, box_between(times(direction, from), times(direction, least(to, beam->best.distance))));
        open_count++;
    }
    *region = box_grown(box_from(box, negated(fan->origin)), fan->margin);
    return open_count;
}

/* Adds the gathered colliders that are near a region to `found`, which has room for all and one more. */
INLINE void add_gathered(const Gathered *gathered, Box region, Ints *found)
{
    Box rough = rough_box(region, gathered->anchor);
    QuadBox wanted = quad_box((float)rough.l, (float)rough.b, (float)rough.r, (float)rough.t);
    int *items = found->items;
    int count = found->count;
    for (int i = 0; i < gathered->count; i += 4) {
        QuadInts meets = quad_boxes_meet(&gathered->boxes[i / 4], &wanted) & first_lanes(gathered->count - i);
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            items[count] = gathered->colliders[i + lane];
            count -= meets[lane];
        }
    }
    ASSERT(count < found->capacity);
    found->count = count;
}

/* Fills `found` with the selected colliders near a region that did not meet the last. Returns how many are near it. */
static int find_new(World *world, Box region, Box last, Filter filter, const Gathered *gathered)
{
    Ints *found = &world->found;
    filter.skipped |= gathered->trees;
    find_candidates(world, region, filter);
    if (world->failed) {
        found->count = 0;
        return 0;
    }
    add_gathered(gathered, region, found);
    int is_first = last.l > last.r;
    int *items = found->items;
    int count = found->count;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        int index = items[i];
        const Collider *collider = &world->colliders.items[index];
        /* As `selects`, but with no branches. */
        int is_selected = ((collider->layer_bit & filter.mask) != 0) & (collider->key >> INDEX_BITS != filter.ignored);
        is_selected &= !filter.group | (collider->group != filter.group);
        items[kept] = index;
        kept += is_selected & (is_first || !boxes_meet(world->boxes.items[index], last));
    }
    found->count = kept;
    return count;
}

static double area_of(Box box)
{
    return (box.r - box.l) * (box.t - box.b);
}

INLINE double first_radius(World *world)
{
    double unit = world->settings->unit;
    world->queries.fan_radius = clamped(world->queries.fan_radius, SHORTEST_LOOK * unit, LONGEST_LOOK * unit);
    return world->queries.fan_radius;
}

/* The first round should block most beams, unless that takes too many shapes. Some of the beams stand for them all. */
static void learn_radius(const Fan *fan, int finds)
{
    double *radius = &fan->world->queries.fan_radius;
    int lack = 0;
    for (int i = 0; i < fan->count; i += fan->count / SAMPLED_BEAMS + 1) {
        lack += fan->beams[i].best.distance >= *radius ? BLOCKED_TO_OPEN : -1;
    }
    if (lack <= 0 || finds > FEW_SHAPES + FIRST_SHAPES_A_BEAM * fan->count) {
        *radius *= SHORTER;
    } else {
        *radius *= finds < FEW_SHAPES / 4 ? FAR_LONGER : LONGER;
    }
}

/* Returns the distance from which the open beams must go on one by one, or infinity if all have their answers. */
static double cast_in_rounds(Fan *fan, int member_count, Filter filter, const Gathered *gathered)
{
    int are_few = member_count <= FEW_SHAPES;
    double radius = are_few ? INFINITY : first_radius(fan->world);
    double from = 0;
    double density = 0; /* Of shapes in the last region. */
    Box last = EMPTY_BOX;
    for (;;) {
        /* A round that is nearly the last would only have the next one find all the same again. */
        if (radius * (from == 0 ? GROWTH : LAST_GROWTH) >= fan->range) {
            radius = fan->range;
        }
        Box region;
        int open_count = next_region(fan, from, radius, &region);
        if (!open_count) {
            return INFINITY;
        }
        double expected_finds = least(density * area_of(region), member_count);
        if (expected_finds > MOST_SHAPES_A_BEAM * open_count + FEW_SHAPES) {
            return from;
        }
        int finds = find_new(fan->world, region, last, filter, gathered);
        cast_fan_at_found(fan, radius);
        if (from == 0 && !are_few) {
            learn_radius(fan, finds);
        }
        if (radius == fan->range) {
            return INFINITY;
        }
        density = finds / area_of(region);
        last = region;
        from = radius;
        radius *= GROWTH;
    }
}

/* Betters the hits of some beams that all have the same start and length. */
void cast_fan_in_trees(World *world, Beam *beams, int count, Filter filter, const Gathered *gathered)
{
    ASSERT(count >= 1 && count <= MOST_BEAMS);
    int members = member_count(world, filter);
    if (!members) {
        return;
    }
    Fan fan = {.world = world, .origin = beams->ray.start, .range = beams->ray.length, .beams = beams, .count = count};
    fan.margin = margin_in(box_grown(box_at(fan.origin), fan.range));
    double from = count >= FEWEST_BEAMS ? cast_in_rounds(&fan, members, filter, gathered) : 0;
    for (Beam *beam = beams; from < INFINITY && beam < beams + count; beam++) {
        if (beam->best.distance >= from) {
            cast_in_trees(world, beam, from, filter);
        }
    }
}
