/* A body's colliders, which `colliders.c` makes. */
#pragma once

#include "world.h"

/* A collider for one of a body's pieces, on the body's layer. */
INLINE Collider collider_for(const World *world, int slot, const PieceRow *piece)
{
    const BodyRow *body = &world->bodies[slot];
    ASSERT(body->id > 0 && body->layer >= 1 && body->layer <= LAYER_COUNT);
    return (Collider){
        .piece = piece,
        .key = body->id << INDEX_BITS | piece->index,
        .group = body->group,
        .friction = piece->friction,
        .body = slot,
        .layer = body->layer,
        .layer_bit = 1u << (body->layer - 1),
        .motion = (unsigned char)body->motion,
    };
}

int resize_colliders(World *world, int slot, const PieceRow *piece, int count);

/* Whether a body is in the tree of terrain, for which rays have a grid of their own. */
INLINE int is_terrain(const World *world, BodyCache *cache)
{
    return cache->collider_count && world->forest.leaves.items[colliders_of(cache)[0]].tree == TERRAIN;
}
