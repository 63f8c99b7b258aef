/* Closes the joints that are far open by moving their bodies, which changes no velocity. */
#pragma once

#include "world.h"

void snap_joints(World *world);
