/* Finds where a body's path first goes into a wall. `sweep.c` decides what the body does about it. */
#pragma once

#include "collision/time_of_impact.h"

typedef enum {
    NO_HIT,
    RUNS_IN,  /* The piece starts apart from the wall, and runs into it. */
    TURNS_IN, /* It starts in contact, and its turn would swing it much deeper. */
    SINKS_IN, /* It would end too deep in some other way. The impact's gap is minus the depth to take back. */
} HitKind;

typedef struct {
    HitKind kind;
    const Collider *own, *wall;
    Impact impact;       /* The normal points out of the wall. */
    Vec contact_normals; /* The sum of the normals of the walls that the body starts in contact with. */
} WallHit;

/* Whether piece b is sure to stay clear of the wall a. It only saves time: the box of a long slanted wall holds many
 * bodies that are nowhere near it. */
INLINE int stays_clear(const World *world, const SweptPair *pair)
{
    const Path *wall_path = pair->path_a, *path = pair->path_b;
    double reach = world->frames.items[pair->b->body].reach;
    double wall_swing = fabs(wall_path->turn) * world->frames.items[pair->a->body].reach;
    double travel = length_of(sub(path->shift, wall_path->shift)) + fabs(path->turn) * reach + wall_swing;
    Vec centre = to_local(pose_at(wall_path, 0), path->centre);
    return is_clear_of(pair->a->piece, centre, reach + pair->b->piece->radius + travel + MARGIN * pair->unit);
}

WallHit first_wall_hit(World *world, int slot, const Path *path, double elapsed, int trusts_contacts);
int takes_centroid_into_wall(World *world, int slot, const Path *move);
