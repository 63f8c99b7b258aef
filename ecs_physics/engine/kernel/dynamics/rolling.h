/* Rolling resistance: a torque at a contact of a round piece, against the two bodies' turning on each other.
 *
 * It is friction for the relative spin w. With the effective moment I and `last` its impulse so far, its impulse in a
 * substep is last - I w, within resistance * radius * the contact's normal impulse. That is the last step's, so that
 * this needs nothing of the packets, and works alike for the contacts of both solvers. */
#pragma once

#include "world.h"

void start_rollers(World *world, double impulse_scale);
void solve_rollers(World *world);
void store_rollers(World *world);
