/* Whether a body has arrived at a one-way shape from its solid side. */
#pragma once

#include "collision/manifold.h"
#include "world.h"

/* Whether a piece is solid where it has this outward normal, in its body's frame. */
INLINE int is_solid_at(const PieceRow *piece, Vec normal)
{
    return is_zero(piece->one_way) || dot(piece->one_way, normal) > ONE_WAY_FACING;
}

int is_passing(World *world, const Collider *a, const Collider *b, const Manifold *manifold, const ContactRow *was,
               double dt);
