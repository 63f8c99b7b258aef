/* Finds the figures that can be solved in bundles. */
#pragma once

#include "dynamics/shorthand.h"

void find_linkages(World *world);
int can_bundle(const World *world, Linkage *linkage);

/* The linkage that a body is in, or NULL. */
INLINE Linkage *linkage_of(const World *world, int slot)
{
    int number = status_of(world, slot) & JOINTED ? world->notes.items[slot].figure.linkage : NO_INDEX;
    return number == NO_INDEX ? NULL : &world->linkages.list.items[number];
}

/* Whether a body stays where it is for the whole step. */
INLINE int is_fixed(const World *world, int slot)
{
    return !(status_of(world, slot) & (ACTIVE | ASLEEP)) && is_still(velocity_of(world, slot));
}
