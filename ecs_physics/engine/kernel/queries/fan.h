/* A fan is many rays from one point. This casts one at what the trees hold. */
#pragma once

#include "queries/quads.h"
#include "queries/rays.h"

#define MOST_BEAMS 2048     /* In one fan. A scan of more is several fans. */
#define FLOAT_ROUNDING 1e-6 /* More than the share of a number that is lost when it becomes a float. */

/* The colliders of some trees, gathered once for many fans. */
typedef struct {
    QuadBox *boxes; /* Rough ones, as seen from the anchor. */
    int *colliders;
    Vec anchor;
    int count;
    int trees; /* The set that they stand in for. */
} Gathered;

/* What the search for open beams reads of a beam, packed in the order of the sectors. */
typedef struct {
    double distance; /* Of its nearest hit so far. */
    float bearing;
    int beam;
} SortedBeam;

typedef struct {
    World *world;
    Vec origin;
    double range, margin;
    Beam *beams;
    int count;

    /* These are set once a round first finds a shape. */
    SortedBeam *sorted;     /* NULL until then. */
    int *sectors;           /* Where each starts in `sorted`. The first and the last are for what is outside the fan. */
    int sector_count;       /* Without those two. */
    float ahead_x, ahead_y; /* The direction whose bearing is 0. */
    float first_bearing, sectors_a_bearing;
} Fan;

/* The same, with room for its rounding to floats. */
INLINE Box rough_box(Box box, Vec origin)
{
    box = box_from(box, origin);
    return box_grown(box, FLOAT_ROUNDING * box_magnitude(box));
}

/* fan.c */
void cast_fan_in_trees(World *world, Beam *beams, int count, Filter filter, const Gathered *gathered);

/* fan_sectors.c */
void cast_fan_at_found(Fan *fan, double radius);
