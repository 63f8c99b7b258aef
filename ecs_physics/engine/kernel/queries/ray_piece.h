/* The arithmetic of a ray against a piece. It comes in steps, so that a fan can take only once those that depend on
 * nothing but its origin. */
#pragma once

#include "queries/rays.h"

/* A ray in a body's frame, with its nearest hit on one piece so far. */
typedef struct {
    Vec start, direction;
    Vec rotation; /* The body's. */
    double slack;
    double distance; /* It is infinite until something is hit. */
    Vec normal;
} LocalRay;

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

int starts_outside(const PieceRow *piece, Vec start, double slack);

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

/* The edges of a polygon that can be hit are its rim if it has seams, and its sides otherwise. */
INLINE int outline_count(const PieceRow *piece)
{
    return has_seams(piece) ? piece->rim_count : piece->corner_count;
}

INLINE const Edge *outline_edge(const PieceRow *piece, int i)
{
    ASSERT(i >= 0 && i < outline_count(piece));
    return has_seams(piece) ? rim_of(piece) + i : side_of(piece, i);
}

/* It has no direction until `aim_ray`. */
INLINE LocalRay local_ray_from(Vec start, const PlacedPiece *placed)
{
    return (LocalRay){
        .start = turned_back(sub(start, placed->position), placed->rotation),
        .rotation = placed->rotation,
        .slack = SLACK * (magnitude(start) + magnitude(placed->position) + placed->piece->reach),
    };
}

INLINE void aim_ray(LocalRay *local, const Ray *ray, const PlacedPiece *placed)
{
    local->direction = turned_back(ray->direction, placed->rotation);
    local->distance = INFINITY;
    local->normal = vec(0, 0);
}

INLINE Face face_at(const LocalRay *ray, double distance, Vec normal)
{
    return (Face){
        .opposition = -dot(normal, ray->direction),
        .normal = turned(normal, ray->rotation),
        .distance = distance,
    };
}

/* Takes a hit if it is nearer than the last. A tie is settled as it would be between two pieces. */
INLINE void offer_hit(LocalRay *ray, double distance, Vec normal)
{
    int is_better;
    if (fabs(distance - ray->distance) > ray->slack) {
        is_better = distance < ray->distance;
    } else {
        is_better = face_precedes(face_at(ray, distance, normal), face_at(ray, ray->distance, ray->normal));
    }
    if (is_better) {
        ray->distance = distance;
        ray->normal = normal;
    }
}

INLINE SeenEdge seen_from(Vec start, Vec a, Vec b, Vec normal)
{
    return (SeenEdge){.a = sub(a, start), .b = sub(b, start), .normal = normal, .height = -dot(normal, sub(a, start))};
}

/* That is height / (-normal . direction), but a nearly parallel ray may cross the edge's line far from the edge. */
INLINE double distance_to(const SeenEdge *edge, Vec direction)
{
    double to_a = dot(direction, edge->a), to_b = dot(direction, edge->b);
    return clamped(edge->height / -dot(edge->normal, direction), least(to_a, to_b), most(to_a, to_b));
}

/* A ray enters an edge that faces it, and whose end a is on its left and whose end b is on its right. One that starts
 * on the edge is left to `leave_surface`. */
INLINE void cross_seen_edge(LocalRay *ray, const SeenEdge *edge)
{
    /* There is one branch, where four would each be a coin toss. */
    int enters = (-dot(edge->normal, ray->direction) > RAY_PARALLEL) & (edge->height > ray->slack) &
                 (cross(ray->direction, edge->a) >= -ray->slack) & (cross(ray->direction, edge->b) <= ray->slack);
    if (!enters) {
        return;
    }
    double distance = distance_to(edge, ray->direction);
    if (distance >= 0) {
        offer_hit(ray, distance, edge->normal);
    }
}

INLINE void cross_edge(LocalRay *ray, Vec a, Vec b, Vec normal)
{
    SeenEdge edge = seen_from(ray->start, a, b, normal);
    cross_seen_edge(ray, &edge);
}

/* The ray is nearest to the centre at the distance `along`, where it passes `aside` of it, and so it enters at
 * along - sqrt(radius^2 - aside^2). Unlike the usual quadratic, that keeps the precision of a ray from far away. */
INLINE void cross_circle(LocalRay *ray, Vec centre, double radius)
{
    Vec offset = sub(centre, ray->start);
    double along = dot(offset, ray->direction);
    double aside = cross(ray->direction, offset);
    if (along <= 0 || fabs(aside) > radius + ray->slack) {
        return;
    }
    aside = clamped(aside, -radius, radius);
    double back = sqrt(radius * radius - aside * aside);
    offer_hit(ray, most(along - back, 0), over(turned(vec(-back, -aside), ray->direction), radius));
}

/* Takes a piece's hit into the world's frame, if it is within the ray's length and precedes the best so far. */
INLINE void keep_if_best(const LocalRay *local, const Ray *ray, const PlacedPiece *placed, RayHit *best)
{
    if (local->distance == INFINITY) {
        return;
    }
    double opposition = is_zero(local->normal) ? STARTS_INSIDE : -dot(local->normal, local->direction);
    double gap_at_end = (local->distance - ray->length) * most(opposition, LEAST_OPPOSITION);
    if (gap_at_end > local->slack) {
        return;
    }
    RayHit rival;
    RayHit *hit = best->id ? &rival : best; /* The first hit needs no copying. */
    hit->distance = least(local->distance, ray->length);
    hit->slack = local->slack;
    hit->opposition = opposition;
    hit->normal = add(turned(local->normal, placed->rotation), vec(0, 0)); /* Adding zero turns -0.0 into 0.0. */
    hit->body = placed->body;
    hit->id = placed->id;
    hit->layer = placed->layer;
    hit->part = placed->piece->part;
    if (hit != best && hit_precedes(hit, best)) {
        *best = rival;
    }
}
