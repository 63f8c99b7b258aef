/* The part of a world that the queries own. It is all caches and scratch. */
#pragma once

#include "array.h"
#include "queries/ray_grid.h"
#include "queries/terrain.h"

typedef struct {
    Terrain terrain;
    KeptGrid still, moving;         /* Of the static shapes but for the terrain, and of all those that can move. */
    double ray_stretch, fan_radius; /* How far the last rays and fans had to look, which the next start from. */

    /* Each body's list of contacts and touches. See `contact_lists.h`. */
    Ints listed;
    int64_t listed_at; /* It counts the times that they were made. */
    unsigned char is_listed;

    /* Scratch. The bytes hold types that only the fans know. */
    Ints near_ray;
    ARRAY(char) beams, sorted_beams, targets;
} Queries;

#define QUERY_ARRAYS(X) X(queries.listed) X(queries.near_ray) X(queries.beams) X(queries.sorted_beams) X(queries.targets) \
    RAY_GRID_ARRAYS(X, queries.still.grid) RAY_GRID_ARRAYS(X, queries.moving.grid)
