/* Bodies that have contacts or joints with each other fall asleep together, and wake together. Those that sleep
 * together are a *ring*, in which each body's `next_sleeper` is the slot of the next. */
#pragma once

#include "world.h"

/* sleep.c */
void wake_body(World *world, int slot);
void wake_near(World *world, int slot, int low, int high);
void wake_neighbours(World *world, int slot);
void wake_around(World *world, int slot);
void disturb_body(World *world, int slot);
void update_watchers(World *world);
void wake_touched(World *world);
void partition_contacts(World *world);

/* falling_asleep.c */
void fall_asleep(World *world, double dt);

/* Whether a body keeps those awake that it has a contact or a joint with. A kinematic one does so while it moves. */
INLINE int keeps_others_awake(const World *world, int slot)
{
    uint32_t status = world->status.items[slot];
    return status & MOVABLE ||
           (status & ACTIVE && !is_still(twist(world->bodies[slot].velocity, world->bodies[slot].spin)));
}
