/* Convex pieces in world coordinates, and the gap between two of them. */
#ifndef ECS_PHYSICS_HULL_H
#define ECS_PHYSICS_HULL_H

#include "kernel.h"

typedef struct {
    int count;
    double radius;
    Vec corners[MAX_CORNERS], normals[MAX_CORNERS];
} Hull;

typedef struct { double low, high; } Span;

void place_hull(Hull *hull, const Piece *piece, Vec position, Vec rotation);
Span span_along(const Hull *hull, Vec axis);
double gap_between(const Hull *mover, Vec shift, const Hull *target, double slack, Vec *normal);
Vec touching_point(const Hull *mover, Vec shift, const Hull *target, Vec normal, double slack);

#endif
