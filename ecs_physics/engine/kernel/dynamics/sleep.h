/* Bodies that have contacts or joints with each other fall asleep together, and wake together. */
#pragma once

#include "world.h"

void wake_body(World *world, int slot);
void wake_near(World *world, int slot, int low, int high);
void wake_neighbours(World *world, int slot);
void wake_around(World *world, int slot);
void disturb_body(World *world, int slot);
void update_watchers(World *world);
void wake_touched(World *world);
void partition_contacts(World *world);
void fall_asleep(World *world, double dt);
