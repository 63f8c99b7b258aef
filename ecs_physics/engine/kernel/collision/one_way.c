/* A one-way shape stops only a body that arrives from its solid side with no part in it yet. A body of a few pieces is
 * judged as a whole, or its head would land on a platform that its feet are still below.
 *
 * `is_solid_hit` applies that rule to a sweep's hit, and `is_passing` applies it to a contact. */
#include "collision/one_way.h"

#include "collision/touches.h"

/* Whether a solid piece overlaps a platform, given the pose of its body in the platform's frame. */
static int overlaps(const PieceRow *platform, const PieceRow *piece, Pose pose)
{
    Corner corners[MAX_CORNERS];
    Vec normal;
    Hull a = hull_of(platform), b = placed_hull(hull_of(piece), pose, corners);
    return !piece->sensor && separation(&a, &b, &normal) < 0;
}

/* Whether body b starts its path with some part in piece a. */
static int starts_within(World *world, const SweptPair *pair)
{
    BodyCache *cache = &world->caches.items[pair->b->body];
    Pose pose = relative(pose_at(pair->path_a, 0), pose_at(pair->path_b, 0));
    if (cache->collider_count > ONE_WAY_MOST_PIECES) {
        return overlaps(pair->a->piece, pair->b->piece, pose);
    }
    for (int i = 0; i < cache->collider_count; i++) {
        if (overlaps(pair->a->piece, world->colliders.items[colliders_of(cache)[i]].piece, pose)) {
            return 1;
        }
    }
    return 0;
}

/* Whether a hit with this normal, in the world and from a to b, stops the two pieces. */
int is_solid_hit(World *world, const SweptPair *pair, Vec normal)
{
    if (!has_one_way(pair->a->piece, pair->b->piece)) {
        return 1;
    }
    if (!meet_on_solid_sides(pair, normal)) {
        return 0;
    }
    return are_touching(world, pair->a->key >> INDEX_BITS, pair->b->key >> INDEX_BITS) || !starts_within(world, pair);
}

/* Whether any solid piece of a body is in a platform, and reaches further than `depth` below its solid side. */
static int is_partly_through(World *world, const Collider *platform, int slot, Vec outward, double depth)
{
    BodyCache *cache = &world->caches.items[slot];
    if (cache->collider_count < 2 || cache->collider_count > ONE_WAY_MOST_PIECES) {
        return 0;
    }
    Pose pose = relative(pose_of(&world->bodies[platform->body]), pose_of(&world->bodies[slot]));
    Hull hull = hull_of(platform->piece);
    double lowest_allowed = support(hull, outward) - depth;
    for (int i = 0; i < cache->collider_count; i++) {
        const PieceRow *piece = world->colliders.items[colliders_of(cache)[i]].piece;
        Corner corners[MAX_CORNERS];
        Hull other = placed_hull(hull_of(piece), pose, corners);
        int reaches_below = !piece->sensor && -support(other, negated(outward)) < lowest_allowed;
        Vec normal;
        if (reaches_below && separation(&hull, &other, &normal) <= 0) {
            return 1;
        }
    }
    return 0;
}

/* How fast two bodies approach along a world normal, at the fastest point of a manifold in body a's frame. */
static double closing_speed(const World *world, int a, int b, const Manifold *manifold, Vec normal)
{
    double fastest = -INFINITY;
    for (int i = 0; i < manifold->count; i++) {
        Vec point = to_world(pose_of(&world->bodies[a]), manifold->points[i]);
        Vec at_a = velocity_at(world->motions.items[a].velocity, sub(point, world->frames.items[a].pose.point));
        Vec at_b = velocity_at(world->motions.items[b].velocity, sub(point, world->frames.items[b].pose.point));
        fastest = most(fastest, dot(sub(at_a, at_b), normal));
    }
    return fastest;
}

/* Whether one of two pieces is on its way through the other. The manifold is in body a's frame, and `old` is the
 * contact that the two had, or NULL. */
int is_passing(World *world, const Collider *a, const Collider *b, const Manifold *manifold, const ContactRow *old,
               double dt)
{
    ASSERT(has_one_way(a->piece, b->piece) && manifold->count > 0);
    const BodyRow *body_a = &world->bodies[a->body], *body_b = &world->bodies[b->body];
    Vec normal = turned(manifold->normal, body_a->rotation);
    Vec normal_of_b = negated(turned_back(normal, body_b->rotation));
    if (!is_solid_at(a->piece, manifold->normal) || !is_solid_at(b->piece, normal_of_b)) {
        return 1;
    }
    int was_passing = old && old->flags & PASSING;
    /* A body that already rests on one piece may be sunk in after a hard landing, and must carry on to the next. */
    int has_landed = old ? !was_passing : are_touching(world, body_a->id, body_b->id);
    if (has_landed) {
        return 0;
    }

    /* It lands unless it is deeper than a step from outside could have taken it, or is on its way out. */
    double unit = world->settings->unit;
    double gap = deepest_gap(manifold);
    double closing = closing_speed(world, a->body, b->body, manifold, normal);
    double depth = (was_passing ? ONE_WAY_PASSING_DEPTH : ONE_WAY_NEW_DEPTH) * unit + most(closing, 0) * dt;
    int is_leaving = gap < 0 && closing < (was_passing ? 0 : -IDLE_SPEED * unit);
    if (-gap > depth || is_leaving) {
        return 1;
    }
    if (is_zero(a->piece->one_way)) {
        return is_partly_through(world, b, a->body, normal_of_b, depth);
    }
    return is_partly_through(world, a, b->body, manifold->normal, depth);
}
