/* Runs a job for each of many items on several threads, without the GIL. */
#pragma once

#include "bindings/bindings.h"

/* Returns 0 if memory has run out. */
typedef int (*Job)(World *workspace, size_t first, size_t end, void *context);

int run_jobs(Job job, void *context, size_t items, World **workspaces, int threads);
