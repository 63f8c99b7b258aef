/* Changes the paths of two dynamic bodies that would run into each other. */
#pragma once

#include "world.h"

void resolve_encounter(World *world, const Encounter *encounter, double dt);
