/* The arithmetic of a ray against a piece, in steps, so that a fan can take those that depend only on its origin once.
 */
#pragma once

#include "queries/rays.h"

/* A ray in a body's frame. */
typedef struct {
    Vec start, direction, rotation; /* The last is the body's. */
    double slack;
    double distance; /* The answer, with the normal: infinite until something is hit. */
    Vec normal;
} Cast;

/* An edge as it is seen from a ray's start, which is `height` in front of it. */
typedef struct {
    Vec a, b, normal;
    double height;
} SeenEdge;

/* What settles a tie between two surfaces of one part. The normal is in the world's frame. */
typedef struct {
    double opposition;
    Vec normal;
    double distance;
} Face;

/* The surface that is met most squarely comes first, and then the one with the least normal. */
INLINE int face_precedes(Face a, Face b)
{
    if (fabs(a.opposition - b.opposition) > AS_SQUARE) {
        return a.opposition > b.opposition;
    }
    if (a.normal.x != b.normal.x) {
        return a.normal.x < b.normal.x;
    }
    return a.normal.y != b.normal.y ? a.normal.y < b.normal.y : a.distance < b.distance;
}

int starts_outside(const PieceRow *piece, Vec start, double slack);

INLINE int outline_count(const PieceRow *piece)
{
    return has_seams(piece) ? piece->rim_count : piece->corner_count;
}

INLINE const Edge *outline_edge(const PieceRow *piece, int i)
{
    return has_seams(piece) ? rim_of(piece) + i : side_of(piece, i);
}

INLINE Cast cast_from(Vec start, const Placed *placed)
{
    return (Cast){.start = turned_back(sub(start, placed->position), placed->rotation),
                  .rotation = placed->rotation,
                  .slack = SLACK * (magnitude(start) + magnitude(placed->position) + placed->piece->reach)};
}

INLINE void aim_cast(Cast *cast, const Ray *ray, const Placed *placed)
{
    cast->direction = turned_back(ray->direction, placed->rotation);
    cast->distance = INFINITY;
    cast->normal = vec(0, 0);
}

/* Takes a hit if it is nearer than the last. A tie is settled as it would be between two pieces. */
INLINE void offer(Cast *cast, double distance, Vec normal)
{
    if (fabs(distance - cast->distance) > cast->slack
            ? distance < cast->distance
            : face_precedes(
                  (Face){-dot(normal, cast->direction), turned(normal, cast->rotation), distance},
                  (Face){-dot(cast->normal, cast->direction), turned(cast->normal, cast->rotation), cast->distance})) {
        cast->distance = distance;
        cast->normal = normal;
    }
}

INLINE SeenEdge seen_from(Vec start, Vec a, Vec b, Vec normal)
{
    return (SeenEdge){sub(a, start), sub(b, start), normal, -dot(normal, sub(a, start))};
}

/* A nearly parallel ray may cross the edge's line far from the edge. */
INLINE double distance_to(const SeenEdge *edge, Vec direction)
{
    double to_a = dot(direction, edge->a), to_b = dot(direction, edge->b);
    return clamped(edge->height / -dot(edge->normal, direction), least(to_a, to_b), most(to_a, to_b));
}

/* A ray that starts on the edge is left to `leave_surface`. */
INLINE void cross_seen_edge(Cast *cast, const SeenEdge *edge)
{
    double closing = -dot(edge->normal, cast->direction);
    /* One branch, where four would each be a coin toss. */
    if (!((closing > RAY_PARALLEL) & (edge->height > cast->slack) & (cross(cast->direction, edge->a) >= -cast->slack) &
          (cross(cast->direction, edge->b) <= cast->slack))) {
        return;
    }
    double distance = distance_to(edge, cast->direction);
    if (distance >= 0) {
        offer(cast, distance, edge->normal);
    }
}

INLINE void cross_edge(Cast *cast, Vec a, Vec b, Vec normal)
{
    SeenEdge edge = seen_from(cast->start, a, b, normal);
    cross_seen_edge(cast, &edge);
}

/* Working from the ray's nearest approach keeps the precision of a ray that comes from far away. */
INLINE void cross_circle(Cast *cast, Vec centre, double radius)
{
    Vec offset = sub(centre, cast->start), direction = cast->direction;
    double along = dot(offset, direction), aside = cross(direction, offset);
    if (along <= 0 || fabs(aside) > radius + cast->slack) {
        return;
    }
    aside = clamped(aside, -radius, radius);
    double back = sqrt(radius * radius - aside * aside);
    offer(cast, most(along - back, 0), over(turned(vec(-back, -aside), direction), radius));
}

/* Takes a cast's answer into the world's frame, if it is within the ray's length and precedes the best so far. */
INLINE void keep_if_best(const Cast *cast, const Ray *ray, const Placed *placed, RayHit *best)
{
    if (cast->distance == INFINITY) {
        return;
    }
    double opposition = is_zero(cast->normal) ? 2 : -dot(cast->normal, cast->direction);
    if ((cast->distance - ray->length) * most(opposition, 1e-3) > cast->slack) {
        return;
    }
    RayHit rival, *hit = best->id ? &rival : best;
    hit->distance = least(cast->distance, ray->length);
    hit->slack = cast->slack;
    hit->opposition = opposition;
    hit->normal = add(turned(cast->normal, placed->rotation), vec(0, 0)); /* Adding zero turns -0.0 into 0.0. */
    hit->body = placed->body;
    hit->id = placed->id;
    hit->layer = placed->layer;
    hit->part = placed->piece->part;
    if (hit != best && precedes(hit, best)) {
        *best = rival;
    }
}
