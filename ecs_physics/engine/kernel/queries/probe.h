/* A probe against the pieces around it, standing still or moving along a line. `protocol.py` explains the fields. */
#pragma once

#include "queries/queries.h"

typedef struct {
    int64_t names[6]; /* Body id, part, layer, piece, the probe's part, and whether the surface is a true one. */
    double measure, gap;
    Vec point, normal;
    double slack;
} ShapeHit;

typedef ARRAY(ShapeHit) ShapeHits;

typedef struct {
    Filter filter;
    Vec position, move;
    double angle, margin, ahead, skin, resting, reach;
    int moves, first_only;
} ProbeInput;

void run_probe(World *world, const ProbeInput *input, const PieceRow *pieces, int count, ShapeHits *hits);
