/* Takes kinematic bodies to the poses that `move_to` has given them. */
#pragma once

#include "world.h"

void head_for_goals(World *world);
void stop_at_goals(World *world);
