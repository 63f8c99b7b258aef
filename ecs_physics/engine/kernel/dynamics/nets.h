/* A net is a figure with so many loops that to factor it would cost far more than its size. It is solved by sweeps. */
#pragma once

#include "world.h"

int is_net(World *world, const Figure *figure);
void soften_nets(World *world, double h);
void sweep_net(System *system, const Island *island, double substep);

/* A row that gives needs a bias of impulse / stiffness just to bear its load. A cap on its speed must leave that out.
 */
INLINE double bearing_bias(double impulse, double stiffness)
{
    return stiffness > 0 ? fabs(impulse) / stiffness : 0;
}

INLINE int is_in_net(const World *world, int slot)
{
    return world->status.items[slot] & JOINTED && world->notes.items[slot].figure.is_net;
}
