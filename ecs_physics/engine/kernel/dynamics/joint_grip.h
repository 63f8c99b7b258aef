/* Bounds the two rows of a `Tire` or of a `Motor` together. */
#pragma once

#include "dynamics/joint_measures.h"

void share_grip(World *world, const RowSource *source, double h);
