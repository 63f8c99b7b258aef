/* One-way shapes, such as a platform that a body can jump up through and then land on. */
#pragma once

#include "collision/time_of_impact.h"

/* Whether a piece is solid where it has this outward normal, in its body's frame. */
INLINE int is_solid_at(const PieceRow *piece, Vec normal)
{
    return is_zero(piece->one_way) || dot(piece->one_way, normal) > ONE_WAY_FACING;
}

INLINE int has_one_way(const PieceRow *a, const PieceRow *b)
{
    return !is_zero(a->one_way) || !is_zero(b->one_way);
}

/* For a normal in the world that runs from a to b. Each piece is taken as it is turned at the start of its path. */
INLINE int meet_on_solid_sides(const SweptPair *pair, Vec normal)
{
    return is_solid_at(pair->a->piece, turned_back(normal, pair->path_a->rotation)) &&
           is_solid_at(pair->b->piece, negated(turned_back(normal, pair->path_b->rotation)));
}

int is_solid_hit(World *world, const SweptPair *pair, Vec normal);
int is_passing(World *world, const Collider *a, const Collider *b, const Manifold *manifold, const ContactRow *old,
               double dt);
