/* Takes the active bodies into an engine step, moves them, and puts them back in their table. */
#pragma once

#include "dynamics/loads.h"

void start_body(World *world, int slot, double dt);
void look_ahead(World *world, int slot, double dt);
void move_bodies(World *world, double dt, int is_first_engine_step);
void place_body(World *world, int slot, double dt);
void store_velocity(World *world, int slot);

/* Whether a body's `step_velocity` is noted. If not, the velocity in its Start is that at the start of the step. */
INLINE int keeps_step_velocity(const World *world, int has_load)
{
    return world->settings->engine_steps > 1 || has_load;
}
