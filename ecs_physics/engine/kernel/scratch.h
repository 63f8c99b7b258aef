#pragma once

#include "world.h"

void trim_scratch(World *world);
