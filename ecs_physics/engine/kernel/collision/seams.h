/* Keeps bodies from catching where two pieces meet. */
#pragma once

#include "collision/manifold.h"
#include "world.h"

int faces_outward(const PieceRow *piece, Vec point, Vec normal);
int holds(const PieceRow *piece, Vec point);
int mend_seams(World *world, const Collider *a, const Collider *b, double margin, Manifold *manifold);
void mark_ghosts(World *world, ContactRow *first, ContactRow *end, int only_disturbed);
