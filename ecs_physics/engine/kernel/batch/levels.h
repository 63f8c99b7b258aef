/* Shortcuts to the pieces of the levels that a batch's copies are given by the thousand. Each writes the very bytes
 * that Python would compile, or else leaves the work to Python. `like` is a piece that has the material. */
#pragma once

#include "array.h"
#include "piece.h"

typedef ARRAY(char) Bytes;

typedef struct {
    const unsigned char *cells; /* Row by row, and 0 where empty. */
    int rows, columns;
    int chunk_side;
    Vec size, origin;
} Grid;

/* Each returns 0 if it has not done the work, which is also how it fails. */
int write_chain(Bytes *bytes, const PieceRow *like, const Vec *points, int count);
int write_grid(Bytes *bytes, const PieceRow *like, const Grid *grid);
