/* A convex piece of a shape, as `model.py` lays it out: its row, its corners, its first point again, and its rim. */
#pragma once

#include "duo.h"
#include "layout.h"

/* The normal is that of the side which starts at the corner, so a corner can be read as an edge. */
typedef struct {
    Vec point, normal;
} Corner;

/* A segment from a to b, with the normal that points out of the piece. */
typedef struct {
    Vec a, normal, b;
} Edge;

/* Everything within `radius` of a core of one corner, two, or a convex polygon. */
typedef struct {
    const Corner *corners;
    int count;
    double radius;
} Hull;

INLINE const Corner *corners_of(const PieceRow *piece)
{
    return (const Corner *)(piece + 1);
}

/* The last side ends at the first point, which is there again after the corners. */
INLINE const Edge *side_of(const PieceRow *piece, int i)
{
    ASSERT(i >= 0 && i < piece->corner_count);
    return (const Edge *)(corners_of(piece) + i);
}

/* The runs of the true outline that the piece lies along, which are `own_count`, and then those that it touches. */
INLINE const Edge *rim_of(const PieceRow *piece)
{
    const Vec *first_point_again = (const Vec *)(corners_of(piece) + piece->corner_count);
    return (const Edge *)(first_point_again + 1);
}

/* The next piece in a model's bytes, or their end. */
INLINE const PieceRow *piece_after(const PieceRow *piece)
{
    return (const PieceRow *)((const char *)piece + piece->size);
}

INLINE int has_seams(const PieceRow *piece)
{
    return piece->own_count >= 0;
}

INLINE int is_line(const PieceRow *piece)
{
    return piece->corner_count == 2 && piece->radius == 0;
}

INLINE Hull hull_of(const PieceRow *piece)
{
    return (Hull){.corners = corners_of(piece), .count = piece->corner_count, .radius = piece->radius};
}

/* A hull at a pose. Its corners are written to `room`. */
INLINE Hull placed_hull(Hull hull, Pose pose, Corner *room)
{
    ASSERT(hull.count <= MAX_CORNERS);
    Axes axes = axes_of(pose.rotation);
    for (int i = 0; i < hull.count; i++) {
        room[i] = (Corner){
            .point = vec_of(duo_turned(hull.corners[i].point, axes) + duo_of(pose.point)),
            .normal = vec_of(duo_turned(hull.corners[i].normal, axes)),
        };
    }
    return (Hull){.corners = room, .count = hull.count, .radius = hull.radius};
}

/* How far a hull reaches in a direction. */
INLINE double support(Hull hull, Vec direction)
{
    double furthest = -INFINITY;
    for (int i = 0; i < hull.count; i++) {
        furthest = most(furthest, dot(hull.corners[i].point, direction));
    }
    return furthest + hull.radius;
}

/* The box around a piece at a pose. */
INLINE Box box_of(const PieceRow *piece, Pose pose)
{
    ASSERT(piece->corner_count >= 1);
    const Corner *corners = corners_of(piece);
    Axes axes = axes_of(pose.rotation);
    Duo low = duo_turned(corners[0].point, axes), high = low;
    for (int i = 1; i < piece->corner_count; i++) {
        Duo corner = duo_turned(corners[i].point, axes);
        low = duo_least(low, corner);
        high = duo_most(high, corner);
    }
    DuoBox placed = {low + duo_of(pose.point), high + duo_of(pose.point)};
    return plain_box_of(duo_box_grown(placed, both(piece->radius)));
}

/* Whether a point of a piece's frame is further than `distance` outside one of its faces. It only saves time: the box
 * of a long slanted wall holds much that is nowhere near it. */
INLINE int is_clear_of(const PieceRow *piece, Vec point, double distance)
{
    double furthest = -INFINITY;
    const Corner *end = corners_of(piece) + piece->corner_count;
    for (const Corner *corner = corners_of(piece); corner < end; corner++) {
        furthest = most(furthest, dot(sub(point, corner->point), corner->normal));
    }
    /* A hundredth to spare, and more for rounding, so that it never rules out what the exact test would find. */
    return furthest > 1.01 * (distance + piece->radius) + 1e-12 * (piece->reach + magnitude(point));
}

/* How far a piece's core reaches from a point: turning about that point moves its surface by no more than this. */
INLINE double reach_from(const PieceRow *piece, Vec centre)
{
    double furthest = 0;
    for (int i = 0; i < piece->corner_count; i++) {
        Vec lever = sub(corners_of(piece)[i].point, centre);
        furthest = most(furthest, dot(lever, lever));
    }
    return sqrt(furthest);
}
