/* Where two convex hulls touch, and how far apart they are. Both are in one frame, and normals run from a to b. */
#pragma once

#include "piece.h"

/* Which hull's face gave a normal. */
enum { NO_FACE, FACE_A, FACE_B };

typedef struct {
    Vec normal;
    Vec points[2];   /* Each is half way between the two surfaces. */
    double gaps[2];  /* Negative where the hulls overlap. */
    int features[2]; /* Each names the sides that made its point, so that the next step can recognise it. */
    int count, face;
} Manifold;

/* The side of a hull that is most opposed to a reference face, in that face's frame. */
typedef struct {
    double along[2];  /* Of its two ends, from the start of the face. The first is the lesser. */
    double height[2]; /* Above the face. */
    int index;
} IncidentSide;

double distance_to_core(Hull hull, Vec point, Vec *normal, int *on_face);
double separation(const Hull *a, const Hull *b, Vec *normal);
int make_manifold(const Hull *a, const Hull *b, double margin, double unit, Manifold *manifold);

/* The hulls of two pieces, each in its own body's frame. Two lines share a skin. A line that moves against a solid has
 * its half of that, or a sweep would leave its middle inside, where nothing holds it. */
INLINE void hulls_of(const PieceRow *a, const PieceRow *b, double unit, Hull *hull_a, Hull *hull_b)
{
    *hull_a = hull_of(a);
    *hull_b = hull_of(b);
    if (!is_line(b) || a->sensor || b->sensor) {
        return;
    }
    hull_b->radius = LINE_SKIN / 2 * unit;
    if (is_line(a)) {
        hull_a->radius = hull_b->radius;
    }
}

/* The corner at which a side of a hull ends. */
INLINE Vec end_of_side(Hull hull, int side)
{
    return hull.corners[side + 1 < hull.count ? side + 1 : 0].point;
}

/* For the face that starts at `base` and has this normal. */
INLINE IncidentSide incident_side(Hull hull, Vec base, Vec normal)
{
    int index = 0;
    double least_facing = dot(normal, hull.corners[0].normal);
    for (int i = 1; i < hull.count; i++) {
        double facing = dot(normal, hull.corners[i].normal);
        index = facing < least_facing ? i : index;
        least_facing = least(least_facing, facing);
    }
    /* Both run anticlockwise, so the side runs against the face. */
    Vec first = sub(end_of_side(hull, index), base);
    Vec second = sub(hull.corners[index].point, base);
    Vec tangent = left_of(normal);
    return (IncidentSide){
        .along = {dot(first, tangent), dot(second, tangent)},
        .height = {dot(first, normal), dot(second, normal)},
        .index = index,
    };
}

/* Whether no part of a side is over a face of this width. */
INLINE int is_beside(const IncidentSide *side, double width)
{
    return side->along[1] < 0 || side->along[0] > width;
}

/* Cuts a side down to the part that is over a face of this width. One that spans no more than `shortest` is level. */
INLINE void clip_side(IncidentSide *side, double width, double shortest)
{
    double span = side->along[1] - side->along[0];
    double slope = span > shortest ? (side->height[1] - side->height[0]) / span : 0;
    if (side->along[0] < 0) {
        side->height[0] -= slope * side->along[0];
        side->along[0] = 0;
    }
    if (side->along[1] > width) {
        side->height[1] -= slope * (side->along[1] - width);
        side->along[1] = width;
    }
}

/* The point that is `along` a face that starts at `base`, and `height` above it. */
INLINE Vec point_over_face(Vec base, Vec normal, double along, double height)
{
    return add(base, add(times(left_of(normal), along), times(normal, height)));
}

INLINE void add_point(Manifold *manifold, Vec point, double gap, int feature)
{
    ASSERT(manifold->count < 2 && feature >= 0 && feature <= CORNER_FEATURE);
    int i = manifold->count++;
    manifold->points[i] = point;
    manifold->gaps[i] = gap;
    manifold->features[i] = feature;
}

INLINE double deepest_gap(const Manifold *manifold)
{
    return manifold->count == 2 ? least(manifold->gaps[0], manifold->gaps[1]) : manifold->gaps[0];
}
