#include "collision/one_way.h"

#include "collision/touches.h"

/* Whether any solid piece of a body is further down through a platform than this. Then all of it is passing. */
static int is_astride(World *world, const Collider *platform, int slot, Vec outward, double depth)
{
    BodyCache *cache = &world->caches.items[slot];
    if (cache->collider_count < 2 || cache->collider_count > ONE_WAY_MOST_PIECES) {
        return 0;
    }
    Pose pose = relative(pose_of(&world->bodies[platform->body]), pose_of(&world->bodies[slot]));
    Hull hull = hull_of(platform->piece);
    double lowest = support(hull, outward) - depth;
    for (int i = 0; i < cache->collider_count; i++) {
        const PieceRow *piece = world->colliders.items[colliders_of(cache)[i]].piece;
        Corner room[MAX_CORNERS];
        Vec normal;
        Hull other = placed_hull(hull_of(piece), pose, room);
        if (!piece->sensor && -support(other, negated(outward)) < lowest && separation(hull, other, &normal) <= 0) {
            return 1;
        }
    }
    return 0;
}

/* The manifold is in body a's frame, and `was` is the contact that the two pieces had, if any. */
int is_passing(World *world, const Collider *a, const Collider *b, const Manifold *m, const ContactRow *was, double dt)
{
    const BodyRow *body_a = &world->bodies[a->body], *body_b = &world->bodies[b->body];
    Vec normal = turned(m->normal, body_a->rotation), normal_of_b = negated(turned_back(normal, body_b->rotation));
    if (!is_solid_at(a->piece, m->normal) || !is_solid_at(b->piece, normal_of_b)) {
        return 1;
    }
    int passed = was && was->flags & PASSING;
    /* A body that already rests on one piece may be sunk in after a hard landing, and must carry on to the next. */
    if (was ? !passed : are_touching(world, body_a->id, body_b->id)) {
        return 0;
    }

    double unit = world->settings->unit, closing = -INFINITY, gap = deepest_gap(m);
    for (int i = 0; i < m->count; i++) {
        closing =
            most(closing, closing_speed(world, a->body, b->body, to_world(pose_of(body_a), m->points[i]), normal));
    }
    double depth = (passed ? ONE_WAY_PASSING_DEPTH : ONE_WAY_NEW_DEPTH) * unit + most(closing, 0) * dt;
    if (-gap > depth || (gap < 0 && closing < (passed ? 0 : -IDLE_SPEED * unit))) {
        return 1;
    }
    return is_zero(a->piece->one_way) ? is_astride(world, b, a->body, normal_of_b, depth)
                                      : is_astride(world, a, b->body, m->normal, depth);
}
