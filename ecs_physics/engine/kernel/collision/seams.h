/* Keeps bodies from catching where two pieces of one geometry meet. */
#pragma once

#include "collision/manifold.h"
#include "world.h"

int faces_outward(const PieceRow *piece, Vec point, Vec normal);
int contains_point(const PieceRow *piece, Vec point);
int mend_seams(World *world, const Collider *a, const Collider *b, double margin, Manifold *manifold);
