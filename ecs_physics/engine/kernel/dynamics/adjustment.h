/* Takes a joint to a length or to limits that have been changed. */
#pragma once

#include "dynamics/joint_measures.h"

void start_glide(World *world, const RowSource *source, double dt);
void bound_adjusted_row(const JointRow *joint, int mode, Row *row, double unit, double most_impulse);

/* Finds the part of a change that is spread over this step. */
INLINE void start_reeling(const World *world, JointRow *joint)
{
    joint->reel_left = clamped(joint->reeled, least(joint->last_reeled, 0), most(joint->last_reeled, 0));
    joint->reel_speed = joint->reel_left * world->steps_a_second;
    joint->last_reeled = joint->reeled;
    joint->reeled = 0;
}
