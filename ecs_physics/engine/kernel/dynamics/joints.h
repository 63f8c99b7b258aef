/* Which bodies the joints tie together, and the rows that a joint gives the direct solver. */
#pragma once

#include "world.h"

INLINE int slot_of_b(const World *world, const JointRow *joint)
{
    return joint->b == NO_BODY ? ground_slot(world) : joint->b;
}

INLINE ConstraintRow *constraints_of(const World *world, int joint)
{
    return world->constraints + MOST_CONSTRAINTS * joint;
}

/* A body's joints are a list of links. A link is twice a place in `joint_order`, plus 1 if the body is b. */
INLINE int joint_at(const World *world, int link)
{
    return world->figures.joints.items[link / 2];
}

INLINE int other_end(const World *world, int link)
{
    const JointRow *joint = &world->joints[joint_at(world, link)];
    return link & 1 ? joint->a : slot_of_b(world, joint);
}

INLINE double mass_with_figure(const World *world, int slot)
{
    return world->status.items[slot] & JOINTED ? world->notes.items[slot].figure.mass
                                               : 1 / world->frames.items[slot].inverse_mass;
}

INLINE int is_anchored(const World *world, int slot)
{
    return world->status.items[slot] & JOINTED && world->notes.items[slot].figure.is_anchored;
}

INLINE int is_far_heavier(const World *world, int slot, int other)
{
    if (!((world->status.items[slot] | world->status.items[other]) & JOINTED)) {
        return world->frames.items[other].inverse_mass > FAR_HEAVIER * world->frames.items[slot].inverse_mass;
    }
    return mass_with_figure(world, slot) > FAR_HEAVIER * mass_with_figure(world, other);
}

INLINE int share_a_figure(const World *world, int a, int b)
{
    return world->status.items[a] & world->status.items[b] & JOINTED &&
           world->notes.items[a].figure.first == world->notes.items[b].figure.first;
}

/* joints.c */
void update_joints(World *world);
void start_joints(World *world);
void break_joints(World *world);

/* joint_rows.c */
int node_for(World *world, int slot);
Row *add_rows(World *world, int a, int b, int count);
void release_nodes(World *world);
void add_joint_rows(World *world, int joint);
void measure_joint(World *world, const RowSource *source);
void tune_joint(World *world, const RowSource *source, double substep, double impulse_scale);
void aim_joint(World *world, const RowSource *source, double substep);
void aim_joint_for_impact(World *world, const RowSource *source, double dt);
void add_up_impulses(World *world);

/* How far a row is from being met, or 0 if that does not matter. */
INLINE double fault_of(const JointRow *joint, int mode, double error)
{
    return mode == RIGID   ? error
           : mode == LOWER ? least(error - joint->low, 0)
           : mode == UPPER ? most(error - joint->high, 0)
                           : 0;
}

INLINE int is_angular(const ConstraintRow *constraint)
{
    return constraint->measure == ANGLE || constraint->measure == GEARED;
}

/* The size of a metre, or of a radian, in a row's own unit. */
INLINE double unit_of(const World *world, const ConstraintRow *constraint)
{
    return is_angular(constraint) ? 1 : world->settings->unit;
}
