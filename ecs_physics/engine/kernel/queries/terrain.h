/* A grid over the outlines of all of a world's terrain, in world coordinates. It is a cache that only rays use. */
#pragma once

#include "piece.h"
#include "queries/quads.h"

#define FEWEST_TERRAIN_PIECES 25 /* A tree of fewer is searched directly. */
#define MOST_COLUMNS 4000 /* Or rows, without the border, so that a float can place a ray well within the padding. */
#define CELL_PADDING (1. / 64) /* An edge is filed in every cell that it comes within this share of a cell of. */

/* A ray heads into one of four quadrants, whose number is made of these bits. */
enum { LEFTWARD = 1, DOWNWARD = 2, QUADRANT_COUNT = 4 };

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
    TerrainSurface *surfaces;
    TerrainEdge *edges;
    int surface_count, edge_count;
    double reach; /* No body's distance from the origin and reach add up to more. */

    Vec corner; /* The bottom left. Cells are numbered row by row from there. */
    double cell, cells_a_unit;
    int columns, rows;
    int *starts; /* Where each cell's quads start. */
    EdgeQuad *quads;
    /* For each quadrant and each cell, the side of the largest square without an edge that has the cell in its corner
     * and lies in that quadrant. */
    unsigned char *clearances;
    unsigned char *covered; /* Whether the box of a polygon reaches the cell. */

    size_t rays; /* Since the grid was last dropped. */
    unsigned char is_built, has_failed, may_have_moved;
} Terrain;

/* Must be called whenever a collider joins or leaves the terrain's tree. It takes no time unless the grid is built. */
void forget_terrain(Terrain *terrain);

/* A point in cells, from the grid's corner. */
INLINE Vec in_cells(const Terrain *terrain, Vec point)
{
    return times(sub(point, terrain->corner), terrain->cells_a_unit);
}
