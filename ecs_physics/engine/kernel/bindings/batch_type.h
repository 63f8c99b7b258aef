/* The Python type for the copies in a batch. `Copies` in `protocol.py` explains every method. */
#pragma once

#include "bindings/call.h"

#include "batch/copies.h"

typedef struct {
    PyObject_HEAD
    Copies copies;
    Buffers tables, static_tables;
    PyObject *kernels; /* Keeps the workspaces alive. */
    ARRAY(World *) workspaces;
    int is_busy; /* A call is running without the GIL. */
} Batch;

/* Each method with its number of arguments. */
#define BATCH_METHODS(X) \
    /* batch_state.c */ X(use_workspaces, 1) X(use_static_ticks, 2) X(load, 2) X(enter, 1) X(swap_pieces_of, 2) \
    X(set_pieces, 3) \
    /* batch_jobs.c */ X(step, 7) X(scan, 8) \
    /* batch_access.c */ X(edit, 5) X(read, 4) X(touching, 5)

/* A method may assume that it has that many arguments, that no other is running, and that there is a workspace. */
typedef PyObject *BatchMethod(Batch *batch, Call *call, Arguments arguments);

#define DECLARE_BATCH_METHOD(name, argument_count) BatchMethod batch_##name;
BATCH_METHODS(DECLARE_BATCH_METHOD)

/* The one that the calling thread uses. */
INLINE World *first_workspace(const Batch *batch)
{
    ASSERT(batch->workspaces.count > 0);
    return batch->workspaces.items[0];
}

PyObject *new_batch_type(void);
