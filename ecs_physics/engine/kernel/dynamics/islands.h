/* The part of a step that the direct solver does: the joints, and the contacts that they need. */
#pragma once

#include "world.h"

void build_islands(World *world);
void start_islands(World *world, double substep, double impulse_scale, double dt);
void solve_islands(World *world, double substep, int is_first);
void integrate_island_positions(World *world, double substep);
void finish_islands(World *world);
