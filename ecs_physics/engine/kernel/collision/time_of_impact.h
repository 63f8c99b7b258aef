/* When two moving pieces first meet. */
#pragma once

#include "collision/manifold.h"
#include "elementary.h"

/* A body's centre moves by `shift` in a straight line while it turns steadily by `turn`, as time goes from 0 to 1. */
typedef struct {
    Vec centre, rotation, local_centre, shift;
    double angle, turn;
} Path;

enum { CLEAR, HIT, TOO_NEAR, UNDECIDED };

typedef struct {
    double time, gap;
    Vec normal, point; /* In the world. The normal runs from a to b. */
} Impact;

/* They are too near if they start within `near`. Otherwise they are moved towards the gap `target`, and have hit once
 * they are within `enough`. A hit after the time `latest` does not count. */
typedef struct {
    double near, target, enough, latest;
    int more_advances;
} Tolerances;

/* The pose of the body's origin. */
INLINE Pose pose_at(const Path *path, double time)
{
    Vec rotation = path->turn * time != 0 ? rotation_by(path->angle + path->turn * time) : path->rotation;
    return (Pose){sub(add(path->centre, times(path->shift, time)), turned(path->local_centre, rotation)), rotation};
}

/* What is left of a path after a time. */
INLINE Path path_from(const Path *path, double time)
{
    return (Path){add(path->centre, times(path->shift, time)),
                  pose_at(path, time).rotation,
                  path->local_centre,
                  times(path->shift, 1 - time),
                  path->angle + path->turn * time,
                  path->turn * (1 - time)};
}

int time_of_impact(const PieceRow *a, const Path *path_a, const PieceRow *b, const Path *path_b, double unit,
                   Tolerances limits, Impact *impact);
int core_hits(const PieceRow *a, const Path *path_a, Vec core, const Path *path_b, double clearance, Impact *impact);
