/* Which pieces may touch: their boxes, the filters, and the sorted list of pairs. */
#pragma once

#include "world.h"

#define PLAIN_SENSOR 1 /* A piece's `sensor`, if that is not 0 or SENSES_SENSORS. */

/* A piece's inner radius, or for a line the skin that stands in for one. */
INLINE double thickness_of(const PieceRow *piece, double unit)
{
    return is_line(piece) ? LINE_SKIN * unit : piece->inner_radius;
}

/* Has a collider's pairs found again. */
INLINE void unpair(World *world, int index)
{
    if (!world->colliders.items[index].unpaired) {
        PUSH(world->broadphase.unpaired, index);
    }
    world->colliders.items[index].unpaired = UNPAIRED;
}

INLINE void set_near_box(World *world, int index, Box box)
{
    world->broadphase.near_boxes.items[index] = box;
    world->broadphase.rough_boxes.items[index] = rough_box_of(box);
}

/* Drops every pair. Each collider that moves must be unpaired too. */
INLINE void forget_pairs(World *world)
{
    world->broadphase.candidates.count = 0;
    world->broadphase.pairs.count = 0;
}

/* Whether `find_pairs` has work to do. */
INLINE int are_pairs_outdated(const World *world)
{
    return world->broadphase.unpaired.count || world->broadphase.are_pairs_outdated;
}

/* All that a box passes over in a move that ends there. The chord of a turn is no longer than its arc, nor than the
 * diameter, so no corner strays from its end position by more than that. */
INLINE Box box_over_move(Box end, Vec shift, double turn, double reach)
{
    DuoBox box = duo_box_of(end);
    Duo back = -duo_of(shift);
    box = (DuoBox){box.low + duo_least(back, both(0)), box.high + duo_most(back, both(0))};
    return plain_box_of(duo_box_grown(box, both(least(fabs(turn), 2) * reach)));
}

/* Two plain sensors ignore each other. */
INLINE int is_plain_sensor(const PieceRow *piece)
{
    return piece->sensor == PLAIN_SENSOR;
}

/* Sets a leaf's filter, before its first search. Each layer has two categories: one for plain sensors, and one for the
 * rest. */
INLINE void give_badge(World *world, int index)
{
    const Collider *collider = &world->colliders.items[index];
    world->forest.crowds.memberships.items[index].filter = (LeafFilter){
        .category = (uint64_t)collider->layer_bit << (is_plain_sensor(collider->piece) ? LAYER_COUNT : 0),
        .group = collider->group,
    };
}

/* It stops only what `may_collide` would refuse. */
INLINE SearchFilter search_filter_of(const World *world, const Collider *own)
{
    uint64_t layers = world->matrix[own->layer - 1];
    uint64_t mask = is_plain_sensor(own->piece) ? layers : layers | layers << LAYER_COUNT;
    return (SearchFilter){.mask = mask, .group = own->group};
}

/* It has no branches, which a sort could not predict. */
INLINE int pair_precedes(const Pair *a, const Pair *b)
{
    return (a->key_b < b->key_b) | ((a->key_b == b->key_b) & (a->key_a < b->key_a));
}

/* For `qsort`. */
static inline int compare_pairs(const void *a, const void *b)
{
    return pair_precedes(b, a) - pair_precedes(a, b);
}

/* For two colliders that are in the right order already. */
INLINE Pair ordered_pair(const World *world, int index_a, int index_b)
{
    const Collider *a = &world->colliders.items[index_a], *b = &world->colliders.items[index_b];
    return (Pair){
        .key_b = b->key,
        .key_a = a->key,
        .collider_a = index_a,
        .collider_b = index_b,
        .a = a->body,
        .b = b->body,
    };
}

/* The first of a pair is on the body that is less free to move, or else on the older. */
INLINE Pair pair_of(const World *world, int index_a, int index_b)
{
    const Collider *a = &world->colliders.items[index_a], *b = &world->colliders.items[index_b];
    int is_reversed = a->motion > b->motion || (a->motion == b->motion && a->key > b->key);
    return is_reversed ? ordered_pair(world, index_b, index_a) : ordered_pair(world, index_a, index_b);
}

/* broadphase.c */
void unpair_body(World *world, int slot);
void fit_some_boxes(World *world, int slot, double dt, int low, int high);
void fit_boxes(World *world, int slot, double dt);
int fit_boxes_alone(const World *world, int slot);
int kept_apart(const World *world, int64_t id_a, int64_t id_b);
void find_colliders(World *world, int trees, Box box, SearchFilter filter);

/* How far a list has been counted against the limit on pairs. */
typedef struct {
    int checked, near;
} PairCount;

/* searches.c */
void search_for_candidates(World *world);

/* candidates.c */
int update_candidates(World *world);

/* pairs.c */
void check_pair_limit(World *world, const Pairs *pairs, PairCount *count);
void find_pairs(World *world);

/* Whether the filters let two colliders have a contact. */
static inline int may_collide(const World *world, const Collider *a, const Collider *b)
{
    if (a->body == b->body || !(world->matrix[a->layer - 1] & b->layer_bit)) {
        return 0;
    }
    int share_a_group = a->group && a->group == b->group;
    if (share_a_group || (is_plain_sensor(a->piece) && is_plain_sensor(b->piece))) {
        return 0;
    }
    /* A character's own sweeps keep it from the solids that are not dynamic. */
    if (world->cast.actors.count && a->motion != DYNAMIC && b->motion != DYNAMIC && !a->piece->sensor &&
        !b->piece->sensor && (world->notes.items[a->body].actor_at || world->notes.items[b->body].actor_at)) {
        return 0;
    }
    int any_kept_apart = world->apart.count || world->figures.joined.count;
    return !any_kept_apart || !kept_apart(world, a->key >> INDEX_BITS, b->key >> INDEX_BITS);
}
