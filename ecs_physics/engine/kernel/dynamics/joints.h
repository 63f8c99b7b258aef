/* Which bodies the joints tie together. A *figure* is all the dynamic bodies that are so tied. */
#pragma once

#include "world.h"

void update_joints(World *world);
void start_joints(World *world);
void break_joints(World *world);

/* A joint to the world has the ground's slot, which is always still. */
INLINE int slot_of_b(const World *world, const JointRow *joint)
{
    return joint->b == NO_BODY ? ground_slot(world) : joint->b;
}

INLINE void clear_forces(JointRow *joint)
{
    joint->force = 0;
    joint->torque = 0;
    joint->effort = 0;
}

INLINE ConstraintRow *constraints_of(const World *world, int joint)
{
    ASSERT(0 <= joint && joint < world->joint_count);
    return world->constraints + MOST_CONSTRAINTS * joint;
}

/* For a loop over a long list of joints, whose rows do not stay in the cache: asks for one that is still to come. */
INLINE void prefetch_joint(const World *world, const int *index, const int *end)
{
    enum { JOINTS_AHEAD = 12, MANY_JOINTS = 2048 };

    if (world->joint_count > MANY_JOINTS && end - index > JOINTS_AHEAD) {
        const JointRow *joint = &world->joints[index[JOINTS_AHEAD]];
        __builtin_prefetch(joint);
        prefetch_bytes(joint, offsetof(JointRow, break_force), sizeof *joint - offsetof(JointRow, break_force));
        __builtin_prefetch(&joint->driving);
        __builtin_prefetch(constraints_of(world, index[JOINTS_AHEAD]));
    }
}

/* A body's joints are a list of *edges*, in creation order, which ends with NO_INDEX. An edge is twice a place in
 * `figures.joints`, plus 1 if the body is that joint's b. */
INLINE int first_joint_edge(const World *world, int slot)
{
    return world->notes.items[slot].first_joint;
}

INLINE int next_joint_edge(const World *world, int edge)
{
    return world->figures.edges.items[edge];
}

INLINE int joint_at(const World *world, int edge)
{
    ASSERT(0 <= edge && edge < 2 * world->figures.joints.count);
    return world->figures.joints.items[edge / 2];
}

/* The slot that an edge leads to. */
INLINE int other_end(const World *world, int edge)
{
    const JointRow *joint = &world->joints[joint_at(world, edge)];
    return edge & 1 ? joint->a : slot_of_b(world, joint);
}

/* The mass of a dynamic body with all that is jointed to it. */
INLINE double mass_with_figure(const World *world, int slot)
{
    return world->status.items[slot] & JOINTED ? world->notes.items[slot].figure.mass
                                               : 1 / world->frames.items[slot].inverse_mass;
}

/* Whether joints tie a dynamic body to one that is not dynamic, or to the world. */
INLINE int is_anchored(const World *world, int slot)
{
    return world->status.items[slot] & JOINTED && world->notes.items[slot].figure.is_anchored;
}

/* Whether one dynamic body is far heavier than another, each with its figure. */
INLINE int is_far_heavier(const World *world, int slot, int other)
{
    if (!((world->status.items[slot] | world->status.items[other]) & JOINTED)) {
        return world->frames.items[other].inverse_mass > FAR_HEAVIER * world->frames.items[slot].inverse_mass;
    }
    return mass_with_figure(world, slot) > FAR_HEAVIER * mass_with_figure(world, other);
}

INLINE int are_uneven(const World *world, int a, int b)
{
    return is_far_heavier(world, a, b) | is_far_heavier(world, b, a);
}

INLINE int share_a_figure(const World *world, int a, int b)
{
    return world->status.items[a] & world->status.items[b] & JOINTED &&
           world->notes.items[a].figure.first == world->notes.items[b].figure.first;
}
