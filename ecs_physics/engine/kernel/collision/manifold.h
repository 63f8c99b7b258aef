/* Where two convex hulls touch, and how far apart they are. Both are in one frame, and normals run from a to b.
 *
 * The separating-axis test picks the face that the other hull lies furthest outside of. The other hull's most opposed
 * side is clipped to that face, which gives up to two points. Rounded hulls can also meet corner to corner. */
#pragma once

#include "piece.h"

enum { NO_FACE, FACE_A, FACE_B };

/* Each point is half way between the two surfaces. Its feature names the sides that made it. */
typedef struct {
    Vec normal, points[2];
    double gaps[2];
    int features[2], count, face;
} Manifold;

double distance_to_core(Hull hull, Vec point, Vec *normal, int *on_face);
double separation(Hull a, Hull b, Vec *normal);
int make_manifold(Hull a, Hull b, double margin, double unit, Manifold *manifold);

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

INLINE double deepest_gap(const Manifold *m)
{
    return m->count == 2 ? least(m->gaps[0], m->gaps[1]) : m->gaps[0];
}
