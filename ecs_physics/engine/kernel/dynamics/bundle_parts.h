/* What a bundle works on. Each part has the fields of its namesake in `system.h`, with one number for each lane. */
#pragma once

#include "dynamics/bundles.h"
#include "dynamics/wide.h"

/* A node's own block of the matrix, of which the lower half is kept, and its right side. The axes are x, y and a. */
typedef struct {
    Wide xx, yx, yy, ax, ay, aa;
    WideTwist right;
} WideBlock;

/* A wall's node is still, and what is added to its block is never read. */
typedef struct WideNode {
    WideBlock block;
    Wide inverse_pivots[3];
    Wide coupling[3][3]; /* To its parent, once it has been eliminated. */
    WideTwist change;
    Wide mass, moment, stiffening, last_stiffening, needed_inertia;

    WideTwist velocity, substep_change, slow_velocity;
    WideTwist now, previous, shift; /* As in the body's motion, and in the solver's `previous_velocities`. */
    Wide linear_kept, angular_kept; /* As in the solver's `dampings`. */
    WidePose pose, start;
    Wide angle, start_angle, winding;
    Wide inverse_mass, inverse_moment;
    WideTwist last_change;

    Motion *motions[LANES];
    const struct WideJoint *to_parent; /* NULL for the root, which is eliminated last. */
    int is_coupled;                    /* Its velocity is kept in the motions, where the contact solver changes it. */
} WideNode;

typedef struct {
    Wide trial, stiffness, low, high;
    Mask is_at_low, is_at_high;
    Wide unclamped, impulse;
} WideRow;

/* A pin, and the rows that turn its bodies. */
typedef struct WideJoint {
    WideNode *a, *b;
    WideRow *rows, *end_row;
    int kinds; /* Of those rows, as in a pattern. */
    JointRow *lanes[LANES];

    WideVec swing_a, swing_b, stiffness, trial;
    Wide turning_stiffness; /* The last number of the coupling between its nodes. */
    WideVec impulse, anchor_a, anchor_b;
    Wide lever_a, lever_b, force;

    Wide angle, low, high, motor_speed, target_speed, torque, effort;
} WideJoint;

/* A contact with a wall. It has a row for each point, and then its friction. A lane that lacks the contact, or one of
 * its points, has rows there that give no impulse. */
typedef struct {
    WideNode *node;
    WideRow *rows;
    int point_count;
    int indices[LANES]; /* In the lane's world's contacts, or NO_INDEX. */
    WideVec normal;
    Wide levers[3], gaps[2];
    Wide friction, slip, total_impulse, total_friction;
} WideContact;

/* What a line search keeps of a row: its unclamped impulse at the last answer, and its speed as a Breakpoint. */
typedef struct {
    Wide from, speed;
} WideBreakpoint;

/* The start of a bundle's memory. The arrays follow it. */
typedef struct {
    WideNode *nodes, *end_body;
    WideJoint *joints, *end_joint;
    WideContact *contacts, *end_contact;
    WideRow *rows, *end_row;
    WideBreakpoint *breakpoints;
    Substeps substeps;
    double h, unit, steps_a_second;
    double correction_rate, contact_rate;
    int any_jammed;
    Wide mass;
} WideIsland;

#define EACH_BODY(node, island) for (WideNode *node = (island)->nodes; node < (island)->end_body; node++)
#define EACH_JOINT(joint, island) for (WideJoint *joint = (island)->joints; joint < (island)->end_joint; joint++)
#define EACH_CONTACT(contact, island) \
    for (WideContact *contact = (island)->contacts; contact < (island)->end_contact; contact++)
/* The rows of a joint, or of the whole island. */
#define EACH_WIDE_ROW(row, owner) for (WideRow *row = (owner)->rows; row < (owner)->end_row; row++)

enum { MOST_ROWS = 3 }; /* Of a joint, or of a contact. */

INLINE int most_contacts_in(const Bundle *bundle)
{
    int count = 0;
    for (int lane = 0; lane < bundle->count; lane++) {
        count += bundle->linkages[lane]->contact_count;
    }
    return count;
}

static size_t size_of_bundle(const Bundle *bundle)
{
    const Linkage *first = bundle->linkages[0];
    size_t rows = MOST_ROWS * (sizeof(WideRow) + sizeof(WideBreakpoint));
    return sizeof(WideIsland) + (size_t)first->node_count * sizeof(WideNode) +
           (size_t)first->joint_count * (sizeof(WideJoint) + rows) +
           (size_t)most_contacts_in(bundle) * (sizeof(WideContact) + rows);
}

/* Lays out a bundle's memory, with no contacts or rows yet. */
INLINE WideIsland *lay_out_island(const Bundle *bundle)
{
    const Linkage *first = bundle->linkages[0];
    int contact_count = most_contacts_in(bundle);
    WideIsland *island = bundle->memory;
    island->nodes = (WideNode *)(island + 1);
    island->end_body = island->nodes + first->body_count;
    island->joints = (WideJoint *)(island->nodes + first->node_count);
    island->end_joint = island->joints + first->joint_count;
    island->contacts = island->end_contact = (WideContact *)island->end_joint;
    island->rows = island->end_row = (WideRow *)(island->contacts + contact_count);
    island->breakpoints = (WideBreakpoint *)(island->rows + MOST_ROWS * (first->joint_count + contact_count));
    return island;
}

/* A pin's Jacobian times a twist for each of its two bodies. */
WIDE WideVec along_wide_pin(const WideJoint *joint, WideTwist a, WideTwist b)
{
    WideVec at_a = wide_add(a.linear, wide_times(joint->swing_a, a.angular));
    WideVec at_b = wide_add(b.linear, wide_times(joint->swing_b, b.angular));
    return wide_sub(at_a, at_b);
}

/* The direction of one of a contact's rows. */
WIDE WideVec direction_of(const WideContact *contact, int row)
{
    return row < contact->point_count ? contact->normal : wide_left_of(contact->normal);
}

/* The Jacobian of one of a contact's rows, times a twist of its body. */
WIDE Wide along_contact(const WideContact *contact, int row, WideTwist twist)
{
    return wide_dot(direction_of(contact, row), twist.linear) + contact->levers[row] * twist.angular;
}

WIDE Mask is_bound(const WideRow *row)
{
    return row->is_at_low | row->is_at_high;
}

WIDE Wide wide_bound_of(const WideRow *row)
{
    return pick(row->is_at_low, row->low, row->high);
}
