/* Shares the heaps out into tasks, each of which is solved by itself. */
#pragma once

#include "world.h"

int plan_tasks(World *world, uint32_t level_mask);
int useful_threads(const World *world);
