/* What a joint's constraints measure, and how far they are from being met. `layout.py` lists the measures. */
#pragma once

#include "dynamics/joints.h"
#include "dynamics/rows.h"

void measure_joint(World *world, const RowSource *source);
void pose_nodes(World *world);
void measure_joints(World *world);

/* Puts a node where its body's shift has taken it. */
INLINE void pose_node(const World *world, Node *node)
{
    const Start *start = &world->starts.items[node->slot];
    Twist shift = world->motions.items[node->slot].shift;
    node->angle = start->angle + shift.angular;
    node->pose.point = add(start->centre, shift.linear);
    node->pose.rotation = shift.angular != 0 ? rotation_by(node->angle) : start->rotation;
}

/* The constraint of a joint's first row. */
INLINE ConstraintRow *constraints_for(const World *world, const RowSource *source)
{
    return constraints_of(world, source->index) + source->first_constraint;
}

/* A joint's body a if that is movable, and else its body b. */
INLINE int movable_end_of(const World *world, const JointRow *joint)
{
    return is_movable(world, joint->a) ? joint->a : slot_of_b(world, joint);
}

/* The way from the centre of mass to the anchor at the end 0 or 1 of a joint, in that body's frame. */
INLINE Vec local_lever(const World *world, const JointRow *joint, int end)
{
    if (end == 0) {
        return sub(joint->anchor_a, world->bodies[joint->a].centre);
    }
    return joint->b == NO_BODY ? joint->anchor_b : sub(joint->anchor_b, world->bodies[joint->b].centre);
}

/* The direction in which a tire rolls, on a body with this rotation. */
INLINE Vec heading_of(const JointRow *tire, Vec rotation)
{
    return turned(turned(tire->axis, rotation_by(tire->target)), rotation);
}

/* A joint's angle, or the one for the same pose if that is within limits that span less than a turn. */
INLINE double unwound(double angle, double low, double high)
{
    double middle = (low + high) / 2;
    int is_narrow = high - low < 2 * PI - 4 * WINDING_SLACK;
    if (!(is_narrow && fabs(angle - middle) > PI && fabs(angle - middle) < INFINITY)) {
        return angle;
    }
    double other = angle - floor((angle - middle) / (2 * PI) + 0.5) * (2 * PI);
    int is_locked = low == 0 && high == 0;
    return is_locked || (low - WINDING_SLACK <= other && other <= high + WINDING_SLACK) ? other : angle;
}

INLINE int is_angular(const ConstraintRow *constraint)
{
    return constraint->measure == ANGLE || constraint->measure == GEARED;
}

/* The size of a metre, or of a radian, in a constraint's own unit. */
INLINE double unit_of(const World *world, const ConstraintRow *constraint)
{
    return is_angular(constraint) ? 1 : world->settings->unit;
}

INLINE int is_limit(int mode)
{
    return mode == LOWER || mode == UPPER;
}

INLINE int is_spring(int mode)
{
    return mode == SPRING || mode == SERVO;
}

/* Whether a constraint is the spring of a wheel. */
INLINE int is_suspension(const ConstraintRow *constraint)
{
    return constraint->mode == SPRING && constraint->measure == ALONG;
}

/* Whether a constraint's impulse is its joint's effort, which `max_effort` limits. A servo's is if it has no motor. */
INLINE int is_effort(int mode, int is_last)
{
    return mode == MOTOR || (mode == SERVO && is_last);
}

/* How far a row is inside its limit, or 0 if it is no limit. */
INLINE double room_in_limit(const JointRow *joint, int mode, double error)
{
    return mode == LOWER ? error - joint->low : mode == UPPER ? joint->high - error : 0;
}

/* How far a row is from being met, or 0 if that does not matter. */
INLINE double violation_of(const JointRow *joint, int mode, double error)
{
    switch (mode) {
    case RIGID:
        return error;
    case LOWER:
        return least(error - joint->low, 0);
    case UPPER:
        return most(error - joint->high, 0);
    default:
        return 0;
    }
}

/* Whether a joint is on its way to a new length or new limits. */
INLINE int is_adjusting(const JointRow *joint)
{
    return joint->settling > 0 || joint->reel_speed != 0;
}

/* Whether a constraint follows the length or the limits that are being adjusted. Only a `Spring` has a length. */
INLINE int is_being_adjusted(const JointRow *joint, const ConstraintRow *constraint)
{
    if (!is_adjusting(joint) || constraint->measure != joint->limited_measure) {
        return 0;
    }
    return !is_spring(constraint->mode) || constraint->measure == DISTANCE;
}
