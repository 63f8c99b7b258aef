/* Telling a piece's true surface from its seams. */
#include "kernel.h"

#define SAME_DIRECTION (1 - 1e-6)

/* Whether a contact is squarely on the geometry's outline. It may be valid all the same, at a corner. */
int faces_outward(const Placed *placed, Vec point, Vec normal)
{
    const Piece *piece = placed->piece;
    if (!has_seams(piece)) return 1;
    point = turned_back(sub(point, placed->position), placed->rotation);
    normal = turned_back(normal, placed->rotation);
    for (int i = 0; i < (int)piece->own_count; i++) {
        const Edge *edge = rim_of(piece, i);
        Vec along = sub(edge->b, edge->a);
        if (dot(edge->normal, normal) > SAME_DIRECTION && dot(sub(point, edge->a), along) >= 0 &&
            dot(sub(point, edge->b), along) <= 0)
            return 1;
    }
    return 0;
}
