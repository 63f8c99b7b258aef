/* The part of a step that the direct solver does: the joints, and the contacts that they would spoil. */
#pragma once

#include "world.h"

int belongs_inside(const World *world, int a, int b);
void build_islands(World *world);
void start_islands(World *world, double substep, double impulse_scale, double dt);
void solve_islands(World *world, double substep);
void advance_islands(World *world, double substep);
void finish_islands(World *world);
