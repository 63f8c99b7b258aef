/* Bounds the motors and the winches that drive an island against a wall. */
#pragma once

#include "world.h"

void limit_drives(World *world, double h);
