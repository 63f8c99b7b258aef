/* The exact distance between two convex pieces in world coordinates, for queries, where ties and touches matter. */
#pragma once

#include "piece.h"

typedef struct {
    double low, high;
} Span;

Span span_along(const Hull *hull, Vec axis);
double gap_between(const Hull *mover, Vec shift, const Hull *target, double slack, Vec *normal);
Vec touching_point(const Hull *mover, Vec shift, const Hull *target, Vec normal, double slack);
