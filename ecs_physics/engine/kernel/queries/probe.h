/* A probe, which is a shape with no body, against the pieces around it. It stands still or moves along a line. */
#pragma once

#include "queries/queries.h"

typedef struct {
    int64_t names[6]; /* Body id, part, layer, piece, the probe's part, and whether the surface is a true one. */
    double measure;   /* The distance from a standing probe, or the share of a moving one's way. */
    double gap;       /* Where the probe starts. */
    Vec point, normal;
    double slack; /* Another measure that is within this is a tie. */
} ShapeHit;

typedef ARRAY(ShapeHit) ShapeHits;

/* `near` and `sweep` in `protocol.py` explain the fields. */
typedef struct {
    Filter filter;
    Vec position, move;
    double angle, resting, reach;
    int moves, first_only;
} ProbeInput;

void run_probe(World *world, const ProbeInput *input, const PieceRow *pieces, int count, ShapeHits *hits);
void cast_piece(World *world, const ProbeInput *input, const PieceRow *piece, ShapeHits *hits);
