/* Buoys bodies up and drags them along. */
#pragma once

#include "dynamics/shorthand.h"

int immerse(World *world, int slot, double lead, double dt, Immersion *immersion);
void immerse_or_fall(World *world, int slot, Twist own, double lead, double dt, Immersion *immersion);
Twist accelerate_in_fields(World *world, int slot, double lead, double dt);
Immersion *add_immersion(World *world, int slot);
Motion path_through(const Immersion *immersion, Twist start, double dt);
void float_freely(World *world, int slot, double dt);
void add_inertia(World *world, double dt);
void remove_inertia(World *world);
int floats_at_rest(const World *world, int slot, double dt);

INLINE const Immersion *immersion_of(const World *world, int slot)
{
    ASSERT(status_of(world, slot) & IMMERSED);
    return &world->fields.immersions.items[world->fields.places.items[slot]];
}
