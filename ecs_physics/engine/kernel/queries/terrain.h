/* A grid over the outlines of all of a world's terrain, in world coordinates. It is a cache that only rays use. */
#pragma once

#include "piece.h"
#include "queries/quads.h"

#define FEWEST_TERRAIN_PIECES 25 /* A tree of fewer is searched directly. */
#define MOST_COLUMNS 4000        /* Or rows, without the border, so that a float can place a ray well within the padding. */
#define CELL_PADDING (1. / 64)   /* An edge is filed in every cell that it comes within this share of a cell of. */

/* One geometry of one body, with the pose that the grid was built for. Any of its colliders can stand for it. */
typedef struct {
    Pose pose;
    int collider;
} TerrainSurface;

typedef struct {
    Vec a, b;
    const Edge *own; /* In its body's frame. */
    int surface;
} TerrainEdge;

/* Four of a cell's edges, measured in cells. A lane without an edge has NaNs, which no ray crosses. */
typedef struct {
    Quad ax, ay, bx, by;
    int edges[4];
} EdgeQuad;

typedef struct {
    Vec corner;
    double cell, cells_a_unit;
    double reach; /* No body's distance from the origin and reach add up to more. */
    int columns, rows;
    TerrainSurface *surfaces;
    TerrainEdge *edges;
    int surface_count, edge_count;
    int *starts; /* Where each cell's quads start. */
    EdgeQuad *quads;
    /* For each of the four diagonal directions and each cell, the side of the largest square without an edge that has
     * the cell in its corner and lies in that direction. The direction's bit 0 is set for -x, and its bit 1 for -y. */
    unsigned char *clearances;
    unsigned char *covered; /* Whether the box of a polygon reaches the cell. */
    size_t rays;            /* Since the grid was last dropped. */
    unsigned char is_built, has_failed, may_have_moved;
} Terrain;

/* Must be called whenever a collider joins or leaves the terrain's tree. It takes no time unless the grid is built. */
void forget_terrain(Terrain *terrain);

/* A coordinate in cells, from the grid's corner. */
INLINE Vec in_cells(const Terrain *terrain, Vec point)
{
    return times(sub(point, terrain->corner), terrain->cells_a_unit);
}
