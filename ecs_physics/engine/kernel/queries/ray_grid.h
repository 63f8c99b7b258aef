/* A uniform grid of about a cell for each of some shapes. A ray walks from cell to cell until it has hit something
 * nearer than the next, which is several times as quick as searching the trees. It changes no answer. */
#pragma once

#include "array.h"
#include "layout.h"

/* A piece where its body is. */
typedef struct {
    const PieceRow *piece;
    Vec position, rotation;
    int64_t id;
    int body, layer;
} PlacedPiece;

/* A shape with its box, which is given by its centre and half of its size. */
typedef struct {
    Vec centre, half;
    PlacedPiece placed;
    int collider;
} GridTarget;

typedef struct {
    Box box;
    double margin; /* The boxes are grown for queries whose `margin_in` is no more than this. */
    double cell, cells_a_unit;
    int columns, rows;
    ARRAY(GridTarget) targets;
    Ints members; /* The targets' numbers, cell by cell. */
    Ints starts;  /* Where each cell's members start. */
} RayGrid;

/* A grid of all that is in some trees. It is built once enough queries have come to pay for it, and is kept until any
 * of its shapes changes. */
typedef struct {
    RayGrid grid;
    size_t queries;   /* Since the last change. */
    int64_t tick;     /* Of the last query. */
    int member_count; /* Of its trees, at the last query. */
    unsigned char has_changed;
    unsigned char was_tried, is_built; /* Since the last change. */
    unsigned char has_failed;          /* At the last try. */
} KeptGrid;

#define RAY_GRID_ARRAYS(X, grid) X(grid.targets) X(grid.members) X(grid.starts)
