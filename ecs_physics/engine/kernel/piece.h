/* A convex piece of a shape, as `model.py` lays it out: its row, its corners, its first point again, and its rim. */
#pragma once

#include "layout.h"

/* The normal is that of the side which starts at the corner, so a corner can be read as an edge. */
typedef struct {
    Vec point, normal;
} Corner;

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

INLINE const Edge *side_of(const PieceRow *piece, int i)
{
    return (const Edge *)(corners_of(piece) + i);
}

INLINE const Edge *rim_of(const PieceRow *piece)
{
    return (const Edge *)((const Vec *)(corners_of(piece) + piece->corner_count) + 1);
}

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
    return (Hull){corners_of(piece), piece->corner_count, piece->radius};
}

/* A hull at a pose. Its corners are written to `room`. */
INLINE Hull placed_hull(Hull hull, Pose pose, Corner *room)
{
    for (int i = 0; i < hull.count; i++) {
        room[i] = (Corner){to_world(pose, hull.corners[i].point), turned(hull.corners[i].normal, pose.rotation)};
    }
    return (Hull){room, hull.count, hull.radius};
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

INLINE Box box_of(const PieceRow *piece, Pose pose)
{
    const Corner *corners = corners_of(piece);
    Box box = box_at(turned(corners[0].point, pose.rotation));
    for (int i = 1; i < piece->corner_count; i++) {
        box = box_joined(box, box_at(turned(corners[i].point, pose.rotation)));
    }
    return box_grown((Box){box.l + pose.point.x, box.b + pose.point.y, box.r + pose.point.x, box.t + pose.point.y},
                     piece->radius);
}

/* Whether a point of a piece's frame is further than `distance` outside one of its faces. It only saves time: the box
 * of a long slanted wall holds much that is nowhere near it. */
INLINE int is_clear_of(const PieceRow *piece, Vec point, double distance)
{
    double furthest = -INFINITY;
    for (const Corner *corner = corners_of(piece), *end = corner + piece->corner_count; corner < end; corner++) {
        furthest = most(furthest, dot(sub(point, corner->point), corner->normal));
    }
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
