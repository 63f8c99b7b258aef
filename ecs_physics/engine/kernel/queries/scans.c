/* A lidar's scans: one with all that its beams hit, or many with only their distances. */
#include "queries/fan.h"

#define FEWEST_POSES 4       /* Fewer each ask the broadphase for themselves. */
#define MOST_GATHERED 1024   /* To go through more boxes takes a fan longer than to ask a tree. */
#define MOST_GATHERED_A_POSE 32
#define AIMED_AT_ONCE 12 /* A fixed count lets the compiler vectorise the sines and cosines. */

static Beam *reserve_beams(World *world, size_t count)
{
    return RESERVE(world->failed, world->queries.beams, count * sizeof(Beam)) ? (Beam *)world->queries.beams.items
                                                                              : NULL;
}

static void aim(Beam *beams, int count, Vec origin, double heading, const double *angles, double range, int64_t ignored)
{
    for (int done = 0; done < count; done += AIMED_AT_ONCE) {
        int size = count - done < AIMED_AT_ONCE ? count - done : AIMED_AT_ONCE, quarters[AIMED_AT_ONCE];
        double turns[AIMED_AT_ONCE] = {0}, cosines[AIMED_AT_ONCE], sines[AIMED_AT_ONCE];
        for (int i = 0; i < size; i++) {
            turns[i] = tamed(heading + angles[done + i]);
        }
        for (int i = 0; i < AIMED_AT_ONCE; i++) {
            Vec rest = rotation_past(turns[i], quarters[i] = quarters_in(turns[i]));
            cosines[i] = rest.x, sines[i] = rest.y;
        }
        for (int i = 0; i < size; i++) {
            Vec direction = with_quarters(cosines[i], sines[i], quarters[i]);
            start_beam(&beams[done + i], (Ray){origin, add(origin, times(direction, range)), direction, range},
                       ignored);
        }
    }
}

static int beams_from(int done, int count)
{
    return count - done < MOST_BEAMS ? count - done : MOST_BEAMS;
}

void cast_fan(World *world, Vec origin, const double *angles, int count, double range, Filter filter,
              const Results *results)
{
    Beam *beams = reserve_beams(world, (size_t)beams_from(0, count));
    filter = prepare_terrain(world, (size_t)count, filter);
    for (int done = 0; beams && done < count; done += MOST_BEAMS) {
        int size = beams_from(done, count);
        aim(beams, size, origin, -0.0, angles + done, range, filter.ignored); /* Adding -0.0 changes no number. */
        cast_at_terrain(world, beams, size, filter);
        try_fan(world, beams, size, filter, &(Gathered){0});
        const Results arrays = *results; /* A copy, which no store to the arrays can change. */
        for (int i = 0; i < size; i++) {
            write_result(world, &arrays, (size_t)(done + i), &beams[i].ray, &beams[i].best);
        }
    }
}

/* Asks each tree that is small enough once, for all the poses. The caller frees the boxes. */
static Gathered gather(World *world, const Vec *origins, size_t poses, double range, Filter filter)
{
    int trees = 0, members = 0;
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        size_t count = (size_t)world->forest.trees[tree].members.count;
        if (trees_of(filter) >> tree & 1 && count <= MOST_GATHERED && count <= MOST_GATHERED_A_POSE * poses) {
            trees |= 1 << tree, members += (int)count;
        }
    }
    size_t quads = ((size_t)members + 3) / 4;
    QuadBox *boxes = members ? calloc(quads, sizeof(QuadBox) + 4 * sizeof(int)) : NULL;
    if (!boxes) {
        return (Gathered){0};
    }
    Box region = EMPTY_BOX;
    for (size_t pose = 0; pose < poses; pose++) {
        region = box_joined(region, box_grown(box_at(origins[pose]), range));
    }
    filter.skipped = EVERY_TREE & ~trees;
    int count = select_colliders(world, box_grown(region, 2 * margin_in(region)), filter),
        *colliders = (int *)(boxes + quads);
    for (int i = 0; i < count; i++) {
        Box box = rough_box(world->boxes.items[colliders[i] = world->found.items[i]], origins[0]);
        QuadBox *four = &boxes[i / 4];
        four->l[i % 4] = (float)box.l, four->b[i % 4] = (float)box.b, four->r[i % 4] = (float)box.r,
                    four->t[i % 4] = (float)box.t;
    }
    return (Gathered){boxes, colliders, origins[0], count, trees};
}

/* Fills a row of `rays` distances for each pose. It brings the caches up to date, and sets `failed` if memory runs out.
 */
void cast_fans(World *world, const Vec *origins, const double *headings, const int64_t *ignored, size_t poses,
               const double *angles, int rays, double range, uint32_t mask, double *distances)
{
    update_caches(world);
    if (!poses || !rays) {
        return;
    }
    size_t at_once = rays < WAVE ? (size_t)(WAVE / rays) : 1; /* Small fans go through the terrain together. */
    Beam *beams = reserve_beams(world, (poses < at_once ? poses : at_once) * (size_t)beams_from(0, rays));
    if (!beams) {
        return;
    }
    Filter filter = prepare_terrain(world, poses * (size_t)rays, (Filter){mask});
    Gathered gathered = poses >= FEWEST_POSES ? gather(world, origins, poses, range, filter) : (Gathered){0};
    for (size_t pose = 0; pose < poses; pose += at_once) {
        int fans = (int)(poses - pose < at_once ? poses - pose : at_once);
        for (int done = 0; done < rays; done += MOST_BEAMS) {
            int size = beams_from(done, rays);
            for (int fan = 0; fan < fans; fan++) {
                aim(beams + fan * size, size, origins[pose + fan], headings[pose + fan], angles + done, range,
                    ignored[pose + fan]);
            }
            cast_at_terrain(world, beams, fans * size, filter);
            for (int fan = 0; fan < fans; fan++) {
                try_fan(world, beams + fan * size, size, (Filter){mask, ignored[pose + fan], filter.skipped},
                        &gathered);
            }
            for (int i = 0; i < fans * size; i++) {
                *distances++ = beams[i].best.distance;
            }
        }
    }
    free(gathered.boxes);
}
