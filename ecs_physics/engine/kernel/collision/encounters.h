/* Keeps dynamic bodies from passing through each other. */
#pragma once

#include "world.h"

/* How far two dynamic bodies of this inner radius may run into each other in a step. */
INLINE double leeway_for(const World *world, double inner_radius, int is_lively)
{
    return least((is_lively ? LIVELY_LEEWAY : DEAD_LEEWAY) * inner_radius, 2 * FAST * world->settings->unit);
}

/* The inner radius of the smaller of two bodies, which their leeway is a share of. */
INLINE double thickness_between(const World *world, int slot_a, int slot_b)
{
    const Frame *a = &world->frames.items[slot_a], *b = &world->frames.items[slot_b];
    return a->reach + a->inner_radius < b->reach + b->inner_radius ? a->inner_radius : b->inner_radius;
}

void sweep_dynamic_pairs(World *world, double dt);
