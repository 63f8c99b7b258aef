/* The arguments of queries, for a world and for a batch alike. */
#pragma once

#include "bindings/call.h"
#include "queries/queries.h"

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

INLINE Filter take_filter(Call *call, PyObject *mask, PyObject *ignored)
{
    return (Filter){.mask = (uint32_t)take_integer(call, mask), .ignored = take_integer(call, ignored)};
}

Scans take_scans(Call *call, Arguments arguments, size_t copy_count);
void cast_scans(World *world, const Scans *scans, size_t copy);
