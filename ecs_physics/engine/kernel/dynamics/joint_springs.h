/* Tunes the rows of springs and of servos. */
#pragma once

#include "dynamics/joint_measures.h"

void prepare_spring(const World *world, const JointRow *joint, const ConstraintRow *constraint, Row *row, double h);
