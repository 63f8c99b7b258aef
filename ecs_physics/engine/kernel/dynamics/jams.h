/* Bounds the motors and the winches that drive an island against a wall. */
#pragma once

#include "world.h"

double limit_in_jam(const World *world, const Island *island, double lever, double h);
void limit_drives(World *world, double h);
