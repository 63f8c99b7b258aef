/* Runs a job for each of many items on several threads, without the GIL. */
#pragma once

#include "bindings/call.h"

/* Works on the items from `first` to before `end`. Returns 0 if it has failed for any. */
typedef int Job(World *workspace, size_t first, size_t end, void *context);

int run_jobs(Job *job, void *context, size_t item_count, World **workspaces, int threads);
