/* What the kernel keeps for each body and each piece, beside the rows that Python owns. `world.c` keeps it true. */
#pragma once

#include "piece.h"

/* How far a collider's place in the broadphase is out of date: not at all, only by its fat box, or in any way. */
enum { PAIRED, MOVED, UNPAIRED };

/* One piece of one body. */
typedef struct {
    const PieceRow *piece; /* NULL while the collider is free. */
    int64_t key, group;
    double friction; /* Its piece's, unless a batch has given the body another. */
    int body, layer;
    uint32_t layer_bit;
    unsigned char motion;   /* Its body's. */
    unsigned char unpaired; /* PAIRED, MOVED or UNPAIRED. */
} Collider;

/* The two rows that the contact solver reads, in one cache line. */
typedef struct {
    Twist velocity, shift;
} Motion;

typedef struct {
    Pose pose; /* Of the centre of mass. */
    double inverse_mass, inverse_moment;
    double reach;        /* Of its pieces' cores, from the centre of mass. */
    double inner_radius; /* Of its thinnest solid piece. */
} Frame;

/* A body at the start of an engine step. */
typedef struct {
    Twist velocity, acceleration;
    Vec position, centre, rotation;
    double angle;
    double span; /* The steps of travel that its shift stands for: 1, and its lag. */
} Start;

/* What a step needs of every body. */
typedef struct {
    int *colliders, collider_count, only_collider; /* In the order of their keys. Use `colliders_of`. */
    double lookahead, sunk; /* What its margin grows by, and how deep it is in an immovable piece. */
} BodyCache;

/* All the dynamic bodies that joints tie together. They are a run of `figures.bodies`. */
typedef struct {
    double mass;
    int first, count;
    int is_anchored; /* One of them is jointed to an immovable body. */
    int is_net;      /* It is swept, and not factored. */
    int linkage;     /* Its place in the world's `linkages`, or -1. */
} Figure;

/* What a sweep has stopped a body against. The normal points at the body. */
typedef struct {
    Vec normal;
    double mass;
    int carrier;        /* The body that it rides on, or NO_BODY. */
    unsigned revisions; /* The sum of the two bodies' when it began to. */
    int count;          /* How often it has been stopped in this engine step. */
} Backing;

/* What is needed of few. */
typedef struct {
    int active_at, first_listed;
    int mover_at, watcher_at, field_at; /* They count from 1, and are 0 for a body that is not in the list. */
    int actor_at, ballast_at;           /* Likewise, in the lists of the world's `cast`. */
    int first_joint;                    /* Its list in `figures.edges`. */
    int linkage_node;                   /* Its number among its linkage's nodes. */
    int node, mark, parent;             /* Scratch, each for the algorithm of the moment. */
    unsigned char outdated, is_held;
    double gain, loss; /* Scratch: the most energy that one body of its island has gained, and lost. */
    Figure figure;
    Backing backing;
    unsigned revision;   /* It counts the changes that sweeps make to its path. */
    Twist step_velocity; /* At the start of the step, if that has several engine steps or a load. */
    int64_t entity, listed_at;
} BodyNotes;

/* About how far a moving body's surface is from its centre of mass. */
INLINE double size_of_body(const Frame *frame, double unit)
{
    return frame->reach + least(frame->inner_radius, unit);
}

INLINE Pose pose_of(const BodyRow *body)
{
    return (Pose){body->position, body->rotation};
}

INLINE int *colliders_of(BodyCache *cache)
{
    return cache->collider_count > 1 ? cache->colliders : &cache->only_collider;
}

/* The square of a body's radius of gyration, or 0 if it cannot turn. */
INLINE double square_gyration(const BodyRow *body)
{
    return body->inverse_moment > 0 ? body->inverse_mass / body->inverse_moment : 0;
}

/* The square of the speed at which a body would have as much energy as it has with a twist. */
INLINE double square_speed(const BodyRow *body, Twist twist)
{
    return dot(twist.linear, twist.linear) + twist.angular * twist.angular * square_gyration(body);
}
