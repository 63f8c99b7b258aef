/* What a piece can feel around it in one step. Everything is taken where it will be at the end of the step, as the
 * character itself will. */
#pragma once

#include "characters/bodies.h"

/* The piece that searches: a character's, or one of a body that it pushes or bears. */
typedef struct {
    World *world;
    const Collider *collider;
    Hull hull; /* Turned as it will be, about its body's origin. */
    Box box;   /* Around that. */
    Corner corners[MAX_CORNERS];
    double unit, skin;

    double ahead; /* The seconds into the step at which the others are taken. */
    double slice; /* The seconds for which they have moved since the seeker last got free. */
    int floor;    /* While a character gets free, the slot of what it stood on. Otherwise NO_BODY. */

    /* The characters with this `carried_by` are taken higher by `lift`, or are left out if they have all the room. */
    int carrier, ignores_riders;
    Vec lift;
    const CharacterContacts *pins; /* NULL for a piece that is not the walking character's. */

    int is_buried; /* It is known once it has searched. */

    /* A cache of all that is in a region. A new region covers at least `likely`. */
    NearPieces *neighbours;
    Box region, likely;
} Seeker;

INLINE int is_one_way(const Obstacle *obstacle)
{
    return !is_zero(obstacle->collider->piece->one_way);
}

INLINE int slot_of(const Obstacle *obstacle)
{
    return obstacle->collider->body;
}

INLINE const BodyRow *body_of(const World *world, const Obstacle *obstacle)
{
    return &world->bodies[slot_of(obstacle)];
}

INLINE int is_loose(const Obstacle *obstacle)
{
    return obstacle->collider->motion == DYNAMIC;
}

/* Whether it is a dynamic body or another character. */
INLINE int gives_way(const World *world, const Obstacle *obstacle)
{
    return is_loose(obstacle) || actor_in(world, slot_of(obstacle));
}

INLINE Vec velocity_of_obstacle(const World *world, const Obstacle *obstacle)
{
    return point_velocity(body_of(world, obstacle), obstacle->point);
}

/* The earlier of two hits of a sweep, then the one that is on a true surface, then the one with the older piece. */
INLINE int is_met_before(const Obstacle *a, const Obstacle *b)
{
    if (a->share != b->share) {
        return a->share < b->share;
    }
    return a->is_true != b->is_true ? a->is_true : a->collider->key < b->collider->key;
}

/* A solid that moves no further than this in a step cannot get deep into a character. */
INLINE double harmless_travel(const Seeker *seeker)
{
    return SLICE_TRAVEL * most(seeker->collider->piece->inner_radius, seeker->skin);
}

/* After anything has been given another velocity, or the time has been changed. */
INLINE void forget_neighbours(Seeker *seeker)
{
    seeker->region = EMPTY_BOX;
}

/* From the body's origin to the lowest point of its skin. */
INLINE double depth_below(const Seeker *seeker, Vec up)
{
    return support(seeker->hull, negated(up)) + seeker->skin;
}

INLINE Box box_moved(Box box, Vec by)
{
    return (Box){.l = box.l + by.x, .b = box.b + by.y, .r = box.r + by.x, .t = box.t + by.y};
}

/* neighbours.c */
void start_seeker(Seeker *seeker, World *world, const Collider *collider, Vec rotation, NearPieces *room);
void find_neighbours(Seeker *seeker, Box box);
int slices_for(Seeker *seeker, Vec position, Vec carry, Vec frame);
void find_common_group(World *world);

/* surroundings.c */
void list_hits(Seeker *seeker, Vec start, Vec move, double skin, Obstacles *hits);
void list_near(Seeker *seeker, Vec position, double reach, Obstacles *near, Ints *passed);
void list_in_way_of(World *world, int slot, int character, Vec carry, Vec move, Obstacles *met);
Vec face_normal(Seeker *seeker, const Obstacle *obstacle, Vec up);
