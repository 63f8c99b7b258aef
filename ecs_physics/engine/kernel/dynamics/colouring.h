/* Puts the contact solver's contacts in the order in which they are solved, several at a time. */
#pragma once

#include "world.h"

enum { EMPTY_LANE = -1 };

void colour_contacts(World *world, int lane_count);
