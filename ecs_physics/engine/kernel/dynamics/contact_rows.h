/* The rows that a contact has in the direct solver, during the substeps. */
#pragma once

#include "dynamics/rows.h"
#include "dynamics/softness.h"

void prepare_contact_rows(World *world, double h, double impulse_scale);
void aim_contact_rows(World *world, double h);
void store_contact_rows(World *world);

/* The phase of a direct contact's spring in one solve. It is as stiff as a contact with a wall. */
INLINE double direct_phase(const World *world, double h)
{
    return WALL_FREQUENCY * ISLAND_STRIDE * contact_phase(h * world->solver.effort / ISLAND_STRIDE);
}
