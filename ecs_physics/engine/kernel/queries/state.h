/* The part of a world that the queries own. */
#pragma once

#include "array.h"
#include "queries/terrain.h"

typedef struct {
    Terrain terrain;
    double ray_stretch, fan_radius; /* How far the last rays and fans had to look, which the next start from. */
    Ints listed;                    /* Each body's list of contacts and touches. */
    int64_t listed_at;
    unsigned char is_listed;
    ARRAY(char) beams, spokes, targets;
} Queries;

#define QUERY_ARRAYS(X) X(queries.listed) X(queries.beams) X(queries.spokes) X(queries.targets)
