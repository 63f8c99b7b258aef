/* Single rays through the broadphase.
 *
 * The trees can only be searched by boxes, which cannot cut a ray short at a hit. So the ray is followed in stretches,
 * each searched as a box, until it has hit something. The stretches grow while they find little, and the first learns
 * from ray to ray the length at which it finds a few. None of that changes an answer. */
#include "queries/rays.h"

#define FEW_FINDS 6
#define FEW_COLLIDERS 24 /* Among no more, one stretch is the whole ray. */

/* What the first stretch is multiplied by after it has found more than a few, and otherwise. */
#define SHORTER 0.9
#define LONGER 1.1

/* What each stretch is multiplied by after the last has found many, a few, and next to nothing. */
#define SLOW_GROWTH 1.1
#define MIDDLING_GROWTH 1.4
#define FAST_GROWTH 2

/* Narrows the distances along a ray to those between two planes on one axis. */
static void clip_to_slab(double start, double direction, double low, double high, double *enter, double *leave)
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
    *enter = 0;
    *leave = ray->length;
    if (box_holds(box, ray->start) && box_holds(box, ray->end)) {
        return 1;
    }
    clip_to_slab(ray->start.x, ray->direction.x, box.l, box.r, enter, leave);
    clip_to_slab(ray->start.y, ray->direction.y, box.b, box.t, enter, leave);
    return *enter <= *leave;
}

/* Whether the endless line of a ray goes through a box. */
INLINE int passes_box(const Ray *ray, Box box)
{
    Vec half = vec((box.r - box.l) / 2, (box.t - box.b) / 2);
    Vec offset = sub(vec(box.l + half.x, box.b + half.y), ray->start);
    return fabs(cross(ray->direction, offset)) <= dot(spread_of(ray), half);
}

/* Betters the hit with the colliders in `found` or, if there is a list `near`, adds to that those that may be hit.
 * Returns how many do not cover the stretch's whole box, and so could be avoided by a shorter one. */
static int try_found(World *world, const Ray *ray, Filter filter, Box stretch, double margin, RayHit *best, Ints *near)
{
    int finds = 0;
    EACH(index, world->found) {
        Box box = world->boxes.items[*index];
        finds += !box_covers(box, stretch);
        box = box_grown(box, margin + margin_in(box));
        int is_on_the_way = passes_box(ray, box) & boxes_meet(box, stretch);
        if (!is_on_the_way || !selects(filter, &world->colliders.items[*index])) {
            continue;
        }
        if (near) {
            APPEND(world->failed, *near, *index);
        } else {
            PlacedPiece placed = placed_piece(world, *index);
            cast_at_piece(ray, &placed, box_holds(box, ray->start), best);
        }
    }
    return finds;
}

/* The box around all that is in a filter's trees. */
INLINE Box bounds_of_trees(const World *world, Filter filter)
{
    Box bounds = EMPTY_BOX;
    for (int number = 0; number < TREE_COUNT; number++) {
        const Tree *tree = &world->forest.trees[number];
        if (has_tree(trees_of(filter), number) && tree->members.count) {
            bounds = box_joined(bounds, tree->bounds);
        }
    }
    return bounds;
}

INLINE double first_stretch(World *world, Filter filter)
{
    if (member_count(world, filter) <= FEW_COLLIDERS) {
        return INFINITY;
    }
    double unit = world->settings->unit;
    world->queries.ray_stretch = clamped(world->queries.ray_stretch, SHORTEST_LOOK * unit, LONGEST_LOOK * unit);
    return world->queries.ray_stretch;
}

/* The ray is known to be clear up to the distance `clear`, and is followed no further than `best`. */
static void follow_ray(World *world, const Ray *ray, double clear, Filter filter, RayHit *best, Ints *near)
{
    Box bounds = bounds_of_trees(world, filter);
    double margin = margin_in(box_between(ray->start, ray->end));
    double from, leave;
    if (bounds.l > bounds.r || !clip_ray(ray, box_grown(bounds, margin), &from, &leave)) {
        return;
    }
    from = most(from, clear);
    leave = least(leave, best->distance);
    if (from > leave) {
        return;
    }
    double stretch = first_stretch(world, filter);
    for (int is_first = 1;; is_first = 0) {
        double to = least(from + most(stretch, margin), leave);
        Box box = box_grown(box_between(point_at(ray, from), point_at(ray, to)), 2 * margin);
        find_candidates(world, box, filter);
        int finds = try_found(world, ray, filter, box, margin, best, near);
        if (is_first && (to < leave || finds > FEW_FINDS)) {
            world->queries.ray_stretch *= finds > FEW_FINDS ? SHORTER : LONGER;
        }
        leave = least(leave, best->distance);
        if (to >= leave) {
            return;
        }
        from = to;
        stretch *= finds > 2 * FEW_FINDS ? SLOW_GROWTH : finds > FEW_FINDS / 2 ? MIDDLING_GROWTH : FAST_GROWTH;
    }
}

/* Betters a beam's hit with what the trees hold beyond the distance `from`. */
void cast_in_trees(World *world, Beam *beam, double from, Filter filter)
{
    follow_ray(world, &beam->ray, from, filter, &beam->best, NULL);
}

RayHit cast_ray(World *world, const Ray *ray, Filter filter)
{
    Beam beam;
    start_beam(&beam, *ray, filter.ignored);
    filter = prepare_terrain(world, 1, filter);
    filter = prepare_kept_grids(world, 1, box_between(ray->start, ray->end), filter);
    cast_at_terrain(world, &beam, 1, filter);
    cast_in_kept_grids(world, &beam, filter);
    cast_in_trees(world, &beam, 0, filter);
    return beam.best;
}

static int by_distance(const void *a, const void *b)
{
    double first = ((const RayHit *)a)->distance, second = ((const RayHit *)b)->distance;
    return (first > second) - (first < second);
}

/* Ties within a slack are no total order, which `qsort` needs, so they are settled afterwards by insertion. */
static void sort_hits(RayHits *hits)
{
    if (hits->count) {
        qsort(hits->items, (size_t)hits->count, sizeof(RayHit), by_distance);
    }
    for (int i = 1; i < hits->count; i++) {
        for (RayHit *hit = hits->items + i; hit > hits->items && hit_precedes(hit, hit - 1); hit--) {
            SWAP(hit[0], hit[-1]);
        }
    }
}

/* Lists a hit for each piece, nearest first. */
void cast_through_all(World *world, const Ray *ray, Filter filter, RayHits *hits)
{
    Ints *near = &world->queries.near_ray;
    near->count = 0;
    RayHit hit;
    clear_hit(&hit, ray);
    follow_ray(world, ray, 0, filter, &hit, near);
    sort_ints(near->items, near->count);
    EACH(index, *near) {
        int is_repeat = index > near->items && *index == index[-1]; /* Several stretches may find one piece. */
        if (is_repeat) {
            continue;
        }
        PlacedPiece placed = placed_piece(world, *index);
        clear_hit(&hit, ray);
        cast_at_piece(ray, &placed, 1, &hit);
        if (hit.id) {
            APPEND(world->failed, *hits, hit);
        }
    }
    sort_hits(hits);
}
