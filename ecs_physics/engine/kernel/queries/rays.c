/* Single rays through the broadphase.
 *
 * The trees hold fat boxes, which cannot cut a ray short at a hit. So the ray is followed in stretches, each searched
 * as a box, until it has hit something. The stretches grow while they find little. */
#include "queries/rays.h"

#define FEW_FINDS 6
#define FEW_COLLIDERS 24

static void clip_axis(double start, double direction, double low, double high, double *enter, double *leave)
{
    if (direction != 0) {
        *enter = most(*enter, ((direction > 0 ? low : high) - start) / direction);
        *leave = least(*leave, ((direction > 0 ? high : low) - start) / direction);
    } else if (start < low || start > high) {
        *leave = -1;
    }
}

/* Finds the stretch of a ray that lies in a box, and returns whether there is any. */
int clip_ray(const Ray *ray, Box box, double *enter, double *leave)
{
    *enter = 0, *leave = ray->length;
    if (box_holds(box, ray->start) && box_holds(box, ray->end)) {
        return 1;
    }
    clip_axis(ray->start.x, ray->direction.x, box.l, box.r, enter, leave);
    clip_axis(ray->start.y, ray->direction.y, box.b, box.t, enter, leave);
    return *enter <= *leave;
}

/* Tries the colliders in `found`. Without `all`, only the nearest hit is kept. Returns how many are smaller than `box`.
 */
static int try_found(World *world, const Ray *ray, Filter filter, Box box, double margin, RayHit *best, Ints *all)
{
    Vec spread = vec(fabs(ray->direction.y), fabs(ray->direction.x));
    int finds = 0;
    EACH(index, world->found) {
        Box own = world->boxes.items[*index];
        finds += !box_covers(own, box);
        own = box_grown(own, margin + margin_in(own));
        Vec half = vec((own.r - own.l) / 2, (own.t - own.b) / 2),
            offset = sub(vec(own.l + half.x, own.b + half.y), ray->start);
        if (!((fabs(cross(ray->direction, offset)) <= dot(spread, half)) & boxes_meet(own, box)) ||
            !selects(filter, &world->colliders.items[*index])) {
            continue;
        }
        Placed placed = placed_of(world, *index);
        if (all) {
            APPEND(world->failed, *all, *index);
        } else {
            ray_meets(ray, &placed, box_holds(own, ray->start), best);
        }
    }
    return finds;
}

/* The ray is known to be clear up to `clear`, and is followed no further than `best`. */
static void follow(World *world, const Ray *ray, double clear, Filter filter, RayHit *best, Ints *all)
{
    Box bounds = EMPTY_BOX;
    const Tree *trees = world->forest.trees;
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        if (trees_of(filter) >> tree & 1 && trees[tree].members.count) {
            bounds = box_joined(bounds, trees[tree].bounds);
        }
    }
    double margin = margin_in(box_joined(box_at(ray->start), box_at(ray->end))), unit = world->settings->unit, from,
           leave;
    if (bounds.l > bounds.r || !clip_ray(ray, box_grown(bounds, margin), &from, &leave)) {
        return;
    }
    from = most(from, clear), leave = least(leave, best->distance);
    if (from > leave) {
        return;
    }
    int few = member_count(world, filter) <= FEW_COLLIDERS;
    double stretch =
        few ? INFINITY : (world->queries.ray_stretch = clamped(world->queries.ray_stretch, 0.1 * unit, 1e4 * unit));
    for (int first = 1;; first = 0) {
        double to = least(from + most(stretch, margin), leave);
        Box box = box_grown(box_joined(box_at(point_at(ray, from)), box_at(point_at(ray, to))), 2 * margin);
        world->failed |= !find_leaves(&world->forest, trees_of(filter) & trees_with(&world->forest, filter.mask), box,
                                      &world->found);
        int finds = try_found(world, ray, filter, box, margin, best, all);
        /* The first stretch learns the length at which it finds a few. */
        if (first && (to < leave || finds > FEW_FINDS)) {
            world->queries.ray_stretch *= finds > FEW_FINDS ? 0.9 : 1.1;
        }
        leave = least(leave, best->distance);
        if (to >= leave) {
            return;
        }
        from = to;
        stretch *= finds > 2 * FEW_FINDS ? 1.1 : finds > FEW_FINDS / 2 ? 1.4 : 2;
    }
}

/* Betters a beam's hit with what the trees hold beyond the distance `from`. */
void cast_in_trees(World *world, Beam *beam, double from, Filter filter)
{
    follow(world, &beam->ray, from, filter, &beam->best, NULL);
}

RayHit cast_ray(World *world, const Ray *ray, Filter filter)
{
    Beam beam;
    start_beam(&beam, *ray, filter.ignored);
    filter = prepare_terrain(world, 1, filter);
    cast_at_terrain(world, &beam, 1, filter);
    cast_in_trees(world, &beam, 0, filter);
    return beam.best;
}

static int by_distance(const void *a, const void *b)
{
    double first = ((const RayHit *)a)->distance, second = ((const RayHit *)b)->distance;
    return (first > second) - (first < second);
}

/* A hit for each piece, nearest first. */
void cast_through_all(World *world, const Ray *ray, Filter filter, RayHits *hits)
{
    RayHit hit;
    Ints *all = &world->impacts.seeds;
    all->count = 0;
    start_search(&hit, ray);
    follow(world, ray, 0, filter, &hit, all);
    sort_ints(all->items, all->count);
    EACH(index, *all) {
        if (index > all->items && *index == index[-1]) {
            continue;
        }
        Placed placed = placed_of(world, *index);
        start_search(&hit, ray);
        ray_meets(ray, &placed, 1, &hit);
        if (hit.id) {
            APPEND(world->failed, *hits, hit);
        }
    }
    if (hits->count) {
        qsort(hits->items, (size_t)hits->count, sizeof hit, by_distance);
    }
    /* Ties within a slack are no total order, which qsort needs, so they are settled afterwards. */
    for (int i = 1; i < hits->count; i++) {
        for (RayHit *at = hits->items + i; at > hits->items && precedes(at, at - 1); at--) {
            SWAP(at[0], at[-1]);
        }
    }
}

/* Fills `found` with the colliders in a region, unless there are too many for that to pay. Merely to count a large
 * world's would cost more than a few rays through the trees, so a small box in the middle is counted first. */
int gather_if_few(World *world, Box region, size_t most_colliders, Filter filter)
{
    Vec middle = vec((region.l + region.r) / 2, (region.b + region.t) / 2);
    Vec half = vec((region.r - region.l) / 32, (region.t - region.b) / 32);
    Box sample = {middle.x - half.x, middle.y - half.y, middle.x + half.x, middle.y + half.y};
    if ((size_t)member_count(world, filter) > most_colliders &&
        (size_t)select_colliders(world, sample, filter) > 4 + most_colliders / 128) {
        return 0;
    }
    return (size_t)select_colliders(world, region, filter) <= most_colliders;
}
