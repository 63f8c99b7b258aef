/* Lets other threads work on parts of one world. */
#pragma once

#include "world.h"

/* Does one item of a stage, in a view of the world. */
typedef void ViewJob(World *view, int item, double dt);

void share_out(World *world, ViewJob *job, int item_count, double dt);
void free_views(World *world);
