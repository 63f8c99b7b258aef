/* Mixes the materials of two pieces, unless their layers have one of their own. */
#pragma once

#include "world.h"

INLINE const LayerMaterial *material_between(const World *world, const Collider *a, const Collider *b)
{
    ASSERT(world->materials.count == LAYER_COUNT * LAYER_COUNT);
    return &world->materials.items[(a->layer - 1) * LAYER_COUNT + b->layer - 1];
}

INLINE double friction_between(const World *world, const Collider *a, const Collider *b)
{
    if (world->materials.count && material_between(world, a, b)->friction >= 0) {
        return material_between(world, a, b)->friction;
    }
    return a->friction == b->friction ? a->friction : sqrt(a->friction * b->friction);
}

INLINE double restitution_between(const World *world, const Collider *a, const Collider *b)
{
    if (world->materials.count && material_between(world, a, b)->restitution >= 0) {
        return material_between(world, a, b)->restitution;
    }
    return most(a->piece->restitution, b->piece->restitution);
}

/* Whether a layer bounces well off any other. */
static inline int is_lively_layer(const World *world, int layer)
{
    for (int other = 0; world->materials.count && other < LAYER_COUNT; other++) {
        if (world->materials.items[(layer - 1) * LAYER_COUNT + other].restitution >= LIVELY_RESTITUTION) {
            return 1;
        }
    }
    return 0;
}
