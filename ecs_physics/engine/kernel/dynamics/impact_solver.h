/* Solves the group of bodies and contacts that `impacts.c` has gathered, and applies its impulses. */
#pragma once

#include "world.h"

void solve_impact(World *world, int with_joints, double dt);
