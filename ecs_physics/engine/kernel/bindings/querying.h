/* The arguments of many scans at once, for a world and for a batch alike. */
#pragma once

#include "bindings/call.h"

/* The origins, the headings and the distances have the rows of one copy after another. */
typedef struct {
    const Vec *origins;
    const double *headings, *angles;
    const int64_t *ignored;
    size_t pose_count; /* In each copy. */
    int ray_count;     /* From each pose. */
    double range;
    uint32_t mask;
    double *distances;
} Scans;

Scans take_scans(Call *call, Arguments arguments, size_t copy_count);
void cast_scans(World *world, const Scans *scans, size_t copy);
