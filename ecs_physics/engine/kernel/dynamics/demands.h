/* Finds the contacts and the joints that may need more effort at once, and cannot wait for a survey. */
#pragma once

#include "world.h"

void find_demands(World *world, double substep);
