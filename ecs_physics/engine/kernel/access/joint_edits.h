/* The edits of a joint's own row. Each returns whether it has changed anything, which then wakes the bodies. */
#pragma once

#include "access/rows.h"

int set_motor(JointRow *joint, ConstraintRow *constraints, double speed, double effort);
int set_target(JointRow *joint, ConstraintRow *constraints, double target);
int set_steer(JointRow *joint, double steer);
Vec free_axis_of(const Rows *rows, const JointRow *joint);
