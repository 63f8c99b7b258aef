/* The rows that a joint has in the direct solver, one for each of its constraints. A constraint's measure says what its
 * row measures, and its mode says what is done about that. `layout.py` lists both. */
#pragma once

#include "dynamics/joint_measures.h"

void add_joint_rows(World *world, int index, int first_constraint);
void prepare_joint(World *world, const RowSource *source, double h, double impulse_scale);
void aim_joints(World *world, double h);
void aim_joint_for_impact(World *world, const RowSource *source, double dt);
void store_joints(World *world);

/* The share of its error that a rigid row corrects in a second. */
INLINE double correction_rate(const World *world, int is_in_net, double h)
{
    return least((is_in_net ? NET_CORRECTION : 1) / h, FASTEST_CORRECTION * world->solver.effort);
}

/* A stiffening goes with the square of the substep, and is stored as for an effort of 1. That is this much greater. */
INLINE double stiffening_scale(const World *world)
{
    return world->solver.effort * world->solver.effort;
}
