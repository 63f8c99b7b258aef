/* Takes a joint to a length or to limits that have been changed.
 *
 * A winch that makes a change at every step should give its load that speed. So as much of a change as the last step
 * had too is spread over this step. The rest is made up in a glide, which brakes a little more gently than gravity
 * does. With that deceleration b and the distance s still to go, its speed is
 *
 *     v = sqrt(2 b s).
 *
 * So the bodies move by their velocities, carry their cargo, are stopped by walls, and arrive at rest. A rope or a
 * limit holds both ways while its load keeps to the glide, or one that has no weight would fly on. */
#pragma once

#include "dynamics/joints.h"

INLINE int is_adjusting(const JointRow *joint)
{
    return joint->settling > 0 || joint->reel_speed != 0;
}

/* Whether a constraint measures what is being adjusted. Those that can be are a joint's last. */
INLINE int is_on_the_move(const World *world, const RowSource *source, const ConstraintRow *constraint)
{
    return is_adjusting(&world->joints[source->index]) &&
           constraint->measure == constraints_of(world, source->index)[source->row_count - 1].measure;
}

/* Finds the part of a change that is spread over this step. */
INLINE void start_reeling(const World *world, JointRow *joint)
{
    joint->reel_left = clamped(joint->reeled, least(joint->last_reeled, 0), most(joint->last_reeled, 0));
    joint->reel_speed = joint->reel_left * world->steps_a_second;
    joint->last_reeled = joint->reeled, joint->reeled = 0;
}

/* Sets a glide's mean speed in an engine step. The joint has a `speed`, and `metre` is a metre in its unit. */
INLINE void plan_glide(const World *world, JointRow *joint, double speed, double metre, double dt)
{
    double braking =
        most(GLIDE_BRAKING, GLIDE_GRAVITY * length_of(world->settings->gravity) / world->settings->unit) * metre;
    speed -= joint->reel_speed;
    if (fabs(joint->glide_left) > braking * dt * dt / 2) {
        double sign = joint->glide_left > 0 ? 1 : -1,
               within_reach = most(most(sign * joint->glide_speed, sign * speed), 0) + GLIDE_START * braking * dt;
        joint->glide_speed = sign * least(sqrt(2 * braking * fabs(joint->glide_left)) - braking * dt / 2, within_reach);
        joint->settling = HELD_STEPS + 2;
    } else if (joint->settling > 1) {
        joint->settling--, joint->glide_speed = joint->glide_left / dt;
    } else {
        joint->settling = 0, joint->glide_speed = joint->glide_left = 0;
    }
    joint->holding = joint->settling >= HELD_STEPS && fabs(speed - joint->glide_speed) <= HELD_LEAD * braking * dt;
}

/* Bounds a measured row that is on the move, if it is a rigid one or a limit. */
INLINE void bound_moving_row(const JointRow *joint, int mode, Row *row, double unit, double most_impulse)
{
    if (mode != RIGID && mode != LOWER && mode != UPPER) {
        return;
    }
    double room = mode == LOWER ? row->error - joint->low : joint->high - row->error;
    int both_ways = mode == RIGID || (joint->settling && joint->holding && room < KEEP_MANIFOLD * unit);
    row->low = both_ways || mode == UPPER ? -most_impulse : 0;
    row->high = both_ways || mode == LOWER ? most_impulse : 0;
    row->bounded = 1;
}
