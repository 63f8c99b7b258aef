/* Takes the active bodies into an engine step, moves them, and puts them back in their table. */
#pragma once

#include "world.h"

void start_body(World *world, int slot, double dt);
void look_ahead(World *world, int slot, double dt);
void move_bodies(World *world, double dt, int first_engine_step);
void place_body(World *world, int slot, double dt);
void store_velocity(World *world, int slot);
