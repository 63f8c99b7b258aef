/* A body's colliders, which `colliders.c` makes. */
#pragma once

#include "world.h"

/* Whether a body is in the tree of terrain, for which rays have a grid of their own. */
INLINE int is_terrain(const World *world, BodyCache *cache)
{
    return cache->collider_count && world->forest.leaves.items[colliders_of(cache)[0]].tree == TERRAIN;
}
