/* Reports the touches that begin and end within one step, between pieces that cannot stop each other. */
#pragma once

#include "world.h"

void report_crossings(World *world);
