/* The paths that bodies take in a step, and when two pieces on such paths first meet. */
#pragma once

#include "collision/manifold.h"
#include "world.h"

/* As time goes from 0 to 1, a body's centre of mass moves in a straight line while the body turns steadily. */
typedef struct {
    Vec centre, rotation; /* At time 0. The rotation is that of `angle`. */
    Vec local_centre;     /* The centre of mass in the body's own frame. */
    Vec shift;            /* How far the centre moves. */
    double angle;
    double turn; /* How far the body turns, in radians. */
} Path;

/* Two pieces, each with its body's path. */
typedef struct {
    const Collider *a, *b;
    const Path *path_a, *path_b;
    double unit; /* World units a metre. */
} SweptPair;

/* What a search for a time of impact comes to. */
enum {
    CLEAR,     /* The pieces do not meet in time. */
    HIT,       /* They meet. */
    TOO_NEAR,  /* They start in contact. */
    UNDECIDED, /* The advances ran out. Only the impact's time is set, and the pieces are clear until then. */
};

typedef struct {
    double time;
    double gap;        /* Between the surfaces. It is negative where they overlap. */
    Vec normal, point; /* In the world. The normal runs from a to b. */
} Impact;

/* The gap between two pieces, and its normal in the world. */
typedef struct {
    double gap;
    Vec normal;
} Separation;

/* What counts as a hit. The first three are gaps. */
typedef struct {
    double near;             /* Pieces that start within this are too near. */
    double target;           /* The pieces are moved towards this, which they may never quite reach. */
    double enough;           /* So they have hit once they are within this. */
    double latest;           /* A hit after this time does not count. */
    int more_advances;       /* Beyond MOST_ADVANCES. */
    const Separation *first; /* That at time 0, if the caller has it. The impact then gets no point. */
} Tolerances;

/* A body's move in this engine step. */
INLINE Path path_of(const World *world, int slot)
{
    const Start *start = &world->starts.items[slot];
    Twist shift = world->motions.items[slot].shift;
    return (Path){
        .centre = start->centre,
        .rotation = start->rotation,
        .local_centre = world->bodies[slot].centre,
        .shift = shift.linear,
        .angle = start->angle,
        .turn = shift.angular,
    };
}

/* The furthest that any point of one body's cores moves against any of another's in this engine step. */
INLINE double travel_between(const World *world, int a, int b)
{
    Twist shift_a = world->motions.items[a].shift;
    Twist shift_b = world->motions.items[b].shift;
    double swing_a = fabs(shift_a.angular) * world->frames.items[a].reach;
    double swing_b = fabs(shift_b.angular) * world->frames.items[b].reach;
    return length_of(sub(shift_a.linear, shift_b.linear)) + (swing_a + swing_b);
}

INLINE SweptPair swept_pair(const World *world, const Pair *pair, const Path *path_a, const Path *path_b)
{
    return (SweptPair){
        .a = &world->colliders.items[pair->collider_a],
        .b = &world->colliders.items[pair->collider_b],
        .path_a = path_a,
        .path_b = path_b,
        .unit = world->settings->unit,
    };
}

/* The pose of the body's origin, which is the frame of its pieces. */
INLINE Pose pose_at(const Path *path, double time)
{
    Vec rotation = path->turn * time != 0 ? rotation_by(path->angle + path->turn * time) : path->rotation;
    Vec centre = add(path->centre, times(path->shift, time));
    return (Pose){.point = sub(centre, turned(path->local_centre, rotation)), .rotation = rotation};
}

/* What is left of a path after a time. Its own time runs from 0 to 1 again. */
INLINE Path path_from(const Path *path, double time)
{
    return (Path){
        .centre = add(path->centre, times(path->shift, time)),
        .rotation = pose_at(path, time).rotation,
        .local_centre = path->local_centre,
        .shift = times(path->shift, 1 - time),
        .angle = path->angle + path->turn * time,
        .turn = path->turn * (1 - time),
    };
}

int time_of_impact(const PieceRow *a, const Path *path_a, const PieceRow *b, const Path *path_b, double unit,
                   Tolerances limits, Impact *impact);
Separation separation_at(const SweptPair *pair, double time);
int centroid_hits(const SweptPair *pair, double clearance, Impact *impact);

/* `time_of_impact` for a pair. */
INLINE int find_impact(const SweptPair *pair, Tolerances limits, Impact *impact)
{
    return time_of_impact(pair->a->piece, pair->path_a, pair->b->piece, pair->path_b, pair->unit, limits, impact);
}
