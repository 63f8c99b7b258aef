/* Keeps bodies from catching where two immovable parts or bodies lie flush, as the tiles of a floor do. */
#pragma once

#include "world.h"

void mark_ghosts(World *world, ContactRow *first, ContactRow *end, int only_disturbed);
