/* Measures what two convex pieces have in common. */
#pragma once

#include "piece.h"

/* An area, and its centroid times that area. */
typedef struct {
    double area;
    Vec moment;
} Patch;

/* Where a body is, as a field's body sees it. A patch has the field's axes, and the body's centre of mass as origin. */
typedef struct {
    Pose pose;     /* Of the body's centre of mass, in the field's frame. */
    Vec centre;    /* The centre of mass in the body's own frame. */
    double extent; /* The body's pieces reach no further from that. */
} Placement;

void add_overlap(Patch *sum, const PieceRow *piece, const PieceRow *field, const Placement *placement);
int holds_point(const PieceRow *piece, Vec point);
