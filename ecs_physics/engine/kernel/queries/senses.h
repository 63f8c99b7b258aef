/* What a group's bodies sense around them. Each function brings the caches up to date, and may set `failed`. */
#pragma once

#include "access/rows.h"
#include "queries/rays.h"

/* `scan_from` in `protocol.py` explains the fields. */
typedef struct {
    Vec offset;
    const double *angles;
    int ray_count;
    double range;
    uint32_t mask;
    int turns, ignores_group;
} Lidar;

void scan_distances(World *world, Members members, const Lidar *lidar, double *distances);
void scan_hits(World *world, Members members, const Lidar *lidar, const Results *results, size_t first);
void find_overlapping(World *world, Members members, Filter filter, unsigned char *flags);
void sum_contact_forces(World *world, Members members, Filter filter, Vec *forces);
