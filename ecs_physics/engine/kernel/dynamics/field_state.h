/* The part of a world that the fields own. */
#pragma once

#include "array.h"
#include "layout.h"

/* How the fluids move a body, or turn it. At the speed v its acceleration is share (push - rate v). */
typedef struct {
    double rate;
    double share; /* Its own inertia, as a share of that with the added inertia. */
} Resistance;

/* A body that is in a fluid in this engine step, or crosses the edge of a field. */
typedef struct {
    int slot;
    int has_added_inertia; /* In the solvers. */
    int is_sliced;         /* It has a path: if it is free and starts at `before`, it moves by `shift` to `after`. */
    double stiffness;      /* The most that the omega^2 of its bobbing can be. */
    Vec up;                /* Across it, only `heave.rate` acts. */
    Twist push;            /* Its acceleration at rest. */
    Resistance heave, turn;
    Twist acceleration, damping;         /* What the solvers use in place of the body's own. */
    double inverse_mass, inverse_moment; /* Its own, while the solvers have others. */
    Twist before, after, shift;
} Immersion;

typedef struct {
    Ints bodies;      /* Those that have a field. */
    Ints colliders;   /* Their fields, in the order of their keys. */
    Ints near;        /* Scratch: those of the colliders that may act on one body. */
    double extent;    /* Scratch: that body reaches no further from its centre of mass. */
    double top_speed; /* Scratch: no point of a field moves faster. */
    ARRAY(Immersion) immersions;
    Ints places; /* By slot, for a body that is IMMERSED: its place in `immersions`. */
    unsigned char are_outdated;
} Fields;

/* A body's gravity, before its `gravity_scale`. */
INLINE Vec gravity_around(const WorldRow *settings, const BodyRow *body)
{
    return settings->field_count && body->has_field_gravity ? body->field_gravity : settings->gravity;
}

#define FIELD_SLOT_ARRAYS(X) X(fields.bodies) X(fields.places)
#define FIELD_ARRAYS(X) X(fields.colliders) X(fields.near) X(fields.immersions)
