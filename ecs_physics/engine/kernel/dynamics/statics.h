/* Works out from the weights in a heap how far its contacts would be squashed, and how near it is to buckling. */
#pragma once

#include "world.h"

void survey_heaps(World *world, double substep);
