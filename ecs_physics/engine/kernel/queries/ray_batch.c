/* Many unrelated rays.
 *
 * The broadphase is asked once for the box around them all, and its shapes are sorted into a grid that lasts for this
 * call. Where that would not pay, or finds no memory, the rays go one by one as single rays do. */
#include "queries/rays.h"

#define FEWEST_RAYS 64 /* Fewer rays, or more shapes a ray, are quicker one by one. */
#define MOST_SHAPES_A_RAY 4
#define BEAMS_AT_ONCE 128
#define SAMPLE_SCALE 16  /* The region is this many times as wide and as high as the sample in its middle. */
#define SAMPLE_LEEWAY 4 /* A sample may hold this many more shapes than twice its share. */

/* Fills `found` with the colliders in a region, unless there are too many for that to pay. Merely to count a large
 * world's would cost more than a few rays through the trees, so a small box in the middle is counted first. */
static int gather_if_few(World *world, Box region, size_t most_colliders, Filter filter)
{
    if ((size_t)member_count(world, filter) > most_colliders) {
        Vec middle = vec((region.l + region.r) / 2, (region.b + region.t) / 2);
        Vec half = over(vec(region.r - region.l, region.t - region.b), 2 * SAMPLE_SCALE);
        size_t sampled = (size_t)select_colliders(world, box_between(sub(middle, half), add(middle, half)), filter);
        if (sampled > SAMPLE_LEEWAY + 2 * most_colliders / (SAMPLE_SCALE * SAMPLE_SCALE)) {
            return 0;
        }
    }
    return (size_t)select_colliders(world, region, filter) <= most_colliders;
}

/* Returns whether the rays have a grid. The caller frees its arrays either way. */
static int build_grid(World *world, RayGrid *grid, Box region, size_t count, Filter filter)
{
    if (count < FEWEST_RAYS || !member_count(world, filter)) {
        return 0;
    }
    double margin = margin_in(region);
    region = box_grown(region, margin);
    return gather_if_few(world, region, MOST_SHAPES_A_RAY * count, filter) &&
           build_ray_grid(world, grid, region, margin);
}

void cast_batch(World *world, const Vec *starts, const Vec *ends, size_t count, Filter filter, const Results *results)
{
    if (!count) {
        return;
    }
    Box region = box_at(starts[0]);
    for (size_t i = 0; i < count; i++) {
        region = box_joined(region, box_between(starts[i], ends[i]));
    }
    filter = prepare_terrain(world, count, filter);
    RayGrid grid = {0};
    int has_grid = build_grid(world, &grid, region, count, filter);
    if (!has_grid) {
        filter = prepare_kept_grids(world, count, region, filter);
    }
    for (size_t done = 0; done < count; done += BEAMS_AT_ONCE) {
        Beam beams[BEAMS_AT_ONCE];
        int size = count - done < BEAMS_AT_ONCE ? (int)(count - done) : BEAMS_AT_ONCE;
        for (int i = 0; i < size; i++) {
            start_beam(&beams[i], ray_between(starts[done + i], ends[done + i]), filter.ignored);
        }
        cast_at_terrain(world, beams, size, filter);
        for (int i = 0; i < size; i++) {
            if (has_grid) {
                walk_ray_grid(&grid, &beams[i].ray, filter, &beams[i].best);
            } else {
                cast_in_kept_grids(world, &beams[i], filter);
                cast_in_trees(world, &beams[i], 0, filter);
            }
            write_result(world, results, done + i, &beams[i]);
        }
    }
    free(grid.targets.block);
    free(grid.starts.block);
    free(grid.members.block);
}
