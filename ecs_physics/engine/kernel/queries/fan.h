/* Many rays from one point, against what the trees hold. */
#pragma once

#include "queries/quads.h"
#include "queries/rays.h"

#define MOST_BEAMS 2048 /* In one fan. A scan of more is several fans. */

/* The colliders of some trees, gathered once for many fans. */
typedef struct {
    QuadBox *boxes; /* Rough ones, from the anchor. */
    int *colliders;
    Vec anchor;
    int count, trees;
} Gathered;

INLINE Box box_from(Box box, Vec origin)
{
    return (Box){box.l - origin.x, box.b - origin.y, box.r - origin.x, box.t - origin.y};
}

/* A box as seen from a point, with room for its rounding to floats. */
INLINE Box rough_box(Box box, Vec origin)
{
    box = box_from(box, origin);
    return box_grown(box, 1e-6 * box_magnitude(box));
}

/* Betters the hits of some beams that all have the same start and length. */
void try_fan(World *world, Beam *beams, int count, Filter filter, const Gathered *gathered);
