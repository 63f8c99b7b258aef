/* Turns the pairs into the new list of contacts. */
#pragma once

#include "world.h"

void collide(World *world, double dt, int only_disturbed);
