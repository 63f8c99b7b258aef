/* Which pieces may touch: their boxes, the filter, and the sorted list of pairs. */
#pragma once

#include "world.h"

/* A piece's inner radius, or for a line the skin that stands in for one. */
INLINE double thickness_of(const PieceRow *piece, double unit)
{
    return is_line(piece) ? LINE_SKIN * unit : piece->inner_radius;
}

INLINE void unpair(World *world, int index)
{
    if (!world->colliders.items[index].unpaired) {
        PUSH(world->broadphase.unpaired, index);
    }
    world->colliders.items[index].unpaired = 1;
}

/* What a body's box passes over in a move that ends there. No corner strays from its end position by more than this. */
INLINE Box box_over_move(Box end, Vec shift, double turn, double reach)
{
    return box_grown(box_swept(end, negated(shift)), least(fabs(turn), 2) * reach);
}

/* A leaf's kind is its layer, and whether it is a sensor that other such sensors ignore. Before its first search. */
INLINE void give_badge(World *world, int index)
{
    const Collider *collider = &world->colliders.items[index];
    world->forest.crowds.seats.items[index].badge =
        (Badge){(uint64_t)collider->layer_bit << (collider->piece->sensor == 1 ? 32 : 0), collider->group};
}

/* It stops only what `may_collide` would refuse. */
INLINE Sieve sieve_for(const World *world, const Collider *own)
{
    uint64_t layers = world->matrix[own->layer - 1];
    return (Sieve){own->piece->sensor == 1 ? layers : layers | layers << 32, own->group};
}

INLINE int pair_precedes(const Pair *a, const Pair *b)
{
    return (a->key_b < b->key_b) | ((a->key_b == b->key_b) & (a->key_a < b->key_a));
}

/* The first of a pair is on the body that is less free to move, or else on the older. */
INLINE Pair pair_of(const World *world, int index_a, int index_b)
{
    const Collider *a = &world->colliders.items[index_a], *b = &world->colliders.items[index_b];
    if (a->motion > b->motion || (a->motion == b->motion && a->key > b->key)) {
        return (Pair){a->key, b->key, index_b, index_a, b->body, a->body};
    }
    return (Pair){b->key, a->key, index_a, index_b, a->body, b->body};
}

void unpair_body(World *world, int slot);
void fit_some_boxes(World *world, int slot, double dt, int low, int high);
void fit_boxes(World *world, int slot, double dt);
int kept_apart(const World *world, int64_t id_a, int64_t id_b);
int may_collide(const World *world, const Collider *a, const Collider *b);
void find_colliders(World *world, int trees, Box box, Sieve sieve);
void find_pairs(World *world);
