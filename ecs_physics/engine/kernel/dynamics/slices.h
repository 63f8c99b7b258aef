/* Decides how finely a body's fields are sampled. */
#pragma once

#include "dynamics/shorthand.h"

int count_slices(const World *world, int slot, Vec velocity, double dt);
