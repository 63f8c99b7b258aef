/* Works out from the weights in a heap how far its contacts would be squashed, and how near it is to buckling. */
#pragma once

#include "world.h"

INLINE Heap *heap_of(const World *world, int slot)
{
    return &world->survey.heaps.items[world->survey.heap_numbers.items[slot]];
}

/* Whether a body with this acceleration puts weight on a contact that lies in this direction from it. */
INLINE int bears_on(Vec acceleration, Vec direction)
{
    return dot(acceleration, direction) > LEANING * length_of(acceleration);
}

void survey_heaps(World *world, double substep);
