/* A lidar's scans: one with all that its beams hit, or many with only their distances. The beams go through the
 * terrain's grid first, and then as a fan through the trees, which need look no further than the terrain's hits. */
#include "queries/fan.h"

#define FEWEST_POSES 4     /* Fewer each ask the broadphase for themselves. */
#define MOST_GATHERED 1024 /* To go through more boxes takes a fan longer than to ask a tree. */
#define MOST_GATHERED_A_POSE 32
#define AIMED_AT_ONCE 12 /* A fixed count lets the compiler vectorise the sines and cosines. */

/* Returns NULL if memory runs out. */
static Beam *reserve_beams(World *world, size_t count)
{
    if (!RESERVE(world->failed, world->queries.beams, count * sizeof(Beam))) {
        return NULL;
    }
    return (Beam *)world->queries.beams.items;
}

/* Starts a beam at each angle from a heading. The directions are those of `rotation_by`, whose steps these are. */
static void aim_beams(Beam *beams, int count, Vec origin, double heading, const double *angles, double range,
                      int64_t ignored)
{
    for (int done = 0; done < count; done += AIMED_AT_ONCE) {
        int size = count - done < AIMED_AT_ONCE ? count - done : AIMED_AT_ONCE;
        double turns[AIMED_AT_ONCE] = {0};
        for (int i = 0; i < size; i++) {
            turns[i] = tamed(heading + angles[done + i]);
        }
        int quarters[AIMED_AT_ONCE];
        double cosines[AIMED_AT_ONCE], sines[AIMED_AT_ONCE];
        for (int i = 0; i < AIMED_AT_ONCE; i++) {
            quarters[i] = quarters_in(turns[i]);
            Vec rest = rotation_past(turns[i], quarters[i]);
            cosines[i] = rest.x;
            sines[i] = rest.y;
        }
        for (int i = 0; i < size; i++) {
            Vec direction = with_quarters(cosines[i], sines[i], quarters[i]);
            Vec end = add(origin, times(direction, range));
            start_beam(&beams[done + i], (Ray){.start = origin, .end = end, .direction = direction, .length = range},
                       ignored);
        }
    }
}

/* How many beams the next fan takes, when this many are left. */
static int fan_size(int left)
{
    return left < MOST_BEAMS ? left : MOST_BEAMS;
}

void cast_fan(World *world, Vec origin, const double *angles, int count, double range, Filter filter,
              const Results *results)
{
    Beam *beams = reserve_beams(world, (size_t)fan_size(count));
    filter = prepare_terrain(world, (size_t)count, filter);
    for (int done = 0; beams && done < count; done += MOST_BEAMS) {
        int size = fan_size(count - done);
        aim_beams(beams, size, origin, -0.0, angles + done, range, filter.ignored); /* Adding -0.0 changes no number. */
        cast_at_terrain(world, beams, size, filter);
        cast_fan_in_trees(world, beams, size, filter, &(Gathered){0});
        const Results arrays = *results; /* A copy, which no store to the arrays can change. */
        for (int i = 0; i < size; i++) {
            write_result(world, &arrays, (size_t)(done + i), &beams[i]);
        }
    }
}

/* The set of a filter's trees that are small enough to be gathered for this many poses. */
static int small_trees(const World *world, size_t poses, Filter filter)
{
    int trees = 0;
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        size_t count = (size_t)world->forest.trees[tree].members.count;
        trees |= (count <= MOST_GATHERED && count <= MOST_GATHERED_A_POSE * poses) << tree;
    }
    return trees & trees_of(filter);
}

/* Asks each small tree once, for all the poses. The caller frees the boxes. Without the memory, it gathers nothing. */
static Gathered gather(World *world, const Vec *origins, size_t poses, double range, Filter filter)
{
    int trees = small_trees(world, poses, filter);
    filter.skipped = EVERY_TREE & ~trees;
    size_t quad_count = ((size_t)member_count(world, filter) + 3) / 4;
    QuadBox *boxes = quad_count ? calloc(quad_count, sizeof(QuadBox) + 4 * sizeof(int)) : NULL;
    if (!boxes) {
        return (Gathered){0};
    }
    Box region = EMPTY_BOX;
    for (size_t pose = 0; pose < poses; pose++) {
        region = box_joined(region, box_grown(box_at(origins[pose]), range));
    }
    int count = select_colliders(world, box_grown(region, 2 * margin_in(region)), filter);
    ASSERT((size_t)count <= 4 * quad_count);
    int *colliders = (int *)(boxes + quad_count);
    for (int i = 0; i < count; i++) {
        colliders[i] = world->found.items[i];
        set_quad_box(boxes, i, rough_box(world->boxes.items[colliders[i]], origins[0]));
    }
    return (Gathered){.boxes = boxes, .colliders = colliders, .anchor = origins[0], .count = count, .trees = trees};
}

/* Fills a row of `rays` distances for each pose. It brings the caches up to date, and may set `failed`. */
void cast_fans(World *world, const Vec *origins, const double *headings, const int64_t *ignored, size_t poses,
               const double *angles, int rays, double range, uint32_t mask, double *distances)
{
    update_caches(world);
    if (!poses || !rays) {
        return;
    }
    /* Small fans go through the terrain together. */
    size_t at_once = rays < WAVE_SIZE ? (size_t)(WAVE_SIZE / rays) : 1;
    Beam *beams = reserve_beams(world, (poses < at_once ? poses : at_once) * (size_t)fan_size(rays));
    if (!beams) {
        return;
    }
    Filter filter = prepare_terrain(world, poses * (size_t)rays, (Filter){.mask = mask});
    Gathered gathered = poses >= FEWEST_POSES ? gather(world, origins, poses, range, filter) : (Gathered){0};
    for (size_t first = 0; first < poses; first += at_once) {
        int fan_count = (int)(poses - first < at_once ? poses - first : at_once);
        for (int done = 0; done < rays; done += MOST_BEAMS) {
            int size = fan_size(rays - done);
            for (int i = 0; i < fan_count; i++) {
                size_t pose = first + (size_t)i;
                aim_beams(beams + i * size, size, origins[pose], headings[pose], angles + done, range, ignored[pose]);
            }
            cast_at_terrain(world, beams, fan_count * size, filter);
            for (int i = 0; i < fan_count; i++) {
                filter.ignored = ignored[first + (size_t)i];
                cast_fan_in_trees(world, beams + i * size, size, filter, &gathered);
            }
            for (int i = 0; i < fan_count * size; i++) {
                *distances++ = beams[i].best.distance;
            }
        }
    }
    free(gathered.boxes);
}
